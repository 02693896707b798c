// A plain family's log density over a member's share of the rows.
#pragma once

#include "kernels/families/scalars.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Divisors are at most 2, so this many stay in range in single precision.
inline constexpr int kDivisorsPerLogarithm = 120;

template <class F, class Wide>
CALIBRANT_OUTLINE Totals<Wide> density_pass_of(const Share<Wide>& shared,
                                               Working<const ScalarOf<Wide>*> response,
                                               const Arguments<Wide>& given, ScalarOf<Wide>* logs) {
  constexpr int kCount = kParameterCount<F>;
  // Copies, which the loop's stores cannot change.
  const Share<Wide> share = shared;
  const Arguments<Wide> arguments = given;
  const Wide zero = lift<Wide>(0);
  const Wide one = lift<Wide>(1);
  bool varying = false;
  for (int k = 1; k < kCount; ++k) varying = varying || arguments[k].by_row != nullptr;

  Totals<Wide> totals{zero, {zero, zero, zero}};
  [[maybe_unused]] typename F::template Prepared<Wide> prepared{};
  [[maybe_unused]] LogOfProduct<Wide, kDivisorsPerLogarithm> divisors;
  for (int index = share.first; index < share.count; index += share.step) {
    const PassStrip<Wide> strip{index};
    if (varying || index == share.first) {
      prepared = F::prepare(Point<Wide>{zero, kCount > 1 ? arguments[1].at(strip) : zero,
                                        kCount > 2 ? arguments[2].at(strip) : zero});
    }
    const Working<Wide> y{strip.load(response.first), F::kSecond ? strip.load(response.second) : zero};
    Graded<Wide> term;
    if constexpr (F::kDivides) {
      const DividedTerm<Wide> divided = F::divided_term(y, arguments[0].at(strip));
      term = divided.part;
      if (logs == nullptr) {
        divisors.multiply(share.within(strip, divided.divisor, one));
      } else {
        term.value -= shared_log(divided.divisor);
      }
    } else {
      term = F::term(y, arguments[0].at(strip), prepared);
    }
    if (index + 1 == share.count) term = select(share.in_last > zero, term, Graded<Wide>::constant(zero));
    totals.log_density += term.value;
    if (logs != nullptr) strip.store(logs, term.value);
    for (int k = 0; k < kCount; ++k) {
      totals.slopes[k] += term.slopes[k];
      if (arguments[k].slopes != nullptr) strip.store(arguments[k].slopes, term.slopes[k]);
    }
  }
  if constexpr (F::kDivides) totals.log_density -= divisors.logarithm();
  return totals;
}

// Leaves out log_constant. Stores each row's log density if `logs` is not null, and 0 in the padding. An
// argument's slopes may replace its values. Arguments that the family lacks are not touched.
template <class Wide>
CALIBRANT_OUTLINE Totals<Wide> density_pass(int family, const Share<Wide>& share,
                                            Working<const ScalarOf<Wide>*> response,
                                            const Arguments<Wide>& arguments, ScalarOf<Wide>* logs) {
  return FamilyTable::pick(family, [&]<class F>(F) -> Totals<Wide> {
    if constexpr (kIsPlain<F>) {
      return density_pass_of<F>(share, response, arguments, logs);
    } else {
      const Wide none = lift<Wide>(kNaN);
      return {none, {none, none, none}};
    }
  });
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
