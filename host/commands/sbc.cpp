#include "host/commands/sbc.hpp"

#include <algorithm>

#include "host/commands/drawable_prior.hpp"
#include "host/commands/run.hpp"
#include "host/model/regression/simulated.hpp"
#include "host/report/shell.hpp"

namespace calibrant {
namespace {

std::string rerun_command(const SbcOptions& options) {
  std::vector<std::string> words = options.invocation;
  words.insert(words.end(), {"--seed", std::to_string(options.run.seed + 1), "--sims",
                             std::to_string(std::min(4 * options.simulations, kMostSimulations))});
  return shell_command(words);
}

}  // namespace

CalibrationResult run_sbc(const Model& model, const SbcOptions& options) {
  validate_simulations(options.simulations);
  validate_alpha(options.alpha);
  validate(options.sampler);
  const std::vector<Quantity> ranked = varying_quantities(model.compiled, options.run.group_effects);
  require_room_for_draws(static_cast<double>(ranked.size() + 1) * options.sampler.chains *
                         options.sampler.draws);
  require_drawable_prior(model);
  std::vector<std::string> notes = require_generative(model, false);
  Run run("sbc", &model, options.run);
  for (std::string& note : notes) run.note(std::move(note));

  std::vector<std::string> names = names_of(ranked);
  names.emplace_back(kLogLikelihoodName);
  ReplicationSink sink("sbc", names, options.simulations, options.run);
  CalibrationResult result;
  result.sampler = options.sampler;
  result.limits = kernels::limits_for(options.sampler);
  const kernels::CalibrationRequest request{.seed = options.run.seed,
                                            .simulations = options.simulations,
                                            .sampler = options.sampler,
                                            .limits = result.limits,
                                            .ranked = values_of(ranked)};
  const kernels::DeviceUsed device =
      kernels::calibrate(model.compiled.description, request, options.run.execution,
                         [&](const kernels::Replication& replication) { sink.add(replication); });
  result.calibration = sink.finish(options.alpha);
  result.run = run.record(device, result.calibration.gradients);
  warn_of_failed_fits(result);
  if (result.calibration.calibrated == false && !options.invocation.empty())
    result.rerun = rerun_command(options);
  return result;
}

}  // namespace calibrant
