// Priors over positive numbers.
#pragma once

#include "kernels/priors/distribution.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct OnPositiveLine {
  static constexpr bool kUsesLog = true;
  static PriorRange support(const PriorArguments& /*arguments*/) { return {0, kInfinity}; }
};

struct LognormalPrior : OnPositiveLine {
  static constexpr std::string_view kName = "lognormal";
  static constexpr ArgumentNames kArguments{"log location", "+log scale"};

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real distance = at.log_x - lift<Real>(a.first);
    const Real pull = distance * lift<Real>(-1 / square(a.second));
    return {lift<Real>(0.5) * distance * pull - at.log_x, (pull - lift<Real>(1)) / at.x};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return exp(a.first + a.second * random.normal());
  }
};

struct GammaPrior : OnPositiveLine {
  static constexpr std::string_view kName = "gamma";
  static constexpr ArgumentNames kArguments{"+shape", "+rate"};

  template <class Real>
  CALIBRANT_INLINE static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real power = lift<Real>(a.first - 1);
    const Real rate = lift<Real>(a.second);
    return {power * at.log_x - rate * at.x, power / at.x - rate};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return random.gamma(a.first) / a.second;
  }
};

struct InverseGammaPrior : OnPositiveLine {
  static constexpr std::string_view kName = "inv_gamma";
  static constexpr ArgumentNames kArguments{"+shape", "+scale"};

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real power = lift<Real>(-a.first - 1);
    const Real ratio = lift<Real>(a.second) / at.x;
    return {power * at.log_x - ratio, (power + ratio) / at.x};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return a.second / random.gamma(a.first);
  }
};

struct ExponentialPrior : OnPositiveLine {
  static constexpr std::string_view kName = "exponential";
  static constexpr ArgumentNames kArguments{"+rate"};
  static constexpr bool kUsesLog = false;

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real slope = lift<Real>(-a.first);
    return {slope * at.x, slope};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return -log(random.uniform()) / a.first;
  }
};

struct WeibullPrior : OnPositiveLine {
  static constexpr std::string_view kName = "weibull";
  static constexpr ArgumentNames kArguments{"+shape", "+scale"};

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real shape = lift<Real>(a.first);
    const Real power = lift<Real>(a.first - 1);
    const Real hazard = exp(shape * (at.log_x - lift<Real>(log(a.second))));
    return {power * at.log_x - hazard, (power - shape * hazard) / at.x};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return a.second * exp(log(-log(random.uniform())) / a.first);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
