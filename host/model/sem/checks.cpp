// Refuses the structures under which data have no density.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/sem/covariance_blocks.hpp"
#include "host/model/sem/steps.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

class StructureChecker {
 public:
  explicit StructureChecker(const SemDraft& draft)
      : draft_(&draft), graph_(draft), covariances_(covariance_blocks(draft)) {}

  void check() const {
    for (int block = 0; block < std::ssize(draft_->blocks); ++block) {
      check_products(block);
      check_loops(block);
      check_exact_variables(block);
    }
    check_thresholds();
  }

 private:
  [[noreturn]] void fail(int variable, std::string_view cause) const {
    const Mention& mention = draft_->variables[variable];
    draft_->outline.source.fail(mention.offset, fmt::format("{} {}.", in_quotes(mention.name), cause));
  }

  // A value that the slot can take, and that stands in no special relation to those of the others.
  [[nodiscard]] double typical(const Slot& slot) const {
    if (const std::optional<double> constant = draft_->constant(slot)) return *constant;
    if (!slot.solved) return 0.5 + (0.3 * std::sin(std::pow(static_cast<double>(slot.holder) + 1, 2)));
    double value = slot.solved->constant;
    for (const auto& [term, weight] : slot.solved->weights) value += weight * typical(draft_->slots[term]);
    return value;
  }

  // A variable less its paths, which is its residual, in the variables that are `kept`.
  [[nodiscard]] LinearForm residual(int block, int variable, const auto& kept) const {
    LinearForm form;
    if (kept(variable)) form.weights[variable] = 1;
    for (const Slot* path : graph_.at(block, variable).incoming) {
      const int predictor = path->cell.predictor();
      if (predictor < draft_->spec.first_covariate() && kept(predictor) && typical(*path) != 0)
        form.weights[predictor] = -typical(*path);
    }
    return form;
  }

  void check_products(int block) const {
    for (int product = draft_->spec.first_product(); product < draft_->spec.variables(); ++product) {
      if (graph_.reached_from(block, product)[product])
        fail(product,
             "leads back to one of its own variables, and an interaction in a loop is not supported");
    }
  }

  void check_loops(int block) const {
    // Only a variable with paths both in and out can be in a loop.
    const auto is_inner = [&](int variable) {
      const SlotGraph::Node& node = graph_.at(block, variable);
      return !node.incoming.empty() && !node.outgoing.empty();
    };
    LinearSystem system;
    for (int variable = 0; variable < draft_->spec.first_covariate(); ++variable) {
      if (is_inner(variable) && !system.add_if_independent(residual(block, variable, is_inner)))
        fail(variable, "is in a loop of fixed paths that has no solution");
    }
  }

  // The responses and multiplied factors are singular if the zero residuals give an equation in them alone.
  void check_exact_variables(int block) const {
    const bool is_between = block % draft_->outline.levels == 1;
    std::vector<bool> needed(draft_->variables.size());
    for (int response = 0; draft_->is_response(response); ++response)
      needed[response] = !is_between || graph_.at(block - 1, response).variance == nullptr;
    for (const SemProduct& product : draft_->spec.products)
      needed[product.first] = needed[product.second] = true;
    const auto is_hidden = [&](int variable) { return !needed[variable]; };
    LinearSystem system;
    for (const bool is_needed : {false, true}) {
      for (int variable = 0; variable < draft_->spec.first_covariate(); ++variable) {
        const Slot* variance = graph_.at(block, variable).variance;
        if (needed[variable] != is_needed || variance == nullptr || !draft_->is_zero(*variance)) continue;
        if (system.add_if_independent(residual(block, variable, is_hidden))) continue;
        fail(variable, draft_->spec.products.empty() ? "has no residual variance and no factor to itself, so "
                                                       "the model's covariance matrix is singular"
                                                     : "has no residual variance and no factor to itself, so "
                                                       "the responses and the multiplied factors have a "
                                                       "singular covariance matrix. In place of a factor "
                                                       "with one exact indicator, multiply the indicator");
      }
    }
    check_exact_sums(block, is_hidden, system);
  }

  // Perfectly correlated residuals give further equations.
  void check_exact_sums(int block, const auto& is_hidden, LinearSystem& system) const {
    for (const std::vector<std::size_t>& pairs : covariances_) {
      const Slot& first = draft_->slots[pairs.front()];
      if (draft_->block_of(first) != block) continue;
      for (const std::map<int, double>& sum : vanishing_sums(*draft_, graph_, pairs)) {
        LinearForm form;
        for (const auto& [variable, weight] : sum) form.add(residual(block, variable, is_hidden), weight);
        if (!system.add_if_independent(form))
          draft_->fail(first,
                       "is in a block of perfectly correlated variables that makes the covariance matrix of "
                       "the responses, or of multiplied factors, singular");
      }
    }
  }

  void check_thresholds() const {
    double floor = -kernels::kInfinity;  // the item's last fixed threshold
    std::set<std::size_t> holders;
    for (const Slot& slot : draft_->slots) {
      if (!slot.is(SemRole::threshold)) continue;
      if (slot.cell.right == 0) {
        floor = -kernels::kInfinity;
        holders.clear();
      }
      const std::optional<double> value = draft_->constant(slot);
      if (!holders.insert(slot.holder).second || value.value_or(kernels::kInfinity) <= floor)
        draft_->fail(slot, "is held at or below an earlier threshold, but thresholds must increase");
      floor = value.value_or(floor);
    }
  }

  const SemDraft* draft_;
  SlotGraph graph_;
  std::vector<std::vector<std::size_t>> covariances_;
};

}  // namespace

void check_structure(const SemDraft& draft) { StructureChecker(draft).check(); }

}  // namespace calibrant
