// Factor scores and missing cells, drawn given the data and each posterior draw.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/model/analysis/dense.hpp"
#include "host/model/sem/spec.hpp"

namespace calibrant {

// An ordinal response's numbers are its categories, from 0.
struct Prediction {
  int unit = 0;  // a row, or a cluster
  int variable = 0;
  double mean = 0;
  double sd = 0;
  double q05 = 0;
  double q50 = 0;
  double q95 = 0;
  std::vector<double> shares;       // of each category
  std::vector<double> imputations;  // of a response
};

// A factor, response or coefficient, in the rows, clusters or levels where it is unknown.
struct PredictedVariable {
  std::string name;
  std::vector<std::string> codes;  // of an ordinal response's categories, as the data file spells them
  // In the data's own numbers. An ordinal response's quantiles are places in `codes`, and it has a mean and
  // an SD only if its codes are numbers.
  std::vector<Prediction> predictions;
};

// A unit is a place in `levels`.
struct GroupCoefficients {
  std::string name;
  std::vector<std::string> levels;
  std::vector<PredictedVariable> coefficients;
};

struct PredictionRequest {
  std::uint64_t seed = 1;
  int threads = 0;
  int imputations = 0;  // no more than the draws
  std::function<void(std::int64_t done, std::int64_t total)> progress{};
};

// Each goes by unit, and within it by variable.
struct Predictions {
  std::vector<Prediction> scores;
  std::vector<Prediction> cluster_scores;
  std::vector<Prediction> missing;
};

// Sets each mean and SD from the categories' shares and codes.
void average_codes(PredictedVariable& variable);

// `count` indices below `total`, as far apart as they can be.
std::vector<int> evenly_spaced(int count, int total);

// `draws` has a value vector in each row. The result does not depend on the threads.
Predictions predict(const SemSpec& spec, const Dense& draws, const PredictionRequest& request);

}  // namespace calibrant
