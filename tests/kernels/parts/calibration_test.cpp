#include "tests/kernels/support/calibration.hpp"

#include "kernels/priors/catalogue.hpp"
#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

using kernels::FitFailure;

std::vector<kernels::FitRecord> fits_of(const CompiledModel& model,
                                        const kernels::CalibrationRequest& request) {
  std::vector<kernels::FitRecord> fits;
  kernels::calibrate(model.description, request, kOneThread,
                     [&](const kernels::Replication& replication) { fits.push_back(replication.fit); });
  return fits;
}

TEST(Calibration, CatchesAndNamesEachPlantedFault) {
  EXPECT_EQ(verdict_with_fault(Fault::none, 2000, 1, kTestAlpha).calibrated, true);
  for (const PlantedFault& planted : planted_faults()) {
    const Calibration verdict = verdict_with_fault(planted.fault, 2000, 1);
    EXPECT_EQ(verdict.calibrated, false) << planted.name;
    EXPECT_EQ(verdict.quantity(planted.quantity).finding.diagnosis, planted.diagnosis) << planted.name;
  }
}

TEST(Calibration, ExtendsShortChainsRatherThanBlameThem) {
  const CompiledModel model = compile(regression("gaussian", 30, 2, {5}));
  kernels::CalibrationRequest request = request_for(model, 300, 2);
  request.sampler = {.chains = 2, .draws = 151, .max_depth = 1};
  int extended = 0;
  for (const kernels::FitRecord& fit : fits_of(model, request)) {
    extended += fit.thinning > 1 ? 1 : 0;
    if (fit.failure == FitFailure::none) {
      EXPECT_GE(fit.min_ess, request.limits.min_ess);
    }
  }
  EXPECT_GT(extended, 290);
  EXPECT_NE(verdict_on(model, request, kOneThread, kTestAlpha).calibrated, false);
}

TEST(Calibration, RetriesFitsThatDiverge) {
  const CompiledModel model = compile(simple_cfa(50, 1, 3));
  kernels::CalibrationRequest request = request_for(model, 40, 3);
  request.sampler.target_accept = 0.2;
  int retried = 0;
  for (const kernels::FitRecord& fit : fits_of(model, request)) {
    retried += fit.attempts > 1 ? 1 : 0;
    const double limit = request.limits.max_divergent_share * request.sampler.draws * fit.thinning;
    EXPECT_EQ(fit.failure == FitFailure::divergences, fit.divergences > limit);
  }
  EXPECT_GT(retried, 20);
}

TEST(Calibration, CountsFitsThatNeverMeetTheLimits) {
  const CompiledModel model = compile(regression("gaussian", 10, 0));
  kernels::CalibrationRequest request = request_for(model, 25, 4);
  request.limits.min_ess = 1e6;
  const Calibration verdict = verdict_on(model, request, kOneThread, kDefaultAlpha);
  EXPECT_EQ(verdict.failed_fits, 25);
  EXPECT_EQ(verdict.calibrated, std::nullopt);
}

TEST(Calibration, CountsDataThatOverflow) {
  RegressionSpec spec = regression("lognormal", 10, 0);
  set_intercept(spec, prior("normal", {2000, 1}));
  const CompiledModel model = compile(spec);
  for (const kernels::FitRecord& fit : fits_of(model, request_for(model, 3, 5)))
    EXPECT_EQ(fit.failure, FitFailure::simulation);
}

TEST(Calibration, CountsDataWhoseNoiseIsLostToRounding) {
  for (RegressionSpec spec : {regression("gaussian", 30, 0, {3}), regression("gaussian", 30, 0, {3, 2})}) {
    set_intercept(spec, prior("normal", {1e17, 1}));
    const CompiledModel model = compile(spec);
    EXPECT_EQ(fits_of(model, request_for(model, 1, 5)).at(0).failure, FitFailure::simulation);
  }
  SemSpec spec = simple_cfa(30, 1, 3);
  prior_of(spec, SemRole::variance, 3, 3) = kernels::constant_parameter(1e9);
  const CompiledModel model = compile(spec);
  EXPECT_EQ(fits_of(model, request_for(model, 1, 5)).at(0).failure, FitFailure::simulation);
}

TEST(Calibration, HoldsWhereAFactorsSignIsWeaklyFixed) {
  const CompiledModel model = compile(weakly_signed_cfa(100));
  EXPECT_EQ(verdict_on(model, request_for(model, 1000, 10), kOneThread, kTestAlpha).calibrated, true);
}

