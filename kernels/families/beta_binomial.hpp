#pragma once

#include "kernels/families/beta.hpp"
#include "kernels/families/binomial.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A binomial whose probability is drawn from the Beta family.
struct BetaBinomial : Binomial {
  static constexpr std::string_view kName = "beta_binomial";
  static constexpr FamilyParameters kParameters{kUnitMean, kPhiParameter};
  static constexpr FamilyTraits kTraits{.discrete = true, .has_trials = true};

  template <class Real>
  struct Prepared {
    Real phi;
  };

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    return {shared_exp(at[1])};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Chance<Real> centre = chance_of(mu);
    const Real trials = y.first + y.second;
    const Real a = with.phi * centre.yes;
    const Real b = with.phi * centre.no;
    const LogRising<Real> of_a = log_rising(a, y.first);
    const LogRising<Real> of_b = log_rising(b, y.second);
    const LogRising<Real> of_phi = log_rising(with.phi, trials);
    const Real p = (a + y.first) / (with.phi + trials);
    const Real q = (b + y.second) / (with.phi + trials);
    const Real least = by_precision<Real>(1e-300, 1e-37);  // reached only where the count is 0
    const Real fit = y.first * shared_log_near_one(at_least(p, least), -q) +
                     y.second * shared_log_near_one(at_least(q, least), -p);
    return graded(fit + (of_a.rest + of_b.rest - of_phi.rest),
                  centre.no * of_a.slope - centre.yes * of_b.slope, of_a.slope + of_b.slope - of_phi.slope);
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double trials, Random& random) {
    return Binomial::draw({BetaFamily::draw_odds(at, random)}, trials, random);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
