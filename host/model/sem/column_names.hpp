// Compares the names in a model's syntax with a table's columns.
#pragma once

#include <string>
#include <vector>

#include "host/model/sem/draft.hpp"

namespace calibrant {

// The observed variables' names. Throws InputError unless each is a column.
std::vector<std::string> require_observed(const Outline& outline, const Table& table);

// Notes each factor and label that has a column's name, since the column may have been meant.
void note_shadowed_columns(const SemDraft& draft, const Table& table);

}  // namespace calibrant
