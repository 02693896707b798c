#include "host/model/analysis/standardiser.hpp"

#include <cmath>
#include <set>

#include "kernels/models/sem/expression.hpp"

namespace calibrant {
namespace {

// A product's unit is that of its two factors together, so that its path is the standardised variables'.
std::vector<double> units_of(const SemSpec& spec, const Dense& covariance) {
  std::vector<double> units;
  units.reserve(spec.variables());
  for (int variable = 0; variable < spec.first_product(); ++variable)
    units.push_back(std::sqrt(covariance(variable, variable)));
  for (const SemProduct& product : spec.products)
    units.push_back(units[product.first] * units[product.second]);
  return units;
}

}  // namespace

Standardiser::Standardiser(const SemSpec& spec) : spec_(&spec) {
  for (int group = 0; group < spec.groups; ++group) {
    for (int level = 0; level < spec.levels(); ++level) {
      const Equations& equations = moments_.emplace_back(spec, group, level).equations();
      std::set<int> explained;
      for (const int index : equations.cells()) {
        const SemCell& cell = spec.cells[index];
        if (cell.is_path() && !is_background(cell)) explained.insert(cell.outcome());
      }
      for (const int variable : explained) {
        outcomes_.push_back({group, level, variable, equations.variance_cell(variable)});
      }
    }
  }
}

void Standardiser::standardise(std::span<const double> values, std::span<double> out) const {
  std::size_t next_outcome = 0;
  for (const ImpliedMoments& moments : moments_) {
    const Equations& equations = moments.equations();
    const Dense covariance = moments.at(values).covariance;
    const std::vector<double> units = units_of(*spec_, covariance);
    const auto residual_variance = [&](int variable) {
      return equations.variance_cell(variable) < 0 ? 0 : values[equations.variance_cell(variable)];
    };
    const auto divisor = [&](const SemCell& cell) {
      if (cell.is_path()) return units[cell.outcome()] / units[cell.predictor()];
      if (cell.role == SemRole::variance) return covariance(cell.left, cell.left);
      if (cell.role != SemRole::covariance) return units[cell.left];
      return std::sqrt(residual_variance(cell.left) * residual_variance(cell.right));
    };
    for (const int cell : equations.cells())
      out[cell] = values[cell] == 0 ? 0 : values[cell] / divisor(spec_->cells[cell]);
    for (; next_outcome < outcomes_.size(); ++next_outcome) {
      const Outcome& outcome = outcomes_[next_outcome];
      if (&moments != &moments_[outcome.group * spec_->levels() + outcome.level]) break;
      out[values.size() + next_outcome] =
          1 - residual_variance(outcome.variable) / covariance(outcome.variable, outcome.variable);
    }
  }
  std::size_t next_definition = spec_->cells.size();
  for (const SemDefinition& definition : spec_->definitions) {
    out[next_definition++] = kernels::evaluate_expression(
        {definition.expression.data(), std::ssize(definition.expression)}, out.data());
  }
}

}  // namespace calibrant
