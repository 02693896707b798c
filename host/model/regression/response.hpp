// A regression's responses and their terms, as numbers. Everything here throws InputError.
#pragma once

#include <string>
#include <vector>

#include "host/model/regression/outline.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

// The column of a cumulative or categorical response. factor(y) and ordered(y) mean just y there.
const Expression& category_column(const ResponseOutline& response);

bool is_censoring_code(double code);

// Settles the categories of the responses that have them, and writes those into the frozen study.
void find_response_categories(std::vector<ResponseOutline>& responses, const Table& table, Study& frozen,
                              std::vector<std::string>& notes);

// What is known before the response is: trials, errors and the bounds of truncation.
void read_conditions(const ResponseOutline& outline, Frame& frame, RegressionResponse& response);

// NaN where the table lacks the response.
std::vector<double> read_response_values(const ResponseOutline& outline, Frame& frame);

void read_weights(const ResponseOutline& outline, Frame& frame, RegressionResponse& response);
void read_censoring(const ResponseOutline& outline, Frame& frame, RegressionResponse& response);
CensoringRule read_censoring_rule(const ResponseOutline& outline, const CensoringPlan& plan, Frame& frame);

// Stops at the first value that the family or the bounds rule out. `shown` is what the message names.
void check_support(const FamilyChoice& family, const RegressionResponse& response, const Frame& frame,
                   const Expression& shown);

}  // namespace calibrant
