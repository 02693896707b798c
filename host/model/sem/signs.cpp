// Chooses between factors and their mirror images.
//
// Flipping some factors changes the sign of each cell that has an odd number of them. The flips that the
// model allows therefore solve linear equations modulo 2, and each independent solution needs one held path.
#include <algorithm>
#include <cmath>
#include <iterator>

#include "host/model/sem/default_priors.hpp"
#include "host/model/sem/reversal.hpp"
#include "host/model/sem/steps.hpp"

namespace calibrant {
namespace {

// The factors, as sorted nodes, of which an even number may flip.
using Parity = std::vector<std::size_t>;

Parity combined(const Parity& first, const Parity& second) {
  Parity result;
  std::ranges::set_symmetric_difference(first, second, std::back_inserter(result));
  return result;
}

class SignHolder {
 public:
  explicit SignHolder(SemDraft& draft) : draft_(&draft), graph_(draft), equals_(draft.slots.size()) {
    for (const Slot& slot : draft.slots) ++equals_[slot.holder];
  }

  void hold() && {
    for (const Slot& slot : draft_->slots) add_equations(slot);
    std::vector<Candidate> candidates;
    for (const Slot& slot : draft_->slots) {
      const Slot& holder = draft_->slots[slot.holder];
      if (!slot.cell.is_path() || !holder.prior || !holder.is_plain() || draft_->constant(slot)) continue;
      const kernels::Parameter& prior = holder.prior->resolved.parameter;
      // The centre and spread are rough, so slight leanings count as none, and similar ones tie.
      const double lean = prior.centre / prior.spread;
      candidates.push_back({&slot, is_main_loading(slot), std::abs(lean) < 0.5 ? 0 : std::round(5 * lean)});
    }
    // The path whose prior is surest of its sign loses least by being held.
    std::ranges::stable_sort(candidates, std::greater{}, [](const Candidate& candidate) {
      return std::pair(candidate.is_main, std::abs(candidate.lean));
    });
    for (const Candidate& candidate : candidates)
      hold_if_needed(*candidate.slot, candidate.lean < 0 ? Domain::negative : Domain::positive);
  }

 private:
  struct Candidate {
    const Slot* slot = nullptr;
    bool is_main = false;
    double lean = 0;  // of its prior, towards positive values
  };

  [[nodiscard]] Parity parity_of(const Slot& slot) const {
    Parity parity;
    for (const int factor : reversing_factors(draft_->spec, slot.cell))
      parity = combined(parity, {draft_->node(draft_->block_of(slot), factor)});
    return parity;
  }

  // False if the equations so far imply this one.
  bool require_even(Parity parity) {
    while (!parity.empty()) {
      const auto [equation, is_new] = equations_.try_emplace(parity.back(), parity);
      if (is_new) return true;
      parity = combined(parity, equation->second);
    }
    return false;
  }

  // Whether changing the sign of any value that the slot can take gives one that it cannot.
  [[nodiscard]] bool has_one_sign(const Slot& slot) const {
    const kernels::Parameter* parameter = draft_->parameter(slot);
    if (parameter == nullptr) return slot.solved ? slot.solved->constant != 0 : slot.fixed != 0.0;
    return parameter->is_constant() || parameter->lower >= 0 || parameter->upper <= 0;
  }

  // A factor's mean says nothing of its sign if every response that it reaches can make up for it.
  [[nodiscard]] bool is_absorbed(const Slot& mean) const {
    std::vector<bool> shifted = graph_.reached_from(draft_->block_of(mean), mean.cell.left);
    for (const Slot& slot : draft_->slots) {
      const bool is_origin = slot.is_plain() && !slot.cell.is_path() && slot.cell.group == mean.cell.group;
      if (is_origin && !draft_->constant(slot) && !slot.solved && equals_[slot.holder] == 1)
        shifted[slot.cell.left] = false;
    }
    return std::count(shifted.begin(), shifted.begin() + draft_->spec.first_factor(), true) == 0;
  }

  void add_equations(const Slot& slot) {
    if (draft_->is_zero(slot)) return;
    const Parity parity = parity_of(slot);
    if (has_one_sign(slot) && !parity.empty() && !(slot.is(SemRole::intercept) && is_absorbed(slot)))
      require_even(parity);
    if (draft_->constant(slot)) return;
    require_even(combined(parity, parity_of(draft_->slots[slot.holder])));
    if (!slot.solved) return;
    for (const auto& [term, weight] : slot.solved->weights)
      require_even(combined(parity, parity_of(draft_->slots[term])));
  }

  // Not a cross-loading that its prior keeps small.
  [[nodiscard]] bool is_main_loading(const Slot& slot) const {
    constexpr double kSmall = 0.25;
    if (!slot.is(SemRole::loading)) return false;
    return std::ranges::none_of(
        graph_.at(draft_->block_of(slot), slot.cell.right).incoming, [&](const Slot* other) {
          return other->is(SemRole::loading) && reach(*draft_, slot) < kSmall * reach(*draft_, *other);
        });
  }

  void hold_if_needed(const Slot& slot, Domain side) {
    Slot& holder = draft_->slots[slot.holder];
    if (!holder.prior || !require_even(parity_of(slot))) return;
    assign_prior(holder, *holder.prior, side);
    holder.prior->resolved.add_remark(side == Domain::positive ? "held positive, to fix the factor's sign"
                                                               : "held negative, to fix the factor's sign");
  }

  SemDraft* draft_;
  SlotGraph graph_;
  std::vector<int> equals_;                  // by holder, the size of its set
  std::map<std::size_t, Parity> equations_;  // by their last factor
};

}  // namespace

void hold_signs(SemDraft& draft) { SignHolder(draft).hold(); }

}  // namespace calibrant
