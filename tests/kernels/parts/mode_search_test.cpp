#include <algorithm>
#include <numbers>

#include "tests/kernels/support/checks.hpp"
#include "tests/kernels/support/toy_chain.hpp"

namespace calibrant::testing {
namespace {

// The group means lie near 50, and the intercept's prior is a standard normal. One mode has the intercept
// near 50 at a cost of 50^2 / 2; the other has it near 0, and pays for a group SD near 50 with every group.
double intercept_in_conflict(int groups) {
  RegressionSpec spec = regression("gaussian", 4 * groups, 0, {groups});
  spec.terms[0].effects[0].sd.prior = spread_prior("normal", {0, 50});
  const std::vector<double> noise = random_positions(4 * groups, 1, 1);
  for (std::size_t row = 0; row < noise.size(); ++row) {
    response_of(spec)[row] = 50 + 2 * std::sin(spec.terms[0].memberships[0].row_levels[row]) + noise[row];
  }
  const CompiledModel model = compile(spec);
  const kernels::SamplingRequest request{1, {.chains = 4}, {0}};
  return mean_of(column_of(kernels::sample(model.description, model.data, request, kOneThread), request,
                           kernels::kSamplerColumns));
}

TEST(ModeSearch, TakesTheHigherModeWherePriorAndDataConflict) {
  EXPECT_LT(intercept_in_conflict(200), 10);
  EXPECT_GT(intercept_in_conflict(550), 49);
}

// The intercepts at year 0 spread by 2,000 times the slopes' SD of 1. A lesser mode has no slopes and more
// noise.
TEST(ModeSearch, FindsVaryingSlopesOnCalendarYears) {
  RegressionSpec spec = regression("gaussian", 300, 1, {30});
  const std::vector<double> noise = random_positions(spec.rows, 1, 1);
  for (int row = 0; row < spec.rows; ++row) {
    const int level = spec.terms[0].memberships[0].row_levels[row] = row / 10;
    coefficients_of(spec)[0].column[row] = 2000 + row % 10;
    response_of(spec)[row] =
        std::cos(3 * level) + std::numbers::sqrt2 * std::sin(level) * (row % 10 - 4.5) + noise[row];
  }
  spec = with_slopes(spec, 0, 1);
  spec.terms[0].effects[0].sd.prior = spread_prior("normal", {0, 3000});
  const CompiledModel model = compile(spec);
  const kernels::SamplingRequest request{
      1, {.chains = 4}, {model.value_places.at(spec.terms[0].effects[1].sd.name)}};
  EXPECT_GT(std::ranges::min(column_of(kernels::sample(model.description, model.data, request, kOneThread),
                                       request, kernels::kSamplerColumns)),
            0.5);
}

TEST(ModeSearch, DoesNotChaseSigmaToZeroWhenRowsCanBeFittedExactly) {
  RegressionSpec spec = regression("gaussian", 8, 12);
  sigma_of(spec) = spread_prior("gamma", {6, 6});
  const CompiledModel model = with_prior_data(compile(spec));
  const kernels::SamplingRequest request{1, {.chains = 4}, {13}};
  const std::vector<double> sigma = column_of(
      kernels::sample(model.description, model.data, request, kOneThread), request, kernels::kSamplerColumns);
  EXPECT_GT(*std::ranges::min_element(sigma), 0.01);
}

// The logarithms of correlated variables, far from the start. Newton steps alone climb a unit at a time.
TEST(ModeSearch, ClimbsFarOnFewHessians) {
  constexpr int kSize = 40;
  const Toy toy{kSize, [](const double* at, double* gradient) {
                  double log_density = 0;
                  for (int i = 0; i < kSize; ++i) {
                    const double gap = at[i] + 8 - (i > 0 ? 0.5 * (at[i - 1] + 8) : 0);
                    log_density += 100 * (gap - std::exp(gap));
                    gradient[i] = 100 * (1 - std::exp(gap));
                    if (i > 0) gradient[i - 1] -= 0.5 * gradient[i];
                  }
                  return kernels::Density<double>{log_density, 0};
                }};
  const ToyRun run = run_toy(toy, {0, 0.95, false}, 1);
  EXPECT_LT(run.gradients_before_draws, 6 * kSize);
  for (const std::vector<double>& draws : run.draws) EXPECT_NEAR(draws[0], -8, 0.12 * kStandardErrors);
}

// Each row is normal about its own coordinate, with a log SD that is the first coordinate. The joint mode
// fits every row exactly, at an SD of zero.
TEST(ModeSearch, IsNotDrawnIntoAFunnelByNoiseCoordinates) {
  for (const int rows : {60, 300}) {
    const auto density = [rows](const double* at, double* gradient) {
      const double precision = std::exp(-2 * at[0]);
      double log_density = -0.5 * at[0] * at[0] / 100 - rows * at[0];
      gradient[0] = -at[0] / 100 - rows;
      for (int row = 1; row <= rows; ++row) {
        const double gap = (row % 2 == 0 ? 2 : -2) - at[row];
        log_density -= 0.5 * (at[row] * at[row] + precision * gap * gap);
        gradient[0] += precision * gap * gap;
        gradient[row] = precision * gap - at[row];
      }
      return kernels::Density<double>{log_density, 0};
    };
    const Toy toy{rows + 1, density, kernels::dense_coordinates(rows + 1, 1), rows};
    // The rows' variance is 4, of which 1 is their coordinates'.
    EXPECT_NEAR(run_toy(toy, {0, 0.95, false}, 1).draws[0][0], std::log(3.0) / 2, 1) << rows;
  }
}

}  // namespace
}  // namespace calibrant::testing
