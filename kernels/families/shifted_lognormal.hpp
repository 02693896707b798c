#pragma once

#include "kernels/families/lognormal.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A lognormal variable plus the delay ndt.
struct ShiftedLognormal : Family {
  static constexpr std::string_view kName = "shifted_lognormal";
  static constexpr Support kSupport = Support::positive;
  static constexpr FamilyParameters kParameters{kRealMean, kSigmaParameter,
                                                FamilyParameter{"ndt", WorkingScale::log, LinkFunction::log}};
  static constexpr FamilyTraits kTraits{.has_tails = true, .delay = 2};

  template <class Real>
  struct Prepared {
    Gaussian::Prepared<Real> normal;
    Real delay;
  };

  CALIBRANT_HD static double log_constant(double /*y*/, double /*trials*/) { return -0.5 * kLogTwoPi; }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return log(y); }

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    return {Gaussian::prepare(at), shared_exp(at[2])};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Real wait = y.first - with.delay;
    const Real log_wait = shared_log(wait);
    Graded<Real> result = Gaussian::term({log_wait, log_wait}, mu, with.normal) - log_wait;
    result.slopes[2] = (result.slopes[0] + 1) * with.delay / wait;
    return select(wait <= lift<Real>(0) && !is_nan(mu + with.normal.log_sigma),
                  Graded<Real>::constant(lift<Real>(-kInfinity)), result);
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real trials, const Point<Real>& at) {
    const Real delay = shared_exp(at[2]);
    const Real wait = at_least(y - delay, lift<Real>(0));
    Graded<Real> odds = Lognormal::log_odds(wait, trials, at);
    odds.slopes[2] = odds.slopes[0] * delay / wait;
    return odds;
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double trials) {
    return exp(at[2]) + Lognormal::mean(at, trials);
  }
  CALIBRANT_HD static double draw(const Point<double>& at, double trials, Random& random) {
    return exp(at[2]) + Lognormal::draw(at, trials, random);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
