#include "host/model/regression/components.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/support/text.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

using kernels::FamilyKind;

class ComponentBuilder {
 public:
  ComponentBuilder(RegressionCoding& coding, int index)
      : coding_(&coding), index_(index), outline_(&coding.responses[index]) {}

  void build(RegressionResponse& response) && {
    const FamilyChoice& family = outline_->family;
    for (const ComponentChoice& choice : family.components) {
      const int number = static_cast<int>(response.components.size());
      Component& component = response.components.emplace_back();
      component.family = choice.family;
      component.share.unknown.prior = kernels::constant_parameter(1);
      component.parameters = choice.info().traits.kind == FamilyKind::categorical
                                 ? categories(choice)
                                 : parameters(choice, number);
    }
    response.ordered_components = family.ordered;
    if (family.is_mixture()) add_shares(response);
    if (family.info().traits.kind == FamilyKind::cumulative) add_thresholds(response);
    check_all_used();
  }

 private:
  [[nodiscard]] const Formula* own_formula(const std::string& name) const {
    const auto found = outline_->parameters.find(name);
    return found == outline_->parameters.end() ? nullptr : &found->second;
  }

  [[noreturn]] static void fail(const Formula& formula, std::string_view cause) {
    formula.source.fail(formula.left.offset, cause);
  }

  DistributionalParameter parameter(const ParameterName& name, int component, int place,
                                    kernels::LinkFunction link) {
    used_.push_back(name.own);
    const Formula* own = own_formula(name.own);
    if (name.kind != "mu" && (own == nullptr || own->constant)) return {.unknown = {name.whole(), {}}};
    const Formula& formula = own == nullptr ? outline_->formula : *own;
    if (formula.constant)
      fail(formula,
           fmt::format("to fix {0}, write {0} ~ 1 and give its intercept a constant prior.", name.own));
    const RightSide& side = formula.right;
    if (!side.population.intercept && side.population.terms.empty() && side.groups.empty() &&
        side.offsets.empty())
      fail(formula, "the formula has no intercept and no other term.");
    uses_main_formula_ = uses_main_formula_ || own == nullptr;
    coding_->predictors.push_back({index_, component, place, name});
    return {.predictor = static_cast<int>(coding_->predictors.size()) - 1, .link = link, .unknown = {}};
  }

  std::vector<DistributionalParameter> parameters(const ComponentChoice& choice, int component) {
    const std::string suffix = outline_->family.is_mixture() ? std::to_string(component + 1) : "";
    const ResponseTerms& terms = outline_->formula.terms;
    std::vector<DistributionalParameter> all;
    for (const kernels::FamilyParameter& each : choice.info().parameters) {
      const std::string kind(each.name);
      const int place = static_cast<int>(all.size());
      all.push_back(parameter({kind, kind + suffix, outline_->name}, component, place, choice.links[place]));
      if (kind == "sigma" && terms.errors && !terms.adds_sigma)
        all.back().unknown = {"", kernels::constant_parameter(0)};
    }
    return all;
  }

  std::vector<DistributionalParameter> categories(const ComponentChoice& choice) {
    std::vector<DistributionalParameter> all;
    for (const std::string& category : std::span(outline_->categories).subspan(1)) {
      const std::string name = "mu" + letters_and_digits(category);
      if (name == "mu" || std::ranges::count(used_, name) > 0) {
        fail(outline_->formula,
             fmt::format(
                 "names keep only a category's letters and digits, which do not set {} apart. Rename it.",
                 in_quotes(category)));
      }
      all.push_back(
          parameter({"mu", name, outline_->name}, 0, static_cast<int>(all.size()), choice.links[0]));
    }
    return all;
  }

  void add_shares(RegressionResponse& response) {
    const int count = static_cast<int>(response.components.size());
    int predicted = 0;
    int fixed = 0;
    const Formula* last = nullptr;
    for (int number = 0; number < count; ++number) {
      const ParameterName name{"theta", fmt::format("theta{}", number + 1), outline_->name};
      DistributionalParameter& share = response.components[number].share;
      share = parameter(name, number, -1, kernels::LinkFunction::log);
      const Formula* own = own_formula(name.own);
      share.unknown.prior = kernels::constant_parameter(own == nullptr ? 1 : own->constant.value_or(1));
      if (own == nullptr) continue;
      last = own;
      ++(own->constant ? fixed : predicted);
      if (share.unknown.prior.centre <= 0) fail(*own, "a component's share must be positive.");
    }
    if (last != nullptr && fixed != count && (predicted != count - 1 || fixed > 0))
      fail(*last, "give a formula to all the shares of a mixture but one, or a constant to all of them.");
    for (Component& component : response.components) {
      if (predicted > 0) component.share.unknown.name.clear();
    }
  }

  void add_thresholds(RegressionResponse& response) const {
    const RightSide& side = outline_->formula.right;
    if (!side.population.intercept || side.intercept_at_zero)
      fail(outline_->formula, "the thresholds of cumulative are its intercepts, and cannot be taken out.");
    for (std::size_t number = 1; number < outline_->categories.size(); ++number)
      response.thresholds.push_back(
          {fmt::format("{}[{}]", joined({"b", outline_->name, "Intercept"}), number), {}});
  }

  void check_all_used() const {
    for (const auto& [name, formula] : outline_->parameters) {
      if (std::ranges::count(used_, name) > 0) continue;
      fail(formula, fmt::format("{} names no category with a predictor; the reference has none.{}",
                                in_quotes(name), suggest_names(name, used_)));
    }
    const RightSide& side = outline_->formula.right;
    if (!uses_main_formula_ &&
        (!side.population.terms.empty() || !side.groups.empty() || !side.offsets.empty()))
      fail(outline_->formula,
           "every mu has its own formula, so these predictors would go unused. Write ~ 1 here.");
  }

  RegressionCoding* coding_;
  int index_;
  const ResponseOutline* outline_;
  std::vector<std::string> used_;
  bool uses_main_formula_ = false;
};

}  // namespace

void add_components(RegressionCoding& coding, int index, RegressionResponse& response) {
  ComponentBuilder(coding, index).build(response);
}

}  // namespace calibrant
