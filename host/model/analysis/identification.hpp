// Whether data of the study's design could tell every free parameter, by the rank of a Jacobian.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/model/sem/spec.hpp"

namespace calibrant {

inline constexpr int kMostCheckedParameters = 2000;

enum class Identified : std::uint8_t {
  by_data,
  by_small_priors,  // once cross-loadings and correlations with small-variance priors are held at zero
  no,
  unchecked,  // it has more than kMostCheckedParameters
};

// Parameters that can move together and leave the data's distribution as it is.
struct Indeterminacy {
  std::vector<std::string> parameters;
  int directions = 0;  // the constraints that it would take
};

struct Identification {
  Identified status = Identified::by_data;
  int free_parameters = 0;
  // Where the model is not identified, those that small-variance priors leave.
  std::vector<Indeterminacy> indeterminacies;
};

// It looks at which cells are observed and at the covariates, but not at the responses' values or the seed.
Identification check_identification(const SemSpec& spec);

}  // namespace calibrant
