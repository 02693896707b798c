#include "host/model/regression/frame.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "host/data/categories.hpp"
#include "host/data/cells.hpp"
#include "host/language/call.hpp"
#include "host/model/builders.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr double kLargestValue = 1e100;
constexpr int kHighestDegree = 20;

// The column's cells among the `known` levels, with any others after those.
Variable recode(const Column& column, const std::vector<std::string>& known) {
  Variable variable{.name = column.name(), .numbers = {}, .levels = known, .codes = {}};
  std::unordered_map<std::string, int> codes;
  for (const std::string& level : known) codes.emplace(level, static_cast<int>(codes.size()));
  const bool numbered = are_numbers(known);
  for (std::size_t row = 0; row < column.size(); ++row) {
    std::string label(column[row]);
    if (!codes.contains(label)) {
      const std::optional<double> number = numbered ? parse_cell_number(label) : std::nullopt;
      label = number && label.size() <= kExactDigits ? number_text(*number) : plain_label(label);
    }
    if (is_missing(label)) {
      variable.codes.push_back(-1);
      continue;
    }
    const auto [entry, is_new] = codes.try_emplace(label, static_cast<int>(codes.size()));
    if (is_new) variable.levels.push_back(label);
    variable.codes.push_back(entry->second);
  }
  return variable;
}

// The next orthogonal polynomial, from the last two.
void advance(std::span<const double> values, double centre, double ratio, std::vector<double>& previous,
             std::vector<double>& current) {
  for (std::size_t row = 0; row < values.size(); ++row)
    previous[row] = ((values[row] - centre) * current[row]) - (ratio * previous[row]);
  std::swap(previous, current);
}

double sum_of_squares(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

// For each degree, its centre and ratio in the three-term recurrence, and its length.
std::vector<double> orthogonal_basis(std::span<const double> values, int degree) {
  std::vector<double> basis;
  std::vector<double> previous(values.size(), 0);
  std::vector<double> current(values.size(), 1);
  double earlier_squares = 1;
  for (int step = 0; step < degree; ++step) {
    const double squares = sum_of_squares(current);
    double centre = 0;
    for (std::size_t row = 0; row < values.size(); ++row)
      centre += values[row] * current[row] * current[row] / squares;
    const double ratio = squares / std::exchange(earlier_squares, squares);
    advance(values, centre, ratio, previous, current);
    basis.insert(basis.end(), {centre, ratio, std::sqrt(sum_of_squares(current))});
  }
  return basis;
}

bool has_more_values_than(std::span<const double> values, int count) {
  std::set<double> distinct;
  return std::ranges::any_of(values, [&](double value) {
    distinct.insert(value);
    return std::ssize(distinct) > count;
  });
}

}  // namespace

const Variable& Frame::column(const std::string& name) {
  if (const auto found = columns_.find(name); found != columns_.end()) return found->second;
  const Column& cells = table_->at(name);
  Variable variable;
  if (const auto known = learned_->levels.find(name); known == learned_->levels.end()) {
    variable = read_with_gaps(*table_, cells);
    learned_->levels[name] = variable.levels;
  } else if (known->second.empty()) {
    variable.name = name;
    variable.numbers = read_measurements(*table_, cells);
  } else {
    variable = recode(cells, known->second);
    refuse_unseen(variable, known->second.size());
  }
  return columns_[name] = std::move(variable);
}

Variable Frame::grouping(const std::string& name) {
  const Column& cells = table_->at(name);
  if (is_fitted_) {
    Variable variable = read_grouping(*table_, cells);
    learned_->groups[name] = variable.levels;
    return variable;
  }
  Variable variable = recode(cells, learned_->groups.at(name));
  for (std::size_t row = 0; row < rows(); ++row) {
    if (variable.codes[row] >= 0) continue;
    variable.codes[row] = static_cast<int>(variable.levels.size());
    variable.levels.push_back(fmt::format("NA on line {}", table_->lines[row]));
  }
  return variable;
}

Variable Frame::remember_levels(Variable factor) {
  const std::vector<std::string>& known =
      learned_->levels.try_emplace(factor.name, factor.levels).first->second;
  if (is_fitted_) return factor;
  Column cells(factor.name);
  for (const int code : factor.codes) cells.push_back(code < 0 ? "" : factor.levels[code]);
  Variable recoded = recode(cells, known);
  refuse_unseen(recoded, known.size());
  return recoded;
}

