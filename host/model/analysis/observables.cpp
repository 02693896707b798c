#include "host/model/analysis/observables.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

// One level's reduced form, with its derivative as the cells move.
class MovingForm {
 public:
  MovingForm(const Equations& equations, const ReducedForm& form, std::span<const Dual> cells)
      : form_(&form),
        first_given_(equations.spec().first_covariate()),
        size_(form.means.rows()),
        means_(size_),
        effects_(size_, size_ - first_given_),
        half_covariance_(size_, size_) {
    for (const int index : equations.cells()) {
      if (cells[index].slope != 0) move(equations.spec().cells[index], cells[index].slope);
    }
  }

  [[nodiscard]] Dual mean(int variable) const { return {form_->means(variable, 0), means_[variable]}; }
  [[nodiscard]] Dual effect(int variable, int given) const {
    return {form_->effects(variable, given), effects_(variable, given - first_given_)};
  }
  [[nodiscard]] Dual covariance(int first, int second) const {
    return {form_->covariance(first, second),
            half_covariance_(first, second) + half_covariance_(second, first)};
  }

 private:
  void move(const SemCell& cell, double slope) {
    if (cell.role == SemRole::threshold) return;
    const int source = cell.is_path() ? cell.outcome() : cell.left;
    for (int variable = 0; variable < size_; ++variable) {
      const double reach = slope * form_->effects(variable, source);
      if (reach == 0) continue;
      if (cell.is_path()) {
        means_[variable] += reach * form_->means(cell.predictor(), 0);
        add_scaled(effects_.row(variable), reach, form_->effects.row(cell.predictor()).subspan(first_given_));
        add_scaled(half_covariance_.row(variable), reach, form_->covariance.row(cell.predictor()));
      } else if (cell.role == SemRole::intercept) {
        means_[variable] += reach;
      } else {
        const double share = cell.role == SemRole::variance ? 0.5 * reach : reach;
        for (int other = 0; other < size_; ++other)
          half_covariance_(variable, other) += share * form_->effects(other, cell.right);
      }
    }
  }

  const ReducedForm* form_;
  int first_given_;
  int size_;
  std::vector<double> means_;
  Dense effects_;
  Dense half_covariance_;  // with its transpose, the derivative
};

// Scaling continuous responses too, by a constant, keeps the derivatives of one size.
std::vector<Dual> inverse_units(const SemSpec& spec, std::span<const MovingForm> forms) {
  std::vector<Dual> scales;
  for (int response = 0; response < spec.first_factor(); ++response) {
    Dual variance;
    for (const MovingForm& form : forms) variance = variance + form.covariance(response, response);
    const Dual scale = variance.value == 0 ? Dual{1} : power(variance, -0.5);
    scales.push_back(spec.responses[response].categories > 0 ? scale : Dual{scale.value});
  }
  return scales;
}

// The mean at a combination of design points, whose first entry is the intercept's weight.
Dual mean_at(const SemSpec& spec, std::span<const MovingForm> forms, int response,
             std::span<const double> point) {
  Dual mean;
  for (const MovingForm& form : forms) {
    mean = mean + point[0] * form.mean(response);
    for (int axis = 1; axis < std::ssize(point); ++axis)
      mean = mean + point[axis] * form.effect(response, spec.first_covariate() + axis - 1);
  }
  return mean;
}

// What a variable contributes to the cumulants of a product that it is part of.
struct Imprint {
  Dual alignment;  // with the probe
  Dual square;
};

