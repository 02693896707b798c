// The means and covariances that a model implies for all its variables.
#pragma once

#include <span>

#include "host/model/analysis/equations.hpp"

namespace calibrant {

struct VariableMoments {
  Dense means;  // one column
  Dense covariance;
};

// In one group and on one level. Covariates vary as they do over the group's rows, or over its clusters.
class ImpliedMoments {
 public:
  ImpliedMoments(const SemSpec& spec, int group, int level);

  [[nodiscard]] const Equations& equations() const { return equations_; }
  [[nodiscard]] VariableMoments at(std::span<const double> values) const;

 private:
  Equations equations_;
  Dense covariates_;  // a column for each row or cluster
  VariableMoments covariate_moments_;
};

}  // namespace calibrant
