// A collapsed regression's start: generalised least squares, in turn with scoring steps in the variances.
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
        pivots_(arena.take_padded<double>(columns_)) {}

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
      if (model_.size == 0) continue;
      likelihood.evaluate(team, data, estimates(), slopes());
      for_each(team, model_.size, [&](int effect) { score_variance(likelihood, effect); });
    }
    for_each(team, model_.parameters.count(),
             [&](int k) { set_start(out, model_.parameters[k], estimates()[k], errors()[k]); });
  }

 private:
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
    for (const CorrelatedEffects& block : model_.blocks) {
      for (int k = block.partials.first; k < block.partials.end(); ++k) estimates()[k] = 0;
    }
    for (int effect = 0; effect < model_.size; ++effect) {
      const double squares = series(0, model_.strata.count(), [&](int index) {
        return model_.strata[index].units *
               series(0, model_.size, [&](int i) { return square(likelihood.design(index)[i][effect]); });
      });
      const double sd = likelihood.sigma(estimates()) * sqrt(model_.shape.rows / squares);
      settle(model_.effect(model_.terms[0], effect).sd, sd, sd);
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

  CALIBRANT_HD void score_variance(const StrataLikelihood<double>& likelihood, int effect) const {
    const int sd = model_.effect(model_.terms[0], effect).sd;
    const double information = series(0, model_.strata.count(), [&](int index) {
      const double* column = likelihood.design(index)[0] + effect;
      return model_.strata[index].units *
             square(weighted(likelihood.precision(index), column, column, model_.size));
    });
    const double error = sqrt(2 / information);
    const double variance =
        larger(square(estimates()[sd]) + slopes()[sd] / estimates()[sd] / information, 0.5 * error);
    settle(sd, sqrt(variance),
           0.5 * larger(error, variance * sqrt(2.0 / model_.terms[0].levels.count)) / sqrt(variance));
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
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
