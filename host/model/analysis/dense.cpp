#include "host/model/analysis/dense.hpp"

#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace calibrant {
namespace {

// Read by columns, a matrix's cells are its transpose.
Eigen::Map<Eigen::MatrixXd> transpose_of(Dense& matrix) {
  return {matrix.cells().data(), matrix.columns(), matrix.rows()};
}
Eigen::Map<const Eigen::MatrixXd> transpose_of(const Dense& matrix) {
  return {matrix.cells().data(), matrix.columns(), matrix.rows()};
}
Eigen::Map<const Eigen::VectorXd> vector_of(std::span<const double> numbers) {
  return {numbers.data(), std::ssize(numbers)};
}

}  // namespace

Dense Dense::identity(int size) {
  Dense matrix(size, size);
  for (int index = 0; index < size; ++index) matrix(index, index) = 1;
  return matrix;
}

std::vector<int> index_range(int first, int end) {
  std::vector<int> indices(end - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

double dot(std::span<const double> left, std::span<const double> right) {
  return vector_of(left).dot(vector_of(right));
}

void add_scaled(std::span<double> sum, double weight, std::span<const double> term) {
  for (std::size_t index = 0; index < term.size(); ++index) sum[index] += weight * term[index];
}

Dense operator+(Dense left, const Dense& right) {
  add_scaled(left.cells(), 1, right.cells());
  return left;
}

Dense operator-(Dense left, const Dense& right) {
  add_scaled(left.cells(), -1, right.cells());
  return left;
}

Dense operator*(const Dense& left, const Dense& right) {
  Dense product(left.rows(), right.columns());
  transpose_of(product).noalias() += transpose_of(right) * transpose_of(left);
  return product;
}

Dense transposed(const Dense& matrix) {
  constexpr int kBand = 8;  // one cache line of the result at a time
  Dense result(matrix.columns(), matrix.rows());
  for (int first = 0; first < matrix.rows(); first += kBand) {
    const int end = std::min(first + kBand, matrix.rows());
    for (int column = 0; column < matrix.columns(); ++column) {
      for (int row = first; row < end; ++row) result(column, row) = matrix(row, column);
    }
  }
  return result;
}

Dense select(const Dense& matrix, std::span<const int> rows) {
  Dense part(static_cast<int>(rows.size()), matrix.columns());
  for (int row = 0; row < part.rows(); ++row) std::ranges::copy(matrix.row(rows[row]), part.row(row).begin());
  return part;
}

Dense select(const Dense& matrix, std::span<const int> rows, std::span<const int> columns) {
  Dense part(static_cast<int>(rows.size()), static_cast<int>(columns.size()));
  for (int row = 0; row < part.rows(); ++row) {
    for (int column = 0; column < part.columns(); ++column)
      part(row, column) = matrix(rows[row], columns[column]);
  }
  return part;
}

Dense solve(const Dense& square, const Dense& right) {
  Dense inverse(square.rows(), square.rows());
  transpose_of(inverse) = Eigen::PartialPivLU<Eigen::MatrixXd>(transpose_of(square)).inverse();
  return inverse * right;
}

// Eigen's factorisations either refuse a singular matrix or reorder it.
Dense lower_root(const Dense& covariance) {
  constexpr double kDetermined = 1e-11;  // the share of its variance that is left
  Dense root(covariance.rows(), covariance.rows());
  for (int column = 0; column < root.rows(); ++column) {
    const std::span<const double> earlier = root.row(column).first(column);
    const double left = covariance(column, column) - dot(earlier, earlier);
    if (!(left > kDetermined * covariance(column, column))) continue;
    root(column, column) = std::sqrt(left);
    const double scale = 1 / root(column, column);
    for (int row = column + 1; row < root.rows(); ++row) {
      root(row, column) = (covariance(row, column) - dot(root.row(row).first(column), earlier)) * scale;
    }
  }
  return root;
}

Dense divide_by_root(Dense left, const Dense& root) {
  for (int column = left.columns() - 1; column >= 0; --column) {
    const double scale = root(column, column) > 0 ? 1 / root(column, column) : 0;
    for (int row = 0; row < left.rows(); ++row) {
      const double quotient = left(row, column) *= scale;
      if (quotient != 0) add_scaled(left.row(row), -quotient, root.row(column).first(column));
    }
  }
  return left;
}

Dense vanishing_combinations(const Dense& vectors, double tolerance) {
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(transpose_of(vectors));
  const Eigen::MatrixXd& upper = factors.matrixQR();
  const auto& order = factors.colsPermutation().indices();
  int rank = 0;
  while (rank < upper.diagonalSize() && std::abs(upper(rank, rank)) > tolerance) ++rank;
  Dense combinations(vectors.rows() - rank, vectors.rows());
  for (int spare = 0; spare < combinations.rows(); ++spare) {
    const Eigen::VectorXd weights = upper.topLeftCorner(rank, rank)
                                        .triangularView<Eigen::Upper>()
                                        .solve(upper.col(rank + spare).head(rank));
    for (int index = 0; index < rank; ++index) combinations(spare, order[index]) = -weights[index];
    combinations(spare, order[rank + spare]) = 1;
  }
  return combinations;
}

}  // namespace calibrant
