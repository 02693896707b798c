// Ordered categories from 0: P(Y <= k) = F(thresholds[k] - predictor), where the link is the inverse of F.
#pragma once

#include "kernels/families/apply_link.hpp"
#include "kernels/families/family.hpp"
#include "kernels/families/interval.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Cumulative : Family {
  static constexpr std::string_view kName = "cumulative";
  static constexpr Support kSupport = Support::category;
  static constexpr FamilyParameters kParameters{kUnitMean};
  static constexpr FamilyTraits kTraits{.kind = FamilyKind::cumulative, .discrete = true};

  CALIBRANT_HD static double rough(double /*y*/, double /*trials*/) { return 0; }
};

// `thresholds` holds `count` whole Wides. Stores each row's derivatives in its predictor (which they may
// replace) and in the thresholds on its two sides, and its log density if `logs` is not null.
template <class Wide>
CALIBRANT_OUTLINE Wide cumulative_pass(LinkFunction link, const Share<Wide>& share,
                                       const ScalarOf<Wide>* categories, const ScalarOf<Wide>* thresholds,
                                       int count, const ScalarOf<Wide>* predictor,
                                       ScalarOf<Wide>* predictor_slopes, ScalarOf<Wide>* lower_slopes,
                                       ScalarOf<Wide>* upper_slopes, ScalarOf<Wide>* logs) {
  const Wide zero = lift<Wide>(0);
  const Wide infinity = lift<Wide>(kInfinity);
  Wide total = zero;
  share.each([&](PassStrip<Wide> strip) {
    const Wide category = strip.load(categories);
    Wide lower = -infinity;
    Wide upper = infinity;
    for (int k = 0; k < count; ++k) {
      const Wide threshold = PassStrip<Wide>{k}.load(thresholds);
      lower = select(category == lift<Wide>(k + 1), threshold, lower);
      upper = select(category == lift<Wide>(k), threshold, upper);
    }
    const Wide eta = strip.load(predictor);
    const Sloped<Wide> low = linked_odds(link, lower - eta);
    const Sloped<Wide> high = linked_odds(link, upper - eta);
    const IntervalMass<Wide> mass = mass_between_odds(low.value, high.value);
    const Wide lower_slope =
        share.within(strip, select(abs(low.value) < infinity, mass.lower_slope * low.slope, zero), zero);
    const Wide upper_slope =
        share.within(strip, select(abs(high.value) < infinity, mass.upper_slope * high.slope, zero), zero);
    const auto listed = lower > -infinity || upper < infinity;
    const Wide logarithm = share.within(strip, select(listed, mass.logarithm, lift<Wide>(kNaN)), zero);
    strip.store(predictor_slopes, -lower_slope - upper_slope);
    strip.store(lower_slopes, lower_slope);
    strip.store(upper_slopes, upper_slope);
    if (logs != nullptr) strip.store(logs, logarithm);
    total += logarithm;
  });
  return total;
}

CALIBRANT_OUTLINE inline double draw_cumulative(LinkFunction link, const double* thresholds, int count,
                                                double predictor, Random& random) {
  if (is_nan(predictor)) return kNaN;
  const double u = random.uniform();
  const double latent = predictor + predictor_with_odds(link, log(u / (1 - u)));
  int category = 0;
  while (category < count && latent > thresholds[category]) ++category;
  return category;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
