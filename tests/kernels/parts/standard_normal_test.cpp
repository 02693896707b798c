#include "kernels/core/standard_normal.hpp"

#include <gtest/gtest.h>

namespace calibrant::testing {
namespace {

TEST(StandardNormal, TailsAndQuantilesKeepTheirDigitsAllTheWayOut) {
  for (int step = -3000; step <= 3000; ++step) {
    const double x = step / 100.0;
    const double below = 0.5 * std::erfc(-x / std::numbers::sqrt2);
    const double above = 0.5 * std::erfc(x / std::numbers::sqrt2);
    const kernels::NormalSplit<double> split = kernels::split_normal(x);
    EXPECT_NEAR(split.below / below, 1, 1e-12) << x;
    EXPECT_NEAR(split.above / above, 1, 1e-12) << x;
    const kernels::Sloped<double> quantile = kernels::normal_quantile(below, above);
    EXPECT_NEAR(quantile.value, x, 1e-11) << x;
    EXPECT_NEAR(quantile.slope * split.density, 1, 1e-10) << x;
  }
}

}  // namespace
}  // namespace calibrant::testing
