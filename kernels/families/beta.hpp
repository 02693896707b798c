#pragma once

#include "kernels/core/incomplete_beta.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The shapes are mu phi and (1 - mu) phi.
struct BetaFamily : Family {
  static constexpr std::string_view kName = "Beta";
  static constexpr Support kSupport = Support::unit;
  static constexpr FamilyParameters kParameters{kUnitMean, kPhiParameter};
  static constexpr FamilyTraits kTraits{.has_tails = true};
  static constexpr bool kSecond = true;

  template <class Real>
  struct Prepared {
    Real phi;
    Sloped<Real> rest;
  };

  CALIBRANT_HD static Working<double> working(double y, double /*trials*/) {
    return {log(y), std::log1p(-y)};
  }
  CALIBRANT_HD static double log_constant(double y, double /*trials*/) { return -log(y) - std::log1p(-y); }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return log((y + 0.01) / (1.01 - y)); }

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    const Real phi = shared_exp(at[1]);
    return {phi, log_gamma_rest(phi)};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Chance<Real> centre = chance_of(mu);
    const Real a = with.phi * centre.yes;
    const Real b = with.phi * centre.no;
    const Sloped<Real> of_a = log_gamma_rest(a);
    const Sloped<Real> of_b = log_gamma_rest(b);
    const Real fit_a = a * (y.first - centre.log_yes);
    const Real fit_b = b * (y.second - centre.log_no);
    const Real slope_a = fit_a - of_a.slope;
    const Real slope_b = fit_b - of_b.slope;
    return graded(with.rest.value - of_a.value - of_b.value + (fit_a + fit_b),
                  centre.no * slope_a - centre.yes * slope_b, with.rest.slope + slope_a + slope_b);
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Chance<Real> centre = chance_of(at[0]);
    const Real phi = shared_exp(at[1]);
    const auto [odds, slopes] = beta_odds(phi * centre.yes, phi * centre.no, shared_log(y / (1 - y)) - at[0]);
    return graded(odds, centre.no * slopes[0] - centre.yes * slopes[1] - slopes[2], slopes[0] + slopes[1]);
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double /*trials*/) { return chance_of(at[0]).yes; }
  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    return chance_of(draw_odds(at, random)).yes;
  }
  CALIBRANT_HD static double draw_odds(const Point<double>& at, Random& random) {
    const Chance<double> centre = chance_of(at[0]);
    const double phi = exp(at[1]);
    return draw_beta_odds(phi * centre.yes, phi * centre.no, random);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
