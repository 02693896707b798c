// The part of `predict` that is for a regression.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/commands/predict.hpp"
#include "host/model/regression/new_rows.hpp"

namespace calibrant {

class RegressionPrediction {
 public:
  // Reads any new rows now, ahead of the fit. Keeps references to its arguments. Throws InputError.
  RegressionPrediction(const Model& model, const RegressionSpec& fitted, const PredictOptions& options);

  // `values` has a value vector in each column.
  void add_to(PredictResult& result, Dense values, const PredictionRequest& request) const;

 private:
  void check_imputations() const;
  void note_new_levels(const RegressionSpec& rows);

  const Model& model_;
  const RegressionSpec& fitted_;
  const PredictOptions& options_;
  std::vector<ResponseLabel> labels_;
  std::optional<NewRows> new_rows_;
  std::vector<std::string> notes_;
};

}  // namespace calibrant
