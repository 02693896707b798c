#include "host/model/regression/unclipped.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/support/normal.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kMostValues = 4000;
constexpr double kFarthestShift = 5;  // of the mean, in fitted SDs
constexpr double kLargestLogRatio = 4;

double log_mass_between(double lower, double upper) {
  if (std::isinf(lower) && std::isinf(upper)) return 0;
  const double mass =
      lower > 0 ? normal_cdf(-lower) - normal_cdf(-upper) : normal_cdf(upper) - normal_cdf(lower);
  return std::log(std::max(mass, 1e-300));
}

double log_likelihood(std::span<const ClippedValue> values, const MeanAndSd& normal) {
  const auto standard = [&](double value) { return (value - normal.mean) / normal.sd; };
  const double log_sd = std::log(normal.sd);
  const std::size_t used = std::min(values.size(), kMostValues);
  double total = 0;
  for (std::size_t index = 0; index < used; ++index) {
    const ClippedValue& value = values[index * values.size() / used];
    const double least = standard(std::max(value.least, value.lower));
    const double most = standard(std::min(value.most, value.upper));
    total += least < most ? log_mass_between(least, most) : -log_sd - (least * least / 2);
    total -= log_mass_between(standard(value.lower), standard(value.upper));
  }
  return total;
}

// By golden sections.
double peak_between(double left, double right, const auto& height) {
  constexpr int kSteps = 16;
  double inner = left + ((right - left) / std::numbers::phi);
  double best = height(inner);
  for (int step = 0; step < kSteps; ++step) {
    const double other = left + right - inner;
    if (const double found = height(other); found > best) {
      (other < inner ? right : left) = inner;
      inner = other;
      best = found;
    } else {
      (other < inner ? left : right) = other;
    }
  }
  return inner;
}

}  // namespace

MeanAndSd unclipped_moments(std::span<const ClippedValue> values, const MeanAndSd& seen) {
  const auto moved = [&](double shift, double log_ratio) {
    const double sd = seen.sd * std::exp(log_ratio);
    return MeanAndSd{seen.mean + (shift * sd), sd};
  };
  // A light penalty holds the fit where the data are a tail that many normals share.
  const auto height = [&](double shift, double log_ratio) {
    return log_likelihood(values, moved(shift, log_ratio)) -
           (((shift * shift) + (log_ratio * log_ratio)) / 12);
  };
  const auto best_shift = [&](double log_ratio) {
    return peak_between(-kFarthestShift, kFarthestShift,
                        [&](double shift) { return height(shift, log_ratio); });
  };
  const double log_ratio =
      peak_between(0, kLargestLogRatio, [&](double tried) { return height(best_shift(tried), tried); });
  return moved(best_shift(log_ratio), log_ratio);
}

}  // namespace calibrant
