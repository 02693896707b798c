// A family's distribution function over a member's share of the rows, for censoring and truncation.
#pragma once

#include "kernels/families/interval.hpp"
#include "kernels/families/scalars.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The log odds of Y <= y, for any y. Where they are infinite, their slopes are 0.
template <class Wide>
CALIBRANT_OUTLINE Graded<Wide> odds_below(int family, Wide y, Wide trials, const Point<Wide>& at) {
  using std::floor;
  const Wide zero = lift<Wide>(0);
  const Wide one = lift<Wide>(1);
  const Wide infinity = lift<Wide>(kInfinity);
  const Support support = support_of(family);
  const bool discrete =
      support == Support::binary || support == Support::count || support == Support::successes;
  if (discrete) y = floor(y);
  MaskOf<Wide> under = y < zero;
  if (support == Support::real) under = y == -infinity;
  if (support == Support::positive || support == Support::unit) under = y <= zero;
  Wide top = support == Support::successes ? trials : infinity;
  if (support == Support::unit || support == Support::binary) top = one;
  const auto inside = !(under || y >= top);

  Graded<Wide> odds = Graded<Wide>::constant(zero);
  if (any(inside)) {
    const Wide point = select(inside, y, lift<Wide>(discrete ? 0 : 0.5));
    const Wide some_trials = select(inside, trials, one);
    odds = FamilyTable::pick(family, [&]<class F>(F) -> Graded<Wide> {
      if constexpr (F::kTraits.has_tails) {
        return F::log_odds(point, some_trials, at);
      } else {
        return Graded<Wide>::constant(lift<Wide>(kNaN));
      }
    });
  }
  Wide value = select(inside, odds.value, select(under, -infinity, infinity));
  value = select(is_nan(abs(at[0]) + abs(at[1]) + abs(at[2]) + abs(y)) && !(abs(y) == infinity),
                 lift<Wide>(kNaN), value);
  return select(abs(value) < infinity, odds, Graded<Wide>::constant(value));
}

// One strip's inputs, with harmless numbers in the padding, where junk could prolong a continued fraction.
template <class Wide>
struct TailInputs {
  Point<Wide> at{};
  Wide trials;

  CALIBRANT_INLINE TailInputs(const Share<Wide>& share, PassStrip<Wide> strip,
                              const ScalarOf<Wide>* by_row_trials, const Arguments<Wide>& arguments,
                              int count)
      : trials(by_row_trials == nullptr ? lift<Wide>(1)
                                        : share.within(strip, strip.load(by_row_trials), lift<Wide>(1))) {
    const Wide zero = lift<Wide>(0);
    for (int k = 0; k < kMostFamilyParameters; ++k)
      at[k] = k < count ? share.within(strip, arguments[k].at(strip), zero) : zero;
  }
};

// Stores log P(lower < Y <= upper) in `logs`, and its slopes where the arguments ask; 0 in the padding. The
// bounds are on the response's own scale, and may be any numbers. `trials` may be null.
template <class Wide>
CALIBRANT_OUTLINE void mass_pass(int family, const Share<Wide>& share, const ScalarOf<Wide>* lower,
                                 const ScalarOf<Wide>* upper, const ScalarOf<Wide>* trials,
                                 const Arguments<Wide>& arguments, ScalarOf<Wide>* logs) {
  const Wide infinity = lift<Wide>(kInfinity);
  const int count = parameter_count_of(family);
  share.each([&](PassStrip<Wide> strip) {
    const TailInputs<Wide> row(share, strip, trials, arguments, count);
    const Graded<Wide> low =
        odds_below(family, share.within(strip, strip.load(lower), -infinity), row.trials, row.at);
    const Graded<Wide> high =
        odds_below(family, share.within(strip, strip.load(upper), infinity), row.trials, row.at);
    const IntervalMass<Wide> mass = mass_between_odds(low.value, high.value);
    if (logs != nullptr) strip.store(logs, mass.logarithm);
    for (int k = 0; k < count; ++k) {
      if (arguments[k].slopes == nullptr) continue;
      strip.store(arguments[k].slopes, mass.lower_slope * low.slopes[k] + mass.upper_slope * high.slopes[k]);
    }
  });
}

// Stores the log odds of Y <= y, which are infinite outside the support.
template <class Wide>
CALIBRANT_OUTLINE void odds_pass(int family, const Share<Wide>& share, const ScalarOf<Wide>* y,
                                 const ScalarOf<Wide>* trials, const Arguments<Wide>& arguments,
                                 ScalarOf<Wide>* log_odds) {
  const int count = parameter_count_of(family);
  share.each([&](PassStrip<Wide> strip) {
    const TailInputs<Wide> row(share, strip, trials, arguments, count);
    const Wide point = share.within(strip, strip.load(y), lift<Wide>(kInfinity));
    strip.store(log_odds,
                share.within(strip, odds_below(family, point, row.trials, row.at).value, lift<Wide>(0)));
  });
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
