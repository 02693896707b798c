// What every model does with its parameters: evaluate their priors, draw from them, and start them.
#pragma once

#include "kernels/core/target.hpp"
#include "kernels/priors/table.hpp"
#include "kernels/priors/transform.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The value at which the prior's own variable is `x`.
CALIBRANT_HD inline double value_from_scale(PriorScale scale, double x) {
  switch (scale) {
    case PriorScale::variance:
      return sqrt(x);
    case PriorScale::precision:
      return 1 / sqrt(x);
    case PriorScale::correlation:
      return 2 * x - 1;
    default:
      return x;
  }
}

// The prior's log density over the value, up to a constant.
template <class Prior, class Real>
CALIBRANT_INLINE Sloped<Real> log_prior_over_value(const Parameter& parameter, Real value) {
  const Real zero = lift<Real>(0);
  PriorPoint<Real> at{value, zero};
  Real stretch = lift<Real>(1);
  Sloped<Real> log_stretch{zero, zero};
  if (parameter.scale == PriorScale::plain) {
    if constexpr (Prior::kUsesLog) at.log_x = log(value);
  } else if (parameter.scale == PriorScale::correlation) {
    stretch = lift<Real>(0.5);
    at.x = stretch * value + stretch;
    if constexpr (Prior::kUsesLog) at.log_x = log(at.x);
  } else {
    const double power = parameter.scale == PriorScale::variance ? 2 : -2;
    const Real reciprocal = lift<Real>(1) / value;
    const Real logarithm = log(value);
    at = {square(power > 0 ? value : reciprocal), lift<Real>(power) * logarithm};
    stretch = lift<Real>(power) * at.x * reciprocal;
    log_stretch = {lift<Real>(power - 1) * logarithm, lift<Real>(power - 1) * reciprocal};
  }
  const Sloped<Real> density = Prior::log_density(parameter.arguments, at);
  return {density.value + log_stretch.value, density.slope * stretch + log_stretch.slope};
}

// The same for any parameter. A constant's is zero.
template <class Real>
CALIBRANT_OUTLINE Sloped<Real> log_prior_of(const Parameter& parameter, Real value) {
  if (parameter.is_constant()) return {lift<Real>(0), lift<Real>(0)};
  return PriorTable::pick(
      parameter.family, [&](auto prior) { return log_prior_over_value<decltype(prior)>(parameter, value); });
}

// Sets each parameter's value and its slope in its coordinate, and starts the gradient with the priors'
// share. Returns their log density over the position.
template <class Real, class Team>
CALIBRANT_OUTLINE Real evaluate_priors(const Team& team, Span<Parameter> parameters, const Real* position,
                                       Real* values, Real* slopes, Real* gradient, Knees<Real> knees = {}) {
  // Three short loops let the processor overlap the parameters' slow functions, which one long loop does not.
  for_each(team, parameters.count(), [&](int index) {
    const Parameter& parameter = parameters[index];
    if (parameter.is_constant() || maps_by_identity(parameter)) return;
    slopes[index] = decay_of(position[parameter.coordinate]);
  });
  LogOfProduct<Real> jacobian;
  for_each(team, parameters.count(), [&](int index) {
    const Parameter& parameter = parameters[index];
    if (parameter.is_constant()) {
      values[index] = lift<Real>(parameter.centre);
      return;
    }
    Constrained<Real> at{position[parameter.coordinate], lift<Real>(1), lift<Real>(0)};
    if (!maps_by_identity(parameter)) {
      at = map_with_decay(parameter, at.value, slopes[index], knees.of(index));
      jacobian.multiply(abs(at.slope));
    }
    values[index] = at.value;
    slopes[index] = at.slope;
    gradient[parameter.coordinate] = at.log_slope;
  });
  Real log_prior = jacobian.logarithm();
  for_each(team, parameters.count(), [&](int index) {
    const Parameter& parameter = parameters[index];
    if (parameter.is_constant()) return;
    const Sloped<Real> density = PriorTable::pick(parameter.family, [&](auto prior) {
      return log_prior_over_value<decltype(prior)>(parameter, values[index]);
    });
    gradient[parameter.coordinate] += density.slope * slopes[index];
    log_prior += density.value;
  });
  return team.total(log_prior);
}

