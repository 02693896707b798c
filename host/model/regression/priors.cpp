#include "host/model/regression/priors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "host/model/regression/default_priors.hpp"
#include "host/model/regression/prior_chooser.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

using kernels::WorkingScale;
using Names = std::vector<std::string>;

constexpr std::string_view kAtMeans = "at the predictors' means";

// What may follow a class's name to narrow it to this parameter, the narrowest first. A bare class covers
// only mu, since the other parameters have other units.
Names scopes_of(const ParameterName& name) {
  const std::string kind = name.kind == "mu" ? "" : name.kind;
  const std::string own = name.own == "mu" ? "" : name.own;
  Names scopes;
  for (const std::string& scope : {joined({own, name.response}), own, joined({kind, name.response}), kind}) {
    if (std::ranges::count(scopes, scope) == 0 && (!scope.empty() || scopes.empty() || kind.empty()))
      scopes.push_back(scope);
  }
  std::ranges::stable_partition(scopes, [](const std::string& scope) { return !scope.empty(); });
  return scopes;
}

Names classes_of(std::string_view stem, const ParameterName& name) {
  Names classes = scopes_of(name);
  for (std::string& scope : classes) scope = joined({stem, scope});
  return classes;
}

std::set<std::string> parameter_names(const RegressionSpec& spec, const std::string& file) {
  std::set<std::string> names;
  const auto add = [&](const std::string& name) {
    if (name.empty() || names.insert(name).second) return;
    throw InputError(fmt::format("{}: two parameters would be named {}. Rename a column or a level.", file,
                                 in_quotes(name)));
  };
  for (const LinearPredictor& predictor : spec.predictors) {
    if (predictor.intercept) add(predictor.intercept->name);
    for (const Coefficient& coefficient : predictor.coefficients) add(coefficient.name);
  }
  for (const GroupTerm& term : spec.terms) {
    for (const GroupEffect& effect : term.effects) add(effect.sd.name);
    for (const std::string& name : term.correlation_names) add(name);
  }
  return names;
}

bool has_centred_columns(const LinearPredictor& predictor) {
  return std::ranges::any_of(predictor.coefficients,
                             [](const Coefficient& each) { return each.imputed < 0; });
}

class PriorAssigner {
 public:
  PriorAssigner(RegressionSpec& spec, const SpecScales& scales, RegressionCoding& coding, Model& model)
      : spec_(&spec),
        scales_(&scales),
        coding_(&coding),
        model_(&model),
        chooser_(model, parameter_names(spec, model.table.source)) {}

  void run() && {
    std::vector<PredictorDefaults> defaults;
    for (int index = 0; index < std::ssize(spec_->predictors); ++index) {
      defaults.push_back(defaults_of(index));
      assign_predictor(index, defaults.back());
    }
    std::vector<std::size_t> next_sds(defaults.size());
    for (std::size_t index = 0; index < spec_->terms.size(); ++index) {
      const std::string& group = coding_->group_of(coding_->terms[index].parts[0]).grouping.name;
      for (GroupEffect& effect : spec_->terms[index].effects)
        assign_sd(effect, group, defaults[effect.predictor].sds[next_sds[effect.predictor]++]);
      assign_correlations(spec_->terms[index], group);
    }
    for (int index = 0; index < std::ssize(spec_->responses); ++index) assign_family(index);
    chooser_.book().check_all_found();
  }

 private:
  const ResponseScales& response_scales(int response, int component) {
    const RegressionResponse& own = spec_->responses[response];
    const int mu = own.components[component].parameters[0].predictor;
    return response_scales_
        .try_emplace({response, component}, coding_->responses[response].family.components[component], own,
                     spec_->predictors[mu].offset, coding_->formula_of(mu).right.population.intercept,
                     model_->origin == RowOrigin::plan)
        .first->second;
  }

  PredictorDefaults defaults_of(int index) {
    const PredictorOutline& outline = coding_->predictors[index];
    std::vector<ScaledColumn> coefficients;
    for (const Coefficient& each : spec_->predictors[index].coefficients)
      coefficients.push_back(
          {each.column, scales_->coefficients[index][coefficients.size()], each.imputed >= 0});
    std::vector<ScaledColumn> effects;
    for (std::size_t term = 0; term < spec_->terms.size(); ++term) {
      for (std::size_t place = 0; const GroupEffect& effect : spec_->terms[term].effects) {
        if (effect.predictor == index) effects.push_back({effect.column, scales_->effects[term][place]});
        ++place;
      }
    }
    const RightSide& side = coding_->formula_of(index).right;
    return predictor_defaults(
        response_scales(outline.response, outline.component).predictor(outline.parameter), coefficients,
        effects, side.population.intercept && !side.intercept_at_zero, side.population.intercept);
  }

