// The scales on which families read their parameters, and the links that users choose.
#pragma once

#include <cstdint>

namespace calibrant::kernels {

// A family reads a real parameter as it is, a positive one as its logarithm, and a probability as log odds.
enum class WorkingScale : std::uint8_t { real, log, logit };

// From a parameter to its linear predictor.
enum class LinkFunction : std::uint8_t {
  identity,
  log,
  logit,
  probit,
  cloglog,
  cauchit,
  inverse,
  sqrt,
  softplus,
  logm1
};

enum class FamilyKind : std::uint8_t {
  plain,        // up to kMostFamilyParameters parameters
  cumulative,   // one parameter and ordered thresholds; the link is the latent distribution's quantile
                // function
  categorical,  // one parameter for each category but the first
};

inline constexpr int kMostFamilyParameters = 3;

}  // namespace calibrant::kernels
