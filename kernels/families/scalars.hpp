// What a model asks of a family about one response, by the family's number.
#pragma once

#include "kernels/families/table.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class F>
inline constexpr bool kIsPlain = F::kTraits.kind == FamilyKind::plain;

CALIBRANT_OUTLINE inline Support support_of(int family) {
  return FamilyTable::pick(family, []<class F>(F) { return Support{F::kSupport}; });
}

CALIBRANT_OUTLINE inline FamilyTraits traits_of(int family) {
  return FamilyTable::pick(family, []<class F>(F) {
    constexpr FamilyTraits kCopy = F::kTraits;  // device code cannot refer to the original
    return kCopy;
  });
}

CALIBRANT_OUTLINE inline WorkingScale scale_of(int family, int parameter) {
  return FamilyTable::pick(family, [&]<class F>(F) {
    constexpr std::array kScales{F::kParameters[0].scale, F::kParameters[1].scale, F::kParameters[2].scale};
    return kScales[parameter];
  });
}

CALIBRANT_OUTLINE inline int parameter_count_of(int family) {
  return FamilyTable::pick(family, []<class F>(F) { return int{kParameterCount<F>}; });
}

CALIBRANT_OUTLINE inline bool uses_second(int family) {
  return FamilyTable::pick(family, []<class F>(F) { return bool{F::kSecond}; });
}

CALIBRANT_HD inline bool is_count(double y) { return y >= 0 && isfinite(y) && y == std::floor(y); }

CALIBRANT_OUTLINE inline bool allows(int family, double y, double trials) {
  switch (support_of(family)) {
    case Support::real:
      return isfinite(y);
    case Support::positive:
      return y > 0 && isfinite(y);
    case Support::not_negative:
      return y >= 0 && isfinite(y);
    case Support::unit:
      return y > 0 && y < 1;
    case Support::binary:
      return y == 0 || y == 1;
    case Support::successes:
      return is_count(y) && is_count(trials) && y <= trials;
    default:
      return is_count(y);
  }
}

// NaN for a response that the family does not allow.
CALIBRANT_OUTLINE inline Working<double> working_response(int family, double y, double trials) {
  if (!allows(family, y, trials)) return {kNaN, kNaN};
  return FamilyTable::pick(family, [&]<class F>(F) { return F::working(y, trials); });
}

CALIBRANT_OUTLINE inline double log_constant(int family, double y, double trials) {
  if (!allows(family, y, trials)) return -kInfinity;
  return FamilyTable::pick(family, [&]<class F>(F) { return F::log_constant(y, trials); });
}

// A finite guess at mu, on its working scale.
CALIBRANT_OUTLINE inline double rough_predictor(int family, double y, double trials) {
  const double guess = FamilyTable::pick(family, [&]<class F>(F) { return F::rough(y, trials); });
  return isfinite(guess) ? guess : 0;
}

// Reads only as many parameters as the family has.
CALIBRANT_HD inline Point<double> point_of(int family, const double* working_parameters) {
  Point<double> at{};
  const int count = parameter_count_of(family);
  for (int k = 0; k < count; ++k) at[k] = working_parameters[k];
  return at;
}

// NaN if a parameter is, or if the family is not plain.
CALIBRANT_OUTLINE inline double draw_response(int family, const double* working_parameters, double trials,
                                              Random& random) {
  const Point<double> at = point_of(family, working_parameters);
  if (is_nan(at[0]) || is_nan(at[1]) || is_nan(at[2])) return kNaN;
  return FamilyTable::pick(family, [&]<class F>(F) -> double {
    if constexpr (kIsPlain<F>) {
      return F::draw(at, trials, random);
    } else {
      return kNaN;
    }
  });
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
