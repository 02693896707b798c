// The builders of each kind of model, and what they share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/language/formula.hpp"
#include "host/model/model.hpp"

namespace calibrant {

// Each fills in a model whose `frozen` holds the study. They throw InputError.
void build_regression(Model& model);
const SemSpec& build_sem(Model& model);  // leaves the spec to be compiled

// The names, once it is known that the table has each. The error points into `source`.
std::vector<std::string> require_columns(const Table& table, std::span<const Mention> mentions,
                                         const SourceText& source);

// Throws InputError, with `why`, at the first missing cell of these columns.
void require_complete(const Table& table, std::span<const std::string> names, std::string_view why);

// Throws InputError at the first response that the likelihood family does not allow.
void require_support(const Table& table, const Column& column, std::span<const double> responses, int family);

// Rewrites a column of numbers with plain decimal points, so that the table can be saved with commas.
void use_decimal_points(Column& column, std::span<const double> numbers);

}  // namespace calibrant
