#include <algorithm>
#include <numbers>

#include "tests/kernels/support/checks.hpp"
#include "tests/kernels/support/toy_chain.hpp"

namespace calibrant::testing {
namespace {

using kernels::Algorithm;
using kernels::square;
using Density = kernels::Density<double>;

constexpr int kDraws = 100'000;

auto below(double limit) {
  return [limit](double draw) { return draw < limit ? 1.0 : 0.0; };
}

double normal_share_below(double limit) { return 0.5 * std::erfc(-limit / std::numbers::sqrt2); }

Toy independent_normals(int dimension, int dense) {
  return {dimension,
          [dimension](const double* x, double* gradient) {
            double squares = 0;
            for (int i = 0; i < dimension; ++i) {
              gradient[i] = 1 - x[i];
              squares += square(gradient[i]);
            }
            return Density{-0.5 * squares, 0};
          },
          dense};
}

struct Setting {
  Algorithm algorithm;
  double target_accept;

  friend void PrintTo(const Setting& setting, std::ostream* out) {  // NOLINT(readability-identifier-naming)
    *out << (setting.algorithm == Algorithm::nuts ? "nuts" : "automatic") << 100 * setting.target_accept;
  }
};

class Exactness : public ::testing::TestWithParam<Setting> {
 protected:
  static std::vector<std::vector<double>> draws_of(const Toy& toy) {
    return run_toy(toy, {300, GetParam().target_accept, false, GetParam().algorithm}, kDraws).draws;
  }
};

TEST_P(Exactness, OnTheLogarithmOfAnExponential) {
  const std::vector<double> x = draws_of({1, [](const double* at, double* gradient) {
                                            gradient[0] = 1 - std::exp(at[0]);
                                            return Density{at[0] - std::exp(at[0]), 0};
                                          }})[0];
  const auto spread = [](double draw) { return square(draw + std::numbers::egamma); };
  EXPECT_TRUE(has_mean(x, 1, std::identity{}, -std::numbers::egamma));
  EXPECT_TRUE(has_mean(x, 1, spread, square(std::numbers::pi) / 6));
  for (const double limit : {-5.0, -2.0, 1.2}) {
    EXPECT_TRUE(has_mean(x, 1, below(limit), 1 - std::exp(-std::exp(limit)))) << limit;
  }
}

TEST_P(Exactness, OnHeavyTails) {
  // Student's t with 4 degrees of freedom.
  const std::vector<double> x = draws_of({1, [](const double* at, double* gradient) {
                                            gradient[0] = -5 * at[0] / (4 + square(at[0]));
                                            return Density{-2.5 * std::log(4 + square(at[0])), 0};
                                          }})[0];
  for (const double limit : {-6.0, -1.0, 0.3, 3.0}) {
    const double sine = limit / std::sqrt(4 + square(limit));
    EXPECT_TRUE(has_mean(x, 1, below(limit), 0.5 + sine * (3 - square(sine)) / 4)) << limit;
  }
}

// The first coordinate is a standard normal, and so is the second's distance from a parabola in it.
TEST_P(Exactness, OnABanana) {
  constexpr double kBend = 0.3;
  const auto draws = draws_of({2, [](const double* at, double* gradient) {
                                 const double gap = at[1] - kBend * square(at[0]);
                                 gradient[0] = -at[0] + 2 * kBend * at[0] * gap;
                                 gradient[1] = -gap;
                                 return Density{-0.5 * (square(at[0]) + square(gap)), 0};
                               }});
  EXPECT_TRUE(has_mean(draws[0], 1, square<double>, 1));
  EXPECT_TRUE(has_mean(draws[0], 1, below(-2), normal_share_below(-2)));
  EXPECT_TRUE(has_mean(draws[1], 1, std::identity{}, kBend));
  EXPECT_TRUE(has_mean(draws[1], 1, square<double>, 1 + 3 * square(kBend)));
}

TEST_P(Exactness, WhereTheSupportIsCutOff) {
  const std::vector<double> x =
      draws_of({1, [](const double* at, double* gradient) {
                  gradient[0] = -at[0];
                  return Density{-0.5 * square(at[0]), 0, at[0] > -0.3 ? 0 : kernels::kNaN};
                }})[0];
  EXPECT_GT(std::ranges::min(x), -0.3);
  for (const double limit : {-0.2, 0.5, 2.5}) {
    const double share = (normal_share_below(limit) - normal_share_below(-0.3)) / normal_share_below(0.3);
    EXPECT_TRUE(has_mean(x, 1, below(limit), share)) << limit;
  }
}

// The density is three times as high above zero, which the gradient does not show.
TEST_P(Exactness, AcrossAStepInTheDensity) {
  const std::vector<double> x =
      draws_of({1, [](const double* at, double* gradient) {
                  gradient[0] = -at[0];
                  return Density{-0.5 * square(at[0]), 0, at[0] > 0 ? std::log(3.0) : 0};
                }})[0];
  EXPECT_TRUE(has_mean(x, 1, below(0), 0.25));
  EXPECT_TRUE(has_mean(x, 1, below(1), 1.5 * normal_share_below(1) - 0.5));
}

// A lower target makes the energy errors large, and with them any fault in how they are corrected.
INSTANTIATE_TEST_SUITE_P(Each, Exactness,
                         ::testing::Values(Setting{Algorithm::automatic, 0.95},
                                           Setting{Algorithm::automatic, 0.85},
                                           Setting{Algorithm::nuts, 0.95}, Setting{Algorithm::nuts, 0.85}),
                         ::testing::PrintToStringParamName());

TEST(Leapfrog, RotatesAUnitNormalAboutAnyCentre) {
  constexpr double kCentre = 3;
  for (const double angle : {0.01, 0.7, 2.3}) {
    const kernels::Leapfrog step(angle);
    const double halfway = 0.4 - step.kick * 1.5;
    const double position = kCentre + 1.5 + step.drift * halfway;
    EXPECT_NEAR(position - kCentre, 1.5 * std::cos(angle) + 0.4 * std::sin(angle), 1e-12);
    EXPECT_NEAR(halfway - step.kick * (position - kCentre), 0.4 * std::cos(angle) - 1.5 * std::sin(angle),
                1e-12);
  }
}

TEST(Transitions, ANormalPosteriorTakesFewGradientsInAnyDimension) {
  constexpr int kKept = 1000;
  const ToyRun run = run_toy(independent_normals(1000, 10), {150, 0.95, false}, kKept);
  EXPECT_LT(run.gradients - run.gradients_before_draws, 2 * kKept);
  for (const std::size_t coordinate : {0U, 999U}) {
    const kernels::Convergence mixing = kernels::convergence(run.draws[coordinate], 1);
    EXPECT_GT(mixing.ess_bulk, kKept);
    EXPECT_GT(mixing.ess_tail, kKept / 2);
  }
}

// Each coordinate less half the one before it is the logarithm of a gamma variate.
Toy skewed_and_correlated(int dimension) {
  return {dimension, [dimension](const double* x, double* gradient) {
            constexpr double kShape = 2;
            double log_density = 0;
            for (int i = 0; i < dimension; ++i) {
              const double source = x[i] - (i > 0 ? 0.5 * x[i - 1] : 0);
              log_density += kShape * source - std::exp(source);
              gradient[i] = kShape - std::exp(source);
              if (i > 0) gradient[i - 1] -= 0.5 * gradient[i];
            }
            return Density{log_density, 0};
          }};
}

// With under 60 iterations of warm-up, there is no window in which to fit a warp.
TEST(Warp, MakesASkewedPosteriorCheaperToSample) {
  constexpr int kKept = 4000;
  const auto cost = [](int warmup) {
    const ToyRun run = run_toy(skewed_and_correlated(20), {warmup, 0.95, false}, kKept);
    EXPECT_TRUE(has_mean(run.draws[0], 1, std::identity{}, 1 - std::numbers::egamma));
    double least = kernels::kInfinity;
    for (const std::vector<double>& draws : run.draws)
      least = std::min(least, kernels::convergence(draws, 1).ess_bulk);
    return static_cast<double>(run.gradients - run.gradients_before_draws) / least;
  };
  EXPECT_LT(2 * cost(300), cost(59));
}

TEST(Warp, IsLeftOutOfTheLogDensityOfADraw) {
  const Toy toy = skewed_and_correlated(1);
  const ToyRun run = run_toy(toy, {150, 0.95, false}, 50);
  for (std::size_t draw = 0; draw < run.log_densities.size(); ++draw) {
    double gradient = 0;
    EXPECT_NEAR(run.log_densities[draw], toy.density(&run.draws[0][draw], &gradient).log_density, 1e-12);
  }
}

TEST(Transitions, KeepWithinTheGreatestDepth) {
  for (const int depth : {1, 3, 4}) {
    const ToyRun run = run_toy(independent_normals(5, 5), {20, 0.999, false}, 200, depth);
    EXPECT_LT(std::ranges::max(run.transitions, {}, &kernels::Transition::leapfrogs).leapfrogs, 1 << depth);
  }
}

TEST(Transitions, AreAllTreesWhenNutsIsAskedFor) {
  const ToyRun run = run_toy(independent_normals(5, 5), {150, 0.95, false, Algorithm::nuts}, 200);
  EXPECT_GT(std::ranges::min(run.transitions, {}, &kernels::Transition::depth).depth, 0);
}

}  // namespace
}  // namespace calibrant::testing
