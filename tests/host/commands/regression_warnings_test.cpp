// Default priors leave ordinary fits alone, and what would mislead is said.
#include <array>
#include <cmath>
#include <functional>

#include "host/commands/fit.hpp"
#include "host/commands/predict.hpp"
#include "host/commands/simulate.hpp"
#include "host/model/regression/collinearity.hpp"
#include "host/support/normal.hpp"
#include "tests/host/commands/workspace.hpp"

namespace calibrant {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class RegressionWarnings : public Workspace {
 protected:
  // `cells` gets the row and a standard normal quantile. Those come in a scattered order.
  void write_rows(std::string csv, int rows, const std::function<std::vector<double>(int, double)>& cells) {
    for (int row = 0; row < rows; ++row) {
      char separator = '\n';
      for (const double cell : cells(row, probit(((row * 37 % rows) + 0.5) / rows)))
        csv += std::exchange(separator, ',') + number_text(cell);
    }
    write_file(root / "d.csv", csv + "\n");
  }

  FitResult fit(std::string_view study) { return run_fit(model(study), {}); }

  LinearPredictor predictor(std::string_view study) { return model(study).regression.value().predictors[0]; }

  kernels::PriorArguments intercept_prior(std::string_view study) {
    return predictor(study).intercept.value().prior.arguments;
  }

