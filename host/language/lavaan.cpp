#include "host/language/lavaan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

namespace calibrant {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t kMostRelations = 20'000;
constexpr auto kRelations = std::to_array<std::string_view>({"=~", "~", "~~", "|", "<~", "~*~"});
constexpr auto kEquations = std::to_array<std::string_view>({":=", "==", "<", ">", "<=", ">="});
constexpr auto kHeadings = std::to_array<std::string_view>({"level", "group", "block", "class"});

std::span<const Expression> summands(const Expression& side) {
  return side.is(Kind::binary, "+") ? std::span(side.operands) : std::span(&side, 1);
}

// Collects what multiplies a variable, and returns the variable.
const Expression* strip_modifiers(const Expression& node, std::vector<Expression>& modifiers) {
  if (!node.is(Kind::binary, "*") && !node.is(Kind::binary, "?")) return &node;
  for (const Expression& operand : std::span(node.operands).first(node.operands.size() - 1)) {
    Expression modifier = *strip_modifiers(operand, modifiers);
    if (node.text == "?") modifier = {Kind::call, "start", 0, {modifier}, {}, modifier.offset, modifier.end};
    modifiers.push_back(std::move(modifier));
  }
  return &node.operands.back();
}

class LavaanReader {
 public:
  explicit LavaanReader(const SourceText& source) : source_(&source), parser_(source, Dialect::lavaan) {}

  SemSyntax read() && {
    while (parser_.peek().kind != Token::Kind::end) {
      if (parser_.accept(";")) continue;
      const bool is_heading = read_statement();
      if (!is_heading && !parser_.peek().starts_line && !parser_.accept(";")) {
        parser_.fail_expecting("+, ; or a new line");
      }
    }
    return std::move(syntax_);
  }

 private:
  std::string accept_any(std::span<const std::string_view> symbols) {
    for (const std::string_view symbol : symbols) {
      if (parser_.accept(symbol)) return std::string(symbol);
    }
    return {};
  }

  // True if the statement was a block's heading.
  bool read_statement() {
    Expression left = parser_.parse(Binding::comparison);
    if (const std::string relation = accept_any(kRelations); !relation.empty()) {
      add_relations(left, relation, parser_.parse(Binding::comparison));
    } else if (const std::string equation = accept_any(kEquations); !equation.empty()) {
      syntax_.equations.push_back({std::move(left), equation, parser_.parse(Binding::comparison)});
    } else if (left.is(Kind::binary, ":") && std::ranges::count(kHeadings, left.operands[0].text) > 0) {
      syntax_.headings.push_back(
          {left.operands[0].text, left.operands[1].text, syntax_.relations.size(), left.offset});
      return true;
    } else {
      source_->fail(left.offset, fmt::format("{} needs an operator after it, such as =~ or ~~. To continue a "
                                             "line, end it with +.",
                                             left.quoted(*source_)));
    }
    return false;
  }

  [[nodiscard]] std::string variable_name(const Expression& node) const {
    if (node.is(Kind::binary, ":")) {
      source_->fail(node.offset, "an interaction (:) takes two variables, and goes on the right of ~.");
    }
    if (node.kind != Kind::name) {
      source_->fail(node.offset,
                    fmt::format("expected a variable's name, but found {}.", node.quoted(*source_)));
    }
    return node.text;
  }

  void read_target(Relation& relation, const Expression& target) const {
    const bool is_zero = target.kind == Kind::number && target.number == 0 && relation.modifiers.empty();
    if (relation.operation == "~" && (is_zero || (target.kind == Kind::number && target.number == 1))) {
      if (is_zero) relation.modifiers.push_back(target);  // x ~ 0 is x ~ 0*1
      relation.operation = "~1";
    } else if (relation.operation == "~" && target.is(Kind::binary, ":") && target.operands.size() == 2) {
      for (const Expression& term : target.operands)
        relation.multiplied.push_back({variable_name(term), term.offset});
      relation.right = relation.multiplied[0].name + ":" + relation.multiplied[1].name;
    } else if (relation.operation != "=~" || !is_zero) {
      relation.right = variable_name(target);
    }
  }

  void add_relations(const Expression& lefts, const std::string& operation, const Expression& rights) {
    for (const Expression& left : summands(lefts)) {
      for (const Expression& right : summands(rights)) {
        Relation relation;
        const Expression& subject = *strip_modifiers(left, relation.modifiers);
        const Expression& target = *strip_modifiers(right, relation.modifiers);
        relation.left = variable_name(subject);
        relation.operation = operation;
        read_target(relation, target);
        relation.left_offset = subject.offset;
        relation.right_offset = target.offset;
        if (&subject != &left && !left.operands[0].is(Kind::call, "efa")) {
          source_->fail(left.offset, "a modifier goes on the right of the operator.");
        }
        syntax_.relations.push_back(std::move(relation));
        if (syntax_.relations.size() > kMostRelations) {
          source_->fail(right.offset, fmt::format("more than the limit of {} relations.", kMostRelations));
        }
      }
    }
  }

  const SourceText* source_;
  ExpressionParser parser_;
  SemSyntax syntax_;
};

}  // namespace

SemSyntax parse_lavaan(const SourceText& source) { return LavaanReader(source).read(); }

}  // namespace calibrant
