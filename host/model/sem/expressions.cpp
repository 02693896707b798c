#include "host/model/sem/expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/sem/steps.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using kernels::Operation;

constexpr std::size_t kMostDefinitions = 1000;

void collect_names(const Expression& expression, std::set<std::string>& names) {
  if (expression.kind == Kind::name) names.insert(expression.text);
  for (const Expression& operand : expression.operands) collect_names(operand, names);
}

void check_name(const SemDraft& draft, const Expression& name, std::set<std::string>& taken) {
  const SourceText& source = draft.outline.source;
  if (name.kind != Kind::name) source.fail(name.offset, "the left of := is the name of the new parameter.");
  if (draft.labelled.contains(prior_key(name.text)) || !taken.insert(name.text).second)
    source.fail(name.offset, fmt::format("{} already names a parameter.", in_quotes(name.text)));
  if (name.text == "sim" || name.text == "log_lik" || name.text.ends_with("__"))
    source.fail(name.offset,
                fmt::format("the files of results keep the name {} for themselves.", in_quotes(name.text)));
  if (taken.size() > kMostDefinitions)
    source.fail(name.offset, fmt::format("more than the limit of {} definitions.", kMostDefinitions));
}

std::optional<LinearForm> combine(const std::string& operation, LinearForm left, LinearForm right) {
  LinearForm result;
  if (operation == "+" || operation == "-") {
    left.add(right, operation == "+" ? 1 : -1);
    return left;
  }
  if (operation == "*" && !right.weights.empty()) std::swap(left, right);
  if (!right.weights.empty() || (operation != "*" && operation != "/")) return std::nullopt;
  result.add(left, operation == "*" ? right.constant : 1 / right.constant);
  return result;
}

// Turns one definition into postfix instructions.
class DefinitionWriter {
 public:
  DefinitionWriter(const SemDraft& draft, const std::vector<int>& cells) : draft_(&draft), cells_(&cells) {}

  std::vector<kernels::Instruction> write(const Expression& expression) && {
    emit(expression, 0);
    return std::move(steps_);
  }

 private:
  void emit_name(const Expression& name) {
    const SemSpec& spec = draft_->spec;
    const auto earlier = std::ranges::find(spec.definitions, name.text, &SemDefinition::name);
    if (earlier != spec.definitions.end()) {
      steps_.push_back(
          {.operation = Operation::value,
           .value = static_cast<int>(std::ssize(spec.cells) + (earlier - spec.definitions.begin()))});
      return;
    }
    const std::size_t slot = find_slot(*draft_, {name.text, name.offset});
    const std::optional<double> fixed = draft_->slots[slot].fixed;
    steps_.push_back(fixed ? kernels::Instruction{.number = *fixed}
                           : kernels::Instruction{.operation = Operation::value, .value = (*cells_)[slot]});
  }

  [[nodiscard]] Operation operation_of(const Expression& node) const {
    const std::map<std::string_view, Operation> of_one{{"-", Operation::negate},
                                                       {"abs", Operation::abs},
                                                       {"exp", Operation::exp},
                                                       {"log", Operation::log},
                                                       {"sqrt", Operation::sqrt},
                                                       {"pnorm", Operation::normal_cdf},
                                                       {"plogis", Operation::logistic_cdf}};
    const std::map<std::string_view, Operation> of_two{{"+", Operation::add},
                                                       {"-", Operation::subtract},
                                                       {"*", Operation::multiply},
                                                       {"/", Operation::divide},
                                                       {"^", Operation::power}};
    const auto& known = node.kind == Kind::binary ? of_two : of_one;
    const auto found = known.find(node.text);
    if (found != known.end() && (node.kind == Kind::binary || node.operands.size() == 1))
      return found->second;
    const SourceText& source = draft_->outline.source;
    source.fail(node.offset, fmt::format("{} is not supported in a definition, which takes + - * / ^ and "
                                         "abs, exp, log, sqrt, pnorm and plogis of one argument.",
                                         node.quoted(source)));
  }

