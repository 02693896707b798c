// Normal variables given others.
#pragma once

#include <span>

#include "host/model/analysis/dense.hpp"
#include "host/model/analysis/noise.hpp"

namespace calibrant {

// Either set may be singular, as where a residual variance is zero.
struct Conditional {
  Conditional() = default;
  Conditional(const Dense& covariance, std::span<const int> known, std::span<const int> unknown);

  // Of the known variables, with zeros for those that earlier ones determine.
  [[nodiscard]] Dense precision() const;

  Dense known_root;
  Dense gain;  // from the known variables' deviations to the unknown ones'
  Dense root;  // of the covariance that is left
};

// A row for each variable and a column for each unit.
struct Drawn {
  Dense values;
  // Given all that was drawn before. Averages of these are far more exact than those of the values.
  Dense means;
  std::vector<double> variances;
};

// `root` times its transpose is every unit's covariance.
Drawn draw_around(Dense means, const Dense& root, Noise& noise);

}  // namespace calibrant
