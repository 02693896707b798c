// One member's algebra on the effects of one level. The commonest sizes are compiled apart, and stay in
// registers.
#pragma once

#include <array>

#include "kernels/core/matrix.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Room for each member's square matrices. `Fixed` is their size, or 0 for any.
template <class Real, int Fixed>
class Squares {
 public:
  static constexpr int kCount = 6;
  static constexpr int kMostMembers = 32;

  CALIBRANT_INLINE static Real* take(Arena& arena, int largest) {
    return arena.take<Real>(
        offset(RealTraits<Real>::kLanes == 1 ? kMostMembers : 1, kCount * square(largest)));
  }

  CALIBRANT_INLINE Squares(Real* room, int member, int size)
      : shared_(room + offset(member, kCount * square(size))), size_(size) {}

  [[nodiscard]] CALIBRANT_INLINE int size() const { return Fixed > 0 ? Fixed : size_; }
  CALIBRANT_INLINE Matrix<Real> operator[](int index) {
    return {(Fixed > 0 ? own_.data() : shared_) + offset(index, square(size())), size()};
  }
  CALIBRANT_INLINE Matrix<Real> zeroed(int index) {
    const Matrix<Real> matrix = (*this)[index];
    for (int i = 0; i < square(size()); ++i) matrix.data[i] = lift<Real>(0);
    return matrix;
  }

 private:
  std::array<Real, static_cast<std::size_t>(kCount * Fixed * Fixed + 1)> own_;
  Real* shared_;
  int size_;
};

template <class Real, class Team, class Body>
CALIBRANT_INLINE auto with_squares(const Team& team, Real* room, int size, Body body) {
  if (size == 1) return body(Squares<Real, 1>(room, team.rank(), size));
  if (size == 2) return body(Squares<Real, 2>(room, team.rank(), size));
  return body(Squares<Real, 0>(room, team.rank(), size));
}

// Of term(first), ... below `end`, for a few terms.
template <class Real, class Term>
CALIBRANT_INLINE Real short_sum(int first, int end, Term term) {
  if (first >= end) return lift<Real>(0);
  Real total = term(first);
  for (int index = first + 1; index < end; ++index) total += term(index);
  return total;
}

// A Cholesky factor L, in a matrix's lower triangle, with reciprocals on the diagonal.
template <class Real>
struct SmallRoot {
  Matrix<Real> lower;
  int size;

  // From a symmetric matrix's lower triangle. Returns 1 over the determinant of L.
  [[nodiscard]] CALIBRANT_INLINE Real factorise() const {
    Real volume = lift<Real>(1);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        const Real rest =
            lower[i][j] - short_sum<Real>(0, j, [&](int k) { return lower[i][k] * lower[j][k]; });
        lower[i][j] = j < i ? rest * lower[j][j] : lift<Real>(1) / sqrt(rest);
      }
      volume *= lower[i][i];
    }
    return volume;
  }

  // These divide in place, by L and by its transpose, a vector whose elements are `step` apart.
  CALIBRANT_INLINE void solve(Real* x, int step = 1) const {
    for (int i = 0; i < size; ++i) {
      x[i * step] = (x[i * step] - short_sum<Real>(0, i, [&](int k) { return lower[i][k] * x[k * step]; })) *
                    lower[i][i];
    }
  }
  CALIBRANT_INLINE void solve_transposed(Real* x, int step = 1) const {
    for (int i = size - 1; i >= 0; --i) {
      x[i * step] =
          (x[i * step] - short_sum<Real>(i + 1, size, [&](int k) { return lower[k][i] * x[k * step]; })) *
          lower[i][i];
    }
  }

  // The inverse of the matrix that was factorised.
  CALIBRANT_INLINE void invert_into(Matrix<Real> inverse) const {
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) inverse[i][j] = lift<Real>(i == j ? 1 : 0);
      solve(inverse[i]);
      solve_transposed(inverse[i]);
    }
  }
};

// Sums the members' lower triangles.
template <class Real, class Team>
CALIBRANT_INLINE void total_lower(const Team& team, Matrix<Real> own, int size, Matrix<Real> out) {
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Real total = team.total(own[i][j]);
      once(team, [&] { out[i][j] = total; });
    }
  }
}

// out = left * right, where `right` is lower triangular.
template <class Real, class T>
CALIBRANT_INLINE void times_lower(Matrix<T> left, Matrix<Real> right, int size, Matrix<Real> out) {
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      out[i][j] = short_sum<Real>(j, size, [&](int k) { return Real(left[i][k]) * right[k][j]; });
    }
  }
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
