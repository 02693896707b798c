#pragma once

#include "kernels/core/incomplete_beta.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The density is measured from its value at mu = y, so that large counts keep their digits.
struct Poisson : Family {
  static constexpr std::string_view kName = "poisson";
  static constexpr Support kSupport = Support::count;
  static constexpr FamilyParameters kParameters{kPositiveMean};
  static constexpr FamilyTraits kTraits{.discrete = true, .has_tails = true};
  static constexpr bool kSecond = true;

  CALIBRANT_HD static Working<double> working(double y, double /*trials*/) { return {y, y > 0 ? log(y) : 0}; }
  CALIBRANT_HD static double log_constant(double y, double /*trials*/) {
    return y > 0 ? -log_gamma_rest(y).value - log(y) : 0;
  }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return log(y + 0.5); }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& /*none*/) {
    const auto [expected, gain] = against(y, mu);
    const Real residual = y.first - expected;
    return graded(gain + residual, residual);
  }

  template <class Real>
  CALIBRANT_OUTLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Dual<Real, 3> above = gamma_odds(y + 1, at[0] - shared_log(y + 1));
    return graded(-above.value, -above.slopes[2]);
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double /*trials*/) { return exp(at[0]); }
  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    return draw_poisson(exp(at[0]), random);
  }

  // The first arrival, given that there is one, and then those in the time that it leaves.
  CALIBRANT_HD static double draw_positive(const Point<double>& at, Random& random) {
    const double span = exp(at[0]);
    return 1 + draw_poisson(span - first_arrival(span, random), random);
  }

 protected:
  template <class Real>
  struct Comparison {
    Real expected;
    Real gain;  // y log(expected / y)
  };

  // Both parts come from one rounded shift, so that their errors cancel.
  template <class Real>
  CALIBRANT_INLINE static Comparison<Real> against(Working<Real> y, Real mu) {
    const Real shift = mu - y.second;
    const auto none = y.first == lift<Real>(0);
    return {select(none, lift<Real>(1), y.first) * exp(shift), select(none, y.first, y.first * shift)};
  }

  // A standard exponential variable, given that it is below `span`.
  CALIBRANT_HD static double first_arrival(double span, Random& random) {
    return -std::log1p(random.uniform() * std::expm1(-span));
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
