#pragma once

#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A log density of `part - log(divisor)`. The divisor lies in [1, 2], so that many rows' can be multiplied
// and share one logarithm.
template <class Real>
struct DividedTerm {
  Graded<Real> part;
  Real divisor;
};

struct Bernoulli : Family {
  static constexpr std::string_view kName = "bernoulli";
  static constexpr Support kSupport = Support::binary;
  static constexpr FamilyParameters kParameters{kUnitMean};
  static constexpr FamilyTraits kTraits{.discrete = true, .has_tails = true};
  static constexpr bool kDivides = true;

  CALIBRANT_HD static Working<double> working(double y, double /*trials*/) { return {2 * y - 1, 0}; }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return (2 * y - 1) * log(3.0); }

  template <class Real>
  CALIBRANT_INLINE static DividedTerm<Real> divided_term(Working<Real> sign, Real mu) {
    const Real zero = lift<Real>(0);
    const Real margin = sign.first * mu;
    const Real decay = exp(-abs(mu));
    const auto expected = margin > zero;
    return {graded(select(expected, zero, margin),
                   sign.first * select(expected, decay, lift<Real>(1)) / (1 + decay)),
            1 + decay};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real /*y*/, Real /*trials*/, const Point<Real>& at) {
    return graded(-at[0], lift<Real>(-1));
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double /*trials*/) { return chance_of(at[0]).yes; }
  CALIBRANT_HD static double draw(const Point<double>& at, double trials, Random& random) {
    return random.uniform() < mean(at, trials) ? 1 : 0;
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
