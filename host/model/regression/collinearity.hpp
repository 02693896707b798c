// How nearly the columns of a design repeat each other.
#pragma once

#include <span>
#include <vector>

namespace calibrant {

// Each column's variance inflation factor, less what chance alone would give. A dependence that is exact, or
// all but exact, adds nothing. The columns must vary, and have one length.
std::vector<double> variance_inflations(std::span<const std::span<const double>> columns);

}  // namespace calibrant
