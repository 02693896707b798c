#pragma once

#include "kernels/families/gaussian.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Lognormal : Gaussian {
  static constexpr std::string_view kName = "lognormal";
  static constexpr Support kSupport = Support::positive;
  static constexpr FamilyTraits kTraits{
      .has_tails = true, .shifts = true, .logarithmic = true, .normal = true};

  CALIBRANT_HD static Working<double> working(double y, double /*trials*/) { return {log(y), 0}; }
  CALIBRANT_HD static double log_constant(double y, double /*trials*/) { return -0.5 * kLogTwoPi - log(y); }
  CALIBRANT_HD static double rough(double y, double /*trials*/) { return log(y); }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real trials, const Point<Real>& at) {
    return Gaussian::log_odds(shared_log(y), trials, at);
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double /*trials*/) {
    return exp(at[0] + 0.5 * exp(2 * at[1]));
  }
  CALIBRANT_HD static double draw(const Point<double>& at, double trials, Random& random) {
    return exp(Gaussian::draw(at, trials, random));
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
