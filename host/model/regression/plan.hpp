// The rows of a study that is only planned. They are the same under every seed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/model/regression/columns.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

// The columns that [design] generates.
std::vector<std::string> designed_columns(const Study& study);

// Every column that the model conditions on. Throws InputError.
Table planned_rows(const Study& study, std::span<const ColumnUse> uses, std::vector<std::string>& notes);

// Values that the family allows, to stand in for a response, and NaN where [design] hides one. Throws
// InputError.
std::vector<double> placeholder_values(const Study& study, const ResponseOutline& outline,
                                       const RegressionResponse& response);

}  // namespace calibrant
