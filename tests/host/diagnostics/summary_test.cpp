#include "host/diagnostics/summary.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace calibrant {
namespace {

TEST(Summary, QuantilesAgreeWithSortingWhateverTheTies) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> values(2 + random() % 400);
    const auto levels = 1 + random() % 500;
    for (double& value : values) value = static_cast<double>(random() % levels);
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    for (const double probability : {0.05, 0.5, 0.95, 0.0}) {
      const double place = probability * static_cast<double>(values.size() - 1);
      const auto rank = static_cast<std::size_t>(place);
      EXPECT_EQ(quantile(values, probability),
                std::lerp(sorted[rank], sorted[rank + 1], place - std::floor(place)));
    }
    EXPECT_EQ(quantile(values, 1), sorted.back());
  }
}

TEST(Summary, QuantilesInterpolateAsInR) {
  std::vector<double> values{10, 1, 4, 2, 3};
  EXPECT_DOUBLE_EQ(quantile(values, 0.05), 1.2);
  EXPECT_DOUBLE_EQ(quantile(values, 0.5), 3);
  EXPECT_DOUBLE_EQ(quantile(values, 0.95), 8.8);
  EXPECT_DOUBLE_EQ(quantile(values, 1), 10);
}

TEST(Summary, KeepsItsPrecisionFarFromZeroAndSeesAStrayChain) {
  std::mt19937_64 random(1);
  std::vector<double> draws(4000);
  for (double& draw : draws) draw = std::normal_distribution<>(1e9, 1)(random);
  std::vector<double> stray = draws;
  for (double& draw : std::span(stray).first(1000)) draw += 1;
  const DrawSummary summary = summarise_draws(draws, 4);
  EXPECT_NEAR(summary.mean, 1e9, 4 / std::sqrt(4000));
  EXPECT_NEAR(summary.sd, 1, 4 / std::sqrt(8000));
  EXPECT_NEAR(summary.mcse_mean * std::sqrt(4000), 1, 0.15);
  EXPECT_LT(summary.convergence.rhat, 1.01);
  EXPECT_GT(summarise_draws(stray, 4).convergence.rhat, 1.05);
}

TEST(Summary, AConstantHasNoDiagnostics) {
  std::vector<double> draws(400, 0.1);
  const DrawSummary summary = summarise_draws(draws, 4);
  EXPECT_EQ(summary.mean, 0.1);
  EXPECT_EQ(summary.sd, 0);
  EXPECT_TRUE(std::isnan(summary.mcse_mean));
  EXPECT_TRUE(std::isnan(summary.convergence.rhat));
}

}  // namespace
}  // namespace calibrant
