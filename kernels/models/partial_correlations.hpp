// A correlation matrix from partial correlations in (-1, 1), by way of its Cholesky factor.
// All arrays list the pairs (i, j) with j < i, row by row.
#pragma once

#include "kernels/core/matrix.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
struct PartialCorrelations {
  int size;
  const Real* partials;
  Real* lengths;   // of what is left of row i of the factor, before column j
  Real* factor;    // below the diagonal
  Real* diagonal;  // by row

  CALIBRANT_INLINE static int row_start(int i) { return i * (i - 1) / 2; }

  CALIBRANT_HD void to_correlations(Real* correlations) const {
    const Real one = lift<Real>(1);
    for (int i = 0; i < size; ++i) {
      Real length = one;
      for (int j = 0; j < i; ++j) {
        const int pair = row_start(i) + j;
        lengths[pair] = length;
        factor[pair] = partials[pair] * length;
        length *= sqrt((one - partials[pair]) * (one + partials[pair]));
        correlations[pair] =
            inner(factor + row_start(i), factor + row_start(j), j) + factor[pair] * diagonal[j];
      }
      diagonal[i] = length;
    }
  }

  // The reverse, in place.
  CALIBRANT_HD void to_partials(Real* correlations) const {
    for (int i = 0; i < size; ++i) {
      Real length = lift<Real>(1);
      for (int j = 0; j < i; ++j) {
        const int pair = row_start(i) + j;
        factor[pair] =
            (correlations[pair] - inner(factor + row_start(i), factor + row_start(j), j)) / diagonal[j];
        correlations[pair] = factor[pair] / length;
        length *= sqrt(lift<Real>(1) - square(correlations[pair]));
      }
      diagonal[i] = length;
    }
  }

  // From derivatives in the correlations to derivatives in the partial correlations.
  CALIBRANT_HD void pull_back(const Real* correlation_slopes, Real* partial_slopes) const {
    pull_back_factor(
        [&](int i, int j) {
          Real slope = j < i ? correlation_slopes[row_start(i) + j] * diagonal[j] : lift<Real>(0);
          for (int k = j + 1; k < size; ++k) {
            if (k == i) continue;
            slope +=
                correlation_slopes[k < i ? row_start(i) + k : row_start(k) + i] * factor[row_start(k) + j];
          }
          return slope;
        },
        partial_slopes);
  }

  // The same from factor_slope(i, j), the derivative in the factor.
  template <class Slope>
  CALIBRANT_HD void pull_back_factor(Slope factor_slope, Real* partial_slopes) const {
    const Real one = lift<Real>(1);
    for (int i = 1; i < size; ++i) {
      // A partial correlation shortens everything to its right in the row.
      Real to_the_right = factor_slope(i, i) * diagonal[i];
      for (int j = i - 1; j >= 0; --j) {
        const int pair = row_start(i) + j;
        const Real slope = factor_slope(i, j);
        const Real partial = partials[pair];
        partial_slopes[pair] =
            slope * lengths[pair] - to_the_right * partial / ((one - partial) * (one + partial));
        to_the_right += slope * factor[pair];
      }
    }
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
