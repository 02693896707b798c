// Models with more than one mode, or with factors that are perfectly correlated.
#include <cmath>

#include "host/commands/fit.hpp"
#include "host/commands/predict.hpp"
#include "host/commands/sbc.hpp"
#include "tests/host/commands/workspace.hpp"

namespace calibrant {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class SemModes : public Workspace {
 protected:
  // Indicators a, b, c, ... of one factor, with unit variances and these loadings.
  void write_indicators(const std::vector<double>& loadings, int rows) {
    std::mt19937_64 random(1);
    std::normal_distribution<> normal;
    std::string csv;
    for (std::size_t item = 0; item < loadings.size(); ++item) csv += {static_cast<char>('a' + item), ','};
    for (int row = 0; row < rows; ++row) {
      csv.back() = '\n';
      const double factor = normal(random);
      for (const double loading : loadings)
        csv += number_text((loading * factor) + (std::sqrt(1 - (loading * loading)) * normal(random))) + ',';
    }
    csv.back() = '\n';
    write_file(root / "d.csv", csv);
  }

  FitResult fit(const std::string& study) { return run_fit(model(study), {}); }

  static auto summary_of(const FitResult& result, const std::string& name) {
    const std::vector<ParameterFit>& all = result.parameters;
    return all.at(std::ranges::find(all, name, &ParameterFit::name) - all.begin()).summary;
  }
  static double mean_of(const FitResult& result, const std::string& name) {
    return summary_of(result, name).mean;
  }

  static bool is_calibrated(const std::string& syntax, std::vector<StudyFlag> flags = {}) {
    flags.insert(flags.end(), {{"sem", syntax}, {"std_lv", "true"}, {"rows", "300"}});
    SbcOptions options;
    options.simulations = 300;
    options.alpha = kRareAlarm;
    return run_sbc(build_model(load_study({}, flags)), options).passed();
  }

  const std::string one_ = "sem = 'f =~ a + b + c + d'\n";
};

// The other mode has a's loading, or the factor's variance, near 0, and b's loading positive.
TEST_F(SemModes, FindsTheHigherModeWhenTheFirstIndicatorIsReversed) {
  write_indicators({-0.8, 0.8, 0.8, 0.8}, 400);
  for (const char* rest :
       {"priors = { lambda = 'normal(1, 0.25)' }", "priors = { lambda = 'normal(1, 0.5)' }",
        "priors = { lambda = 'student_t(3, 1, 0.1)' }",
        "std_lv = true\npriors = { lambda = 'normal(0.8, 0.25)' }"}) {
    const FitResult result = fit(one_ + rest);
    EXPECT_LT(mean_of(result, "f=~b"), -0.6) << rest;
    EXPECT_TRUE(result.converged) << rest;
  }
}

TEST_F(SemModes, FollowsThePriorsWhenTheReversedIndicatorIsWeak) {
  write_indicators({-0.2, 0.8, 0.8, 0.8}, 400);
  EXPECT_GT(mean_of(fit(one_ + "std_lv = true\npriors = { lambda = 'normal(0.8, 0.25)' }"), "f=~b"), 0.6);
}

TEST_F(SemModes, LetsALoadingBeNegativeWhereOtherPriorsSetTheSign) {
  write_indicators({-0.8, 0.8, 0.8, 0.8}, 400);
  const FitResult result = fit(one_ + "std_lv = true\npriors = { 'f=~b' = 'normal(0.8, 0.2)' }");
  EXPECT_NEAR(mean_of(result, "f=~a"), -0.8, 4 / std::sqrt(400));
}

TEST_F(SemModes, WarnsOfDrawsFromBothMirrorImages) {
  write_indicators({0, 0.8, 0.8, 0.8}, 400);
  const auto warns = Contains(HasSubstr("factor f point both ways"));
  EXPECT_THAT(fit(one_ + "std_lv = true").run.warnings, warns);
  EXPECT_THAT(fit("sem = 'f =~ b + a + c + d'\nstd_lv = true").run.warnings, Not(warns));
}

TEST_F(SemModes, EstimatesGrowthAlikeWhereverTimeBegins) {
  std::mt19937_64 random(1);
  std::normal_distribution<> normal;
  std::string csv = "a,b,c,d\n";
  for (int row = 0; row < 300; ++row) {
    const double level = 50 + (8 * normal(random));
    const double slope = 2 + (3 * normal(random));
    for (int wave = 0; wave < 4; ++wave)
      csv += number_text(level + (wave * slope) + (3 * normal(random))) + (wave < 3 ? ',' : '\n');
  }
  write_file(root / "d.csv", csv);
  const auto growth = [&](const std::string& slope) {
    return fit("growth = true\nsem = 'i =~ 1*a + 1*b + 1*c + 1*d; s =~ " + slope + "'");
  };
  const FitResult near = growth("0*a + 1*b + 2*c + 3*d");
  const FitResult far = growth("65*a + 66*b + 67*c + 68*d");
  // The far coding's prior has one more factor of 1 / the slope's SD, which moves so clear a variance by
  // about
  // 0.05 posterior SDs.
  for (const char* name : {"s~1", "s~~s"})
    EXPECT_NEAR(mean_of(far, name), mean_of(near, name), 0.25 * summary_of(near, name).sd) << name;
}

TEST_F(SemModes, CalibratesATwinModel) {
  EXPECT_TRUE(
      is_calibrated("A1 =~ c(a, a)*p1; A2 =~ c(a, a)*p2; C1 =~ c(s, s)*p1; C2 =~ c(s, s)*p2\n"
                    "p1 ~~ c(e, e)*p1; p2 ~~ c(e, e)*p2; A1 ~~ c(1, 0.5)*A2; C1 ~~ c(1, 1)*C2",
                    {{"rows", "300"}, {"orthogonal", "true"}}));
}

TEST_F(SemModes, OrientsAFactorByItsFixedCovariance) {
  for (const std::string tie : {"f ~~ 1*g", "f ~~ -0.8*g", "g ~ 2*f"})
    EXPECT_TRUE(is_calibrated("f =~ a + b + c; g =~ w + x + y + z; " + tie)) << tie;
}

TEST_F(SemModes, GivesPerfectlyCorrelatedFactorsTheSameScores) {
  write_indicators({0.8, 0.8, 0.8, 0.8}, 100);
  const PredictResult result =
      run_predict(load_study(study_file("std_lv = true\nsem = 'f =~ a + b; g =~ c + d; f ~~ 1*g'")), {});
  for (std::size_t row = 0; row < 100; ++row) {
    const Prediction& first = result.scores.at(0).predictions.at(row);
    EXPECT_GT(first.sd, 0.2);
    EXPECT_NEAR(first.mean, result.scores.at(1).predictions.at(row).mean, 1e-9);
    EXPECT_NEAR(first.q95, result.scores.at(1).predictions.at(row).q95, 1e-6);
  }
}

}  // namespace
}  // namespace calibrant
