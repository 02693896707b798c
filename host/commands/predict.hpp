// A regression's predictions, a SEM's factor scores, and the missing cells of either.
#pragma once

#include "host/commands/fit.hpp"

namespace calibrant {

inline constexpr int kMostImputations = 1000;

struct PredictOptions {
  FitOptions fit;
  int draws = 1000;                // of the posterior's, or all of them if they are fewer
  int imputations = 0;             // completed data files; they need an output folder
  std::filesystem::path new_data;  // a regression's rows to predict, in place of the fitted ones
  bool population = false;         // leaves a regression's group effects out
};

// Writes the summaries and the completed data to the output folder, if there is one.
PredictResult run_predict(Study study, const PredictOptions& options);

}  // namespace calibrant
