// The builders of each kind of model, and what they share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/language/formula.hpp"
#include "host/model/model.hpp"

namespace calibrant {

// Each fills in a model whose `frozen` holds the study, and leaves its spec to be compiled. They throw
// InputError.
const RegressionSpec& build_regression(Model& model);
const SemSpec& build_sem(Model& model);

// The names, once it is known that the table has each. The error points into `source`.
std::vector<std::string> require_columns(const Table& table, std::span<const Mention> mentions,
                                         const SourceText& source);

// Rewrites a column of numbers with plain decimal points, so that the table can be saved with commas.
void use_decimal_points(Column& column, std::span<const double> numbers);

}  // namespace calibrant
