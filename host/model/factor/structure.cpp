#include "host/model/factor/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "host/language/lavaan.hpp"
#include "host/model/sem/partition.hpp"
#include "host/study/study.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t kMostVariables = 250;

// A slot while its modifiers are read.
struct Draft {
  Slot slot;
  bool stated = false;
  bool freed = false;
  bool has_start = false;
  std::vector<Mention> labels;
  std::vector<Mention> equal_to;
};

void refuse_unsupported(const SemSyntax& syntax, const SourceText& source) {
  const auto refuse = [&](std::size_t offset, std::string_view what) {
    source.fail(offset, fmt::format("{} is not supported yet.", what));
  };
  for (const BlockHeading& heading : syntax.headings) refuse(heading.offset, "a " + heading.kind + ": block");
  for (const Relation& relation : syntax.relations) {
    if (relation.operation == "~") refuse(relation.left_offset, "a regression (~)");
    if (relation.operation == "|") refuse(relation.left_offset, "a threshold (|)");
    if (relation.operation == "<~") refuse(relation.left_offset, "a composite (<~)");
    if (relation.operation == "~*~") refuse(relation.left_offset, "a scaling factor (~*~)");
    if ((relation.left + relation.right).find(':') != std::string::npos) {
      refuse(relation.left_offset, "an interaction (:)");
    }
  }
  for (const Equation& equation : syntax.equations) {
    refuse(equation.left.offset,
           fmt::format("a {} ({})", equation.operation == ":=" ? "defined parameter" : "constraint",
                       equation.operation));
  }
}

class StructureBuilder {
 public:
  StructureBuilder(const SourceText& source, bool std_lv) : source_(&source), std_lv_(std_lv) {}

  FactorStructure build() && {
    const SemSyntax syntax = parse_lavaan(*source_);
    refuse_unsupported(syntax, *source_);
    number_variables(syntax.relations);
    for (const Relation& relation : syntax.relations) add_relation(relation);
    const int count = static_cast<int>(structure_.variables.size());
    for (int variable = 0; variable < count; ++variable) {
      draft(SlotKind::variance, variable, variable);
      draft(SlotKind::intercept, variable, variable);
      for (int later = variable + 1; structure_.is_factor(variable) && later < count; ++later) {
        draft(SlotKind::covariance, variable, later);
      }
    }
    for (int factor = structure_.observed; factor < count; ++factor) identify(factor);
    std::ranges::stable_sort(drafts_, {}, [](const Draft& entry) {
      const Slot& slot = entry.slot;
      if (slot.kind == SlotKind::loading) return std::tuple(slot.kind, 0, 0);  // as written
      return std::tuple(slot.kind, slot.left, slot.right);
    });
    tie_equal_slots();
    for (Draft& entry : drafts_) structure_.slots.push_back(std::move(entry.slot));
    return std::move(structure_);
  }

 private:
  void number_variables(const std::vector<Relation>& relations) {
    std::vector<Mention> factors;
    const auto has = [](const std::vector<Mention>& list, const std::string& name) {
      return std::ranges::find(list, name, &Mention::name) != list.end();
    };
    const auto add = [&](std::vector<Mention>& list, const std::string& name, std::size_t offset) {
      if (!name.empty() && !has(factors, name) && !has(list, name)) list.push_back({name, offset});
      if (list.size() > kMostVariables) {
        source_->fail(offset,
                      fmt::format("more than the limit of {} indicators or factors.", kMostVariables));
      }
    };
    for (const Relation& relation : relations) {
      if (relation.operation == "=~") add(factors, relation.left, relation.left_offset);
    }
    if (factors.empty()) source_->fail(0, "the model has no factor. Define one, as in f =~ x1 + x2 + x3.");
    std::vector<Mention>& variables = structure_.variables;
    for (const Relation& relation : relations) {
      if (relation.operation != "=~") continue;
      if (has(factors, relation.right)) {
        source_->fail(relation.right_offset,
                      fmt::format("{} is a factor, and a higher-order factor is not supported yet.",
                                  in_quotes(relation.right)));
      }
      add(variables, relation.right, relation.right_offset);
    }
    for (const Relation& relation : relations) {
      add(variables, relation.left, relation.left_offset);
      add(variables, relation.right, relation.right_offset);
    }
    structure_.observed = static_cast<int>(variables.size());
    variables.insert(variables.end(), factors.begin(), factors.end());
  }

