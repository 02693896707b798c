// The operators and functions of R that a formula's variables may use.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "host/data/cells.hpp"
#include "host/language/call.hpp"
#include "host/model/priors/book.hpp"
#include "host/model/regression/frame.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using Numbers = std::vector<double>;
using Unary = double (*)(double);
using Binary = double (*)(double, double);

template <class Function>
Function find_in(const std::map<std::string_view, Function>& table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

double truth(bool value) { return value ? 1 : 0; }

Unary find_unary(std::string_view name) {
  static const std::map<std::string_view, Unary> kTable{
      {"+", [](double x) { return x; }},
      {"-", [](double x) { return -x; }},
      {"abs", [](double x) { return std::abs(x); }},
      {"sqrt", [](double x) { return std::sqrt(x); }},
      {"exp", [](double x) { return std::exp(x); }},
      {"expm1", [](double x) { return std::expm1(x); }},
      {"log1p", [](double x) { return std::log1p(x); }},
      {"log2", [](double x) { return std::log2(x); }},
      {"log10", [](double x) { return std::log10(x); }},
      {"sin", [](double x) { return std::sin(x); }},
      {"cos", [](double x) { return std::cos(x); }},
      {"floor", [](double x) { return std::floor(x); }},
      {"ceiling", [](double x) { return std::ceil(x); }},
      {"round", [](double x) { return std::nearbyint(x); }},
      {"qlogis", [](double x) { return std::log(x) - std::log1p(-x); }},
      {"plogis", [](double x) { return 1 / (1 + std::exp(-x)); }},
  };
  return find_in(kTable, name);
}

Binary find_arithmetic(std::string_view name) {
  static const std::map<std::string_view, Binary> kTable{
      {"+", [](double x, double y) { return x + y; }},
      {"-", [](double x, double y) { return x - y; }},
      {"*", [](double x, double y) { return x * y; }},
      {"/", [](double x, double y) { return x / y; }},
      {"^", [](double x, double y) { return std::pow(x, y); }},
      {"pmin", [](double x, double y) { return std::min(x, y); }},
      {"pmax", [](double x, double y) { return std::max(x, y); }},
  };
  return find_in(kTable, name);
}

Binary find_test(std::string_view name) {
  static const std::map<std::string_view, Binary> kTable{
      {"==", [](double x, double y) { return truth(x == y); }},
      {"!=", [](double x, double y) { return truth(x != y); }},
      {"<", [](double x, double y) { return truth(x < y); }},
      {">", [](double x, double y) { return truth(x > y); }},
      {"<=", [](double x, double y) { return truth(x <= y); }},
      {">=", [](double x, double y) { return truth(x >= y); }},
      {"&", [](double x, double y) { return truth(x != 0 && y != 0); }},
      {"|", [](double x, double y) { return truth(x != 0 || y != 0); }},
  };
  return find_in(kTable, name);
}

Variable quantity(Numbers numbers) {
  return {.name = {}, .numbers = std::move(numbers), .levels = {}, .codes = {}};
}

Variable logical(const Numbers& numbers) {
  Variable variable{.name = {}, .numbers = {}, .levels = {"FALSE", "TRUE"}, .codes = {}};
  for (const double value : numbers)
    variable.codes.push_back(std::isnan(value) ? -1 : static_cast<int>(value != 0));
  return variable;
}

Numbers by_level(const Variable& variable, const auto& value_of) {
  Numbers of_levels;
  for (const std::string& level : variable.levels) of_levels.push_back(value_of(level));
  Numbers numbers;
  for (const int code : variable.codes) numbers.push_back(code < 0 ? NAN : of_levels[code]);
  return numbers;
}

Numbers combine(Numbers left, const Numbers& right, Binary operation) {
  for (std::size_t row = 0; row < left.size(); ++row)
    left[row] = std::isnan(left[row]) || std::isnan(right[row]) ? NAN : operation(left[row], right[row]);
  return left;
}

Numbers present(Numbers numbers) {
  std::erase_if(numbers, [](double value) { return std::isnan(value); });
  if (numbers.empty()) numbers.push_back(NAN);
  return numbers;
}

Variable as_factor(Variable variable) {
  if (variable.is_categorical()) return variable;
  std::map<double, int> codes;
  for (const double value : variable.numbers) {
    if (!std::isnan(value)) codes[value];
  }
  for (auto& [value, code] : codes) {
    code = static_cast<int>(variable.levels.size());
    variable.levels.push_back(number_text(value + 0.0));
  }
  for (const double value : std::exchange(variable.numbers, {}))
    variable.codes.push_back(std::isnan(value) ? -1 : codes[value]);
  return variable;
}

class Computer {
 public:
  Computer(const SourceText& source, Frame& frame) : source_(&source), frame_(&frame) {}

  Variable value(const Expression& node) {
    if (node.kind == Kind::number) return constant(node.number);
    if (node.kind == Kind::name) return named(node);
    if (node.kind == Kind::parentheses) return value(node.operands[0]);
    if (node.kind == Kind::call) return call(node);
    if (node.kind == Kind::string) {
      return {.name = {}, .numbers = {}, .levels = {node.text}, .codes = std::vector<int>(frame_->rows())};
    }
    if (node.is(Kind::unary, "!"))
      return logical(combine(numbers(node.operands[0]), constant(0).numbers, find_test("==")));
    if (const Unary sign = find_unary(node.text); node.kind == Kind::unary && sign != nullptr)
      return mapped(node.operands[0], sign);
    if (node.is(Kind::binary, "%in%")) return membership(node);
    if (node.kind == Kind::binary && find_arithmetic(node.text) != nullptr) return folded(node);
    if (node.kind == Kind::binary && find_test(node.text) != nullptr) return test(node);
    refuse_syntax(node, *source_, fmt::format("the operator {} in this place", node.text));
  }

 private:
  [[nodiscard]] Variable constant(double number) const { return quantity(Numbers(frame_->rows(), number)); }

  Numbers numbers(const Expression& node) { return as_numbers(value(node), node, *source_); }

  Variable named(const Expression& node) {
    const std::string& name = node.text;
    if (frame_->table().find(name) == nullptr) {
      if (name == "pi") return constant(std::numbers::pi);
      if (name == "Inf") return constant(HUGE_VAL);
      if (name == "TRUE" || name == "T") return logical(constant(1).numbers);
      if (name == "FALSE" || name == "F") return logical(constant(0).numbers);
    }
    return frame_->column(name);
  }

  Variable mapped(const Expression& operand, Unary function) {
    Numbers values = numbers(operand);
    std::ranges::transform(values, values.begin(), function);
    return quantity(std::move(values));
  }

  Variable folded(const Expression& node) {
    Numbers values = numbers(node.operands[0]);
    for (const Expression& operand : std::span(node.operands).subspan(1))
      values = combine(std::move(values), numbers(operand), find_arithmetic(node.text));
    return quantity(std::move(values));
  }

  Variable test(const Expression& node) {
    Variable left = value(node.operands[0]);
    Variable right = value(node.operands[1]);
    const Binary operation = find_test(node.text);
    if (left.is_categorical() && right.is_categorical() && (node.text == "==" || node.text == "!=")) {
      std::map<std::string, double> places;
      const auto place = [&](const std::string& level) {
        return places.try_emplace(level, static_cast<double>(places.size())).first->second;
      };
      return logical(combine(by_level(left, place), by_level(right, place), operation));
    }
    return logical(combine(as_numbers(std::move(left), node.operands[0], *source_),
                           as_numbers(std::move(right), node.operands[1], *source_), operation));
  }

  Variable membership(const Expression& node) {
    const std::vector<std::string> values = read_values(node.operands[1], *source_);
    const std::set<std::string> listed(values.begin(), values.end());
    return logical(by_level(as_factor(value(node.operands[0])),
                            [&](const std::string& level) { return truth(listed.contains(level)); }));
  }

  Variable call(const Expression& node) {
    const std::string& name = node.text;
    const auto only = [&]() -> const Expression& { return *match_arguments(node, *source_, {"x"})[0]; };
    if (const Unary function = find_unary(name)) return mapped(only(), function);
    if (name == "I") return value(only());
    if (name == "log") return logarithm(node);
    if (name == "scale") return scaled(node);
    if (name == "ifelse") return chosen(node);
    if (name == "as.numeric" || name == "as.double" || name == "as.integer") return converted(node, only());
    if (name == "factor" || name == "as.factor" || name == "relevel") return factor(node);
    if (name == "mean" || name == "sd" || name == "median" || name == "min" || name == "max")
      return summary(node);
    if (name == "pmin" || name == "pmax") {
      match_arguments(node, *source_, {"x", "y"}, 2);
      return folded(node);
    }
    const bool is_term = name == "poly" || name == "mi" || name == "offset";
    refuse_syntax(node, *source_, fmt::format("the function {}(){}", name, is_term ? " in this place" : ""),
                  is_term ? "" : "Compute it as a column of the data.");
  }

  Variable logarithm(const Expression& node) {
    const auto arguments = match_arguments(node, *source_, {"x", "base"});
    const Unary natural = [](double x) { return std::log(x); };
    Variable result = mapped(*arguments[0], natural);
    if (arguments[1] == nullptr) return result;
    return quantity(
        combine(std::move(result.numbers), mapped(*arguments[1], natural).numbers, find_arithmetic("/")));
  }

  Variable chosen(const Expression& node) {
    const auto arguments = match_arguments(node, *source_, {"test", "yes", "no"}, 3);
    Numbers values = numbers(*arguments[0]);
    const Numbers yes = numbers(*arguments[1]);
    const Numbers no = numbers(*arguments[2]);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!std::isnan(values[row])) values[row] = values[row] != 0 ? yes[row] : no[row];
    }
    return quantity(std::move(values));
  }

  Variable converted(const Expression& node, const Expression& operand) {
    if (operand.is(Kind::call, "factor") || operand.is(Kind::call, "as.factor") ||
        operand.is(Kind::call, "relevel")) {
      double code = 0;
      return quantity(by_level(value(operand), [&](const std::string&) { return ++code; }));
    }
    return mapped(operand,
                  node.text == "as.integer" ? [](double x) { return std::trunc(x); } : find_unary("+"));
  }

  Variable summary(const Expression& node) {
    const Expression& operand = *match_arguments(node, *source_, {"x", "na.rm"})[0];
    if (node.operands.size() > 1 && node.operands[1].keyword.empty())
      refuse_syntax(node, *source_, fmt::format("{}() of several columns", node.text));
    return constant(frame_->remember(node, [&]() -> Numbers {
      Numbers values = present(numbers(operand));
      if (node.text == "mean") return {moments_of(values).mean};
      if (node.text == "sd") return {moments_of(values).sd};
      std::ranges::sort(values);
      if (node.text == "median") return {(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2};
      return {node.text == "min" ? values.front() : values.back()};
    })[0]);
  }

  Variable scaled(const Expression& node) {
    const auto arguments = match_arguments(node, *source_, {"x", "center", "scale"});
    Numbers values = numbers(*arguments[0]);
    const auto setting = [&](const Expression* argument, double estimate, double neutral) {
      const std::optional<double> number = argument == nullptr ? std::nullopt : evaluate(*argument);
      if (number) return *number;
      return read_flag(argument, *source_, true) ? estimate : neutral;
    };
    const Numbers& learned = frame_->remember(node, [&]() -> Numbers {
      const Numbers known = present(values);
      const MeanAndSd moments = moments_of(known);
      const double centre = setting(arguments[1], moments.mean, 0);
      const auto count = static_cast<double>(known.size());
      const double size = std::hypot(moments.sd, (moments.mean - centre) * std::sqrt(count / (count - 1)));
      return {centre, setting(arguments[2], size, 1)};
    });
    if (!(learned[1] > 0))
      source_->fail(node.offset,
                    fmt::format("{} divides by a scale that is not positive.", node.quoted(*source_)));
    for (double& value : values) value = (value - learned[0]) / learned[1];
    return quantity(std::move(values));
  }

  Variable factor(const Expression& node) {
    const bool moves_one = node.text == "relevel";
    const auto arguments =
        match_arguments(node, *source_, {"x", moves_one ? "ref" : "levels"}, moves_one ? 2 : 1);
    const Expression& operand = *arguments[0];
    const bool is_column = operand.kind == Kind::name && frame_->table().find(operand.text) != nullptr;
    Variable result = is_column ? frame_->grouping(operand.text) : as_factor(value(operand));
    result.name = deparse(node);
    if (arguments[1] != nullptr && frame_->is_fitted()) put_first(result, *arguments[1], moves_one);
    return frame_->remember_levels(std::move(result));
  }

  // As in brms, listed levels that have no rows are dropped.
  void put_first(Variable& variable, const Expression& written, bool moves_one) const {
    const std::vector<std::string> listed = read_values(written, *source_);
    if (moves_one && (listed.size() > 1 || std::ranges::count(variable.levels, listed[0]) == 0)) {
      source_->fail(written.offset, fmt::format("{} is not a level.{}", written.quoted(*source_),
                                                suggest_names(listed[0], variable.levels)));
    }
    std::map<std::string, int> places;
    for (const std::string& level : listed) places.try_emplace(level, static_cast<int>(places.size()));
    for (const std::string& level : variable.levels) {
      if (places.try_emplace(level, static_cast<int>(places.size())).second && !moves_one)
        source_->fail(written.offset,
                      fmt::format("the levels leave out {}, which the data have.", in_quotes(level)));
    }
    sort_levels(variable, [&](const std::string& level) { return places.at(level); });
  }

  const SourceText* source_;
  Frame* frame_;
};

}  // namespace

Variable compute(const Expression& expression, const SourceText& source, Frame& frame) {
  return Computer(source, frame).value(expression);
}

std::vector<double> as_numbers(Variable variable, const Expression& expression, const SourceText& source) {
  if (!variable.is_categorical()) return std::move(variable.numbers);
  return by_level(variable, [&](const std::string& level) {
    const std::optional<bool> value = parse_logical(level);
    if (!value) {
      source.fail(expression.offset, fmt::format("{} holds categories, such as {}, where numbers are needed.",
                                                 expression.quoted(source), in_quotes(level)));
    }
    return truth(*value);
  });
}

}  // namespace calibrant
