// The default priors of a linear predictor's coefficients and group SDs.
#pragma once

#include <span>
#include <vector>

#include "host/model/regression/design.hpp"
#include "host/model/regression/scales.hpp"

namespace calibrant {

struct ScaledColumn {
  std::span<const double> values;  // empty for a varying intercept
  ColumnScale scale;
  bool is_imputed = false;
};

struct PredictorDefaults {
  DefaultPrior intercept;
  std::vector<DefaultPrior> coefficients;
  std::vector<DefaultPrior> sds;
  bool overreaches = false;  // whether simulations from these may well overflow
};

// `is_centred` says that there is an intercept at the columns' means.
PredictorDefaults predictor_defaults(const PredictorScales& scales,
                                     std::span<const ScaledColumn> coefficients,
                                     std::span<const ScaledColumn> effects, bool is_centred,
                                     bool has_intercept);

}  // namespace calibrant
