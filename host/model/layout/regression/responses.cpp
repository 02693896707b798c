// Lays out the responses with their families and linear predictors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/model/layout/depth_first.hpp"
#include "host/model/layout/regression/layout.hpp"
#include "kernels/families/catalogue.hpp"

namespace calibrant {
namespace {

static_assert(kMostComponents <= kernels::kMostMixedComponents);

// Each component's family's, then its share.
std::vector<const DistributionalParameter*> parameters_of(const RegressionResponse& response) {
  std::vector<const DistributionalParameter*> found;
  for (const Component& component : response.components) {
    for (const DistributionalParameter& parameter : component.parameters) found.push_back(&parameter);
    if (response.components.size() > 1) found.push_back(&component.share);
  }
  return found;
}

std::vector<int> predictors_first(const RegressionSpec& spec) {
  std::vector<std::vector<int>> needs;
  for (const RegressionResponse& response : spec.responses) {
    needs.emplace_back();
    for (const DistributionalParameter* parameter : parameters_of(response)) {
      if (parameter->predictor < 0) continue;
      for (const Coefficient& coefficient : spec.predictors[parameter->predictor].coefficients) {
        if (coefficient.imputed >= 0) needs.back().push_back(coefficient.imputed);
      }
    }
  }
  DepthFirst search(std::move(needs));
  for (int response = 0; response < std::ssize(spec.responses); ++response) search.visit(response);
  return search.order();
}

// A column that is centred already has a mean of mere rounding error.
double mean_of(std::span<const double> column) {
  const double total = std::reduce(column.begin(), column.end());
  const double size = std::transform_reduce(column.begin(), column.end(), 0.0, std::plus{},
                                            [](double value) { return std::abs(value); });
  return std::abs(total) > 1e-12 * size ? total / static_cast<double>(column.size()) : 0;
}

class ResponseLayout {
 public:
  explicit ResponseLayout(RegressionLayout& layout)
      : layout_(&layout),
        spec_(&layout.spec),
        design_(&layout.design),
        order_(predictors_first(layout.spec)) {}

  void run() && {
    layout_->predictor_places.resize(spec_->predictors.size());
    for (const int index : order_) {
      for (const DistributionalParameter* parameter : parameters_of(spec_->responses[index])) {
        if (parameter->predictor >= 0)
          add_columns(parameter->predictor, !spec_->responses[index].thresholds.empty());
      }
    }
    for (std::size_t index = 0; index < spec_->predictors.size(); ++index) {
      predictors_[layout_->predictor_places[index]].offset =
          layout_->add_known(spec_->predictors[index].offset);
    }
    const std::vector<int> data_columns = write_data();
    for (const int index : order_) add_response(spec_->responses[index], data_columns[index]);
    name_cells();

    CompiledModel& model = layout_->model;
    design_->means = keep(model, std::move(means_));
    design_->column_responses = keep(model, std::move(column_responses_));
    design_->predictors = keep(model, std::move(predictors_));
    design_->responses = keep(model, std::move(responses_));
    design_->components = keep(model, std::move(components_));
    design_->slots = keep(model, std::move(slots_));
    design_->gaps = keep(model, std::move(gaps_));
  }

 private:
  [[nodiscard]] std::vector<int> write_data() const {
    std::vector<double>& data = layout_->model.data;
    std::vector<int> columns;
    for (const RegressionResponse& response : spec_->responses) {
      columns.push_back(static_cast<int>(data.size()) / spec_->rows);
      append(data, response.values);
      if (response.censoring.empty()) continue;
      append(data, response.censoring);
      append(data, response.upper_ends);
    }
    design_->shape.responses = static_cast<int>(data.size()) / spec_->rows;
    return columns;
  }

  void add_columns(int index, bool has_thresholds) {
    const LinearPredictor& predictor = spec_->predictors[index];
    layout_->predictor_places[index] = static_cast<int>(predictors_.size());
    const int first = static_cast<int>(means_.size());
    const auto add = [&](const NamedPrior& unknown, ReportOrder order, std::span<const double> column,
                         double mean, int imputed) {
      layout_->add_parameter(unknown, order, index);
      layout_->add_known(column, mean);
      means_.push_back(mean);
      column_responses_.push_back(
          imputed < 0 ? -1 : static_cast<int>(std::ranges::find(order_, imputed) - order_.begin()));
    };
    if (predictor.intercept)
      add(*predictor.intercept, ReportOrder::intercept, std::vector<double>(spec_->rows, 1), 0, -1);
    for (const Coefficient& coefficient : predictor.coefficients) {
      const bool centred = (predictor.intercept || has_thresholds) && coefficient.imputed < 0;
      add(coefficient, coefficient.imputed < 0 ? ReportOrder::coefficient : ReportOrder::imputed_coefficient,
          coefficient.column, centred ? mean_of(coefficient.column) : 0, coefficient.imputed);
    }
    predictors_.push_back(
        {{first, static_cast<int>(means_.size()) - first}, {first, predictor.intercept ? 1 : 0}});
  }

  int add_slot(const DistributionalParameter& parameter, kernels::WorkingScale scale, ReportOrder order,
               int rank) {
    kernels::FamilySlot slot{.link = parameter.link, .scale = scale};
    if (parameter.predictor >= 0) {
      slot.predictor = layout_->predictor_places[parameter.predictor];
      design_->needs_spares |= !kernels::is_native(slot.link, scale);
    } else {
      slot.parameter = layout_->add_parameter(parameter.unknown, order, rank);
    }
    slots_.push_back(slot);
    return static_cast<int>(slots_.size()) - 1;
  }

