// The parameters of each response's family: which have a linear predictor, and what the others are called.
#pragma once

#include "host/model/regression/outline.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

// Sets the components and thresholds of a response whose categories are settled, and adds its predictors to
// `coding`. Unknowns get their priors later. Throws InputError.
void add_components(RegressionCoding& coding, int index, RegressionResponse& response);

}  // namespace calibrant
