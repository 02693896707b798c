// Forward differentiation: a number that carries its derivatives in `Count` directions.
#pragma once

#include <array>

#include "kernels/core/real.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real, int Count>
struct Dual {
  Real value;
  std::array<Real, Count> slopes;

  // Direction -1 makes a constant.
  CALIBRANT_INLINE static Dual along(int direction, Real value) {
    Dual result{value, {}};
    for (int k = 0; k < Count; ++k) result.slopes[k] = lift<Real>(k == direction ? 1 : 0);
    return result;
  }
  CALIBRANT_INLINE static Dual constant(Real value) { return along(-1, value); }

  // A function of this number, given its value and derivative here.
  [[nodiscard]] CALIBRANT_INLINE Dual through(Sloped<Real> function) const {
    Dual result{function.value, {}};
    for (int k = 0; k < Count; ++k) result.slopes[k] = function.slope * slopes[k];
    return result;
  }

  CALIBRANT_INLINE friend Dual operator+(Dual left, const Dual& right) {
    left.value += right.value;
    for (int k = 0; k < Count; ++k) left.slopes[k] += right.slopes[k];
    return left;
  }
  CALIBRANT_INLINE friend Dual operator-(Dual left, const Dual& right) {
    left.value -= right.value;
    for (int k = 0; k < Count; ++k) left.slopes[k] -= right.slopes[k];
    return left;
  }
  CALIBRANT_INLINE friend Dual operator*(const Dual& left, const Dual& right) {
    Dual result{left.value * right.value, {}};
    for (int k = 0; k < Count; ++k)
      result.slopes[k] = left.slopes[k] * right.value + left.value * right.slopes[k];
    return result;
  }
  CALIBRANT_INLINE friend Dual operator/(const Dual& left, const Dual& right) {
    const Real reciprocal = 1 / right.value;
    Dual result{left.value * reciprocal, {}};
    for (int k = 0; k < Count; ++k)
      result.slopes[k] = (left.slopes[k] - result.value * right.slopes[k]) * reciprocal;
    return result;
  }
  CALIBRANT_INLINE friend Dual operator-(const Dual& x) { return x * lift<Real>(-1); }
  CALIBRANT_INLINE friend Dual operator+(const Dual& left, Real right) {
    return {left.value + right, left.slopes};
  }
  CALIBRANT_INLINE friend Dual operator-(const Dual& left, Real right) {
    return {left.value - right, left.slopes};
  }
  CALIBRANT_INLINE friend Dual operator*(const Dual& left, Real right) {
    return left.through({left.value * right, right});
  }

  CALIBRANT_INLINE friend Dual select(decltype(value < value) condition, Dual if_true, const Dual& if_false) {
    if_true.value = select(condition, if_true.value, if_false.value);
    for (int k = 0; k < Count; ++k)
      if_true.slopes[k] = select(condition, if_true.slopes[k], if_false.slopes[k]);
    return if_true;
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
