// Ties equal slots, solves linear constraints, and turns inequalities into bounds.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/sem/expressions.hpp"
#include "host/model/sem/group_equal.hpp"
#include "host/model/sem/modifiers.hpp"
#include "host/model/sem/partition.hpp"
#include "host/model/sem/steps.hpp"

namespace calibrant {
namespace {

struct Constraint {
  const Equation* equation;
  LinearForm difference;  // left less right
};

bool is_equality(const Constraint& constraint) { return constraint.equation->operation == "=="; }

// a == b
bool is_tie(const Constraint& constraint) {
  const auto& [constant, weights] = constraint.difference;
  return is_equality(constraint) && constant == 0 && weights.size() == 2 &&
         weights.begin()->second == -weights.rbegin()->second;
}

class Constrainer {
 public:
  explicit Constrainer(SemDraft& draft) : draft_(&draft), slots_(draft.slots), ties_(slots_.size()) {}

  void apply() && {
    tie_labelled();
    const std::vector<Constraint> constraints = read_constraints();
    for (const Constraint& constraint : constraints) {
      const auto& weights = constraint.difference.weights;
      if (is_tie(constraint)) ties_.join(weights.begin()->first, weights.rbegin()->first);
    }
    choose_holders();
    for (const Constraint& constraint : constraints) {
      if (is_equality(constraint)) solve(constraint);
    }
    for (const auto& [holder, solution] : system_.solutions()) {
      if (solution.weights.empty()) {
        fix_slot(*draft_, slots_[holder], solution.constant);
      } else {
        slots_[holder].solved = solution;
      }
    }
    for (const Constraint& constraint : constraints) {
      if (!is_equality(constraint)) bound(constraint);
    }
    for (Slot& slot : slots_) follow_holder(slot);
  }

 private:
  [[noreturn]] void fail(const Constraint& constraint, std::string_view cause) const {
    draft_->outline.source.fail(constraint.equation->left.offset, cause);
  }

