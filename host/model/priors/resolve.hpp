// From a prior as written to the parameter that the kernels sample.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "host/language/distribution.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant {

enum class Domain : std::uint8_t {
  real,
  positive,  // a real parameter held on one side of 0
  negative,
  sd,        // an SD, whose prior is on the SD unless it says otherwise
  variance,  // an SD too, but reported as a variance, with blavaan's rule that no suffix means precision
  correlation,
};

// Limits from the model's syntax, on the parameter as it is sampled: an SD, a correlation.
struct Bounds {
  double lower = -kernels::kInfinity;
  double upper = kernels::kInfinity;
};

struct ResolvedPrior {
  kernels::Parameter parameter;
  std::string distribution;
  std::string remark;

  void add_remark(std::string_view more);
};

// `name` is the parameter's, for messages. Throws InputError.
ResolvedPrior resolve_prior(const Distribution& written, Domain domain, std::string_view name,
                            Bounds bounds = {});

// Throws InputError, with the nearest names, if there is no such family.
void check_family(const Distribution& written);

// Three significant digits.
double round_scale(double scale);

// To the last digit that `round_scale(scale)` keeps.
double round_location(double location, double scale);

}  // namespace calibrant
