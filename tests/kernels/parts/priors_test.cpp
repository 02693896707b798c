// Each prior's simulator and density against its known moments.
#include <gmock/gmock.h>

#include <numbers>

#include "kernels/priors/catalogue.hpp"
#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

using kernels::PriorScale;
using std::numbers::pi;

constexpr int kDraws = 40'000;

std::vector<double> simulated(const CompiledModel& model, int value) {
  std::vector<double> draws;
  kernels::simulate(model.description, 1, kDraws, kOneThread, [&](const kernels::Simulation& simulation) {
    draws.push_back(simulation.values[static_cast<std::size_t>(value)]);
  });
  return draws;
}

std::vector<double> sampled(const CompiledModel& model, int value) {
  const kernels::SamplingRequest request{1, {.warmup = 500, .draws = kDraws, .target_accept = 0.9}, {value}};
  return column_of(kernels::sample(model.description, model.data, request, kOneThread), request,
                   kernels::kSamplerColumns);
}

// The prior belongs to a coefficient whose predictor is zero, so the data say nothing about it.
template <class Function>
void expect_mean(const kernels::Parameter& parameter, Function f, double expected) {
  RegressionSpec spec = regression("gaussian", 2, 1);
  spec.predictors[0].intercept.reset();
  sigma_of(spec) = kernels::constant_parameter(1);
  coefficients_of(spec)[0] = {{"b", parameter}, {0, 0}};
  const CompiledModel model = compile(spec);
  EXPECT_TRUE(has_mean(simulated(model, 0), 1, f, expected)) << "simulated";
  EXPECT_TRUE(has_mean(sampled(model, 0), 1, f, expected)) << "sampled";
}

TEST(Priors, EveryFamilyHasItsMeanAndVariance) {
  struct Known {
    std::string_view family;
    std::vector<double> arguments;
    double mean;
    double variance;
  };
  const std::vector<Known> table{
      {"normal", {1, 2}, 1, 4},
      {"student_t", {10, -1, 2}, -1, 5},
      {"logistic", {2, 0.5}, 2, pi * pi / 12},
      {"double_exponential", {1, 3}, 1, 18},
      {"lognormal", {0.2, 0.4}, std::exp(0.28), std::expm1(0.16) * std::exp(0.56)},
      {"gamma", {3, 2}, 1.5, 0.75},
      {"gamma", {0.5, 2}, 0.25, 0.125},
      {"inv_gamma", {11, 20}, 2, 4.0 / 9},
      {"exponential", {4}, 0.25, 0.0625},
      {"weibull", {2, 3}, 1.5 * std::sqrt(pi), 9 * (1 - pi / 4)},
      {"uniform", {-1, 5}, 2, 3},
      {"beta", {2, 6}, 0.25, 1.0 / 48},
  };
  std::set<std::string_view> covered{"cauchy"};
  for (const Known& known : table) {
    SCOPED_TRACE(known.family);
    covered.insert(known.family);
    const kernels::Parameter parameter = kernels::make_parameter(known.family, known.arguments);
    expect_mean(parameter, std::identity{}, known.mean);
    expect_mean(parameter, [&](double x) { return std::pow(x - known.mean, 2); }, known.variance);
  }
  expect_mean(prior("cauchy", {1, 2}), [](double x) { return x < 3 ? 1.0 : 0.0; }, 0.75);
  EXPECT_THAT(kernels::prior_family_names(), ::testing::UnorderedElementsAreArray(covered));
}

TEST(Priors, HoldOnTheScaleTheyName) {
  expect_mean(spread_prior("gamma", {6, 3}), std::identity{}, 2);
  expect_mean(spread_prior("gamma", {6, 3}, PriorScale::variance), [](double sd) { return sd * sd; }, 2);
  expect_mean(
      spread_prior("gamma", {6, 3}, PriorScale::precision), [](double sd) { return 1 / (sd * sd); }, 2);
  expect_mean(
      spread_prior("uniform", {1, 4}, PriorScale::precision), [](double sd) { return 1 / (sd * sd); }, 2.5);
  expect_mean(kernels::make_parameter("beta", std::vector{6.0, 2.0}, PriorScale::correlation, -1, 1),
              std::identity{}, 0.5);
}

TEST(Priors, AreTruncatedAlikeInSimulatorAndSampler) {
  expect_mean(spread_prior("normal", {0, 2}), std::identity{}, 2 * std::sqrt(2 / pi));
  expect_mean(
      kernels::make_parameter("normal", std::vector{0.0, 1.0}, PriorScale::plain, -kernels::kInfinity, 0),
      std::identity{}, -std::sqrt(2 / pi));
}

// Under LKJ(eta) in K dimensions, every correlation has variance 1 / (2 eta + K - 1).
TEST(Priors, LkjTreatsEveryPairAlike) {
  SemSpec spec = simple_cfa(2, 4, 1);
  spec.lkj_blocks[0].shape = 1.5;
  for (const SemCell& cell : spec.cells) {
    if (cell.parameter >= 0)
      spec.parameters[cell.parameter] = kernels::constant_parameter(cell.is_path() ? 0 : 1);
  }
  const CompiledModel model = compile(spec);
  const std::vector<int> pairs = free_values(model);
  ASSERT_EQ(pairs.size(), 6U);
  for (const int pair : pairs) {
    EXPECT_TRUE(has_mean(simulated(model, pair), 1, [](double r) { return r * r; }, 1.0 / 6));
    EXPECT_TRUE(has_mean(sampled(model, pair), 1, [](double r) { return r * r; }, 1.0 / 6));
  }
}

TEST(Priors, TheInterceptsHoldsAtThePredictorsMeans) {
  RegressionSpec spec = regression("gaussian", 2, 1);
  coefficients_of(spec)[0].column = {9, 11};
  // b_Intercept = Intercept - 10 b, and both of those are standard normal.
  EXPECT_TRUE(has_mean(simulated(compile(spec), 0), 1, [](double x) { return x * x; }, 101));
}

TEST(Priors, BadOnesAreRefusedWithTheCause) {
  const auto refused = [](const char* cause) {
    return ::testing::ThrowsMessage<std::invalid_argument>(::testing::HasSubstr(cause));
  };
  EXPECT_THAT([] { prior("normal", {0}); }, refused("takes 2 arguments (location, scale), not 1"));
  EXPECT_THAT([] { prior("gamma", {2, 0}); }, refused("rate of gamma must be a positive number"));
  EXPECT_THAT([] { prior("uniform", {2, 1}); }, refused("lower bound"));
  EXPECT_THAT([] { prior("wishart", {2}); }, refused("no prior called wishart"));
  EXPECT_THAT([] { spread_prior("normal", {-10, 1}); }, refused("less than 0.1%"));
}

}  // namespace
}  // namespace calibrant::testing
