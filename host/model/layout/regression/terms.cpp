// Lays out the group terms. Those with the same levels in every row become one.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "host/model/layout/regression/layout.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

using Grouping = std::vector<const GroupTerm*>;

std::vector<Grouping> coarse_to_fine(const RegressionSpec& spec) {
  const auto agree = [](const Membership& one, const Membership& other) {
    return one.row_levels == other.row_levels && one.weights == other.weights;
  };
  std::vector<Grouping> groupings;
  for (const GroupTerm& term : spec.terms) {
    const auto same = std::ranges::find_if(groupings, [&](const Grouping& known) {
      return std::ranges::equal(known[0]->memberships, term.memberships, agree);
    });
    (same == groupings.end() ? groupings.emplace_back() : *same).push_back(&term);
  }
  std::ranges::stable_sort(groupings, {},
                           [](const Grouping& grouping) { return grouping[0]->levels.size(); });
  return groupings;
}

bool is_nested(const GroupTerm& finer, const GroupTerm& coarser) {
  if (finer.memberships.size() > 1 || coarser.memberships.size() > 1) return false;
  std::vector<int> parents(finer.levels.size(), -1);
  return std::ranges::equal(finer.memberships[0].row_levels, coarser.memberships[0].row_levels,
                            [&](int level, int parent) {
                              const int earlier = std::exchange(parents[level], parent);
                              return earlier < 0 || earlier == parent;
                            });
}

class TermLayout {
 public:
  explicit TermLayout(RegressionLayout& layout)
      : layout_(&layout), design_(&layout.design), groupings_(coarse_to_fine(layout.spec)) {}

  void run() && {
    std::vector<int> nesting;
    for (const Grouping& grouping : groupings_) {
      add_term(grouping);
      for (const Grouping& finer : groupings_) nesting.push_back(is_nested(*finer[0], *grouping[0]) ? 1 : 0);
    }
    name_effects();
    CompiledModel& model = layout_->model;
    design_->terms = keep(model, std::move(terms_));
    design_->effect_columns = keep(model, std::move(effects_));
    design_->blocks = keep(model, std::move(blocks_));
    design_->row_levels = keep(model, std::move(row_levels_));
    design_->membership_weights = keep(model, std::move(membership_weights_));
    design_->member_starts = keep(model, std::move(member_starts_));
    design_->members = keep(model, std::move(members_));
    design_->member_weights = keep(model, std::move(member_weights_));
    design_->nesting = keep(model, std::move(nesting));
  }

 private:
  [[nodiscard]] int rank_of(const GroupTerm& term) const {
    return static_cast<int>(&term - layout_->spec.terms.data());
  }

  void add_term(const Grouping& grouping) {
    kernels::TermModel term;
    term.effects.first = static_cast<int>(effects_.size());
    term.blocks.first = static_cast<int>(blocks_.size());
    term.levels = {static_cast<int>(member_starts_.size()) - 1, static_cast<int>(grouping[0]->levels.size())};
    term.first_value = design_->effects;
    for (const GroupTerm* part : grouping) {
      first_effects_[part] = term.place(term.size());
      for (const GroupEffect& effect : part->effects) {
        effects_.push_back({layout_->predictor_places[effect.predictor], layout_->add_known(effect.column),
                            layout_->add_parameter(effect.sd, ReportOrder::sd, rank_of(*part))});
      }
      if (!part->correlation_names.empty()) add_correlations(*part, term);
      term.effects.count += static_cast<int>(part->effects.size());
    }
    add_members(*grouping[0], term);
    term.sigma = sigma_of(term);
    term.first_square =
        std::exchange(design_->squares, design_->squares + term.levels.count * term.size() * term.size());
    term.first_root = std::exchange(design_->roots, design_->roots + term.size() * term.size());
    design_->effects += term.levels.count * term.size();
    design_->largest_term = std::max(design_->largest_term, term.size());
    terms_.push_back(term);
  }

  void add_correlations(const GroupTerm& part, kernels::TermModel& term) {
    const int size = static_cast<int>(part.effects.size());
    blocks_.push_back(
        {{term.size(), size}, {static_cast<int>(layout_->parameters.size()), size * (size - 1) / 2}});
    ++term.blocks.count;
    auto name = part.correlation_names.begin();
    for (int i = 1; i < size; ++i) {
      for (int j = 0; j < i; ++j) {
        layout_->add_parameter({*name++, lkj_partial(part.lkj_shape, size - j)}, ReportOrder::correlation,
                               rank_of(part));
      }
    }
  }

  void add_members(const GroupTerm& of, kernels::TermModel& term) {
    const int rows = layout_->spec.rows;
    const bool weighted = of.memberships.size() > 1 || !of.memberships[0].weights.empty();
    term.memberships = {static_cast<int>(membership_weights_.size()),
                        static_cast<int>(of.memberships.size())};
    std::vector<int> places(term.levels.count);
    for (const Membership& membership : of.memberships) {
      for (const int level : membership.row_levels) ++places[level];
    }
    for (int& place : places) {
      member_starts_.push_back(member_starts_.back() + place);
      place = member_starts_.back() - place;
    }
    members_.resize(member_starts_.back());
    if (weighted) member_weights_.resize(members_.size());
    for (const Membership& membership : of.memberships) {
      std::vector<double> weights = membership.weights;
      if (weighted) weights.resize(rows, 1);
      membership_weights_.push_back(layout_->add_known(weights));
      append(row_levels_, membership.row_levels);
      row_levels_.resize(membership_weights_.size() * design_->stride());
      for (int row = 0; row < rows; ++row) {
        const int place = places[membership.row_levels[row]]++;
        members_[place] = row;
        if (weighted) member_weights_[place] = weights[row];
      }
    }
  }

  // Where all of a term's effects shift one response, whose noise is one parameter.
  [[nodiscard]] int sigma_of(const kernels::TermModel& term) const {
    const auto own = std::span(effects_).subspan(term.effects.first);
    for (const kernels::ResponseModel& response : design_->responses) {
      const kernels::ComponentModel& component = design_->component(response);
      if (!component.traits.shifts || response.errors >= 0 || response.components.count > 1) continue;
      if (std::ranges::count(own, design_->slot(component).predictor, &kernels::EffectColumn::predictor) ==
          term.size()) {
        return design_->slot(component, 1).parameter;
      }
    }
    return -1;
  }

  // In the formula's order.
  void name_effects() const {
    for (const GroupTerm& term : layout_->spec.terms) {
      int value = static_cast<int>(layout_->parameters.size()) + first_effects_.at(&term);
      for (const GroupEffect& effect : term.effects) {
        const bool vanishes = effect.sd.prior.is_constant() && effect.sd.prior.centre == 0;
        for (const std::string& level : term.levels) {
          layout_->model.group_effects.push_back(
              {fmt::format("{}[{},{}]", effect.prefix, level, effect.coefficient), value++, vanishes});
        }
      }
    }
  }

  RegressionLayout* layout_;
  kernels::RegressionDesign* design_;
  std::vector<Grouping> groupings_;
  std::map<const GroupTerm*, int> first_effects_;
  std::vector<kernels::TermModel> terms_;
  std::vector<kernels::EffectColumn> effects_;
  std::vector<kernels::CorrelatedEffects> blocks_;
  std::vector<int> row_levels_;
  std::vector<int> membership_weights_;
  std::vector<int> member_starts_{0};
  std::vector<int> members_;
  std::vector<double> member_weights_;
};

}  // namespace

void lay_out_terms(RegressionLayout& layout) { TermLayout(layout).run(); }

}  // namespace calibrant
