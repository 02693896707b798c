// lavaan's parameter table: the model's statements, completed with the defaults of sem() or growth().
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "host/model/sem/group_equal.hpp"
#include "host/model/sem/modifiers.hpp"
#include "host/model/sem/steps.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kMostSlots = 200'000;

// Makes the slots of one level of one group.
class BlockWriter {
 public:
  BlockWriter(SemDraft& draft, int block)
      : draft_(&draft),
        study_(&draft.study()),
        written_(draft.blocks[block]),
        group_(block / draft.outline.levels),
        level_(block % draft.outline.levels) {
    // lavaan frees nothing in a later group that has statements of its own.
    if (group_ > 0 && draft.outline.group_headings.empty()) equal_ = equal_kinds(*study_);
  }

  std::vector<Slot> write() && {
    check_responses();
    for (const Relation& relation : written_->relations) add_relation(relation);
    for (const std::string& name : written_->factors) add_factor(number(name));
    for (const std::string& name : written_->observed) {
      if (is_response(name) && !written_->exogenous.contains(name)) add_response(number(name));
    }
    add_covariances();
    add_background();
    std::ranges::stable_sort(slots_, {}, [](const Slot& slot) {
      const SemCell& cell = slot.cell;
      if (cell.is_path()) return std::tuple(slot.background, cell.role, 0, 0);  // as written
      return std::tuple(slot.background, cell.role, cell.left, cell.right);
    });
    return std::move(slots_);
  }

 private:
  [[nodiscard]] int number(const std::string& name) const { return draft_->numbers.at(name); }

  [[nodiscard]] bool is_response(const std::string& name) const {
    return draft_->numbers.contains(name) && draft_->is_response(number(name));
  }

  void check_responses() const {
    const Outline& outline = draft_->outline;
    for (const Mention& variable : outline.observed) {
      if (!is_response(variable.name) || !outline.is_on_level(variable.name, level_) ||
          std::ranges::count(written_->observed, variable.name) > 0)
        continue;
      outline.source.fail(
          variable.offset,
          fmt::format("{} is not in the statements for group {}. Each group needs the same responses.",
                      in_quotes(variable.name), group_ + 1));
    }
  }

  // Finds or makes the slot. The reference lasts until the next one is made.
  Slot& slot_for(SemRole role, int left, int right, std::string_view right_name = {}) {
    auto key = std::tuple(role, left, right);
    if (role == SemRole::loading) key = {SemRole::regression, right, left};
    if (role == SemRole::covariance) key = {role, std::min(left, right), std::max(left, right)};
    const auto [place, is_new] = places_.try_emplace(key, slots_.size());
    if (!is_new) return slots_[place->second];
    if (draft_->slots.size() + slots_.size() >= kMostSlots)
      draft_->fail(fmt::format("the model has more than the limit of {} parameters", kMostSlots));
    Slot& slot = slots_.emplace_back();
    slot.offset = draft_->variables[left].offset;
    SemCell& cell = slot.cell;
    std::tie(cell.role, cell.group, cell.level, cell.left, cell.right) =
        std::tuple(role, group_, level_, left, right);
    cell.name = draft_->variables[left].name;
    if (role == SemRole::threshold) {
      cell.name += fmt::format("|t{}", right + 1);
    } else if (role == SemRole::intercept) {
      cell.name += "~1";
    } else {
      cell.name += role == SemRole::loading ? "=~" : (role == SemRole::regression ? "~" : "~~");
      cell.name += right_name.empty() ? draft_->variables[right].name : right_name;
    }
    if (group_ > 0) cell.name += fmt::format(".g{}", group_ + 1);
    if (level_ > 0) cell.name += ".l2";
    return slot;
  }

  Slot& variance(int variable) { return slot_for(SemRole::variance, variable, variable); }
  Slot& intercept(int variable) { return slot_for(SemRole::intercept, variable, variable); }

