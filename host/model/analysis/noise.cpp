#include "host/model/analysis/noise.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

std::mt19937_64 engine_for(std::uint64_t seed, std::uint64_t stream) {
  std::seed_seq words{seed, seed >> 32U, stream, stream >> 32U};
  return std::mt19937_64(words);
}

}  // namespace

Noise::Noise(std::uint64_t seed, std::uint64_t stream) : engine_(engine_for(seed, stream)) {}

// By rejection from a normal, a uniform or an exponential, whichever suits the range (Robert 1995).
double Noise::normal_between(double lowest, double highest) {
  if (-lowest > highest) return -normal_between(-highest, -lowest);
  // The bound 1 - x <= exp(-x) settles most trials without an exponential.
  const auto accepts = [&](double penalty) {
    const double chance = uniform();
    return chance <= 1 - penalty || !(chance > std::exp(-penalty));
  };
  const double peak = std::max(lowest, 0.0);
  if (highest * highest - peak * peak < 4) {
    for (;;) {
      const double draw = between(lowest, highest);
      if (accepts(0.5 * (draw * draw - peak * peak))) return draw;
    }
  }
  if (lowest < 0) {
    for (;;) {
      const double draw = normal();
      if (draw >= lowest && draw <= highest) return draw;
    }
  }
  const double rate = 0.5 * (lowest + std::sqrt(lowest * lowest + 4));
  for (;;) {
    const double draw = lowest - std::log(uniform()) / rate;
    if (!(draw > highest) && accepts(0.5 * (draw - rate) * (draw - rate))) return draw;
  }
}

}  // namespace calibrant
