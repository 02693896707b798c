// What the engine is asked for, and what it hands back.
#pragma once

#include <cstdint>

#include "kernels/core/portable.hpp"

namespace calibrant::kernels {

enum class Algorithm : std::uint8_t {
  automatic,  // sprints where the metric fits, and NUTS where it does not
  nuts,
};

struct SamplerSettings {
  int chains = 1;
  int warmup = 150;
  int draws = 500;  // kept per chain
  int max_depth = 10;
  double target_accept = 0.95;
  Algorithm algorithm = Algorithm::automatic;
};

// Of Vehtari et al. (2021). Each is NaN where it is undefined: a constant, a draw that is not
// finite, or fewer than 8 draws per chain.
struct Convergence {
  double rhat = kNaN;  // the larger of the rank-normalised and the folded split R-hat
  double ess_bulk = kNaN;
  double ess_tail = kNaN;
  double ess_mean = kNaN;
};

// How many draws R-hat and ESS use: halving a chain of odd length drops its middle one.
CALIBRANT_INLINE constexpr int split_draws(int chains, int draws) { return chains * (draws / 2 * 2); }

// What a fit must reach to count in a calibration study.
struct FitLimits {
  double min_ess = 100;  // bulk and tail, for every ranked quantity
  double max_rhat = 1.05;
  double max_divergent_share = 0.01;
};

// A fit holds a fixed number of draws, whose ESS and R-hat can only be so good. Below 500 the limits ease.
inline FitLimits limits_for(const SamplerSettings& sampler) {
  FitLimits limits;
  const double reachable = 0.2 * sampler.chains * sampler.draws;
  if (reachable < limits.min_ess) {
    limits.max_rhat = 1 + (limits.max_rhat - 1) * limits.min_ess / reachable;
    limits.min_ess = reachable;
  }
  return limits;
}

// Every rank is spread over this many equally likely bins, whatever the number of draws behind it.
inline constexpr int kRankBins = 100;

enum class FitFailure : std::uint8_t {
  none,
  simulation,  // the prior gave no usable data set
  start,       // no point of finite density was found
  divergences,
  rhat,
  ess,
};

struct FitRecord {
  FitFailure failure = FitFailure::none;
  int attempts = 0;
  int thinning = 1;    // transitions per kept draw, above 1 where the chain was extended
  int rank_draws = 0;  // draws left for ranking after thinning by ESS
  int divergences = 0;
  std::int64_t gradients = 0;
  double min_bulk_ess = 0;  // over the parameters, without the log-likelihood
  double min_ess = 0;       // bulk or tail, over everything ranked
  double max_rhat = 0;
};

struct QuantityRecord {
  double truth = 0;
  double mean = 0;
  double sd = 0;
  int rank = 0;  // in [0, rank_draws]
  int bin = 0;   // in [0, kRankBins); uniform when the computation is right
};

// The sampler's own columns at the front of every draw, in CmdStan's order.
enum DrawColumn : std::uint8_t {
  kLogDensity,
  kAcceptStat,
  kStepSize,
  kTreeDepth,
  kLeapfrogs,
  kDivergent,
  kEnergy,
  kSamplerColumns,
};

}  // namespace calibrant::kernels
