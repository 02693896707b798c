#include "host/language/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;

constexpr int kMostValues = 1'000'000;

// The fewest of 15 digits, in scientific notation only where that is shorter.
std::string r_number(double value) {
  constexpr int kDigits = 15;
  const double rounded = parse_number(fmt::format("{:.{}e}", value, kDigits - 1)).value_or(value);
  int decimals = 0;
  while (decimals < kDigits - 1 && parse_number(fmt::format("{:.{}e}", value, decimals)) != rounded)
    ++decimals;
  const std::string scientific = fmt::format("{:.{}e}", value, decimals);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  const std::string fixed = fmt::format("{:.{}f}", value, std::max(decimals - exponent, 0));
  return fixed.size() <= scientific.size() ? fixed : scientific;
}

}  // namespace

std::vector<const Expression*> match_arguments(const Expression& call, const SourceText& source,
                                               std::initializer_list<std::string_view> names,
                                               std::size_t required) {
  std::vector<const Expression*> matched(names.size());
  for (const Expression& argument : call.operands) {
    if (argument.keyword.empty()) continue;
    const auto place = static_cast<std::size_t>(std::ranges::find(names, argument.keyword) - names.begin());
    if (place == names.size()) {
      refuse_syntax(call, source, fmt::format("the argument {} of {}()", argument.keyword, call.text));
    }
    if (matched[place] != nullptr)
      source.fail(argument.offset, fmt::format("{} is given twice.", argument.keyword));
    matched[place] = &argument;
  }
  for (const Expression& argument : call.operands) {
    if (!argument.keyword.empty()) continue;
    const auto free = std::ranges::find(matched, nullptr);
    if (free == matched.end()) {
      source.fail(argument.offset,
                  fmt::format("{} is one argument too many for {}({}).", argument.quoted(source), call.text,
                              fmt::join(names.begin(), names.end(), ", ")));
    }
    *free = &argument;
  }
  for (std::size_t place = 0; place < required; ++place) {
    if (matched[place] != nullptr) continue;
    source.fail(call.offset, fmt::format("{}() needs its argument {}.", call.text, names.begin()[place]));
  }
  return matched;
}

bool read_flag(const Expression* argument, const SourceText& source, bool fallback) {
  if (argument == nullptr) return fallback;
  if (argument->is(Kind::name, "TRUE") || argument->is(Kind::name, "T")) return true;
  if (argument->is(Kind::name, "FALSE") || argument->is(Kind::name, "F")) return false;
  source.fail(argument->offset,
              fmt::format("expected TRUE or FALSE, but found {}.", argument->quoted(source)));
}

int read_count(const Expression& argument, const SourceText& source, int least, int most) {
  const double count = evaluate(argument).value_or(least - 1.0);
  if (!(count >= least && count <= most && count == std::floor(count))) {
    source.fail(argument.offset, fmt::format("expected a whole number from {} to {}, but found {}.", least,
                                             most, argument.quoted(source)));
  }
  return static_cast<int>(count);
}

std::vector<std::string> read_values(const Expression& written, const SourceText& source) {
  if (written.kind == Kind::string || written.is(Kind::name, "TRUE") || written.is(Kind::name, "FALSE"))
    return {written.text};
  if (const double number = evaluate(written).value_or(NAN); std::isfinite(number))
    return {number_text(number + 0.0)};
  std::vector<std::string> values;
  if (written.is(Kind::binary, ":") && written.operands.size() == 2) {
    const int first = read_count(written.operands[0], source, -kMostValues, kMostValues);
    const int last = read_count(written.operands[1], source, first, kMostValues);
    for (int value = first; value <= last; ++value) values.push_back(std::to_string(value));
  } else if (written.is(Kind::call, "c")) {
    for (const Expression& element : written.operands) {
      std::ranges::move(read_values(element, source), std::back_inserter(values));
      if (values.size() > kMostValues)
        source.fail(written.offset, fmt::format("this is past the limit of {} values.", kMostValues));
    }
  }
  if (values.empty()) {
    source.fail(written.offset, fmt::format("expected values such as c('a', 'b') or 1:5, but found {}.",
                                            written.quoted(source)));
  }
  return values;
}

std::string deparse(const Expression& expression) {
  std::vector<std::string> parts;
  parts.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands)
    parts.push_back((operand.keyword.empty() ? "" : operand.keyword + "=") + deparse(operand));
  switch (expression.kind) {
    case Kind::number:
      return r_number(expression.number);
    case Kind::string:
      return '"' + expression.text + '"';
    case Kind::call:
      return fmt::format("{}({})", expression.text, fmt::join(parts, ","));
    case Kind::unary:
      return expression.text + parts[0];
    case Kind::binary:
      return fmt::to_string(fmt::join(parts, expression.text));
    case Kind::parentheses:
      return "(" + parts[0] + ")";
    case Kind::index:
      return parts[0] + "[" + parts[1] + "]";
    case Kind::name:
      break;
  }
  return expression.text;
}

void refuse_syntax(const Expression& node, const SourceText& source, std::string_view what,
                   std::string_view advice) {
  source.fail(node.offset, fmt::format("{} is not supported: {}.{}{}", what, node.quoted(source),
                                       advice.empty() ? "" : " ", advice));
}

}  // namespace calibrant
