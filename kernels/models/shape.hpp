// What the engine knows of any model.
//
// A model speaks in three vectors. `values` are its quantities on the scales users know, constants
// included. `position` is the sampler's unconstrained point. `data` holds the responses, one column
// after another, with NaN for a missing cell.
#pragma once

#include "kernels/core/portable.hpp"

namespace calibrant::kernels {

struct Range {
  int first = 0;
  int count = 0;

  [[nodiscard]] CALIBRANT_INLINE int end() const { return first + count; }
  template <class T>
  [[nodiscard]] CALIBRANT_INLINE Span<T> of(Span<T> array) const {
    return {array.data + first, count};
  }
};

struct ModelShape {
  int rows = 0;
  int responses = 1;  // columns of `data`
  int values = 0;
  int dimension = 0;          // of `position`
  int coupled_dimension = 0;  // leading coordinates; the rest are nearly independent of all others
  int effects = 0;            // trailing values that are group effects
  int noise = 0;              // trailing coordinates that the search for the mode holds at random values
  bool walks_rows = false;    // whether each density visits every row
  bool has_mode = true;       // false where coefficients and effects can fit every row exactly
  int clusters = 0;           // if there are any, pointwise log-likelihoods are theirs and not the rows'
  bool ragged = false;        // whether the density takes different steps for different data sets

  [[nodiscard]] CALIBRANT_INLINE int points() const { return clusters > 0 ? clusters : rows; }
};

}  // namespace calibrant::kernels