  Slot& threshold_of(const Relation& relation) {
    const int left = number(relation.left);
    const int count = draft_->is_ordinal(left) ? draft_->spec.responses[left].categories - 1 : 0;
    for (int threshold = 0; threshold < count; ++threshold) {
      if (relation.right == fmt::format("t{}", threshold + 1))
        return slot_for(SemRole::threshold, left, threshold);
    }
    draft_->outline.source.fail(
        relation.right_offset,
        count == 0 ? "a factor has no thresholds."
                   : fmt::format("{} has {} categories, so its thresholds run from t1 to t{}.",
                                 in_quotes(relation.left), count + 1, count));
  }

  Slot& slot_of(const Relation& relation) {
    if (relation.operation == "|") return threshold_of(relation);
    const int left = number(relation.left);
    if (relation.operation == "~1") return intercept(left);
    const int right = number(relation.right);
    if (relation.operation != "~~") {
      const SemRole role = relation.operation == "=~" ? SemRole::loading : SemRole::regression;
      Slot& path = slot_for(role, left, right, relation.right);
      if (!path.is(role)) draft_->fail(path, "is written both as a loading and as a regression");
      return path;
    }
    if (left == right) return variance(left);
    // lavaan names a factor before an observed variable.
    const bool in_order =
        draft_->is_factor(left) == draft_->is_factor(right) ? left < right : draft_->is_factor(left);
    return slot_for(SemRole::covariance, in_order ? left : right, in_order ? right : left);
  }

  void add_relation(const Relation& relation) {
    if (relation.operation == "=~" && relation.right.empty()) return;
    Slot& slot = slot_of(relation);
    apply_modifiers(*draft_, relation, slot);
    if (slot.is(SemRole::intercept) && !study_->meanstructure)
      draft_->fail(slot, "needs means: give sample_mean with sample_cov, and leave meanstructure true");
  }

  void fix_unless_modified(Slot& slot, double value) const {
    if (slot.freed || slot.fixed) return;
    // lavaan would fix it at the starting value, which few who write this intend.
    if (slot.cell.start.value_or(value) != value)
      draft_->fail(slot,
                   "is fixed by default but has a starting value. Fix it with a number, or free it with NA*");
    slot.fixed = value;
  }

  static void fix_unless_stated(Slot& slot, double value) {
    if (!slot.stated) slot.fixed = value;
  }

  void add_factor(int factor) {
    const bool shares_loadings = equal_.contains("loadings");
    Slot& spread = variance(factor);
    if (study_->std_lv && (spread.stated || !shares_loadings || equal_.contains("lv.variances")))
      fix_unless_modified(spread, 1);
    const bool is_top = level_ + 1 == draft_->outline.levels;
    Slot& mean = intercept(factor);
    if (!study_->growth && (!is_top || !equal_.contains("intercepts") || equal_.contains("means")))
      fix_unless_stated(mean, 0);

    const auto is_own = [&](const Slot& slot) {
      return slot.is(SemRole::loading) && slot.cell.left == factor;
    };
    const auto marker = std::ranges::find_if(slots_, is_own);
    if (marker == slots_.end()) return;
    // Under equal loadings a later group's marker is fixed by the first's, unless group_partial lets it go.
    if (!study_->std_lv && !shares_loadings) fix_unless_modified(*marker, 1);
    // A factor's only indicator is the factor itself, unless it also measures another.
    const int indicator = marker->cell.right;
    const auto involved = [&](const Slot& slot) {
      return is_own(slot) || (slot.is(SemRole::loading) && slot.cell.right == indicator);
    };
    if (std::ranges::count_if(slots_, involved) == 1 && !draft_->is_ordinal(indicator))
      fix_unless_stated(variance(indicator), 0);
  }

