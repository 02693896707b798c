#include "host/commands/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <stdexcept>

#include "host/commands/fit_files.hpp"
#include "host/commands/posterior_warnings.hpp"
#include "host/commands/run.hpp"
#include "host/commands/sem_fit.hpp"
#include "host/storage/names.hpp"
#include "host/support/error.hpp"
#include "host/support/parallel.hpp"

namespace calibrant {
namespace {

constexpr double kLargestGoodRhat = 1.01;
constexpr double kSmallestGoodEss = 400;

kernels::Samples sample_in_view(const CompiledModel& model, const kernels::SamplingRequest& request,
                                const RunOptions& options) {
  const auto sample = [&] {
    return kernels::sample(model.description, model.data, request, options.execution);
  };
  if (!options.waiting) return sample();
  const Stopwatch stopwatch;
  std::future<kernels::Samples> samples = std::async(std::launch::async, sample);
  while (samples.wait_for(std::chrono::seconds(1)) == std::future_status::timeout)
    options.waiting(stopwatch.seconds(), false);
  options.waiting(stopwatch.seconds(), true);
  return samples.get();
}

// Samples with `request` into `result`, and returns the device.
kernels::DeviceUsed sample_into(FitResult& result, const CompiledModel& model,
                                const kernels::SamplingRequest& request, const RunOptions& options) {
  result.chains.clear();
  kernels::Samples samples = sample_in_view(model, request, options);
  for (const kernels::ChainDraws& chain : samples.chains) {
    if (!chain.started) {
      throw std::runtime_error(
          "the sampler found no point of finite density to start from. Check that the priors allow these "
          "data.");
    }
    result.run.gradients += chain.gradients;
  }
  result.chains = std::move(samples.chains);
  result.sampler = request.sampler;
  result.divergences = std::ranges::count(result.draws_at(kernels::kDivergent), 1.0);
  result.max_depth_hits = std::ranges::count(result.draws_at(kernels::kTreeDepth), request.sampler.max_depth);
  return samples.device;
}

// The parameters that fail a check, in a few words; empty if none does.
template <class Passes>
std::string failing(const FitResult& result, Passes passes) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (const ParameterFit& parameter : result.parameters) {
    if (!parameter.constant && !passes(parameter.summary.convergence)) names.emplace_back(parameter.name);
  }
  return some_of(names, kMostNamed);
}

void warn_of_poor_sampling(FitResult& result) {
  std::vector<std::string>& warnings = result.run.warnings;
  const std::size_t earlier = warnings.size();
  if (result.divergences > 0) {
    warnings.push_back(
        fmt::format("{} transitions diverged at --target-accept {}, so the posterior may be biased.",
                    result.divergences, result.sampler.target_accept));
  }
  const std::string unmixed =
      failing(result, [](const auto& found) { return found.rhat <= kLargestGoodRhat; });
  if (!unmixed.empty()) {
    warnings.push_back(
        fmt::format("R-hat is above {} for {}: the chains disagree. Raise --warmup and --draws.",
                    kLargestGoodRhat, unmixed));
  }
  const std::string noisy = failing(result, [](const auto& found) {
    return found.ess_bulk >= kSmallestGoodEss && found.ess_tail >= kSmallestGoodEss;
  });
  if (!noisy.empty()) {
    warnings.push_back(
        fmt::format("Bulk or tail ESS is below {} for {}. Raise --draws.", kSmallestGoodEss, noisy));
  }
  result.converged = warnings.size() == earlier;
  if (result.max_depth_hits > 0) {
    result.run.notes.push_back(
        fmt::format("{} transitions reached --max-depth {}, which costs time but adds no bias.",
                    result.max_depth_hits, result.sampler.max_depth));
  }
}

void check_columns(const Model& model, const FitOptions& options) {
  if (options.log_lik) require_real_rows(model, "--log-lik");
  if (options.standardised && !model.sem) throw InputError("--standardised is for a sem, not a formula.");
  if ((options.log_lik || options.standardised) && options.run.out.empty()) {
    throw InputError(fmt::format("{} adds columns to the chain files, so it needs --out.",
                                 options.log_lik ? "--log-lik" : "--standardised"));
  }
}

}  // namespace

std::vector<double> FitResult::draws_at(int place) const {
  std::vector<double> values;
  values.reserve(chains.size() * sampler.draws);
  for (const kernels::ChainDraws& chain : chains) {
    const std::size_t width = chain.draws.size() / sampler.draws;
    for (std::size_t index = place; index < chain.draws.size(); index += width)
      values.push_back(chain.draws[index]);
  }
  return values;
}

FitResult sample_posterior(std::string_view command, const Model& model, const FitOptions& options) {
  const CompiledModel& compiled = model.compiled;
  require_data(model, command);
  validate(options.sampler);
  const std::vector<Quantity> reported = reported_quantities(compiled, options.run.group_effects);
  kernels::SamplingRequest request{
      .seed = options.run.seed, .sampler = options.sampler, .kept = values_of(reported)};
  const bool keeps_all = options.log_lik || model.sem || command == "predict";
  if (keeps_all) {
    request.kept.resize(compiled.fixed_values.size());
    std::iota(request.kept.begin(), request.kept.end(), 0);
  }
  const std::size_t copies = model.sem ? 2 : 1;  // with the standardised values
  require_room_for_draws(static_cast<double>(copies * request.kept.size() + kernels::kSamplerColumns) *
                         options.sampler.chains * options.sampler.draws);
  Run run(command, &model, options.run);

  FitResult result;
  kernels::DeviceUsed device = sample_into(result, compiled, request, options.run);
  for (const double target : {0.98, 0.995}) {
    if (result.divergences == 0 || !options.raise_target_accept || target <= request.sampler.target_accept)
      continue;
    run.note(fmt::format("{} transitions diverged at --target-accept {}, so the fit was run again at {}.",
                         result.divergences, request.sampler.target_accept, target));
    request.sampler.target_accept = target;
    device = sample_into(result, compiled, request, options.run);
  }

  const std::vector<std::string> columns = chain_columns(names_of(reported));
  result.parameters.resize(reported.size());
  parallel_for(reported.size(), options.run.execution.threads, [&](std::size_t index) {
    const Quantity& quantity = reported[index];
    const int place = kernels::kSamplerColumns + (keeps_all ? quantity.value : static_cast<int>(index));
    std::vector<double> draws = result.draws_at(place);
    result.parameters[index] = {.name = quantity.name,
                                .column = columns[index],
                                .constant = quantity.constant,
                                .summary = summarise_draws(draws, result.sampler.chains),
                                .place = place};
  });
  result.run = run.record(device, result.run.gradients);
  warn_of_poor_sampling(result);
  if (model.regression) warn_of_posterior(result, model, *model.regression);
  return result;
}

FitResult run_fit(const Model& model, const FitOptions& options) {
  check_columns(model, options);
  FitResult result = sample_posterior("fit", model, options);
  if (model.sem) {
    const Stopwatch stopwatch;
    add_standardised(result, *model.sem, model.group_labels, options);
    result.run.seconds += stopwatch.seconds();
  }
  if (!options.run.out.empty()) write_chains(result, model.compiled, options);
  return result;
}

}  // namespace calibrant