void Frame::refuse_unseen(const Variable& variable, std::size_t known) const {
  if (variable.levels.size() == known) return;
  throw InputError(fmt::format(
      "{}, line {}: the fitted rows have no level {} of {}, so it has no coefficient.{}", table_->source,
      table_->lines[variable.first_row(known)], in_quotes(variable.levels[known]), in_quotes(variable.name),
      suggest_names(variable.levels[known], std::span(variable.levels).first(known))));
}

const std::vector<double>& Frame::remember(const Expression& call,
                                           const std::function<std::vector<double>()>& learn) {
  const std::string key = deparse(call);
  if (!learned_->numbers.contains(key)) learned_->numbers.emplace(key, learn());
  return learned_->numbers.at(key);
}

bool Frame::lacks_input(const Expression& expression, std::size_t row) const {
  const Column* cells = expression.kind == Expression::Kind::name ? table_->find(expression.text) : nullptr;
  return (cells != nullptr && is_missing((*cells)[row])) ||
         std::ranges::any_of(expression.operands,
                             [&](const Expression& operand) { return lacks_input(operand, row); });
}

void Frame::fail(const Expression& expression, std::size_t row, std::string_view cause) const {
  if (const Column* cells =
          expression.kind == Expression::Kind::name ? table_->find(expression.text) : nullptr)
    throw InputError(fmt::format("{}: {} {}.", table_->place(*cells, row), in_quotes((*cells)[row]), cause));
  throw InputError(fmt::format("{}, line {}: {} {}.", table_->source, table_->lines[row],
                               in_quotes(deparse(expression)), cause));
}

void Frame::check_numbers(const Expression& expression, std::span<const double> numbers,
                          bool may_be_infinite) const {
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const double value = numbers[row];
    if (std::abs(value) <= kLargestValue || (may_be_infinite && std::isinf(value))) continue;
    if (std::isnan(value) && lacks_input(expression, row)) continue;
    fail(expression, row,
         std::isfinite(value) ? "is too large in this row" : "is not a finite number in this row");
  }
}

Variable Frame::evaluate(const Expression& expression, const SourceText& source) {
  Variable variable = compute(expression, source, *this);
  variable.name = deparse(expression);
  check_numbers(expression, variable.numbers, false);
  for (std::size_t row = 0; row < variable.codes.size(); ++row) {
    if (variable.codes[row] < 0 && !lacks_input(expression, row))
      fail(expression, row, "has no value in this row");
  }
  return variable;
}

std::vector<double> Frame::numbers(const Expression& expression, const SourceText& source,
                                   bool may_be_infinite) {
  std::vector<double> values = as_numbers(compute(expression, source, *this), expression, source);
  check_numbers(expression, values, may_be_infinite);
  return values;
}

std::vector<std::vector<double>> Frame::polynomial(const Expression& call, const SourceText& source) {
  const auto arguments = match_arguments(call, source, {"x", "degree", "raw"});
  const int degree = arguments[1] == nullptr ? 1 : read_count(*arguments[1], source, 1, kHighestDegree);
  const std::vector<double> values = numbers(*arguments[0], source);
  if (is_fitted_ && !has_more_values_than(values, degree)) {
    source.fail(call.offset, fmt::format("{} needs more than {} different value{}.", call.quoted(source),
                                         degree, degree == 1 ? "" : "s"));
  }
  const bool raw = read_flag(arguments[2], source, false);
  const std::vector<double>& basis = remember(call, [&] {
    if (!raw) return orthogonal_basis(values, degree);
    std::vector<double> powers;
    for (int step = 0; step < degree; ++step) powers.insert(powers.end(), {0, 0, 1});
    return powers;
  });
  std::vector<std::vector<double>> columns;
  std::vector<double> previous(rows(), 0);
  std::vector<double> current(rows(), 1);
  for (std::size_t at = 0; at < basis.size(); at += 3) {
    advance(values, basis[at], basis[at + 1], previous, current);
    for (double& value : columns.emplace_back(current)) value /= basis[at + 2];
    check_numbers(call, columns.back(), false);
  }
  return columns;
}

void Frame::tidy(Table& table) const {
  for (Column& cells : table.columns) {
    const auto read = columns_.find(cells.name());
    if (read != columns_.end() && !read->second.is_categorical())
      use_decimal_points(cells, read->second.numbers);
  }
}

}  // namespace calibrant
