// Flat descriptions of models: what precompiled kernels read in place of generated code.
#pragma once

#include <variant>

#include "kernels/models/regression/description.hpp"
#include "kernels/models/sem/description.hpp"

namespace calibrant::kernels {

using ModelDescription = std::variant<CollapsedRegressionDescription, RowRegressionDescription,
                                      NormalSemDescription, GridSemDescription, SequentialSemDescription>;

inline ModelShape shape_of(const ModelDescription& model) {
  return std::visit([](const auto& description) { return description.shape; }, model);
}

}  // namespace calibrant::kernels
