// Whole formulas: their wrappers and left sides.
#include "host/language/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/language/call.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using Role = Formula::Role;

constexpr std::size_t kMostFormulas = 200;

std::optional<Expression> copy_of(const Expression* argument) {
  return argument == nullptr ? std::nullopt : std::optional(*argument);
}

void read_response_term(const Expression& call, const SourceText& source, ResponseTerms& terms) {
  if (call.is(Kind::binary, "+")) {
    for (const Expression& operand : call.operands) read_response_term(operand, source, terms);
    return;
  }
  if (call.kind != Kind::call) {
    source.fail(call.offset, fmt::format("expected a response term such as trials(n), but found {}.",
                                         call.quoted(source)));
  }
  const std::string name = call.text.starts_with("resp_") ? call.text.substr(5) : call.text;
  if (std::ranges::count(terms.given, name, &Mention::name) > 0)
    source.fail(call.offset, fmt::format("{}() is given twice.", name));
  terms.given.push_back({name, call.offset});
  if (name == "trials") {
    terms.trials = *match_arguments(call, source, {"x"})[0];
  } else if (name == "se") {
    const auto arguments = match_arguments(call, source, {"x", "sigma"});
    terms.errors = *arguments[0];
    terms.adds_sigma = read_flag(arguments[1], source, false);
  } else if (name == "weights") {
    const auto arguments = match_arguments(call, source, {"x", "scale"});
    terms.weights = *arguments[0];
    terms.scales_weights = read_flag(arguments[1], source, false);
  } else if (name == "cens") {
    const auto arguments = match_arguments(call, source, {"x", "y2"});
    terms.censoring = *arguments[0];
    terms.upper_ends = copy_of(arguments[1]);
  } else if (name == "trunc") {
    if (call.operands.empty()) source.fail(call.offset, "trunc() needs lb, ub or both.");
    const auto arguments = match_arguments(call, source, {"lb", "ub"}, 0);
    terms.lower = copy_of(arguments[0]);
    terms.upper = copy_of(arguments[1]);
  } else if (name == "mi") {
    if (!call.operands.empty()) refuse_syntax(call, source, "measurement error in mi()");
    terms.imputes = true;
  } else {
    refuse_syntax(call, source, fmt::format("the response term {}()", call.text),
                  name == "rate" ? "Add offset(log(exposure)) to the predictors." : "");
  }
}

class FormulaReader {
 public:
  explicit FormulaReader(std::span<const std::string> columns) : dot_(columns.begin(), columns.end()) {}

  void read(const SourceText& source) {
    source_ = &source;
    ExpressionParser parser(source, Dialect::r);
    Expression whole = parser.parse();
    if (whole.kind == Kind::name && parser.accept("=")) {
      std::string name = std::exchange(whole, parser.parse()).text;
      whole.keyword = std::move(name);
    }
    if (parser.peek().kind != Token::Kind::end) parser.fail_expecting("an operator or the end of the text");
    read_statement(whole, Role::either);
  }

  FormulaSet finish() && { return std::move(set_); }

 private:
  void read_statement(const Expression& node, Role role) {
    if (!node.keyword.empty() && node.keyword != "formula") {
      read_setting(node);
    } else if (node.is(Kind::binary, "~")) {
      read_formula(node, role);
    } else if (node.is(Kind::binary, "+") || node.is(Kind::call, "mvbf")) {
      for (const Expression& operand : node.operands) read_statement(operand, role);
    } else if (node.is(Kind::call, "bf") || node.is(Kind::call, "brmsformula") || node.is(Kind::call, "lf")) {
      if (node.operands.empty()) source_->fail(node.offset, fmt::format("{}() needs a formula.", node.text));
      // Settings first, so that a non-linear formula is refused as such.
      for (const Expression& operand : node.operands) {
        if (operand.keyword == "nl") read_setting(operand);
      }
      for (const Expression& operand : node.operands) {
        const bool is_first = &operand == node.operands.data() && node.text != "lf";
        read_statement(operand, is_first ? Role::response : Role::parameter);
      }
    } else if (node.is(Kind::call, "set_rescor")) {
      read_rescor(node, match_arguments(node, *source_, {"rescor"}, 0)[0]);
    } else if (node.is(Kind::call, "nlf") || node.is(Kind::call, "set_nl")) {
      refuse_syntax(node, *source_, "a non-linear formula");
    } else if (node.kind == Kind::call) {
      refuse_syntax(node, *source_, fmt::format("{}() beside or around a formula", node.text));
    } else {
      source_->fail(node.offset, "a formula is a response, ~ and the predictors, as in y ~ x.");
    }
  }

