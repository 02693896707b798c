// Writes the slots as the spec's cells, parameters and LKJ blocks.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/sem/covariance_blocks.hpp"
#include "host/model/sem/steps.hpp"

namespace calibrant {
namespace {

class CellWriter {
 public:
  explicit CellWriter(SemDraft& draft)
      : draft_(&draft), slots_(draft.slots), cells_(slots_.size(), -1), in_lkj_(slots_.size()) {}

  std::vector<int> write() && {
    int count = 0;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      const Slot& slot = slots_[index];
      if (slot.fixed != 0.0 || slot.is(SemRole::variance) || slot.is(SemRole::threshold))
        cells_[index] = count++;
    }
    for (const std::vector<std::size_t>& pairs : covariance_blocks(*draft_)) add_block(pairs);
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      if (cells_[index] >= 0) add_cell(index);
    }
    return std::move(cells_);
  }

 private:
  void add_block(const std::vector<std::size_t>& pairs) {
    std::set<int> variables;
    std::vector<SlotPrior*> priors;
    bool is_bounded = false;
    for (const std::size_t index : pairs) {
      Slot& slot = slots_[index];
      variables.insert({slot.cell.left, slot.cell.right});
      if (slot.prior) priors.push_back(&*slot.prior);
      is_bounded = is_bounded || std::isfinite(slot.bounds.lower) || std::isfinite(slot.bounds.upper);
    }
    const std::size_t size = variables.size();
    if (size == 2) return;
    const auto joins_lkj = [&](const SlotPrior* prior) {
      const std::string& family = prior->written.family;
      return prior->resolved.distribution == priors[0]->resolved.distribution &&
             (family == "lkj" || (family == "beta" && !prior->is_own));
    };
    if (!is_bounded && 2 * priors.size() == size * (size - 1) && std::ranges::all_of(priors, joins_lkj)) {
      add_lkj(pairs, priors, size);
      return;
    }
    for (const std::size_t index : pairs) {
      std::optional<SlotPrior>& prior = slots_[index].prior;
      if (!prior || prior->resolved.parameter.is_constant()) continue;
      if (prior->written.family == "lkj") {
        draft_->fail(slots_[index],
                     "cannot take lkj, which needs every correlation in its block to be free and to share "
                     "it. Use beta(a, b)");
      }
      prior->resolved.add_remark("cut to valid correlation matrices");
    }
  }

  void add_lkj(const std::vector<std::size_t>& pairs, const std::vector<SlotPrior*>& priors,
               std::size_t size) {
    LkjBlock& block = draft_->spec.lkj_blocks.emplace_back();
    block.shape = priors[0]->resolved.parameter.arguments.first;
    for (const std::size_t index : pairs) {
      block.cells.push_back(cells_[index]);
      in_lkj_[index] = true;
    }
    for (SlotPrior* prior : priors) {
      ResolvedPrior& resolved = prior->resolved;
      resolved.remark = fmt::format("jointly, on the correlations of {} variables", size);
      if (prior->written.family == "beta") resolved.add_remark("from rho = " + resolved.distribution);
      resolved.distribution = fmt::format("lkj({})", block.shape);
    }
  }

  void add_cell(std::size_t index) {
    const Slot& slot = slots_[index];
    SemSpec& spec = draft_->spec;
    SemCell& cell = spec.cells.emplace_back(slot.cell);
    if (!slot.labels.empty()) cell.label = slot.labels.front().name;
    cell.reported = !slot.fixed && !slot.background;
    if (slot.fixed) {
      cell.constant = *slot.fixed;
      cell.start.reset();
    } else if (slot.solved) {
      cell.constant = slot.solved->constant;
      for (const auto& [term, weight] : slot.solved->weights) cell.terms.push_back({cells_[term], weight});
    } else if (slot.holder != index && !slot.can_share(slots_[slot.holder])) {
      cell.terms.push_back({cells_[slot.holder], 1});
    } else if (!in_lkj_[index]) {
      const auto [place, is_new] =
          parameters_.try_emplace(slot.holder, static_cast<int>(spec.parameters.size()));
      if (is_new) spec.parameters.push_back(*draft_->parameter(slot));
      cell.parameter = place->second;
    }
  }

  SemDraft* draft_;
  std::span<Slot> slots_;
  std::vector<int> cells_;  // these two are by slot
  std::vector<bool> in_lkj_;
  std::map<std::size_t, int> parameters_;  // by holder
};

}  // namespace

std::vector<int> write_cells(SemDraft& draft) { return CellWriter(draft).write(); }

}  // namespace calibrant
