// The normal likelihood of a stratum's rows, from its record.
//
// Missing cells are replaced by their conditional expectations, as in the EM algorithm. The completed
// products then give the exact quadratic form and gradient of what was observed, at a cost that grows with
// the number of missing cells and needs only one large inverse.
#pragma once

#include "kernels/models/sem/normal/records.hpp"
#include "kernels/models/sem/paths.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
class StratumLikelihood {
 public:
  CALIBRANT_INLINE StratumLikelihood(Arena& arena, const SemDescription& model)
      : StratumLikelihood(arena, model.paths.visible.count(), model.paths.width(),
                          model.rows.has_missing && model.rows.levels == 1) {}

  // Reads a stratum with its patterns, and moves `next` past them. Overwrites the covariance.
  template <class Team>
  CALIBRANT_OUTLINE Real evaluate(const Team& team, NormalRecords sizes, const Real*& next,
                                  Moments<Real> moments, Moments<Real> slopes) const {
    const StratumRecord<const Real> record{next, sizes};
    next = record.end();
    const int size = sizes.size;
    const Matrix<Real> weights = moments.covariance;
    Real deviance = record.count() * (lift<Real>(size * kLogTwoPi) + invert(team, weights, size, pivots_));
    weigh_columns(team, record, moments);
    Matrix<const Real> products = record.products();
    if (const int patterns = as_count(record.patterns()); patterns > 0) {
      set_zero(team, completed_, sizes.width, sizes.width);
      for (int pattern = 0; pattern < patterns; ++pattern) {
        const PatternRecord<const Real> incomplete{next, sizes, as_count(next[0]), as_count(next[1])};
        deviance += complete(team, incomplete, weights);
        next = incomplete.end();
      }
      for_each(team, sizes.width, [&](int i) {
        for (int j = 0; j <= i; ++j) {
          completed_[i][j] = completed_[j][i] = products[i][j] + completed_[i][j] + completed_[j][i];
        }
      });
      products = completed_;
    }
    multiply(team, as_is(weights), products, {size, sizes.width, sizes.width}, misfit_);
    deviance += settle_misfit(team, record, moments, slopes);
    multiply(team, as_is(misfit_), weights, {size, size, size, true}, slopes.covariance);
    mirror_lower(team, slopes.covariance, size);
    return lift<Real>(-0.5) * deviance;
  }

 private:
  CALIBRANT_INLINE StratumLikelihood(Arena& arena, int size, int width, bool gaps)
      : offsets_(arena.take_padded<Real>(size)),
        pivots_(arena.take_padded<Real>(size)),
        misfit_(take_matrix<Real>(arena, size, width)),
        completed_(take_matrix<Real>(arena, gaps ? width : 0, width)),
        unknown_(take_matrix<Real>(arena, gaps ? size : 0, size)),
        pulls_(take_matrix<Real>(arena, gaps ? size : 0, width)),
        filled_(take_matrix<Real>(arena, gaps ? size : 0, width)) {}

  // The slopes of the centred variables on a centred column.
  [[nodiscard]] CALIBRANT_INLINE const Real* slopes_on(int column, const Moments<Real>& moments) const {
    return column == 0 ? offsets_ : moments.means[column];
  }

  // Extends the precision over the columns, so that its product with a row is precision * residuals.
  template <class Team>
  CALIBRANT_INLINE void weigh_columns(const Team& team, const StratumRecord<const Real>& record,
                                      const Moments<Real>& moments) const {
    const int size = record.sizes.size;
    const int columns = record.sizes.width - size;
    for_each(team, size, [&](int i) {
      Real shift = moments.means[0][i] - record.centres()[i];
      for (int column = 1; column < columns; ++column) {
        shift += moments.means[column][i] * record.centres()[size + column];
      }
      offsets_[i] = shift;
    });
    for_each(team, size, [&](int i) {
      for (int column = 0; column < columns; ++column) {
        moments.covariance[i][size + column] =
            -inner_strips(typename Team::Solo{}, moments.covariance[i], slopes_on(column, moments), size);
      }
    });
  }

  // Adds what a pattern's missing cells contribute to the products, to one side of the diagonal only.
  // Returns its correction to the deviance.
  template <class Team>
  CALIBRANT_OUTLINE Real complete(const Team& team, const PatternRecord<const Real>& pattern,
                                  Matrix<Real> weights) const {
    const typename Team::Solo solo;
    const int missing = pattern.missing;
    const int rows = pattern.stand_in_rows();
    const int width = pattern.sizes.width;
    const auto variable = [&](int a) { return as_count(pattern.variables()[a]); };
    for_each(team, missing, [&](int a) {
      const Real* row = weights[variable(a)];
      for (int b = 0; b <= a; ++b) unknown_[a][b] = row[variable(b)];
      for (int r = 0; r < rows; ++r) pulls_[a][r] = -inner_strips(solo, row, pattern.stand_ins()[r], width);
    });
    const Real log_determinant = invert(team, unknown_, missing, pivots_);
    multiply(team, as_is(unknown_), pulls_, {missing, missing, rows}, filled_);
    multiply(team, as_is(filled_), pattern.stand_ins(), {missing, rows, width}, pulls_);
    const Real count = lift<Real>(pattern.rows);
    for_each(team, missing, [&](int a) {
      Real* row = completed_[variable(a)];
      add_multiple(solo, lift<Real>(1), pulls_[a], row, width);
      for (int b = 0; b <= a; ++b) {
        row[variable(b)] += lift<Real>(a == b ? 0.5 : 1) *
                            (inner_strips(solo, filled_[a], filled_[b], rows) + count * unknown_[a][b]);
      }
    });
    return count * (log_determinant - lift<Real>(missing * (kLogTwoPi + 1)));
  }

  // From weights * products to the derivatives in the means and precision * residual products - count.
  // Returns the quadratic form.
  template <class Team>
  CALIBRANT_INLINE Real settle_misfit(const Team& team, const StratumRecord<const Real>& record,
                                      const Moments<Real>& moments, const Moments<Real>& slopes) const {
    const int size = record.sizes.size;
    const int columns = record.sizes.width - size;
    Real trace = lift<Real>(0);
    for_each(team, size, [&](int i) {
      Real* row = misfit_[i];
      for (int column = 0; column < columns; ++column) slopes.means[column][i] = row[size + column];
      for (int column = 0; column < columns; ++column) {
        Real& pull = slopes.means[column][i];
        add_multiple(typename Team::Solo{}, -pull, slopes_on(column, moments), row, size);
        if (column > 0) pull += record.centres()[size + column] * slopes.means[0][i];
      }
      trace += row[i];
      row[i] -= record.count();
    });
    return team.total(trace);
  }

  Real* offsets_;  // the means at the columns' centres, less the variables' centres
  Real* pivots_;
  Matrix<Real> misfit_;
  Matrix<Real> completed_;
  Matrix<Real> unknown_;  // the missing cells' conditional covariance
  Matrix<Real> pulls_;
  Matrix<Real> filled_;  // their expectations in each stand-in row
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
