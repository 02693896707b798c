// The logarithm of the standard normal's distribution function, at any distance from zero.
#pragma once

#include "kernels/core/elementary.hpp"
#include "kernels/core/standard_normal.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
struct FarMills {
  Real ratio;
  Real excess_hazard;  // 1 / ratio - x; only beyond kFarthestNormal, where subtracting would lose it
};

// mills_ratio, continued by its asymptotic series.
template <class Real>
CALIBRANT_INLINE FarMills<Real> far_mills_ratio(Real x) {
  const auto far = x > lift<Real>(kFarthestNormal);
  FarMills<Real> mills{mills_ratio(x), lift<Real>(0)};
  if (any(far)) {
    const Real r = 1 / x;
    const Real w = r * r;
    const Real series = 1 - 3 * w * (1 - 5 * w * (1 - 7 * w * (1 - 9 * w * (1 - 11 * w))));
    mills = {select(far, (1 - w * series) * r, mills.ratio), series * r / (1 - w * series)};
  }
  return mills;
}

template <class Real>
struct LogNormalTail {
  Sloped<Real> plain;   // log Phi(x)
  Sloped<Real> scaled;  // log Phi(x) + x^2 / 2, which stays small far below zero
};

template <class Real>
CALIBRANT_OUTLINE LogNormalTail<Real> log_normal_tail(Real x) {
  const Real half_square = x * x / 2;
  const Real log_peak = lift<Real>(-0.5 * kLogTwoPi);
  const auto negative = x < lift<Real>(0);

  const auto [ratio, far_slope] = far_mills_ratio(abs(x));
  const Real density = exp(log_peak - half_square);
  const Real above = density * ratio;
  const Real mass = select(negative, ratio, 1 - above);
  const Real logarithm = log_near_one(mass, select(negative, ratio - 1, -above));
  const Real hazard = select(negative, lift<Real>(1), density) / mass;
  return {{select(negative, logarithm + log_peak - half_square, logarithm), hazard},
          {logarithm + select(negative, log_peak, half_square),
           select(x < lift<Real>(-kFarthestNormal), far_slope, hazard + x)}};
}

// log Phi(x) - log Phi(-x)
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> normal_odds(Real x) {
  const Real depth = (x * x + lift<Real>(kLogTwoPi)) / 2;
  const Real ratio = far_mills_ratio(abs(x)).ratio;
  const Real rest = 1 - exp(-depth) * ratio;
  const Real slope = 1 / (rest * ratio);
  const Real odds = depth + log(rest * rest * slope);
  return {select(x < lift<Real>(0), -odds, odds), slope};
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
