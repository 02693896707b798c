#include "host/model/sem/draft.hpp"

#include <fmt/format.h>

#include "host/support/error.hpp"

namespace calibrant {

const kernels::Parameter* SemDraft::parameter(const Slot& slot) const {
  const std::optional<SlotPrior>& prior = slots[slot.holder].prior;
  return prior && !slot.fixed ? &prior->resolved.parameter : nullptr;
}

std::optional<double> SemDraft::constant(const Slot& slot) const {
  const kernels::Parameter* own = parameter(slot);
  if (own == nullptr || !own->is_constant()) return slot.fixed;
  const Slot& holder = slots[slot.holder];
  if (holder.is(SemRole::variance)) return own->centre * own->centre;
  return holder.is_plain() || holder.is(SemRole::covariance) ? std::optional(own->centre) : std::nullopt;
}

void SemDraft::fail(const Slot& slot, std::string_view cause) const {
  outline.source.fail(slot.offset, fmt::format("{} {}.", slot.cell.name, cause));
}

void SemDraft::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}.", study().source, cause));
}

SlotGraph::SlotGraph(const SemDraft& draft) : draft_(&draft), nodes_(draft.nodes()) {
  for (const Slot& slot : draft.slots) {
    const auto node = [&](int variable) -> Node& {
      return nodes_[draft.node(draft.block_of(slot), variable)];
    };
    if (slot.is(SemRole::variance)) node(slot.cell.left).variance = &slot;
    if (slot.is(SemRole::intercept)) node(slot.cell.left).intercept = &slot;
    if (!slot.cell.is_path()) continue;
    node(slot.cell.outcome()).incoming.push_back(&slot);
    node(slot.cell.predictor()).outgoing.push_back(&slot);
  }
}

std::vector<bool> SlotGraph::reached_from(int block, int start) const {
  std::vector<bool> reached(draft_->variables.size());
  std::vector<int> waiting{start};
  const auto reach = [&](int variable) {
    if (!reached[variable]) waiting.push_back(variable);
    reached[variable] = true;
  };
  while (!waiting.empty()) {
    const int from = waiting.back();
    waiting.pop_back();
    for (const Slot* path : at(block, from).outgoing) {
      if (!draft_->is_zero(*path)) reach(path->cell.outcome());
    }
    for (int variable = draft_->spec.first_product(); const SemProduct& product : draft_->spec.products) {
      if (product.first == from || product.second == from) reach(variable);
      ++variable;
    }
  }
  return reached;
}

}  // namespace calibrant
