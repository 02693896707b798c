// Products of small matrices. They run along rows, so strips fill the lanes where chains do not.
#pragma once

#include <array>
#include <utility>

#include "kernels/core/matrix.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// A dot product by the calling member alone. It may read a strip past the end, but uses nothing there.
template <class Real, class Solo>
CALIBRANT_INLINE Real inner_strips(const Solo& solo, const Real* first, const Real* second, int count) {
  using Strip = StripOf<Solo, Real>;
  if constexpr (Strip::kWidth == 1) {
    return inner(first, second, count);
  } else {
    const auto term = [&](int strip) {
      return Strip{strip * Strip::kWidth}.load(first) * Strip{strip * Strip::kWidth}.load(second);
    };
    const int whole = count / Strip::kWidth;
    auto total = series(0, whole, term);
    if (whole * Strip::kWidth < count) {
      total += Strip{whole * Strip::kWidth}.within(count, term(whole), lift<WideOf<Solo, Real>>(0));
    }
    return solo.total(total);
  }
}

// row += weight * other, by the calling member alone.
template <class Real, class Solo>
CALIBRANT_INLINE void add_multiple(const Solo& solo, Real weight, const Real* other, Real* row, int count) {
  for_strips<Real>(solo, count, [&](auto strip) {
    strip.store(row, strip.load(row) + WideOf<Solo, Real>(weight) * strip.load(other));
  });
}

template <class Real, class Solo>
CALIBRANT_INLINE void set_zero(const Solo& solo, Real* row, int count) {
  for_strips<Real>(solo, count, [&](auto strip) { strip.store(row, lift<WideOf<Solo, Real>>(0)); });
}

template <class Real, class Team>
CALIBRANT_INLINE void set_zero(const Team& team, Matrix<Real> matrix, int rows, int columns) {
  for_each(team, rows, [&](int row) { set_zero(typename Team::Solo{}, matrix[row], columns); });
}

// Spelled out, because a loop would compile to a slow clearing of memory.
template <class Real, std::size_t... Term>
CALIBRANT_INLINE std::array<Real, sizeof...(Term)> zeros(std::index_sequence<Term...> /*terms*/) {
  return {(static_cast<void>(Term), Real(0.0))...};
}

template <std::size_t Terms, class Real>
CALIBRANT_INLINE std::array<Real, Terms> zero_terms() {
  return zeros<Real>(std::make_index_sequence<Terms>{});
}

// The left side of a product.
template <class Real>
struct Operand {
  const Real* data;
  int row_step;
  int column_step;
};

template <class T>
CALIBRANT_INLINE Operand<std::remove_const_t<T>> as_is(Matrix<T> matrix) {
  return {matrix.data, matrix.stride, 1};
}

template <class T>
CALIBRANT_INLINE Operand<std::remove_const_t<T>> transposed(Matrix<T> matrix) {
  return {matrix.data, 1, matrix.stride};
}

struct ProductShape {
  int rows;
  int inner;
  int columns;
  bool lower = false;  // whether only the lower triangle is wanted
};

// `Count` strips of one row of a product, which stay in registers.
template <std::size_t Count, class Strip, class Real>
CALIBRANT_INLINE void multiply_strips(Operand<Real> row, Matrix<const Real> right, int inner, Real* out) {
  using Wide = Strip::Value;
  std::array<Wide, Count> sums;
  for (Wide& total : sums) total = lift<Wide>(0);
  const Real* weight = row.data;
  const Real* line = right.data;
  for (int k = 0; k < inner; ++k, weight += row.column_step, line += right.stride) {
    const Wide spread(*weight);
    for (std::size_t j = 0; j < Count; ++j)
      sums[j] += spread * Strip{static_cast<int>(j) * Strip::kWidth}.load(line);
  }
  for (std::size_t j = 0; j < Count; ++j) Strip{static_cast<int>(j) * Strip::kWidth}.store(out, sums[j]);
}

// Leaves junk in the rest of each row's last strip.
template <class Real, class Team>
CALIBRANT_OUTLINE void multiply(const Team& team, Operand<Real> left,
                                std::type_identity_t<Matrix<const Real>> right, ProductShape shape,
                                Matrix<Real> out) {
  using Strip = StripOf<typename Team::Solo, Real>;
  constexpr int kBlock = 5;
  for_each(team, shape.rows, [&](int i) {
    const Operand<Real> row{left.data + offset(i, left.row_step), 0, left.column_step};
    Matrix<const Real> block = right;
    Real* to = out[i];
    int strips = strips_in<typename Team::Solo, Real>(shape.lower ? i + 1 : shape.columns);
    for (; strips >= kBlock; strips -= kBlock) {
      multiply_strips<kBlock, Strip>(row, block, shape.inner, to);
      block.data += kBlock * Strip::kWidth;
      to += kBlock * Strip::kWidth;
    }
    if (strips == 4) multiply_strips<4, Strip>(row, block, shape.inner, to);
    if (strips == 3) multiply_strips<3, Strip>(row, block, shape.inner, to);
    if (strips == 2) multiply_strips<2, Strip>(row, block, shape.inner, to);
    if (strips == 1) multiply_strips<1, Strip>(row, block, shape.inner, to);
  });
}

// Copies the lower triangle to the upper.
template <class Real, class Team>
CALIBRANT_INLINE void mirror_lower(const Team& team, Matrix<Real> matrix, int size) {
  for_each(team, size, [&](int i) {
    for (int j = 0; j < i; ++j) matrix[j][i] = matrix[i][j];
  });
}

// The lower triangle of rows * rows'.
template <class Team>
CALIBRANT_OUTLINE void cross_products(const Team& team, Matrix<const double> rows, int size, int length,
                                      Matrix<double> out) {
  constexpr int kInCache = 1024;
  for (int first = 0; first == 0 || first < length; first += kInCache) {
    for_each(team, size, [&](int i) {
      for (int j = 0; j <= i; ++j) {
        out[i][j] =
            (first == 0 ? 0 : out[i][j]) + inner_strips(typename Team::Solo{}, rows[i] + first,
                                                        rows[j] + first, smaller(length - first, +kInCache));
      }
    });
  }
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
