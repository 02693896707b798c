#include "host/language/distribution.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "host/language/expression.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;

[[noreturn]] void refuse_flat(const SourceText& source) {
  source.fail(0,
              fmt::format("{} is a flat prior, and nothing can be simulated from one. Give a proper prior, "
                          "such as normal(0, 10), or leave it out for the default.",
                          in_quotes(source.text)));
}

}  // namespace

std::string Distribution::text() const {
  return fmt::format("{}({}){}", family, fmt::join(arguments, ", "),
                     suffix.empty() ? "" : "[" + suffix + "]");
}

Distribution parse_distribution(const SourceText& source) {
  if (trim(source.text).empty()) refuse_flat(source);
  const Expression whole = parse_expression(source);
  const Expression& call = whole.kind == Kind::index ? whole.operands[0] : whole;
  const Expression& bare = call.kind == Kind::parentheses ? call.operands[0] : call;
  if (bare.text == "flat" || bare.text == "improper") refuse_flat(source);
  if (bare.text == "wishart" || bare.text == "dwish" || bare.text == "inv_wishart") {
    source.fail(call.offset,
                "a Wishart prior is not supported. Give the variances and the correlations their own priors: "
                "in a sem, psi or theta, and rho = \"lkj(1)\".");
  }
  if (call.kind != Kind::call) {
    source.fail(call.offset,
                "a prior is a distribution with its arguments, such as normal(0, 1) or constant(1).");
  }
  Distribution distribution{call.text, {}, {}, source};
  for (const Expression& argument : call.operands) {
    const std::optional<double> value = evaluate(argument);
    if (!argument.keyword.empty())
      source.fail(argument.offset, "give a prior's arguments in order, without names.");
    if (value && std::isinf(*value) && call.text == "uniform") refuse_flat(source);
    if (!value || !std::isfinite(*value)) {
      source.fail(argument.offset, fmt::format("{} is not a finite number.", argument.quoted(source)));
    }
    distribution.arguments.push_back(*value + 0.0);  // no negative zero
  }
  if (whole.kind == Kind::index) {
    const Expression& suffix = whole.operands[1];
    if (!suffix.is(Kind::name, "sd") && !suffix.is(Kind::name, "var") && !suffix.is(Kind::name, "prec")) {
      source.fail(suffix.offset, "the scale of a prior is [sd], [var] or [prec].");
    }
    distribution.suffix = suffix.text;
  }
  return distribution;
}

}  // namespace calibrant
