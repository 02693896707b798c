// Chooses between a factor and its mirror image.
#include <set>

#include "host/model/factor/slot_priors.hpp"
#include "host/model/sem/partition.hpp"

namespace calibrant {
namespace {

// Whether changing the sign of any value that the parameter can take gives one that it cannot.
bool has_one_sign(const kernels::Parameter& parameter) {
  return parameter.is_constant() ? parameter.centre != 0 : parameter.lower >= 0 || parameter.upper <= 0;
}

// The sets of factors that can flip only together. Index 0 is no factor, and holds those that cannot flip.
Partition flip_sets(const FactorStructure& structure, const std::vector<SlotPrior>& priors) {
  Partition sets(structure.variables.size());
  std::set<int> fixed_intercepts;
  std::set<int> shifted;  // factors that load on an indicator with a fixed intercept
  for (std::size_t index = 0; index < priors.size(); ++index) {
    const Slot& slot = structure.slots[index];
    if (slot.kind == SlotKind::intercept && priors[index].parameter().is_constant())
      fixed_intercepts.insert(slot.left);
  }
  for (std::size_t index = 0; index < priors.size(); ++index) {
    const Slot& slot = structure.slots[index];
    if (!structure.is_factor(slot.left) || slot.kind == SlotKind::variance ||
        priors[index].is_fixed_at_zero())
      continue;
    const bool one_sign = has_one_sign(priors[index].parameter());
    if (slot.kind == SlotKind::covariance) {
      if (one_sign) sets.join(slot.left, slot.right);
      continue;
    }
    if (slot.kind == SlotKind::loading && fixed_intercepts.contains(slot.right)) shifted.insert(slot.left);
    if (one_sign && (slot.kind == SlotKind::loading || shifted.contains(slot.left))) sets.join(slot.left, 0);
    const int partner = structure.slots[slot.tie].left;
    sets.join(slot.left, structure.is_factor(partner) ? partner : 0);
  }
  return sets;
}

}  // namespace

void hold_signs(const FactorStructure& structure, std::vector<SlotPrior>& priors) {
  Partition sets = flip_sets(structure, priors);
  // A loading is held negative only if every prior in its set expects that.
  for (const Domain side : {Domain::positive, Domain::negative}) {
    for (std::size_t index = 0; index < priors.size(); ++index) {
      const Slot& slot = structure.slots[index];
      const std::optional<Distribution>& written = priors[index].written;
      const kernels::Parameter parameter = priors[index].parameter();
      if (slot.kind != SlotKind::loading || !written || parameter.is_constant() || sets.first(slot.left) == 0)
        continue;
      if (side == Domain::positive && parameter.centre < -parameter.spread / 2) continue;
      ResolvedPrior held = resolve_prior(*written, side, slot.name);
      held.add_remark(side == Domain::positive ? "held positive, to fix the factor's sign"
                                               : "held negative, to fix the factor's sign");
      for (std::size_t member = 0; member < priors.size(); ++member) {
        if (structure.slots[member].tie == slot.tie) priors[member].resolved = held;
      }
      sets.join(slot.left, 0);
    }
  }
}

}  // namespace calibrant
