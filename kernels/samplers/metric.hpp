// The affine map position = origin + L * whitened, in which the sampler sees a posterior of unit scale.
// L is a dense lower triangle over the leading coordinates and diagonal over the rest. At the end of warm-up,
// a warp comes between the sampler and those leading coordinates.
#pragma once

#include "kernels/core/matrix.hpp"
#include "kernels/core/target.hpp"
#include "kernels/samplers/warp.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A dense metric costs dense^2 per step and dense^3 per update. Past a point it is kept only for the
// coordinates that the model says are coupled, and past another for no more.
CALIBRANT_INLINE int dense_coordinates(int dimension, int coupled_dimension) {
  constexpr int kAllDense = 96;
  constexpr int kMostDense = 400;
  return dimension <= kAllDense ? dimension : smaller(coupled_dimension, kMostDense);
}

// Replaces a symmetric matrix's lower triangle by the lower triangle C for which C'C is the matrix. The
// inverse of C is then the Cholesky factor of the matrix's inverse. Stops, with false, if it is not positive
// definite.
template <class Team>
CALIBRANT_OUTLINE bool factor_backwards(const Team& team, Matrix<double> matrix, int size) {
  for (int i = size - 1; i >= 0; --i) {
    double* row = matrix[i];
    for_strips(team, i + 1, [&](auto strip) {
      const auto known = series(i + 1, size, [&](int k) { return matrix[k][i] * strip.load(matrix[k]); });
      strip.store(row, strip.within(i + 1, strip.load(row) - known, WideOf<Team>(0.0)));
    });
    if (!(row[i] > 0 && row[i] < kInfinity)) return false;
    const double reciprocal = 1 / sqrt(row[i]);
    for_strips(team, i + 1, [&](auto strip) { strip.store(row, reciprocal * strip.load(row)); });
  }
  return true;
}

// For whoever is estimating the next metric.
struct MetricScratch {
  Matrix<double> first;
  Matrix<double> second;
  Matrix<double> third;
  Matrix<double> fourth;
  double* pivots;

  CALIBRANT_HD MetricScratch(Arena& arena, int dense)
      : first(take_matrix<double>(arena, dense, dense)),
        second(take_matrix<double>(arena, dense, dense)),
        third(take_matrix<double>(arena, dense, dense)),
        fourth(take_matrix<double>(arena, dense, dense)),
        pivots(arena.take_padded<double>(dense)) {}
};

// Where a chain is, in whitened coordinates.
struct ChainPoint {
  double* position;
  double* gradient;
  Density<double> density{};

  CALIBRANT_HD ChainPoint(Arena& arena, int dimension)
      : position(arena.take_padded<double>(dimension)), gradient(arena.take_padded<double>(dimension)) {}
};

template <class Team>
class Metric {
 public:
  CALIBRANT_HD Metric(Arena& arena, const Target& target)
      : target_(target),
        origin_(arena.take_padded<double>(target.dimension)),
        diagonal_(arena.take_padded<double>(target.dimension)),
        rows_(take_matrix<double>(arena, target.dense, target.dense)),
        columns_(take_matrix<double>(arena, target.dense, target.dense)),
        warp_(arena, target.dense) {}

  [[nodiscard]] CALIBRANT_INLINE int dimension() const { return target_.dimension; }
  [[nodiscard]] CALIBRANT_INLINE const Target& target() const { return target_; }
  [[nodiscard]] CALIBRANT_INLINE int dense() const { return target_.dense; }
  [[nodiscard]] CALIBRANT_INLINE int searched() const { return target_.dimension - target_.noise; }

  CALIBRANT_HD void reset(const Team& team, const double* origin, const double* scales) {
    warped_ = false;
    clear(team, rows_, dense());
    clear(team, columns_, dense());
    for_each(team, dimension(), [&](int i) {
      origin_[i] = origin[i];
      diagonal_[i] = i < dense() ? 0 : scales[i];
      if (i < dense()) rows_[i][i] = columns_[i][i] = scales[i];
    });
  }

