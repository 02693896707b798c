// The likelihood of the rows, given their predictors.
//
// A plain response takes one pass of its family. With row weights, each component keeps its rows' log
// densities and slopes, which are then censored, truncated, mixed and weighted in turn.
#pragma once

#include "kernels/models/regression/arguments.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
class RowLikelihood {
 public:
  CALIBRANT_INLINE RowLikelihood(Arena& arena, const RegressionDesign& design)
      : design_(design),
        slots_(arena, design),
        spares_(
            take_rows<Real>(arena, design.needs_spares ? kSpares + design.components.count() : 1, design)),
        thresholds_(arena.take<Real>(design.needs_spares ? kPadding * design.parameters.size : 0)) {}

  [[nodiscard]] CALIBRANT_INLINE const SlotArguments<Real>& slots() const { return slots_; }
  [[nodiscard]] CALIBRANT_INLINE const Predictors<Real>& predictors() const { return slots_.predictors(); }

  // Leaves the predictors' slopes, and sets those in the families' parameters and the imputed cells. Adds
  // each row's share to `pointwise` if that is not null.
  template <class Team>
  CALIBRANT_OUTLINE Real evaluate(const Team& team, const PreparedData<const Real>& data,
                                  const Real* parameters, Real* parameter_slopes,
                                  Real* pointwise = nullptr) const {
    using Wide = WideOf<Team, Real>;
    Wide total = lift<Wide>(0);
    for (const ResponseModel& response : design_.responses) {
      const Pass<Team> pass{team,
                            share_of<Real>(team, design_.shape.rows),
                            response,
                            data.rows,
                            parameters,
                            parameter_slopes,
                            response.row_weights >= 0 || pointwise != nullptr ? logs() : nullptr};
      const ComponentModel& first = design_.component(response);
      if (first.traits.kind != FamilyKind::plain) {
        total += evaluate_categories(pass);
      } else {
        total += response.row_weights < 0 ? evaluate_plain(pass) : evaluate_weighted(pass);
      }
      for_each(team, pointwise == nullptr ? 0 : design_.shape.rows, [&](int row) {
        pointwise[row] +=
            response.row_weights < 0 ? logs()[row] + data.rows[first.constants][row] : logs()[row];
      });
    }
    return *data.constant + team.total(total);
  }

 private:
  static constexpr int kSpares = 2 + kMostFamilyParameters;

  template <class Team>
  struct Pass {
    const Team& team;
    Share<WideOf<Team, Real>> share;
    const ResponseModel& response;
    Matrix<const Real> data;
    const Real* parameters;
    Real* parameter_slopes;
    Real* logs;  // null where the rows' own are not wanted
  };

  [[nodiscard]] CALIBRANT_INLINE Real* logs() const { return spares_[0]; }
  [[nodiscard]] CALIBRANT_INLINE Real* logs_of(const ResponseModel& response, int component) const {
    return spares_[kSpares + response.components.first + component];
  }

  template <class Team>
  CALIBRANT_INLINE auto pass_density(const Pass<Team>& pass, const ComponentModel& component,
                                     const Arguments<WideOf<Team, Real>>& arguments, Real* out) const {
    const Real* first =
        pass.response.imputed < 0 ? pass.data[component.first] : predictors().working(pass.response);
    const auto totals = density_pass(component.family, pass.share,
                                     {as_scalars(first), as_scalars(pass.data[component.second])}, arguments,
                                     as_scalars(out));
    pass.team.sync();
    return totals;
  }

  template <class Team>
  CALIBRANT_INLINE auto evaluate_plain(const Pass<Team>& pass) const {
    const ComponentModel& component = design_.component(pass.response);
    const auto totals = pass_density(
        pass, component, slots_.set_all(pass.team, pass.response, component, pass.parameters), pass.logs);
    for (int k = 0; k < component.slots.count; ++k) {
      slots_.pull_back(pass.team, pass.response, component.slots.first + k, totals.slopes[k], pass.parameters,
                       pass.parameter_slopes);
    }
    return totals.log_density;
  }

  // Multiplies by each row's weight; one of 0 wipes out anything. Returns the member's sum.
  template <class Team>
  CALIBRANT_OUTLINE WideOf<Team, Real> weigh(const Team& team, const Real* weights, Real* by_row) const {
    using Wide = WideOf<Team, Real>;
    const Wide zero = lift<Wide>(0);
    Wide total = zero;
    predictors().each(team, [&](auto rows) {
      const Wide weighted = select(rows.load(weights) == zero, zero, rows.load(weights) * rows.load(by_row));
      rows.store(by_row, weighted);
      total += weighted;
    });
    return total;
  }

