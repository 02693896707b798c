// Penalised least squares on the rows' linearised likelihood, one column or term at a time.
#pragma once

#include "kernels/models/regression/effects.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class Backfit {
 public:
  CALIBRANT_HD Backfit(Arena& arena, const RegressionDesign& design, const Predictors<double>& predictors)
      : design_(design),
        predictors_(predictors),
        weights_(take_rows<double>(arena, design.predictors.count(), design)),
        by_row_(take_rows<double>(arena, 1 + design.predictors.count(), design)),
        by_effect_(take_matrix<double>(arena, 2, design.effects)),
        room_(Squares<double, 0>::take(arena, design.largest_term)) {}

  // For the caller to fill: each row's curvature and slope in a predictor, with 0 in the padding.
  [[nodiscard]] CALIBRANT_INLINE double* weights(int predictor) const { return weights_[predictor]; }
  [[nodiscard]] CALIBRANT_INLINE double* scores(int predictor) const { return by_row_[1 + predictor]; }
  // Each effect's SD given everything else.
  [[nodiscard]] CALIBRANT_INLINE double* widths() const { return by_effect_[1]; }

  // Moves a predictor's coefficients and effects in `fit`, the parameters and then the effects, and its SDs.
  CALIBRANT_OUTLINE void step(const Team& team, int predictor, const RowStatistics<double>& out,
                              double* fit) const {
    const Range columns = design_.predictors[predictor].columns;
    for (int sweep = 0; sweep < (columns.count > 2 ? 3 : 1); ++sweep) {
      for (int k = columns.first; k < columns.end(); ++k) step_coefficient(team, predictor, k, out, fit);
    }
    for (const TermModel& term : design_.terms) {
      bool involved = false;
      for (int i = 0; i < term.size(); ++i)
        involved = involved || design_.effect(term, i).predictor == predictor;
      if (involved) step_term(team, predictor, term, out, fit);
    }
  }

  // Writes what each level's rows say, from every predictor's weights and scores at the fit.
  CALIBRANT_OUTLINE void describe_levels(const Team& team, const RowStatistics<double>& out,
                                         const double* fit) const {
    for (int index = design_.terms.count() - 1; index >= 0; --index) {
      const TermModel& term = design_.terms[index];
      for (int i = 0; i < term.size(); ++i) {
        const int predictor = design_.effect(term, i).predictor;
        double* coupling = out.couplings[term.effects.first + i];
        weigh_column(team, term, i, coupling);
        absorb(team, index, predictor, out, fit, coupling);
        measure_information(team, term, i, coupling, out);
        write_pulls(team, index, i, out, fit);
      }
      once(team, [&] { out.sigmas[index] = term.sigma < 0 ? 1 : fit[term.sigma]; });
    }
  }

 private:
  using Wide = WideOf<Team>;

  [[nodiscard]] CALIBRANT_INLINE double* spare() const { return by_row_[0]; }
  [[nodiscard]] CALIBRANT_INLINE double* sums() const { return by_effect_[0]; }
  [[nodiscard]] CALIBRANT_INLINE bool is_nested(int finer, int coarser) const {
    return design_.nesting[coarser * design_.terms.count() + finer] == 1;
  }

  CALIBRANT_HD void step_coefficient(const Team& team, int predictor, int k, const RowStatistics<double>& out,
                                     double* fit) const {
    const Parameter& prior = design_.parameters[k];
    if (prior.is_constant()) return;
    const double* w = weights(predictor);
    double* left = scores(predictor);
    Wide squares(0.0);
    const double score = sum_strips(team, design_.shape.rows, [&](auto rows) {
      squares += rows.load(w) * square(predictors_.column(rows, k));
      return rows.load(left) * predictors_.column(rows, k);
    });
    const double information = team.total(squares);
    const double prior_precision =
        1 / rough_variance(prior, information > 0 ? fit[k] + score / information : fit[k]);
    const double change =
        (score + (prior.centre - fit[k]) * prior_precision) / (information + prior_precision);
    predictors_.each(team, [&](auto rows) {
      rows.store(left, rows.load(left) - change * rows.load(w) * predictors_.column(rows, k));
    });
    once(team, [&] {
      fit[k] += change;
      out.errors[k] = 1 / sqrt(information + prior_precision);
    });
  }

  // Minus the weights times an effect's column.
  CALIBRANT_HD void weigh_column(const Team& team, const TermModel& term, int i, double* out) const {
    const double* column = predictors_.column_of(design_.effect(term, i));
    const double* w = weights(design_.effect(term, i).predictor);
    predictors_.each(team, [&](auto rows) {
      rows.store(out, column == nullptr ? -rows.load(w) : -rows.load(w) * rows.load(column));
    });
  }

  // Row and column i, up to the diagonal.
  CALIBRANT_OUTLINE void measure_information(const Team& team, const TermModel& term, int i,
                                             const double* coupling, const RowStatistics<double>& out) const {
    for_each(team, term.levels.count, [&](int level) {
      const Matrix<double> information = out.information_of(term, level, term.size());
      for (int j = 0; j <= i; ++j) {
        const EffectColumn& other = design_.effect(term, j);
        information[i][j] = information[j][i] =
            other.predictor == design_.effect(term, i).predictor
                ? -predictors_.collect(term, level, coupling, predictors_.column_of(other), true)
                : 0;
      }
      information[i][i] = larger(information[i][i], 0.0) * (1 + 1e-9);
    });
  }

  // Multiplies each level's `sums` by its conditional covariance, with the effects taken as independent.
  CALIBRANT_OUTLINE void shrink(const Team& team, const TermModel& term, const RowStatistics<double>& out,
                                const double* fit) const {
    Squares<double, 0> room(room_, team.rank(), term.size());
    const int size = term.size();
    const Matrix<double> root = room.zeroed(0);
    for (int i = 0; i < size; ++i) root[i][i] = fit[design_.effect(term, i).sd];
    for_each(team, term.levels.count, [&](int level) {
      const SmallRoot<double> factor{room[1], size};
      factor_conditional(out.information_of(term, level, size), root, 1.0, room[2], factor);
      const Matrix<double> inverse = room[2];
      factor.invert_into(inverse);
      double* x = room[3].data;
      for (int i = 0; i < size; ++i) x[i] = root[i][i] * sums()[term.place(i, level)];
      for (int i = 0; i < size; ++i) {
        sums()[term.place(i, level)] = root[i][i] * inner(inverse[i], x, size);
        // For now, the share of the prior's variance that is left.
        widths()[term.place(i, level)] = inverse[i][i];
      }
    });
  }

  CALIBRANT_OUTLINE void step_term(const Team& team, int predictor, const TermModel& term,
                                   const RowStatistics<double>& out, double* fit) const {
    double* effects = fit + design_.parameters.size;
    const auto is_own = [&](int i) { return design_.effect(term, i).predictor == predictor; };
    for (int i = 0; i < term.size(); ++i) {
      weigh_column(team, term, i, out.couplings[term.effects.first + i]);
      measure_information(team, term, i, out.couplings[term.effects.first + i], out);
      const double variance = square(fit[design_.effect(term, i).sd]);
      for_each(team, term.levels.count, [&](int level) {
        const double score = predictors_.collect(term, level, scores(predictor),
                                                 predictors_.column_of(design_.effect(term, i)), false);
        sums()[term.place(i, level)] =
            is_own(i) && variance > 0 ? score - effects[term.place(i, level)] / variance : 0;
      });
    }
    shrink(team, term, out, fit);
    for (int i = 0; i < term.size(); ++i) {
      if (is_own(i))
        predictors_.spread(team, term, sums() + term.place(i), out.couplings[term.effects.first + i], false,
                           scores(predictor));
      settle_effect(team, term, i, is_own(i), out, fit);
    }
  }

  // The SD is the effects' root mean square over the degrees of freedom that they take, with half a level
  // more.
  CALIBRANT_HD void settle_effect(const Team& team, const TermModel& term, int i, bool moved,
                                  const RowStatistics<double>& out, double* fit) const {
    const int sd = design_.effect(term, i).sd;
    double* effects = fit + design_.parameters.size;
    double degrees = 0;
    const double squares = sum(team, term.levels.count, [&](int level) {
      const int place = term.place(i, level);
      degrees += 1 - widths()[place];
      widths()[place] =
          fit[sd] / sqrt(1 + square(fit[sd]) * out.information_of(term, level, term.size())[i][i]);
      return square(effects[place] += sums()[place]);
    });
    const Parameter& prior = design_.parameters[sd];
    const double count = team.total(degrees) + 0.5;
    const double estimate = sqrt((squares + 0.5 * square(smaller(fit[sd], prior.centre))) / count);
    once(team, [&] {
      if (!moved || prior.is_constant() || !(estimate > 0 && isfinite(estimate))) return;
      fit[sd] = estimate;
      out.errors[sd] = estimate / sqrt(2 * count);
    });
  }

  // Takes from a weighted column what the terms nested in this one can absorb.
  CALIBRANT_OUTLINE void absorb(const Team& team, int index, int predictor, const RowStatistics<double>& out,
                                const double* fit, double* weighted) const {
    for (int finer = design_.terms.count() - 1; finer > index; --finer) {
      if (!is_nested(finer, index)) continue;
      const TermModel& term = design_.terms[finer];
      for (int i = 0; i < term.size(); ++i) {
        const EffectColumn& effect = design_.effect(term, i);
        for_each(team, term.levels.count, [&](int level) {
          sums()[term.place(i, level)] =
              effect.predictor == predictor
                  ? predictors_.collect(term, level, weighted, predictors_.column_of(effect), false)
                  : 0;
        });
      }
      shrink(team, term, out, fit);
      for (int i = 0; i < term.size(); ++i) {
        predictors_.spread(team, term, sums() + term.place(i), out.couplings[term.effects.first + i], false,
                           weighted);
      }
    }
  }

  // From the weighted working response, with crossed terms that come later held at the fit.
  CALIBRANT_OUTLINE void write_pulls(const Team& team, int index, int i, const RowStatistics<double>& out,
                                     const double* fit) const {
    const TermModel& term = design_.terms[index];
    const EffectColumn& effect = design_.effect(term, i);
    const double* effects = fit + design_.parameters.size;
    predictors_.set(team, effect.predictor, fit);
    for (int other = 0; other < design_.terms.count(); ++other) {
      const bool shares_rows = other == index && term.memberships.count > 1;
      if (other > index ? is_nested(other, index) : !shares_rows)
        predictors_.add_effects(team, design_.terms[other], effects, effect.predictor);
    }
    const double* eta = predictors_.values()[effect.predictor];
    const double* w = weights(effect.predictor);
    const bool single = term.memberships.count == 1;
    predictors_.each(team, [&](auto rows) {
      rows.store(spare(),
                 rows.load(w) * rows.load(eta) + (single ? rows.load(scores(effect.predictor)) : Wide(0.0)));
    });
    absorb(team, index, effect.predictor, out, fit, spare());
    const double* column = predictors_.column_of(effect);
    for_each(team, term.levels.count, [&](int level) {
      double pull = predictors_.collect(term, level, spare(), column, true);
      // A row's other memberships are held at the fit.
      if (!single) pull += predictors_.collect(term, level, scores(effect.predictor), column, false);
      out.pulls[term.place(i, level)] = pull;
      const Matrix<double> information = out.information_of(term, level, term.size());
      for (int j = 0; j <= i && !single; ++j) {
        out.pulls[term.place(i, level)] += information[i][j] * effects[term.place(j, level)];
        if (j < i) out.pulls[term.place(j, level)] += information[i][j] * effects[term.place(i, level)];
      }
    });
  }

  const RegressionDesign& design_;
  Predictors<double> predictors_;
  Matrix<double> weights_;
  Matrix<double> by_row_;
  Matrix<double> by_effect_;
  double* room_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
