#include "host/model/sem/modifiers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

using Kind = Expression::Kind;

class ModifierReader {
 public:
  ModifierReader(const SemDraft& draft, Slot& slot)
      : draft_(&draft), source_(&draft.outline.source), slot_(&slot) {}

  void apply(const std::vector<Expression>& modifiers) && {
    for (const Expression& modifier : modifiers) apply_one(modifier);
    if (product_) fix_slot(*draft_, *slot_, *product_);
  }

 private:
  void apply_one(const Expression& written) {
    const bool is_vector = written.is(Kind::call, "c");
    const Expression& modifier = is_vector ? for_group(written) : written;
    if (const std::optional<double> value = evaluate(modifier)) {
      product_ = product_.value_or(1) * *value;
    } else if (modifier.is(Kind::name, "NA")) {
      slot_->freed = true;
    } else if (modifier.kind == Kind::name || modifier.kind == Kind::string) {
      slot_->labels.push_back({modifier.text, modifier.offset});
    } else if (modifier.kind != Kind::call || !apply_call(modifier)) {
      refuse(modifier);
    }
    // c(1, v) fixes the parameter in one group, and so says that it is free in the other.
    const auto is_number = [](const Expression& element) { return evaluate(element).has_value(); };
    if (is_vector && !is_number(modifier) && std::ranges::any_of(written.operands, is_number))
      slot_->freed = true;
  }

  [[noreturn]] void refuse(const Expression& modifier) const {
    source_->fail(
        modifier.offset,
        fmt::format("the modifier {} is not supported. A modifier is a number, NA, a label, equal(\"...\"), "
                    "prior(\"...\"), start(number), lower(number), upper(number), or c() of these.",
                    modifier.quoted(*source_)));
  }

  // The argument of a call that is meant for the slot's group.
  [[nodiscard]] const Expression& for_group(const Expression& call) const {
    const std::vector<Expression>& elements = call.operands;
    if (elements.size() == 1) return elements[0].is(Kind::call, "c") ? for_group(elements[0]) : elements[0];
    const int groups = draft_->outline.group_headings.empty() ? draft_->spec.groups : 1;
    if (std::ssize(elements) != groups) {
      source_->fail(call.offset,
                    fmt::format("{} has {} values, but the statement is for {} group{}.",
                                call.quoted(*source_), elements.size(), groups, groups == 1 ? "" : "s"));
    }
    return elements[slot_->cell.group];
  }

  bool apply_call(const Expression& call) {
    const bool takes_text = call.text == "label" || call.text == "equal" || call.text == "prior";
    if (!takes_text && call.text != "start" && call.text != "lower" && call.text != "upper") return false;
    const Expression& argument = for_group(call);
    const std::optional<double> number = evaluate(argument);
    if (argument.is(Kind::name, "NA")) return true;
    if (takes_text ? argument.kind != Kind::string : !number || std::isnan(*number)) return false;
    if (call.text == "label") slot_->labels.push_back({argument.text, call.offset});
    if (call.text == "equal") slot_->equal_to.push_back({argument.text, call.offset});
    if (call.text == "prior") take_prior({argument.text, source_->place(call.offset) + ", within prior()"});
    if (call.text == "start") slot_->cell.start = number;
    if (call.text == "lower") slot_->bounds.lower = number.value_or(0);
    if (call.text == "upper") slot_->bounds.upper = number.value_or(0);
    return std::isfinite(slot_->cell.start.value_or(0));
  }

  void take_prior(const SourceText& text) {
    const Distribution prior = parse_distribution(text);
    if (slot_->given_prior && slot_->given_prior->text() != prior.text())
      draft_->fail(*slot_, "has two different priors");
    slot_->given_prior = prior;
  }

  const SemDraft* draft_;
  const SourceText* source_;
  Slot* slot_;
  std::optional<double> product_;  // of the numbers among the modifiers
};

}  // namespace

void apply_modifiers(const SemDraft& draft, const Relation& relation, Slot& slot) {
  slot.stated = true;
  slot.offset = relation.right_offset;
  ModifierReader(draft, slot).apply(relation.modifiers);
  if (slot.freed && slot.fixed) draft.fail(slot, "is both fixed and freed with NA");
}

void fix_slot(const SemDraft& draft, Slot& slot, double value) {
  if (!std::isfinite(value)) draft.fail(slot, "is fixed at a value that is not finite");
  if (slot.fixed.value_or(value) != value) draft.fail(slot, "is fixed at two different values");
  if (slot.is(SemRole::variance) && value < 0) draft.fail(slot, "is fixed below 0");
  slot.fixed = value;
}

}  // namespace calibrant
