// The gamma function, for scalars and packs. Densities subtract large log gammas from each other, so the
// leading terms are left to the caller, who can cancel them on paper.
#pragma once

#include "kernels/core/elementary.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// lgamma(x) - x log(x) + x, and its derivative in log(x). Stirling's series, at x + 8 where x is below 8.
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> log_gamma_rest(Real x) {
  const auto low = x < lift<Real>(8);
  const Real z = select(low, x + 8, x);
  const Real r = 1 / z;
  const Real w = r * r;
  Real series = lift<Real>(0);
  Real series_slope = lift<Real>(0);
  const auto add = [&](int power, double coefficient) {
    series = series * w + lift<Real>(coefficient);
    series_slope = series_slope * w - lift<Real>(power * coefficient);
  };
  add(13, 1.0 / 156);
  add(11, -691.0 / 360360);
  add(9, 1.0 / 1188);
  add(7, -1.0 / 1680);
  add(5, 1.0 / 1260);
  add(3, -1.0 / 360);
  add(1, 1.0 / 12);
  Sloped<Real> rest{lift<Real>(0.5 * kLogTwoPi) + series * r, series_slope * r - lift<Real>(0.5)};
  Real under_root = r;
  if (any(low)) {
    // The factors x + 1 to x + 6 pair up into u + 6, u + 10 and u + 12.
    const Real u = x * (x + 7);
    const Real pairs = (u + 6) * (u + 10) * (u + 12);
    const Real reciprocal = 1 / (pairs * (x + 7));
    const Real product_slope = (2 * x + 7) * (pairs + u * ((3 * u + 56) * u + 252)) * reciprocal;
    const Real growth = log(z / x);
    under_root = select(low, z * square(square(z * z * z) * reciprocal), r);
    rest = {select(low, rest.value + (x + 1) * growth - 8, rest.value),
            select(low, x * (rest.slope * r + growth) - product_slope, rest.slope)};
  }
  return {rest.value + log(under_root) / 2, rest.slope};
}

// lgamma(x), and its derivative in log(x).
template <class Real>
CALIBRANT_INLINE Sloped<Real> log_gamma(Real x) {
  const Sloped<Real> rest = log_gamma_rest(x);
  const Real leading = x * shared_log(x);
  return {rest.value + (leading - x), rest.slope + leading};
}

// Of lgamma(x + n) - lgamma(x).
template <class Real>
struct LogRising {
  Real rest;   // all but n log(x + n) - n
  Real slope;  // of the whole, in log(x)
};

template <class Real>
CALIBRANT_OUTLINE LogRising<Real> log_rising(Real x, Real n) {
  const Sloped<Real> start = log_gamma_rest(x);
  const Sloped<Real> end = log_gamma_rest(x + n);
  // The limit acts only where x is so small that the product is nothing.
  const Real growth = x * shared_log1p(at_most(n / x, by_precision<Real>(1e300, 1e37)));
  return {end.value - start.value + growth, x / (x + n) * end.slope - start.slope + growth};
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