  void add_response(int response) {
    const int categories = draft_->spec.responses[response].categories;
    for (int threshold = 0; threshold + 1 < categories; ++threshold)
      slot_for(SemRole::threshold, response, threshold);
    // Equal thresholds carry the first group's origin to a later one, and two of them its unit as well.
    const bool shares_thresholds = equal_.contains("thresholds");
    Slot& residual = variance(response);
    if (categories > 0 && (!shares_thresholds || categories == 2)) fix_unless_stated(residual, 1);
    Slot& mean = intercept(response);
    if (study_->growth || (categories > 0 && !shares_thresholds)) fix_unless_stated(mean, 0);
    if (level_ == 0 && has_between_part(draft_->variables[response].name)) fix_unless_modified(mean, 0);
    mean.background = !study_->meanstructure && !mean.fixed;
  }

  [[nodiscard]] bool has_between_part(const std::string& name) const {
    const Outline& outline = draft_->outline;
    return outline.levels > 1 && (!outline.is_observed(name) || outline.is_on_level(name, 1));
  }

  // Among the factors that nothing explains, and among the outcomes that explain nothing.
  void add_covariances() {
    std::vector<int> exogenous;
    std::vector<int> outcomes;
    for (const std::vector<std::string>* names : {&written_->factors, &written_->observed}) {
      for (const std::string& name : *names) {
        if (written_->indicators.contains(name)) continue;
        if (!written_->outcomes.contains(name)) {
          if (names == &written_->factors) exogenous.push_back(number(name));
        } else if (!written_->predictors.contains(name)) {
          outcomes.push_back(number(name));
        }
      }
    }
    for (const std::vector<int>& set : {exogenous, outcomes}) {
      for (auto first = set.begin(); first != set.end(); ++first) {
        for (auto second = first + 1; second != set.end(); ++second) {
          Slot& slot = slot_for(SemRole::covariance, *first, *second);
          if (study_->orthogonal && draft_->is_factor(*second)) fix_unless_stated(slot, 0);
        }
      }
    }
  }

  // Modelled covariates and auxiliary variables are each regressed on all that comes before them. That
  // leaves their distribution free, and the rest of the model and its prior as they were.
  void add_background() {
    std::set<int> earlier;
    for (const Relation& relation : written_->relations) {
      std::vector<Mention> predictors = relation.multiplied;
      if (relation.operation == "~") predictors.push_back({relation.right, 0});
      for (const Mention& predictor : predictors) {
        const auto found = draft_->numbers.find(predictor.name);
        if (found != draft_->numbers.end() && found->second >= draft_->spec.first_covariate() &&
            !draft_->is_product(found->second))
          earlier.insert(found->second);
      }
    }
    const auto saturate = [&](const std::string& name) {
      const int variable = number(name);
      for (const int predictor : earlier)
        slot_for(SemRole::regression, variable, predictor).background = true;
      variance(variable).background = true;
      if (level_ == 1 || !has_between_part(name)) intercept(variable).background = true;
      earlier.insert(variable);
    };
    for (const std::string& name : written_->observed) {
      if (is_response(name) && written_->exogenous.contains(name)) saturate(name);
    }
    for (const std::string& name : written_->observed) {
      if (is_response(name)) earlier.insert(number(name));
    }
    for (const std::string& name : draft_->auxiliary) {
      if (level_ == 1 || !draft_->is_between_only(name)) saturate(name);
    }
  }

  SemDraft* draft_;
  const Study* study_;
  const WrittenBlock* written_;
  int group_;
  int level_;
  std::set<std::string> equal_;  // the kinds that this group shares with the first
  std::vector<Slot> slots_;
  std::map<std::tuple<SemRole, int, int>, std::size_t> places_;
};

}  // namespace

void make_slots(SemDraft& draft) {
  const std::set<std::string> equal = equal_kinds(draft.study());
  if (!draft.study().meanstructure &&
      (draft.study().growth || equal.contains("intercepts") || equal.contains("means"))) {
    draft.fail(
        "growth, and equal intercepts or means, need means: give sample_mean with sample_cov, and leave "
        "meanstructure true");
  }
  for (int block = 0; block < std::ssize(draft.blocks); ++block)
    std::ranges::move(BlockWriter(draft, block).write(), std::back_inserter(draft.slots));
}

}  // namespace calibrant
