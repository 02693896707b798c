#pragma once

#include "kernels/families/poisson.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The variance is mu + mu^2 / shape.
struct Negbinomial : Poisson {
  static constexpr std::string_view kName = "negbinomial";
  static constexpr FamilyParameters kParameters{kPositiveMean, kShapeParameter};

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
    const auto [expected, gain] = against(y, mu);
    const Real total = y.first + with.shape;
    const Real reciprocal = 1 / (expected + with.shape);
    const Real excess = (y.first - expected) * reciprocal;
    const Real growth = shared_log_near_one(total * reciprocal, excess);
    const Sloped<Real> rest = log_gamma_rest(total);
    return graded(gain + total * growth + (rest.value - with.rest.value), with.shape * excess,
                  with.shape * (growth - excess) + (with.shape / total * rest.slope - with.rest.slope));
  }

  template <class Real>
  CALIBRANT_OUTLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Dual<Real, 3> above = beta_odds(y + 1, shared_exp(at[1]), at[0] - shared_log(y + 1));
    return graded(-above.value, -above.slopes[2], -above.slopes[1]);
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    return draw_poisson(exp(at[0] - at[1] + draw_log_gamma(exp(at[1]), random)), random);
  }

  // As the Poisson's, but the first arrival also adds 1 to the shape of the unknown rate.
  CALIBRANT_HD static double draw_positive(const Point<double>& at, Random& random) {
    const double shape = exp(at[1]);
    const double span = softplus_of(at[0] - at[1]).value;
    const double left = std::expm1(span - first_arrival(shape * span, random) / shape);
    return 1 + draw_poisson(left * random.gamma(shape + 1), random);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
