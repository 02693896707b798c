// What a model hands to a family for one pass over its rows.
//
// An array is a run of `Wide`s: packs of rows, packs of chains, or single numbers. A pass cannot tell which,
// so it compiles once for both CPU layouts.
#pragma once

#include <array>

#include "kernels/core/real.hpp"
#include "kernels/families/link.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// One strip of every array. The last may hold padding, which is anything and must count for nothing.
template <class Wide>
struct PassStrip {
  int index;

  CALIBRANT_INLINE Wide load(const ScalarOf<Wide>* array) const {
    if constexpr (RealTraits<Wide>::kLanes == 1) {
      return array[index];
    } else {
      return Wide::load_unaligned(array + offset(index, RealTraits<Wide>::kLanes));
    }
  }
  CALIBRANT_INLINE void store(ScalarOf<Wide>* array, Wide value) const {
    if constexpr (RealTraits<Wide>::kLanes == 1) {
      array[index] = value;
    } else {
      value.store_unaligned(array + offset(index, RealTraits<Wide>::kLanes));
    }
  }
};

// The calling member's share of the strips: first, first + step, ... below count.
template <class Wide>
struct Share {
  int first;
  int step;
  int count;
  Wide in_last;  // 1 in the lanes of the last strip that are rows, and 0 in its padding

  template <class Body>
  CALIBRANT_INLINE void each(Body body) const {
    for (int index = first; index < count; index += step) body(PassStrip<Wide>{index});
  }
  // `value`, but `beyond` in the padding.
  [[nodiscard]] CALIBRANT_INLINE Wide within(PassStrip<Wide> strip, Wide value, Wide beyond) const {
    return strip.index + 1 < count ? value : select(in_last > lift<Wide>(0), value, beyond);
  }
};

// One parameter of a family, on its working scale.
template <class Wide>
struct Argument {
  const ScalarOf<Wide>* by_row = nullptr;  // null where it is `constant`
  Wide constant = lift<Wide>(0);
  ScalarOf<Wide>* slopes = nullptr;  // if not null, gets each row's derivative, and 0 in the padding

  [[nodiscard]] CALIBRANT_INLINE Wide at(PassStrip<Wide> strip) const {
    return by_row == nullptr ? constant : strip.load(by_row);
  }
};

template <class Wide>
using Arguments = std::array<Argument<Wide>, kMostFamilyParameters>;

// Over the member's share, lane by lane.
template <class Wide>
struct Totals {
  Wide log_density;
  std::array<Wide, kMostFamilyParameters> slopes;
};

// The form of a response that a family's density reads, worked out once for each data set.
template <class T>
struct Working {
  T first;
  T second;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
