// Puts a regression's layout together, and chooses whether its effects are integrated out.
#include <fmt/format.h>

#include <algorithm>

#include "host/model/layout/regression/layout.hpp"
#include "host/support/error.hpp"
#include "kernels/models/regression/rescaling.hpp"

namespace calibrant {
namespace {

// A constant is reported as one only if nothing that varies goes into its value.
void find_constants(RegressionLayout& layout) {
  const kernels::RegressionDesign& design = layout.design;
  std::vector<double>& fixed = layout.model.fixed_values;
  std::vector<bool> constant;
  for (const kernels::Parameter& prior : design.parameters) {
    constant.push_back(prior.is_constant());
    fixed.push_back(prior.centre);
  }
  for (const kernels::PredictorModel& predictor : design.predictors) {
    for (int k = predictor.columns.first; k < predictor.columns.end() && predictor.intercepts.count == 1;
         ++k) {
      if (design.means[k] != 0 && !constant[k]) constant[predictor.intercepts.first] = false;
    }
  }
  kernels::move_intercepts(design, fixed.data(), -1);
  for (const kernels::ResponseModel& response : design.responses)
    kernels::scale_shares(design, response, fixed.data());
  for (std::size_t value = 0; value < fixed.size(); ++value) {
    if (!constant[value]) fixed[value] = 0;
  }
  fixed.resize(design.shape.values);
  std::ranges::stable_sort(layout.reported, {}, [](const auto& entry) { return entry.first; });
  for (auto& [order, quantity] : layout.reported) {
    quantity.constant = constant[quantity.value];
    layout.model.parameters.push_back(std::move(quantity));
  }
}

// Once the rows can be fitted exactly, the density grows without limit as sigma falls to zero.
bool has_mode(const kernels::RegressionDesign& design, bool collapsed) {
  const kernels::ComponentModel& component = design.components[0];
  if (!component.traits.shifts || design.responses[0].errors >= 0) return true;
  const int sigma = design.slot(component, 1).parameter;
  const int within_groups = design.shape.rows - design.effects + std::max(design.terms.count() - 1, 0);
  return sigma < 0 || design.parameters[sigma].is_constant() || (collapsed && within_groups <= 0) ||
         within_groups > design.predictors[0].columns.count;
}

// The metric is dense over the coarser terms, which the finest can stand in for.
kernels::RowRegressionDescription sample_effects(kernels::RegressionDesign design) {
  constexpr int kMostCoupledEffects = 250;
  constexpr std::ptrdiff_t kMostStatistics = 1'000'000'000;
  const std::ptrdiff_t statistics =
      (design.prepared_rows + design.effect_columns.size) * design.stride() + design.squares;
  if (statistics > kMostStatistics) {
    throw InputError(fmt::format("the model needs {} numbers of its data at each step, and the limit is {}.",
                                 statistics, kMostStatistics));
  }
  for (const kernels::TermModel& term : design.terms) {
    if (term.first_value <= kMostCoupledEffects)
      design.shape.coupled_dimension = design.free_parameters + term.first_value;
  }
  design.shape.dimension += design.effects + design.cells;
  design.shape.noise = design.cells;
  design.shape.walks_rows = true;
  return {design};
}

}  // namespace

int RegressionLayout::add_parameter(const NamedPrior& unknown, ReportOrder order, int rank) {
  const int number = static_cast<int>(parameters.size());
  parameters.push_back(unknown.prior);
  if (!unknown.name.empty()) reported.push_back({{order, rank}, {unknown.name, number}});
  return number;
}

int RegressionLayout::add_known(std::span<const double> by_row, double less) {
  if (by_row.empty()) return -1;
  const std::size_t number = known.size() / design.stride();
  for (const double value : by_row) known.push_back(value - less);
  known.resize((number + 1) * design.stride());
  return static_cast<int>(number);
}

CompiledModel compile(const RegressionSpec& spec) {
  CompiledModel model;
  RegressionLayout layout{spec, model};
  kernels::RegressionDesign& design = layout.design;
  design.shape.rows = spec.rows;
  lay_out_responses(layout);
  lay_out_terms(layout);
  design.free_parameters = number_coordinates(layout.parameters);
  design.parameters = keep(model, std::move(layout.parameters));
  design.known = keep(model, std::move(layout.known));
  lay_out_labels(layout);
  design.shape.effects = design.effects + design.gaps.count();
  design.shape.values = design.parameters.count() + design.shape.effects;
  design.shape.dimension = design.shape.coupled_dimension = design.free_parameters;
  for (int value = design.shape.values - design.gaps.count(); std::string& name : layout.cell_names) {
    model.group_effects.push_back({std::move(name), value++});
  }
  find_constants(layout);
  for (const auto* quantities : {&model.parameters, &model.group_effects}) {
    for (const Quantity& quantity : *quantities) model.value_places.emplace(quantity.name, quantity.value);
  }

  model.effects_integrated_out = can_collapse(design);
  design.shape.has_mode = has_mode(design, model.effects_integrated_out);
  if (model.effects_integrated_out) {
    model.description = collapse(design, model);
  } else {
    model.description = sample_effects(design);
  }
  return model;
}

}  // namespace calibrant
