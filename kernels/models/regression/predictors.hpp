// The linear predictors of every row, and the derivatives back through them.
#pragma once

#include <array>

#include "kernels/core/products.hpp"
#include "kernels/models/regression/prepared_data.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
CALIBRANT_INLINE Matrix<Real> take_rows(Arena& arena, int count, const RegressionDesign& design) {
  return take_matrix<Real>(arena, count, design.shape.rows);
}

template <class Real>
class Predictors {
 public:
  CALIBRANT_INLINE Predictors(Arena& arena, const RegressionDesign& design)
      : design_(design),
        values_(take_rows<Real>(arena, design.predictors.count(), design)),
        slopes_(take_rows<Real>(arena, design.predictors.count(), design)),
        completed_(take_rows<Real>(arena, 2 * design.imputed_responses, design)),
        cell_slopes_(arena.take<Real>(design.cells)) {}

  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> values() const { return values_; }
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> slopes() const { return slopes_; }
  // An imputed response with its cells filled in: in its family's working form, and as it is.
  [[nodiscard]] CALIBRANT_INLINE Real* working(const ResponseModel& of) const {
    return completed_[2 * of.imputed];
  }
  [[nodiscard]] CALIBRANT_INLINE Real* completed(const ResponseModel& of) const {
    return completed_[2 * of.imputed + 1];
  }
  [[nodiscard]] CALIBRANT_INLINE Real* cell_slopes() const { return cell_slopes_; }

  // `cells` are in working form.
  template <class Team>
  CALIBRANT_OUTLINE void complete(const Team& team, Matrix<const Real> prepared, const Real* cells) const {
    for (const ResponseModel& response : design_.responses) {
      if (response.imputed < 0) continue;
      const ComponentModel& component = design_.component(response);
      Real* filled = working(response);
      each(team, [&](auto rows) { rows.store(filled, rows.load(prepared[component.first])); });
      for_each(team, response.gaps.count, [&](int gap) {
        filled[response.gaps.of(design_.gaps)[gap]] = cells[response.first_cell + gap];
      });
      each(team, [&](auto rows) {
        rows.store(completed(response),
                   component.traits.logarithmic ? exp(rows.load(filled)) : rows.load(filled));
      });
    }
  }

  // A strip of a column, times any imputed response.
  template <class Strip>
  [[nodiscard]] CALIBRANT_INLINE Strip::Value column(Strip rows, int k) const {
    const int response = design_.column_responses[k];
    const typename Strip::Value plain = rows.load(design_.known_row(k));
    return response < 0 ? plain : plain * rows.load(completed(design_.responses[response]));
  }

  // Without the group effects.
  template <class Team>
  CALIBRANT_OUTLINE void set(const Team& team, int index, const Real* parameters) const {
    using Wide = WideOf<Team, Real>;
    const PredictorModel predictor = design_.predictors[index];
    Real* out = values_[index];
    const Matrix<const double> x{design_.known.data, design_.stride()};
    const bool imputes = design_.imputed_responses > 0;
    each(team, [&](auto rows) {
      Wide eta = predictor.offset < 0 ? lift<Wide>(0) : rows.load(x[predictor.offset]);
      for (int k = predictor.columns.first; k < predictor.columns.end(); ++k) {
        eta += (imputes ? column(rows, k) : rows.load(x[k])) * Wide(parameters[k]);
      }
      rows.store(out, eta);
    });
  }

  template <class Team>
  CALIBRANT_INLINE void set_all(const Team& team, const Real* parameters) const {
    for (int index = 0; index < design_.predictors.count(); ++index) set(team, index, parameters);
  }

  // out += multiplier * each row's entry of `by_level`. A membership counts by its weight, or its square.
  template <class Team, class T>
  CALIBRANT_OUTLINE void spread(const Team& team, const TermModel& term, const Real* by_level,
                                const T* multiplier, bool squared, Real* out) const {
    for (int membership = term.memberships.first; membership < term.memberships.end(); ++membership) {
      const int* levels = design_.row_levels.data + offset(membership, design_.stride());
      const int weighted = design_.membership_weights[membership];
      const double* weights = weighted < 0 ? nullptr : design_.known_row(weighted);
      each(team, [=](auto rows) {
        auto share = rows.gather(by_level, levels);
        if (weights != nullptr) share *= squared ? square(rows.load(weights)) : rows.load(weights);
        if (multiplier != nullptr) share *= rows.load(multiplier);
        rows.store(out, rows.load(out) + share);
      });
    }
  }

