// Covariates with two values, which are modelled as normal but imputed as one of the two.
#pragma once

#include <map>
#include <string>

#include "host/model/model.hpp"

namespace calibrant {

struct TwoValues {
  std::string low;  // as the data spell them
  std::string high;
  double cut = 0;  // a normal with the observed mean and SD is above it as often as the data are high

  [[nodiscard]] const std::string& round(double draw) const { return draw > cut ? high : low; }
};

// By name: the continuous responses with two values that the syntax does not explain.
std::map<std::string, TwoValues> two_valued_covariates(const Model& model, const SemSpec& spec);

}  // namespace calibrant
