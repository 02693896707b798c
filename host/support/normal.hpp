// The standard normal distribution.
#pragma once

#include <cmath>
#include <numbers>

namespace calibrant {

inline double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }

inline double probit(double probability) {
  double x = 0;
  for (int step = 0; step < 12; ++step) {
    x -= (normal_cdf(x) - probability) * std::sqrt(2 * std::numbers::pi) * std::exp(x * x / 2);
  }
  return x;
}

}  // namespace calibrant
