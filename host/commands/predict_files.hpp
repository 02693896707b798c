// The files of `predict`.
#pragma once

#include <filesystem>
#include <vector>

#include "host/commands/predict.hpp"
#include "host/commands/two_valued.hpp"

namespace calibrant {

class PredictionFiles {
 public:
  // Reads the whole data file now, if there are to be imputations. Throws InputError if any input would be
  // replaced.
  PredictionFiles(const Model& model, const PredictOptions& options);

  // In place of those of an earlier run. Returns their paths.
  [[nodiscard]] std::vector<std::filesystem::path> write(const PredictResult& result, int threads) const;

 private:
  [[nodiscard]] std::string completed_data(const PredictResult& result, int imputation) const;

  std::filesystem::path folder_;
  Table data_;
  std::map<std::string, TwoValues> two_valued_;
};

}  // namespace calibrant
