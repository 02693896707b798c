#include "host/data/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {

Column::Column(std::string name, std::span<const double> numbers) : name_(std::move(name)) {
  ends_.reserve(numbers.size());
  for (const double number : numbers) push_back(std::isnan(number) ? "NA" : number_text(number));
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> all(columns.size());
  std::ranges::transform(columns, all.begin(), &Column::name);
  return all;
}

const Column* Table::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

const Column& Table::at(std::string_view name) const {
  if (const Column* column = find(name)) return *column;
  throw InputError(
      fmt::format("{} has no column {}.{}", source, in_quotes(name), suggest_names(name, names())));
}

std::string Table::place(const Column& column, std::size_t row) const {
  return fmt::format("{}, line {}, column {}", source, lines.at(row), in_quotes(column.name()));
}

}  // namespace calibrant
