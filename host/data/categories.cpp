#include "host/data/categories.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>

#include "host/data/cells.hpp"
#include "host/data/variable.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {

std::vector<std::string> find_categories(const Table& table, const Column& column) {
  Variable variable = read_with_gaps(table, column);
  std::erase_if(variable.numbers, [](double number) { return std::isnan(number); });
  for (const double number : std::set(variable.numbers.begin(), variable.numbers.end()))
    variable.levels.push_back(number_text(number + 0.0));  // adding 0 turns -0 into 0
  return variable.levels;
}

bool starts_with_word(const Column& column) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!is_missing(column[row])) return !parse_cell_number(column[row]);
  }
  return false;
}

bool are_numbers(std::span<const std::string> codes) {
  return std::ranges::all_of(codes,
                             [](const std::string& code) { return parse_cell_number(code).has_value(); });
}

void note_lookalikes(std::string_view column, std::span<const std::string> labels,
                     std::vector<std::string>& notes) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& label : labels) {
    std::string key = label.substr(0, label.find_last_not_of('.') + 1);
    std::erase(key, ' ');
    for (char& letter : key) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const auto [earlier, is_new] = seen.emplace(std::move(key), label);
    if (is_new) continue;
    notes.push_back(
        fmt::format("In column {}, {} and {} count as different. If they are one, spell it one way.",
                    in_quotes(column), in_quotes(earlier->second), in_quotes(label)));
    return;
  }
}

std::vector<double> read_categories(const Table& table, const Column& column,
                                    std::span<const std::string> codes) {
  std::vector<std::optional<double>> code_numbers(codes.size());
  std::ranges::transform(codes, code_numbers.begin(), parse_cell_number);
  // Codes such as 1, 2 and "3 or more" are all text.
  const bool numbered = are_numbers(codes);
  const std::vector<double> numbers = numbered ? read_numbers(table, column) : std::vector<double>();
  std::vector<std::string> labels(codes.size());
  std::ranges::transform(codes, labels.begin(), plain_label);

  std::vector<double> places(column.size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (is_missing(column[row])) continue;
    const std::ptrdiff_t place =
        numbered ? std::ranges::find(code_numbers, std::optional(numbers[row])) - code_numbers.begin()
                 : std::ranges::find(labels, plain_label(column[row])) - labels.begin();
    if (place == std::ssize(codes)) {
      throw InputError(fmt::format("{}: {} is not one of its categories, which are {}.",
                                   table.place(column, row), in_quotes(column[row]), fmt::join(codes, ", ")));
    }
    places[row] = static_cast<double>(place);
  }
  return places;
}

}  // namespace calibrant
