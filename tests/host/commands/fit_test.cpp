#include "host/commands/fit.hpp"

#include <cmath>
#include <numbers>

#include "host/report/reports.hpp"
#include "host/storage/chain_file.hpp"
#include "tests/host/commands/workspace.hpp"

namespace calibrant {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Fit : public Workspace {
 protected:
  Fit() { options.run.out = root / "out"; }
  FitOptions options;
};

TEST_F(Fit, MatchesTheClosedFormAndLeavesAConstantUnjudged) {
  const FitResult result = run_fit(model(), options);
  const DrawSummary& mean = result.parameters.at(0).summary;
  EXPECT_NEAR(mean.mean, sum_of_y / (kRows + 1), 4 * mean.mcse_mean);
  EXPECT_NEAR(mean.sd * std::sqrt(kRows + 1), 1, 4 / std::sqrt(mean.convergence.ess_bulk));
  EXPECT_TRUE(std::isnan(result.parameters.at(1).summary.convergence.rhat));
  EXPECT_TRUE(result.passed());
}

TEST_F(Fit, APriorOnThePrintedInterceptAppliesWhereThePredictorsAreZero) {
  const Model sloped = model(R"toml(formula = "y ~ x"
priors = { b_Intercept = "normal(3, 0.2)", b = "normal(0, 1)", sigma = "constant(1)" })toml");
  // The normal equations, with the priors' precisions added.
  double sum_x = 0;
  double sum_xx = 1;
  double sum_xy = 0;
  for (int row = 0; row < kRows; ++row) {
    const int x = row % 5;
    sum_x += x;
    sum_xx += x * x;
    sum_xy += x * sloped.compiled.data[row];
  }
  const double expected =
      ((sum_of_y + 25 * 3) * sum_xx - sum_x * sum_xy) / ((kRows + 25) * sum_xx - sum_x * sum_x);
  const ParameterFit intercept = run_fit(sloped, options).parameters.at(0);
  EXPECT_EQ(intercept.name, "b_Intercept");
  EXPECT_NEAR(intercept.summary.mean, expected, 4 * intercept.summary.mcse_mean);
}

TEST_F(Fit, TheTerminalGivesAClassesSharedPriorOnce) {
  const Model slopes = model(R"toml(formula = "y ~ x + g"
priors = { b = "normal(0, 7)", b_x = "normal(0, 3)" })toml");
  const std::string text = to_text(describe(run_fit(slopes, options), Medium::terminal));
  EXPECT_THAT(text, ContainsRegex(R"(b_x +normal\(0, 3\) +study
  b \(the other 3\) +normal\(0, 7\))"));
}

TEST_F(Fit, ChainFilesHoldTheExactDrawsAndEachRowsLogLikelihood) {
  options.log_lik = true;
  const FitResult result = run_fit(model(), options);
  const DrawsFile file(chain_file(options.run.out, 4));
  const std::vector<double> means = file.numbers(file.table().at("b_Intercept"));
  ASSERT_EQ(means.size(), 1000);
  // What CmdStanPy, and so ArviZ, insists on.
  EXPECT_THAT(text_of("out/chain-4.csv"), ContainsRegex("metric = unit_e.*Step size[^#]*#.*\n#\n#[^#]*$"));
  EXPECT_EQ(means.back(), result.draws_at(result.parameters.at(0).place).back());
  const double residual = model().compiled.data.back() - means.back();
  EXPECT_NEAR(file.numbers(file.table().at("log_lik.24")).back(),
              -0.5 * (residual * residual + std::log(2 * std::numbers::pi)), 1e-10);
}

TEST_F(Fit, LeavesNoChainOfAnEarlierRun) {
  run_fit(model(), options);
  options.sampler.chains = 2;
  run_fit(model(), options);
  EXPECT_EQ(chain_files_in(options.run.out).size(), 2);
}

TEST_F(Fit, NeverReplacesAUsersFile) {
  std::filesystem::create_directory(options.run.out);
  for (const std::string name : {"chain-7.csv", "report.html", "result.json"}) {
    write_file(options.run.out / name, "mine");
    EXPECT_THAT([&] { run_fit(model(), options); }, refuses(name));
    EXPECT_EQ(text_of(options.run.out / name), "mine");
    std::filesystem::remove(options.run.out / name);
  }
  options.run.out = root / "d.csv" / "out";
  EXPECT_THAT([&] { run_fit(model(), options); }, refuses("cannot write to the folder"));
}

TEST_F(Fit, WarnsOfShortChains) {
  options.sampler.draws = 20;
  EXPECT_THAT(run_fit(model(), options).run.warnings,
              Contains(HasSubstr("ESS is below 400 for b_Intercept")));
}

TEST_F(Fit, TakesSmallerStepsAfterDivergencesUnlessToldNotTo) {
  // Groups that the data hardly inform, under a heavy-tailed scale, make a funnel.
  const Model funnel = model(R"toml(formula = "hit ~ y + (1 | g) + (1 | x)"
family = "bernoulli"
priors = { b = "normal(0, 30)", sd = "cauchy(0, 10)" })toml");
  options.sampler.target_accept = 0.5;
  options.raise_target_accept = false;
  const FitResult fixed = run_fit(funnel, options);
  ASSERT_THAT(fixed.run.warnings, Contains(HasSubstr("diverged")));
  options.raise_target_accept = true;
  const FitResult raised = run_fit(funnel, options);
  EXPECT_GE(raised.sampler.target_accept, 0.98);
  EXPECT_LT(raised.divergences, fixed.divergences);
  EXPECT_THAT(raised.run.notes, Contains(HasSubstr("run again at 0.98")));
}

TEST_F(Fit, ALevelsNameStaysTextInThePage) {
  options.run.group_effects = true;
  const std::string page =
      to_html(describe(run_fit(model("formula = 'y ~ x + (1 | g)'"), options), Medium::page));
  EXPECT_THAT(page, HasSubstr("r_g[&#60;b&#62;,Intercept]"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
}

}  // namespace
}  // namespace calibrant
