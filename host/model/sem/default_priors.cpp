#include "host/model/sem/default_priors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/sem/growth_basis.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// In standardised units.
constexpr double kPathWidth = 2;
constexpr double kFeedbackWidth = 0.5;    // wider paths round a loop have no stable state
constexpr double kBackgroundWidth = 0.5;  // these come in long chains, whose variances compound
constexpr double kMeanWidth = 2.5;
constexpr double kThresholdWidth = 2;
constexpr double kThresholdSpan = 4;  // that an item's categories typically share

// A quantity for each node, found on demand. Within a loop of paths, it is 0 while it is being found.
class NodeValues {
 public:
  explicit NodeValues(std::size_t nodes) : values_(nodes) {}

  double get(std::size_t node, const auto& find) {
    if (const std::optional<double> known = values_[node]) return *known;
    values_[node] = 0;
    return values_[node].emplace(find());
  }

 private:
  std::vector<std::optional<double>> values_;
};

class DefaultChooser {
 public:
  DefaultChooser(SemDraft& draft, PriorBook& book)
      : draft_(&draft),
        book_(&book),
        graph_(draft),
        sizes_(draft.nodes()),
        gaps_(draft.nodes()),
        means_(draft.nodes()) {}

  void choose() && {
    // An origin's prior must cover what the paths add to a mean, so it comes after theirs.
    for (const bool origins : {false, true}) {
      for (const Slot& slot : draft_->slots) {
        const Slot& holder = draft_->slots[slot.holder];
        if ((holder.is(SemRole::intercept) || holder.is(SemRole::threshold)) == origins) settle(slot);
      }
    }
    for (int block = 0; block < std::ssize(draft_->blocks); ++block) {
      for (int factor = draft_->spec.first_factor(); draft_->is_factor(factor); ++factor)
        start_growth(block, factor);
    }
  }

 private:
  // Times far from 0 put the mode on a thin ridge, which a search from uncorrelated factors may not find.
  void start_growth(int block, int factor) {
    constexpr double kLargestShare = 0.1;
    constexpr double kShareOfVariance = 0.1;
    const std::optional<OwnLoadings> own = own_loadings(*draft_, graph_, block, factor);
    if (!own || own->share > kLargestShare) return;
    for (Slot& slot : draft_->slots) {
      SemCell& cell = slot.cell;
      if (draft_->block_of(slot) != block || cell.left != factor || cell.is_path() || cell.start) continue;
      const double unit = kShareOfVariance * size_of(block, factor) * size_of(block, cell.right);
      if (slot.is(SemRole::intercept)) cell.start = 0;
      if (slot.is(SemRole::variance)) cell.start = unit;
      if (own->correlations.contains(cell.right)) cell.start = own->correlations.at(cell.right) * unit;
    }
  }
  void settle(const Slot& slot) {
    Slot& holder = draft_->slots[slot.holder];
    if (holder.fixed || holder.prior || !started_.insert(slot.holder).second) return;
    if (holder.solved) {
      for (const auto& [term, weight] : holder.solved->weights) settle(draft_->slots[term]);
    } else if (holder.is(SemRole::covariance)) {
      // Frozen as a class, since a block whose pairs have their own priors is not an LKJ block.
      if (!correlation_) correlation_ = book_->freeze("rho", "beta(1, 1)");
      assign_prior(holder, {*correlation_, {}, true, false});
    } else {
      assign_prior(holder, {book_->freeze(holder.cell.name, default_for(holder)), {}, true, true});
    }
  }

  [[nodiscard]] const MeanAndSd& moments(int variable) const {
    return draft_->moments.at(draft_->variables[variable].name);
  }

  [[nodiscard]] const SemProduct& product(int variable) const {
    return draft_->spec.products[variable - draft_->spec.first_product()];
  }

  // An observed variable's SD, or the most that a factor's can plausibly be in the units that identify it.
  double size_of(int block, int variable) {
    if (draft_->is_product(variable))
      return size_of(block, product(variable).first) * size_of(block, product(variable).second);
    if (!draft_->is_factor(variable)) return moments(variable).sd;
    const double size =
        sizes_.get(draft_->node(block, variable), [&] { return factor_size(block, variable); });
    return size > 0 ? size : 1;
  }

  // Under effects coding, the size at which equal standardised loadings have the sum that is asked for.
  std::optional<double> size_from_sum(int block, int factor) {
    for (const Slot* path : graph_.at(block, factor).outgoing) {
      const LinearForm solved = path->solved.value_or(LinearForm{});
      if (solved.constant == 0) continue;
      double sum = size_of(block, path->cell.outcome());
      for (const auto& [index, weight] : solved.weights) {
        const Slot& term = draft_->slots[index];
        const bool is_sibling = term.is(SemRole::loading) && term.cell.left == factor;
        sum -= is_sibling ? weight * size_of(block, term.cell.right) : kernels::kNaN;
      }
      if (sum / solved.constant > 0) return sum / solved.constant;
    }
    return std::nullopt;
  }

