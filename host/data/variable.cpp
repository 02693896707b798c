#include "host/data/variable.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "host/data/cells.hpp"
#include "host/data/collation.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr double kLargestMeasurement = 1e50;

bool every_cell(const Column& column, const auto& passes) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!passes(column[row])) return false;
  }
  return true;
}

// The distinct cells, in order of appearance.
Variable tally(const Column& column) {
  const bool logical = every_cell(column, parse_logical);
  Variable variable;
  variable.name = column.name();
  variable.codes.reserve(column.size());
  std::unordered_map<std::string, int> codes;
  for (std::size_t row = 0; row < column.size(); ++row) {
    // Among other text, True is a word like any other.
    const bool as_written = !logical && parse_logical(column[row]).has_value();
    const std::string cell = as_written ? std::string(column[row]) : plain_label(column[row]);
    const auto [entry, is_new] = codes.try_emplace(cell, static_cast<int>(codes.size()));
    if (is_new) variable.levels.push_back(cell);
    variable.codes.push_back(entry->second);
  }
  return variable;
}

// Whether numbers make up half of the rows, or half of the distinct cells.
bool is_mostly_numeric(const Variable& variable) {
  std::vector<bool> numeric;
  numeric.reserve(variable.levels.size());
  for (const std::string& level : variable.levels) numeric.push_back(looks_numeric(level));
  return 2 * std::count(numeric.begin(), numeric.end(), true) >= std::ssize(numeric) ||
         2 * std::ranges::count_if(variable.codes, [&](int code) { return numeric[code]; }) >=
             std::ssize(variable.codes);
}

void order_numbered_levels(const Table& table, const Column& column, Variable& variable) {
  const auto value_of = [](const std::string& level) { return parse_cell_number(level).value_or(0); };
  sort_levels(variable, [&](const std::string& level) { return std::pair(value_of(level), level); });
  for (std::size_t level = 0; level < variable.levels.size(); ++level) {
    std::string& label = variable.levels[level];
    if (label.size() <= kExactDigits) label = number_text(value_of(label));
    if (level == 0 || label != variable.levels[level - 1]) continue;
    const std::size_t row = variable.first_row(level);
    const std::size_t other = variable.first_row(level - 1);
    throw InputError(fmt::format(
        "{}: {} and {} on line {} could be one group or two. Spell each group one way.",
        table.place(column, row), in_quotes(column[row]), in_quotes(column[other]), table.lines[other]));
  }
}

// Spreadsheets often end in a row of totals, which would pass for one more observation.
void refuse_summary_row(const Table& table) {
  constexpr auto kLabels =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "mean", "average"});
  const std::size_t last = table.rows() - 1;
  for (const Column& column : table.columns) {
    std::string label(column[last]);
    for (char& letter : label) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (label.ends_with(':')) label.pop_back();
    if (std::ranges::find(kLabels, label) == kLabels.end()) continue;
    if (std::ranges::any_of(std::views::iota(std::size_t{0}, last),
                            [&](std::size_t row) { return column[row] == column[last]; }))
      continue;
    throw InputError(fmt::format(
        "{}: {} looks like a row that sums up the others. Delete it, or move it up if it is an observation.",
        table.place(column, last), in_quotes(column[last])));
  }
}

}  // namespace

std::size_t Variable::first_row(std::size_t level) const {
  return static_cast<std::size_t>(std::ranges::find(codes, static_cast<int>(level)) - codes.begin());
}

void require_observations(const Table& table) {
  if (table.rows() == 0) throw InputError(table.source + ": the file has a header but no rows.");
  refuse_summary_row(table);
}

Table without_rows(const Table& table, std::span<const std::string> names, const std::vector<bool>& dropped) {
  Table kept{
      .source = table.source, .delimiter = table.delimiter, .columns = {}, .lines = {}, .marks = table.marks};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!dropped[row]) kept.lines.push_back(table.lines[row]);
  }
  for (const std::string& name : names) {
    const Column& column = table.at(name);
    Column& copy = kept.columns.emplace_back(name);
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (!dropped[row]) copy.push_back(column[row]);
    }
  }
  return kept;
}

