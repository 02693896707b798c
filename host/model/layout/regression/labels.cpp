// Finds the mixtures whose likelihood is the same with any two components exchanged.
#include <algorithm>

#include "host/model/layout/regression/layout.hpp"

namespace calibrant {
namespace {

using kernels::Range;

// What must be equal for two components to change places, and the values that then do.
class ComponentForm {
 public:
  ComponentForm(const kernels::RegressionDesign& design, const kernels::ComponentModel& component)
      : design_(&design), numbers_{1.0 * component.family} {
    for (int slot = component.slots.first; slot <= component.share; ++slot) add_slot(design.slots[slot]);
    for (const kernels::TermModel& term : design.terms) add_term(term);
  }

  [[nodiscard]] bool matches(const ComponentForm& other) const {
    const auto agree = [&](int one, int another) {
      return one < 0 || another < 0 ? one == another
                                    : std::equal(design_->known_row(one), design_->known_row(one + 1),
                                                 design_->known_row(another));
    };
    return !entangled_ && numbers_ == other.numbers_ && std::ranges::equal(knowns_, other.knowns_, agree);
  }

  void list_values(std::vector<int>& labels) const {
    append(labels, parameters_);
    append(labels, effects_);
  }

 private:
  // A chain may reach a value under one label only if it can under the other.
  void add_parameters(Range range) {
    for (int k = range.first; k < range.end(); ++k) {
      const kernels::Parameter& prior = design_->parameters[k];
      parameters_.push_back(k);
      append(numbers_,
             prior.is_constant() ? std::vector{prior.centre} : std::vector{prior.lower, prior.upper});
    }
  }

  void add_slot(const kernels::FamilySlot& slot) {
    numbers_.push_back(slot.predictor < 0 ? -1 : static_cast<int>(slot.link));
    if (slot.predictor < 0) return add_parameters({slot.parameter, 1});
    const kernels::PredictorModel& predictor = design_->predictors[slot.predictor];
    predictors_.push_back(slot.predictor);
    add_parameters(predictor.columns);
    knowns_.push_back(predictor.offset);
    for (int k = predictor.columns.first; k < predictor.columns.end(); ++k) {
      knowns_.push_back(k);
      append(numbers_, {design_->means[k], 1.0 * design_->column_responses[k]});
    }
  }

  void add_term(const kernels::TermModel& term) {
    const auto is_own = [&](const kernels::EffectColumn& effect) {
      return std::ranges::count(predictors_, effect.predictor) > 0;
    };
    for (int index = 0; index < term.size(); ++index) {
      const kernels::EffectColumn& effect = design_->effect(term, index);
      if (!is_own(effect)) continue;
      append(numbers_,
             {1.0 * term.first_value,
              static_cast<double>(std::ranges::find(predictors_, effect.predictor) - predictors_.begin())});
      knowns_.push_back(effect.column);
      add_parameters({effect.sd, 1});
      for (int level = 0; level < term.levels.count; ++level)
        effects_.push_back(design_->parameters.count() + term.place(index, level));
      for (int block = term.blocks.first; block < term.blocks.end(); ++block) {
        const kernels::CorrelatedEffects& correlated = design_->blocks[block];
        if (index < correlated.effects.first || index >= correlated.effects.end()) continue;
        const kernels::Span<kernels::EffectColumn> partners =
            correlated.effects.of(term.effects.of(design_->effect_columns));
        entangled_ = entangled_ || !std::ranges::all_of(partners, is_own);
        if (index == correlated.effects.first) add_parameters(correlated.partials);
      }
    }
  }

  const kernels::RegressionDesign* design_;
  std::vector<double> numbers_;
  std::vector<int> knowns_;
  std::vector<int> predictors_;
  std::vector<int> parameters_;
  std::vector<int> effects_;
  bool entangled_ = false;  // with effects outside it
};

}  // namespace

void lay_out_labels(RegressionLayout& layout) {
  kernels::RegressionDesign& design = layout.design;
  std::vector<kernels::ResponseModel> responses(design.responses.begin(), design.responses.end());
  std::vector<int> labels;
  for (kernels::ResponseModel& response : responses) {
    if (!response.ordered) continue;
    const ComponentForm first(design, design.component(response));
    std::vector<int> own;
    bool alike = true;
    for (int index = 0; index < response.components.count; ++index) {
      const ComponentForm form(design, design.component(response, index));
      alike = alike && form.matches(first);
      form.list_values(own);
    }
    if (alike) response.labels = append(labels, own);
  }
  design.responses = keep(layout.model, std::move(responses));
  design.labels = keep(layout.model, std::move(labels));
}

}  // namespace calibrant
