// What one response may be in a row, under every posterior draw.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/model/analysis/noise.hpp"
#include "host/model/prediction/posterior.hpp"
#include "kernels/families/catalogue.hpp"

namespace calibrant {

// By draw. Both are NaN where the draw's parameters are out of their range.
struct ResponseOutcomes {
  std::vector<double> expected;
  std::vector<double> simulated;
};

// `sums` are the row's linear predictors.
class ResponseDraws {
 public:
  // Keeps a reference to the response, which is the spec's `index`th.
  ResponseDraws(const RegressionResponse& response, int index, const Posterior& posterior,
                std::uint64_t seed);

  // 0 unless the family is cumulative or categorical.
  [[nodiscard]] int categories() const;
  [[nodiscard]] bool discrete() const { return traits_.discrete; }

  // With categories: a row for each.
  [[nodiscard]] Dense probabilities(const Dense& sums) const;
  // Without.
  [[nodiscard]] ResponseOutcomes outcomes(int row, const Dense& sums, Noise& noise) const;

 private:
  struct Parameter {
    const DistributionalParameter* spec = nullptr;
    kernels::WorkingScale scale = kernels::WorkingScale::real;
    std::vector<double> values;  // these two are by draw, if it has no predictor
    std::vector<double> working;

    [[nodiscard]] std::vector<double> working_values(const Dense& sums) const;
    // Of a positive one.
    [[nodiscard]] std::vector<double> natural_values(const Dense& sums) const;
  };
  struct Part {
    int family = 0;
    std::vector<Parameter> parameters;
    Parameter share;
  };

  [[nodiscard]] Dense cumulative_probabilities(const Dense& sums) const;
  [[nodiscard]] std::vector<double> sigmas(const Part& part, int row, const Dense& sums) const;
  [[nodiscard]] Dense shares(const Dense& sums) const;
  [[nodiscard]] ResponseOutcomes normal_outcomes(int row, const Dense& sums) const;
  [[nodiscard]] double mean_of(const kernels::RowDistribution& whole, int row) const;
  double draw_from(const kernels::RowDistribution& whole, int row, int substream, Noise& noise) const;

  const RegressionResponse& response_;
  int index_;
  std::uint64_t seed_;
  kernels::FamilyTraits traits_;  // of the first component
  std::vector<Part> parts_;
  std::vector<std::span<const double>> thresholds_;
  std::vector<double> residuals_;  // standard ones, if the response is plainly normal
};

}  // namespace calibrant
