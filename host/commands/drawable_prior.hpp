#pragma once

#include "host/model/model.hpp"

namespace calibrant {

// Throws InputError if a prior that is cut to valid matrices and thresholds leaves the simulator so little
// that it mostly gives up. Such a prior can still be fitted.
void require_drawable_prior(const Model& model);

}  // namespace calibrant
