// A collapsed regression's start: generalised least squares, in turn with scoring steps in the variances.
//
// Correlated effects are taken as independent once their columns are made orthogonal. A slope on calendar
// years then starts, as it must, almost perfectly correlated with its intercept.
#pragma once

#include "kernels/models/regression/strata.hpp"
#include "kernels/priors/prior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class CollapsedStart {
 public:
  CALIBRANT_HD CollapsedStart(Arena& arena, const CollapsedRegressionDescription& model)
      : model_(model),
        columns_(model.predictors[0].columns.count),
        by_parameter_(take_matrix<double>(arena, 3, model.parameters.count())),
        covariance_(take_matrix<double>(arena, columns_, columns_)),
        pivots_(arena.take_padded<double>(columns_)),
        directions_(take_matrix<double>(arena, model.size, model.size)),
        by_effect_(take_matrix<double>(arena, 3, model.size)) {}

  template <class Team>
  CALIBRANT_OUTLINE void find(const Team& team, const StrataStatistics<const double>& data,
                              const StrataLikelihood<double>& likelihood, Start out) const {
    const int degrees = model_.within_degrees;
    const double rough_sigma = sqrt(*data.within_remainder / larger(degrees - columns_, 1));
    const bool measurable =
        model_.sigma >= 0 && rough_sigma > 0 && degrees > columns_ && model_.shape.has_mode;
    once(team, [&] { begin(likelihood, measurable ? rough_sigma : kNaN); });
    for (int round = 0; round < 4; ++round) {
      solve_coefficients(team, data, likelihood, round == 0);
      if (measurable) {
        const double sigma = sqrt(likelihood.within_squares(team, data, estimates()) / degrees);
        once(team, [&] { settle(model_.sigma, sigma, sigma / sqrt(2.0 * degrees + 1)); });
      }
      for (int effect = 0; effect < model_.size; ++effect) score_variance(team, data, likelihood, effect);
    }
    for_each(team, model_.parameters.count(), [&](int k) {
      const Parameter& prior = model_.parameters[k];
      set_start(out, prior, estimates()[k], errors()[k]);
      if (prior.scale == PriorScale::correlation && abs(estimates()[k]) > 0.95)
        out.doubt[prior.coordinate] = 1;
    });
  }

 private:
  static constexpr double kNudge = 1e-3;
  static constexpr double kInside = 1 - 1e-12;
  static constexpr double kHugeVariance = 1e6;  // in the prior's, for a column that the others span

  [[nodiscard]] CALIBRANT_INLINE double* variances() const { return by_effect_[0]; }
  [[nodiscard]] CALIBRANT_INLINE double* variance_errors() const { return by_effect_[1]; }
  [[nodiscard]] CALIBRANT_INLINE double* estimates() const { return by_parameter_[0]; }
  [[nodiscard]] CALIBRANT_INLINE double* errors() const { return by_parameter_[1]; }
  [[nodiscard]] CALIBRANT_INLINE double* slopes() const { return by_parameter_[2]; }

  CALIBRANT_HD void settle(int parameter, double estimate, double error) const {
    if (model_.parameters[parameter].is_constant() || !(estimate > 0 && isfinite(estimate))) return;
    estimates()[parameter] = estimate;
    errors()[parameter] = error;
  }

  // Each effect begins as large as the noise in a row.
  CALIBRANT_HD void begin(const StrataLikelihood<double>& likelihood, double sigma) const {
    for (int k = 0; k < model_.parameters.count(); ++k) {
      estimates()[k] = model_.parameters[k].centre;
      errors()[k] = model_.parameters[k].spread;
    }
    if (model_.sigma >= 0) settle(model_.sigma, sigma, sigma);
    for (int effect = 0; effect < model_.size; ++effect) {
      for (int i = 0; i < model_.size; ++i) directions_[effect][i] = i == effect ? 1 : 0;
    }
    for (const CorrelatedEffects& block : model_.blocks) {
      for (int effect = block.effects.first; effect < block.effects.end(); ++effect) {
        for (int earlier = block.effects.first; earlier < effect; ++earlier) {
          const double slope = product(likelihood, effect, earlier) / product(likelihood, earlier, earlier);
          for (int i = 0; i <= earlier && isfinite(slope); ++i)
            directions_[effect][i] -= slope * directions_[earlier][i];
        }
      }
    }
    for (int effect = 0; effect < model_.size; ++effect) {
      const double variance =
          square(likelihood.sigma(estimates())) * model_.shape.rows / product(likelihood, effect, effect);
      variances()[effect] = variance_errors()[effect] =
          smaller(variance, kHugeVariance * square(sd_prior(effect).spread));
    }
    set_covariance(likelihood);
  }

  [[nodiscard]] CALIBRANT_INLINE const Parameter& sd_prior(int effect) const {
    return model_.parameters[model_.effect(model_.terms[0], effect).sd];
  }

  // Of two directions' columns, over all the rows.
  [[nodiscard]] CALIBRANT_OUTLINE double product(const StrataLikelihood<double>& likelihood, int one,
                                                 int other) const {
    double total = 0;
    for (int index = 0; index < model_.strata.count(); ++index) {
      for (int i = 0; i < model_.size; ++i) {
        const double* row = likelihood.design(index)[i];
        total += model_.strata[index].units * inner(row, directions_[one], model_.size) *
                 inner(row, directions_[other], model_.size);
      }
    }
    return total;
  }

  // The SDs and partial correlations, from the variances along the directions.
  CALIBRANT_OUTLINE void set_covariance(const StrataLikelihood<double>& likelihood) const {
    const auto covariance = [&](const double* along, int i, int j) {
      return short_sum<double>(0, model_.size,
                               [&](int k) { return along[k] * directions_[k][i] * directions_[k][j]; });
    };
    const auto sd = [&](int i) { return sqrt(covariance(variances(), i, i)); };
    for (int i = 0; i < model_.size; ++i) {
      settle(model_.effect(model_.terms[0], i).sd, sd(i), 0.5 * covariance(variance_errors(), i, i) / sd(i));
    }
    for (const CorrelatedEffects& block : model_.blocks) {
      double* next = estimates() + block.partials.first;
      for (int i = block.effects.first; i < block.effects.end(); ++i) {
        for (int j = block.effects.first; j < i; ++j)
          *next++ = kInside * covariance(variances(), i, j) / (sd(i) * sd(j));
      }
      likelihood.roots()
          .block_of(model_.terms[0], block, estimates())
          .to_partials(estimates() + block.partials.first);
      for (int k = block.partials.first; k < block.partials.end(); ++k) {
        if (!(abs(estimates()[k]) < 1)) estimates()[k] = 0;
        errors()[k] = (1 - square(estimates()[k])) * smaller(model_.parameters[k].spread, 0.3);
      }
    }
  }

  // left' P right, over vectors whose elements are `step` apart.
  [[nodiscard]] CALIBRANT_INLINE double weighted(Matrix<double> precision, const double* left,
                                                 const double* right, int step) const {
    return short_sum<double>(0, model_.size, [&](int i) {
      return left[offset(i, step)] * short_sum<double>(0, model_.size, [&](int j) {
               return precision[i][j] * right[offset(j, step)];
             });
    });
  }

  template <class Team>
  CALIBRANT_OUTLINE void score_variance(const Team& team, const StrataStatistics<const double>& data,
                                        const StrataLikelihood<double>& likelihood, int effect) const {
    const double variance = variances()[effect];
    const double before = likelihood.evaluate(team, data, estimates(), slopes());
    once(team, [&] {
      variances()[effect] = variance * (1 + kNudge);
      set_covariance(likelihood);
    });
    const double slope =
        (likelihood.evaluate(team, data, estimates(), slopes()) - before) / (kNudge * variance);
    once(team, [&] {
      double* column = by_effect_[2];
      double information = 0;
      for (int index = 0; index < model_.strata.count(); ++index) {
        for (int i = 0; i < model_.size; ++i)
          column[i] = inner(likelihood.design(index)[i], directions_[effect], model_.size);
        information += 0.5 * model_.strata[index].units *
                       square(weighted(likelihood.precision(index), column, column, 1));
      }
      const double error = 1 / sqrt(information);
      const double found = larger(variance + slope / information, 0.5 * error);
      if (!(found < kHugeVariance * square(sd_prior(effect).spread) + 1e6 * variance)) return;
      variances()[effect] = found;
      variance_errors()[effect] = larger(error, found * sqrt(2.0 / model_.terms[0].levels.count));
      set_covariance(likelihood);
    });
  }

  [[nodiscard]] CALIBRANT_HD double information(const StrataLikelihood<double>& likelihood, int j,
                                                int k) const {
    double total = series(0, model_.within.axes,
                          [&](int axis) { return likelihood.line(axis)[j] * likelihood.line(axis)[k]; }) /
                   square(likelihood.sigma(estimates()));
    for (int index = 0; index < model_.strata.count(); ++index) {
      for (int axis = 0; axis < model_.strata[index].axes; ++axis) {
        const double* lines = likelihood.line(model_.strata[index].first_line + axis * model_.size);
        total += weighted(likelihood.precision(index), lines + j, lines + k, columns_);
      }
    }
    return total;
  }

  // Treats each prior as a normal, whose variance depends on the last estimate. The `first` all but ignores
  // them.
  template <class Team>
  CALIBRANT_OUTLINE void solve_coefficients(const Team& team, const StrataStatistics<const double>& data,
                                            const StrataLikelihood<double>& likelihood, bool first) const {
    const Span<Parameter> priors = model_.parameters;
    likelihood.evaluate(team, data, estimates(), slopes());
    for_each(team, columns_, [&](int k) {
      const bool fixed = priors[k].is_constant();
      for (int j = 0; j <= k; ++j)
        covariance_[k][j] = fixed || priors[j].is_constant() ? 0 : information(likelihood, j, k);
      const double variance =
          fixed ? 1
                : rough_variance(priors[k],
                                 first ? priors[k].centre + 1000 * priors[k].spread : estimates()[k]);
      // The small factor keeps exactly collinear predictors solvable.
      covariance_[k][k] = covariance_[k][k] * (1 + 1e-12) + 1 / variance;
      slopes()[k] = fixed ? 0 : slopes()[k] + (priors[k].centre - estimates()[k]) / variance;
    });
    invert(team, covariance_, columns_, pivots_);
    for_each(team, columns_, [&](int k) {
      estimates()[k] += inner(covariance_[k], slopes(), columns_);
      errors()[k] = sqrt(covariance_[k][k]);
    });
  }

  const CollapsedRegressionDescription& model_;
  int columns_;
  Matrix<double> by_parameter_;
  Matrix<double> covariance_;
  double* pivots_;
  Matrix<double> directions_;  // each a combination of the effects' columns
  Matrix<double> by_effect_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
