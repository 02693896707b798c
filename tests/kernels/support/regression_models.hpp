// Regressions for the kernels' tests.
#pragma once

#include <initializer_list>
#include <string_view>

#include "host/model/regression/spec.hpp"

namespace calibrant::testing {

// Standard normal priors, uncentred predictors, and a varying intercept of unequal groups for each of
// `levels`. The response is a placeholder.
RegressionSpec regression(std::string_view family, int rows, int predictors,
                          std::initializer_list<int> levels = {});

// These are of the first response.
inline std::vector<double>& response_of(RegressionSpec& spec) { return spec.responses[0].values; }
inline std::vector<Coefficient>& coefficients_of(RegressionSpec& spec) {
  return spec.predictors[0].coefficients;
}
inline kernels::Parameter& sigma_of(RegressionSpec& spec) {
  return spec.responses[0].components[0].parameters[1].unknown.prior;
}
inline void set_intercept(RegressionSpec& spec, const kernels::Parameter& prior) {
  spec.predictors[0].intercept = NamedPrior{"b_Intercept", prior};
}

// Lets the first `slopes` coefficients vary in a term too.
RegressionSpec with_slopes(RegressionSpec spec, int term, int slopes, bool correlated = true);

RegressionSpec known_errors(int rows, bool with_sigma);
RegressionSpec multiple_membership(int rows);
// Student errors whose sigma has a predictor, with a group effect correlated with mu's.
RegressionSpec location_and_scale(int rows);
// Censored on both sides and between, and truncated.
RegressionSpec bounded(std::string_view family, int rows);
// A Gaussian and another component, which are ordered if both are Gaussian.
RegressionSpec mixture_with(std::string_view other_family, int rows);
// A lognormal predictor and its Poisson response both lack cells.
RegressionSpec imputed_predictor(int rows);

}  // namespace calibrant::testing