  void read_rescor(const Expression& node, const Expression* flag) {
    if (read_flag(flag, *source_, true)) {
      refuse_syntax(node, *source_, "a residual correlation between responses (rescor)",
                    "A sem has them, as y1 ~~ y2.");
    }
    set_.states_independence = true;
  }

  void read_setting(const Expression& value) {
    const std::string& name = value.keyword;
    if (name == "nl") {
      if (read_flag(&value, *source_, true)) refuse_syntax(value, *source_, "a non-linear formula (nl)");
    } else if (name == "rescor") {
      read_rescor(value, &value);
    } else if (const double number = evaluate(value).value_or(NAN); std::isfinite(number)) {
      Formula& formula = start(value, Role::parameter);
      formula.left.text = name;
      formula.left.offset = value.offset;
      formula.constant = number;
    } else {
      refuse_syntax(value, *source_, fmt::format("the setting {}", name),
                    name == "family" ? "Give it as the study's family." : "");
    }
  }

  Formula& start(const Expression& node, Role role) {
    if (set_.formulas.size() == kMostFormulas)
      source_->fail(node.offset, fmt::format("this is past the limit of {} formulas.", kMostFormulas));
    Formula& formula = set_.formulas.emplace_back();
    formula.source = *source_;
    formula.role = role;
    return formula;
  }

  void read_left(const Expression& node, Formula& formula) const {
    if (node.is(Kind::binary, "|")) {
      read_left(node.operands[0], formula);
      read_response_term(node.operands[1], *source_, formula.terms);
    } else if (node.is(Kind::call, "cbind")) {
      refuse_syntax(node, *source_, "cbind() as a response", "Write successes | trials(n).");
    } else if (node.is(Kind::call, "mvbind")) {
      refuse_syntax(node, *source_, "mvbind()", "Give each response its own formula.");
    } else if (node.is(Kind::call, "Surv")) {
      refuse_syntax(node, *source_, "Surv()", "Write time | cens(1 - event).");
    } else if (node.is(Kind::binary, "~") || node.is(Kind::binary, "||")) {
      source_->fail(node.offset, fmt::format("{} cannot be a response.", node.quoted(*source_)));
    } else {
      formula.left = node;
    }
  }

  void read_formula(const Expression& node, Role role) {
    Formula& formula = start(node, role);
    read_left(node.operands[0], formula);
    if (role != Role::parameter) {
      for (const Mention& mention : mentions_in(node.operands[0], dot_)) std::erase(dot_, mention.name);
    }
    formula.right = parse_right_side(node.operands[1], *source_, dot_);
  }

  const SourceText* source_ = nullptr;
  std::vector<std::string> dot_;
  FormulaSet set_;
};

}  // namespace

FormulaSet parse_formulas(std::span<const SourceText> sources, std::span<const std::string> columns) {
  FormulaReader reader(columns);
  for (const SourceText& source : sources) reader.read(source);
  FormulaSet set = std::move(reader).finish();
  if (set.formulas.empty()) sources[0].fail(0, "a formula is a response, ~ and the predictors, as in y ~ x.");
  return set;
}

std::vector<Mention> mentions_in(const Expression& expression, std::span<const std::string> columns) {
  constexpr auto kConstants = std::to_array<std::string_view>({"TRUE", "FALSE", "T", "F", "pi", "Inf"});
  std::vector<Mention> mentions;
  if (expression.kind == Kind::name && (std::ranges::count(kConstants, expression.text) == 0 ||
                                        std::ranges::count(columns, expression.text) > 0)) {
    mentions.push_back({expression.text, expression.offset});
  }
  for (const Expression& operand : expression.operands)
    std::ranges::move(mentions_in(operand, columns), std::back_inserter(mentions));
  return mentions;
}

}  // namespace calibrant