  double factor_size(int block, int factor) {
    const SlotGraph::Node& node = graph_.at(block, factor);
    if (const double variance = draft_->constant(*node.variance).value_or(0); variance > 0)
      return std::sqrt(variance);
    if (const std::optional<OwnLoadings> own = own_loadings(*draft_, graph_, block, factor)) {
      double total = 0;
      for (const int indicator : own->indicators) total += size_of(block, indicator);
      return total / static_cast<double>(own->indicators.size()) / own->size;
    }
    for (const Slot* path : node.outgoing) {
      if (const double weight = draft_->constant(*path).value_or(0); weight != 0)
        return size_of(block, path->cell.outcome()) / std::abs(weight);
    }
    if (const std::optional<double> size = size_from_sum(block, factor)) return *size;
    // Its units may come from a factor with which it shares a loading.
    for (const Slot* path : node.outgoing) {
      const Slot& holder = draft_->slots[path->holder];
      const int other_block = draft_->block_of(holder);
      if (holder.is(SemRole::loading) &&
          draft_->node(other_block, holder.cell.left) < draft_->node(block, factor))
        return size_of(other_block, holder.cell.left);
    }
    return 1;
  }

  // In SDs, how much of their means a factor must supply to the outcomes whose intercepts are fixed.
  double gap_of(int block, int factor) {
    return gaps_.get(draft_->node(block, factor), [&] {
      double gap = 0;
      for (const Slot* path : graph_.at(block, factor).outgoing) {
        const int outcome = path->cell.outcome();
        const Slot* intercept = graph_.at(block, outcome).intercept;
        const std::optional<double> origin =
            intercept->solved ? intercept->solved->constant : draft_->constant(*intercept);
        if (!origin) continue;
        gap = std::max(gap, draft_->is_factor(outcome)
                                ? gap_of(block, outcome)
                                : std::abs(moments(outcome).mean - *origin) / moments(outcome).sd);
      }
      return gap;
    });
  }

  double own_reach(const Slot* slot) {
    if (slot == nullptr) return 0;
    settle(*slot);
    return reach(*draft_, *slot);
  }

  // How far from 0 the variable's mean plausibly is.
  double mean_reach(int block, int variable) {
    if (draft_->is_product(variable)) {
      return (mean_reach(block, product(variable).first) * mean_reach(block, product(variable).second)) +
             size_of(block, variable);
    }
    if (!draft_->is_factor(variable) && !draft_->is_ordinal(variable))
      return std::abs(moments(variable).mean);
    return means_.get(draft_->node(block, variable), [&] {
      return own_reach(graph_.at(block, variable).intercept) + shift_of(block, variable);
    });
  }

  // How much the paths into a variable can add to its mean.
  double shift_of(int block, int variable) {
    double shift = 0;
    for (const Slot* path : graph_.at(block, variable).incoming)
      shift += own_reach(path) * mean_reach(block, path->cell.predictor());
    return shift;
  }

  // Beside an interaction, a path is the effect where the other variable is 0, which may be far from the
  // data.
  [[nodiscard]] double moderation(const Slot& path) const {
    const std::string& name = draft_->variables[path.cell.predictor()].name;
    double widening = 1;
    for (const Relation& relation : draft_->blocks[draft_->block_of(path)]->relations) {
      if (relation.multiplied.empty() || draft_->numbers.at(relation.left) != path.cell.outcome()) continue;
      for (const int side : {0, 1}) {
        const auto other = draft_->moments.find(relation.multiplied[1 - side].name);
        if (relation.multiplied[side].name == name && other != draft_->moments.end())
          widening = std::max(widening, std::hypot(1, other->second.mean / other->second.sd));
      }
    }
    return widening;
  }

  [[nodiscard]] double path_width(const Slot& path) const {
    if (path.background) return kBackgroundWidth;
    if (path.is(SemRole::loading)) return kPathWidth;
    const bool feeds_back =
        graph_.reached_from(draft_->block_of(path), path.cell.outcome())[path.cell.predictor()];
    return (feeds_back ? kFeedbackWidth : kPathWidth) * moderation(path);
  }

