#pragma once

#include "kernels/core/elementary.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Wide>
struct IntervalMass {
  Wide logarithm;
  Wide lower_slope;
  Wide upper_slope;
};

// The mass between two points, from the log odds of lying below each. It is F(upper) (1 - F(lower)) times
// 1 - exp(lower - upper), which subtracts no probabilities. An empty interval has slopes of 0.
template <class Wide>
CALIBRANT_OUTLINE IntervalMass<Wide> mass_between_odds(Wide lower, Wide upper) {
  const Wide zero = lift<Wide>(0);
  const Wide one = lift<Wide>(1);
  const Wide lower_decay = exp(-abs(lower));
  const Wide upper_decay = exp(-abs(upper));
  const Wide kept = -shared_expm1(lower - upper);
  const Wide reciprocal = 1 / ((1 + lower_decay) * (1 + upper_decay));
  const Wide below = select(lower > zero, one, lower_decay) * (1 + upper_decay) * reciprocal;
  const Wide above = select(upper > zero, upper_decay, one) * (1 + lower_decay) * reciprocal;
  const Wide squeeze = (1 - kept) / kept;
  const auto empty = lower >= upper;
  return {select(empty, lift<Wide>(-kInfinity),
                 at_most(upper, zero) - at_least(lower, zero) + log(kept * reciprocal)),
          select(empty, zero, -below - squeeze), select(empty, zero, above + squeeze)};
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
