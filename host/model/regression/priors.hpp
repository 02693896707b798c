// Gives each of a regression's parameters its prior.
#pragma once

#include <vector>

#include "host/model/model.hpp"
#include "host/model/regression/design.hpp"

namespace calibrant {

// The scales of the spec's columns.
struct SpecScales {
  std::vector<std::vector<ColumnScale>> coefficients;  // by predictor
  std::vector<std::vector<ColumnScale>> effects;       // by term
};

// `spec` has its names and rows. Lists the priors in `model`, and freezes the defaults. Throws InputError.
void assign_priors(RegressionSpec& spec, const SpecScales& scales, RegressionCoding& coding, Model& model);

}  // namespace calibrant
