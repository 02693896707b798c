// What one cell's text means.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/data/table.hpp"

namespace calibrant {

inline bool is_missing(std::string_view cell) { return cell.empty() || cell == "NA" || cell == "."; }

// TRUE and FALSE, as R, Python and spreadsheets write them.
std::optional<bool> parse_logical(std::string_view cell);

// One spelling for the text of a category: TRUE for True, and spaces for no-break spaces.
std::string plain_label(std::string_view cell);

// The number in a cell, whose decimal mark may be a point or a comma.
std::optional<double> parse_cell_number(std::string_view cell);

DecimalMarks find_decimal_marks(const Table& table);

// True for numbers, also those dressed for display: 12%, $1,200.50, 1 000.
bool looks_numeric(std::string_view cell);

}  // namespace calibrant
