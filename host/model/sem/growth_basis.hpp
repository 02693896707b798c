// The size of a factor whose fixed loadings overlap those of others, as an intercept's and a slope's do.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "host/model/sem/draft.hpp"

namespace calibrant {

struct OwnLoadings {
  std::vector<int> indicators;
  // The root mean square of what the other factors' loadings cannot mimic. For a slope, that is the SD of the
  // times; for an intercept, 1 / sqrt(1 + (their mean / their SD)^2).
  double size = 0;
  double share = 0;  // that, over the root mean square of the loadings
  // With the other factors, if those of an orthogonal coding of time were uncorrelated and alike in size.
  std::map<int, double> correlations;
};

// Empty if no other factor overlaps it, or if their loadings are linearly dependent.
std::optional<OwnLoadings> own_loadings(const SemDraft& draft, const SlotGraph& graph, int block, int factor);

}  // namespace calibrant
