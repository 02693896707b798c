// Variables that covariances join, and what constants say of their correlations.
#pragma once

#include <map>
#include <vector>

#include "host/model/sem/draft.hpp"

namespace calibrant {

// The slots of the covariances that are not zero, in sets that join variables.
std::vector<std::vector<std::size_t>> covariance_blocks(const SemDraft& draft);

// The weights, by variable, of each sum of the block's residuals that has no variance. Throws InputError
// unless the fixed correlations are a valid matrix, which may be singular only if the whole block is fixed.
std::vector<std::map<int, double>> vanishing_sums(const SemDraft& draft, const SlotGraph& graph,
                                                  const std::vector<std::size_t>& pairs);

}  // namespace calibrant
