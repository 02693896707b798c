#pragma once

#include "kernels/core/log_gamma.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// mu is the mean, so the scale is mu / gamma(1 + 1 / shape).
struct Weibull : PositiveFamily {
  static constexpr std::string_view kName = "weibull";
  static constexpr FamilyParameters kParameters{kPositiveMean, kShapeParameter};
  static constexpr FamilyTraits kTraits{.has_tails = true};

  template <class Real>
  struct Prepared {
    Real shape;
    Real log_shape;
    Sloped<Real> log_mean_over_scale;
  };

  template <class Real>
  CALIBRANT_OUTLINE static Prepared<Real> prepare(const Point<Real>& at) {
    const Real shape = shared_exp(at[1]);
    const Real r = 1 / shape;
    const Sloped<Real> exact = log_gamma(1 + r);
    // The density multiplies it by the shape, so near zero it needs the digits that 1 + r loses.
    const Real zeta2 = lift<Real>(kPi * kPi / 6);
    const Real zeta3 = lift<Real>(1.2020569031595943);
    const Real zeta4 = lift<Real>(kPi * kPi * kPi * kPi / 90);
    const Real euler = lift<Real>(std::numbers::egamma);
    const auto small = r < by_precision<Real>(1e-3, 3e-2);
    return {shape,
            at[1],
            {select(small, r * (r * (zeta2 / 2 - r * (zeta3 / 3 - r * zeta4 / 4)) - euler), exact.value),
             -exact.slope / (shape + 1)}};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Graded<Real> t = log_hazard(y.first, mu, with);
    const Real hazard = shared_exp(t.value);
    Graded<Real> result = t.through({with.log_shape + t.value - hazard, 1 - hazard});
    result.slopes[1] += 1;
    return result;
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Graded<Real> t = log_hazard(shared_log(y), at[0], prepare(at));
    return t.through(extreme_value_odds(t.value));
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    const Prepared<double> with = prepare(at);
    return exp(at[0] - with.log_mean_over_scale.value + log(-log(random.uniform())) / with.shape);
  }

 private:
  // Of the cumulative hazard.
  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_hazard(Real log_y, Real mu, const Prepared<Real>& with) {
    const Real t = with.shape * (log_y - mu + with.log_mean_over_scale.value);
    return graded(t, -with.shape, t + with.shape * with.log_mean_over_scale.slope);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
