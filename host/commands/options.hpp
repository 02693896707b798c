// What every command is told, and the limits on it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "kernels/engine.hpp"

namespace calibrant {

inline constexpr std::int64_t kDefaultSimulations = 1000;
inline constexpr std::int64_t kMostSimulations = 100'000'000;

struct RunOptions {
  std::uint64_t seed = 1;
  kernels::Execution execution;
  std::filesystem::path out;  // where files go; empty for none
  bool group_effects = false;
  std::function<void(std::int64_t done, std::int64_t total)> progress;  // may be empty
  // Called every second while chains run, and with `finished` after. May be empty.
  std::function<void(double seconds, bool finished)> waiting;
};

// These throw InputError, naming the flag and its limits.
void require_between(std::string_view flag, double value, double lowest, double highest);
void validate(const RunOptions& options);
void validate(const kernels::SamplerSettings& sampler);
void validate_simulations(std::int64_t simulations, std::int64_t most = kMostSimulations);
void validate_alpha(double alpha);
// For `numbers` doubles that must be in memory at once.
void require_room_for_draws(double numbers);

}  // namespace calibrant
