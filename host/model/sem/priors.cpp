// Gives each free slot its prior: its own, its class's or a default.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/model/sem/default_priors.hpp"
#include "host/model/sem/partition.hpp"
#include "host/model/sem/steps.hpp"

namespace calibrant {
namespace {

constexpr auto kClasses =
    std::to_array<std::string_view>({"nu", "alpha", "lambda", "beta", "theta", "psi", "rho", "tau"});

// By node, whether it is in the structural part of LISREL's matrices, from which blavaan takes its classes:
// a factor, a variable in a regression, or one that covariances join to those.
std::vector<bool> structural_nodes(const SemDraft& draft) {
  const std::size_t structure = draft.nodes();
  Partition parts(structure + 1);
  for (const Slot& slot : draft.slots) {
    if (slot.background || slot.is(SemRole::threshold)) continue;
    const std::size_t left = draft.node(draft.block_of(slot), slot.cell.left);
    const std::size_t right = draft.node(draft.block_of(slot), slot.cell.right);
    if (slot.is(SemRole::regression) || slot.is(SemRole::covariance)) parts.join(left, right);
    if (slot.is(SemRole::regression) || draft.is_factor(slot.cell.left)) parts.join(left, structure);
  }
  std::vector<bool> structural(structure);
  for (std::size_t node = 0; node < structure; ++node)
    structural[node] = parts.first(node) == parts.first(structure);
  return structural;
}

void assign_classes(SemDraft& draft) {
  const std::vector<bool> structural = structural_nodes(draft);
  for (Slot& slot : draft.slots) {
    const bool inside = structural[draft.node(draft.block_of(slot), slot.cell.outcome())];
    if (slot.cell.is_path()) slot.prior_class = inside ? "beta" : "lambda";
    if (slot.is(SemRole::variance)) slot.prior_class = inside ? "psi" : "theta";
    if (slot.is(SemRole::intercept)) slot.prior_class = inside ? "alpha" : "nu";
    if (slot.is(SemRole::covariance)) slot.prior_class = "rho";
    if (slot.is(SemRole::threshold)) slot.prior_class = "tau";
    if (slot.background) slot.prior_class = "background";
  }
}

struct GivenPriors {
  std::vector<const Distribution*> own;
  std::vector<const Distribution*> by_class;
};

void collect(const SemDraft& draft, const Slot& slot, PriorBook& book, GivenPriors& given) {
  const auto add = [&](std::vector<const Distribution*>& list, const std::string& target) {
    if (const Distribution* found = book.find(target)) list.push_back(found);
  };
  if (slot.given_prior) given.own.push_back(&*slot.given_prior);
  add(given.own, slot.cell.name);
  for (const Mention& label : slot.labels) {
    if (std::ranges::count(kClasses, label.name) == 0) {
      add(given.own, label.name);
    } else if (book.has(label.name) && slot.cell.group == 0) {
      draft.note(fmt::format(
          "The prior for {} is for that class. To give one to the parameter with that label, call it {}.",
          label.name, slot.cell.name));
    }
  }
  const Slot& holder = draft.slots[slot.holder];
  if (!slot.background && (&slot == &holder || slot.can_share(holder))) add(given.by_class, slot.prior_class);
}

void take_given(SemDraft& draft, PriorBook& book) {
  std::map<std::size_t, GivenPriors> by_holder;
  for (const Slot& slot : draft.slots) {
    if (!slot.fixed) collect(draft, slot, book, by_holder[slot.holder]);
  }
  for (const auto& [index, priors] : by_holder) {
    Slot& holder = draft.slots[index];
    if (holder.solved && !priors.own.empty()) {
      draft.fail(holder,
                 "follows from a constraint, so it takes no prior. To solve for another parameter, put that "
                 "one alone on the left of ==");
    }
    const auto& given = priors.own.empty() ? priors.by_class : priors.own;
    if (holder.solved || given.empty()) continue;
    for (const Distribution* other : given) {
      if (other == given[0] || other->text() == given[0]->text()) continue;
      other->source.fail(
          0, fmt::format(
                 "{} has two different priors, {} and {}. A parameter, or a set of equal ones, takes one.",
                 holder.cell.name, given[0]->text(), other->text()));
    }
    assign_prior(holder, {*given[0], {}, false, !priors.own.empty()});
  }
}

// What does not vary has no covariances.
void fix_covariances_of_constants(SemDraft& draft) {
  const SlotGraph graph(draft);
  for (const Slot& slot : draft.slots) {
    if (!slot.is(SemRole::covariance) || draft.is_zero(slot)) continue;
    const auto is_constant = [&](int variable) {
      return draft.is_zero(*graph.at(draft.block_of(slot), variable).variance);
    };
    if (!is_constant(slot.cell.left) && !is_constant(slot.cell.right)) continue;
    const auto is_bound_to = [&](const Slot& other) {
      return other.holder == slot.holder ? !other.is(SemRole::covariance)
                                         : other.solved && other.solved->weights.contains(slot.holder);
    };
    if (slot.fixed || slot.solved || std::ranges::any_of(draft.slots, is_bound_to))
      draft.fail(slot, "can only be 0, since one of its variances is 0");
    draft.note(fmt::format("{} is fixed at 0, since one of its variances is 0.", slot.cell.name));
    for (Slot& other : draft.slots) {
      if (other.holder == slot.holder) other.fixed = 0;
    }
  }
}

// One set of class priors often serves several models, as in blavaan, so a spare one is only noted.
void note_spare_classes(const SemDraft& draft, PriorBook& book) {
  for (const std::string_view name : kClasses) {
    const auto is_member = [&](const Slot& slot) { return !slot.fixed && slot.prior_class == name; };
    if (book.find(std::string(name)) != nullptr && std::ranges::none_of(draft.slots, is_member))
      draft.note(fmt::format("The prior for {} is not used: no parameter of that class is free.", name));
  }
}

}  // namespace

void choose_priors(SemDraft& draft, PriorBook& book) {
  assign_classes(draft);
  take_given(draft, book);  // first, since defaults are scaled to the constants among these
  fix_covariances_of_constants(draft);
  note_spare_classes(draft, book);
  book.check_all_found();
  take_default_priors(draft, book);
}

}  // namespace calibrant
