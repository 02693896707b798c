#include "host/commands/drawable_prior.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/support/error.hpp"
#include "kernels/engine.hpp"

namespace calibrant {
namespace {

bool may_be_cut(const SemSpec& spec) {
  std::size_t correlations = 0;
  for (const SemCell& cell : spec.cells) {
    const bool is_set = cell.parameter < 0 && (cell.constant != 0 || !cell.terms.empty());
    if (cell.role == SemRole::threshold && cell.parameter < 0) return true;
    if (cell.role == SemRole::covariance && is_set) return true;
    if (cell.role == SemRole::covariance && cell.parameter >= 0) ++correlations;
  }
  return correlations > 1;
}

}  // namespace

void require_drawable_prior(const Model& model) {
  constexpr int kTrials = 8;
  if (!model.sem || !may_be_cut(*model.sem)) return;
  int failures = 0;
  kernels::simulate(model.compiled.description, 0, kTrials, {.device = kernels::Device::cpu, .threads = 1},
                    [&](const kernels::Simulation& simulation) { failures += simulation.usable ? 0 : 1; });
  if (2 * failures <= kTrials) return;
  throw InputError(
      fmt::format("{}: the prior gave no usable model in {} of {} trial simulations. That happens when "
                  "separate priors on "
                  "many correlations almost never make a valid matrix: narrow them, as with rho = \"beta(50, "
                  "50)\", or free a "
                  "whole block, which takes lkj. Fixed or equal covariances and thresholds can rule out most "
                  "of a prior too, "
                  "as can priors so wide that their numbers overflow.",
                  model.frozen.source, failures, kTrials));
}

}  // namespace calibrant
