#include "host/data/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::string_view kMinusSign = "\u2212";

bool has_mark(std::string_view cell, char mark) { return cell.find(mark) != std::string_view::npos; }

// Whether the mark in a number such as 1,234 could be a thousands separator.
bool could_group_thousands(std::string_view cell, char mark) {
  const auto digits =
      cell.substr(static_cast<std::size_t>(std::ranges::find_if(cell, is_digit) - cell.begin()));
  const std::size_t at = digits.find(mark);
  return at <= 3 && digits.size() == at + 4 && digits[0] != '0' &&
         std::ranges::all_of(digits.substr(at + 1), is_digit);
}

bool proves_decimal_mark(const Column& column, char mark) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    if (has_mark(cell, mark) && !could_group_thousands(cell, mark) && parse_cell_number(cell)) return true;
  }
  return false;
}

// A column whose every mark could separate thousands is read only if the rest of the file settles it.
bool is_decimal_mark(const Table& table, const Column& column, char mark) {
  if (proves_decimal_mark(column, mark)) return true;
  if (mark == ',') return table.marks.comma && !table.marks.point;
  return table.delimiter == ',' || (!table.marks.comma && (table.delimiter != ';' || table.marks.point));
}

void check_decimal_marks(const Table& table, const Column& column, std::optional<std::size_t> point_row,
                         std::optional<std::size_t> comma_row) {
  if (point_row && comma_row) {
    const auto [first, second] = std::minmax(*point_row, *comma_row);
    throw InputError(
        fmt::format("{}: {} and {} on line {} mix commas and points. Use one decimal mark, and no "
                    "thousands separators.",
                    table.place(column, second), in_quotes(column[second]), in_quotes(column[first]),
                    table.lines[first]));
  }
  const auto row = comma_row ? comma_row : point_row;
  if (row && !is_decimal_mark(table, column, comma_row ? ',' : '.')) {
    throw InputError(
        fmt::format("{}: {} is ambiguous: its mark could separate decimals or thousands. Save the "
                    "file with commas between cells, decimal points and no thousands separators.",
                    table.place(column, *row), in_quotes(column[*row])));
  }
}

}  // namespace

std::optional<bool> parse_logical(std::string_view cell) {
  if (cell == "TRUE" || cell == "True" || cell == "true") return true;
  if (cell == "FALSE" || cell == "False" || cell == "false") return false;
  return std::nullopt;
}

std::string plain_label(std::string_view cell) {
  if (const std::optional<bool> logical = parse_logical(cell)) return *logical ? "TRUE" : "FALSE";
  std::string label(cell);
  for (auto at = label.find(kNoBreakSpace); at != std::string::npos; at = label.find(kNoBreakSpace, at)) {
    label.replace(at, kNoBreakSpace.size(), " ");
  }
  return label;
}

std::optional<double> parse_cell_number(std::string_view cell) {
  if (const auto number = parse_number(cell)) return number;
  std::string plain(cell);
  if (plain.starts_with(kMinusSign)) plain.replace(0, kMinusSign.size(), "-");
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

DecimalMarks find_decimal_marks(const Table& table) {
  DecimalMarks marks;
  for (const Column& column : table.columns) {
    marks.point = marks.point || proves_decimal_mark(column, '.');
    marks.comma = marks.comma || proves_decimal_mark(column, ',');
  }
  return marks;
}

bool looks_numeric(std::string_view cell) {
  if (std::ranges::none_of(cell, is_digit)) return false;
  constexpr auto kDress =
      std::to_array<std::string_view>({"%", "$", "\u20AC", "\u00A3", "\u00A5", ",", ".", "'", "\u2019", " ",
                                       kNoBreakSpace, "\u202F", "(", ")"});
  std::string bare(cell);
  for (const std::string_view dress : kDress) {
    for (std::size_t at = bare.find(dress); at != std::string::npos; at = bare.find(dress, at)) {
      bare.erase(at, dress.size());
    }
  }
  return parse_cell_number(bare).has_value();
}

std::vector<double> read_numbers(const Table& table, const Column& column, CsvKind kind) {
  std::vector<double> numbers(column.size(), std::numeric_limits<double>::quiet_NaN());
  std::optional<std::size_t> point_row;
  std::optional<std::size_t> comma_row;
  for (std::size_t row = 0; row < column.size(); ++row) {
    const std::string_view cell = column[row];
    if (is_missing(cell)) continue;
    const auto number = parse_cell_number(cell);
    if (!number || (kind != CsvKind::draws && !std::isfinite(*number))) {
      const std::string_view advice = looks_numeric(cell)
                                          ? "Write numbers without units or thousands separators."
                                          : "If the value is missing, write NA or leave the cell empty.";
      throw InputError(fmt::format("{}: {} is not a {}number. {}", table.place(column, row), in_quotes(cell),
                                   number ? "finite " : "", advice));
    }
    numbers[row] = *number;
    if (!point_row && has_mark(cell, '.')) point_row = row;
    if (!comma_row && has_mark(cell, ',')) comma_row = row;
  }
  check_decimal_marks(table, column, point_row, comma_row);
  return numbers;
}

}  // namespace calibrant
