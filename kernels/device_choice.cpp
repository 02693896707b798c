#include "kernels/device_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/cpu/driver.hpp"
#include "kernels/cpu/instruction_sets.hpp"
#include "kernels/cuda/driver.hpp"

namespace calibrant::kernels {
namespace {

// The first data set that the prior gives, at a few fixed positions.
std::optional<std::string> check_against_cpu(const ModelDescription& model, const Execution& gpu) {
  constexpr int kPositions = 4;
  const Execution cpu{.device = Device::cpu, .threads = 1};
  const ModelShape shape = shape_of(model);
  std::vector<double> data(static_cast<std::size_t>(offset(shape.rows, shape.responses)), 1);
  simulate(model, 0, 1, cpu, [&](const Simulation& simulation) {
    if (simulation.usable) data.assign(simulation.data.begin(), simulation.data.end());
  });
  std::vector<double> positions(static_cast<std::size_t>(offset(kPositions, shape.dimension)));
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions[i] = 0.3 * std::sin(static_cast<double>(i + 1));
  return density_mismatch(densities(model, data, positions, cpu), densities(model, data, positions, gpu));
}

DeviceUsed run_on_gpu(const Batch& batch, const Execution& execution, const RecordSink& sink) {
  const bool emulated = execution.device == Device::cuda_emulation;
  const std::string name = emulated ? "CPU emulation" : cuda_device_name();
  if (!std::holds_alternative<DensityJob>(batch.job)) {
    if (const auto mismatch = check_against_cpu(batch.model, execution)) {
      throw std::runtime_error("the GPU (" + name + ") failed its check: " + *mismatch);
    }
  }
  (emulated ? run_on_emulated_cuda : run_on_cuda)(batch, execution.device_memory_limit, sink);
  return {"cuda", name, ""};
}

bool has_gpu() {
  try {
    cuda_device_name();
    return true;
  } catch (const DeviceUnavailable&) {
    return false;
  }
}

}  // namespace

bool gpu_pays(const Batch& batch, int cpu_threads) {
  constexpr std::int64_t kFewestItems = 512;
  constexpr double kSecondsToStartGpu = 1;
  constexpr double kGradientsPerDraw = 8;
  const auto* calibration = std::get_if<CalibrationJob>(&batch.job);
  const auto* sampling = std::get_if<SamplingJob>(&batch.job);
  if (batch.items < kFewestItems || (calibration == nullptr && sampling == nullptr)) return false;
  const SamplerSettings& sampler = calibration != nullptr ? calibration->sampler : sampling->sampler;
  const double draws = static_cast<double>(batch.items) * (calibration != nullptr ? sampler.chains : 1) *
                       (sampler.warmup + sampler.draws);
  const ModelShape shape = shape_of(batch.model);
  const double nanoseconds = 50 + 6.0 * shape.dimension +
                             (shape.walks_rows ? 2.0 * shape.rows * shape.responses : 0) +
                             0.1 * std::pow(shape.responses, 3);
  return 1e-9 * nanoseconds * kGradientsPerDraw * draws / cpu_threads > kSecondsToStartGpu;
}

std::optional<std::string> density_mismatch(const std::vector<DensityAt>& expected,
                                            const std::vector<DensityAt>& found) {
  constexpr double kTolerance = 1e-6;
  const auto differs = [](double first, double second, double size) {
    return std::isfinite(first) && !(std::abs(first - second) <= kTolerance * (1 + size));
  };
  for (std::size_t point = 0; point < expected.size(); ++point) {
    const DensityAt& cpu = expected[point];
    if (!std::isfinite(cpu.log_density)) continue;
    if (differs(cpu.log_density, found[point].log_density, std::abs(cpu.log_density))) {
      return "its log density is " + std::to_string(found[point].log_density) + " where the CPU's is " +
             std::to_string(cpu.log_density);
    }
    const double length =
        std::sqrt(std::inner_product(cpu.gradient.begin(), cpu.gradient.end(), cpu.gradient.begin(), 0.0));
    for (std::size_t i = 0; i < cpu.gradient.size(); ++i) {
      if (differs(cpu.gradient[i], found[point].gradient[i], length)) {
        return "its gradient differs from the CPU's in coordinate " + std::to_string(i + 1);
      }
    }
  }
  return std::nullopt;
}

void require_available(const Execution& execution) {
  instruction_set(execution.simd);
  if (execution.device == Device::cuda) cuda_device_name();
}

DeviceUsed run_batch(const Batch& batch, const Execution& execution, const RecordSink& sink) {
  if (execution.device == Device::cuda || execution.device == Device::cuda_emulation) {
    return run_on_gpu(batch, execution, sink);
  }
  std::string notice;
  // By the cores that there are, so that results do not depend on how many were asked for.
  if (execution.device == Device::automatic && gpu_pays(batch, thread_count({})) && has_gpu()) {
    Execution gpu = execution;
    gpu.device = Device::cuda;
    bool delivered = false;
    try {
      return run_on_gpu(batch, gpu, [&](std::int64_t item, const void* record) {
        delivered = true;
        sink(item, record);
      });
    } catch (const std::exception& error) {
      if (delivered) throw;
      notice = std::string(error.what()) + "; the CPU ran this instead";
    }
  }
  return {"cpu", run_on_cpu(batch, execution, sink), notice};
}

}  // namespace calibrant::kernels