  [[nodiscard]] int variable(const std::string& name) const {
    return static_cast<int>(std::ranges::find(structure_.variables, name, &Mention::name) -
                            structure_.variables.begin());
  }

  // Finds or makes the slot. The reference lasts until the next one is made.
  Draft& draft(SlotKind kind, int left, int right) {
    const auto [place, is_new] = places_.try_emplace({kind, left, right}, drafts_.size());
    if (is_new) {
      const Mention& subject = structure_.variables[left];
      const std::string rest = kind == SlotKind::intercept ? "~1"
                                                           : (kind == SlotKind::loading ? "=~" : "~~") +
                                                                 structure_.variables[right].name;
      drafts_.emplace_back().slot = {kind, left, right, subject.name + rest, subject.offset, {}, {}};
    }
    return drafts_[place->second];
  }

  Draft& draft_of(const Relation& relation) {
    const int left = variable(relation.left);
    if (relation.operation == "~1") return draft(SlotKind::intercept, left, left);
    const int right = variable(relation.right);
    if (relation.operation == "=~") return draft(SlotKind::loading, left, right);
    if (structure_.is_factor(left) != structure_.is_factor(right)) {
      source_->fail(relation.left_offset,
                    "a covariance of a factor with an observed variable is not supported yet.");
    }
    return draft(left == right ? SlotKind::variance : SlotKind::covariance, std::min(left, right),
                 std::max(left, right));
  }

  void add_relation(const Relation& relation) {
    Draft& entry = draft_of(relation);
    entry.stated = true;
    entry.slot.offset = relation.right_offset;
    for (const Expression& modifier : relation.modifiers) apply(entry, modifier);
    if (entry.freed && entry.slot.fixed) fail(entry, "is both fixed and freed with NA");
  }

  [[noreturn]] void fail(const Draft& entry, std::string_view cause) const {
    source_->fail(entry.slot.offset, fmt::format("{} {}.", entry.slot.name, cause));
  }

  void apply(Draft& entry, const Expression& modifier) const {
    const bool takes_text = modifier.kind == Kind::call && modifier.operands.size() == 1 &&
                            modifier.operands[0].kind == Kind::string;
    if (const std::optional<double> value = evaluate(modifier)) {
      if (!std::isfinite(*value)) fail(entry, "is fixed at a value that is not finite");
      if (entry.slot.fixed.value_or(*value) != *value) fail(entry, "is fixed at two different values");
      if (entry.slot.kind == SlotKind::variance && *value < 0) fail(entry, "is fixed below 0");
      entry.slot.fixed = value;
    } else if (modifier.is(Kind::name, "NA")) {
      entry.freed = true;
    } else if (modifier.kind == Kind::name || modifier.kind == Kind::string) {
      entry.labels.push_back({modifier.text, modifier.offset});
    } else if (takes_text && (modifier.text == "label" || modifier.text == "equal")) {
      (modifier.text == "label" ? entry.labels : entry.equal_to)
          .push_back({modifier.operands[0].text, modifier.offset});
    } else if (takes_text && modifier.text == "prior") {
      const SourceText text{modifier.operands[0].text, source_->place(modifier.offset) + ", within prior()"};
      const Distribution prior = parse_distribution(text);
      if (entry.slot.prior && entry.slot.prior->text() != prior.text())
        fail(entry, "has two different priors");
      entry.slot.prior = prior;
    } else if (modifier.is(Kind::call, "start") && modifier.operands.size() == 1 &&
               evaluate(modifier.operands[0])) {
      entry.has_start = true;
    } else {
      source_->fail(modifier.offset,
                    fmt::format("the modifier {} is not supported. A modifier is a number, NA, a label, "
                                "equal(\"...\"), prior(\"...\") or start(number).",
                                modifier.quoted(*source_)));
    }
  }

