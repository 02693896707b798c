// Where the pilot begins: least squares on each family's rough guess at every row's predictor.
#pragma once

#include "kernels/models/regression/backfit.hpp"
#include "kernels/models/regression/likelihood.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class RoughFit {
 public:
  // A mixture's rows are dealt to its components in this many ways.
  static constexpr int kSplits = 5;

  CALIBRANT_HD RoughFit(Arena& arena, const RegressionDesign& design)
      : design_(design),
        likelihood_(arena, design),
        backfit_(arena, design, likelihood_.predictors()),
        by_row_(take_rows<double>(arena, 2, design)),
        fit_(arena.take<double>(design.shape.values)) {}

  [[nodiscard]] CALIBRANT_INLINE const RowLikelihood<double>& likelihood() const { return likelihood_; }
  [[nodiscard]] CALIBRANT_INLINE const Predictors<double>& predictors() const {
    return likelihood_.predictors();
  }
  [[nodiscard]] CALIBRANT_INLINE const Backfit<Team>& backfit() const { return backfit_; }
  // The parameters, the effects, then the imputed cells in working form.
  [[nodiscard]] CALIBRANT_INLINE double* fit() const { return fit_; }
  [[nodiscard]] CALIBRANT_INLINE double* cells() const {
    return fit_ + design_.parameters.size + design_.effects;
  }
  [[nodiscard]] CALIBRANT_INLINE double* spare() const { return by_row_[0]; }

  CALIBRANT_HD void predict(const Team& team, int predictor, const double* effects) const {
    predictors().set(team, predictor, fit_);
    for (const TermModel& term : design_.terms) predictors().add_effects(team, term, effects, predictor);
  }

  CALIBRANT_OUTLINE void run(const Team& team, Responses data, const RowStatistics<double>& out,
                             int split) const {
    const int parameters = design_.parameters.count();
    for_each(team, design_.shape.values, [&](int k) {
      fit_[k] = k < parameters ? design_.parameters[k].centre : 0;
      if (k < parameters) out.errors[k] = design_.parameters[k].spread;
      if (k < design_.effects) backfit_.widths()[k] = 0;
    });
    once(team, [&] {
      for (const CorrelatedEffects& block : design_.blocks) {
        for (int k = block.partials.first; k < block.partials.end(); ++k) fit_[k] = 0;
      }
    });
    for (int predictor = 0; predictor < design_.predictors.count(); ++predictor) {
      clear_padded(team, backfit_.weights(predictor), design_.shape.rows);
    }
    predictors().complete(team, out.data.rows, cells());
    for (int index = 0; index < design_.responses.count(); ++index) {
      const ResponseModel& response = design_.responses[index];
      const double* y = data[response.data_column];
      if (response.thresholds.count > 0) place_thresholds(team, response, y, out);
      if (design_.component(response).traits.kind != FamilyKind::plain) continue;
      if (response.components.count > 1) deal_rows(team, response, y, out, split);
      for (int component = 0; component < response.components.count; ++component) {
        fit_component(team, index, component, data, out);
      }
    }
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE double* components() const { return by_row_[1]; }

  CALIBRANT_HD void set(int parameter, double value) const {
    const Parameter& prior = design_.parameters[parameter];
    if (!prior.is_constant() && value > prior.lower && value < prior.upper) fit_[parameter] = value;
  }

  // To a value on its working scale; a predictor, through its intercept.
  CALIBRANT_HD void set_slot(const FamilySlot& slot, double working) const {
    const double value =
        undo_link(slot.predictor < 0 ? LinkFunction::identity : slot.link, slot.scale, working);
    if (slot.predictor < 0) return set(slot.parameter, value);
    const Range intercepts = design_.predictors[slot.predictor].intercepts;
    if (intercepts.count > 0) set(intercepts.first, value);
  }

  [[nodiscard]] CALIBRANT_HD bool is_complete(int predictor, Responses data, int row) const {
    bool complete = true;
    const Span<int> sources = design_.predictors[predictor].columns.of(design_.column_responses);
    for (const int response : sources) {
      complete = complete && (response < 0 || !is_gap(data[design_.responses[response].data_column][row]));
    }
    return complete;
  }

  CALIBRANT_HD void place_thresholds(const Team& team, const ResponseModel& response, const double* y,
                                     const RowStatistics<double>& out) const {
    double below = 0;
    const double total = sum(team, design_.shape.rows, [&](int row) { return is_gap(y[row]) ? 0.0 : 1.0; }) +
                         0.5 * (response.thresholds.count + 1);
    for (int k = 0; k < response.thresholds.count; ++k) {
      below += 0.5 + sum(team, design_.shape.rows, [&](int row) { return y[row] == k ? 1.0 : 0.0; });
      once(team, [&] {
        fit_[response.thresholds.first + k] = undo_link(design_.slot(design_.component(response)).link,
                                                        WorkingScale::logit, log(below / (total - below)));
        out.errors[response.thresholds.first + k] = sqrt(1 / below + 1 / (total - below));
      });
    }
  }

  // Fits mu to the rows that `counts`, and returns the residuals' SD. Leaves the rough guesses in `spare`.
  template <class Counts>
  CALIBRANT_HD double regress(const Team& team, const ResponseModel& response,
                              const ComponentModel& component, const double* y,
                              const RowStatistics<double>& out, Counts counts) const {
    const FamilySlot& mu = design_.slot(component);
    const int rows = design_.shape.rows;
    double* targets = spare();
    for_each(team, design_.stride(), [&](int row) {
      targets[row] = kNaN;
      if (row >= rows || is_gap(y[row]) || !counts(row)) return;
      const double rough =
          rough_predictor(component.family, y[row], design_.known_or(response.trials, row, 1));
      const double target = undo_link(mu.link, mu.scale, rough);
      if (isfinite(target)) targets[row] = target;
    });
    const auto mean_of = [&](auto term) {
      return sum(team, rows, [&](int row) { return is_gap(targets[row]) ? 0.0 : term(row); }) /
             sum(team, rows, [&](int row) { return is_gap(targets[row]) ? 0.0 : 1.0; });
    };
    const double mean = mean_of([&](int row) { return targets[row]; });
    double sd = sqrt(mean_of([&](int row) { return square(targets[row] - mean); }));
    const double least_sd = component.traits.discrete ? 0.5 : 0;
    const double* eta = predictors().values()[mu.predictor];
    for (int round = 0; round < 4; ++round) {
      predict(team, mu.predictor, fit_ + design_.parameters.size);
      if (round > 0) sd = sqrt(mean_of([&](int row) { return square(targets[row] - eta[row]); }));
      if (round == 3) break;
      const double weight = larger(sd, least_sd) > 0 ? 1 / square(larger(sd, least_sd)) : 1;
      for_each(team, design_.stride(), [&](int row) {
        backfit_.weights(mu.predictor)[row] = is_gap(targets[row]) ? 0 : weight;
        backfit_.scores(mu.predictor)[row] = is_gap(targets[row]) ? 0 : weight * (targets[row] - eta[row]);
      });
      backfit_.step(team, mu.predictor, out, fit_);
    }
    return sd;
  }

  // By their residuals from one common fit: cut evenly, low or high; or by their size, either way round.
  CALIBRANT_OUTLINE void deal_rows(const Team& team, const ResponseModel& response, const double* y,
                                   const RowStatistics<double>& out, int split) const {
    const ComponentModel& first = design_.component(response);
    const double sd = regress(team, response, first, y, out, [](int) { return true; });
    const double* eta = predictors().values()[design_.slot(first).predictor];
    const int count = response.components.count;
    for_each(team, design_.shape.rows, [&](int row) {
      const double z = (spare()[row] - eta[row]) / sd;
      const double shifted = split == 0 ? z : split == 1 ? z + 1 : z - 1;
      const double central = exp(-0.7 * z * z);
      const double place = split < 3 ? 1 / (1 + exp(-1.7 * shifted)) : split == 3 ? 1 - central : central;
      components()[row] = smaller(std::floor(place * count), count - 1.0);
    });
  }

  CALIBRANT_OUTLINE void fit_component(const Team& team, int index, int number, Responses data,
                                       const RowStatistics<double>& out) const {
    const ResponseModel& response = design_.responses[index];
    const ComponentModel& component = design_.component(response, number);
    const bool mixed = response.components.count > 1;
    const auto counts = [&](int row) { return !mixed || components()[row] == number; };
    const FamilySlot& mu = design_.slot(component);
    const double sd = regress(team, response, component, data[response.data_column], out,
                              [&](int row) { return counts(row) && is_complete(mu.predictor, data, row); });
    const double share =
        mixed ? (1 + sum(team, design_.shape.rows, [&](int row) { return counts(row) ? 1.0 : 0.0; })) /
                    design_.shape.rows
              : 1;
    once(team, [&] {
      const int delay = component.traits.delay;
      if ((component.traits.shifts || delay >= 0) && is_native(mu.link, mu.scale))
        set_slot(design_.slot(component, 1), log(sd));
      if (delay >= 0) set_slot(design_.slot(component, delay), log(0.3 * out.data.least[index]));
      if (!mixed || design_.slots[component.share].parameter < 0) return;
      double total = 0;
      for (const ComponentModel& other : response.components.of(design_.components)) {
        const int parameter = design_.slots[other.share].parameter;
        total += parameter < 0 ? 0 : design_.parameters[parameter].centre;
      }
      set(design_.slots[component.share].parameter, share * total);
    });
    if (response.imputed < 0) return;
    for_each(team, response.gaps.count, [&](int gap) {
      const double eta = predictors().values()[mu.predictor][response.gaps.of(design_.gaps)[gap]];
      cells()[response.first_cell + gap] = apply_link(mu.link, mu.scale, eta).value;
      out.errors[design_.parameters.size + response.first_cell + gap] =
          sd > 0 && is_native(mu.link, mu.scale) ? sd : 1;
    });
    predictors().complete(team, out.data.rows, cells());
  }

  const RegressionDesign& design_;
  RowLikelihood<double> likelihood_;
  Backfit<Team> backfit_;
  Matrix<double> by_row_;
  double* fit_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
