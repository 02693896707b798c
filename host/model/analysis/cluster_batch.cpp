#include "host/model/analysis/cluster_batch.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {

std::vector<std::pair<int, int>> observed_between(const Equations& within, std::span<const int> rows) {
  std::vector<std::pair<int, int>> observed;
  for (int response = 0; response < within.spec().first_factor(); ++response) {
    if (within.variance_cell(response) >= 0) continue;
    const std::span<const double> column = column_of(within.spec(), response);
    const auto row = std::ranges::find_if(rows, [&](int member) { return !std::isnan(column[member]); });
    if (row != rows.end()) observed.emplace_back(response, *row);
  }
  return observed;
}

ClusterBatch::ClusterBatch(const Equations& within, const Equations& between,
                           std::span<const std::vector<int>> members)
    : responses_(index_range(0, between.spec().first_factor())), unknown_(responses_) {
  std::ranges::copy(between.factors(), std::back_inserter(unknown_));
  std::vector<int> first_rows(members.size());
  std::ranges::transform(members, first_rows.begin(), [](const auto& rows) { return rows.front(); });
  variables_ = variables_in_rows(between.spec(), first_rows);
  for (int cluster = 0; cluster < variables_.columns(); ++cluster) {
    for (const auto& [response, row] : observed_between(within, members[cluster])) {
      variables_(response, cluster) = column_of(between.spec(), response)[row];
      if (cluster == 0) known_.push_back(response);
    }
  }
}

// The rows' evidence updates standard normals behind the prior, whose covariance may be singular.
Drawn ClusterBatch::draw(const ReducedForm& form, const Dense& precision, const Dense& pulls,
                         Noise& noise) const {
  const Conditional prior(form.covariance, known_, unknown_);
  const Dense prior_means = form.expected(unknown_, variables_) +
                            prior.gain * (select(variables_, known_) - form.expected(known_, variables_));
  const Dense reach = select(prior.root, responses_);
  const Dense updated =
      lower_root(Dense::identity(reach.columns()) + transposed(reach) * (precision * reach));
  const Dense root = prior.root * transposed(divide_by_root(Dense::identity(updated.rows()), updated));
  const Dense surprise = pulls - precision * select(prior_means, responses_);
  return draw_around(prior_means + root * (transposed(select(root, responses_)) * surprise), root, noise);
}

}  // namespace calibrant
