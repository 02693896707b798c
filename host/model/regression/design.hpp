// Design matrices, coded as R codes them and named as brms names them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/model/priors/book.hpp"
#include "host/model/regression/outline.hpp"

namespace calibrant {

// What a default prior needs to know of a column.
struct ColumnScale {
  double step = 1;             // the change in it that the prior is scaled by: its SD, for a main effect
  double cautious_step = 1;    // larger for an interaction, and where a few rows lie far out
  bool is_baseline = false;    // one of the columns that stand in for an intercept
  MeanAndSd multiplier{1, 0};  // the moments of the response that mi() multiplies it by
};

struct DesignColumn {
  std::string name;  // Days, GenderM:age
  std::vector<double> values;
  ColumnScale scale;
  int imputed = -1;
};

// Codes one list of terms after another, within one limit on their size. Methods throw InputError.
class Designer {
 public:
  // `moments` are the responses', and matter only to the scales of terms with mi().
  Designer(const RegressionCoding& coding, Frame& frame, std::vector<MeanAndSd> moments)
      : coding_(&coding), frame_(&frame), moments_(std::move(moments)) {}

  // Without an intercept. Those with mi() come last.
  std::vector<DesignColumn> population(const Formula& formula);
  // An intercept comes first, and has no values.
  std::vector<DesignColumn> varying(const GroupFormula& group, const SourceText& source);
  // Empty if there is none.
  std::vector<double> offset(const Formula& formula);

 private:
  class Builder;

  const RegressionCoding* coding_;
  Frame* frame_;
  std::vector<MeanAndSd> moments_;
  double cells_ = 0;
};

// The name of an interaction's coefficient with its variables in each other order. `start` is what precedes
// the first of them, such as b_.
std::vector<std::string> reordered_names(std::string_view name, std::string_view start);

}  // namespace calibrant
