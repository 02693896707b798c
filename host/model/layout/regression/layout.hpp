// A regression's description while it is being laid out, and the steps that do so.
#pragma once

#include <span>

#include "host/model/layout/storage.hpp"

namespace calibrant {

// The order in which brms lists parameters.
enum class ReportOrder : std::uint8_t {
  intercept,
  coefficient,
  imputed_coefficient,
  sd,
  correlation,
  family,
  share
};

struct RegressionLayout {
  const RegressionSpec& spec;
  CompiledModel& model;
  kernels::RegressionDesign design{};
  std::vector<kernels::Parameter> parameters{};
  std::vector<std::pair<std::pair<ReportOrder, int>, Quantity>>
      reported{};  // each with its place in the list
  std::vector<double> known{};
  std::vector<int> predictor_places{};  // the description's number for each of the spec's
  std::vector<std::string> cell_names{};

  // Returns its number. One with no name is not reported.
  int add_parameter(const NamedPrior& unknown, ReportOrder order, int rank = 0);
  // Returns its number, or -1 if it is empty.
  int add_known(std::span<const double> by_row, double less = 0);
};

// These fill in their parts of the design, in this order. The last needs the parameters and knowns to be
// there.
void lay_out_responses(RegressionLayout& layout);
void lay_out_terms(RegressionLayout& layout);
void lay_out_labels(RegressionLayout& layout);

bool can_collapse(const kernels::RegressionDesign& design);
kernels::CollapsedRegressionDescription collapse(const kernels::RegressionDesign& design,
                                                 CompiledModel& model);

}  // namespace calibrant
