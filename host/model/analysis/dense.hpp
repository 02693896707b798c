// Matrices for the host's analyses. Eigen does the arithmetic, behind this header so that it is compiled
// once.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace calibrant {

class Dense {
 public:
  Dense() = default;
  // Of zeros.
  Dense(int rows, int columns)
      : rows_(rows), columns_(columns), cells_(static_cast<std::size_t>(rows) * columns) {}
  static Dense identity(int size);

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  double& operator()(int row, int column) { return cells_[start(row) + column]; }
  double operator()(int row, int column) const { return cells_[start(row) + column]; }
  std::span<double> row(int index) { return cells().subspan(start(index), columns_); }
  [[nodiscard]] std::span<const double> row(int index) const {
    return cells().subspan(start(index), columns_);
  }
  // Row by row.
  std::span<double> cells() { return cells_; }
  [[nodiscard]] std::span<const double> cells() const { return cells_; }

 private:
  [[nodiscard]] std::size_t start(int row) const { return static_cast<std::size_t>(row) * columns_; }

  int rows_ = 0;
  int columns_ = 0;
  std::vector<double> cells_;
};

// first, first + 1, ..., end - 1
std::vector<int> index_range(int first, int end);

double dot(std::span<const double> left, std::span<const double> right);
void add_scaled(std::span<double> sum, double weight, std::span<const double> term);

Dense operator+(Dense left, const Dense& right);
Dense operator-(Dense left, const Dense& right);
Dense operator*(const Dense& left, const Dense& right);
Dense transposed(const Dense& matrix);
Dense select(const Dense& matrix, std::span<const int> rows);
Dense select(const Dense& matrix, std::span<const int> rows, std::span<const int> columns);

// square^-1 * right
Dense solve(const Dense& square, const Dense& right);

// The Cholesky factor, in the order given. A variable that the earlier ones determine has a column of zeros.
Dense lower_root(const Dense& covariance);
// left * root^-1, with zeros in the columns of determined variables.
Dense divide_by_root(Dense left, const Dense& root);

// A basis, by rows, of the combinations of `vectors`' rows that vanish. Each uses as few rows as it can.
// The rows must have unit length, or be zero.
Dense vanishing_combinations(const Dense& vectors, double tolerance);

}  // namespace calibrant
