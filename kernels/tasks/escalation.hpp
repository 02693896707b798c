// What to do about a fit that misses its limits: run it longer, or start again with more care.
#pragma once

#include "kernels/samplers/chain.hpp"
#include "kernels/tasks/records.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

enum class NextStep : std::uint8_t { finish, extend, retry };

inline constexpr int kMostAttempts = 3;
inline constexpr int kMostGradientsPerTransition = 128;

// Each retry triples the warm-up, and cuts the share of rejections it aims at to a third. The last runs
// only NUTS, in case it is the length of the trajectories that fails.
CALIBRANT_HD inline Tuning tuning_for(const SamplerSettings& settings, int attempt) {
  Tuning tuning{settings.warmup, settings.target_accept, settings.chains > 1, settings.algorithm};
  for (int retry = 1; retry < attempt; ++retry) {
    tuning = {3 * larger(tuning.warmup, 100), 1 - (1 - tuning.target_accept) / 3, true,
              retry + 1 == kMostAttempts ? Algorithm::nuts : tuning.algorithm};
  }
  return tuning;
}

// Extending comes first because it keeps the draws: throwing away the runs that happened to wander would
// leave posteriors that are too narrow. `kept` is the number of draws that a fit holds.
CALIBRANT_HD inline NextStep next_step(const FitRecord& fit, int kept) {
  if (fit.failure == FitFailure::none) return NextStep::finish;
  const bool last = fit.attempts == kMostAttempts;
  const bool slow = fit.failure == FitFailure::ess || fit.failure == FitFailure::rhat;
  const int most_transitions = larger(kept, 500) * (last ? 16 : 8);
  // A fit that needs the deepest trees would otherwise hold up the whole study.
  const bool affordable = fit.gradients < offset(most_transitions, kMostGradientsPerTransition);
  if (slow && affordable && 2 * fit.thinning <= most_transitions / kept) return NextStep::extend;
  return last ? NextStep::finish : NextStep::retry;
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
