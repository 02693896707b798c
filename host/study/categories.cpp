#include "host/study/categories.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/data/cells.hpp"
#include "host/language/expression.hpp"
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

}  // namespace

std::pair<std::string, std::vector<std::string>> parse_categories_entry(const SourceText& entry) {
  ExpressionParser parser(entry, Dialect::r);
  Expression written = parser.parse();
  std::string name;
  if (written.kind == Kind::name && parser.accept("=")) name = std::exchange(written, parser.parse()).text;
  if (parser.peek().kind != Token::Kind::end) parser.fail_expecting("the end of the text");
  return {name, read_codes(written, entry)};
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
