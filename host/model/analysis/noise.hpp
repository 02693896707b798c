// Random numbers for the host's analyses.
#pragma once

#include <cstdint>
#include <random>

namespace calibrant {

class Noise {
 public:
  Noise(std::uint64_t seed, std::uint64_t stream);

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  double between(double lowest, double highest) { return lowest + (highest - lowest) * uniform(); }
  // With a size in the range, and either sign.
  double signed_between(double least, double most) {
    return (uniform() < 0.5 ? -1 : 1) * between(least, most);
  }
  double normal() { return normal_(engine_); }
  // A standard normal cut to the range, whose ends may be infinite or far out in a tail.
  double normal_between(double lowest, double highest);

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<> normal_;
};

}  // namespace calibrant
