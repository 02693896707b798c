// How a factor model's parameters set its values, and how derivatives flow back.
#pragma once

#include "kernels/models/model.hpp"
#include "kernels/models/sem/partial_correlations.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The parts of a vector of values, or of derivatives in them.
template <class T>
struct FactorValues {
  T* loadings;
  T* variances;
  T* covariances;
  T* intercepts;

  CALIBRANT_INLINE FactorValues(T* values, const FactorDescription& model)
      : loadings(values),
        variances(loadings + model.loadings.size),
        covariances(variances + model.sd_parameters.size),
        intercepts(covariances + model.covariances.size) {}
};

template <class Real>
class FactorStructure {
 public:
  CALIBRANT_INLINE FactorStructure(Arena& arena, const FactorDescription& model)
      : model_(model),
        parameters_(arena.take<Real>(model.parameters.size)),
        correlations_(arena.take<Real>(model.covariances.size)),
        partials_(arena.take<Real>(model.covariances.size)),
        lengths_(arena.take<Real>(model.covariances.size)),
        factors_(arena.take<Real>(model.covariances.size)),
        diagonals_(arena.take<Real>(model.block_variables.size)),
        trial_(take_matrix<Real>(arena, model.largest_block, model.largest_block)),
        pivots_(arena.take_padded<Real>(model.largest_block)) {}

  // For the caller to fill.
  [[nodiscard]] CALIBRANT_INLINE Real* parameters() const { return parameters_; }

  template <class Team>
  CALIBRANT_HD void set_values(const Team& team, FactorValues<Real> values) const {
    for_each(team, model_.loadings.count(),
             [&](int index) { values.loadings[index] = parameters_[model_.loadings[index].parameter]; });
    for_each(team, model_.sd_parameters.count(), [&](int variable) {
      values.variances[variable] = square(sd(variable));
      values.intercepts[variable] = parameters_[model_.mean_parameters[variable]];
    });
    for_each(team, model_.blocks.count(), [&](int index) {
      const CorrelationBlock& block = model_.blocks[index];
      const int end = block.first_covariance + block.covariances;
      for (int pair = block.first_covariance; pair < end; ++pair) {
        correlations_[pair] = partials_[pair] = parameters_[model_.covariances[pair].parameter];
      }
      if (block.partial) partials_of(block).to_correlations(correlations_ + block.first_covariance);
      for (int pair = block.first_covariance; pair < end; ++pair) {
        const Covariance& covariance = model_.covariances[pair];
        values.covariances[pair] = correlations_[pair] * sd(covariance.first) * sd(covariance.second);
      }
    });
  }

  // Zero if the correlations last set form valid matrices, and NaN if not.
  template <class Team>
  CALIBRANT_HD Real validity(const Team& team) const {
    Real verdict = lift<Real>(0);
    for (const CorrelationBlock& block : model_.blocks) {
      if (block.partial || block.size == 2) continue;
      for_each(team, block.size, [&](int i) {
        for (int j = 0; j <= i; ++j) trial_[i][j] = lift<Real>(i == j ? 1 : 0);
      });
      for_each(team, block.covariances, [&](int index) {
        const int pair = block.first_covariance + index;
        const Covariance& covariance = model_.covariances[pair];
        trial_[model_.block_places[covariance.second]][model_.block_places[covariance.first]] =
            correlations_[pair];
      });
      verdict += lift<Real>(0) * invert(team, trial_, block.size, pivots_);
    }
    return verdict;
  }

  // Turns the derivative in each value into one in the parameter that sets it: an SD, or a correlation.
  template <class Team>
  CALIBRANT_HD void pull_back(const Team& team, FactorValues<Real> slopes) const {
    for_each(team, model_.sd_parameters.count(),
             [&](int variable) { slopes.variances[variable] *= sd(variable) + sd(variable); });
    for_each(team, model_.blocks.count(), [&](int index) {
      const CorrelationBlock& block = model_.blocks[index];
      const int first = block.first_covariance;
      for (int pair = first; pair < first + block.covariances; ++pair) {
        const Covariance& covariance = model_.covariances[pair];
        const Real slope = slopes.covariances[pair];
        slopes.variances[covariance.first] += slope * correlations_[pair] * sd(covariance.second);
        slopes.variances[covariance.second] += slope * correlations_[pair] * sd(covariance.first);
        // The correlation is not needed again, and its place holds the derivative in it.
        slopes.covariances[pair] = correlations_[pair] = slope * sd(covariance.first) * sd(covariance.second);
      }
      if (block.partial) partials_of(block).pull_back(correlations_ + first, slopes.covariances + first);
    });
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE Real sd(int variable) const {
    return parameters_[model_.sd_parameters[variable]];
  }

  [[nodiscard]] CALIBRANT_INLINE PartialCorrelations<Real> partials_of(const CorrelationBlock& block) const {
    const int first = block.first_covariance;
    return {block.size, partials_ + first, lengths_ + first, factors_ + first,
            diagonals_ + block.first_variable};
  }

  const FactorDescription& model_;
  Real* parameters_;
  Real* correlations_;
  Real* partials_;
  Real* lengths_;
  Real* factors_;
  Real* diagonals_;
  Matrix<Real> trial_;
  Real* pivots_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
