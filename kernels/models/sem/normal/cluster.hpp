// The likelihood of one cluster with any cells missing, in time linear in its rows.
//
// The rows are pooled into one estimate of the cluster's deviation, whose error adds to the covariance
// between clusters. That covariance is never inverted alone, so it may be singular.
#pragma once

#include "kernels/models/sem/normal/records.hpp"
#include "kernels/models/sem/paths.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Inverts the rows and columns of a lower triangle where the mask is 1, and zeroes the others. Returns their
// log determinant.
template <class Real, class Team>
CALIBRANT_OUTLINE Real invert_masked(const Team& team, Matrix<Real> from, const Real* mask, int size,
                                     Matrix<Real> out, Real* pivots) {
  const Real one = lift<Real>(1);
  for_each(team, size, [&](int i) {
    for (int j = 0; j <= i; ++j) out[i][j] = from[i][j] * mask[i] * mask[j];
    out[i][i] += one - mask[i];
  });
  const Real log_determinant = invert(team, out, size, pivots);
  for_each(team, size, [&](int i) { out[i][i] *= mask[i]; });
  return log_determinant;
}

template <class Real>
struct TwoLevels {
  Matrix<Real> within;  // covariances
  Matrix<Real> between;
  Matrix<Real> means;  // of both together
};

template <class Real>
class ClusterLikelihood {
 public:
  CALIBRANT_INLINE ClusterLikelihood(Arena& arena, const SemPaths& paths)
      : size_(paths.visible.count()),
        within_(paths.within),
        columns_(paths.columns),
        squares_(take_matrix<Real>(arena, kSquares * size_, size_)),
        vectors_(take_matrix<Real>(arena, kVectors, size_)) {}

  template <class Team>
  CALIBRANT_OUTLINE Real evaluate(const Team& team, const ClusterRecord<const Real>& cluster,
                                  const TwoLevels<Real>& model) const {
    const typename Team::Solo solo;
    Real deviance = pool_rows(team, cluster, model);
    deviance += invert_masked(team, error(), cluster.seen_within(), size_, error(), pivots());
    for_each(team, size_, [&](int i) {
      for (int j = 0; j <= i; ++j) total_precision()[i][j] = model.between[i][j] + error()[i][j];
      estimate()[i] = i < within_ ? inner_strips(solo, error()[i], pooled(), size_)
                                  : cluster.seen()[i] * residual_of(cluster.cells(0), i, model);
    });
    deviance += invert_masked(team, total_precision(), cluster.seen(), size_, total_precision(), pivots());
    deviance += sum(team, size_, [&](int i) {
      pull()[i] = inner_strips(solo, total_precision()[i], estimate(), size_);
      return estimate()[i] * (pull()[i] - pooled()[i]) +
             lift<Real>(kLogTwoPi) * (cluster.seen()[i] - cluster.seen_within()[i]);
    });
    return lift<Real>(-0.5) * deviance;
  }

  // Adds the derivatives of the cluster last evaluated.
  template <class Team>
  CALIBRANT_OUTLINE void differentiate(const Team& team, const ClusterRecord<const Real>& cluster,
                                       const TwoLevels<Real>& model, const TwoLevels<Real>& slopes) const {
    const typename Team::Solo solo;
    sandwich(team, error(), total_precision(), uncertainty());
    for_each(team, size_, [&](int i) {
      for (int j = 0; j < size_; ++j) {
        slopes.between[i][j] += pull()[i] * pull()[j] - total_precision()[i][j];
        uncertainty()[i][j] = error()[i][j] - uncertainty()[i][j];
      }
      estimate()[i] -= inner_strips(solo, error()[i], pull(), size_);
      if (i >= within_) add_to_means(cluster.cells(0), i, pull()[i], slopes);
    });
    for (int row = 0; row < cluster.rows;) {
      const int end = row + as_count(cluster.run(row));
      invert_masked(team, model.within, cluster.mask(row), size_, row_precision(), pivots());
      sandwich(team, row_precision(), uncertainty(), total_precision());
      for_each(team, size_, [&](int i) {
        add_multiple(solo, cluster.run(row), total_precision()[i], slopes.within[i], size_);
        add_multiple(solo, -cluster.run(row), row_precision()[i], slopes.within[i], size_);
      });
      for (; row < end; ++row) {
        for_each(team, size_,
                 [&](int i) { residuals()[i] = residual_of(cluster.cells(row), i, model) - estimate()[i]; });
        for_each(team, size_,
                 [&](int i) { pull()[i] = inner_strips(solo, row_precision()[i], residuals(), size_); });
        for_each(team, size_, [&](int i) {
          add_multiple(solo, pull()[i], pull(), slopes.within[i], size_);
          add_to_means(cluster.cells(row), i, pull()[i], slopes);
        });
      }
    }
  }

