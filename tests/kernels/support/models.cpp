#include "tests/kernels/support/models.hpp"

#include "kernels/priors/catalogue.hpp"

namespace calibrant::testing {
namespace {

using kernels::PriorScale;

RegressionSpec every_prior() {
  RegressionSpec spec = regression("gaussian", 40, 14);
  const std::vector<kernels::Parameter> priors{
      prior("student_t", {4, 1, 2}),
      prior("cauchy", {0, 1}),
      prior("logistic", {1, 0.5}),
      prior("double_exponential", {3, 1}),
      prior("lognormal", {0, 0.5}),
      prior("gamma", {3, 2}),
      prior("inv_gamma", {4, 3}),
      prior("exponential", {2}),
      prior("weibull", {2, 1.5}),
      prior("uniform", {-1, 3}),
      prior("beta", {2, 3}),
      kernels::constant_parameter(0.5),
      kernels::make_parameter("normal", std::vector{0.0, 1.0}, PriorScale::plain, -kernels::kInfinity, 0.5),
      kernels::make_parameter("gamma", std::vector{2.0, 1.0}, PriorScale::plain, 0.5, kernels::kInfinity)};
  for (std::size_t k = 0; k < priors.size(); ++k) coefficients_of(spec)[k].prior = priors[k];
  return spec;
}

RegressionSpec nested(RegressionSpec spec) {
  std::vector<int>& parents = spec.terms[1].memberships[0].row_levels;
  for (int row = 0; row < spec.rows; ++row) parents[row] = spec.terms[0].memberships[0].row_levels[row] % 3;
  return spec;
}

RegressionSpec without_intercept(RegressionSpec spec) {
  spec.predictors[0].intercept.reset();
  return spec;
}

}  // namespace

kernels::Parameter prior(std::string_view family, std::initializer_list<double> arguments) {
  return kernels::make_parameter(family, arguments);
}

kernels::Parameter spread_prior(std::string_view family, std::initializer_list<double> arguments,
                                PriorScale scale) {
  return kernels::make_parameter(family, arguments, scale, 0);
}

CompiledModel with_prior_data(CompiledModel model, std::uint64_t seed) {
  kernels::simulate(model.description, seed, 1, kOneThread, [&](const kernels::Simulation& simulation) {
    model.data.assign(simulation.data.begin(), simulation.data.end());
  });
  return model;
}

const std::vector<NamedModel>& model_zoo() {
  static const std::vector<NamedModel> kZoo{
      {"gaussian", with_prior_data(compile(regression("gaussian", 21, 2)))},
      {"every_prior", with_prior_data(compile(every_prior()))},
      {"lognormal_groups", with_prior_data(compile(regression("lognormal", 50, 3, {9})))},
      {"only_groups", with_prior_data(compile(without_intercept(regression("gaussian", 30, 0, {6}))))},
      {"gaussian_crossed", with_prior_data(compile(regression("gaussian", 61, 1, {5, 7})))},
      {"logistic", with_prior_data(compile(without_intercept(regression("bernoulli", 45, 2))))},
      {"logistic_crossed", with_prior_data(compile(regression("bernoulli", 131, 5, {6, 3, 4})))},
      {"correlated_slopes", with_prior_data(compile(with_slopes(regression("gaussian", 40, 2, {8}), 0, 1)))},
      {"three_effects", with_prior_data(compile(with_slopes(regression("gaussian", 25, 2, {7}), 0, 2)))},
      {"known_errors", with_prior_data(compile(known_errors(12, false)))},
      {"errors_and_sigma", with_prior_data(compile(known_errors(30, true)))},
      {"nested_slopes", with_prior_data(compile(nested(with_slopes(
                            with_slopes(regression("gaussian", 50, 2, {6, 3}), 0, 1, false), 1, 2))))},
      {"multiple_membership", with_prior_data(compile(multiple_membership(35)))},
      {"location_and_scale", with_prior_data(compile(location_and_scale(45)))},
      {"cumulative", with_prior_data(compile(regression("cumulative", 37, 1, {3})))},
      {"categorical", with_prior_data(compile(regression("categorical", 37, 1)))},
      {"delayed", with_prior_data(compile(regression("shifted_lognormal", 30, 1)))},
      {"bounded", with_prior_data(compile(bounded("lognormal", 27)))},
      {"mixture", with_prior_data(compile(mixture_with("gaussian", 30)))},
      {"imputed_predictor", with_prior_data(compile(imputed_predictor(28)))},
      {"cfa", with_prior_data(compile(simple_cfa(101, 2, 3)))},
      {"weakly_signed_cfa", with_prior_data(compile(weakly_signed_cfa(100)))},
      {"intricate_paths", with_prior_data(compile(intricate_paths(131)))},
      {"growth_with_dropout", with_prior_data(compile(growth_with_dropout(70)))},
      {"two_levels", with_prior_data(compile(two_levels(90)))},
      {"ordinal_factor", with_prior_data(compile(ordinal_factor(80)))},
      {"mixed_factors", with_prior_data(compile(mixed_factors(29)))},
      {"integrated_products", with_prior_data(compile(latent_interaction(
                                  45, {{kOtherFactor, kOtherFactor}, {kOneFactor, kOtherFactor}})))},
      {"moderated_factor", with_prior_data(compile(latent_interaction(20, {{kModerator, kOneFactor}})))},
      {"sampled_products", with_prior_data(compile(latent_interaction(
                               20, {{kOneFactor, kOtherFactor}, {kFirstOutcome, kModerator}})))},
      {"intricate_cfa", with_prior_data(compile(intricate_cfa(203)))},
  };
  return kZoo;
}

std::vector<int> free_values(const CompiledModel& model, bool with_effects) {
  std::vector<int> values;
  const auto add = [&](const std::vector<Quantity>& quantities) {
    for (const Quantity& quantity : quantities) {
      if (!quantity.constant) values.push_back(quantity.value);
    }
  };
  add(model.parameters);
  if (with_effects) add(model.group_effects);
  return values;
}

}  // namespace calibrant::testing
