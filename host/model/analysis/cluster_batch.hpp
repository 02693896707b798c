// The second level of clusters that share a group and the patterns of their rows.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/conditional.hpp"
#include "host/model/analysis/equations.hpp"

namespace calibrant {

class ClusterBatch {
 public:
  // `members` lists each cluster's rows. All observe the same of the responses that have no first level.
  ClusterBatch(const Equations& within, const Equations& between, std::span<const std::vector<int>> members);

  // What `draw` gives: the clusters' parts of all the responses, and then the factors.
  [[nodiscard]] std::span<const int> unknown() const { return unknown_; }
  // `precision` and `pulls` are the rows' evidence, summed over a cluster. `pulls` has a column for each.
  Drawn draw(const ReducedForm& form, const Dense& precision, const Dense& pulls, Noise& noise) const;

 private:
  std::vector<int> responses_;
  std::vector<int> known_;  // the responses that are observed and have no first level
  std::vector<int> unknown_;
  Dense variables_;  // a column for each cluster
};

// Of the responses that have no first level, those that some row of the cluster observes, each with that row.
std::vector<std::pair<int, int>> observed_between(const Equations& within, std::span<const int> rows);

}  // namespace calibrant