 private:
  static constexpr int kSquares = 5;
  static constexpr int kVectors = 5;

  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> row_precision() const { return squares_; }
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> error() const { return squares_.from_row(size_); }
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> total_precision() const { return squares_.from_row(2 * size_); }
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> uncertainty() const { return squares_.from_row(3 * size_); }
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> spare() const { return squares_.from_row(4 * size_); }
  [[nodiscard]] CALIBRANT_INLINE Real* pivots() const { return vectors_[0]; }
  [[nodiscard]] CALIBRANT_INLINE Real* residuals() const { return vectors_[1]; }
  [[nodiscard]] CALIBRANT_INLINE Real* pooled() const { return vectors_[2]; }
  [[nodiscard]] CALIBRANT_INLINE Real* estimate() const { return vectors_[3]; }
  [[nodiscard]] CALIBRANT_INLINE Real* pull() const { return vectors_[4]; }

  [[nodiscard]] CALIBRANT_INLINE Real residual_of(const Real* cells, int i,
                                                  const TwoLevels<Real>& model) const {
    Real residual = cells[i];
    for (int column = 0; column < columns_; ++column)
      residual -= model.means[column][i] * cells[size_ + column];
    return residual;
  }

  CALIBRANT_INLINE void add_to_means(const Real* cells, int i, Real slope,
                                     const TwoLevels<Real>& slopes) const {
    for (int column = 0; column < columns_; ++column)
      slopes.means[column][i] += slope * cells[size_ + column];
  }

  template <class Team>
  CALIBRANT_INLINE void sandwich(const Team& team, Matrix<Real> outer, Matrix<Real> middle,
                                 Matrix<Real> out) const {
    multiply(team, as_is(outer), middle, {size_, size_, size_}, spare());
    multiply(team, as_is(spare()), outer, {size_, size_, size_}, out);
  }

  // Sums the rows' precisions into `error` and their weighted residuals into `pooled`. Returns their deviance
  // at a deviation of zero.
  template <class Team>
  CALIBRANT_INLINE Real pool_rows(const Team& team, const ClusterRecord<const Real>& cluster,
                                  const TwoLevels<Real>& model) const {
    const typename Team::Solo solo;
    set_zero(team, error(), size_, size_);
    for_each(team, size_, [&](int i) { pooled()[i] = lift<Real>(0); });
    Real deviance = lift<Real>(0);
    for (int row = 0; row < cluster.rows;) {
      const int end = row + as_count(cluster.run(row));
      deviance += cluster.run(row) *
                  invert_masked(team, model.within, cluster.mask(row), size_, row_precision(), pivots());
      for_each(team, size_,
               [&](int i) { add_multiple(solo, cluster.run(row), row_precision()[i], error()[i], size_); });
      for (; row < end; ++row) {
        for_each(team, size_, [&](int i) { residuals()[i] = residual_of(cluster.cells(row), i, model); });
        deviance += sum(team, size_, [&](int i) {
          const Real weighted = inner_strips(solo, row_precision()[i], residuals(), size_);
          pooled()[i] += weighted;
          return weighted * residuals()[i] + lift<Real>(kLogTwoPi) * cluster.mask(row)[i];
        });
      }
    }
    return deviance;
  }

  int size_;
  int within_;
  int columns_;
  Matrix<Real> squares_;
  Matrix<Real> vectors_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
