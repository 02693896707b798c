// The steps that the commands share.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/commands/options.hpp"
#include "host/commands/results.hpp"
#include "host/diagnostics/tally.hpp"
#include "host/storage/ranks_file.hpp"

namespace calibrant {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// One command from start to finish.
class Run {
 public:
  // Checks the options and the output folder. `model` may be null.
  Run(std::string_view command, const Model* model, const RunOptions& options);

  // The record of the run so far.
  [[nodiscard]] RunRecord record(const kernels::DeviceUsed& device, std::int64_t gradients) const;
  void note(std::string text) { record_.notes.push_back(std::move(text)); }

 private:
  Stopwatch stopwatch_;
  RunRecord record_;
};

// Sends each replication to the tally, the ranks file and the progress report.
class ReplicationSink {
 public:
  ReplicationSink(std::string_view command, const std::vector<std::string>& names, std::int64_t total,
                  const RunOptions& options);

  void add(const kernels::Replication& replication);
  Calibration finish(double alpha);

 private:
  CalibrationTally tally_;
  std::optional<RanksFile> ranks_;
  std::int64_t done_ = 0;
  std::int64_t total_;
  RunOptions options_;
};

// A warning wherever fits failed in numbers that could bear on the verdict.
void warn_of_failed_fits(CalibrationResult& result);

// "a, b and 3 more"
std::string some_of(std::span<const std::string> names, std::size_t most);

std::vector<Quantity> reported_quantities(const CompiledModel& model, bool group_effects);
// The same without the constants.
std::vector<Quantity> varying_quantities(const CompiledModel& model, bool group_effects);
std::vector<std::string> names_of(std::span<const Quantity> quantities);
std::vector<int> values_of(std::span<const Quantity> quantities);

inline bool likelihood_reads_effects(const CompiledModel& model) {
  return !model.group_effects.empty() && !model.effects_integrated_out;
}

}  // namespace calibrant
