#include "host/model/analysis/row_batch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/model/analysis/row_chain.hpp"

namespace calibrant {

RowBatch::RowBatch(const Equations& equations, std::vector<int> rows)
    : equations_(&equations), rows_(std::move(rows)), variables_(variables_in_rows(equations.spec(), rows_)) {
  const SemSpec& spec = equations.spec();
  std::vector<int> sampled;
  for (int response = 0; response < spec.first_factor(); ++response) {
    if (std::isnan(variables_(response, 0))) {
      unknown_.push_back(response);
      std::ranges::fill(variables_.row(response), 0);
    } else if (spec.responses[response].categories > 0) {
      sampled.push_back(response);
    } else if (spec.levels() == 1 || equations.variance_cell(response) >= 0) {
      known_.push_back(response);
    }
  }
  fixed_ = static_cast<int>(known_.size());
  known_.insert(known_.end(), sampled.begin(), sampled.end());
  for (const SemProduct& product : spec.products) {
    for (const int variable : {product.first, product.second}) {
      if (variable < spec.first_covariate() && std::ranges::count(known_, variable) == 0)
        known_.push_back(variable);
    }
  }
  std::ranges::copy(equations.factors(), std::back_inserter(unknown_));
}

void RowBatch::begin(std::span<const double> values, const ReducedForm& form, Noise& noise) {
  const bool starting = form_ == nullptr;
  values_ = values;
  form_ = &form;
  conditional_ = Conditional(form.covariance, known_, unknown_);
  if (fixed_ < std::ssize(known_) || !equations_->spec().products.empty())
    RowChain(*equations_, values, form, conditional_, known_, fixed_)
        .advance(variables_, rows_, starting, noise);
  deviations_ = select(variables_, known_) - form.expected(known_, variables_);
}

RowBatch::Evidence RowBatch::evidence() const {
  const Dense to_responses = transposed(select(Dense::identity(equations_->spec().first_factor()), known_));
  const Dense weights = to_responses * conditional_.precision();
  return {weights * transposed(to_responses), weights * deviations_};
}

Drawn RowBatch::draw(const Dense* cluster_parts, Noise& noise) const {
  Dense means = form_->expected(unknown_, variables_);
  if (cluster_parts == nullptr) {
    means = conditional_.gain * deviations_ + means;
  } else {
    means = conditional_.gain * (deviations_ - select(*cluster_parts, known_)) + means;
    for (int place = 0; place < means.rows() && unknown_[place] < cluster_parts->rows(); ++place)
      add_scaled(means.row(place), 1, cluster_parts->row(unknown_[place]));
  }
  Drawn drawn = draw_around(std::move(means), conditional_.root, noise);
  cut_into_categories(drawn);
  return drawn;
}

void RowBatch::cut_into_categories(Drawn& drawn) const {
  for (int place = 0; place < std::ssize(unknown_) && unknown_[place] < equations_->spec().first_factor();
       ++place) {
    const std::span<const int> thresholds = equations_->threshold_cells(unknown_[place]);
    if (thresholds.empty()) continue;
    for (double& value : drawn.values.row(place))
      value = static_cast<double>(
          std::ranges::count_if(thresholds, [&](int cell) { return values_[cell] < value; }));
    std::ranges::copy(drawn.values.row(place), drawn.means.row(place).begin());
    drawn.variances[place] = 0;
  }
}

}  // namespace calibrant
