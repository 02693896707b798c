#include "host/model/analysis/moments.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/model/analysis/product_moments.hpp"

namespace calibrant {
namespace {

Dense covariates_of_units(const SemSpec& spec, int group, int level) {
  if (spec.covariates.empty()) return {0, 1};
  std::vector<int> rows;
  if (level == 0) {
    rows = index_range(0, spec.rows);
  } else {
    for (const std::vector<int>& members : cluster_members(spec)) rows.push_back(members.front());
  }
  std::erase_if(rows, [&](int row) { return group_of(spec, row) != group; });
  Dense covariates(static_cast<int>(spec.covariates.size()), static_cast<int>(rows.size()));
  for (int covariate = 0; covariate < covariates.rows(); ++covariate) {
    const std::span<const double> column = column_of(spec, spec.first_covariate() + covariate);
    std::ranges::transform(rows, covariates.row(covariate).begin(), [&](int row) { return column[row]; });
  }
  return covariates;
}

// Divided by the count, as lavaan's are.
VariableMoments sample_moments(Dense table) {
  Dense means(table.rows(), 1);
  for (int variable = 0; variable < table.rows(); ++variable) {
    const std::span<double> numbers = table.row(variable);
    means(variable, 0) = std::reduce(numbers.begin(), numbers.end()) / table.columns();
    for (double& number : numbers) number -= means(variable, 0);
  }
  Dense covariance = table * transposed(table);
  for (double& cell : covariance.cells()) cell /= table.columns();
  return {std::move(means), std::move(covariance)};
}

}  // namespace

ImpliedMoments::ImpliedMoments(const SemSpec& spec, int group, int level)
    : equations_(spec, group, level),
      covariates_(covariates_of_units(spec, group, level)),
      covariate_moments_(sample_moments(covariates_)) {}

VariableMoments ImpliedMoments::at(std::span<const double> values) const {
  VariableMoments parts{equations_.intercepts(values), equations_.residual_covariance(values)};
  const int first = equations_.spec().first_covariate();
  for (int covariate = 0; covariate < covariates_.rows(); ++covariate) {
    parts.means(first + covariate, 0) = covariate_moments_.means(covariate, 0);
    std::ranges::copy(covariate_moments_.covariance.row(covariate),
                      parts.covariance.row(first + covariate).begin() + first);
  }
  if (!equations_.spec().products.empty()) add_product_moments(parts, equations_, values, covariates_);
  return {equations_.propagate(values, std::move(parts.means)),
          equations_.propagate_covariance(values, std::move(parts.covariance))};
}

}  // namespace calibrant
