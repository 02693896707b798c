#include "host/commands/design_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/priors/book.hpp"
#include "kernels/families/catalogue.hpp"

namespace calibrant {
namespace {

constexpr double kFarthestZero = 10;  // from a predictor's mean, in its SDs

// Under ||, a group's intercept and slope may be in different terms.
bool has_varying_intercept(const RegressionSpec& spec, const GroupEffect& slope) {
  return std::ranges::any_of(spec.terms, [&](const GroupTerm& term) {
    return std::ranges::any_of(term.effects, [&](const GroupEffect& effect) {
      return effect.column.empty() && effect.prefix == slope.prefix;
    });
  });
}

void warn_of_far_slope(RunRecord& record, const RegressionSpec& spec, const GroupEffect& effect) {
  if (effect.column.empty() || !has_varying_intercept(spec, effect)) return;
  const MeanAndSd moments = moments_of(effect.column);
  if (std::abs(moments.mean) <= kFarthestZero * moments.sd) return;
  record.warnings.push_back(
      fmt::format("{0} has a varying slope, but its mean, {1:.4g}, is {2:.0f} SDs from 0, where the varying "
                  "intercept applies. The priors can then pull {3} far too low. Centre {0}.",
                  effect.coefficient, moments.mean, std::abs(moments.mean) / moments.sd, effect.sd.name));
}

// `effect` has a level for each row.
void note_second_residual(RunRecord& record, const RegressionSpec& spec, const GroupEffect& effect) {
  if (!effect.column.empty() || effect.sd.prior.is_constant()) return;
  for (const RegressionResponse& response : spec.responses) {
    for (const Component& component : response.components) {
      if (!kernels::likelihood_families()[component.family].traits.normal ||
          component.parameters[0].predictor != effect.predictor ||
          component.parameters[0].link != kernels::LinkFunction::identity)
        continue;
      const DistributionalParameter& sigma = component.parameters[1];
      if (sigma.predictor >= 0 || sigma.unknown.prior.is_constant()) continue;
      record.notes.push_back(
          fmt::format("Each group has one row, so the data cannot tell {} and {} apart: only their priors "
                      "divide the variance between them. Drop the group term.",
                      effect.sd.name, sigma.unknown.name));
    }
  }
}

}  // namespace

void record_design_faults(RunRecord& record, const RegressionSpec& spec) {
  for (const GroupTerm& term : spec.terms) {
    const bool is_by_row = term.memberships.size() == 1 && std::ssize(term.levels) == spec.rows;
    for (const GroupEffect& effect : term.effects) {
      warn_of_far_slope(record, spec, effect);
      if (is_by_row) note_second_residual(record, spec, effect);
    }
  }
}

}  // namespace calibrant
