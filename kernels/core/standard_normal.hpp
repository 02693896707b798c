// The standard normal's distribution function and its inverse, without branches, for scalars and packs. Each
// shares its exponential with the density, which a gradient needs too. Both are good to about 13 digits.
#pragma once

#include <array>

#include "kernels/core/real.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Arguments are cut off here, short of where products of densities underflow.
inline constexpr double kFarthestNormal = 30;

template <class Real>
CALIBRANT_INLINE Real within_reach(Real x) {
  const Real limit(kFarthestNormal);
  return select(x > limit, limit, select(x < -limit, -limit, x));
}

template <class Real>
CALIBRANT_INLINE Real normal_density(Real x) {
  return exp(-0.5 * (x * x + kLogTwoPi));
}

// The tail beyond x >= 0, over the density at x. The polynomial is a least-squares fit at Chebyshev points.
template <class Real>
CALIBRANT_INLINE Real mills_ratio(Real x) {
  constexpr std::array kTerms{1.8932190633084929,     -1.5237709108183195,    0.9704095548657827,
                              -0.4675409631174538,    0.15139176239036536,    -0.018900448350745436,
                              -0.00872229626738157,   0.0040878316446468,     0.0003342488776588668,
                              -0.0005791452199125079, -4.7807227291273035e-6, 8.772404419734929e-5,
                              1.721488035035915e-6,   -1.4188605647228878e-5, -1.338180095489359e-6,
                              1.9214352029380783e-6,  3.4337425516668794e-7,  -9.113977814349783e-8};
  const Real scale = 1.0 / (x + 4.0);
  const Real y = (x - 4.0) * scale;
  const Real y2 = y * y;
  Real total = kTerms[16] + kTerms[17] * y;
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
  for (std::size_t pair = 8; pair-- > 0;) total = total * y2 + (kTerms[2 * pair] + kTerms[2 * pair + 1] * y);
  return total * scale;
}

// Whichever of the two masses is the smaller keeps its digits.
template <class Real>
struct NormalSplit {
  Real below;
  Real above;
  Real density;
};

// `x` must be within reach.
template <class Real>
CALIBRANT_INLINE NormalSplit<Real> split_normal(Real x) {
  const Real density = normal_density(x);
  const Real tail = density * mills_ratio(abs(x));
  const auto negative = x < Real(0.0);
  return {select(negative, tail, 1.0 - tail), select(negative, 1.0 - tail, tail), density};
}

template <class Real>
CALIBRANT_INLINE Real mass_between(const NormalSplit<Real>& low, const NormalSplit<Real>& high) {
  return select(low.below < Real(0.5), high.below - low.below, low.above - high.above);
}

// The point that has these masses on its two sides, and its derivative in the first. Hastings's rough formula
// (Abramowitz and Stegun 26.2.23) is corrected by the inverse's Taylor series.
template <class Real>
CALIBRANT_INLINE Sloped<Real> normal_quantile(Real below, Real above) {
  const auto negative = below < above;
  const Real tail = select(negative, below, above);
  const Real s = sqrt(-2.0 * log(tail));
  const Real x =
      s - (2.515517 + s * (0.802853 + s * 0.010328)) / (1.0 + s * (1.432788 + s * (0.189269 + s * 0.001308)));
  const Real stretch = exp(0.5 * (x * x + kLogTwoPi));
  const Real r = mills_ratio(x) - tail * stretch;
  const Real step =
      r * (1.0 + r * (0.5 * x + r * ((x * x + 0.5) * (1.0 / 3) + r * x * (0.25 * x * x + 7.0 / 24))));
  const Real fall = step * (x + 0.5 * step);  // of the log density
  return {select(negative, -(x + step), x + step),
          stretch * (1.0 + fall * (1.0 + fall * (0.5 + fall * (1.0 / 6 + fall * (1.0 / 24)))))};
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
