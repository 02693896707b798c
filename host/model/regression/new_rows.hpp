// A fitted regression, applied to other rows.
#pragma once

#include <string>
#include <vector>

#include "host/data/table.hpp"
#include "host/model/model.hpp"

namespace calibrant {

struct ResponseLabel {
  std::string name;  // as the formula has it: y, or log(y), in which case the spec's values are logarithms
  // By code, in the data's own spelling: of a cumulative or categorical response, or a bernoulli one in text.
  // A categorical family's reference category is the first.
  std::vector<std::string> categories;
};

// One for each of the spec's responses.
std::vector<ResponseLabel> response_labels(const Model& model);

struct NewRows {
  // As `model.regression`, with the same parameters in the same order, but for these rows. The columns are
  // coded with the fitted levels, centres and bases, so their means are not the fitted ones. In each group
  // term the fitted levels come first, whether or not they have rows here, and then those that are new; a
  // missing group is a new level of its own. A response is NaN wherever the table lacks it, and there are no
  // `imputed_names`. Weights, censoring and its rule are left empty.
  RegressionSpec spec;
  std::vector<int> lines;  // where each row starts in the file
};

// Rows that lack a predictor are dropped, with a note. Throws InputError at a missing column, or at a level
// of a predictor that the fitted rows do not have.
NewRows code_new_rows(const Model& model, const Table& table, std::vector<std::string>& notes);

}  // namespace calibrant
