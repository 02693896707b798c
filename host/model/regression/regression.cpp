// From a formula and its data to a regression model.
#include <fmt/format.h>

#include <cmath>

#include "host/model/builders.hpp"
#include "host/model/priors/book.hpp"
#include "host/model/priors/resolve.hpp"
#include "host/model/regression/design.hpp"
#include "host/model/regression/response.hpp"
#include "host/support/text.hpp"
#include "kernels/families/catalogue.hpp"

namespace calibrant {
namespace {

// The default priors' location and SDs, on the scale of the linear predictor.
struct DefaultScales {
  double centre = 0;
  double intercept = 2.5;  // these three suit log odds
  double slope = 1.5;
  double spread = 1.5;
};

DefaultScales default_scales(const kernels::FamilyInfo& family, std::vector<double> response,
                             bool intercept) {
  if (family.to_normal == nullptr) return {};
  for (double& value : response) value = family.to_normal(value);
  const MeanAndSd moments = moments_of(response);
  // With no intercept, the other terms must also carry the response's distance from 0.
  const double size = intercept ? moments.sd : std::hypot(moments.mean, moments.sd);
  return {moments.mean, 2.5 * size, 2.5 * size, size};
}

class RegressionPriors {
 public:
  explicit RegressionPriors(Model& model) : model_(&model), book_(model.frozen) {}

  kernels::Parameter choose(const std::string& name, const std::string& class_name, Domain domain,
                            const DefaultPrior& fallback, std::string_view remark = {}) {
    const Distribution* by_class = book_.find(class_name);
    const Distribution* by_name = book_.find(name);
    const Distribution* given = by_name != nullptr ? by_name : by_class;
    ResolvedPrior prior =
        resolve_prior(given != nullptr ? *given : book_.freeze(name, fallback), domain, name);
    if (!remark.empty()) prior.add_remark(remark);
    model_->priors.push_back({name, class_name, prior.distribution, prior.remark, given == nullptr});
    return prior.parameter;
  }

  // Call before the other coefficients are added.
  void add_intercept(RegressionSpec& spec, const DefaultScales& scales, bool has_predictors) {
    const DefaultPrior fallback{.location = scales.centre, .scale = scales.intercept};
    if (book_.find("b_Intercept") == nullptr) {
      spec.intercept_prior = choose("Intercept", "Intercept", Domain::real, fallback,
                                    has_predictors ? "at the predictors' means" : "");
    } else if (!has_predictors) {
      spec.intercept_prior = choose("b_Intercept", "Intercept", Domain::real, fallback);
    } else {
      // As brms's 0 + Intercept: the coefficient of a column of ones, with no predictor centred.
      spec.coefficients.push_back(
          {"b_Intercept", std::vector<double>(spec.response.size(), 1),
           choose("b_Intercept", "Intercept", Domain::real, fallback, "where the predictors are 0")});
    }
  }

  void check_all_found() const { book_.check_all_found(); }

 private:
  Model* model_;
  PriorBook book_;
};

// The formula on one line, without its comments.
std::string one_line(const SourceText& source) {
  std::string line;
  std::size_t end = 0;
  for (const Token& token : tokenize(source, Dialect::r)) {
    if (token.offset > end && !line.empty()) line += ' ';
    line += source.text.substr(token.offset, token.end - token.offset);
    end = token.end;
  }
  return line;
}

// Indexed like the formula's variables; those in no term are left empty.
std::vector<Variable> read_predictors(const Formula& formula, Table& table) {
  std::vector<Variable> variables(formula.variables.size());
  for (const Term& term : formula.terms) {
    for (const int index : term) {
      if (!variables[index].name.empty()) continue;
      variables[index] = read_variable(table, table.columns[index]);
      if (!variables[index].is_categorical())
        use_decimal_points(table.columns[index], variables[index].numbers);
    }
  }
  return variables;
}

std::vector<GroupTerm> read_group_terms(const Formula& formula, const Table& table) {
  std::vector<GroupTerm> terms;
  for (const Term& grouping : formula.groupings) {
    std::vector<Variable> factors;
    for (const int index : grouping) factors.push_back(read_grouping(table, table.columns[index]));
    terms.push_back(group_term(factors, table.source));
  }
  return terms;
}

Table read_rows(const Study& study, const Formula& formula, std::vector<std::string>& notes) {
  const SourceText& source = study.formulas[0];
  const Table table = read_csv(study.data);
  for (const Mention& mention : formula.variables) {
    if (mention.name != "Intercept" || table.find(mention.name) != nullptr) continue;
    source.fail(mention.offset,
                "Intercept as a term, as in 0 + Intercept, is not supported yet. For the same model, leave "
                "it out with its 0 and give b_Intercept a prior.");
  }
  return complete_rows(table, require_columns(table, formula.variables, source), notes);
}

}  // namespace

void build_regression(Model& model) {
  const Study& study = model.frozen;
  const SourceText& source = study.formulas[0];
  const Formula formula = parse_formula(source);
  if (study.formulas.size() > 1) {
    study.formulas[1].fail(
        0, fmt::format("a second formula, for another response or a parameter of the family, is "
                       "not supported yet: {}.",
                       in_quotes(study.formulas[1].text)));
  }
  if (!formula.intercept && formula.terms.empty() && formula.groupings.empty()) {
    source.fail(0, "the formula has no intercept and no other term.");
  }
  RegressionSpec spec;
  spec.family = resolve_family(study);
  const kernels::FamilyInfo family = kernels::likelihood_families()[spec.family];
  RegressionPriors priors(model);

  model.family = spec.family;
  model.title = fmt::format("{}, {}", one_line(source), family.name);
  model.table = read_rows(study, formula, model.notes);
  model.responses = {formula.variables[0].name};
  spec.response = read_response(model.table, model.table.columns[0], spec.family, model.notes);
  std::vector<DesignColumn> columns =
      design_columns(formula, read_predictors(formula, model.table), model.table.source);
  spec.terms = read_group_terms(formula, model.table);

  const DefaultScales scales = default_scales(family, spec.response, formula.intercept);
  if (formula.intercept) priors.add_intercept(spec, scales, !columns.empty());
  for (DesignColumn& column : columns) {
    const kernels::Parameter prior =
        priors.choose(column.name, "b", Domain::real, {.scale = scales.slope / column.step});
    spec.coefficients.push_back({column.name, std::move(column.values), prior});
  }
  for (GroupTerm& term : spec.terms) {
    term.sd_prior = priors.choose(term.sd_name, "sd", Domain::sd, {.scale = scales.spread});
  }
  if (const std::string auxiliary(family.auxiliary); !auxiliary.empty()) {
    spec.auxiliary_prior = priors.choose(auxiliary, auxiliary, Domain::sd, {.scale = scales.spread});
  }
  priors.check_all_found();
  model.compiled = compile(spec);
}

}  // namespace calibrant
