// Chooses between factors and their mirror images.
//
// Flipping some factors changes the sign of each cell that has an odd number of them. The flips that the
// model allows therefore solve linear equations modulo 2, and each independent solution needs one held path.
#include <algorithm>
#include <iterator>

#include "host/model/sem/default_priors.hpp"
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
    // The clearest path is the best to hold, and it is held negative only if every prior expects that.
    for (const bool any_path : {false, true}) {
      for (const Domain side : {Domain::positive, Domain::negative}) {
        for (const Slot& slot : draft_->slots) {
          if (slot.cell.is_path() && (any_path || is_main_loading(slot))) hold_if_needed(slot, side);
        }
      }
    }
  }

 private:
  [[nodiscard]] Parity parity_of(int block, int variable) const {
    if (draft_->is_factor(variable)) return {draft_->node(block, variable)};
    if (!draft_->is_product(variable)) return {};
    const SemProduct& product = draft_->spec.products[variable - draft_->spec.first_product()];
    return combined(parity_of(block, product.first), parity_of(block, product.second));
  }

  [[nodiscard]] Parity parity_of(const Slot& slot) const {
    if (slot.is(SemRole::variance) || slot.is(SemRole::threshold)) return {};
    const Parity left = parity_of(draft_->block_of(slot), slot.cell.left);
    return slot.is(SemRole::intercept) ? left
                                       : combined(left, parity_of(draft_->block_of(slot), slot.cell.right));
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
    if (!holder.prior || !holder.is_plain() || draft_->constant(slot)) return;
    const kernels::Parameter& parameter = holder.prior->resolved.parameter;
    if (side == Domain::positive && parameter.centre < -parameter.spread / 2) return;
    if (!require_even(parity_of(slot))) return;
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
