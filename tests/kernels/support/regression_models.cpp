#include "tests/kernels/support/regression_models.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/families/catalogue.hpp"
#include "kernels/priors/catalogue.hpp"
#include "tests/kernels/support/models.hpp"

namespace calibrant::testing {
namespace {

using kernels::FamilyKind;
using kernels::WorkingScale;

constexpr int kCategories = 4;

std::vector<double> uniforms(int count, unsigned seed, double low, double high) {
  std::mt19937 engine(seed);
  std::vector<double> numbers(count);
  for (double& number : numbers)
    number = low + (high - low) * (static_cast<double>(engine()) + 0.5) * 0x1p-32;
  return numbers;
}

int add_predictor(RegressionSpec& spec, int columns, double sd) {
  const std::string prefix =
      spec.predictors.empty() ? "b_" : "b" + std::to_string(spec.predictors.size()) + "_";
  LinearPredictor& predictor = spec.predictors.emplace_back();
  predictor.intercept = NamedPrior{prefix + "Intercept", prior("normal", {0, sd})};
  for (int k = 0; k < columns; ++k) {
    predictor.coefficients.push_back({{prefix + "x" + std::to_string(k + 1), prior("normal", {0, sd})},
                                      uniforms(spec.rows, 11 + k, -1, 2)});
  }
  return static_cast<int>(spec.predictors.size()) - 1;
}

kernels::Parameter prior_for(const kernels::FamilyParameter& parameter) {
  if (parameter.name == "sigma") return spread_prior("normal", {0, 1});
  if (parameter.name == "ndt") return prior("uniform", {0, 1});
  if (parameter.scale == WorkingScale::log) return prior("gamma", {6, 1});
  return parameter.scale == WorkingScale::logit ? prior("beta", {2, 5}) : prior("normal", {0, 2});
}

Component add_component(RegressionSpec& spec, std::string_view name, int columns, const std::string& suffix) {
  const std::vector<kernels::FamilyInfo>& families = kernels::likelihood_families();
  const auto family = std::ranges::find(families, name, &kernels::FamilyInfo::name);
  Component component{static_cast<int>(family - families.begin()), {}, {}};
  for (int k = 0; k < (family->traits.kind == FamilyKind::categorical ? kCategories - 1 : 1); ++k) {
    component.parameters.push_back({add_predictor(spec, columns, 1), family->parameters[0].link, {}});
  }
  for (const kernels::FamilyParameter& parameter : std::span(family->parameters).subspan(1)) {
    component.parameters.push_back(
        {-1, parameter.link, {std::string(parameter.name) + suffix, prior_for(parameter)}});
  }
  return component;
}

void add_response(RegressionSpec& spec, std::string_view family, int columns) {
  RegressionResponse response;
  response.values.assign(spec.rows, 1);
  response.components.push_back(add_component(spec, family, columns, ""));
  const kernels::FamilyTraits traits = kernels::likelihood_families()[response.components[0].family].traits;
  if (traits.has_trials) response.trials.assign(spec.rows, 12);
  if (traits.kind == FamilyKind::cumulative) {
    spec.predictors.back().intercept.reset();
    for (int k = 1; k < kCategories; ++k)
      response.thresholds.push_back({"t" + std::to_string(k), prior("normal", {0, 2})});
  }
  spec.responses.push_back(std::move(response));
}

Membership membership(int rows, int levels, unsigned seed) {
  Membership found;
  for (const double level : uniforms(rows, seed, 0, levels)) {
    const int row = static_cast<int>(found.row_levels.size());
    found.row_levels.push_back(row < levels ? row : static_cast<int>(level));
  }
  return found;
}

void add_effect(GroupTerm& term, int predictor, std::vector<double> column, bool correlated) {
  const std::string prefix = term.effects[0].prefix;
  const std::string name = std::to_string(term.effects.size());
  for (std::size_t other = 0; correlated && other < term.effects.size(); ++other) {
    term.correlation_names.push_back(
        std::string("cor_").append(prefix).append(name).append(std::to_string(other)));
  }
  term.effects.push_back({predictor,
                          std::move(column),
                          {"sd_" + prefix + name, spread_prior("normal", {0, 0.5})},
                          prefix,
                          name});
}

void hide_every(RegressionResponse& response, std::size_t step) {
  for (std::size_t row = 2; row < response.values.size(); row += step) {
    response.values[row] = kernels::kNaN;
    response.imputed_names.push_back("Ymi" + std::to_string(step) + "_" + std::to_string(row));
  }
}

}  // namespace

RegressionSpec regression(std::string_view family, int rows, int predictors,
                          std::initializer_list<int> levels) {
  RegressionSpec spec;
  spec.rows = rows;
  add_response(spec, family, predictors);
  for (const int count : levels) {
    const std::string group = "g" + std::to_string(spec.terms.size() + 1);
    GroupTerm& term = spec.terms.emplace_back();
    for (int level = 0; level < count; ++level) term.levels.push_back(std::to_string(level));
    term.memberships = {membership(rows, count, 50 + spec.terms.size())};
    term.effects = {{0, {}, {"sd_" + group, spread_prior("normal", {0, 1})}, "r_" + group, "Intercept"}};
    term.lkj_shape = 2;
  }
  return spec;
}

RegressionSpec with_slopes(RegressionSpec spec, int term, int slopes, bool correlated) {
  for (int k = 0; k < slopes; ++k)
    add_effect(spec.terms[term], 0, coefficients_of(spec)[k].column, correlated);
  return spec;
}

RegressionSpec known_errors(int rows, bool with_sigma) {
  RegressionSpec spec = regression("gaussian", rows, 1, {with_sigma ? 4 : rows});
  spec.responses[0].errors = uniforms(rows, 3, 0.3, 1.5);
  spec.predictors[0].offset = uniforms(rows, 4, 0, 1);
  if (!with_sigma)
    spec.responses[0].components[0].parameters[1].unknown = {"", kernels::constant_parameter(0)};
  return spec;
}

RegressionSpec multiple_membership(int rows) {
  RegressionSpec spec = with_slopes(regression("binomial", rows, 1, {5}), 0, 1);
  spec.responses[0].components[0].parameters[0].link = kernels::LinkFunction::probit;
  std::vector<Membership>& memberships = spec.terms[0].memberships;
  memberships.push_back(membership(rows, 5, 5));
  memberships[0].weights = uniforms(rows, 6, 0, 1);
  for (const double weight : memberships[0].weights) memberships[1].weights.push_back(1 - weight);
  return spec;
}

RegressionSpec location_and_scale(int rows) {
  RegressionSpec spec = regression("student", rows, 1, {4});
  const int predictor = add_predictor(spec, 1, 0.3);
  spec.responses[0].components[0].parameters[1].predictor = predictor;
  add_effect(spec.terms[0], predictor, {}, true);
  return spec;
}

RegressionSpec bounded(std::string_view family, int rows) {
  RegressionSpec spec = regression(family, rows, 1);
  RegressionResponse& response = spec.responses[0];
  response.lower.assign(rows, 0);
  response.upper.assign(rows, 40);
  response.censoring.assign(rows, kNotCensored);
  response.upper_ends = response.values;
  response.rule = {std::vector<double>(rows, 0.2), std::vector<double>(rows, 5),
                   family == "weibull" ? 0.5 : 0};
  return spec;
}

RegressionSpec mixture_with(std::string_view other_family, int rows) {
  RegressionSpec spec = regression("gaussian", rows, 0, {3});
  RegressionResponse& response = spec.responses[0];
  response.components.push_back(add_component(spec, other_family, 0, "2"));
  spec.terms.push_back(spec.terms[0]);
  spec.terms[0].effects[0].sd.prior = spread_prior("normal", {0, 0.1});
  spec.terms[1].effects = {
      {1, {}, {"sd_second", spread_prior("normal", {0, 0.15})}, "r_second", "Intercept"}};
  response.ordered_components = other_family == "gaussian";
  for (double number = 1; Component& component : response.components) {
    spec.predictors[component.parameters[0].predictor].intercept =
        NamedPrior{"b_Intercept" + std::to_string(number), prior("normal", {4 * number - 6, 1})};
    component.parameters[1].unknown.prior = prior("lognormal", {0.3 * number - 1, 0.3});
    component.share.unknown = {"theta" + std::to_string(number), prior("gamma", {4 + 2 * number, 1})};
    ++number;
  }
  return spec;
}

RegressionSpec imputed_predictor(int rows) {
  RegressionSpec spec = regression("poisson", rows, 1);
  add_response(spec, "lognormal", 1);
  spec.responses[1].components[0].parameters[1].unknown.prior = prior("gamma", {6, 15});
  spec.predictors[1].intercept = NamedPrior{"b_x_Intercept", prior("normal", {0, 0.3})};
  spec.predictors[1].coefficients[0].prior = prior("normal", {0, 0.3});
  coefficients_of(spec).push_back({{"bsp_mix", prior("normal", {0, 0.3})}, uniforms(rows, 8, 0, 1), 1});
  hide_every(spec.responses[0], 7);
  hide_every(spec.responses[1], 5);
  return spec;
}

}  // namespace calibrant::testing
