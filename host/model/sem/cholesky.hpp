#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace calibrant {

using SquareMatrix = std::vector<std::vector<double>>;

// Replaces a lower triangle by its Cholesky factor. Returns the size of the largest leading block that is
// positive definite beyond rounding; the factor is complete only if that is all of it.
inline std::size_t factorise(SquareMatrix& matrix) {
  constexpr double kRounding = 1e-12;
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      double rest = matrix[row][column];
      for (std::size_t k = 0; k < column; ++k) rest -= matrix[row][k] * matrix[column][k];
      if (column == row && !(rest > kRounding * std::abs(matrix[row][row]))) return row;
      matrix[row][column] = column == row ? std::sqrt(rest) : rest / matrix[column][column];
    }
  }
  return matrix.size();
}

}  // namespace calibrant