  void fix_unless_modified(Draft& entry, double value) const {
    if (entry.freed || entry.slot.fixed) return;
    // lavaan would fix it at the starting value, which few who write this intend.
    if (entry.has_start)
      fail(entry, "is fixed by default but has a starting value. Fix it with a number, or free it with NA*");
    entry.slot.fixed = value;
  }

  void identify(int factor) {
    const auto is_loading = [](const Draft& entry) { return entry.slot.kind == SlotKind::loading; };
    const auto is_own = [&](const Draft& entry) { return is_loading(entry) && entry.slot.left == factor; };
    Draft& marker = *std::ranges::find_if(drafts_, is_own);
    fix_unless_modified(std_lv_ ? draft(SlotKind::variance, factor, factor) : marker, 1);
    if (Draft& mean = draft(SlotKind::intercept, factor, factor); !mean.stated) mean.slot.fixed = 0;
    // A factor's only indicator is the factor itself, unless it also measures another.
    const int indicator = marker.slot.right;
    const auto involved = [&](const Draft& entry) {
      return is_own(entry) || (is_loading(entry) && entry.slot.right == indicator);
    };
    Draft& residual = draft(SlotKind::variance, indicator, indicator);
    if (std::ranges::count_if(drafts_, involved) == 1 && !residual.stated) residual.slot.fixed = 0;
  }

  void tie_equal_slots() {
    Partition ties(drafts_.size());
    std::map<std::string, std::size_t> holders;
    for (std::size_t index = 0; index < drafts_.size(); ++index) {
      holders.emplace(prior_key(drafts_[index].slot.name), index);
    }
    for (std::size_t index = 0; index < drafts_.size(); ++index) {
      for (const Mention& label : drafts_[index].labels) {
        ties.join(index, holders.try_emplace(prior_key(label.name), index).first->second);
      }
    }
    for (std::size_t index = 0; index < drafts_.size(); ++index) {
      for (const Mention& target : drafts_[index].equal_to) {
        const auto holder = holders.find(prior_key(target.name));
        if (holder == holders.end()) {
          source_->fail(target.offset, fmt::format("no parameter is named {}.", in_quotes(target.name)));
        }
        ties.join(index, holder->second);
      }
    }
    for (std::size_t index = 0; index < drafts_.size(); ++index) {
      drafts_[index].slot.tie = ties.first(index);
      if (ties.first(index) != index) check_tie(drafts_[ties.first(index)].slot, drafts_[index]);
    }
    for (Draft& entry : drafts_) {
      entry.slot.fixed = drafts_[entry.slot.tie].slot.fixed;
      if (entry.slot.fixed && entry.slot.prior)
        fail(entry, "is fixed, so it takes no prior. Free it with NA*");
    }
  }

  // As in lavaan, one fixed slot fixes all that are equal to it.
  void check_tie(Slot& first, const Draft& entry) const {
    const Slot& slot = entry.slot;
    const auto refuse = [&](std::string_view why) {
      fail(entry, fmt::format("is set equal to {}, {}", first.name, why));
    };
    if (slot.kind != first.kind)
      refuse("but equality between different kinds of parameter is not supported yet");
    if (slot.kind == SlotKind::covariance) refuse("but equality of covariances is not supported yet");
    if (slot.fixed && first.fixed && slot.fixed != first.fixed)
      refuse("but they are fixed at different values");
    if (slot.fixed) first.fixed = slot.fixed;
  }

  const SourceText* source_;
  bool std_lv_;
  FactorStructure structure_;
  std::vector<Draft> drafts_;
  std::map<std::tuple<SlotKind, int, int>, std::size_t> places_;
};

}  // namespace

FactorStructure factor_structure(const SourceText& source, bool std_lv) {
  return StructureBuilder(source, std_lv).build();
}

}  // namespace calibrant
