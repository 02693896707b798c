// Between the parameters that priors describe and the values that users know: intercepts at zero and not at
// the columns' means, correlations and not partial ones, and a mixture's shares of 1.
#pragma once

#include "kernels/models/regression/labels.hpp"
#include "kernels/models/regression/rescaling.hpp"
#include "kernels/models/regression/term_roots.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// In place. `roots` must have been set from the same parameters, if any are correlations.
template <class Team>
CALIBRANT_OUTLINE void to_values(const Team& team, const RegressionDesign& design,
                                 const TermRoots<double>& roots, double* numbers) {
  once(team, [&] {
    for (const CorrelatedEffects& block : design.blocks) {
      for (int k = block.partials.first; k < block.partials.end(); ++k) numbers[k] = roots.correlations()[k];
    }
    for (const ResponseModel& response : design.responses) {
      ComponentLabels<double>{design, response}.sort(numbers);
      scale_shares(design, response, numbers);
    }
    move_intercepts(design, numbers, -1);
  });
}

template <class Team>
CALIBRANT_OUTLINE void to_parameters(const Team& team, const RegressionDesign& design,
                                     const TermRoots<double>& roots, const double* values,
                                     double* parameters) {
  once(team, [&] {
    for (int k = 0; k < design.parameters.count(); ++k) parameters[k] = values[k];
    move_intercepts(design, parameters, 1);
    for (const TermModel& term : design.terms) {
      for (const CorrelatedEffects& block : term.blocks.of(design.blocks)) {
        roots.block_of(term, block, parameters).to_partials(parameters + block.partials.first);
      }
    }
  });
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
