// Summaries of factor scores and missing cells over the posterior draws.
#pragma once

#include <span>
#include <vector>

#include "host/diagnostics/summary.hpp"
#include "host/model/analysis/conditional.hpp"
#include "host/model/analysis/predictions.hpp"

namespace calibrant {

// Keeps the draws of some variables in some units.
class DrawLog {
 public:
  DrawLog(std::span<const int> variables, std::span<const int> units, int draws);

  void add(const Drawn& drawn);
  // Once every draw is in. `imputed` are the draws that become imputations.
  void summarise(const SemSpec& spec, std::span<const int> imputed, std::vector<Prediction>& found) const;

 private:
  std::vector<int> variables_;
  std::vector<int> units_;
  Dense values_;  // a row for each draw
  int added_ = 0;
  std::vector<Moments> means_;
  std::vector<Moments> variances_;
};

}  // namespace calibrant
