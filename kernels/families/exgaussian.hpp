#pragma once

#include "kernels/core/log_normal_tail.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A normal variable plus an exponential one with mean beta. mu is the mean of the sum.
struct Exgaussian : RealFamily {
  static constexpr std::string_view kName = "exgaussian";
  static constexpr FamilyParameters kParameters{
      kRealMean, kSigmaParameter, FamilyParameter{"beta", WorkingScale::log, LinkFunction::log}};
  static constexpr FamilyTraits kTraits{.has_tails = true, .shifts = true};

  template <class Real>
  struct Prepared {
    Real inverse_sigma;
    Real rate;  // sigma / beta
    Real beta_in_sigmas;
    Real log_beta;
  };

  CALIBRANT_HD static double log_constant(double /*y*/, double /*trials*/) { return 0; }

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    const Real rate = shared_exp(at[1] - at[2]);
    return {shared_exp(-at[1]), rate, 1 / rate, at[2]};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    Graded<Real> result = parts(y.first, mu, with).log_carried - with.log_beta;
    result.slopes[2] -= 1;
    return result;
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const auto [z, log_carried, scaled] = parts(y, at[0], prepare(at));
    const LogNormalTail<Real> normal = log_normal_tail(z.value);
    const Graded<Real> normal_below = z.through(normal.plain);
    const Graded<Real> log_share =
        select(z.value < lift<Real>(0), scaled - z.through(normal.scaled), log_carried - normal_below);
    // Far enough down, rounding leaves nothing of 1 - share, and its logarithm no longer matters.
    const Sloped<Real> kept = log_complement(at_most(log_share.value, by_precision<Real>(-1e-16, -1e-7)));
    const Graded<Real> normal_above = (-z).through(log_normal_tail(-z.value).plain);
    const Graded<Real> log_above = select(normal_above.value > log_carried.value, normal_above, log_carried);
    const Graded<Real> gap =
        select(normal_above.value > log_carried.value, log_carried, normal_above) - log_above;
    return normal_below + log_share.through(kept) - log_above - gap.through(softplus_of(gap.value));
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    const double wait = -log(random.uniform());
    return at[0] + exp(at[2]) * (wait - 1) + exp(at[1]) * random.normal();
  }

 private:
  template <class Real>
  struct Parts {
    Graded<Real> z;            // y, standardised for the normal part
    Graded<Real> log_carried;  // the chance that the exponential part carries the normal one past y
    Graded<Real> scaled;       // the same, plus z^2 / 2
  };

  template <class Real>
  CALIBRANT_OUTLINE static Parts<Real> parts(Real y, Real mu, const Prepared<Real>& with) {
    const Real half = lift<Real>(0.5);
    const Real z_value = (y - mu) * with.inverse_sigma + with.beta_in_sigmas;
    const Graded<Real> z = graded(z_value, -with.inverse_sigma, -z_value, with.beta_in_sigmas);
    const Graded<Real> rate = graded(with.rate, lift<Real>(0), with.rate, -with.rate);
    const Graded<Real> lead = z - rate;
    const LogNormalTail<Real> tail = log_normal_tail(lead.value);
    const Graded<Real> scaled = lead.through(tail.scaled);
    return {z,
            select(lead.value < lift<Real>(0), scaled - z * z * half,
                   rate * (rate * half - z) + lead.through(tail.plain)),
            scaled};
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
