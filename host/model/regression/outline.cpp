#include "host/model/regression/outline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "host/language/call.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using kernels::FamilyKind;
using Responses = std::vector<ResponseOutline>;

// Those of a categorical family depend on the data, and are checked later.
std::vector<std::string> parameter_names(const FamilyChoice& family) {
  std::vector<std::string> names;
  int number = 0;
  for (const ComponentChoice& component : family.components) {
    const std::string suffix = family.is_mixture() ? std::to_string(++number) : "";
    for (const kernels::FamilyParameter& parameter : component.info().parameters) {
      if (family.is_mixture() || parameter.name != "mu")
        names.push_back(std::string(parameter.name) + suffix);
    }
    if (family.is_mixture()) names.push_back("theta" + suffix);
  }
  return names;
}

// What brms calls a parameter of some family, and so is not meant as a response in a planned study.
bool sounds_like_parameter(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return name == "theta" || name == "disc" ||
         std::ranges::any_of(kernels::likelihood_families(), [&](const kernels::FamilyInfo& family) {
           return std::ranges::count(family.parameters, name, &kernels::FamilyParameter::name) > 0;
         });
}

bool is_parameter_formula(const Formula& formula, const ResponseOutline& response,
                          std::span<const std::string> columns) {
  const bool is_bare = formula.left.kind == Kind::name && formula.terms.given.empty();
  if (formula.role == Formula::Role::response || (formula.role == Formula::Role::either && !is_bare))
    return false;
  const std::string& name = formula.left.text;
  const std::vector<std::string> names = parameter_names(response.family);
  const bool is_column = formula.role == Formula::Role::either && std::ranges::count(columns, name) > 0;
  const bool is_category =
      response.family.info().traits.kind == FamilyKind::categorical && name.starts_with("mu");
  if (is_bare && (std::ranges::count(names, name) > 0 || (is_category && !is_column))) return true;
  if (is_column || (formula.role == Formula::Role::either && !sounds_like_parameter(name))) return false;
  if (name == "disc")
    formula.source.fail(formula.left.offset, "the discrimination parameter disc is not supported.");
  formula.source.fail(
      formula.left.offset,
      fmt::format("{} is not a parameter of {} that takes its own formula. {}",
                  in_quotes(deparse(formula.left)), response.family.title,
                  names.empty() ? "It has none." : fmt::format("Those are: {}.", fmt::join(names, ", "))));
}

void check_response_terms(const ResponseOutline& response) {
  const Formula& formula = response.formula;
  const FamilyChoice& family = response.family;
  for (const Mention& term : formula.terms.given) {
    for (const ComponentChoice& component : family.components) {
      const kernels::FamilyTraits& traits = component.info().traits;
      if ((term.name == "trials" && !traits.has_trials) ||
          (term.name == "se" && (!traits.takes_errors || family.is_mixture())) ||
          ((term.name == "cens" || term.name == "trunc") && !traits.has_tails)) {
        formula.source.fail(term.offset,
                            fmt::format("{}() is not supported for the family {}.", term.name, family.title));
      }
    }
  }
  if (family.info().traits.has_trials && !formula.terms.trials) {
    formula.source.fail(formula.left.offset,
                        fmt::format("{} needs the number of trials, as in y | trials(n) ~ x.", family.title));
  }
  if (const auto sigma = response.parameters.find("sigma");
      sigma != response.parameters.end() && formula.terms.errors && !formula.terms.adds_sigma) {
    sigma->second.source.fail(sigma->second.left.offset,
                              "under se() there is no sigma, unless it has sigma = TRUE.");
  }
}

int find_imputed(const Responses& responses, const Expression& call) {
  if (call.operands.size() != 1) return -1;
  const std::string name = deparse(call.operands[0]);
  const auto found = std::ranges::find_if(responses, [&](const ResponseOutline& response) {
    return response.label == name || (response.formula.left.kind != Kind::name && response.name == name);
  });
  return found == responses.end() ? -1 : static_cast<int>(found - responses.begin());
}

// The response that the call imputes.
int check_imputed(const Responses& responses, const Expression& call, const SourceText& source) {
  match_arguments(call, source, {"x"});
  const int index = find_imputed(responses, call);
  if (index < 0 || !responses[index].formula.terms.imputes) {
    source.fail(call.offset, fmt::format("{} needs a formula of its own, such as {} | mi() ~ 1.",
                                         call.quoted(source), deparse(call.operands[0])));
  }
  const ResponseOutline& imputed = responses[index];
  const ResponseTerms& terms = imputed.formula.terms;
  if (imputed.family.is_mixture() || !imputed.family.info().traits.shifts)
    refuse_syntax(call, source, fmt::format("imputing a predictor with the family {}", imputed.family.title));
  if (terms.censoring || terms.lower || terms.upper)
    refuse_syntax(call, source, "imputing a censored or truncated predictor");
  return index;
}

