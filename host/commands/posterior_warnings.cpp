#include "host/commands/posterior_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/commands/run.hpp"
#include "host/model/analysis/dense.hpp"
#include "host/model/priors/book.hpp"
#include "host/model/regression/outline.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

constexpr double kFarSds = 2.5;
constexpr double kFarTail = 0.005;
constexpr double kLeastPull = 0.1;  // in posterior SDs; enough data overrule any prior

std::vector<double> draws_of(const FitResult& result, const std::string& name) {
  const auto found = std::ranges::find(result.parameters, name, &ParameterFit::name);
  return found == result.parameters.end() ? std::vector<double>() : result.draws_at(found->place);
}

// Of the intercept at the columns' means, where its prior and a mixture's order apply.
std::vector<double> centred_intercepts(const FitResult& result, const LinearPredictor& predictor) {
  if (!predictor.intercept) return {};
  std::vector<double> draws = draws_of(result, predictor.intercept->name);
  for (const Coefficient& coefficient : predictor.coefficients) {
    if (coefficient.imputed < 0)
      add_scaled(draws, moments_of(coefficient.column).mean, draws_of(result, coefficient.name));
  }
  return draws;
}

// Under a normal prior, posterior means vary by the prior's variance less the posterior's.
bool strains_normal(const kernels::PriorArguments& prior, const MeanAndSd& posterior) {
  const double distance = std::abs(posterior.mean - prior.first) / prior.second;
  const double width = posterior.sd / prior.second;
  return distance > kFarSds * std::sqrt(std::max(1 - (width * width), 0.25)) && distance * width > kLeastPull;
}

// The positive defaults are about one unit wide on the log scale.
bool strains_positive(const kernels::Parameter& prior, const MeanAndSd& posterior) {
  constexpr std::size_t kDraws = 20000;
  if (kFarSds * posterior.sd < kLeastPull * posterior.mean) return false;
  std::vector<double> draws(kDraws);
  kernels::draw_values(prior, 1, 0, draws);
  return posterior.mean < quantile(draws, kFarTail) || posterior.mean > quantile(draws, 1 - kFarTail);
}

class StrainedDefaults {
 public:
  StrainedDefaults(const FitResult& result, const Model& model) : result_(&result) {
    for (const PriorInForce& prior : model.priors) {
      if (prior.is_default) defaults_[prior.parameter] = prior.distribution;
    }
  }

  void check(const std::string& name, const kernels::Parameter& prior, std::span<const double> draws) {
    const auto found = defaults_.find(name);
    if (found == defaults_.end() || draws.empty() || std::isfinite(prior.upper)) return;
    const MeanAndSd posterior = moments_of(draws);
    if (found->second.starts_with("normal(") ? strains_normal(prior.arguments, posterior)
                                             : strains_positive(prior, posterior))
      found_.push_back(fmt::format("{} ({:.3g} under {})", name, posterior.mean, found->second));
  }

  void check(const NamedPrior& each) { check(each.name, each.prior, draws_of(*result_, each.name)); }

  [[nodiscard]] const std::vector<std::string>& found() const { return found_; }

 private:
  const FitResult* result_;
  std::map<std::string, std::string> defaults_;
  std::vector<std::string> found_;
};

void warn_of_strained_defaults(FitResult& result, const Model& model, const RegressionSpec& spec) {
  constexpr std::size_t kMostNamed = 6;
  StrainedDefaults strained(result, model);
  for (std::size_t index = 0; const LinearPredictor& predictor : spec.predictors) {
    const std::string name = joined({"Intercept", model.coding->predictors[index++].name.prefix()});
    if (predictor.intercept)
      strained.check(name, predictor.intercept->prior, centred_intercepts(result, predictor));
    for (const Coefficient& coefficient : predictor.coefficients) strained.check(coefficient);
  }
  for (const GroupTerm& term : spec.terms) {
    for (const GroupEffect& effect : term.effects) strained.check(effect.sd);
  }
  for (const RegressionResponse& response : spec.responses) {
    for (const Component& component : response.components) {
      for (const DistributionalParameter& parameter : component.parameters) strained.check(parameter.unknown);
    }
  }
  if (strained.found().empty()) return;
  result.run.warnings.push_back(
      fmt::format("The posterior lies far out in the default prior of {}, which holds the estimate back. Set "
                  "a prior that allows such values.",
                  some_of(strained.found(), kMostNamed)));
}

void warn_of_tied_components(FitResult& result, const RegressionSpec& spec,
                             const RegressionResponse& response) {
  for (std::size_t index = 1; response.ordered_components && index < response.components.size(); ++index) {
    const LinearPredictor& lower = spec.predictors[response.components[index - 1].parameters[0].predictor];
    const LinearPredictor& upper = spec.predictors[response.components[index].parameters[0].predictor];
    if (!lower.intercept || !upper.intercept) continue;
    std::vector<double> gaps = centred_intercepts(result, upper);
    add_scaled(gaps, -1, centred_intercepts(result, lower));
    if (const MeanAndSd gap = moments_of(gaps); gap.mean > kFarSds * gap.sd) continue;
    result.run.warnings.push_back(fmt::format(
        "{} and {} nearly coincide at the predictors' means, so their order does not tell the components "
        "apart. The summaries may blend the two, or miss a labelling. Give mixture() order = \"none\", with "
        "distinct priors on what sets the components apart.",
        lower.intercept->name, upper.intercept->name));
  }
}

}  // namespace

void warn_of_posterior(FitResult& result, const Model& model, const RegressionSpec& spec) {
  warn_of_strained_defaults(result, model, spec);
  for (const RegressionResponse& response : spec.responses) warn_of_tied_components(result, spec, response);
}

}  // namespace calibrant
