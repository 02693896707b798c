#include "host/model/prediction/summaries.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "host/diagnostics/summary.hpp"

namespace calibrant {

Prediction summarise_prediction(int unit, std::span<const double> draws) {
  const auto count = static_cast<double>(draws.size());
  Prediction found;
  found.unit = unit;
  found.mean = std::reduce(draws.begin(), draws.end()) / count;
  if (std::isnan(found.mean)) {
    found.sd = found.q05 = found.q50 = found.q95 = kernels::kNaN;
    return found;
  }
  std::vector<double> values(draws.begin(), draws.end());
  found.q05 = quantile(values, 0.05);
  found.q50 = quantile(values, 0.5);
  found.q95 = quantile(values, 0.95);
  for (double& value : values) value -= found.mean;
  found.sd = std::sqrt(dot(values, values) / (count - 1));
  return found;
}

Prediction summarise_shares(int unit, std::vector<double> shares) {
  const auto category_at = [&](double probability) {
    int category = 0;
    for (double left = probability - shares[0]; left > 0 && category + 1 < std::ssize(shares);)
      left -= shares[++category];
    return category;
  };
  Prediction found;
  found.unit = unit;
  found.q05 = category_at(0.05);
  found.q50 = category_at(0.5);
  found.q95 = category_at(0.95);
  found.shares = std::move(shares);
  return found;
}

}  // namespace calibrant