  // `waiting` operands are on the stack already.
  void emit(const Expression& node, int waiting) {
    const SourceText& source = draft_->outline.source;
    if (waiting >= kernels::kDeepestExpression)
      source.fail(node.offset,
                  fmt::format("nested deeper than the limit of {}.", kernels::kDeepestExpression));
    if (const std::optional<double> number = evaluate(node)) {
      if (!std::isfinite(*number)) source.fail(node.offset, "this is not a finite number.");
      steps_.push_back({.number = *number});
    } else if (node.kind == Kind::name) {
      emit_name(node);
    } else if (node.kind == Kind::parentheses || node.is(Kind::unary, "+")) {
      emit(node.operands[0], waiting);
    } else {
      const Operation operation = operation_of(node);
      emit(node.operands[0], waiting);
      if (node.operands.size() == 1) steps_.push_back({.operation = operation});
      for (const Expression& operand : std::span(node.operands).subspan(1)) {
        emit(operand, waiting + 1);
        steps_.push_back({.operation = operation});
      }
    }
  }

  const SemDraft* draft_;
  const std::vector<int>* cells_;
  std::vector<kernels::Instruction> steps_;
};

}  // namespace

std::vector<const Equation*> ordered_definitions(const SemDraft& draft) {
  std::set<std::string> undefined;
  std::vector<std::pair<const Equation*, std::set<std::string>>> waiting;
  for (const Equation& equation : draft.outline.equations) {
    if (equation.operation != ":=") continue;
    check_name(draft, equation.left, undefined);
    collect_names(equation.right, waiting.emplace_back(&equation, std::set<std::string>()).second);
  }
  std::vector<const Equation*> ordered;
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const auto& entry) {
      return std::ranges::none_of(entry.second,
                                  [&](const std::string& name) { return undefined.contains(name); });
    });
    if (ready == waiting.end())
      draft.outline.source.fail(waiting[0].first->left.offset, "this definition goes round in a circle.");
    ordered.push_back(ready->first);
    undefined.erase(ready->first->left.text);
    waiting.erase(ready);
  }
  return ordered;
}

std::size_t find_slot(const SemDraft& draft, const Mention& label) {
  const auto found = draft.labelled.find(prior_key(label.name));
  if (found != draft.labelled.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(draft.labelled.size());
  for (const auto& [name, slot] : draft.labelled) names.push_back(name);
  draft.outline.source.fail(label.offset, fmt::format("no parameter is named {}.{}", in_quotes(label.name),
                                                      suggest_names(label.name, names)));
}

Linearizer::Linearizer(const SemDraft& draft) : draft_(&draft) {
  for (const Equation* definition : ordered_definitions(draft))
    definitions_.emplace(definition->left.text, read(definition->right));
}

std::optional<LinearForm> Linearizer::read(const Expression& expression) const {
  if (const std::optional<double> number = evaluate(expression)) return LinearForm{*number, {}};
  if (expression.kind == Kind::name) {
    if (const auto defined = definitions_.find(expression.text); defined != definitions_.end())
      return defined->second;
    return LinearForm{0, {{find_slot(*draft_, {expression.text, expression.offset}), 1}}};
  }
  if (expression.kind == Kind::call || expression.operands.empty()) return std::nullopt;
  std::optional<LinearForm> form = read(expression.operands[0]);
  if (form && expression.kind == Kind::unary) return combine(expression.text, {}, *form);
  for (const Expression& operand : std::span(expression.operands).subspan(1)) {
    const std::optional<LinearForm> right = read(operand);
    if (!form || !right) return std::nullopt;
    form = combine(expression.text, *form, *right);
  }
  return form;
}

void write_definitions(SemDraft& draft, const std::vector<int>& cells) {
  for (const Equation* definition : ordered_definitions(draft))
    draft.spec.definitions.push_back(
        {definition->left.text, DefinitionWriter(draft, cells).write(definition->right)});
}

}  // namespace calibrant
