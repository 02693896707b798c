// A number with its derivative in one direction.
#pragma once

#include <cmath>

namespace calibrant {

struct Dual {
  double value = 0;
  double slope = 0;
};

inline Dual operator+(Dual left, Dual right) { return {left.value + right.value, left.slope + right.slope}; }
inline Dual operator-(Dual left, Dual right) { return {left.value - right.value, left.slope - right.slope}; }
inline Dual operator*(double weight, Dual number) { return {weight * number.value, weight * number.slope}; }
inline Dual operator*(Dual left, Dual right) {
  return {left.value * right.value, left.slope * right.value + left.value * right.slope};
}
inline Dual exponential(Dual number) { return std::exp(number.value) * Dual{1, number.slope}; }
// Of its size. Zero stays zero.
inline Dual power(Dual number, double exponent) {
  if (number.value == 0) return {};
  return std::pow(std::abs(number.value), exponent) * Dual{1, exponent * number.slope / number.value};
}

}  // namespace calibrant