  RunRecord simulate(std::string_view study, const std::string& folder) {
    SimulateOptions options;
    options.run.out = root / folder;
    options.simulations = 1;
    return run_simulate(model(study), options).run;
  }
};

TEST_F(RegressionWarnings, ACurveInCalendarYearsIsFound) {
  write_rows("y,year", 300, [](int row, double noise) {
    return std::vector{(0.1 * std::pow(std::floor(row / 10.0) - 15, 2)) + noise,
                       1990.0 + std::floor(row / 10.0)};
  });
  const DrawSummary curvature = fit("formula = 'y ~ year + I(year^2)'").parameters.at(2).summary;
  EXPECT_NEAR(curvature.mean, 0.1, 0.0035);  // 4 standard errors of least squares
}

TEST_F(RegressionWarnings, WideningUnderALogLinkStopsAtTwiceTheReach) {
  write_rows("y,age", 61, [](int row, double) { return std::vector{3.0 + (row % 2), 20.0 + row}; });
  const std::vector<Coefficient> slopes =
      predictor("formula = 'y ~ age + I(age^2)'\nfamily = 'poisson'").coefficients;
  // The last row lies 30 and 3590 from the columns' means, and the priors have three digits.
  EXPECT_NEAR(std::hypot(30 * slopes[0].prior.arguments.second, 3590 * slopes[1].prior.arguments.second), 8,
              0.04);
}

TEST_F(RegressionWarnings, MildOrExactCollinearityWidensNothing) {
  write_rows("y,x,mild,twice", 100, [](int row, double noise) {
    return std::vector{std::sin(row), noise, noise + std::cos(row), 2 * noise};
  });
  const auto width = [&](std::string_view study) {
    return predictor(study).coefficients[0].prior.arguments.second;
  };
  EXPECT_EQ(width("formula = 'y ~ x + mild'"), width("formula = 'y ~ x'"));
  EXPECT_EQ(width("formula = 'y ~ x + twice'"), width("formula = 'y ~ x'"));
}

TEST(VarianceInflation, IsKeptWhenRowsAreAddedUp) {
  std::vector<double> first;
  std::vector<double> second;
  for (int row = 0; row < 300000; ++row) {
    first.push_back(std::sin(row));
    second.push_back(std::sin(row) + (0.1 * std::cos(row)));
  }
  // A ratio of two sums of squares over 100,000 buckets has a relative error of 0.6%.
  EXPECT_NEAR(variance_inflations(std::array<std::span<const double>, 2>{first, second})[0], 101, 2.6);
}

TEST_F(RegressionWarnings, DefaultsSeeThroughCensoringTruncationAndZeroWeights) {
  write_rows("y,c,tail,w,wild", 1000, [](int row, double noise) {
    return std::vector<double>{std::exp(1.5 * std::max(noise, 1.0)), noise < 1 ? -1.0 : 0.0,
                               -probit(normal_cdf(noise) * normal_cdf(-1.5)), row == 0 ? 0.0 : 1.0,
                               row == 0 ? 1e6 : noise};
  });
  // Each response is normal around 0 on the link scale, and an intercept's prior is 2.5 times as wide.
  const auto expect_scale = [&](const char* study, double sd) {
    const kernels::PriorArguments prior = intercept_prior(study);
    EXPECT_NEAR(prior.first / sd, 0, 0.25) << study;
    EXPECT_NEAR(prior.second / (2.5 * sd), 1, 0.1) << study;
  };
  expect_scale("formula = 'y | cens(c) ~ 1'\nfamily = 'lognormal'", 1.5);
  expect_scale("formula = 'tail | trunc(lb = 1.5) ~ 1'", 1);
  EXPECT_EQ(intercept_prior("formula = 'y | trunc(lb = 0) ~ 1'\nfamily = 'lognormal'").second,
            intercept_prior("formula = 'y ~ 1'\nfamily = 'lognormal'").second);
  expect_scale("formula = 'wild | weights(w) ~ 1'", 1);
}

TEST_F(RegressionWarnings, OnlyADefaultPriorThatHoldsTheFitBackIsNamed) {
  write_rows("y,x", 20, [](int row, double noise) {
    return std::vector{std::exp((0.1 * row) + (0.02 * noise)), 100.0 + row};
  });
  const std::string study = "formula = 'y ~ x'\nfamily = 'Gamma(log)'\n";
  EXPECT_THAT(fit(study).run.warnings, Contains(HasSubstr("default prior of shape (")));
  EXPECT_THAT(fit(study + "priors = { shape = 'lognormal(0, 1)' }").run.warnings,
              Not(Contains(HasSubstr("default prior"))));
  write_rows("y,x", 200, [](int, double noise) { return std::vector{noise > 0 ? 1.0 : 0.0, noise}; });
  EXPECT_THAT(fit("formula = 'y ~ x'\nfamily = 'bernoulli'").run.warnings,
              Contains(HasSubstr("default prior of b_x (")));
}

TEST_F(RegressionWarnings, ComponentsWithOneInterceptAreNotToldApart) {
  write_rows("crossed,apart,x", 100, [](int row, double noise) {
    const double side = row % 2 == 0 ? 2 : -2;
    const double x = (std::floor(row / 2.0) - 24.5) / 15;
    return std::vector{(side * x) + (0.5 * noise), side + (0.5 * noise), x};
  });
  const std::string family = "\nfamily = 'mixture(gaussian, gaussian)'";
  const auto warns = Contains(HasSubstr("order = \"none\""));
  EXPECT_THAT(fit("formula = 'crossed ~ x'" + family).run.warnings, warns);
  EXPECT_THAT(fit("formula = 'apart ~ 1'" + family).run.warnings, Not(warns));
}

TEST_F(RegressionWarnings, AFarOffVaryingSlopeIsToBeCentred) {
  const auto warns = Contains(HasSubstr("Centre IxP2000."));
  EXPECT_THAT(simulate("formula = 'y ~ (I(x + 2000) | g)'", "a").warnings, warns);
  EXPECT_THAT(simulate("formula = 'y ~ (I(x + 2000) || g)'", "b").warnings, warns);
  EXPECT_THAT(simulate("formula = 'y ~ (0 + I(x + 2000) | g)'", "c").warnings, Not(warns));
  EXPECT_THAT(simulate("formula = 'y ~ (x | g)'", "d").warnings, testing::IsEmpty());
}

TEST_F(RegressionWarnings, GroupsOfOneRowRepeatSigma) {
  write_rows("y,id", 20, [](int row, double noise) { return std::vector<double>{noise, 1.0 * row}; });
  const auto notes = Contains(HasSubstr("cannot tell sd_id__Intercept and sigma apart"));
  EXPECT_THAT(simulate("formula = 'y ~ (1 | id)'", "a").notes, notes);
  EXPECT_THAT(simulate("formula = 'y | se(0.5) ~ (1 | id)'", "b").notes, Not(notes));
}

TEST_F(RegressionWarnings, ASimulatedFileStandsInForAComputedResponse) {
  simulate("formula = 'log(y + 9) ~ x'", "sims");
  const std::filesystem::path file = root / "sims/data/1.csv";
  const std::vector<StudyFlag> flags{{"data", file.string()}};
  const Model again = build_model(load_study(root / "sims/frozen-study.toml", flags));
  EXPECT_EQ(again.compiled.data, read_responses(model("formula = 'log(y + 9) ~ x'"), file));
}

TEST_F(RegressionWarnings, AMissingGroupIsNamedByItsLine) {
  PredictOptions options;
  options.new_data = root / "new.csv";
  write_file(options.new_data, "x,g\n1,b\n2,NA\n");
  EXPECT_THAT(run_predict(load_study(study_file("formula = 'y ~ x + (1 | g)'")), options).run.notes,
              Contains(HasSubstr("the missing one on line 3.")));
}

}  // namespace
}  // namespace calibrant
