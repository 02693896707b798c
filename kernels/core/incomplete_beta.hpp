// The beta and gamma distribution functions as log odds, with their derivatives, for scalars and packs.
#pragma once

#include "kernels/core/dual.hpp"
#include "kernels/core/log_gamma.hpp"
#include "kernels/core/log_normal_tail.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// In the directions log(a) and log(b).
template <class Real>
using ShapeDual = Dual<Real, 2>;

// More than the fraction needs at its slowest: at the mean, with shapes of 1e8.
inline constexpr int kMostFractionTerms = 20'000;

// x^a y^b / B(a, b) over the mass below x, where y = 1 - x and lambda = a y - b x. This is the continued
// fraction of DiDonato and Morris (1992), which keeps its digits when one shape dwarfs the other. It is
// summed by Steed's method, whose steps shrink to nothing in the derivatives too.
template <class Real>
CALIBRANT_INLINE ShapeDual<Real> beta_fraction(const ShapeDual<Real>& a, const ShapeDual<Real>& b,
                                               const ShapeDual<Real>& x, const ShapeDual<Real>& lambda) {
  using Number = ShapeDual<Real>;
  const Real one = lift<Real>(1);
  const Number unit = Number::constant(one);
  const Number nothing = Number::constant(lift<Real>(0));
  const Number total = a + b;
  const Number stride = -x + lift<Real>(2);
  Number behind = unit / (a + one);
  Number sum = a * behind * (lambda + one);
  Number step = nothing;
  Number ratio = nothing;
  MaskOf<Real> going = one > lift<Real>(0);
  for (int term = 1; term < kMostFractionTerms && any(going); ++term) {
    const Real m = lift<Real>(term);
    const Number ahead = unit / (a + (2 * m + 1));
    const Number shared = (b - m) * x * m;
    const Number numerator = (a + (m - 1)) * behind * ((total + (m - 1)) * x * behind) * shared;
    const Number denominator = shared * behind + (a + m) * ahead * (lambda + stride * m + one) + m;
    const Number carried = numerator * ratio;
    ratio = unit / (denominator + carried);
    step = select(going, (term == 1 ? numerator : -(carried * step)) * ratio, nothing);
    sum = sum + step;
    behind = ahead;
    going = abs(step.value) + abs(step.slopes[0]) + abs(step.slopes[1]) >
            by_precision<Real>(1e-15, 1e-7) * abs(sum.value);
  }
  sum.value = select(going, lift<Real>(kNaN), sum.value);
  return sum;
}

// log(stay + move exp(shift)), where stay + move = 1.
template <class Real>
CALIBRANT_OUTLINE ShapeDual<Real> log_tilted(const ShapeDual<Real>& stay, const ShapeDual<Real>& move,
                                             Real shift) {
  const Real limited = at_most(shift, by_precision<Real>(700, 80));
  const ShapeDual<Real> excess = move * shared_expm1(limited);
  const Real sum = stay.value + move.value * shared_exp(limited);
  return excess.through({shared_log_near_one(sum, excess.value) + (shift - limited), 1 / sum});
}

// beta_odds within a standard deviation of the mean, for huge shapes: a normal, corrected for skewness.
template <class Real>
CALIBRANT_INLINE Dual<Real, 3> beta_odds_by_normal(Real a, Real b, Real shift) {
  const Real p = a / (a + b);
  const Real q = b / (a + b);
  const Real root = sqrt(a * q);
  const Real z = shift * root;
  const Real bend = (z * z + 2) / (6 * root);
  const Real skew = q - p;
  const Real steepness = 1 + skew * z / (3 * root);
  const Real root_slope = (z * steepness - skew * bend) / 2;
  const Dual<Real, 3> corrected{
      z + skew * bend, {q * (root_slope - 2 * p * bend), p * (root_slope + 2 * q * bend), root * steepness}};
  return corrected.through(normal_odds(corrected.value));
}

