// A model's values on the scale where every variable has unit variance, as in lavaan's std.all.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/moments.hpp"

namespace calibrant {

// Whether the cell is free but not the user's: part of a saturated model for covariates or auxiliary
// variables.
inline bool is_background(const SemCell& cell) {
  return !cell.reported && (cell.parameter >= 0 || !cell.terms.empty());
}

// A variable to which the user gave predictors in some group and level.
struct Outcome {
  int group = 0;
  int level = 0;
  int variable = 0;
  int variance_cell = -1;  // of its residual, if it has one
};

class Standardiser {
 public:
  explicit Standardiser(const SemSpec& spec);

  [[nodiscard]] std::span<const Outcome> outcomes() const { return outcomes_; }
  // Fills `out` with a number for each value, and then with each outcome's R-squared.
  void standardise(std::span<const double> values, std::span<double> out) const;

 private:
  const SemSpec* spec_;
  std::vector<ImpliedMoments> moments_;  // by group, and within it by level
  std::vector<Outcome> outcomes_;
};

}  // namespace calibrant