  void assign_predictor(int index, const PredictorDefaults& defaults) {
    LinearPredictor& predictor = spec_->predictors[index];
    const PredictorOutline& outline = coding_->predictors[index];
    const ParameterName& name = outline.name;
    if (outline.parameter == 0)
      assign_thresholds(spec_->responses[outline.response], predictor, name, defaults.intercept);
    const std::optional<Coefficient> uncentred = assign_intercept(predictor, name, defaults.intercept);
    bool has_default = false;
    for (std::size_t place = 0; Coefficient& coefficient : predictor.coefficients) {
      const std::string stem = coefficient.imputed < 0 ? "b" : "bsp";
      PriorRequest request{coefficient.name, classes_of(stem, name), joined({stem, name.prefix()}),
                           reordered_names(coefficient.name, joined({stem, name.prefix()}) + "_")};
      if (coefficient.imputed >= 0)
        std::ranges::move(classes_of("b", name), std::back_inserter(request.classes));
      const ChosenPrior chosen = chooser_.choose(request, defaults.coefficients[place++]);
      coefficient.prior = chooser_.resolve(request, chosen, Domain::real);
      has_default = has_default || chosen.is_default;
    }
    if (uncentred) predictor.coefficients.insert(predictor.coefficients.begin(), *uncentred);
    if (has_default && defaults.overreaches) {
      coding_->simulation_notes.push_back(
          fmt::format("The default priors of the predictor of {} add up to extreme values, so simulations "
                      "may fail. Centre the variables that interact, have powers or have varying slopes, or "
                      "give narrower priors.",
                      name.whole()));
    }
  }

  // A prior under the intercept's printed name makes it the coefficient of a column of ones, which is
  // returned.
  std::optional<Coefficient> assign_intercept(LinearPredictor& predictor, const ParameterName& name,
                                              const DefaultPrior& fallback) {
    if (!predictor.intercept) return std::nullopt;
    const std::string printed = predictor.intercept->name;
    const bool is_at_zero = chooser_.book().find(printed) != nullptr;
    const Names classes = classes_of("Intercept", name);
    const PriorRequest request{is_at_zero ? printed : classes[0], classes, classes[0]};
    const bool matters = has_centred_columns(predictor);
    const std::string_view remark = is_at_zero ? "where the predictors are 0" : kAtMeans;
    const kernels::Parameter prior =
        chooser_.resolve(request, chooser_.choose(request, fallback), Domain::real, matters ? remark : "");
    predictor.intercept->prior = prior;
    if (!is_at_zero || !matters) return std::nullopt;
    predictor.intercept.reset();
    return Coefficient{{printed, prior}, std::vector<double>(spec_->rows, 1)};
  }

  void assign_thresholds(RegressionResponse& response, const LinearPredictor& predictor,
                         const ParameterName& name, const DefaultPrior& fallback) {
    const Names classes = classes_of("Intercept", name);
    const bool is_centred = has_centred_columns(predictor);
    for (int number = 1; NamedPrior& threshold : response.thresholds) {
      const PriorRequest request{fmt::format("{}[{}]", classes[0], number++), classes, classes[0]};
      const Distribution* printed =
          chooser_.book().has(threshold.name) ? chooser_.book().find(threshold.name) : nullptr;
      if (printed != nullptr && is_centred) {
        printed->source.fail(
            0, fmt::format("a threshold's prior applies {}, under the name {}.", kAtMeans, request.name));
      }
      const ChosenPrior chosen =
          printed != nullptr ? ChosenPrior{*printed} : chooser_.choose(request, fallback);
      threshold.prior = chooser_.resolve(request, chosen, Domain::real,
                                         is_centred ? fmt::format("in order; {}", kAtMeans) : "in order");
      if (threshold.prior.is_constant() || std::isfinite(threshold.prior.lower) ||
          std::isfinite(threshold.prior.upper))
        chosen.distribution.source.fail(0, "a constant or bounded prior on a threshold is not supported.");
    }
  }

  void assign_sd(GroupEffect& effect, const std::string& group, const DefaultPrior& fallback) {
    const ParameterName& name = coding_->predictors[effect.predictor].name;
    PriorRequest request{effect.sd.name, {}, joined({"sd", name.prefix()})};
    for (const std::string& scope : scopes_of(name))
      request.classes.push_back("sd_" + group + (scope.empty() ? "" : "__" + scope));
    for (std::string& wider : classes_of("sd", name)) {
      const auto is_its_class = [&](const TermOutline& term) {
        return "sd_" + coding_->group_of(term.parts[0]).grouping.name == wider;
      };
      if (std::ranges::none_of(coding_->terms, is_its_class)) request.classes.push_back(std::move(wider));
    }
    effect.sd.prior = chooser_.resolve(request, chooser_.choose(request, fallback), Domain::sd);
  }

