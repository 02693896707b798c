#include "host/diagnostics/summary.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

// A part of `values` that holds the one of this rank, with none larger before it and none smaller after.
// These partitions do not branch, which on draws makes them several times as fast as std::nth_element's.
std::span<double> narrow_to_rank(std::span<double> values, std::size_t rank) {
  constexpr int kMostRounds = 40;
  for (int round = 0; round < kMostRounds && values.size() > 16; ++round) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    const double pivot = std::clamp(values[values.size() / 2], low, high);
    std::size_t below = 0;
    for (double& value : values) {
      std::swap(value, values[below]);
      below += static_cast<std::size_t>(values[below] < pivot);
    }
    if (below == 0) break;
    values = rank < below ? values.first(below) : values.subspan(below);
    if (rank >= below) rank -= below;
  }
  return values;
}

}  // namespace

void Moments::add(double value) {
  const double gap = value - mean_;
  mean_ += gap / ++count_;
  squares_ += gap * (value - mean_);
}

double Moments::mean() const { return count_ > 0 ? mean_ : kernels::kNaN; }

double Moments::sd() const { return count_ > 1 ? std::sqrt(squares_ / (count_ - 1)) : kernels::kNaN; }

double quantile(std::span<double> values, double probability) {
  if (values.empty()) return kernels::kNaN;
  const double place = probability * static_cast<double>(values.size() - 1);
  const auto rank = static_cast<std::size_t>(place);
  const std::span<double> part = narrow_to_rank(values, rank);
  double* const lower = &values[rank];
  double* const end = part.data() + part.size();
  std::nth_element(part.data(), lower, end);
  if (rank + 1 == values.size()) return *lower;
  const double upper = *std::min_element(lower + 1, lower + 1 < end ? end : values.data() + values.size());
  return std::lerp(*lower, upper, place - std::floor(place));
}

DrawSummary summarise_draws(std::span<double> draws, int chains) {
  if (!std::ranges::all_of(draws, [](double draw) { return std::isfinite(draw); })) return {};
  Moments moments;
  for (const double draw : draws) moments.add(draw);
  const kernels::Convergence convergence = kernels::convergence(draws, chains);
  return {.mean = moments.mean(),
          .sd = moments.sd(),
          .q05 = quantile(draws, 0.05),
          .q50 = quantile(draws, 0.5),
          .q95 = quantile(draws, 0.95),
          .mcse_mean = moments.sd() / std::sqrt(convergence.ess_mean),
          .convergence = convergence};
}

}  // namespace calibrant
