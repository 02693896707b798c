// What a regression's draws show to be amiss in its model.
#pragma once

#include "host/commands/results.hpp"

namespace calibrant {

// Warns of default priors that bend the fit, and of mixture components that their order cannot label.
void warn_of_posterior(FitResult& result, const Model& model, const RegressionSpec& spec);

}  // namespace calibrant