// Each response may be imputed only from those that do not depend on it.
void check_imputation(const Responses& responses) {
  std::vector<std::set<int>> reached(responses.size());
  for (std::size_t index = 0; index < responses.size(); ++index) {
    std::vector<const Formula*> formulas{&responses[index].formula};
    for (const auto& [name, formula] : responses[index].parameters) formulas.push_back(&formula);
    for (const Formula* formula : formulas) {
      for (const Expression& variable : formula->right.population.variables) {
        if (!variable.is(Kind::call, "mi")) continue;
        const int imputed = check_imputed(responses, variable, formula->source);
        std::set<int> more = reached[imputed];
        more.insert(imputed);
        if (more.contains(static_cast<int>(index))) {
          formula->source.fail(variable.offset, fmt::format("through {}, the response {} predicts itself.",
                                                            variable.quoted(formula->source),
                                                            in_quotes(responses[index].label)));
        }
        for (std::size_t other = 0; other < responses.size(); ++other) {
          if (other == index || reached[other].contains(static_cast<int>(index)))
            reached[other].insert(more.begin(), more.end());
        }
      }
    }
  }
}

void name_responses(Responses& responses) {
  std::set<std::string> taken;
  for (ResponseOutline& response : responses) {
    response.name = letters_and_digits(response.label);
    if (response.name.empty() || is_digit(response.name[0])) response.name.insert(0, "X");
    if (taken.insert(response.name).second) continue;
    response.formula.source.fail(
        response.formula.left.offset,
        fmt::format("an earlier response is also called {}.", in_quotes(response.name)));
  }
}

}  // namespace

std::string joined(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text.append(text.empty() || part.empty() ? "" : "_").append(part);
  return text;
}

std::string letters_and_digits(std::string_view text) {
  std::string kept(text);
  std::erase_if(kept, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  return kept;
}

std::string ParameterName::whole() const { return joined({own, response}); }

std::string ParameterName::prefix() const { return own == "mu" ? response : whole(); }

const Formula& RegressionCoding::formula_of(int predictor) const {
  const ResponseOutline& response = responses[predictors[predictor].response];
  const auto own = response.parameters.find(predictors[predictor].name.own);
  return own == response.parameters.end() ? response.formula : own->second;
}

const GroupFormula& RegressionCoding::group_of(const TermPart& part) const {
  return formula_of(part.predictor).right.groups[part.group];
}

int RegressionCoding::imputed_by(const Expression& call) const {
  return call.is(Kind::call, "mi") ? find_imputed(responses, call) : -1;
}

std::vector<ResponseOutline> outline_responses(const Study& study, std::span<const std::string> columns,
                                               std::vector<std::string>& notes) {
  FormulaSet set = parse_formulas(study.formulas, columns);
  std::vector<SourceText> families = study.families;
  if (families.empty()) families.push_back({"gaussian", study.source});
  Responses responses;
  for (Formula& formula : set.formulas) {
    const SourceText source = formula.source;
    const Mention left{deparse(formula.left), formula.left.offset};
    if (!responses.empty() && is_parameter_formula(formula, responses.back(), columns)) {
      if (!responses.back().parameters.emplace(left.name, std::move(formula)).second)
        source.fail(left.offset, fmt::format("{} already has a formula.", left.name));
      continue;
    }
    if (formula.role == Formula::Role::parameter)
      source.fail(left.offset, "the response's formula comes first.");
    if (mentions_in(formula.left, columns).empty()) source.fail(left.offset, "a response needs a column.");
    if (families.size() > 1 && responses.size() == families.size())
      source.fail(left.offset, "this response has no family. Give one family for all, or one for each.");
    FamilyChoice family = parse_family(families[families.size() > 1 ? responses.size() : 0]);
    responses.push_back({std::move(formula), std::move(family), {}, left.name, {}, {}});
  }
  if (families.size() > responses.size())
    families[responses.size()].fail(0, "there is no response for this family.");
  if (responses.size() > 1) {
    name_responses(responses);
    if (!set.states_independence)
      notes.emplace_back("The responses have no residual correlation, as with set_rescor(FALSE) in brms.");
  }
  for (const ResponseOutline& response : responses) check_response_terms(response);
  check_imputation(responses);
  return responses;
}

}  // namespace calibrant
