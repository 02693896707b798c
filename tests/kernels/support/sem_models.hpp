// Structural equation models for the kernels' tests. Cells of the first group and level come first, and their
// data are placeholders with the right gaps.
#pragma once

#include "host/model/sem/spec.hpp"

namespace calibrant::testing {

// Each adds to the first group and level, and returns the cell.
int add_cell(SemSpec& spec, SemRole role, int left, int right, const kernels::Parameter& prior);
int add_correlation(SemSpec& spec, int left, int right, double first_shape, double second_shape);

// Of the first such cell.
kernels::Parameter& prior_of(SemSpec& spec, SemRole role, int left, int right);

// Correlated factors, each with its own indicators and a marker. The loadings are the first cells.
SemSpec simple_cfa(int rows, int factors, int indicators_each);

// Two factors of unit variance. Loadings have priors symmetric about zero, and each factor's first is held
// positive and small, so that the mirror image of every posterior matters.
SemSpec weakly_signed_cfa(int rows);

// With a cross-loading, equal loadings and variances, a factor mean, priors on every scale, and residual
// correlations that are both a full block and not.
SemSpec intricate_cfa(int rows);

// Two groups with covariates, a feedback loop, a response that predicts a factor, covariances that are fixed
// and held equal, a linear constraint, a defined parameter, and both rare and common patterns of gaps.
SemSpec intricate_paths(int rows);

// Linear growth over four waves, with simulated dropout.
SemSpec growth_with_dropout(int rows);

// Two groups of unequal clusters, with responses and covariates on either level, and gaps in some clusters.
SemSpec two_levels(int rows);

// One factor in two groups, with gaps, and thresholds that are free, fixed and held equal.
SemSpec ordinal_factor(int rows);

// Two factors with ordinal and continuous indicators, a covariate, two groups and gaps.
SemSpec mixed_factors(int rows);

// Two correlated factors with indicators, a covariate, and two responses, the second of which depends on the
// first. The first depends on every product but the last, and the second on the last.
inline constexpr int kFirstOutcome = 0;
inline constexpr int kOneFactor = 6;
inline constexpr int kOtherFactor = 7;
inline constexpr int kModerator = 8;
SemSpec latent_interaction(int rows, const std::vector<SemProduct>& products);

}  // namespace calibrant::testing
