#pragma once

#include "kernels/core/incomplete_beta.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Binomial : Family {
  static constexpr std::string_view kName = "binomial";
  static constexpr Support kSupport = Support::successes;
  static constexpr FamilyParameters kParameters{kUnitMean};
  static constexpr FamilyTraits kTraits{.discrete = true, .has_trials = true, .has_tails = true};
  static constexpr bool kSecond = true;

  // Successes and failures.
  CALIBRANT_HD static Working<double> working(double y, double trials) { return {y, trials - y}; }
  CALIBRANT_HD static double log_constant(double y, double trials) {
    const double fewer = smaller(y, trials - y);
    if (fewer == 0) return 0;
    return log_rising(trials - fewer + 1, fewer).rest + fewer * log((trials + 1) / fewer) -
           log_gamma_rest(fewer).value - log(fewer);
  }
  CALIBRANT_HD static double rough(double y, double trials) { return log((y + 0.5) / (trials - y + 0.5)); }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& /*none*/) {
    const Real trials = y.first + y.second;
    const Real decay = exp(-abs(mu));
    const auto positive = mu > lift<Real>(0);
    const Real surprises = select(positive, y.second, y.first);
    const Real pull = surprises - trials * decay / (1 + decay);
    const Real cost =
        select(surprises == lift<Real>(0), surprises, surprises * abs(mu));  // mu may be infinite
    return graded(-cost - trials * log_near_one(1 + decay, decay), select(positive, -pull, pull));
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real trials, const Point<Real>& at) {
    const Dual<Real, 3> above = beta_odds(y + 1, trials - y, at[0] - shared_log((y + 1) / (trials - y)));
    return graded(-above.value, -above.slopes[2]);
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double trials) {
    return trials * chance_of(at[0]).yes;
  }
  CALIBRANT_HD static double draw(const Point<double>& at, double trials, Random& random) {
    const double rarer = draw_binomial(trials, chance_of(-abs(at[0])).yes, random);
    return at[0] > 0 ? trials - rarer : rarer;
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
