// Priors over an interval.
#pragma once

#include "kernels/priors/distribution.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct UniformPrior {
  static constexpr std::string_view kName = "uniform";
  static constexpr ArgumentNames kArguments{"lower bound", "upper bound"};
  static constexpr bool kUsesLog = false;
  static PriorRange support(const PriorArguments& a) { return {a.first, a.second}; }

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& /*a*/, PriorPoint<Real> /*at*/) {
    return {lift<Real>(0), lift<Real>(0)};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return a.first + (a.second - a.first) * random.uniform();
  }
};

struct BetaPrior {
  static constexpr std::string_view kName = "beta";
  static constexpr ArgumentNames kArguments{"+first shape", "+second shape"};
  static constexpr bool kUsesLog = false;
  static PriorRange support(const PriorArguments& /*a*/) { return {0, 1}; }

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    if (a.first == 1 && a.second == 1) return {lift<Real>(0), lift<Real>(0)};
    const Real first = lift<Real>(a.first - 1);
    const Real second = lift<Real>(a.second - 1);
    const Real rest = lift<Real>(1) - at.x;
    return {first * log(at.x) + second * log(rest), (first * rest - second * at.x) / (at.x * rest)};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    const double first = random.gamma(a.first);
    return first / (first + random.gamma(a.second));
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
