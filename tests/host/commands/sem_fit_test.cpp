#include <cmath>

#include "host/commands/fit.hpp"
#include "host/commands/sbc.hpp"
#include "host/commands/simulate.hpp"
#include "host/storage/chain_file.hpp"
#include "tests/host/commands/sem_workspace.hpp"

namespace calibrant {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class SemFit : public SemWorkspace {
 protected:
  SemFit() {
    options.run.out = root / "out";
    options.sampler = {.chains = 2, .warmup = 150, .draws = 100};
  }
  FitOptions options;
};

TEST_F(SemFit, StandardisesEveryDraw) {
  options.standardised = true;
  const FitResult result = run_fit(model("sem = 'f =~ y1 + a*y2 + b*y3; ab := a*b'"), options);
  const DrawsFile file(chain_file(options.run.out, 2));
  const auto last = [&](const std::string& column) { return file.numbers(file.table().at(column)).back(); };
  const double explained = last("f~~f") / (last("f~~f") + last("y1~~y1"));
  EXPECT_NEAR(last("r2_y1"), explained, 1e-12);
  EXPECT_NEAR(last("std_f_by_y1"), std::sqrt(explained), 1e-12);
  EXPECT_NEAR(last("std_ab"), last("std_f_by_y2") * last("std_f_by_y3"), 1e-12);

  const nlohmann::json json = json_of(result);
  EXPECT_EQ(json["standardised"]["f=~y1"]["column"], "std_f_by_y1");
  EXPECT_EQ(json["standardised"]["f~~f"]["mean"], 1);
  EXPECT_EQ(json["r_squared"].size(), 3);
  EXPECT_EQ(json["identification"]["status"], "identified");
  EXPECT_THAT(
      to_text(describe(result, Medium::terminal)),
      ContainsRegex("Loadings\n.*std\n  f=~y1 +1 +fixed +0\\.9[0-9]*\n  f=~y2 \\(a\\) .*Defined parameters"));
}

TEST_F(SemFit, LeavesTheModelOfAnAuxiliaryVariableOut) {
  const nlohmann::json json = json_of(run_fit(model("sem = 'y2 ~ y1'\nauxiliary = 'y3'"), options));
  EXPECT_THAT(json["standardised"].dump() + json["r_squared"].dump(), Not(HasSubstr("y3")));
  EXPECT_TRUE(json["r_squared"]["y2"]["column"].is_null());
}

TEST_F(SemFit, GivesEveryKindOfNameAColumnThatReadersLeaveAlone) {
  options.sampler.draws = 20;
  const FitResult result =
      run_fit(model(R"(sem = 'f =~ y1 + y2 + rating; y3 ~ c(a, b)*f + x + f:x; a.b := a - b'
ordered = 'rating'
group = 'school')"),
              options);
  const std::vector<std::string> columns = DrawsFile(chain_file(options.run.out, 1)).table().names();
  EXPECT_THAT(columns,
              IsSupersetOf({"f=~y2", "f_by_y2_g2", "rating_t1", "rating_t2_g2", "y3_on_f_x", "a_b"}));
  EXPECT_THAT(columns, Each(Not(ContainsRegex("[.:|]|^std_"))));
  EXPECT_THAT(to_text(describe(result, Medium::terminal)), HasSubstr("\nThresholds, group 2 (south)\n"));
}

TEST_F(SemFit, WritesALogLikelihoodForEachCluster) {
  options.log_lik = options.standardised = true;
  const Model nested = model("sem = '''level: 1\ny1 ~ x\nlevel: 2\ny1 ~~ y1'''\ncluster = 'class'");
  const FitResult result = run_fit(nested, options);
  const DrawsFile file(chain_file(options.run.out, 2));
  EXPECT_EQ(file.table().names().back(), "log_lik.40");
  const auto last = [&](const std::string& column) { return file.numbers(file.table().at(column)).back(); };
  // The first cluster's four rows have a compound symmetric covariance.
  const double within = last("y1~~y1");
  const double total = within + 4 * last("y1_with_y1_l2");
  double sum = 0;
  double squares = 0;
  for (int row = 0; row < 4; ++row) {
    const double residual =
        nested.sem->data[row] - last("y1_intercept_l2") - last("y1~x") * nested.sem->covariate_data[row];
    sum += residual;
    squares += residual * residual;
  }
  EXPECT_NEAR(-2 * last("log_lik.1"),
              4 * std::log(2 * std::numbers::pi) + 3 * std::log(within) + std::log(total) +
                  (squares - sum * sum / 4) / within + sum * sum / 4 / total,
              1e-8);
  EXPECT_THAT(to_text(describe(result, Medium::terminal)), HasSubstr("\nVariances, between clusters\n"));
}

TEST_F(SemFit, RefusesColumnsThatMeanNothing) {
  write_file(root / "cov.csv", "a,b\n1,0.5\n0.5,2\n");
  const Model moments = build_model(load_study(
      {}, {{{"sem", "a ~ b"}, {"sample_cov", (root / "cov.csv").string()}, {"sample_nobs", "50"}}}));
  options.log_lik = true;
  EXPECT_THAT([&] { run_fit(moments, options); }, refuses("--log-lik needs the rows"));
  options.standardised = true;
  EXPECT_THAT([&] { run_fit(model("formula = 'y1 ~ x'"), options); }, refuses("--standardised is for a sem"));
}

TEST_F(SemFit, EveryCommandWarnsOfAnUnidentifiedModelAndGoesOn) {
  const Model loose = model("sem = 'f =~ y1 + y2 + y3; f ~ 1'");
  const auto expect_warning = [](const auto& result) {
    EXPECT_FALSE(result.passed());
    EXPECT_THAT(result.run.warnings,
                Contains(ContainsRegex("not identified.*y3~1, f~1 can change together")));
    EXPECT_THAT(to_text(describe(result, Medium::terminal)), HasSubstr("cannot identify"));
    const nlohmann::json found = json_of(result)["identification"];
    EXPECT_EQ(found["status"], "not_identified");
    EXPECT_THAT(found["undetermined"][0]["parameters"], ElementsAre("y1~1", "y2~1", "y3~1", "f~1"));
  };
  expect_warning(run_fit(loose, options));
  expect_warning(run_simulate(loose, {.run = options.run, .simulations = 1}));
  SbcOptions calibration;
  calibration.simulations = 2;
  CalibrationResult calibrated = run_sbc(loose, calibration);
  calibrated.calibration.calibrated = true;
  expect_warning(calibrated);
}

TEST_F(SemFit, OnlyNotesWhatSmallVariancePriorsIdentify) {
  const SimulateResult result =
      run_simulate(model("sem = 'f =~ y1 + y2 + y3; y1 ~~ y2'\npriors = { rho = 'beta(50, 50)' }"),
                   {.run = options.run, .simulations = 1});
  EXPECT_TRUE(result.passed());
  EXPECT_THAT(result.run.notes, Contains(HasSubstr("small-variance priors")));
}

}  // namespace
}  // namespace calibrant