void add_cumulants(std::vector<double>& derivatives, const SemSpec& spec, const MovingForm& form,
                   std::span<const Dual> scales, std::span<const double> probe) {
  const auto over_responses = [&](auto term) {
    Dual sum;
    for (int response = 0; response < spec.first_factor(); ++response)
      sum = sum + probe[response] * (scales[response] * term(response));
    return sum;
  };
  std::vector<Imprint> products;
  const auto imprint = [&](int variable) {
    if (variable >= spec.first_product()) return products[variable - spec.first_product()];
    Dual shift;
    for (int covariate = spec.first_covariate(); covariate < spec.first_product(); ++covariate)
      shift = shift + probe[covariate] * form.effect(variable, covariate);
    return Imprint{shift + over_responses([&](int response) { return form.covariance(variable, response); }),
                   shift * shift + form.covariance(variable, variable)};
  };
  for (const SemProduct& product : spec.products) {
    const int variable = spec.first_product() + static_cast<int>(products.size());
    const Imprint first = imprint(product.first);
    const Imprint second = imprint(product.second);
    const Imprint both{first.alignment * second.alignment, first.square * second.square};
    const Dual effect = over_responses([&](int response) { return form.effect(response, variable); });
    derivatives.push_back((effect * both.alignment).slope);
    derivatives.push_back((effect * effect * both.square).slope);
    products.push_back(both);
  }
}

}  // namespace

Observables::Observables(std::span<const Equations> levels, const Coverage& coverage,
                         std::span<const double> values, Noise& noise)
    : levels_(levels), coverage_(&coverage) {
  for (const Equations& equations : levels) forms_.push_back(equations.reduce(values));
  const SemSpec& spec = levels.front().spec();
  if (spec.products.empty()) return;
  // A cumulant is a product of three linear functions of the probe.
  probes_ = Dense(3 * spec.first_product(), spec.first_product());
  for (int probe = 0; probe < probes_.rows(); ++probe) {
    for (int response = 0; response < spec.first_factor(); ++response) {
      const Dense& design = coverage.designs[response];
      if (design.rows() > 0) probes_(probe, response) = noise.normal() / std::sqrt(spec.first_factor());
      for (int point = 0; point < design.rows(); ++point) {
        add_scaled(probes_.row(probe).subspan(spec.first_covariate()),
                   noise.normal() / std::sqrt(spec.first_factor()), design.row(point).subspan(1));
      }
    }
  }
}

bool Observables::moved_by(std::span<const Dual> cells) const {
  return std::ranges::any_of(levels_, [&](const Equations& equations) {
    return std::ranges::any_of(equations.cells(), [&](int cell) { return cells[cell].slope != 0; });
  });
}

std::vector<double> Observables::derivatives(std::span<const Dual> cells) const {
  const SemSpec& spec = levels_.front().spec();
  std::vector<MovingForm> forms;
  forms.reserve(levels_.size());
  for (std::size_t level = 0; level < levels_.size(); ++level)
    forms.emplace_back(levels_[level], forms_[level], cells);
  const std::vector<Dual> scales = inverse_units(spec, forms);

  std::vector<double> derivatives;
  for (int response = 0; response < spec.first_factor(); ++response) {
    const Dense& design = coverage_->designs[response];
    const std::span<const int> thresholds = levels_.front().threshold_cells(response);
    for (int point = 0; point < design.rows(); ++point) {
      const Dual mean = mean_at(spec, forms, response, design.row(point));
      if (thresholds.empty()) derivatives.push_back((scales[response] * mean).slope);
      for (const int cell : thresholds)
        derivatives.push_back((scales[response] * (mean - design(point, 0) * cells[cell])).slope);
    }
  }
  for (const auto [first, second] : coverage_->in_one_row) {
    if (first == second && spec.responses[first].categories > 0) continue;
    Dual covariance;
    for (const MovingForm& form : forms) covariance = covariance + form.covariance(first, second);
    derivatives.push_back((scales[first] * scales[second] * covariance).slope);
  }
  for (const auto [first, second] : coverage_->across_a_cluster)
    derivatives.push_back((scales[first] * scales[second] * forms.back().covariance(first, second)).slope);
  for (int probe = 0; probe < probes_.rows(); ++probe)
    add_cumulants(derivatives, spec, forms.front(), scales, probes_.row(probe));
  return derivatives;
}

}  // namespace calibrant
