#include "host/model/analysis/unknowns.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

// A prior SD of 0.1 is the custom, and sensitivity analyses go to about a variance of 0.09.
constexpr double kLargestSmallSd = 0.32;

std::vector<double> variable_sizes(const SemSpec& spec) {
  std::vector<double> sizes(spec.first_product(), 1);
  for (int covariate = spec.first_covariate(); covariate < spec.first_product(); ++covariate) {
    const double squares = dot(column_of(spec, covariate), column_of(spec, covariate));
    if (squares > 0) sizes[covariate] = std::sqrt(squares / spec.rows);
  }
  for (const SemProduct& product : spec.products)
    sizes.push_back(sizes[product.first] * sizes[product.second]);
  return sizes;
}

}  // namespace

Unknowns::Unknowns(const SemSpec& spec, std::span<const Equations> equations)
    : spec_(spec),
      equations_(equations),
      unknown_of_cell_(spec.cells.size(), -1),
      sizes_(variable_sizes(spec)) {
  std::vector<int> unknown_of_parameter(spec.parameters.size(), -1);
  for (int index = 0; index < std::ssize(spec.cells); ++index) {
    const SemCell& cell = spec.cells[index];
    if (cell.parameter < 0 || spec.parameters[cell.parameter].is_constant()) continue;
    int& unknown = unknown_of_parameter[cell.parameter];
    if (unknown < 0) {
      const kernels::Parameter& prior = spec.parameters[cell.parameter];
      const bool small = prior.spread < kLargestSmallSd && std::abs(prior.centre) < prior.spread;
      unknown = static_cast<int>(unknowns_.size());
      unknowns_.push_back(
          {.cells = {}, .near_zero = small && (cell.role == SemRole::covariance || is_cross_loading(cell))});
    }
    unknowns_[unknown].cells.push_back(index);
    unknown_of_cell_[index] = unknown;
  }
  for (const LkjBlock& block : spec.lkj_blocks) {
    // The SD in a block of two: it is the shape that shows what the user meant, not the block's size.
    const bool small = 1 / std::sqrt(2 * block.shape + 1) < kLargestSmallSd;
    for (const int cell : block.cells) {
      unknown_of_cell_[cell] = static_cast<int>(unknowns_.size());
      unknowns_.push_back({.cells = {cell}, .near_zero = small});
    }
  }
}

bool Unknowns::is_cross_loading(const SemCell& cell) const {
  return cell.role == SemRole::loading && equations_of(cell).predictors_of(cell.outcome()) > 1;
}

double Unknowns::random_value(const SemCell& cell, Noise& noise) const {
  if (cell.is_path()) {
    const double rivals = equations_of(cell).predictors_of(cell.outcome());
    return noise.signed_between(0.5, 0.95) / (std::sqrt(rivals) * sizes_[cell.predictor()]);
  }
  if (cell.role == SemRole::variance) return noise.between(0.6, 1.2);
  if (cell.role != SemRole::covariance) return noise.signed_between(0.2, 1);
  const auto partners = std::ranges::count_if(equations_of(cell).cells(), [&](int index) {
    const SemCell& other = spec_.cells[index];
    return other.role == SemRole::covariance && (other.left == cell.left || other.right == cell.left);
  });
  return noise.signed_between(0.2, 0.5) / std::sqrt(static_cast<double>(partners));
}

std::vector<double> Unknowns::random_point(Noise& noise) const {
  std::vector<double> point;
  point.reserve(unknowns_.size());
  for (const Unknown& unknown : unknowns_)
    point.push_back(random_value(spec_.cells[unknown.cells.front()], noise));
  return point;
}

Dual Unknowns::cell_at(int index, Evaluation& evaluation) const {
  if (index < 0) return {};
  if (const std::optional<Dual>& known = evaluation.cells[index]) return *known;
  const SemCell& cell = spec_.cells[index];
  const int unknown = unknown_of_cell_[index];
  Dual value{cell.constant};
  if (unknown < 0 && cell.parameter < 0) {
    for (const SemTerm& term : cell.terms) value = value + term.weight * cell_at(term.cell, evaluation);
  } else {
    const Equations& equations = equations_of(cell);
    value = unknown < 0 ? Dual{spec_.parameters[cell.parameter].centre}
                        : Dual{evaluation.point[unknown], unknown == evaluation.moved ? 1.0 : 0.0};
    if (cell.role == SemRole::variance) {
      value = value * value;
    } else if (cell.role == SemRole::covariance) {
      value = value * power(cell_at(equations.variance_cell(cell.left), evaluation) *
                                cell_at(equations.variance_cell(cell.right), evaluation),
                            0.5);
    } else if (cell.role == SemRole::threshold && cell.right > 0) {
      value = cell_at(equations.threshold_cells(cell.left)[cell.right - 1], evaluation) + exponential(value);
    }
  }
  evaluation.cells[index] = value;
  return value;
}

std::vector<Dual> Unknowns::cells_at(std::span<const double> point, int moved) const {
  Evaluation evaluation{point, moved, std::vector<std::optional<Dual>>(spec_.cells.size())};
  std::vector<Dual> cells(spec_.cells.size());
  for (int index = 0; index < std::ssize(cells); ++index) cells[index] = cell_at(index, evaluation);
  return cells;
}

}  // namespace calibrant
