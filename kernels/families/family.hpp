// What a likelihood family provides. Each is a struct that derives from `Family` and has:
//   kName, kSupport, kParameters, kTraits    see FamilyInfo
//   working(y, trials)          the form of the response that `term` reads; kSecond, if it has two parts
//   log_constant(y, trials)     the part of a row's log density that no parameter affects
//   Prepared, prepare(at)       what depends only on the parameters after mu
//   term(working, mu, prepared) the rest of the log density, with its derivatives
//   log_odds(y, trials, at)     of Y <= y, if it has tails; y is in the support, and short of its top
//   rough(y, trials), mean(at, trials), draw(at, trials, random)
// `at` holds the parameters, and derivatives are in them, on their working scales.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/core/dual.hpp"
#include "kernels/core/elementary.hpp"
#include "kernels/core/variates.hpp"
#include "kernels/families/pass.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

enum class Support : std::uint8_t { real, positive, not_negative, unit, binary, count, successes, category };

template <class Real>
using Point = std::array<Real, kMostFamilyParameters>;

// A number with its derivative in each parameter.
template <class Real>
using Graded = Dual<Real, kMostFamilyParameters>;

template <class Real>
CALIBRANT_INLINE Graded<Real> parameter_of(const Point<Real>& at, int index) {
  return Graded<Real>::along(index, at[index]);
}

template <class Real>
CALIBRANT_INLINE Graded<Real> graded(Real value, Real first, Real second = lift<Real>(0),
                                     Real third = lift<Real>(0)) {
  return {value, {first, second, third}};
}

using FamilyParameters = std::array<FamilyParameter, kMostFamilyParameters>;

inline constexpr FamilyParameter kRealMean{"mu", WorkingScale::real, LinkFunction::identity};
inline constexpr FamilyParameter kPositiveMean{"mu", WorkingScale::log, LinkFunction::log};
inline constexpr FamilyParameter kUnitMean{"mu", WorkingScale::logit, LinkFunction::logit};
inline constexpr FamilyParameter kSigmaParameter{"sigma", WorkingScale::log, LinkFunction::log};
inline constexpr FamilyParameter kShapeParameter{"shape", WorkingScale::log, LinkFunction::log};
inline constexpr FamilyParameter kPhiParameter{"phi", WorkingScale::log, LinkFunction::log};

constexpr int count_named(const FamilyParameters& parameters) {
  int count = 0;
  for (const FamilyParameter& parameter : parameters) count += parameter.name.empty() ? 0 : 1;
  return count;
}

template <class F>
inline constexpr int kParameterCount = count_named(F::kParameters);

struct Family {
  static constexpr bool kSecond = false;
  // Whether it has `divided_term`, a quicker form of `term`.
  static constexpr bool kDivides = false;

  template <class Real>
  struct Prepared {};

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& /*at*/) {
    return {};
  }
  CALIBRANT_HD static Working<double> working(double y, double /*trials*/) { return {y, 0}; }
  CALIBRANT_HD static double log_constant(double /*y*/, double /*trials*/) { return 0; }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return y; }
};

// A family of positive responses that reads their logarithms.
struct PositiveFamily : Family {
  static constexpr Support kSupport = Support::positive;

  CALIBRANT_HD static Working<double> working(double y, double /*trials*/) { return {log(y), 0}; }
  CALIBRANT_HD static double log_constant(double y, double /*trials*/) { return -log(y); }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return log(y); }
  CALIBRANT_HD static double mean(const Point<double>& at, double /*trials*/) { return exp(at[0]); }
};

// A family of real responses with mean mu.
struct RealFamily : Family {
  static constexpr Support kSupport = Support::real;

  CALIBRANT_HD static double log_constant(double /*y*/, double /*trials*/) { return -0.5 * kLogTwoPi; }
  CALIBRANT_HD static double mean(const Point<double>& at, double /*trials*/) { return at[0]; }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
