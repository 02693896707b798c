#pragma once

#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct ExponentialFamily : PositiveFamily {
  static constexpr std::string_view kName = "exponential";
  static constexpr FamilyParameters kParameters{kPositiveMean};
  static constexpr FamilyTraits kTraits{.has_tails = true};

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& /*none*/) {
    const Real hazard = shared_exp(y.first - mu);
    return graded(y.first - mu - hazard, hazard - 1);
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Sloped<Real> odds = extreme_value_odds(shared_log(y) - at[0]);
    return graded(odds.value, -odds.slope);
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    return -exp(at[0]) * log(random.uniform());
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
