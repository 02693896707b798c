// Group terms: which formulas share one, and the levels that rows belong to.
#pragma once

#include <string>
#include <vector>

#include "host/model/regression/outline.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

// One for each group in the predictors' formulas, but one in all for those that share an ID. Throws
// InputError.
std::vector<TermOutline> outline_terms(const RegressionCoding& coding);

// Sets the term's levels and memberships. Levels that are not yet in `keys` are added to it. Throws
// InputError.
void assign_levels(const Grouping& grouping, const SourceText& source, Frame& frame,
                   std::vector<std::string>& keys, GroupTerm& term);

}  // namespace calibrant
