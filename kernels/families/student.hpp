#pragma once

#include "kernels/core/incomplete_beta.hpp"
#include "kernels/families/gaussian.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Student : RealFamily {
  static constexpr std::string_view kName = "student";
  static constexpr FamilyParameters kParameters{
      kRealMean, kSigmaParameter, FamilyParameter{"nu", WorkingScale::log, LinkFunction::logm1}};
  static constexpr FamilyTraits kTraits{.has_tails = true, .shifts = true, .takes_errors = true};

  template <class Real>
  struct Prepared {
    Real nu;
    Real inverse_scale;     // of sigma sqrt(nu)
    Sloped<Real> log_peak;  // with its derivative in log(nu)
  };

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    const Real half = lift<Real>(0.5);
    const Real nu = shared_exp(at[2]);
    const LogRising<Real> rising = log_rising(nu / 2, half);
    return {nu,
            shared_exp(-at[1] - at[2] / 2),
            {rising.rest + shared_log1p(1 / nu) / 2 - half - at[1], rising.slope - half}};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Real t = (y.first - mu) * with.inverse_scale;
    const Real spread = 1 + t * t;
    const Real fall = log_near_one(spread, t * t) / 2;
    const Real pull = (with.nu + 1) * t / spread;
    return graded(with.log_peak.value - (with.nu + 1) * fall, pull * with.inverse_scale, pull * t - 1,
                  with.log_peak.slope - with.nu * fall + pull * t / 2);
  }

  // The two tails beyond |z| hold the mass of Beta(nu / 2, 1 / 2) below nu / (nu + z^2).
  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Graded<Real> z = Gaussian::standardised(y, at);
    const Real sign = select(z.value < lift<Real>(0), lift<Real>(-1), lift<Real>(1));
    const Real distance = at_least(abs(z.value), by_precision<Real>(1e-30, 1e-10));
    const Dual<Real, 3> beyond = beta_odds(shared_exp(at[2]) / 2, lift<Real>(0.5), -2 * shared_log(distance));
    const Sloped<Real> odds = softplus_of(lift<Real>(std::numbers::ln2) - beyond.value);
    Graded<Real> result = z.through({sign * odds.value, 2 * odds.slope * beyond.slopes[2] / distance});
    result.slopes[2] = -sign * odds.slope * beyond.slopes[0];
    return result;
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    const double shape = 0.5 * exp(at[2]);
    const double log_precision = draw_log_gamma(shape, random) - log(shape);
    return at[0] + exp(at[1] - 0.5 * log_precision) * random.normal();
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
