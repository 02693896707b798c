// The two changes of scale in reporting that also move a constant, and that the host therefore shares.
#pragma once

#include "kernels/core/team.hpp"
#include "kernels/models/regression/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// `direction` is -1 from the columns' means to zero, and +1 back.
CALIBRANT_HD inline void move_intercepts(const RegressionDesign& design, double* numbers, double direction) {
  for (const PredictorModel& predictor : design.predictors) {
    const double shift = series(predictor.columns.first, predictor.columns.end(),
                                [&](int k) { return design.means[k] * numbers[k]; });
    for (int k = predictor.intercepts.first; k < predictor.intercepts.end(); ++k) {
      numbers[k] += direction * predictor.sign * shift;
    }
  }
}

CALIBRANT_HD inline void scale_shares(const RegressionDesign& design, const ResponseModel& response,
                                      double* numbers) {
  double total = 0;
  for (const ComponentModel& component : response.components.of(design.components)) {
    if (component.share < 0 || design.slots[component.share].parameter < 0) return;
    total += numbers[design.slots[component.share].parameter];
  }
  for (const ComponentModel& component : response.components.of(design.components)) {
    numbers[design.slots[component.share].parameter] /= total;
  }
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
