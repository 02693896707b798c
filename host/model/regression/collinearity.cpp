#include "host/model/regression/collinearity.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

#include "host/model/analysis/dense.hpp"
#include "host/model/priors/book.hpp"

namespace calibrant {
namespace {

constexpr double kMostProducts = 2e9;
constexpr double kMostRows = 1e5;
constexpr double kRidge = 1e-7;

// The centred columns, as rows of unit length. To fit `width`, the data's rows are added up in random
// buckets with random signs. Unlike a subsample, that keeps what a few rows alone say.
Dense sketch(std::span<const std::span<const double>> columns, int width) {
  const std::size_t rows = columns[0].size();
  const auto buckets = static_cast<std::uint32_t>(width);
  std::seed_seq seed{rows};
  std::mt19937 random(seed);
  std::vector<std::uint32_t> places(rows);  // twice the bucket, and 1 more for a minus
  for (std::size_t row = 0; row < rows; ++row)
    places[row] = static_cast<std::uint32_t>(rows == buckets ? 2 * row : random() % (2UL * buckets));
  Dense sums(static_cast<int>(columns.size()), width);
  for (int index = 0; const std::span<const double> column : columns) {
    const std::span<double> own = sums.row(index++);
    const MeanAndSd moments = moments_of(column);
    for (std::size_t row = 0; row < rows; ++row)
      own[places[row] / 2] += (column[row] - moments.mean) * (1 - (2.0 * (places[row] % 2)));
    for (double& value : own) value /= moments.sd;
    const double length = std::sqrt(dot(own, own));
    for (double& value : own) value /= length;
  }
  return sums;
}

}  // namespace

std::vector<double> variance_inflations(std::span<const std::span<const double>> columns) {
  const auto count = static_cast<int>(columns.size());
  std::vector<double> inflations(count, 1);
  if (count < 2) return inflations;
  const double width = std::floor(
      std::min({static_cast<double>(columns[0].size()), kMostRows, kMostProducts / count / count}));
  if (width <= count) return inflations;
  const Dense sums = sketch(columns, static_cast<int>(width));
  Dense correlations = sums * transposed(sums);
  for (int index = 0; index < count; ++index) correlations(index, index) += kRidge;
  const Dense inverse = solve(correlations, Dense::identity(count));
  for (int index = 0; index < count; ++index) {
    // The variance of a ridge estimate, which is 0 in the directions that the data leave open.
    const double variance = inverse(index, index) - (kRidge * dot(inverse.row(index), inverse.row(index)));
    inflations[index] = std::max(1.0, variance * (width - count) / (width - 1));
  }
  return inflations;
}

}  // namespace calibrant
