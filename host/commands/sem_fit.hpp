// What `fit` adds for a structural equation model.
#pragma once

#include "host/commands/fit.hpp"

namespace calibrant {

// Lengthens each draw by its standardised values and R-squared, summarises those, and sorts all into
// sections. Warns of a factor whose standardised loadings show both its mirror images.
void add_standardised(FitResult& result, const SemSpec& spec, std::span<const std::string> group_labels,
                      const FitOptions& options);

}  // namespace calibrant
