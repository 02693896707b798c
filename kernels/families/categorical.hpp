// Unordered categories from 0. Category 0 has the predictor 0, and `count` others have theirs, `stride`
// apart.
#pragma once

#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Categorical : Family {
  static constexpr std::string_view kName = "categorical";
  static constexpr Support kSupport = Support::category;
  static constexpr FamilyParameters kParameters{kUnitMean};
  static constexpr FamilyTraits kTraits{.kind = FamilyKind::categorical, .discrete = true};

  CALIBRANT_HD static double rough(double /*y*/, double /*trials*/) { return 0; }
};

// `slopes` is laid out like `predictors`, and may replace them. `logs` may be null.
template <class Wide>
CALIBRANT_OUTLINE Wide categorical_pass(const Share<Wide>& share, const ScalarOf<Wide>* categories,
                                        const ScalarOf<Wide>* predictors, ScalarOf<Wide>* slopes,
                                        std::ptrdiff_t stride, int count, ScalarOf<Wide>* logs) {
  const Wide zero = lift<Wide>(0);
  Wide total = zero;
  share.each([&](PassStrip<Wide> strip) {
    const Wide category = strip.load(categories);
    Wide highest = zero;
    Wide chosen = select(category == zero, zero, lift<Wide>(-kInfinity));
    for (int k = 0; k < count; ++k) {
      const Wide eta = strip.load(predictors + k * stride);
      highest = at_least(highest, eta);
      chosen = select(category == lift<Wide>(k + 1), eta, chosen);
    }
    Wide sum = shared_exp(-highest);
    for (int k = 0; k < count; ++k) {
      const Wide weight = exp(strip.load(predictors + k * stride) - highest);
      strip.store(slopes + k * stride, weight);
      sum += weight;
    }
    const Wide reciprocal = 1 / sum;
    for (int k = 0; k < count; ++k) {
      const Wide hit = select(category == lift<Wide>(k + 1), lift<Wide>(1), zero);
      strip.store(slopes + k * stride,
                  share.within(strip, hit - strip.load(slopes + k * stride) * reciprocal, zero));
    }
    const Wide logarithm = share.within(strip, chosen - highest - shared_log(sum), zero);
    if (logs != nullptr) strip.store(logs, logarithm);
    total += logarithm;
  });
  return total;
}

// The category whose predictor is highest after Gumbel noise is added to each.
CALIBRANT_OUTLINE inline double draw_categorical(const double* predictors, std::ptrdiff_t stride, int count,
                                                 Random& random) {
  int category = 0;
  double highest = -kInfinity;
  for (int k = 0; k <= count; ++k) {
    const double utility = (k == 0 ? 0 : predictors[(k - 1) * stride]) - log(-log(random.uniform()));
    if (is_nan(utility)) return kNaN;
    if (utility > highest) {
      highest = utility;
      category = k;
    }
  }
  return category;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
