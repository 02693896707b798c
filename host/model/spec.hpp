// A regression with every name and prior resolved, before it is laid out for the kernels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/priors/parameter.hpp"

namespace calibrant {

struct Coefficient {
  std::string name;            // b_Days
  std::vector<double> column;  // of the design matrix, not centred
  kernels::Parameter prior;
};

struct GroupTerm {
  std::string sd_name;                    // sd_Subject__Intercept
  std::vector<std::string> effect_names;  // r_Subject[308,Intercept], one per level
  std::vector<int> row_levels;            // every level has a row
  kernels::Parameter sd_prior;
};

struct RegressionSpec {
  int family = 0;  // index in kernels::likelihood_families()
  std::vector<double> response;
  std::optional<kernels::Parameter> intercept_prior;  // applies at the predictors' means
  std::vector<Coefficient> coefficients;              // without the intercept
  std::vector<GroupTerm> terms;
  std::optional<kernels::Parameter> auxiliary_prior;  // present where the family has one
};

}  // namespace calibrant
