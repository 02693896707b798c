// The features of one group's distribution that enough data would reveal, and how the cells move them.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/coverage.hpp"
#include "host/model/analysis/dual.hpp"
#include "host/model/analysis/noise.hpp"

namespace calibrant {

// They are the responses' means, slopes and covariances. An ordinal response's are in units of its own SD,
// with thresholds in place of the mean. Products add the leading terms of the third and fourth cumulants.
class Observables {
 public:
  // `levels` are the group's, and `values` the point at which derivatives are taken.
  Observables(std::span<const Equations> levels, const Coverage& coverage, std::span<const double> values,
              Noise& noise);

  [[nodiscard]] bool moved_by(std::span<const Dual> cells) const;
  [[nodiscard]] std::vector<double> derivatives(std::span<const Dual> cells) const;

 private:
  std::span<const Equations> levels_;
  const Coverage* coverage_;
  std::vector<ReducedForm> forms_;
  Dense probes_;  // by rows, weights on the responses and covariates at which cumulants are read
};

}  // namespace calibrant
