// A `Real` is float or double, alone or as a SIMD pack. Kernels call the functions here unqualified,
// so a pack's own overloads are found with it.
#pragma once

#include <cmath>
#include <concepts>
#include <numbers>

#include "kernels/core/portable.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

using std::abs;
using std::exp;
using std::isfinite;
using std::log;
using std::sqrt;

inline constexpr double kPi = std::numbers::pi;
inline constexpr double kLogTwoPi = 1.8378770664093454836;

template <class Real>
struct RealTraits {
  using Scalar = typename Real::value_type;
  static constexpr int kLanes = static_cast<int>(Real::size);
};

template <std::floating_point Real>
struct RealTraits<Real> {
  using Scalar = Real;
  static constexpr int kLanes = 1;
};

template <class Real>
using ScalarOf = typename RealTraits<Real>::Scalar;

// The same number in every lane.
template <class Real>
CALIBRANT_INLINE Real lift(double value) {
  return Real(static_cast<ScalarOf<Real>>(value));
}

template <std::floating_point Real>
CALIBRANT_INLINE Real select(bool condition, Real if_true, Real if_false) {
  return condition ? if_true : if_false;
}

CALIBRANT_INLINE bool any(bool condition) { return condition; }

template <class T>
CALIBRANT_INLINE T square(T value) {
  return value * value;
}

// Both give `second` where either is NaN.
template <class T>
CALIBRANT_INLINE T smaller(T first, T second) {
  return first < second ? first : second;
}

template <class T>
CALIBRANT_INLINE T larger(T first, T second) {
  return first > second ? first : second;
}

// Sums logarithms by multiplying their arguments, `Together` at a time. The default keeps a product in range
// for factors of any size that a variance or a Jacobian plausibly has.
template <class Real, int Together = sizeof(ScalarOf<Real>) == sizeof(double) ? 4 : 1>
class LogOfProduct {
 public:
  CALIBRANT_INLINE void multiply(Real factor) {
    product_ *= factor;
    if (++factors_ < Together) return;
    sum_ += log(product_);
    product_ = lift<Real>(1);
    factors_ = 0;
  }

  [[nodiscard]] CALIBRANT_INLINE Real logarithm() const {
    return factors_ == 0 ? sum_ : sum_ + log(product_);
  }

 private:
  Real sum_ = lift<Real>(0);
  Real product_ = lift<Real>(1);
  int factors_ = 0;
};

// A function's value and its derivative at one point.
template <class Real>
struct Sloped {
  Real value;
  Real slope;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
