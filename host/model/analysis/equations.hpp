// The equations of one group and level, solved for their variables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/model/analysis/dense.hpp"
#include "host/model/sem/spec.hpp"

namespace calibrant {

// Variables are normal around `means` plus the effects of the covariates and products.
struct ReducedForm {
  Dense effects;  // on each row's variable, of adding 1 to each column's
  Dense means;    // one column
  Dense covariance;
  std::vector<int> given;  // the covariates and products

  // The centres of `variables`, for units that are the columns of `all_variables`.
  [[nodiscard]] Dense expected(std::span<const int> variables, const Dense& all_variables) const;
};

class Equations {
 public:
  // Keeps a reference to `spec`.
  Equations(const SemSpec& spec, int group, int level);

  [[nodiscard]] const SemSpec& spec() const { return *spec_; }
  [[nodiscard]] std::span<const int> cells() const { return cells_; }
  // The cell, or -1.
  [[nodiscard]] int variance_cell(int variable) const { return variance_cells_[variable]; }
  [[nodiscard]] std::span<const int> threshold_cells(int response) const { return thresholds_[response]; }
  [[nodiscard]] int predictors_of(int variable) const { return predictors_[variable]; }
  // Those that have a variance or a predictor here.
  [[nodiscard]] std::vector<int> factors() const;
  // Along paths alone.
  [[nodiscard]] std::vector<bool> reached_from(int variable) const;

  [[nodiscard]] Dense intercepts(std::span<const double> values) const;
  [[nodiscard]] Dense residual_covariance(std::span<const double> values) const;
  // Adds to each row, which is a variable's own part, what its predictors pass on to it.
  [[nodiscard]] Dense propagate(std::span<const double> values, Dense parts) const;
  // The same for the covariance matrix of those parts.
  [[nodiscard]] Dense propagate_covariance(std::span<const double> values, Dense parts) const;
  [[nodiscard]] ReducedForm reduce(std::span<const double> values) const;

 private:
  struct Path {
    int outcome;
    int predictor;
    int cell;
  };

  void order_paths();

  const SemSpec* spec_;
  std::vector<int> cells_;
  std::vector<int> variance_cells_;
  std::vector<int> predictors_;
  std::vector<std::vector<int>> thresholds_;
  std::vector<Path> paths_;
  // Only feedback loops, and what lies between them, need a matrix to be inverted.
  std::vector<Path> before_loops_;
  std::vector<int> looped_;
  std::vector<Path> in_loops_;  // between places in `looped_`
  std::vector<Path> after_loops_;
};

inline int group_of(const SemSpec& spec, int row) {
  return spec.row_groups.empty() ? 0 : spec.row_groups[row];
}
inline std::span<const double> column_of(const SemSpec& spec, int variable) {
  const bool response = variable < spec.first_factor();
  const std::size_t place = response ? variable : variable - spec.first_covariate();
  return std::span(response ? spec.data : spec.covariate_data).subspan(place * spec.rows, spec.rows);
}
// Of a response or a factor.
inline const std::string& variable_name(const SemSpec& spec, int variable) {
  return variable < spec.first_factor() ? spec.responses[variable].name
                                        : spec.factors[variable - spec.first_factor()];
}

// The rows of each cluster.
std::vector<std::vector<int>> cluster_members(const SemSpec& spec);
// A row for each variable and a column for each of `rows`: the data, and zero for factors and products.
Dense variables_in_rows(const SemSpec& spec, std::span<const int> rows);

}  // namespace calibrant
