#pragma once

#include "kernels/core/log_normal_tail.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// mu and sigma are the mean and the standard deviation, whatever the skewness alpha.
struct SkewNormal : RealFamily {
  static constexpr std::string_view kName = "skew_normal";
  static constexpr FamilyParameters kParameters{
      kRealMean, kSigmaParameter, FamilyParameter{"alpha", WorkingScale::real, LinkFunction::identity}};
  static constexpr FamilyTraits kTraits{.shifts = true, .takes_errors = true};

  // Of the standard skew normal, with derivatives in alpha.
  template <class Real>
  struct Prepared {
    Real alpha;
    Sloped<Real> centre;
    Real log_spread_slope;
    Real inverse_scale;
    Real log_peak;
  };

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    const Real share = 1 / (1 + at[2] * at[2]);
    const Real root = sqrt(lift<Real>(2 / kPi) * share);
    const Sloped<Real> centre{at[2] * root, share * root};
    const Real variance = 1 - square(centre.value);
    const Real log_inverse_scale = shared_log(variance) / 2 - at[1];
    return {at[2], centre, -centre.value * centre.slope / variance, shared_exp(log_inverse_scale),
            log_inverse_scale + lift<Real>(std::numbers::ln2)};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Real deviation = (y.first - mu) * with.inverse_scale;
    const Real z = deviation + with.centre.value;
    const Sloped<Real> tilt = log_normal_tail(with.alpha * z).plain;
    const Real pull = z - with.alpha * tilt.slope;
    const Real stretch = pull * deviation - 1;
    return graded(with.log_peak - z * z / 2 + tilt.value, pull * with.inverse_scale, stretch,
                  z * tilt.slope - pull * with.centre.slope - stretch * with.log_spread_slope);
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    const Prepared<double> with = prepare(at);
    const double folded = abs(random.normal());
    const double z = (with.alpha * folded + random.normal()) / sqrt(1 + square(with.alpha));
    return at[0] + (z - with.centre.value) / with.inverse_scale;
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
