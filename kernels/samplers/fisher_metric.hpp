// Estimates the metric that brings the posterior closest, in Fisher divergence, to a standard normal: the
// geometric mean of the draws' covariance and the inverse of their gradients' covariance. For a normal
// posterior the two err in opposite directions, so it needs far fewer draws than the covariance alone.
#pragma once

#include "kernels/samplers/metric.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Keeps its sums of products in the scratch's first two matrices.
template <class Team>
class FisherMetric {
 public:
  CALIBRANT_HD FisherMetric(Arena& arena, const Target& target)
      : sums_(take_matrix<double>(arena, 4, target.dimension)),
        positions_(take_matrix<double>(arena, target.dense, kKept)),
        gradients_(take_matrix<double>(arena, target.dense, kKept)) {}

  CALIBRANT_HD void restart(const Team& team, const Metric<Team>& metric, const MetricScratch& scratch) {
    draws_ = 0;
    clear(team, sums_, 4);
    clear(team, scratch.first, metric.dense());
    clear(team, scratch.second, metric.dense());
  }

  CALIBRANT_OUTLINE void observe(const Team& team, const Metric<Team>& metric, const MetricScratch& scratch,
                                 const ChainPoint& point) {
    for_each(team, metric.dense(), [&](int i) {
      positions_[i][draws_ % kKept] = point.position[i];
      gradients_[i][draws_ % kKept] = point.gradient[i];
    });
    ++draws_;
    accumulate(team, metric, point.position, sums_[0], sums_[1], scratch.first);
    accumulate(team, metric, point.gradient, sums_[2], sums_[3], scratch.second);
  }

  // The `last` metric is bent too.
  CALIBRANT_OUTLINE void apply(const Team& team, Metric<Team>& metric, const MetricScratch& scratch,
                               ChainPoint& point, bool last) const {
    const int dense = metric.dense();
    const double prior = kPriorDraws + kPriorDrawsPerDense * dense;
    if (last) centre_kept(team, dense, point.position);
    metric.move_origin(team, point.position);
    for_each(team, dense, [&](int i) {
      for (int j = 0; j <= i; ++j) {
        scratch.first[i][j] = covariance(scratch.first[i][j], sums_[0][i], sums_[0][j], i == j, prior);
        scratch.second[i][j] = covariance(scratch.second[i][j], sums_[2][i], sums_[2][j], i == j, prior);
      }
    });
    const bool refined =
        geometric_mean(team, scratch, dense) && factor_backwards(team, scratch.second, dense);
    if (refined) metric.refine(team, scratch.second, point.gradient);
    for_each(team, metric.dimension() - dense, [&](int beyond) {
      const int i = dense + beyond;
      const double ratio = covariance(sums_[1][i], sums_[0][i], sums_[0][i], true, kPriorDraws) /
                           covariance(sums_[3][i], sums_[2][i], sums_[2][i], true, kPriorDraws);
      metric.stretch(i, sqrt(sqrt(ratio)), point.gradient);
    });
    if (!last || !refined) return;
    whiten_kept(team, dense, scratch.second);
    metric.bend(team, positions_, gradients_, kept(), point);
  }

 private:
  // The present metric counts for this many draws, so directions that the window missed keep their scale.
  // A full matrix has more entries to get wrong, and leans on it more.
  static constexpr double kPriorDraws = 5;
  static constexpr double kPriorDrawsPerDense = 0.3;
  static constexpr int kKept = 176;  // of the latest draws, to fit the warp

  [[nodiscard]] CALIBRANT_INLINE int kept() const { return smaller(draws_, +kKept); }

  CALIBRANT_HD void centre_kept(const Team& team, int dense, const double* origin) const {
    for_strips(team, kept(), [&](auto draws) {
      for (int i = 0; i < dense; ++i) draws.store(positions_[i], draws.load(positions_[i]) - origin[i]);
    });
  }

  // As `Metric::refine` does to a point.
  CALIBRANT_HD void whiten_kept(const Team& team, int dense, Matrix<double> root) const {
    for_strips(team, kept(), [&](auto draws) {
      for (int i = dense - 1; i >= 0; --i) {
        draws.store(positions_[i],
                    series(0, i + 1, [&](int j) { return root[i][j] * draws.load(positions_[j]); }));
        const auto known =
            series(i + 1, dense, [&](int k) { return root[k][i] * draws.load(gradients_[k]); });
        draws.store(gradients_[i], (draws.load(gradients_[i]) - known) * (1 / root[i][i]));
      }
    });
  }

  CALIBRANT_INLINE static void accumulate(const Team& team, const Metric<Team>& metric, const double* vector,
                                          double* sums, double* squares, Matrix<double> products) {
    for_strips(team, metric.dimension(), [&](auto strip) {
      strip.store(sums, strip.load(sums) + strip.load(vector));
      strip.store(squares, strip.load(squares) + square(strip.load(vector)));
      for (int i = strip.index; i < metric.dense(); ++i) {
        strip.store(products[i], strip.load(products[i]) + vector[i] * strip.load(vector));
      }
    });
  }

  [[nodiscard]] CALIBRANT_INLINE double covariance(double products, double first_sum, double second_sum,
                                                   bool diagonal, double prior) const {
    return (products - first_sum * second_sum / draws_ + (diagonal ? prior : 0)) / (draws_ + prior);
  }

  // Averaging each of two matrices with the other's inverse takes them quadratically to the geometric mean
  // and its inverse (Denman and Beavers 1976), at which their log determinants cancel.
  CALIBRANT_HD static bool geometric_mean(const Team& team, const MetricScratch& scratch, int size) {
    constexpr int kMostRounds = 30;
    for (int round = 0; round < kMostRounds; ++round) {
      for_each(team, size, [&](int i) {
        copy_padded(typename Team::Solo{}, scratch.first[i], scratch.third[i], i + 1);
        copy_padded(typename Team::Solo{}, scratch.second[i], scratch.fourth[i], i + 1);
      });
      const double mismatch = invert(team, scratch.third, size, scratch.pivots) +
                              invert(team, scratch.fourth, size, scratch.pivots);
      if (!isfinite(mismatch)) return false;
      for_each(team, size, [&](int i) {
        for (int j = 0; j <= i; ++j) {
          scratch.first[i][j] = 0.5 * (scratch.first[i][j] + scratch.fourth[i][j]);
          scratch.second[i][j] = 0.5 * (scratch.second[i][j] + scratch.third[i][j]);
        }
      });
      // The mismatch is the one before this round, which has squared the error in each direction.
      if (round > 0 && mismatch < 3) break;
    }
    return true;
  }

  Matrix<double> sums_;       // of positions, their squares, gradients and their squares
  Matrix<double> positions_;  // a row for each dense coordinate
  Matrix<double> gradients_;
  int draws_ = 0;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
