#include "host/model/regression/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/model/builders.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;

class UseCollector {
 public:
  explicit UseCollector(std::span<const std::string> columns) : columns_(columns) {}

  void add(const Expression& expression, ColumnRole role, const SourceText& source) {
    for (Mention& mention : mentions_in(expression, columns_))
      uses_.push_back({std::move(mention), role, &source});
  }

  void add_response(const ResponseOutline& response) {
    const Formula& formula = response.formula;
    const ResponseTerms& terms = formula.terms;
    const std::size_t first = uses_.size();
    add(formula.left, terms.imputes ? ColumnRole::imputed : ColumnRole::response, formula.source);
    const std::vector<std::string> own = columns_with(std::span(uses_).subspan(first));
    const auto add_term = [&](const std::optional<Expression>& term, ColumnRole role) {
      if (term) add(*term, role, formula.source);
    };
    for (const auto* term : {&terms.trials, &terms.errors, &terms.lower, &terms.upper})
      add_term(*term, ColumnRole::given);
    add_term(terms.weights, ColumnRole::weight);
    add_term(terms.censoring, ColumnRole::censoring);
    add_term(terms.upper_ends, ColumnRole::upper_end);
    add_right_side(formula);
    std::ranges::stable_sort(std::span(uses_).subspan(first), {},
                             [](const ColumnUse& use) { return use.column.offset; });
    for (const auto& [name, own_formula] : response.parameters) add_right_side(own_formula);
    // A change score such as I(post - pre) may be predicted by one of its columns.
    for (const ColumnUse& use : std::span(uses_).subspan(first)) {
      if (own.size() > 1 || use.column.name != own[0]) continue;
      if (use.role != ColumnRole::predictor && use.role != ColumnRole::group) continue;
      use.source->fail(use.column.offset,
                       fmt::format("the response {} cannot also predict itself.", in_quotes(own[0])));
    }
  }

  std::vector<ColumnUse> finish() && { return std::move(uses_); }

 private:
  void add_terms(const TermList& list, const SourceText& source) {
    std::set<int> used;
    for (const Term& term : list.terms) used.insert(term.begin(), term.end());
    for (int index = 0; const Expression& variable : list.variables) {
      const bool is_used = used.contains(index++);
      if (variable.is(Kind::call, "mi") || (!is_used && variable.is(Kind::name, "Intercept"))) continue;
      add(variable, is_used ? ColumnRole::predictor : ColumnRole::removed, source);
    }
  }

  void add_right_side(const Formula& formula) {
    const SourceText& source = formula.source;
    add_terms(formula.right.population, source);
    for (const Expression& offset : formula.right.offsets) add(offset, ColumnRole::predictor, source);
    for (const GroupFormula& group : formula.right.groups) {
      add_terms(group.effects, source);
      for (const std::vector<Mention>& crossing : group.grouping.memberships) {
        for (const Mention& column : crossing) uses_.push_back({column, ColumnRole::group, &source});
      }
      for (const Expression& weight : group.grouping.weights) add(weight, ColumnRole::given, source);
    }
  }

  std::span<const std::string> columns_;
  std::vector<ColumnUse> uses_;
};

}  // namespace

std::vector<ColumnUse> column_uses(std::span<const ResponseOutline> responses, const Study& study,
                                   std::span<const std::string> columns) {
  UseCollector collector(columns);
  for (const ResponseOutline& response : responses) collector.add_response(response);
  for (const std::optional<SourceText>* limit : {&study.censoring.left, &study.censoring.right}) {
    if (*limit) collector.add(parse_limit(**limit, columns), ColumnRole::rule, **limit);
  }
  return std::move(collector).finish();
}

std::vector<std::string> columns_with(std::span<const ColumnUse> uses,
                                      std::initializer_list<ColumnRole> roles) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const ColumnUse& use : uses) {
    const bool is_wanted = roles.size() == 0 || std::ranges::count(roles, use.role) > 0;
    if (is_wanted && seen.insert(use.column.name).second) names.push_back(use.column.name);
  }
  return names;
}

void require_used_columns(const Table& table, std::span<const ColumnUse> uses,
                          std::span<const std::string> names) {
  for (const ColumnUse& use : uses) {
    if (std::ranges::count(names, use.column.name) > 0) require_columns(table, {&use.column, 1}, *use.source);
  }
}

Expression parse_limit(const SourceText& limit, std::span<const std::string> columns) {
  if (std::ranges::count(columns, limit.text) == 0) return parse_expression(limit);
  Expression name;
  name.text = limit.text;
  name.end = limit.text.size();
  return name;
}

}  // namespace calibrant
