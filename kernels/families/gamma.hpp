#pragma once

#include "kernels/core/incomplete_beta.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct GammaFamily : PositiveFamily {
  static constexpr std::string_view kName = "Gamma";
  static constexpr FamilyParameters kParameters{kPositiveMean, kShapeParameter};
  static constexpr FamilyTraits kTraits{.has_tails = true};

  template <class Real>
  struct Prepared {
    Real shape;
    Sloped<Real> rest;
  };

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    const Real shape = shared_exp(at[1]);
    return {shape, log_gamma_rest(shape)};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Real shift = y.first - mu;
    const Real excess = shared_expm1(shift);
    const Real fit = with.shape * (shift - excess);
    return graded(fit - with.rest.value, with.shape * excess, fit - with.rest.slope);
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Dual<Real, 3> odds = gamma_odds(shared_exp(at[1]), shared_log(y) - at[0]);
    return graded(odds.value, -odds.slopes[2], odds.slopes[0]);
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    return exp(at[0] - at[1] + draw_log_gamma(exp(at[1]), random));
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
