// The exact moments of products, however they are nested.
#pragma once

#include "host/model/analysis/moments.hpp"

namespace calibrant {

// `parts` holds the moments of the residuals and covariates, and gains the products' rows and columns.
// `covariates` has a column for each row of the group, or a single one if there are no covariates.
void add_product_moments(VariableMoments& parts, const Equations& equations, std::span<const double> values,
                         const Dense& covariates);

}  // namespace calibrant