  template <class Team>
  CALIBRANT_OUTLINE WideOf<Team, Real> evaluate_categories(const Pass<Team>& pass) const {
    using Wide = WideOf<Team, Real>;
    const ResponseModel& response = pass.response;
    const ComponentModel& component = design_.component(response);
    const FamilySlot& slot = design_.slot(component);
    const Real* categories = pass.data[component.first];
    const Matrix<Real> values = predictors().values().from_row(slot.predictor);
    const Matrix<Real> slopes = predictors().slopes().from_row(slot.predictor);
    const Range thresholds = response.thresholds;
    for_each(pass.team, thresholds.count, [&](int k) {
      PassStrip<Wide>{k}.store(as_scalars(thresholds_), Wide(pass.parameters[thresholds.first + k]));
    });
    Wide total =
        component.traits.kind == FamilyKind::cumulative
            ? cumulative_pass(slot.link, pass.share, as_scalars(categories), as_scalars(thresholds_),
                              thresholds.count, as_scalars(values[0]), as_scalars(slopes[0]),
                              as_scalars(spares_[1]), as_scalars(spares_[2]), as_scalars(pass.logs))
            : categorical_pass(pass.share, as_scalars(categories), as_scalars(values[0]),
                               as_scalars(slopes[0]), offset(values.stride, RealTraits<Real>::kLanes),
                               component.slots.count, as_scalars(pass.logs));
    pass.team.sync();
    if (response.row_weights >= 0) {
      const Real* weights = pass.data[response.row_weights];
      total = weigh(pass.team, weights, logs());
      for (int k = 0; k < component.slots.count; ++k) weigh(pass.team, weights, slopes[k]);
      for (int side = 1; side <= 2 && thresholds.count > 0; ++side) weigh(pass.team, weights, spares_[side]);
    }
    for (int k = 0; k < thresholds.count; ++k) {
      const Real slope = sum_strips<Real>(pass.team, design_.shape.rows, [&](auto rows) {
        const Wide category = rows.load(categories);
        return select(category == lift<Wide>(k), rows.load(spares_[2]),
                      select(category == lift<Wide>(k + 1), rows.load(spares_[1]), lift<Wide>(0)));
      });
      once(pass.team, [&] { pass.parameter_slopes[thresholds.first + k] = slope; });
    }
    return total;
  }

  // A censored row's mass replaces its density, and a truncated row's divides it.
  template <class Team>
  CALIBRANT_OUTLINE void apply_bounds(const Pass<Team>& pass, const ComponentModel& component,
                                      Arguments<WideOf<Team, Real>> arguments, bool censors,
                                      Real* out) const {
    using Wide = WideOf<Team, Real>;
    const Bounds bounds = censors ? pass.response.censored : pass.response.truncated;
    if (bounds.lower < 0) return;
    const Real* lower = pass.data[bounds.lower];
    const Real* upper = pass.data[bounds.upper];
    const Real* trials = pass.response.row_trials < 0 ? nullptr : pass.data[pass.response.row_trials];
    for (int k = 0; k < component.slots.count; ++k) arguments[k].slopes = as_scalars(spares_[2 + k]);
    mass_pass(component.family, pass.share, as_scalars(lower), as_scalars(upper), as_scalars(trials),
              arguments, as_scalars(spares_[1]));
    predictors().each(pass.team, [&](auto rows) {
      const auto bounded = smaller_of(abs(rows.load(lower)), abs(rows.load(upper))) < lift<Wide>(kInfinity);
      for (int k = -1; k < component.slots.count; ++k) {
        Real* to = k < 0 ? out : slots_.row_slopes(component.slots.first + k);
        const Wide mass = rows.load(spares_[2 + k]);
        rows.store(to, censors ? select(bounded, mass, rows.load(to)) : rows.load(to) - mass);
      }
    });
  }

  template <class Wide>
  CALIBRANT_INLINE static Wide smaller_of(Wide first, Wide second) {
    return select(first < second, first, second);
  }