  void add_component(const Component& component, bool mixed, int rank) {
    const kernels::FamilyInfo& family = kernels::likelihood_families().at(component.family);
    kernels::ComponentModel added{
        component.family,
        family.traits,
        {static_cast<int>(slots_.size()), static_cast<int>(component.parameters.size())}};
    for (std::size_t index = 0; index < component.parameters.size(); ++index) {
      add_slot(component.parameters[index],
               family.parameters[std::min(index, family.parameters.size() - 1)].scale, ReportOrder::family,
               rank);
    }
    if (mixed) added.share = add_slot(component.share, kernels::WorkingScale::log, ReportOrder::share, rank);
    added.first = design_->prepared_rows++;
    added.second = family.uses_second ? design_->prepared_rows++ : added.first;
    added.constants = design_->prepared_rows++;
    components_.push_back(added);
  }

  void add_thresholds(const RegressionResponse& response, kernels::ResponseModel& added, int rank) {
    added.thresholds = {static_cast<int>(layout_->parameters.size()),
                        static_cast<int>(response.thresholds.size())};
    if (response.thresholds.empty()) return;
    for (const NamedPrior& threshold : response.thresholds)
      layout_->add_parameter(threshold, ReportOrder::intercept, rank);
    const auto form = [](const NamedPrior& of) {
      return std::tuple(of.prior.family, of.prior.arguments.first, of.prior.arguments.second,
                        of.prior.arguments.third);
    };
    added.like_thresholds =
        std::ranges::count(response.thresholds, form(response.thresholds[0]), form) == added.thresholds.count;
    kernels::PredictorModel& predictor = predictors_[slots_.back().predictor];
    predictor.intercepts = added.thresholds;
    predictor.sign = -1;
  }

  void add_gaps(const RegressionResponse& response, kernels::ResponseModel& added) {
    std::vector<int> gaps;
    for (int row = 0; row < spec_->rows; ++row) {
      if (std::isnan(response.values[row])) gaps.push_back(row);
    }
    added.gaps = append(gaps_, gaps);
    if (std::ranges::count(column_responses_, std::ssize(responses_)) == 0) return;
    added.imputed = design_->imputed_responses++;
    design_->cells += added.gaps.count;
  }

  void name_cells() {
    for (const bool imputed : {true, false}) {
      for (std::size_t index = 0; index < responses_.size(); ++index) {
        if ((responses_[index].imputed >= 0) != imputed) continue;
        responses_[index].first_cell =
            append(layout_->cell_names, spec_->responses[order_[index]].imputed_names).first;
      }
    }
  }

  kernels::Bounds take_bounds(bool wanted) {
    if (!wanted) return {};
    design_->prepared_rows += 2;
    return {design_->prepared_rows - 2, design_->prepared_rows - 1};
  }

  void add_response(const RegressionResponse& response, int data_column) {
    const bool mixed = response.components.size() > 1;
    kernels::ResponseModel added;
    added.data_column = data_column;
    added.components = {static_cast<int>(components_.size()), static_cast<int>(response.components.size())};
    for (const Component& component : response.components) add_component(component, mixed, data_column);
    add_thresholds(response, added, response.components[0].parameters[0].predictor);
    add_gaps(response, added);
    added.trials = layout_->add_known(response.trials);
    added.errors = layout_->add_known(response.errors);
    added.weights = layout_->add_known(response.weights);
    added.truncation = {layout_->add_known(response.lower), layout_->add_known(response.upper)};
    added.censoring_rule = {layout_->add_known(response.rule.left), layout_->add_known(response.rule.right)};
    added.censoring_interval = response.rule.interval;
    added.censored = take_bounds(!response.censoring.empty());
    added.truncated = take_bounds(!response.lower.empty());
    const bool bounded = added.censored.lower >= 0 || added.truncated.lower >= 0;
    if (bounded && added.trials >= 0) added.row_trials = design_->prepared_rows++;
    if (bounded || mixed || added.weights >= 0 || added.errors >= 0 || added.gaps.count > 0) {
      added.row_weights = design_->prepared_rows++;
    }
    const kernels::ComponentModel& last = components_.back();
    design_->needs_spares |= added.row_weights >= 0 || last.traits.kind != kernels::FamilyKind::plain;
    if (const int delay = last.traits.delay; delay >= 0 && !mixed) {
      const int parameter = slots_[last.slots.first + delay].parameter;
      if (parameter >= 0 && !layout_->parameters[parameter].is_constant()) added.capped = parameter;
    }
    added.ordered = mixed && response.ordered_components;
    responses_.push_back(added);
  }

  RegressionLayout* layout_;
  const RegressionSpec* spec_;
  kernels::RegressionDesign* design_;
  std::vector<int> order_;
  std::vector<double> means_;
  std::vector<int> column_responses_;
  std::vector<kernels::PredictorModel> predictors_;
  std::vector<kernels::ResponseModel> responses_;
  std::vector<kernels::ComponentModel> components_;
  std::vector<kernels::FamilySlot> slots_;
  std::vector<int> gaps_;
};

}  // namespace

void lay_out_responses(RegressionLayout& layout) { ResponseLayout(layout).run(); }

}  // namespace calibrant
