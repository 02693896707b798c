// The constraints that a parameter's own range cannot state. A threshold's coordinate is the logarithm of its
// gap from the one before, and a parameter that every response exceeds bends away from the least of them.
#pragma once

#include "kernels/core/elementary.hpp"
#include "kernels/models/regression/description.hpp"
#include "kernels/priors/prior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The coordinate at which a capped parameter would equal the least response.
CALIBRANT_HD inline double ceiling_of(const Parameter& parameter, double least) {
  constexpr double kOutOfReach = 1e30;
  return least < parameter.upper ? unconstrain(parameter, least, nullptr) : kOutOfReach;
}

template <class Real>
class FreeCoordinates {
 public:
  CALIBRANT_INLINE FreeCoordinates(Arena& arena, const RegressionDesign& design)
      : design_(design),
        plain_(arena.take<Real>(design.free_parameters)),
        rates_(arena.take<Real>(design.free_parameters)) {}

  // What the priors' own mappings take.
  [[nodiscard]] CALIBRANT_INLINE const Real* plain() const { return plain_; }

  // Returns the log Jacobian. `ceilings` are by response.
  template <class Team>
  CALIBRANT_OUTLINE Real set(const Team& team, const Real* position, const Real* ceilings) const {
    for_each(team, design_.free_parameters, [&](int i) { plain_[i] = position[i]; });
    return sum(team, design_.responses.count(), [&](int index) {
      const ResponseModel& response = design_.responses[index];
      Real log_jacobian = lift<Real>(0);
      for (int k = 1; k < response.thresholds.count; ++k) {
        const int i = coordinate(response.thresholds.first + k);
        rates_[i] = exp(position[i]);
        plain_[i] = plain_[i - 1] + rates_[i];
        log_jacobian += position[i];
      }
      if (response.capped < 0) return log_jacobian;
      const int i = coordinate(response.capped);
      const Chance<Real> passed = chance_of(position[i] - ceilings[index]);
      plain_[i] += passed.log_no;
      rates_[i] = passed.no;
      return log_jacobian + passed.log_no;
    });
  }

  template <class Team>
  CALIBRANT_INLINE void pull_back(const Team& team, Real* gradient) const {
    const Real one = lift<Real>(1);
    for_each(team, design_.responses.count(), [&](int index) {
      const ResponseModel& response = design_.responses[index];
      for (int k = response.thresholds.count - 1; k > 0; --k) {
        const int i = coordinate(response.thresholds.first + k);
        gradient[i - 1] += gradient[i];
        gradient[i] = gradient[i] * rates_[i] + one;
      }
      if (response.capped < 0) return;
      const int i = coordinate(response.capped);
      gradient[i] = (gradient[i] + one) * rates_[i] - one;
    });
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE int coordinate(int parameter) const {
    return design_.parameters[parameter].coordinate;
  }

  const RegressionDesign& design_;
  Real* plain_;
  Real* rates_;
};

// From a start in plain coordinates, which need not meet the constraints. By the calling member alone.
CALIBRANT_OUTLINE inline void free_start(const RegressionDesign& design, const double* ceilings,
                                         const Start& start) {
  constexpr double kLeastGap = 0.05;
  for (int index = 0; index < design.responses.count(); ++index) {
    const ResponseModel& response = design.responses[index];
    for (int k = response.thresholds.count - 1; k > 0; --k) {
      const int i = design.parameters[response.thresholds.first + k].coordinate;
      const double gap = larger(start.position[i] - start.position[i - 1], kLeastGap);
      start.position[i] = log(gap);
      start.rival[i] = log(larger(start.rival[i] - start.rival[i - 1], gap));
      start.scale[i] = smaller(start.scale[i] / gap, 1.0);
    }
    if (response.capped < 0) continue;
    const int i = design.parameters[response.capped].coordinate;
    for (double* plain : {start.position + i, start.rival + i}) {
      *plain = smaller(*plain, ceilings[index] - 0.01);
      const double rate = -std::expm1(*plain - ceilings[index]);
      *plain -= log(rate);
      if (plain == start.position + i) start.scale[i] = smaller(start.scale[i] / rate, 1.0);
    }
  }
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
