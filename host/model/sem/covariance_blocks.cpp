#include "host/model/sem/covariance_blocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/analysis/dense.hpp"
#include "host/model/sem/partition.hpp"

namespace calibrant {
namespace {

constexpr double kRounding = 1e-9;

struct Member {
  int place = 0;
  double sd = 0;  // infinite if it is free
};

// With the others at 0, since that is where sampling starts.
Dense known_correlations(const SemDraft& draft, const std::vector<std::size_t>& pairs,
                         const std::map<int, Member>& members, bool all_fixed) {
  Dense matrix = Dense::identity(static_cast<int>(members.size()));
  for (const std::size_t index : pairs) {
    const Slot& slot = draft.slots[index];
    const Member& left = members.at(slot.cell.left);
    const Member& right = members.at(slot.cell.right);
    const double correlation =
        slot.prior ? draft.constant(slot).value_or(0) : slot.fixed.value_or(0) / (left.sd * right.sd);
    if (std::abs(correlation) > (all_fixed ? 1 + kRounding : 1 - kRounding)) {
      draft.fail(slot,
                 fmt::format("is fixed at a correlation of {:.3g}, which must lie between -1 and 1, and can "
                             "reach them only if every variance and covariance of its block is fixed",
                             correlation));
    }
    matrix(left.place, right.place) = matrix(right.place, left.place) = correlation;
  }
  return matrix;
}

}  // namespace

std::vector<std::vector<std::size_t>> covariance_blocks(const SemDraft& draft) {
  const auto node = [&](const Slot& slot, int variable) {
    return draft.node(draft.block_of(slot), variable);
  };
  Partition joined(draft.nodes());
  std::vector<std::size_t> pairs;
  for (std::size_t index = 0; index < draft.slots.size(); ++index) {
    const Slot& slot = draft.slots[index];
    if (!slot.is(SemRole::covariance) || draft.is_zero(slot)) continue;
    pairs.push_back(index);
    joined.join(node(slot, slot.cell.left), node(slot, slot.cell.right));
  }
  std::map<std::size_t, std::vector<std::size_t>> by_first;
  for (const std::size_t index : pairs)
    by_first[joined.first(node(draft.slots[index], draft.slots[index].cell.left))].push_back(index);
  std::vector<std::vector<std::size_t>> blocks;
  blocks.reserve(by_first.size());
  for (auto& [first, block] : by_first) blocks.push_back(std::move(block));
  return blocks;
}

std::vector<std::map<int, double>> vanishing_sums(const SemDraft& draft, const SlotGraph& graph,
                                                  const std::vector<std::size_t>& pairs) {
  std::map<int, Member> members;
  bool all_fixed = true;
  for (const std::size_t index : pairs) {
    const Slot& slot = draft.slots[index];
    for (const int variable : {slot.cell.left, slot.cell.right}) {
      const std::optional<double> variance =
          draft.constant(*graph.at(draft.block_of(slot), variable).variance);
      members.try_emplace(variable, Member{static_cast<int>(members.size()),
                                           std::sqrt(variance.value_or(kernels::kInfinity))});
      all_fixed = all_fixed && slot.fixed && variance;
    }
  }
  const Dense matrix = known_correlations(draft, pairs, members, all_fixed);
  const Dense root = lower_root(matrix);
  if (std::ranges::all_of(index_range(0, root.rows()), [&](int place) { return root(place, place) > 0; }))
    return {};
  const Dense unexplained = matrix - root * transposed(root);
  if (!all_fixed ||
      std::ranges::any_of(unexplained.cells(), [](double cell) { return std::abs(cell) > kRounding; })) {
    draft.outline.source.fail(
        draft.slots[pairs[0]].offset,
        "the fixed correlations of this block, with its free ones at 0, are not a valid matrix.");
  }
  const Dense combinations = vanishing_combinations(root, kRounding);
  std::vector<std::map<int, double>> sums(combinations.rows());
  for (int row = 0; row < combinations.rows(); ++row) {
    for (const auto& [variable, member] : members) {
      const double weight = combinations(row, member.place);
      if (std::abs(weight) > kRounding) sums[row][variable] = weight / member.sd;
    }
  }
  return sums;
}

}  // namespace calibrant
