// From a quantity's draws to its line in a report.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/predictions.hpp"

namespace calibrant {

// Every figure is NaN if a draw is.
Prediction summarise_prediction(int unit, std::span<const double> draws);

// Of an ordered response that has these probabilities. Its mean and SD are left to whoever knows the codes.
Prediction summarise_shares(int unit, std::vector<double> shares);

}  // namespace calibrant
