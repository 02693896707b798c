// Small dense symmetric matrices, for any `Real` and any team.
#pragma once

#include "kernels/core/arena.hpp"
#include "kernels/core/team.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A view of a matrix stored row by row.
template <class T>
struct Matrix {
  T* data = nullptr;
  int stride = 0;

  CALIBRANT_INLINE T* operator[](int row) const { return data + offset(row, stride); }
  [[nodiscard]] CALIBRANT_INLINE Matrix from_row(int row) const { return {(*this)[row], stride}; }
  template <std::same_as<const T> Constant>
  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer converts
  CALIBRANT_INLINE operator Matrix<Constant>() const {
    return {data, stride};
  }
};

// Rows are padded where strips can be wider than one element.
template <class T>
CALIBRANT_INLINE Matrix<T> take_matrix(Arena& arena, int rows, int columns) {
  const int stride = RealTraits<T>::kLanes == 1 ? padded(columns) : columns;
  return {arena.take<T>(offset(rows, stride)), stride};
}

// Zeroes the rows with their padding.
template <class Team>
CALIBRANT_HD void clear(const Team& team, Matrix<double> matrix, int rows) {
  for_each(team, rows, [&](int row) { clear_padded(typename Team::Solo{}, matrix[row], matrix.stride); });
}

// A short dot product, by the calling member alone.
template <class Real>
CALIBRANT_INLINE Real inner(const Real* first, const Real* second, int count) {
  Real product = lift<Real>(0);
  for (int k = 0; k < count; ++k) product += first[k] * second[k];
  return product;
}

// Calls take(j, inner(vector, matrix[j])) for each row j, three at a time to share the vector's loads.
template <class Real, class T, class Take>
CALIBRANT_INLINE void times_rows(const Real* vector, Matrix<T> matrix, int rows, int columns, Take take) {
  int j = 0;
  for (; j + 2 < rows; j += 3) {
    Real first = lift<Real>(0);
    Real second = first;
    Real third = first;
    for (int k = 0; k < columns; ++k) {
      first += vector[k] * matrix[j][k];
      second += vector[k] * matrix[j + 1][k];
      third += vector[k] * matrix[j + 2][k];
    }
    take(j, first);
    take(j + 1, second);
    take(j + 2, third);
  }
  for (; j < rows; ++j) take(j, inner<Real>(vector, matrix[j], columns));
}

// Replaces a symmetric matrix, of which only the lower triangle is read, by its whole inverse, sweeping
// out one pivot at a time. Returns the log determinant, or NaN unless the matrix is positive definite.
// `column` is padded scratch.
template <class Real, class Team>
CALIBRANT_OUTLINE Real invert(const Team& team, Matrix<Real> matrix, int size, Real* column) {
  using Wide = WideOf<Team, Real>;
  const typename Team::Solo solo;
  LogOfProduct<Real> determinant;
  for (int k = 0; k < size; ++k) {
    for_each(team, size, [&](int i) { column[i] = i < k ? matrix[k][i] : matrix[i][k]; });
    const Real pivot = select(column[k] > lift<Real>(0), column[k], lift<Real>(kNaN));
    const Real reciprocal = lift<Real>(1) / pivot;
    determinant.multiply(pivot);
    for_each(team, size, [&](int i) {
      Real* row = matrix[i];
      if (i == k) {
        for (int j = 0; j < k; ++j) row[j] = column[j] * reciprocal;
        row[k] = -reciprocal;
        return;
      }
      const Real factor = column[i] * reciprocal;
      for_strips<Real>(solo, i + 1, [&](auto strip) {
        const Wide along = strip.within(i + 1, strip.load(column), lift<Wide>(0));
        strip.store(row, strip.load(row) - Wide(factor) * along);
      });
      if (i > k) row[k] = factor;
    });
  }
  for_each(team, size, [&](int i) {
    for (int j = 0; j <= i; ++j) matrix[j][i] = matrix[i][j] = -matrix[i][j];
  });
  return determinant.logarithm();
}

// Replaces the lower triangle by its Cholesky factor. A pivot that is not positive leaves a zero column,
// which is right for a variable of variance zero; the result says whether there was none.
template <class Team>
CALIBRANT_OUTLINE bool cholesky(const Team& team, Matrix<double> matrix, int size) {
  bool definite = true;
  for (int j = 0; j < size; ++j) {
    const double* pivot_row = matrix[j];
    const double pivot = pivot_row[j] - series(0, j, [&](int k) { return square(pivot_row[k]); });
    definite = definite && pivot > 0 && isfinite(pivot);
    const double root = pivot > 0 ? sqrt(pivot) : 0;
    const double reciprocal = pivot > 0 ? 1 / root : 0;
    for_each(team, size - j, [&](int below) {
      double* row = matrix[j + below];
      row[j] = below == 0
                   ? root
                   : (row[j] - series(0, j, [&](int k) { return row[k] * pivot_row[k]; })) * reciprocal;
    });
  }
  return definite;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
