// What the tests of predictions share.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>

#include "kernels/families/catalogue.hpp"

namespace calibrant {

inline int family_named(std::string_view name) {
  const auto& families = kernels::likelihood_families();
  return static_cast<int>(std::ranges::find(families, name, &kernels::FamilyInfo::name) - families.begin());
}

inline double normal_below(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }
inline double normal_height(double z) { return std::exp(-0.5 * z * z) / std::sqrt(2 * std::numbers::pi); }

}  // namespace calibrant
