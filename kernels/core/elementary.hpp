// Exponentials and logarithms that keep their digits, for scalars and packs.
//
// A pack's exp and log are long, and would be inlined at every use. The `shared_` ones are compiled once.
#pragma once

#include "kernels/core/real.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
using MaskOf = decltype(Real() < Real());

template <class Real>
CALIBRANT_INLINE Real by_precision(double in_double, double in_float) {
  return lift<Real>(sizeof(ScalarOf<Real>) == sizeof(double) ? in_double : in_float);
}

// Both keep a NaN in `x`.
template <class Real>
CALIBRANT_INLINE Real at_least(Real x, Real limit) {
  return select(x < limit, limit, x);
}

template <class Real>
CALIBRANT_INLINE Real at_most(Real x, Real limit) {
  return select(x > limit, limit, x);
}

template <class Real>
CALIBRANT_INLINE MaskOf<Real> is_nan(Real x) {
  return !(x <= lift<Real>(kInfinity));
}

template <class Real>
CALIBRANT_OUTLINE Real shared_exp(Real x) {
  return exp(x);
}

template <class Real>
CALIBRANT_OUTLINE Real shared_log(Real x) {
  return log(x);
}

template <class Real>
CALIBRANT_OUTLINE Real shared_expm1(Real x) {
  using std::expm1;
  return select(is_nan(x), x, expm1(x));
}

// The logarithm of `x`, given also `excess`, which is x - 1 before rounding.
template <class Real>
CALIBRANT_INLINE Real log_near_one(Real x, Real excess) {
  const Real lost = excess - (x - 1);
  return log(x) + select(abs(excess) < lift<Real>(0.5), lost * (1 - excess), lift<Real>(0));
}

template <class Real>
CALIBRANT_OUTLINE Real shared_log_near_one(Real x, Real excess) {
  return log_near_one(x, excess);
}

template <class Real>
CALIBRANT_INLINE Real shared_log1p(Real x) {
  return shared_log_near_one(1 + x, x);
}

// The probability with some log odds, and its complement.
template <class Real>
struct Chance {
  Real yes;
  Real no;
  Real log_yes;
  Real log_no;
};

template <class Real>
CALIBRANT_OUTLINE Chance<Real> chance_of(Real log_odds) {
  const Real zero = lift<Real>(0);
  const Real decay = shared_exp(-abs(log_odds));
  const Real likelier = 1 / (1 + decay);
  const Real rarer = decay * likelier;
  const Real shortfall = shared_log1p(decay);
  const auto positive = log_odds > zero;
  return {select(positive, likelier, rarer), select(positive, rarer, likelier),
          at_most(log_odds, zero) - shortfall, -at_least(log_odds, zero) - shortfall};
}

// log(1 + exp(x))
template <class Real>
CALIBRANT_INLINE Sloped<Real> softplus_of(Real x) {
  const Chance<Real> chance = chance_of(x);
  return {-chance.log_no, chance.yes};
}

// log(1 - exp(x)), for x <= 0.
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> log_complement(Real x) {
  const Real mass = shared_exp(x);
  const Real rest = abs(shared_expm1(x));
  return {select(x > lift<Real>(0), lift<Real>(kNaN), shared_log_near_one(rest, -mass)), -mass / rest};
}

// The log odds of 1 - exp(-exp(x)).
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> extreme_value_odds(Real x) {
  const Real hazard = shared_exp(x);
  const Real mass = -shared_expm1(-hazard);
  const auto rare = x < lift<Real>(-40);
  return {select(rare, x, hazard + shared_log(mass)), select(rare, lift<Real>(1), hazard / mass)};
}

// The log odds of the standard Cauchy distribution function.
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> cauchy_odds(Real x) {
  using std::atan;
  const Real tail = atan(1 / abs(x));
  const Real rest = lift<Real>(kPi) - tail;
  const Real odds = shared_log(rest / tail);
  return {select(x < lift<Real>(0), -odds, odds), lift<Real>(kPi) / (rest * (tail + tail * x * x))};
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