  void tie_labelled() {
    const std::vector<std::size_t> partners = group_partners(*draft_);
    auto& labelled = draft_->labelled;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      ties_.join(index, partners[index]);
      if (!slots_[index].background) labelled.emplace(prior_key(slots_[index].cell.name), index);
    }
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      for (const Mention& label : slots_[index].labels)
        ties_.join(index, labelled.try_emplace(prior_key(label.name), index).first->second);
    }
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      for (const Mention& target : slots_[index].equal_to) ties_.join(index, find_slot(*draft_, target));
    }
  }

  [[nodiscard]] std::vector<Constraint> read_constraints() const {
    const Linearizer linearizer(*draft_);
    std::vector<Constraint> constraints;
    for (const Equation& equation : draft_->outline.equations) {
      if (equation.operation == ":=") continue;
      Constraint& constraint = constraints.emplace_back(Constraint{&equation, {}});
      const std::optional<LinearForm> left = linearizer.read(equation.left);
      const std::optional<LinearForm> right = linearizer.read(equation.right);
      if (!left || !right)
        fail(constraint, fmt::format("a nonlinear constraint ({}) is not supported.", equation.operation));
      double size = std::abs(left->constant) + std::abs(right->constant);
      for (const LinearForm& side : {*left, *right}) {
        for (const auto& [slot, weight] : side.weights) size += std::abs(weight);
      }
      if (!std::isfinite(size)) fail(constraint, "this constraint has a number that is not finite.");
      constraint.difference = *left;
      constraint.difference.add(*right, -1);
    }
    return constraints;
  }

  // A variance cannot copy another cell, so it holds its set. As in lavaan, one fixed slot fixes them all.
  void choose_holders() {
    std::vector<std::size_t> holders(slots_.size());
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      std::size_t& holder = holders[ties_.first(index)];
      if (ties_.first(index) == index ||
          (slots_[index].is(SemRole::variance) && !slots_[holder].is(SemRole::variance)))
        holder = index;
    }
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      Slot& slot = slots_[index];
      slot.holder = holders[ties_.first(index)];
      Slot& holder = slots_[slot.holder];
      if (slot.fixed && holder.fixed && slot.fixed != holder.fixed)
        draft_->fail(slot, fmt::format("is set equal to {}, but they are fixed at different values",
                                       holder.cell.name));
      if (slot.fixed) fix_slot(*draft_, holder, *slot.fixed);
      holder.bounds = {std::max(holder.bounds.lower, slot.bounds.lower),
                       std::min(holder.bounds.upper, slot.bounds.upper)};
    }
  }

  // In the holders that are still free.
  [[nodiscard]] LinearForm reduced(const Constraint& constraint) const {
    LinearForm form{constraint.difference.constant, {}};
    for (const auto& [index, weight] : constraint.difference.weights) {
      const std::size_t holder = slots_[index].holder;
      const std::optional<double> fixed = slots_[holder].fixed;
      form.add(fixed ? LinearForm{*fixed, {}} : LinearForm{0, {{holder, 1}}}, weight);
    }
    return system_.reduced(form);
  }

  // For the label that stands alone on the left, if it can be, and otherwise for the last parameter.
  void solve(const Constraint& constraint) {
    const LinearForm form = reduced(constraint);
    if (form.weights.empty()) {
      if (form.constant != 0)
        fail(constraint, "this constraint contradicts the fixed values or an earlier one.");
      return;
    }
    const Expression& left = constraint.equation->left;
    const auto named = draft_->labelled.find(prior_key(left.kind == Expression::Kind::name ? left.text : ""));
    std::optional<std::size_t> chosen;
    for (const auto& [holder, weight] : form.weights) {
      if (slots_[holder].is(SemRole::variance) && form.weights.size() > 1) continue;
      chosen = holder;
      if (named != draft_->labelled.end() && slots_[named->second].holder == holder) break;
    }
    if (!chosen)
      fail(constraint,
           "a constraint (==) among variances alone is not supported, unless it makes two equal.");
    system_.solve(form, *chosen);
  }

  void bound(const Constraint& constraint) {
    const std::string& operation = constraint.equation->operation;
    const LinearForm form = reduced(constraint);
    const double side = operation.starts_with('>') ? 1 : -1;
    if (form.weights.empty()) {
      if (side * form.constant < 0) fail(constraint, "this constraint contradicts the fixed values.");
      return;
    }
    if (form.weights.size() > 1) {
      fail(constraint, fmt::format("an inequality ({}) between parameters is not supported. One parameter "
                                   "can have a bound, as in a > 0.",
                                   operation));
    }
    const auto [holder, weight] = *form.weights.begin();
    Bounds& bounds = slots_[holder].bounds;
    const double limit = (-form.constant / weight) + 0.0;  // adding 0 turns -0 into 0
    if (side * weight > 0) bounds.lower = std::max(bounds.lower, limit);
    if (side * weight < 0) bounds.upper = std::min(bounds.upper, limit);
  }

  void follow_holder(Slot& slot) const {
    const Slot& holder = slots_[slot.holder];
    slot.fixed = holder.fixed;
    slot.solved = holder.solved;
    const auto [lower, upper] = holder.bounds;
    if (slot.fixed) {
      if (slot.given_prior) draft_->fail(slot, "is fixed, so it takes no prior. Free it with NA*");
      if (*slot.fixed < lower || *slot.fixed > upper) draft_->fail(slot, "is fixed outside its bounds");
      return;
    }
    if (lower >= upper || (slot.is(SemRole::variance) && upper <= 0))
      draft_->fail(slot, "has bounds that leave it no room");
    const auto is_allowed = [&](double limit) {
      if (std::isinf(limit)) return true;
      return !holder.solved && (holder.is_plain() || holder.is(SemRole::variance) ||
                                (holder.is(SemRole::covariance) && limit == 0));
    };
    if (!is_allowed(lower) || !is_allowed(upper)) {
      draft_->fail(slot,
                   "cannot have this bound. A covariance can be bounded only at 0; a threshold after the "
                   "first, or a parameter that a constraint determines, not at all");
    }
  }

  SemDraft* draft_;
  std::span<Slot> slots_;
  Partition ties_;
  LinearSystem system_;
};

}  // namespace

void constrain_slots(SemDraft& draft) { Constrainer(draft).apply(); }

}  // namespace calibrant