// beta_odds, for shapes that are not tiny.
template <class Real>
CALIBRANT_INLINE Dual<Real, 3> beta_odds_by_fraction(Real a_value, Real b_value, Real shift) {
  using Number = ShapeDual<Real>;
  const Real zero = lift<Real>(0);
  const Number a{a_value, {a_value, zero}};
  const Number b{b_value, {zero, b_value}};
  const Real p_value = a_value / (a_value + b_value);
  const Real q_value = b_value / (a_value + b_value);
  const Real spread = p_value * q_value;
  const Number p{p_value, {spread, -spread}};
  const Number q{q_value, {-spread, spread}};

  const auto above_mean = shift > zero;
  const Real decay = shared_exp(-abs(shift));
  const Real tilted_p = select(above_mean, p_value, p_value * decay);
  const Real tilted_q = select(above_mean, q_value * decay, q_value);
  const Real x_value = tilted_p / (tilted_p + tilted_q);
  const Real y_value = tilted_q / (tilted_p + tilted_q);
  const Real xy = x_value * y_value;
  const Number x{x_value, {xy, -xy}};
  const Number y{y_value, {-xy, xy}};
  const Number lambda = select(above_mean, b * x, -(a * y)) * shared_expm1(-abs(shift));

  const Sloped<Real> of_a = log_gamma_rest(a_value);
  const Sloped<Real> of_b = log_gamma_rest(b_value);
  const Sloped<Real> of_sum = log_gamma_rest(a_value + b_value);
  const Number log_peak{of_sum.value - of_a.value - of_b.value,
                        {p_value * of_sum.slope - of_a.slope, q_value * of_sum.slope - of_b.slope}};
  const Number log_density = log_peak - a * log_tilted(p, q, -shift) - b * log_tilted(q, p, shift);

  // The fraction is quick on the side of (a + 1) / (a + b + 2) that holds the point.
  const auto lower = lambda.value > x_value - y_value;
  const Number fraction = beta_fraction(select(lower, a, b), select(lower, b, a), select(lower, x, y),
                                        select(lower, lambda, -lambda));
  const Number log_tail = log_density - fraction.through({shared_log(fraction.value), 1 / fraction.value});
  const Sloped<Real> rest = log_complement(at_most(log_tail.value, zero));
  const Real sign = select(lower, lift<Real>(1), lift<Real>(-1));
  const Real stretch = 1 - rest.slope;
  return {
      sign * (log_tail.value - rest.value),
      {sign * stretch * log_tail.slopes[0], sign * stretch * log_tail.slopes[1], stretch * fraction.value}};
}

// The log odds that a Beta(a, b) variable is below the point whose log odds exceed its mean's by `shift`. The
// derivatives are in log(a), log(b) and the shift.
template <class Real>
CALIBRANT_OUTLINE Dual<Real, 3> beta_odds(Real a, Real b, Real shift) {
  // A tiny shape leaves too little outside its own tail to be found by subtraction. But that mass is
  // proportional to the shape, so it is scaled down from a larger one's.
  const Real least = by_precision<Real>(1e-8, 1e-4);
  Real scaling = lift<Real>(0);
  if (any(a < least || b < least)) scaling = shared_log(at_most(a, least) / at_most(b, least));
  const Real one = lift<Real>(1);
  const Real precision = 1 / (1 / a + 1 / b);
  const auto central = precision > by_precision<Real>(1e8, 1e5) && precision * shift * shift < one;
  Dual<Real, 3> found = beta_odds_by_fraction(select(central, one, at_least(a, least)),
                                              select(central, one, at_least(b, least)), shift + scaling);
  if (any(central)) found = select(central, beta_odds_by_normal(a, b, shift), found);
  const auto [odds, slopes] = found;
  return {
      odds - scaling,
      {select(a < least, slopes[2] - 1, slopes[0]), select(b < least, 1 - slopes[2], slopes[1]), slopes[2]}};
}

// The log odds that a gamma variable is below exp(shift) times its mean: the beta's, with b beyond all
// rounding.
template <class Real>
CALIBRANT_OUTLINE Dual<Real, 3> gamma_odds(Real shape, Real shift) {
  // Where x nears that b, the odds are x itself.
  const Real x = shape * shared_exp(shift);
  return select(x > by_precision<Real>(1e135, 1e14) && shift > lift<Real>(20),
                Dual<Real, 3>{x, {x, lift<Real>(0), x}},
                beta_odds(shape, by_precision<Real>(1e150, 1e20), shift));
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