  // Leaves each row's log density in `logs`, and in place of each component's, its weighted responsibility.
  template <class Team>
  CALIBRANT_OUTLINE void mix(const Pass<Team>& pass) const {
    using Wide = WideOf<Team, Real>;
    const ResponseModel& response = pass.response;
    const int count = response.components.count;
    const Wide zero = lift<Wide>(0);
    const auto share = [&](int component) { return design_.component(response, component).share; };
    std::array<Argument<Wide>, kMostMixedComponents> shares;
    for (int k = 0; k < count; ++k) shares[k] = slots_.set(pass.team, response, share(k), pass.parameters);
    bool varies = false;
    for (int k = 0; k < count; ++k) varies = varies || shares[k].by_row != nullptr;
    std::array<Wide, kMostMixedComponents> chances;
    std::array<Wide, kMostMixedComponents> joint;
    Wide log_chances = zero;
    bool known = false;
    pass.share.each([&](PassStrip<Wide> strip) {
      if (varies || !known) {
        for (int k = 0; k < count; ++k) chances[k] = shares[k].at(strip);
        log_chances = normalise(chances, count);
        known = true;
      }
      for (int k = 0; k < count; ++k)
        joint[k] = shares[k].at(strip) + strip.load(as_scalars(logs_of(response, k)));
      strip.store(as_scalars(logs()), normalise(joint, count) - log_chances);
      const Wide weight = strip.load(as_scalars(pass.data[response.row_weights]));
      for (int k = 0; k < count; ++k) {
        strip.store(as_scalars(logs_of(response, k)), select(weight == zero, zero, weight * joint[k]));
        strip.store(shares[k].slopes, select(weight == zero, zero, weight * (joint[k] - chances[k])));
      }
    });
    for (int k = 0; k < count; ++k) {
      slots_.pull_back(pass.team, response, share(k), zero, pass.parameters, pass.parameter_slopes);
    }
  }

  // From logarithms to shares of 1. Returns the logarithm of their sum.
  template <class Wide>
  CALIBRANT_INLINE static Wide normalise(std::array<Wide, kMostMixedComponents>& terms, int count) {
    Wide peak = terms[0];
    for (int k = 1; k < count; ++k) peak = select(terms[k] > peak, terms[k], peak);
    Wide total = lift<Wide>(0);
    for (int k = 0; k < count; ++k) total += terms[k] = exp(terms[k] - peak);
    const Wide reciprocal = lift<Wide>(1) / total;
    for (int k = 0; k < count; ++k) terms[k] *= reciprocal;
    return peak + log(total);
  }

  template <class Team>
  CALIBRANT_OUTLINE WideOf<Team, Real> evaluate_weighted(const Pass<Team>& pass) const {
    const Team& team = pass.team;
    const ResponseModel& response = pass.response;
    const bool mixed = response.components.count > 1;
    const Real* weights = pass.data[response.row_weights];
    for (int index = 0; index < response.components.count; ++index) {
      const ComponentModel& component = design_.component(response, index);
      Real* out = mixed ? logs_of(response, index) : logs();
      const auto arguments = slots_.set_all(team, response, component, pass.parameters);
      pass_density(pass, component, arguments, out);
      predictors().each(team, [&](auto rows) {
        rows.store(out, rows.load(out) + rows.load(pass.data[component.constants]));
      });
      apply_bounds(pass, component, arguments, true, out);
      apply_bounds(pass, component, arguments, false, out);
    }
    if (mixed) mix(pass);
    for (int index = 0; index < response.components.count; ++index) {
      const Range slots = design_.component(response, index).slots;
      for (int slot = slots.first; slot < slots.end(); ++slot) {
        const auto total = weigh(team, mixed ? logs_of(response, index) : weights, slots_.row_slopes(slot));
        slots_.pull_back(team, response, slot, total, pass.parameters, pass.parameter_slopes);
      }
    }
    // Its family only shifts the response.
    for_each(team, response.imputed < 0 ? 0 : response.gaps.count, [&](int gap) {
      predictors().cell_slopes()[response.first_cell + gap] =
          -slots_.row_slopes(design_.component(response).slots.first)[response.gaps.of(design_.gaps)[gap]];
    });
    return weigh(team, weights, logs());
  }

  const RegressionDesign& design_;
  SlotArguments<Real> slots_;
  Matrix<Real> spares_;  // the rows' logs, a pass's results, then each component's logs
  Real* thresholds_;     // each across a whole strip
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
