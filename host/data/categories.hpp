// Columns of ordered categories, in which cells may be missing.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/data/table.hpp"

namespace calibrant {

// The distinct cells: numbers in numeric order, or text in R's. Throws InputError at a word among numbers.
std::vector<std::string> find_categories(const Table& table, const Column& column);

// Whether the first cell that is not missing is a word.
bool starts_with_word(const Column& column);

bool are_numbers(std::span<const std::string> codes);

// Adds a note if two of a column's labels differ only in case, spaces or a final full stop.
void note_lookalikes(std::string_view column, std::span<const std::string> labels,
                     std::vector<std::string>& notes);

// By row, the cell's place in `codes`, or NaN if it is missing. Throws InputError at any other cell.
std::vector<double> read_categories(const Table& table, const Column& column,
                                    std::span<const std::string> codes);

}  // namespace calibrant
