// Random numbers of their own for each thing that a prediction draws.
#pragma once

#include <cstdint>

#include "host/model/analysis/noise.hpp"

namespace calibrant {

enum class NoiseUse : std::uint8_t { rows, residuals, new_level };

inline Noise noise_for(std::uint64_t seed, NoiseUse use, std::uint64_t index, std::uint64_t part = 0) {
  return {seed, static_cast<std::uint64_t>(use) << 56U | part << 32U | index};
}

}  // namespace calibrant