  // The reverse, for one level: the sum of multiplier * `by_row`. By the calling member alone.
  template <class T>
  [[nodiscard]] CALIBRANT_INLINE Real collect(const TermModel& term, int level, const Real* by_row,
                                              const T* multiplier, bool squared) const {
    const Range members = design_.members_of(term, level);
    const int* rows = design_.members.data;
    const bool weighted = design_.membership_weights[term.memberships.first] >= 0;
    if (!weighted && multiplier == nullptr) {
      return series(members.first, members.end(), [&](int member) { return by_row[rows[member]]; });
    }
    return series(members.first, members.end(), [&](int member) {
      Real share = by_row[rows[member]];
      if (multiplier != nullptr) share *= ElementStrip<Real>{rows[member]}.load(multiplier);
      if (!weighted) return share;
      const double weight = design_.member_weights[member];
      return share * lift<Real>(squared ? square(weight) : weight);
    });
  }

  [[nodiscard]] CALIBRANT_INLINE const double* column_of(const EffectColumn& effect) const {
    return effect.column < 0 ? nullptr : design_.known_row(effect.column);
  }

  // `effects` are all terms'. Only for one predictor, unless that is -1.
  template <class Team>
  CALIBRANT_INLINE void add_effects(const Team& team, const TermModel& term, const Real* effects,
                                    int only = -1) const {
    for (int index = 0; index < term.size(); ++index) {
      const EffectColumn& effect = design_.effect(term, index);
      if (only >= 0 && effect.predictor != only) continue;
      spread(team, term, effects + term.place(index), column_of(effect), false, values_[effect.predictor]);
    }
  }

  // Sets the derivatives in the coefficients, and adds to those in the imputed cells.
  template <class Team>
  CALIBRANT_OUTLINE void differentiate(const Team& team, const Real* parameters,
                                       Real* parameter_slopes) const {
    for (int index = 0; index < design_.predictors.count(); ++index) {
      const Range columns = design_.predictors[index].columns;
      for (int first = columns.first; first < columns.end(); first += kTogether) {
        differentiate_columns(team, slopes_[index], {first, smaller(columns.end() - first, +kTogether)},
                              parameter_slopes);
      }
      for (int k = columns.first; k < columns.end() && design_.imputed_responses > 0; ++k) {
        if (design_.column_responses[k] >= 0)
          differentiate_imputed(team, index, k, parameters, parameter_slopes);
      }
    }
  }

  template <class Team, class Body>
  CALIBRANT_INLINE void each(const Team& team, Body body) const {
    for_strips<Real>(team, design_.shape.rows, body);
  }

 private:
  static constexpr int kTogether = 4;  // columns to a pass over the rows

  template <class Team>
  CALIBRANT_INLINE void differentiate_columns(const Team& team, const Real* row_slopes, Range columns,
                                              Real* parameter_slopes) const {
    using Wide = WideOf<Team, Real>;
    std::array<Wide, kTogether> sums;
    std::array<const double*, kTogether> x{};
    for (int k = 0; k < kTogether; ++k) {
      sums[k] = lift<Wide>(0);
      x[k] = design_.known_row(smaller(columns.first + k, columns.end() - 1));
    }
    each(team, [&](auto rows) {
      const Wide slope = rows.load(row_slopes);
      for (int k = 0; k < kTogether; ++k) sums[k] += slope * rows.load(x[k]);
    });
    for (int k = 0; k < columns.count; ++k) {
      const Real slope = team.total(sums[k]);
      once(team, [&] { parameter_slopes[columns.first + k] = slope; });
    }
  }

  template <class Team>
  CALIBRANT_HD void differentiate_imputed(const Team& team, int predictor, int k, const Real* parameters,
                                          Real* parameter_slopes) const {
    const Real* row_slopes = slopes_[predictor];
    const Real slope = sum_strips<Real>(team, design_.shape.rows,
                                        [&](auto rows) { return rows.load(row_slopes) * column(rows, k); });
    once(team, [&] { parameter_slopes[k] = slope; });
    const ResponseModel& response = design_.responses[design_.column_responses[k]];
    const bool logarithmic = design_.component(response).traits.logarithmic;
    for_each(team, response.gaps.count, [&](int gap) {
      const int row = response.gaps.of(design_.gaps)[gap];
      const Real rate = row_slopes[row] * parameters[k] * lift<Real>(design_.known_row(k)[row]);
      cell_slopes_[response.first_cell + gap] += logarithmic ? rate * completed(response)[row] : rate;
    });
  }

  const RegressionDesign& design_;
  Matrix<Real> values_;
  Matrix<Real> slopes_;
  Matrix<Real> completed_;
  Real* cell_slopes_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
