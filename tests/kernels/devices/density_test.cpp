#include <algorithm>

#include "kernels/device_choice.hpp"
#include "tests/kernels/devices/backends.hpp"
#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

class Density : public OnBackend {};

std::vector<kernels::DensityAt> densities_of(const CompiledModel& model, const std::vector<double>& positions,
                                             const kernels::Execution& execution) {
  return kernels::densities(model.description, model.data, positions, execution);
}

// Richardson's extrapolation of two central differences, whose error falls with the step's fourth power.
TEST_P(Density, GradientMatchesFiniteDifferences) {
  constexpr double kStep = 1e-4;
  for (const auto& [name, model] : model_zoo()) {
    const auto dimension = static_cast<std::size_t>(kernels::shape_of(model.description).dimension);
    for (unsigned seed = 0; seed < 20; ++seed) {
      const std::vector<double> centre = random_positions(1, static_cast<int>(dimension), seed);
      std::vector<double> positions = centre;
      for (std::size_t i = 0; i < dimension; ++i) {
        for (const double steps : {1, -1, 2, -2}) {
          positions.insert(positions.end(), centre.begin(), centre.end());
          positions[positions.size() - dimension + i] += steps * kStep;
        }
      }
      const std::vector<kernels::DensityAt> at = densities_of(model, positions, execution());
      ASSERT_TRUE(std::isfinite(at[0].log_density)) << name;
      // Nodes that move with the parameters make the gradient as inexact as the integral.
      const bool moving_nodes = name == "integrated_products";
      const double rounding = (moving_nodes ? 1e-10 : 1e-13) * std::abs(at[0].log_density) / kStep;
      for (std::size_t i = 0; i < dimension; ++i) {
        const auto change = [&](std::size_t pair) {
          return at[4 * i + pair].log_density - at[4 * i + pair + 1].log_density;
        };
        const double difference = (8 * change(1) - change(3)) / (12 * kStep);
        EXPECT_NEAR(at[0].gradient[i], difference, 1e-7 * (1 + std::abs(difference)) + rounding)
            << name << ", seed " << seed << ", coordinate " << i;
      }
    }
  }
}

TEST_P(Density, AgreesWithTheCpu) {
  for (const auto& [name, model] : model_zoo()) {
    const std::vector<double> positions =
        random_positions(11, kernels::shape_of(model.description).dimension, 3);
    EXPECT_EQ(kernels::density_mismatch(densities_of(model, positions, kOneThread),
                                        densities_of(model, positions, execution())),
              std::nullopt)
        << name;
  }
}

// The truth's log-likelihood comes from values, and the draws' from positions. Ranks compare the two.
TEST_P(Density, LikelihoodOfTheValuesIsTheOneInTheDensity) {
  for (const auto& [name, model] : model_zoo()) {
    const kernels::ModelShape shape = kernels::shape_of(model.description);
    for (const kernels::DensityAt& at :
         densities_of(model, random_positions(3, shape.dimension, 5), execution())) {
      const double tolerance = 1e-10 * std::abs(at.log_likelihood);
      EXPECT_NEAR(kernels::log_likelihoods(model.description, model.data, at.values, execution()).at(0),
                  at.log_likelihood, tolerance)
          << name;
      if (model.effects_integrated_out && shape.effects > 0) continue;
      // Its rows are integrated more finely.
      if (std::holds_alternative<kernels::SequentialSemDescription>(model.description)) continue;
      const std::vector<double> rows =
          kernels::pointwise_log_likelihoods(model.description, model.data, at.values, execution());
      EXPECT_NEAR(std::reduce(rows.begin(), rows.end()), at.log_likelihood, tolerance) << name;
    }
  }
}

TEST_P(Density, InvalidCorrelationsHaveNone) {
  const CompiledModel& model = model_zoo().back().model;
  const auto density_at = [&](double correlation) {
    std::vector<double> position(static_cast<std::size_t>(kernels::shape_of(model.description).dimension));
    std::fill(position.end() - 2, position.end(), 2 * std::atanh(correlation));
    return densities_of(model, position, execution()).at(0).log_density;
  };
  // Two uncorrelated variables can each share at most half the variance of a third.
  EXPECT_TRUE(std::isfinite(density_at(0.70)));
  EXPECT_FALSE(std::isfinite(density_at(0.71)));
}

TEST_P(Density, SimulationsAreTheCpus) {
  for (const auto& [name, model] : model_zoo()) {
    const auto simulated = [&](const kernels::Execution& on) {
      std::vector<double> numbers;
      kernels::simulate(model.description, 9, 5, on, [&](const kernels::Simulation& simulation) {
        EXPECT_TRUE(simulation.usable);
        numbers.insert(numbers.end(), simulation.values.begin(), simulation.values.end());
        numbers.insert(numbers.end(), simulation.data.begin(), simulation.data.end());
      });
      return numbers;
    };
    EXPECT_TRUE(std::ranges::equal(simulated(kOneThread), simulated(execution()),
                                   [](double first, double second) {
                                     return std::isnan(first)
                                                ? std::isnan(second)
                                                : std::abs(first - second) <= 1e-9 * (1 + std::abs(first));
                                   }))
        << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Density, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace calibrant::testing
