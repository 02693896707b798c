// Priors over all real numbers.
#pragma once

#include "kernels/priors/distribution.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct OnRealLine {
  static constexpr ArgumentNames kArguments{"location", "+scale"};
  static constexpr bool kUsesLog = false;
  static PriorRange support(const PriorArguments& /*arguments*/) { return {-kInfinity, kInfinity}; }
};

struct NormalPrior : OnRealLine {
  static constexpr std::string_view kName = "normal";

  template <class Real>
  CALIBRANT_INLINE static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real distance = at.x - lift<Real>(a.first);
    const Real slope = distance * lift<Real>(-1 / square(a.second));
    return {lift<Real>(0.5) * distance * slope, slope};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return a.first + a.second * random.normal();
  }
};

struct StudentPrior : OnRealLine {
  static constexpr std::string_view kName = "student_t";
  static constexpr ArgumentNames kArguments{"+degrees of freedom", "location", "+scale"};

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real distance = at.x - lift<Real>(a.second);
    const Real scaled = distance * lift<Real>(1 / (a.first * square(a.third)));
    const Real base = lift<Real>(1) + distance * scaled;
    const Real power = lift<Real>(-(a.first + 1));
    return {lift<Real>(0.5) * power * log(base), power * scaled / base};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    const double precision = 2 * random.gamma(a.first / 2) / a.first;
    return a.second + a.third * random.normal() / sqrt(precision);
  }
};

struct CauchyPrior : OnRealLine {
  static constexpr std::string_view kName = "cauchy";

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    return StudentPrior::log_density({1, a.first, a.second}, at);
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    return StudentPrior::draw({1, a.first, a.second}, random);
  }
};

struct LogisticPrior : OnRealLine {
  static constexpr std::string_view kName = "logistic";

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real one = lift<Real>(1);
    const Real rate = lift<Real>(1 / a.second);
    const Real z = (at.x - lift<Real>(a.first)) * rate;
    const Real decay = exp(-abs(z));
    const Real steepness = rate * (one - decay) / (one + decay);
    return {-abs(z) - lift<Real>(2) * log(one + decay), select(z > lift<Real>(0), -steepness, steepness)};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    const double share = random.uniform();
    return a.first + a.second * log(share / (1 - share));
  }
};

struct DoubleExponentialPrior : OnRealLine {
  static constexpr std::string_view kName = "double_exponential";

  template <class Real>
  CALIBRANT_HD static Sloped<Real> log_density(const PriorArguments& a, PriorPoint<Real> at) {
    const Real rate = lift<Real>(1 / a.second);
    const Real distance = at.x - lift<Real>(a.first);
    return {-rate * abs(distance), select(distance > lift<Real>(0), -rate, rate)};
  }
  CALIBRANT_HD static double draw(const PriorArguments& a, Random& random) {
    const double distance = a.second * log(random.uniform());
    return random.uniform() < 0.5 ? a.first + distance : a.first - distance;
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
