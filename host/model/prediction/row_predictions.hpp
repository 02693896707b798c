// A regression's expected values and predictive distributions, row by row.
#pragma once

#include <vector>

#include "host/model/analysis/predictions.hpp"
#include "host/model/prediction/posterior.hpp"

namespace calibrant {

// Each list has an entry for every row.
struct ResponsePredictions {
  std::vector<std::vector<Prediction>> expected;  // one list, or one for each category's probability
  std::vector<Prediction> predictive;             // none for unordered categories
};

enum class GroupEffects : std::uint8_t { included, left_out };

// `rows` is `fitted` itself, or its like for other rows. One result for each response, whatever the threads.
std::vector<ResponsePredictions> predict_rows(const RegressionSpec& fitted, const RegressionSpec& rows,
                                              const Posterior& posterior, GroupEffects effects,
                                              const PredictionRequest& request);

// The cells of a fitted response that mi() imputes.
std::vector<Prediction> imputed_cells(const RegressionResponse& response, const Posterior& posterior,
                                      int imputations);

}  // namespace calibrant
