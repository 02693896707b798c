#include "host/model/regression/default_priors.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/regression/collinearity.hpp"

namespace calibrant {
namespace {

// Narrower priors would bend the fit, which is worse than a failed simulation.
constexpr double kMostShrinking = 3;

double root_mean_square(const ScaledColumn& column) {
  if (column.values.empty()) return 1;
  const MeanAndSd moments = moments_of(column.values);
  return std::hypot(moments.mean, moments.sd) *
         std::hypot(column.scale.multiplier.mean, column.scale.multiplier.sd);
}

double mean_of(const ScaledColumn& column) {
  return moments_of(column.values).mean * column.scale.multiplier.mean;
}

// The prior variance that columns add to each row's linear predictor.
class RowVariances {
 public:
  void add(const ScaledColumn& column, double sd, bool is_centred) {
    if (column.values.empty()) {
      shared_ += sd * sd;
      return;
    }
    const double centre = is_centred && !column.is_imputed ? moments_of(column.values).mean : 0;
    const double size = sd * std::hypot(column.scale.multiplier.mean, 2 * column.scale.multiplier.sd);
    rows_.resize(column.values.size());
    for (std::size_t row = 0; row < rows_.size(); ++row)
      rows_[row] += std::pow(size * (column.values[row] - centre), 2);
  }

  [[nodiscard]] double largest_sd() const {
    return std::sqrt(shared_ + (rows_.empty() ? 0 : std::ranges::max(rows_)));
  }

 private:
  double shared_ = 0;
  std::vector<double> rows_;
};

double largest_row_sd(std::span<const ScaledColumn> coefficients, std::span<const ScaledColumn> effects,
                      bool is_centred, const PredictorDefaults& defaults) {
  RowVariances variances;
  for (std::size_t index = 0; index < coefficients.size(); ++index) {
    if (!coefficients[index].scale.is_baseline)
      variances.add(coefficients[index], defaults.coefficients[index].scale, is_centred);
  }
  for (std::size_t index = 0; index < effects.size(); ++index)
    variances.add(effects[index], defaults.sds[index].scale, false);
  return variances.largest_sd();
}

bool has_two_values(std::span<const double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  return std::ranges::all_of(values, [&](double value) { return value == least || value == most; });
}

// Slopes of nearly collinear columns are large and cancel, so a slope's step is what the others leave of its
// column's SD. A column with two values gives a difference between rows, which collinearity leaves moderate.
void widen_collinear(std::span<const ScaledColumn> coefficients, std::vector<DefaultPrior>& priors) {
  constexpr double kHarmlessInflation = 4;
  std::vector<std::size_t> places;
  std::vector<std::span<const double>> columns;
  bool has_measurement = false;
  for (std::size_t index = 0; index < coefficients.size(); ++index) {
    const ScaledColumn& column = coefficients[index];
    if (column.is_imputed || moments_of(column.values).sd == 0) continue;
    places.push_back(index);
    columns.push_back(column.values);
    has_measurement = has_measurement || !has_two_values(column.values);
  }
  if (!has_measurement) return;
  for (std::size_t next = 0; const double inflation : variance_inflations(columns)) {
    const std::size_t index = places[next++];
    const ScaledColumn& column = coefficients[index];
    if (inflation <= kHarmlessInflation || has_two_values(column.values)) continue;
    const double widening = std::min(std::sqrt(inflation), inflation / kHarmlessInflation);
    // The step of an interaction, or of one of its variables, already allows for some of this.
    priors[index].scale *= std::max(1.0, widening * column.scale.step / moments_of(column.values).sd);
  }
}

// The widening for collinearity may fill twice the reach, and only the widened priors pay for passing that.
void fit_within_reach(double reach, std::span<const ScaledColumn> coefficients,
                      std::span<const ScaledColumn> effects, bool is_centred, PredictorDefaults& defaults) {
  const double excess = largest_row_sd(coefficients, effects, is_centred, defaults) / reach;
  const double shrinking = std::clamp(excess, 1.0, kMostShrinking);
  for (DefaultPrior& prior : defaults.coefficients) prior.scale /= shrinking;
  for (DefaultPrior& prior : defaults.sds) prior.scale /= shrinking;

  PredictorDefaults wide = defaults;
  widen_collinear(coefficients, wide.coefficients);
  const double wide_excess = largest_row_sd(coefficients, effects, is_centred, wide) / (2 * reach);
  const double taken_back = std::clamp(wide_excess, 1.0, kMostShrinking);
  for (std::size_t index = 0; DefaultPrior& prior : defaults.coefficients)
    prior.scale = std::max(prior.scale, wide.coefficients[index++].scale / taken_back);
  defaults.overreaches = excess > 2 * kMostShrinking || wide_excess > kMostShrinking;
}

}  // namespace

PredictorDefaults predictor_defaults(const PredictorScales& scales,
                                     std::span<const ScaledColumn> coefficients,
                                     std::span<const ScaledColumn> effects, bool is_centred,
                                     bool has_intercept) {
  const bool is_limited = std::isfinite(scales.reach);
  const auto step = [&](const ScaledColumn& column) {
    return is_limited ? column.scale.cautious_step : column.scale.step;
  };
  PredictorDefaults defaults;
  for (const ScaledColumn& column : coefficients)
    defaults.coefficients.push_back({.scale = scales.slope / step(column)});
  for (const ScaledColumn& column : effects) defaults.sds.push_back({.scale = scales.spread / step(column)});
  if (is_limited) {
    fit_within_reach(scales.reach, coefficients, effects, is_centred, defaults);
  } else {
    widen_collinear(coefficients, defaults.coefficients);
  }
  if (scales.covers_centre && !has_intercept) return defaults;

  // Columns that are not centred move the intercept by their slopes times their means.
  defaults.intercept = {.location = scales.centre, .scale = scales.intercept};
  for (std::size_t index = 0; index < coefficients.size(); ++index) {
    const ScaledColumn& column = coefficients[index];
    if (column.scale.is_baseline || (is_centred && !column.is_imputed)) continue;
    defaults.intercept.scale =
        std::hypot(defaults.intercept.scale, defaults.coefficients[index].scale * mean_of(column));
  }
  if (is_centred) return defaults;
  const bool has_baseline =
      std::ranges::any_of(coefficients, [](const ScaledColumn& column) { return column.scale.is_baseline; });
  const auto carry_centre = [&](const ScaledColumn& column, DefaultPrior& prior) {
    if (!has_baseline) prior.scale = std::hypot(prior.scale, scales.centre / root_mean_square(column));
  };
  for (std::size_t index = 0; index < coefficients.size(); ++index) {
    DefaultPrior& prior = defaults.coefficients[index];
    carry_centre(coefficients[index], prior);
    if (!coefficients[index].scale.is_baseline) continue;
    prior = defaults.intercept;
    if (!has_intercept) prior.scale = std::hypot(prior.scale, scales.slope);
  }
  for (std::size_t index = 0; index < effects.size(); ++index)
    carry_centre(effects[index], defaults.sds[index]);
  return defaults;
}

}  // namespace calibrant
