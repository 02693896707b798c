// Each group's own coefficients: the population's plus the group's effect.
#pragma once

#include <string>
#include <vector>

#include "host/model/analysis/predictions.hpp"
#include "host/model/prediction/posterior.hpp"

namespace calibrant {

// As in the effects' names, without their r_: Subject, Subject__sigma.
std::string group_name(const GroupEffect& effect);

// Those that vary. Under the cumulative family, a varying intercept moves each threshold the other way.
std::vector<GroupCoefficients> group_coefficients(const RegressionSpec& spec, const Posterior& posterior,
                                                  int threads);

}  // namespace calibrant
