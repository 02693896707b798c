// The logarithm of the standard normal's distribution function, at any distance from zero.
#pragma once

#include "kernels/core/elementary.hpp"
#include "kernels/core/standard_normal.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
struct LogNormalTail {
  Sloped<Real> plain;   // log Phi(x)
  Sloped<Real> scaled;  // log Phi(x) + x^2 / 2, which stays small far below zero
};

template <class Real>
CALIBRANT_OUTLINE LogNormalTail<Real> log_normal_tail(Real x) {
  const Real distance = abs(x);
  const Real half_square = x * x / 2;
  const Real log_peak = lift<Real>(-0.5 * kLogTwoPi);
  const auto negative = x < lift<Real>(0);
  const auto far = distance > lift<Real>(kFarthestNormal);
  Real ratio = mills_ratio(distance);
  Real far_slope = lift<Real>(0);
  if (any(far)) {
    const Real w = 1 / (x * x);
    const Real series = 1 - 3 * w * (1 - 5 * w * (1 - 7 * w * (1 - 9 * w * (1 - 11 * w))));
    ratio = select(far, (1 - w * series) / distance, ratio);
    far_slope = series / ((1 - w * series) * distance);
  }
  const Real density = exp(log_peak - half_square);
  const Real above = density * ratio;
  const Real mass = select(negative, ratio, 1 - above);
  const Real logarithm = log_near_one(mass, select(negative, ratio - 1, -above));
  const Real hazard = select(negative, lift<Real>(1), density) / mass;
  return {
      {select(negative, logarithm + log_peak - half_square, logarithm), hazard},
      {logarithm + select(negative, log_peak, half_square), select(far && negative, far_slope, hazard + x)}};
}

// log Phi(x) - log Phi(-x)
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> normal_odds(Real x) {
  const Sloped<Real> tail = log_normal_tail(-abs(x)).plain;
  const Real rest = 1 - shared_exp(tail.value);
  const Real odds = shared_log(rest) - tail.value;
  return {select(x < lift<Real>(0), -odds, odds), tail.slope / rest};
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
