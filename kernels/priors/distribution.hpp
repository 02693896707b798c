// What a prior distribution provides. Each is a struct with:
//   kName, kArguments  its spelling; a leading + marks an argument that must be positive
//   kUsesLog           whether `log_density` reads the logarithm of its point
//   support(a)         the range of its values
//   log_density(a, p)  up to a constant, with its derivative
//   draw(a, random)
#pragma once

#include <array>
#include <string_view>

#include "kernels/core/random.hpp"
#include "kernels/core/real.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

using ArgumentNames = std::array<std::string_view, 3>;

struct PriorRange {
  double lower;
  double upper;
};

template <class Real>
struct PriorPoint {
  Real x;
  Real log_x;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
