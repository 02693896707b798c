// The scales on which families read their parameters, and the links that users choose.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/core/portable.hpp"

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

// Whether the predictor is the parameter on that scale.
CALIBRANT_INLINE bool is_native(LinkFunction link, WorkingScale scale) {
  return link == (scale == WorkingScale::real  ? LinkFunction::identity
                  : scale == WorkingScale::log ? LinkFunction::log
                                               : LinkFunction::logit);
}

enum class FamilyKind : std::uint8_t {
  plain,        // up to kMostFamilyParameters parameters
  cumulative,   // one parameter and ordered thresholds; the link is the latent distribution's quantile
                // function
  categorical,  // one parameter for each category but the first
};

inline constexpr int kMostFamilyParameters = 3;

struct FamilyParameter {
  std::string_view name;  // mu, sigma
  WorkingScale scale = WorkingScale::real;
  LinkFunction link = LinkFunction::identity;  // brms's default
};

struct FamilyTraits {
  FamilyKind kind = FamilyKind::plain;
  bool discrete = false;
  bool has_trials = false;
  bool has_tails = false;     // whether it can be censored or truncated
  bool shifts = false;        // whether mu only shifts the working response, and parameter 1 is its sigma
  bool logarithmic = false;   // whether that working response is log(y), and not y
  bool normal = false;        // whether the working response is normal around mu
  bool takes_errors = false;  // se()
  int delay = -1;             // the parameter that every response exceeds, if there is one
};

}  // namespace calibrant::kernels
