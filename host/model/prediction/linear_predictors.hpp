// One row's linear predictors, under every posterior draw.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/model/prediction/posterior.hpp"

namespace calibrant {

class LinearPredictors {
 public:
  // Keeps references to `rows` and `posterior`.
  LinearPredictors(const RegressionSpec& rows, const Posterior& posterior, std::uint64_t seed);

  // Adds the effects of one of the rows' terms, whose first levels were fitted and whose others are new.
  void include(const GroupTerm& term, int fitted_levels);

  // `sums` has a row for each predictor and a column for each draw. Terms in mi() are left out.
  void evaluate(int row, Dense& sums) const;
  // Adds the terms in mi() of one response, given its value under each draw.
  void add_imputed(int row, int response, std::span<const double> values, Dense& sums) const;

 private:
  struct Slope {
    int predictor = 0;
    const Coefficient* coefficient = nullptr;
    std::span<const double> draws;
  };
  struct Term {
    const GroupTerm* spec = nullptr;
    std::vector<std::span<const double>> fitted;  // by level, and within it by effect
    std::vector<Dense> roots;                     // by draw, of the effects' covariance; for new levels
  };

  [[nodiscard]] Dense new_effects(std::size_t term, int level) const;
  void add_effects(std::size_t term, const Membership& membership, int row, Dense& sums) const;

  const RegressionSpec& rows_;
  const Posterior& posterior_;
  std::uint64_t seed_;
  Dense intercepts_;
  std::vector<Slope> slopes_;
  std::vector<Term> terms_;
};

}  // namespace calibrant
