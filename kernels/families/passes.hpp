// Everything that a model calls in the families. No pass waits for the team, or sums across it.
#pragma once

#include "kernels/families/apply_link.hpp"
#include "kernels/families/categorical.hpp"
#include "kernels/families/cumulative.hpp"
#include "kernels/families/density_pass.hpp"
#include "kernels/families/scalars.hpp"
#include "kernels/families/tail_passes.hpp"
