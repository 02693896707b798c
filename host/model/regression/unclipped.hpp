// The centre and spread that censoring and truncation hide.
#pragma once

#include <span>

#include "host/model/priors/book.hpp"
#include "kernels/core/portable.hpp"

namespace calibrant {

struct ClippedValue {
  double least = 0;  // it lies between these two, which are equal if it was observed
  double most = 0;
  double lower = -kernels::kInfinity;  // the bounds of truncation
  double upper = kernels::kInfinity;
};

// A normal fit, whose SD is at least that of `seen`, the moments of the values as they were recorded.
MeanAndSd unclipped_moments(std::span<const ClippedValue> values, const MeanAndSd& seen);

}  // namespace calibrant
