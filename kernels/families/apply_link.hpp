// From a linear predictor to a parameter on its working scale, and back.
#pragma once

#include "kernels/core/log_normal_tail.hpp"
#include "kernels/families/link.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

CALIBRANT_INLINE bool gives_probability(LinkFunction link) {
  return link == LinkFunction::logit || link == LinkFunction::probit || link == LinkFunction::cloglog ||
         link == LinkFunction::cauchit;
}

template <class Wide>
CALIBRANT_INLINE Sloped<Wide> after(Sloped<Wide> inner, Sloped<Wide> outer) {
  return {outer.value, outer.slope * inner.slope};
}

template <class Wide>
CALIBRANT_INLINE Sloped<Wide> linked_odds(LinkFunction link, Wide x) {
  if (link == LinkFunction::probit) return normal_odds(x);
  if (link == LinkFunction::cloglog) return extreme_value_odds(x);
  if (link == LinkFunction::cauchit) return cauchy_odds(x);
  return {x, lift<Wide>(1)};
}

template <class Wide>
CALIBRANT_INLINE Sloped<Wide> linked_value(LinkFunction link, Wide x) {
  if (link == LinkFunction::identity) return {x, lift<Wide>(1)};
  if (link == LinkFunction::inverse) return {1 / x, -1 / (x * x)};
  if (link == LinkFunction::sqrt) return {x * x, 2 * x};
  if (link == LinkFunction::softplus) return softplus_of(x);
  const Wide growth = shared_exp(x);
  return {link == LinkFunction::logm1 ? 1 + growth : growth, growth};
}

template <class Wide>
CALIBRANT_INLINE Sloped<Wide> linked_logarithm(LinkFunction link, Wide x) {
  const Wide one = lift<Wide>(1);
  if (link == LinkFunction::log) return {x, one};
  if (link == LinkFunction::logm1) return softplus_of(x);
  if (link == LinkFunction::inverse) return {-shared_log(x), -1 / x};
  if (link == LinkFunction::sqrt) return {2 * shared_log(abs(x)), 2 / x};
  if (link == LinkFunction::identity) return {shared_log(x), 1 / x};
  const Sloped<Wide> plain = softplus_of(x);
  const auto tiny = x < lift<Wide>(-40);
  return {select(tiny, x, shared_log(plain.value)), select(tiny, one, plain.slope / plain.value)};
}

// NaN where the parameter is outside the range of its scale.
template <class Wide>
CALIBRANT_OUTLINE Sloped<Wide> apply_link(LinkFunction link, WorkingScale scale, Wide predictor) {
  if (gives_probability(link)) {
    const Sloped<Wide> odds = linked_odds(link, predictor);
    if (scale == WorkingScale::logit) return odds;
    const Chance<Wide> chance = chance_of(odds.value);
    if (scale == WorkingScale::log) return after(odds, {chance.log_yes, chance.no});
    return after(odds, {chance.yes, chance.yes * chance.no});
  }
  if (scale == WorkingScale::real) return linked_value(link, predictor);
  const Sloped<Wide> logarithm = linked_logarithm(link, predictor);
  if (scale == WorkingScale::log) return logarithm;
  const Sloped<Wide> rest = log_complement(logarithm.value);
  return after(logarithm, {logarithm.value - rest.value, 1 - rest.slope});
}

// The inverse of linked_odds.
CALIBRANT_HD inline double predictor_with_odds(LinkFunction link, double odds) {
  if (link == LinkFunction::logit || !isfinite(odds)) return odds;
  if (link == LinkFunction::cloglog) return linked_logarithm(LinkFunction::softplus, odds).value;
  double distance = sqrt(2 * abs(odds));
  if (link == LinkFunction::cauchit) {
    distance = 1 / std::tan(kPi * chance_of(-abs(odds)).yes);
  } else {
    // The odds are convex, so Newton's method comes down on the root from this start.
    for (int round = 0; round < 6; ++round) {
      const Sloped<double> here = normal_odds(distance);
      distance -= (here.value - abs(odds)) / here.slope;
    }
  }
  return odds < 0 ? -distance : distance;
}

CALIBRANT_OUTLINE inline double undo_link(LinkFunction link, WorkingScale scale, double working) {
  if (is_native(link, scale)) return working;
  double value = working;
  double logarithm = working;
  if (scale == WorkingScale::real) logarithm = log(working);
  if (scale == WorkingScale::logit) logarithm = chance_of(working).log_yes;
  if (scale != WorkingScale::real) value = exp(logarithm);
  if (gives_probability(link)) {
    return predictor_with_odds(
        link, scale == WorkingScale::logit ? working : logarithm - log_complement(logarithm).value);
  }
  if (link == LinkFunction::identity) return value;
  if (link == LinkFunction::inverse) return 1 / value;
  if (link == LinkFunction::sqrt) return exp(0.5 * logarithm);
  if (link == LinkFunction::softplus) return extreme_value_odds(logarithm).value;
  return link == LinkFunction::logm1 ? logarithm + log_complement(-logarithm).value : logarithm;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
