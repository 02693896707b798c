#include "host/model/analysis/draw_log.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

// Its quantiles are categories, never points between two.
void summarise_categories(Prediction& prediction, std::span<double> draws, int categories) {
  std::ranges::sort(draws);
  const auto count = static_cast<double>(draws.size());
  for (int category = 0; category < categories; ++category)
    prediction.shares.push_back(static_cast<double>(std::ranges::equal_range(draws, category).size()) /
                                count);
  const auto at = [&](double share) { return draws[static_cast<std::size_t>(share * count)]; };
  prediction.q05 = at(0.05);
  prediction.q50 = at(0.5);
  prediction.q95 = at(0.95);
}

}  // namespace

DrawLog::DrawLog(std::span<const int> variables, std::span<const int> units, int draws)
    : variables_(variables.begin(), variables.end()),
      units_(units.begin(), units.end()),
      values_(draws, static_cast<int>(variables.size() * units.size())),
      means_(values_.columns()),
      variances_(variables.size()) {}

void DrawLog::add(const Drawn& drawn) {
  std::ranges::copy(drawn.values.cells(), values_.row(added_++).begin());
  for (std::size_t cell = 0; cell < means_.size(); ++cell) means_[cell].add(drawn.means.cells()[cell]);
  for (std::size_t place = 0; place < variances_.size(); ++place)
    variances_[place].add(drawn.variances[place]);
}

void DrawLog::summarise(const SemSpec& spec, std::span<const int> imputed,
                        std::vector<Prediction>& found) const {
  Dense by_cell = transposed(values_);
  for (int cell = 0; cell < by_cell.rows(); ++cell) {
    const std::size_t place = cell / units_.size();
    const std::span<double> draws = by_cell.row(cell);
    Prediction& prediction = found.emplace_back();
    prediction.unit = units_[cell % units_.size()];
    prediction.variable = variables_[place];
    prediction.mean = means_[cell].mean();
    prediction.sd = std::hypot(means_[cell].sd(), std::sqrt(variances_[place].mean()));
    if (prediction.variable < spec.first_factor()) {
      for (const int draw : imputed) prediction.imputations.push_back(draws[draw]);
      if (const int categories = spec.responses[prediction.variable].categories; categories > 0) {
        summarise_categories(prediction, draws, categories);
        continue;
      }
    }
    prediction.q05 = quantile(draws, 0.05);
    prediction.q50 = quantile(draws, 0.5);
    prediction.q95 = quantile(draws, 0.95);
  }
}

}  // namespace calibrant