TEST(Calibration, HoldsWhereCorrelationsAreCutToValidMatrices) {
  SemSpec spec = simple_cfa(100, 1, 6);
  for (const int first : {0, 1}) add_correlation(spec, first, first + 1, 1, 1);
  const CompiledModel model = compile(spec);
  const Calibration verdict = verdict_on(model, request_for(model, 400, 11), kOneThread, kTestAlpha);
  EXPECT_EQ(verdict.calibrated, true);
  EXPECT_LE(verdict.failed_fits, 4);
}

TEST(Calibration, FewDrawsGetLimitsThatTheyCanMeet) {
  const CompiledModel model = compile(regression("gaussian", 30, 5));
  kernels::CalibrationRequest request = request_for(model, 300, 12);
  request.sampler.draws = 60;
  request.limits = kernels::limits_for(request.sampler);
  const Calibration verdict = verdict_on(model, request, kOneThread, kTestAlpha);
  EXPECT_EQ(verdict.calibrated, true);
  EXPECT_EQ(verdict.failed_fits, 0);
}

TEST(Calibration, LeavesOutAFixedInterceptOverCentredPredictors) {
  RegressionSpec spec = regression("gaussian", 3, 1);
  coefficients_of(spec)[0].column = {0.1, 0.2, -0.3};
  set_intercept(spec, kernels::constant_parameter(5));
  EXPECT_TRUE(compile(spec).parameters[0].constant);
}

TEST(Calibration, HoldsInAnyUnits) {
  RegressionSpec spec = regression("gaussian", 40, 2, {6});
  set_intercept(spec, prior("normal", {5e9, 1e4}));
  sigma_of(spec) = spread_prior("gamma", {3, 1e-3});
  spec.terms[0].effects[0].sd.prior = spread_prior("normal", {0, 2e3});
  for (double& x : coefficients_of(spec)[0].column) x = 1e9 * (x + 100);
  coefficients_of(spec)[0].prior = prior("normal", {0, 1e-5});
  for (double& x : coefficients_of(spec)[1].column) x *= 1e-6;
  coefficients_of(spec)[1].prior = prior("normal", {0, 1e11});
  const CompiledModel model = compile(spec);
  const Calibration verdict = verdict_on(model, request_for(model, 1000, 6, true), kOneThread, kTestAlpha);
  EXPECT_EQ(verdict.calibrated, true);
  EXPECT_LE(verdict.failed_fits, 5);
}

// Priors with heavy tails draw effects thousands of scales from their centres.
TEST(Calibration, HoldsFarFromThePriorsCentre) {
  RegressionSpec spec = regression("gaussian", 40, 3);
  for (Coefficient& coefficient : coefficients_of(spec)) coefficient.prior = prior("student_t", {0.7, 0, 1});
  const CompiledModel model = compile(spec);
  const Calibration verdict = verdict_on(model, request_for(model, 2000, 8), kOneThread, kTestAlpha);
  EXPECT_EQ(verdict.calibrated, true);
  EXPECT_LE(verdict.failed_fits, 10);
}

// With little noise the data fix only the sum of a class's effect and its school's.
TEST(Calibration, NestedEffectsNeedFewGradients) {
  RegressionSpec spec = regression("gaussian", 600, 1, {100, 12});
  for (std::size_t row = 0; row < 600; ++row)
    spec.terms[1].memberships[0].row_levels[row] = spec.terms[0].memberships[0].row_levels[row] % 12;
  sigma_of(spec) = spread_prior("gamma", {10, 1000});
  const CompiledModel model = compile(spec);
  const Calibration verdict = verdict_on(model, request_for(model, 100, 9, true), kOneThread, kTestAlpha);
  EXPECT_EQ(verdict.calibrated, true);
  EXPECT_LT(verdict.gradients, 100 * 30'000);
}

// With equal intercepts the labels' order is all but arbitrary, and the sigmas' priors decide between the
// two.
TEST(Calibration, HoldsWhereAMixturesInterceptsCoincide) {
  RegressionSpec spec = mixture_with("gaussian", 32);
  set_intercept(spec, prior("normal", {0, 0.05}));
  spec.predictors[1].intercept = NamedPrior{"b2_Intercept", prior("normal", {0, 0.05})};
  const CompiledModel model = compile(spec);
  EXPECT_GT(std::get<kernels::RowRegressionDescription>(model.description).labels.size, 0);
  const Calibration verdict = verdict_on(model, request_for(model, 300, 13, true), kOneThread, kTestAlpha);
  EXPECT_EQ(verdict.calibrated, true);
  EXPECT_LE(verdict.failed_fits, 5);
}

// Past 96 coordinates the metric is diagonal over the group effects.
TEST(Calibration, HoldsWithManyGroups) {
  const CompiledModel model = compile(regression("bernoulli", 500, 1, {110}));
  EXPECT_EQ(verdict_on(model, request_for(model, 150, 7), kOneThread, kTestAlpha).calibrated, true);
}

}  // namespace
}  // namespace calibrant::testing
