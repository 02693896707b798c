#include "host/model/sem/ordinal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/data/cells.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;

std::vector<std::string> read_codes(const Expression& written, const SourceText& source) {
  std::vector<std::string> codes;
  if (const double count = evaluate(written).value_or(0);
      count == std::floor(count) && count <= kMostCategories) {
    for (int code = 1; code <= count; ++code) codes.push_back(std::to_string(code));
  }
  if (written.is(Kind::call, "c")) {
    codes.clear();
    for (const Expression& element : written.operands) {
      const std::optional<double> number = evaluate(element);
      if (!number && element.kind != Kind::string)
        source.fail(element.offset, "a code is a number, or text in quotes.");
      std::string code = number ? number_text(*number) : element.text;
      if (is_missing(code) || std::ranges::count(codes, code) > 0)
        source.fail(element.offset, "each category needs a code of its own, and not one for a missing cell.");
      codes.push_back(std::move(code));
    }
  }
  if (codes.size() < 2 || codes.size() > kMostCategories) {
    source.fail(written.offset,
                fmt::format("give the number of categories, from 2 to {}, or their codes, as in c(0, 1, 2).",
                            kMostCategories));
  }
  return codes;
}

// The variable, which is empty for all, and its codes.
std::pair<std::string, std::vector<std::string>> read_entry(const SourceText& entry) {
  ExpressionParser parser(entry, Dialect::r);
  Expression written = parser.parse();
  std::string name;
  if (written.kind == Kind::name && parser.accept("=")) name = std::exchange(written, parser.parse()).text;
  if (parser.peek().kind != Token::Kind::end) parser.fail_expecting("the end of the text");
  return {name, read_codes(written, entry)};
}

}  // namespace

std::map<std::string, std::vector<std::string>> ordinal_responses(const SemDraft& draft) {
  const Outline& outline = draft.outline;
  const auto is_listed = [&](std::string_view name) {
    return std::ranges::count(draft.study().ordered, name, &SourceText::text) > 0;
  };
  std::map<std::string, std::vector<std::string>> ordinal;
  for (const Mention& variable : outline.observed) {
    if (outline.covariates.contains(variable.name)) continue;
    if (!is_listed("true") && !is_listed(variable.name) && !outline.thresholded.contains(variable.name))
      continue;
    if (outline.levels > 1) {
      outline.source.fail(
          variable.offset,
          fmt::format("{} is ordered, and ordered variables are not supported in a two-level model.",
                      in_quotes(variable.name)));
    }
    ordinal[variable.name] = {};
  }
  std::set<std::string> given;
  for (const SourceText& entry : draft.study().categories) {
    const auto [name, codes] = read_entry(entry);
    if (!given.insert(name).second)
      entry.fail(0, "an earlier entry of categories covers the same variables.");
    if (name.empty() ? ordinal.empty() : !ordinal.contains(name))
      entry.fail(0, "categories are for the responses that are listed in ordered.");
    for (auto& [variable, own] : ordinal) {
      if (variable == name || (name.empty() && own.empty())) own = codes;
    }
  }
  return ordinal;
}

std::string categories_entry(const std::string& name, const std::vector<std::string>& codes) {
  std::vector<std::string> written;
  for (const std::string& code : codes) {
    const char quote = code.find('\'') == std::string::npos ? '\'' : '"';
    const std::optional<double> number = parse_number(code);
    written.push_back(
        number && std::isfinite(*number) && number_text(*number) == code ? code : quote + code + quote);
  }
  return fmt::format("`{}` = c({})", name, fmt::join(written, ", "));
}

}  // namespace calibrant