  void assign_correlations(GroupTerm& term, const std::string& group) {
    if (term.correlation_names.empty()) return;
    const PriorRequest request{"cor_" + group, {"cor"}, "cor"};
    const Distribution* own = nullptr;
    for (const std::string& name : term.correlation_names) {
      if (!chooser_.book().has(name)) continue;
      own = chooser_.book().find(name);
      if (term.correlation_names.size() > 1)
        own->source.fail(
            0, fmt::format("the correlations of {} have one prior together, under {}.", group, request.name));
    }
    if (own == nullptr && !correlations_.contains(group)) {
      chooser_.record(request, correlations_[group] = chooser_.choose(request, std::string("lkj(2)")));
    }
    if (own != nullptr) chooser_.record({term.correlation_names[0], {}, "cor"}, {*own});
    const Distribution& prior = own != nullptr ? *own : correlations_.at(group).distribution;
    if (prior.family != "lkj" || prior.arguments.size() != 1 || prior.arguments[0] <= 0 ||
        !prior.suffix.empty())
      prior.source.fail(
          0, "the prior of a group's correlations is lkj(eta), with eta positive. For none, write (x || g).");
    term.lkj_shape = prior.arguments[0];
  }

  void assign_family(int index) {
    RegressionResponse& response = spec_->responses[index];
    const ResponseOutline& outline = coding_->responses[index];
    for (int number = 0; number < std::ssize(response.components); ++number) {
      Component& component = response.components[number];
      for (int place = 1; place < std::ssize(component.parameters); ++place) {
        NamedPrior& unknown = component.parameters[place].unknown;
        if (!unknown.name.empty()) unknown.prior = family_prior(index, number, place);
      }
    }
    if (outline.family.is_mixture()) assign_shares(response, outline);
    if (outline.family.is_mixture()) check_order(response, outline.family);
  }

  kernels::Parameter family_prior(int response, int component, int place) {
    const ResponseOutline& outline = coding_->responses[response];
    const kernels::FamilyParameter& parameter = outline.family.components[component].info().parameters[place];
    const std::string kind(parameter.name);
    const ParameterName name{kind, kind + (outline.family.is_mixture() ? std::to_string(component + 1) : ""),
                             outline.name};
    const PriorRequest request{name.whole(), scopes_of(name), kind};
    ChosenPrior chosen;
    if (const auto fixed = outline.parameters.find(name.own); fixed != outline.parameters.end()) {
      chosen.distribution = {"constant", {fixed->second.constant.value_or(0)}, "", fixed->second.source};
    } else {
      chosen = chooser_.choose(request, response_scales(response, component).prior(place));
    }
    if (kind == "sigma") return chooser_.resolve(request, chosen, Domain::sd);
    if (parameter.scale == WorkingScale::real) return chooser_.resolve(request, chosen, Domain::real);
    if (parameter.scale == WorkingScale::logit)
      return chooser_.resolve(request, chosen, Domain::real, {}, {0, 1});
    const bool exceeds_one =
        parameter.link == kernels::LinkFunction::logm1 && chosen.distribution.family != "constant";
    return chooser_.resolve(request, chosen, Domain::positive, {}, {.lower = exceeds_one ? 1.0 : 0.0});
  }

  void assign_shares(RegressionResponse& response, const ResponseOutline& outline) {
    if (outline.parameters.contains("theta1") || outline.parameters.contains("theta2")) return;
    const std::size_t count = response.components.size();
    const PriorRequest request{joined({"theta", outline.name}), {"theta"}, "theta"};
    const ChosenPrior chosen =
        chooser_.choose(request, fmt::format("dirichlet({})", fmt::join(std::vector(count, 4), ", ")));
    const std::vector<double>& weights = chosen.distribution.arguments;
    if (chosen.distribution.family != "dirichlet" || !chosen.distribution.suffix.empty() ||
        (weights.size() != 1 && weights.size() != count) || std::ranges::min(weights) < 0.01) {
      chosen.distribution.source.fail(
          0, fmt::format("the prior of {} is dirichlet() of one number or of {}, each at least 0.01.",
                         request.name, count));
    }
    chooser_.record(request, chosen);
    for (std::size_t index = 0; index < count; ++index) {
      response.components[index].share.unknown.prior =
          kernels::make_parameter("gamma", std::array{weights[index % weights.size()], 1.0});
    }
  }

  void check_order(const RegressionResponse& response, const FamilyChoice& family) const {
    for (const Component& component : response.components) {
      const std::optional<NamedPrior>& intercept =
          spec_->predictors[component.parameters[0].predictor].intercept;
      if (!response.ordered_components || (intercept && !intercept->prior.is_constant())) continue;
      family.source.fail(
          0,
          "the components are told apart by the order of their intercepts, so each needs a free one, "
          "with its prior under Intercept_mu1 and so on. If the priors tell them apart, add order = 'none'.");
    }
  }

  RegressionSpec* spec_;
  const SpecScales* scales_;
  RegressionCoding* coding_;
  Model* model_;
  PriorChooser chooser_;
  std::map<std::pair<int, int>, ResponseScales> response_scales_;
  std::map<std::string, ChosenPrior> correlations_;  // by group
};

}  // namespace

void assign_priors(RegressionSpec& spec, const SpecScales& scales, RegressionCoding& coding, Model& model) {
  PriorAssigner(spec, scales, coding, model).run();
}

}  // namespace calibrant
