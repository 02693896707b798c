// Exact draws from the gamma, beta, binomial and Poisson distributions, for any parameters.
//
// A large count is a number of uniform points or of arrivals below a limit. Drawing the point that is
// expected at the limit leaves a count whose mean is the square root of the first, so a few rounds suffice
// for any mean.
#pragma once

#include "kernels/core/elementary.hpp"
#include "kernels/core/random.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Below this mean, a count is found by adding up its probabilities.
inline constexpr double kSmallCountMean = 32;

// The logarithm of a gamma variable with rate 1, which a tiny shape would round to zero.
CALIBRANT_OUTLINE inline double draw_log_gamma(double shape, Random& random) {
  if (!(shape < 1)) return log(random.gamma(shape));
  const double boost = log(random.uniform()) / shape;
  return boost + log(random.gamma(shape + 1));
}

// The log odds of a beta variable.
CALIBRANT_HD inline double draw_beta_odds(double a, double b, Random& random) {
  const double first = draw_log_gamma(a, random);
  return first - draw_log_gamma(b, random);
}

// A count with mass `mass` at 0, where the mass at k + 1 is that at k times (rate - k fall) / (k + 1).
CALIBRANT_HD inline double draw_small_count(double mass, double rate, double fall, Random& random) {
  double count = 0;
  double left = random.uniform() - mass;
  while (left > 0 && mass > 0) {
    mass *= (rate - count * fall) / (count + 1);
    left -= mass;
    ++count;
  }
  return count;
}

CALIBRANT_OUTLINE inline double draw_binomial(double trials, double chance, Random& random) {
  if (!(isfinite(trials) && chance >= 0 && chance <= 1)) return kNaN;
  double settled = 0;
  double sign = 1;
  for (;;) {
    if (chance > 0.5) {
      settled += sign * trials;
      sign = -sign;
      chance = 1 - chance;
    }
    const double rank = std::floor(trials * chance);
    if (!(rank >= kSmallCountMean)) break;
    const double point = chance_of(draw_beta_odds(rank, trials + 1 - rank, random)).yes;
    if (point <= chance) {
      settled += sign * rank;
      trials -= rank;
      chance = (chance - point) / (1 - point);
    } else {
      trials = rank - 1;
      chance /= point;
    }
  }
  const double odds = chance / (1 - chance);
  return settled + sign * draw_small_count(exp(trials * std::log1p(-chance)), trials * odds, odds, random);
}

CALIBRANT_OUTLINE inline double draw_poisson(double mean, Random& random) {
  if (!isfinite(mean)) return mean;
  double settled = 0;
  while (mean >= kSmallCountMean) {
    const double rank = std::floor(mean);
    const double arrival = random.gamma(rank);
    if (arrival > mean) return settled + draw_binomial(rank - 1, mean / arrival, random);
    settled += rank;
    mean -= arrival;
  }
  return settled + draw_small_count(exp(-mean), mean, 0, random);
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
