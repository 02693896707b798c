// A table's columns as a model sees them: numbers or categories.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "host/data/table.hpp"

namespace calibrant {

// Longer numeric labels can differ and yet be the same double.
inline constexpr std::size_t kExactDigits = 15;

struct Variable {
  std::string name;
  std::vector<double> numbers;      // by row; empty for categories
  std::vector<std::string> levels;  // in R's order; each has a row
  std::vector<int> codes;           // by row, its level

  [[nodiscard]] bool is_categorical() const { return !levels.empty(); }
  [[nodiscard]] std::size_t first_row(std::size_t level) const;
};

void sort_levels(Variable& variable, const auto& key_of) {
  std::vector<std::pair<decltype(key_of(std::string())), std::size_t>> order;
  order.reserve(variable.levels.size());
  for (const std::string& level : variable.levels) order.emplace_back(key_of(level), order.size());
  std::ranges::sort(order);
  std::vector<int> new_codes(order.size());
  std::vector<std::string> levels;
  for (const auto& [key, old_code] : order) {
    new_codes[old_code] = static_cast<int>(levels.size());
    levels.push_back(std::move(variable.levels[old_code]));
  }
  variable.levels = std::move(levels);
  for (int& code : variable.codes) code = new_codes[code];
}

// Throws InputError if the table has no rows, or its last is a row of totals.
void require_observations(const Table& table);

// The named columns, without the rows that are marked.
Table without_rows(const Table& table, std::span<const std::string> names, const std::vector<bool>& dropped);

// The named columns, without the rows in which one of them is missing. Adds a note if rows go, and
// throws InputError if none is left or the last is a row of totals. `kept_names`, if any, are the columns to
// return in place of `names`.
Table complete_rows(const Table& table, std::span<const std::string> names, std::vector<std::string>& notes,
                    std::span<const std::string> kept_names = {});

// Numbers small enough that sums of their squares and products stay finite, with NaN for missing cells.
// Throws InputError.
std::vector<double> read_measurements(const Table& table, const Column& column);

// As `read_variable`, with NaN or the code -1 for missing cells.
Variable read_with_gaps(const Table& table, const Column& column);

// The rest take columns with no missing cells, and throw InputError.

// Numbers, or categories if the column is text or logical. A stray word among numbers is an error.
Variable read_variable(const Table& table, const Column& column);

// Categories, whatever the column holds. Numbered ones are in numeric order.
Variable read_grouping(const Table& table, const Column& column);

}  // namespace calibrant
