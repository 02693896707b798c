// The statistics of continuous data, as a stream of records whose sizes `NormalRecords` gives.
//
// A *stratum* is rows that share one normal distribution: a group, the deviations within its clusters, or the
// means of its clusters of one size. Its record holds its count, its number of incomplete patterns, the
// centre of each variable and column, and their products about the centres with 0 for a missing cell. A
// *pattern* follows for each set of missing cells: its count of rows and of missing variables, those
// variables, and a few rows with the same products as its own. A *cluster* with a missing cell is in no
// stratum. Its record holds its size, masks of the variables seen in any row on the first level and on
// either, and then for each row: the length of the run of like rows that it opens, its mask, and its
// variables and columns.
#pragma once

#include <concepts>

#include "kernels/core/products.hpp"
#include "kernels/models/sem/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Chains that share a pack have the same counts.
template <class Real>
CALIBRANT_INLINE int as_count(const Real& number) {
  return static_cast<int>(*reinterpret_cast<const ScalarOf<Real>*>(&number));
}

template <class T>
struct StratumRecord {
  T* start;
  NormalRecords sizes;

  [[nodiscard]] CALIBRANT_INLINE T& count() const { return start[0]; }
  [[nodiscard]] CALIBRANT_INLINE T& patterns() const { return start[1]; }
  [[nodiscard]] CALIBRANT_INLINE T* centres() const { return start + 2; }
  [[nodiscard]] CALIBRANT_INLINE Matrix<T> products() const { return {centres() + sizes.width, sizes.width}; }
  [[nodiscard]] CALIBRANT_INLINE T* end() const { return start + sizes.stratum(); }
};

template <class T>
struct PatternRecord {
  T* start;
  NormalRecords sizes;
  int rows;
  int missing;

  [[nodiscard]] CALIBRANT_INLINE T* variables() const { return start + 2; }
  [[nodiscard]] CALIBRANT_INLINE int stand_in_rows() const { return sizes.stand_in_rows(rows, missing); }
  [[nodiscard]] CALIBRANT_INLINE Matrix<T> stand_ins() const { return {variables() + missing, sizes.width}; }
  [[nodiscard]] CALIBRANT_INLINE T* end() const { return start + sizes.pattern(rows, missing); }
};

template <class T>
struct ClusterRecord {
  T* start;
  NormalRecords sizes;
  int rows;

  [[nodiscard]] CALIBRANT_INLINE T* seen_within() const { return start + 1; }
  [[nodiscard]] CALIBRANT_INLINE T* seen() const { return seen_within() + sizes.size; }
  [[nodiscard]] CALIBRANT_INLINE T& run(int row) const { return start[sizes.cluster(row)]; }
  [[nodiscard]] CALIBRANT_INLINE T* mask(int row) const { return &run(row) + 1; }
  [[nodiscard]] CALIBRANT_INLINE T* cells(int row) const { return mask(row) + sizes.size; }
  [[nodiscard]] CALIBRANT_INLINE T* end() const { return start + sizes.cluster(rows); }
};

// A group's data, with its variables and columns numbered as the likelihood numbers them.
struct GroupData {
  const SemDescription& model;
  Matrix<const double> data;

  // `member` counts from the first group's first.
  [[nodiscard]] CALIBRANT_INLINE double operator()(int member, int term) const {
    const int column = term - model.paths.visible.count();
    if (column < 0) return data[model.paths.visible[term].response][model.rows.members[member]];
    return column == 0 ? 1 : model.rows.covariate(column - 1)[member];
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
