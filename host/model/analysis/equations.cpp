#include "host/model/analysis/equations.hpp"

#include <algorithm>
#include <utility>

namespace calibrant {

Dense ReducedForm::expected(std::span<const int> variables, const Dense& all_variables) const {
  Dense centres = select(effects, variables, given) * select(all_variables, given);
  for (int place = 0; place < centres.rows(); ++place) {
    const double mean = means(variables[place], 0);
    for (double& centre : centres.row(place)) centre += mean;
  }
  return centres;
}

Equations::Equations(const SemSpec& spec, int group, int level)
    : spec_(&spec),
      variance_cells_(spec.variables(), -1),
      predictors_(spec.variables()),
      thresholds_(spec.responses.size()) {
  for (int index = 0; index < std::ssize(spec.cells); ++index) {
    const SemCell& cell = spec.cells[index];
    if (cell.group != group || cell.level != level) continue;
    cells_.push_back(index);
    if (cell.is_path()) {
      paths_.push_back({cell.outcome(), cell.predictor(), index});
      ++predictors_[cell.outcome()];
    } else if (cell.role == SemRole::variance) {
      variance_cells_[cell.left] = index;
    } else if (cell.role == SemRole::threshold) {
      thresholds_[cell.left].resize(spec.responses[cell.left].categories - 1);
      thresholds_[cell.left][cell.right] = index;
    }
  }
  order_paths();
}

void Equations::order_paths() {
  std::vector<Path> left = paths_;
  // Moves to `taken`, wave after wave, the paths whose `end` is no remaining path's `other` end.
  const auto peel = [&](std::vector<Path>& taken, int Path::* end, int Path::* other) {
    for (bool found = true; found;) {
      std::vector<bool> waits(spec_->variables());
      for (const Path& path : left) waits[path.*other] = true;
      const auto ready =
          std::ranges::stable_partition(left, [&](const Path& path) { return waits[path.*end]; });
      found = !ready.empty();
      taken.insert(taken.end(), ready.begin(), ready.end());
      left.erase(ready.begin(), ready.end());
    }
  };
  peel(before_loops_, &Path::predictor, &Path::outcome);
  peel(after_loops_, &Path::outcome, &Path::predictor);
  std::ranges::reverse(after_loops_);
  const auto place_of = [&](int variable) {
    const auto place = std::ranges::find(looped_, variable) - looped_.begin();
    if (place == std::ssize(looped_)) looped_.push_back(variable);
    return static_cast<int>(place);
  };
  for (const Path& path : left)
    in_loops_.push_back({place_of(path.outcome), place_of(path.predictor), path.cell});
}

std::vector<int> Equations::factors() const {
  std::vector<int> present = index_range(spec_->first_factor(), spec_->first_covariate());
  std::erase_if(present, [&](int factor) { return variance_cells_[factor] < 0 && predictors_[factor] == 0; });
  return present;
}

std::vector<bool> Equations::reached_from(int variable) const {
  std::vector<bool> reached(spec_->variables());
  reached[variable] = true;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Path& path : paths_) {
      if (reached[path.predictor] && !reached[path.outcome]) reached[path.outcome] = grew = true;
    }
  }
  return reached;
}

Dense Equations::intercepts(std::span<const double> values) const {
  Dense column(spec_->variables(), 1);
  for (const int index : cells_) {
    const SemCell& cell = spec_->cells[index];
    if (cell.role == SemRole::intercept) column(cell.left, 0) = values[index];
  }
  return column;
}

Dense Equations::residual_covariance(std::span<const double> values) const {
  Dense covariance(spec_->variables(), spec_->variables());
  for (const int index : cells_) {
    const SemCell& cell = spec_->cells[index];
    if (cell.role != SemRole::variance && cell.role != SemRole::covariance) continue;
    covariance(cell.left, cell.right) = covariance(cell.right, cell.left) = values[index];
  }
  return covariance;
}

Dense Equations::propagate(std::span<const double> values, Dense parts) const {
  const auto follow = [&](const std::vector<Path>& paths) {
    for (const Path& path : paths)
      add_scaled(parts.row(path.outcome), values[path.cell], parts.row(path.predictor));
  };
  follow(before_loops_);
  if (!looped_.empty()) {
    Dense system = Dense::identity(static_cast<int>(looped_.size()));
    for (const Path& path : in_loops_) system(path.outcome, path.predictor) -= values[path.cell];
    const Dense solved = solve(system, select(parts, looped_));
    for (int place = 0; place < solved.rows(); ++place)
      std::ranges::copy(solved.row(place), parts.row(looped_[place]).begin());
  }
  follow(after_loops_);
  return parts;
}

Dense Equations::propagate_covariance(std::span<const double> values, Dense parts) const {
  return propagate(values, transposed(propagate(values, std::move(parts))));
}

ReducedForm Equations::reduce(std::span<const double> values) const {
  return {.effects = propagate(values, Dense::identity(spec_->variables())),
          .means = propagate(values, intercepts(values)),
          .covariance = propagate_covariance(values, residual_covariance(values)),
          .given = index_range(spec_->first_covariate(), spec_->variables())};
}

std::vector<std::vector<int>> cluster_members(const SemSpec& spec) {
  std::vector<std::vector<int>> members;
  for (int row = 0; row < std::ssize(spec.row_clusters); ++row) {
    const int cluster = spec.row_clusters[row];
    if (cluster >= std::ssize(members)) members.resize(cluster + 1);
    members[cluster].push_back(row);
  }
  return members;
}

Dense variables_in_rows(const SemSpec& spec, std::span<const int> rows) {
  Dense table(spec.variables(), static_cast<int>(rows.size()));
  for (int variable = 0; variable < spec.first_product(); ++variable) {
    if (variable >= spec.first_factor() && variable < spec.first_covariate()) continue;
    const std::span<const double> column = column_of(spec, variable);
    std::ranges::transform(rows, table.row(variable).begin(), [&](int row) { return column[row]; });
  }
  return table;
}

}  // namespace calibrant