  CALIBRANT_INLINE void emit(const Team& team, const double* whitened) const {
    if (warped_) warp_.apply(team, whitened);
    const double* leading = warped_ ? warp_.straight() : whitened;
    for_strips(team, dimension(), [&](auto strip) {
      auto position = strip.load(origin_) + strip.load(diagonal_) * strip.load(whitened);
      if (strip.index < dense()) {
        position += series(0, smaller(strip.index + strip.kWidth, dense()),
                           [&](int j) { return strip.load(columns_[j]) * leading[j]; });
      }
      strip.store(target_.position, position);
    });
  }

  // This and the next are at the position last emitted.
  CALIBRANT_INLINE void read_gradient(const Team& team, double* whitened) const {
    const double* gradient = target_.gradient;
    for_strips(team, dimension(), [&](auto strip) {
      const auto slope =
          strip.load(diagonal_) * strip.load(gradient) +
          series(strip.index, dense(), [&](int i) { return strip.load(rows_[i]) * gradient[i]; });
      strip.store(whitened, warped_ && strip.index < dense() ? warp_.pull_back(strip, slope) : slope);
    });
  }

  [[nodiscard]] CALIBRANT_INLINE double log_jacobian(const Team& team) const {
    return warped_ ? warp_.log_jacobian(team) : 0;
  }

  // Fits the warp to draws and their gradients, a row for each coordinate, and carries over a point at the
  // origin. The metric can then change no more.
  CALIBRANT_OUTLINE void bend(const Team& team, Matrix<double> draws, Matrix<double> gradients, int count,
                              ChainPoint& point) {
    warp_.reset(team);
    for_each(team, dense(), [&](int i) { point.position[i] = warp_.fit(i, draws[i], gradients[i], count); });
    warped_ = true;
    warp_.apply(team, point.position);
    warp_.pull_back(team, point.gradient);
    point.density.log_density += log_jacobian(team);
  }

  // Makes a point the origin, so that its whitened coordinates are zero under any later metric.
  CALIBRANT_OUTLINE void move_origin(const Team& team, double* whitened) const {
    emit(team, whitened);
    for_each(team, dimension(), [&](int i) {
      origin_[i] = target_.position[i];
      whitened[i] = 0;
    });
  }

  // Whitens a precision matrix, given in the present dense coordinates by its `factor_backwards`, and carries
  // a whitened gradient over.
  CALIBRANT_OUTLINE void refine(const Team& team, Matrix<double> root, double* gradient) const {
    for_strips(team, dense(), [&](auto strip) {
      const int end = smaller(strip.index + strip.kWidth, dense());
      for (int i = end - 1; i >= 0; --i) {
        const auto known = series(i + 1, end, [&](int k) { return root[k][i] * strip.load(columns_[k]); });
        strip.store(columns_[i], (strip.load(columns_[i]) - known) * (1 / root[i][i]));
      }
    });
    for_each(team, dense(), [&](int i) {
      for (int j = 0; j <= i; ++j) rows_[i][j] = columns_[j][i];
    });
    for (int k = dense() - 1; k >= 0; --k) {
      const double solved = gradient[k] / root[k][k];
      for_each(team, k + 1,
               [&](int i) { gradient[i] = i == k ? solved : gradient[i] - root[k][i] * solved; });
    }
  }

  // Negates these coordinates of every position.
  CALIBRANT_HD void reflect(const Team& team, Span<int> coordinates) const {
    for_each(team, coordinates.count(), [&](int index) {
      const int i = coordinates[index];
      origin_[i] = -origin_[i];
      diagonal_[i] = -diagonal_[i];
      for (int j = 0; j <= i && i < dense(); ++j) columns_[j][i] = rows_[i][j] = -rows_[i][j];
    });
  }

  // As `refine`, for one diagonal coordinate.
  CALIBRANT_INLINE void stretch(int i, double factor, double* gradient) const {
    diagonal_[i] *= factor;
    gradient[i] *= factor;
  }

 private:
  Target target_;
  double* origin_;
  double* diagonal_;
  Matrix<double> rows_;     // L
  Matrix<double> columns_;  // its transpose, so that both products read along rows
  Warp<Team> warp_;
  bool warped_ = false;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
