// All that passes between a model and a sampler.
#pragma once

#include "kernels/core/real.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Sets of coordinates whose negation may lead to another mode.
struct Mirrors {
  Span<int> starts;  // each set's start in `coordinates`, then the end
  Span<int> coordinates;

  [[nodiscard]] CALIBRANT_INLINE int count() const { return larger(starts.count() - 1, 0); }
  [[nodiscard]] CALIBRANT_INLINE Span<int> operator[](int mirror) const {
    return {coordinates.data + starts[mirror], starts[mirror + 1] - starts[mirror]};
  }
};

// The sampler writes `position`, and then reads the gradient there.
struct Target {
  int dimension;
  int dense;  // leading coordinates whose correlations the metric follows
  double* position;
  double* gradient;
  Mirrors mirrors;
  bool has_mode;  // false if the density grows without limit somewhere
  // Trailing coordinates that are close to standard normals. There are so many that their mode is nothing
  // like a draw, and drags the others' mode with it: the search holds them at random values.
  int noise = 0;
};

template <class Real>
struct Density {
  Real log_density;
  Real log_likelihood;  // NaN where it is no part of the density, and must be worked out apart
  // A step in the log density, left out of the rest: NaN where the prior is cut off. The density and gradient
  // carry on smoothly there, so a trajectory can cross such places without stopping in them.
  Real log_support = lift<Real>(0);
};

// Where a search for the mode begins.
struct Start {
  double* position;  // where the data point
  double* scale;     // roughly how wide the posterior is in each coordinate
  double* rival;     // where the priors point: if the two conflict, there may be a higher mode near here
  double* doubt;     // 1 in the coordinates where they do conflict, and 0 elsewhere
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