// Adds the likelihood's derivative in a parameter's value to the gradient.
template <class Real>
CALIBRANT_INLINE void add_gradient(const Parameter& parameter, const Real& slope, Real derivative,
                                   Real* gradient) {
  if (!parameter.is_constant()) gradient[parameter.coordinate] += derivative * slope;
}

template <class Team>
CALIBRANT_HD void parameter_values(const Team& team, Span<Parameter> parameters, const double* position,
                                   double* values, Knees<double> knees = {}) {
  for_each(team, parameters.count(), [&](int index) {
    const Parameter& parameter = parameters[index];
    values[index] = parameter.is_constant()
                        ? parameter.centre
                        : constrain(parameter, position[parameter.coordinate], knees.of(index)).value;
  });
}

// Ignores the parameter's bounds.
CALIBRANT_OUTLINE inline double draw_untruncated(const Parameter& parameter, Random& random) {
  return value_from_scale(parameter.scale, PriorTable::pick(parameter.family, [&](auto prior) {
                            return decltype(prior)::draw(parameter.arguments, random);
                          }));
}

// Whether a draw is cut off by the bounds. One that only rounds onto a bound is not: leaving it out would
// change the prior.
CALIBRANT_INLINE bool is_cut_off(const Parameter& parameter, double value) {
  return !(value >= parameter.lower && value <= parameter.upper);
}

// NaN if the bounds keep rejecting, which the host makes all but impossible by refusing such priors.
CALIBRANT_HD inline double draw_parameter(const Parameter& parameter, Random& random) {
  constexpr int kTries = 100'000;
  if (parameter.is_constant()) return parameter.centre;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const double value = draw_untruncated(parameter, random);
    if (!is_cut_off(parameter, value)) return value;
  }
  return kNaN;
}

template <class Team>
CALIBRANT_HD void draw_parameters(const Team& team, Span<Parameter> parameters, Random& random,
                                  double* values) {
  for (int index = 0; index < parameters.count(); ++index) {
    const double value = draw_parameter(parameters[index], random);
    once(team, [&] { values[index] = value; });
  }
}

// The variance of a normal that stands in for the prior in rough estimates. It widens with the estimate's
// distance, since a prior with heavy tails hardly pulls from afar.
CALIBRANT_INLINE double rough_variance(const Parameter& parameter, double estimate) {
  return square(parameter.spread) + square(estimate - parameter.centre) / 4;
}

// Starts a parameter at an estimate from the data, weighed against the prior and kept inside the range.
CALIBRANT_OUTLINE inline void set_start(const Start& start, const Parameter& parameter, double estimate,
                                        double error, const double* knee = nullptr) {
  if (parameter.is_constant()) return;
  const double data_share = 1 / (1 + square(error) / rough_variance(parameter, estimate));
  double value = parameter.centre + data_share * (estimate - parameter.centre);
  double width = error * sqrt(data_share);
  if (!isfinite(value) || !(width > 0)) {
    value = parameter.centre;
    width = parameter.spread;
  }
  const double margin = 0.1 * smaller(width, parameter.upper - parameter.lower);
  const auto inside = [&](double any) {
    return larger(smaller(any, parameter.upper - margin), parameter.lower + margin);
  };
  value = inside(value);
  const double coordinate = unconstrain(parameter, value, knee);
  // Near a bound, a wider scale would stand for a change by many orders of magnitude.
  const double room = smaller(value - parameter.lower, parameter.upper - value);
  start.position[parameter.coordinate] = coordinate;
  start.scale[parameter.coordinate] =
      smaller(width, room) / abs(constrain(parameter, coordinate, knee).slope);
  start.rival[parameter.coordinate] = unconstrain(parameter, inside(parameter.centre), knee);
  const bool far = square(estimate - parameter.centre) > 16 * (square(parameter.spread) + square(error));
  const bool mirrored = parameter.mapping == Mapping::product && estimate * parameter.centre < 0;
  start.doubt[parameter.coordinate] = far || mirrored ? 1 : 0;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
