// How large a structural equation model is, counted as lavaan counts.
#pragma once

#include <optional>

#include "host/model/sem/spec.hpp"

namespace calibrant {

struct SemCounts {
  int free_parameters = 0;                // after constraints, and without those that are not reported
  std::optional<int> degrees_of_freedom;  // empty for a model with products, whose data are not normal
};

SemCounts count_sem(const SemSpec& spec);

}  // namespace calibrant