Table complete_rows(const Table& table, std::span<const std::string> names, std::vector<std::string>& notes,
                    std::span<const std::string> kept_names) {
  require_observations(table);
  std::vector<bool> dropped(table.rows());
  std::vector<std::string> causes;
  for (const std::string& name : names) {
    const Column& column = table.at(name);
    std::size_t missing = 0;
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (!is_missing(column[row])) continue;
      dropped[row] = true;
      ++missing;
    }
    if (missing > 0) causes.push_back(fmt::format("{} in column {}", missing, in_quotes(name)));
  }
  Table kept = without_rows(table, kept_names.empty() ? names : kept_names, dropped);
  if (kept.lines.empty()) {
    throw InputError(
        fmt::format("{}: every row has a missing value ({}).", table.source, fmt::join(causes, ", ")));
  }
  if (!causes.empty()) {
    notes.push_back(fmt::format("Dropped {} of {} rows of {} for missing values: {}.",
                                table.rows() - kept.lines.size(), table.rows(), table.source,
                                fmt::join(causes, ", ")));
  }
  return kept;
}

std::vector<double> read_measurements(const Table& table, const Column& column) {
  std::vector<double> numbers = read_numbers(table, column);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (!(std::abs(numbers[row]) > kLargestMeasurement)) continue;
    throw InputError(fmt::format("{}: {} is beyond the limit of {}. Use larger units.",
                                 table.place(column, row), in_quotes(column[row]), kLargestMeasurement));
  }
  return numbers;
}

Variable read_variable(const Table& table, const Column& column) {
  if (!every_cell(column, parse_cell_number)) {
    Variable variable = tally(column);
    if (!is_mostly_numeric(variable)) {
      sort_levels(variable, collation_key);
      return variable;
    }
  }
  return {.name = column.name(), .numbers = read_measurements(table, column), .levels = {}, .codes = {}};
}

Variable read_with_gaps(const Table& table, const Column& column) {
  std::vector<bool> missing(column.size());
  for (std::size_t row = 0; row < column.size(); ++row) missing[row] = is_missing(column[row]);
  if (std::ranges::find(missing, true) == missing.end()) return read_variable(table, column);
  const Table present = without_rows(table, std::array{column.name()}, missing);
  Variable variable = read_variable(present, present.columns[0]);
  if (!variable.is_categorical()) {
    variable.numbers = read_measurements(table, column);
    return variable;
  }
  const std::vector<int> codes = std::exchange(variable.codes, {});
  for (auto next = codes.begin(); const bool is_gap : missing)
    variable.codes.push_back(is_gap ? -1 : *next++);
  return variable;
}

Variable read_grouping(const Table& table, const Column& column) {
  Variable variable = tally(column);
  const auto has_digit = [](const std::string& level) { return std::ranges::any_of(level, is_digit); };
  const auto is_number = [&](const std::string& level) {
    return has_digit(level) && parse_cell_number(level);
  };
  if (std::ranges::all_of(variable.levels, is_number)) {
    order_numbered_levels(table, column, variable);
    return variable;
  }
  // Labels such as 12 and 12b mix well, but a word among numbers is likely to mean "unknown".
  const auto word = std::ranges::find_if_not(variable.levels, has_digit);
  if (word != variable.levels.end() && is_mostly_numeric(variable)) {
    const std::size_t row = variable.first_row(static_cast<std::size_t>(word - variable.levels.begin()));
    throw InputError(
        fmt::format("{}: {} is a word among numbered groups. If the group is unknown, write NA or "
                    "leave the cell empty; otherwise give it a number.",
                    table.place(column, row), in_quotes(*word)));
  }
  sort_levels(variable, collation_key);
  return variable;
}

}  // namespace calibrant