  DefaultPrior default_for(const Slot& slot) {
    const SemCell& cell = slot.cell;
    const int block = draft_->block_of(slot);
    if (cell.is_path()) {
      const double unit = size_of(block, cell.outcome()) / size_of(block, cell.predictor());
      // Centred on 0, these would leave their whole sum to the one that is solved for.
      if (slot.is(SemRole::loading) && size_from_sum(block, cell.left))
        return {.location = unit, .scale = unit};
      return {.scale = path_width(slot) * unit};
    }
    const double size = size_of(block, cell.left);
    if (slot.is(SemRole::variance)) return {.shape = DefaultPrior::Shape::spread, .scale = size};
    if (slot.is(SemRole::threshold)) {
      if (cell.right > 0)
        return {.location = std::log(kThresholdSpan / draft_->spec.responses[cell.left].categories),
                .scale = 1};
      return {.scale = kThresholdWidth + shift_of(block, cell.left)};
    }
    double shift = shift_of(block, cell.left);
    if (draft_->is_factor(cell.left))
      return {.scale = (kMeanWidth * size * (1 + gap_of(block, cell.left))) + shift};
    if (cell.level == 1) shift += shift_of(block - 1, cell.left);
    return {.location = moments(cell.left).mean, .scale = (kMeanWidth * size) + shift};
  }

  SemDraft* draft_;
  PriorBook* book_;
  SlotGraph graph_;
  std::set<std::size_t> started_;
  NodeValues sizes_;
  NodeValues gaps_;
  NodeValues means_;
  std::optional<Distribution> correlation_;
};

// A threshold's prior is independent of the paths', so it cannot follow what they add to its variable's mean.
void note_distant_predictors(const SemDraft& draft) {
  constexpr double kDistant = 2;  // SDs from 0
  const SlotGraph graph(draft);
  for (int variable = 0; variable < draft.spec.first_product(); ++variable) {
    const std::string& name = draft.variables[variable].name;
    const auto moments = draft.moments.find(name);
    if (moments == draft.moments.end() || std::abs(moments->second.mean) <= kDistant * moments->second.sd)
      continue;
    const bool widens = std::ranges::any_of(draft.slots, [&](const Slot& slot) {
      return slot.is(SemRole::threshold) && slot.is_plain() && slot.prior && slot.prior->is_default &&
             graph.reached_from(draft.block_of(slot), variable)[slot.cell.left];
    });
    if (!widens) continue;
    draft.note(fmt::format(
        "Centre {} before sbc or simulate. Its mean is {:.1f} SDs from 0, so the default priors put many "
        "simulated ordinal variables wholly in one category.",
        in_quotes(name), std::abs(moments->second.mean) / moments->second.sd));
  }
}

void note_distant_times(const SemDraft& draft) {
  constexpr double kSmallestShare = 0.0125;
  const SlotGraph graph(draft);
  for (int factor = draft.spec.first_factor(); draft.is_factor(factor); ++factor) {
    const std::optional<OwnLoadings> own = own_loadings(draft, graph, 0, factor);
    if (!own || own->share >= kSmallestShare) continue;
    draft.note(fmt::format(
        "The fixed loadings of {} are nearly those of other factors, as when times are far from 0. The "
        "factors "
        "are then almost perfectly correlated, and chains may stick. Count time from one of the waves.",
        in_quotes(draft.variables[factor].name)));
    return;
  }
}

}  // namespace

void take_default_priors(SemDraft& draft, PriorBook& book) {
  DefaultChooser(draft, book).choose();
  note_distant_predictors(draft);
  note_distant_times(draft);
}

void assign_prior(Slot& holder, SlotPrior prior, std::optional<Domain> side) {
  Domain domain = side.value_or(Domain::real);
  Bounds bounds = holder.bounds;
  if (holder.is(SemRole::covariance)) domain = Domain::correlation;
  if (holder.is(SemRole::variance)) {
    domain = Domain::variance;
    bounds = {std::sqrt(std::max(bounds.lower, 0.0)), std::sqrt(bounds.upper)};
  }
  prior.resolved = resolve_prior(prior.written, domain, holder.cell.name, bounds);
  if (holder.is(SemRole::threshold) && !holder.is_plain())
    prior.resolved.add_remark("on the log of the gap from the threshold before");
  if (std::isfinite(holder.bounds.lower))
    prior.resolved.add_remark(fmt::format("held above {}", holder.bounds.lower));
  if (std::isfinite(holder.bounds.upper))
    prior.resolved.add_remark(fmt::format("held below {}", holder.bounds.upper));
  holder.prior = std::move(prior);
}

double reach(const SemDraft& draft, const Slot& slot) {
  if (const kernels::Parameter* parameter = draft.parameter(slot))
    return std::abs(parameter->centre) + parameter->spread;
  if (!slot.solved) return std::abs(slot.fixed.value_or(0));
  double sum = std::abs(slot.solved->constant);
  for (const auto& [term, weight] : slot.solved->weights)
    sum += std::abs(weight) * reach(draft, draft.slots[term]);
  return sum;
}

}  // namespace calibrant
