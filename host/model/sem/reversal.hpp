// What reversing a factor does to a cell.
#pragma once

#include <vector>

#include "host/model/sem/spec.hpp"

namespace calibrant {

// The factors whose reversal changes the cell's sign. One that is listed twice changes it back.
inline std::vector<int> reversing_factors(const SemSpec& spec, const SemCell& cell) {
  if (cell.role == SemRole::threshold) return {};
  std::vector<int> waiting{cell.left};
  if (cell.role != SemRole::intercept) waiting.push_back(cell.right);
  std::vector<int> factors;
  while (!waiting.empty()) {
    const int variable = waiting.back();
    waiting.pop_back();
    if (variable >= spec.first_product()) {
      const SemProduct& product = spec.products[variable - spec.first_product()];
      waiting.insert(waiting.end(), {product.first, product.second});
    } else if (variable >= spec.first_factor() && variable < spec.first_covariate()) {
      factors.push_back(variable);
    }
  }
  return factors;
}

}  // namespace calibrant
