#include "host/commands/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/commands/design_warnings.hpp"
#include "host/commands/identification_notes.hpp"
#include "host/storage/output_folder.hpp"

namespace calibrant {

Run::Run(std::string_view command, const Model* model, const RunOptions& options) {
  validate(options);
  record_.command = command;
  record_.seed = options.seed;
  if (model != nullptr) {
    record_.model = model->title;
    record_.rows = kernels::shape_of(model->compiled.description).rows;
    record_.priors = model->priors;
    record_.notes = model->notes;
    if (options.group_effects && model->compiled.group_effects.empty()) {
      note("--group-effects adds nothing: the model has no group terms.");
    }
    if (model->sem && command != "rank") record_identification(record_, *model->sem);
    if (model->regression) record_design_faults(record_, *model->regression);
  }
  if (!options.out.empty()) prepare_output_folder(options.out, command);
}

RunRecord Run::record(const kernels::DeviceUsed& device, std::int64_t gradients) const {
  RunRecord record = record_;
  record.device = device;
  if (!device.notice.empty()) record.notes.push_back(device.notice);
  record.gradients = gradients;
  record.seconds = stopwatch_.seconds();
  return record;
}

ReplicationSink::ReplicationSink(std::string_view command, const std::vector<std::string>& names,
                                 std::int64_t total, const RunOptions& options)
    : tally_(names), total_(total), options_(options) {
  if (!options.out.empty()) ranks_.emplace(ranks_file(options.out, command), names);
}

void ReplicationSink::add(const kernels::Replication& replication) {
  tally_.add(replication);
  if (ranks_) ranks_->add(replication);
  if (options_.progress) options_.progress(++done_, total_);
}

Calibration ReplicationSink::finish(double alpha) {
  Calibration calibration = tally_.verdict(alpha, options_.execution.threads);
  if (ranks_) ranks_->commit();
  return calibration;
}

void warn_of_failed_fits(CalibrationResult& result) {
  const Calibration& calibration = result.calibration;
  if (!calibration.too_many_failed()) return;
  result.run.warnings.push_back(
      fmt::format("{} of {} fits failed. Leaving out so many can hide a fault, or raise a false alarm.",
                  calibration.failed_fits, calibration.simulations));
}

std::string some_of(std::span<const std::string> names, std::size_t most) {
  if (names.size() <= most) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(most), ", "), names.size() - most);
}

std::vector<Quantity> reported_quantities(const CompiledModel& model, bool group_effects) {
  std::vector<Quantity> quantities = model.parameters;
  if (group_effects)
    quantities.insert(quantities.end(), model.group_effects.begin(), model.group_effects.end());
  return quantities;
}

std::vector<Quantity> varying_quantities(const CompiledModel& model, bool group_effects) {
  std::vector<Quantity> quantities = reported_quantities(model, group_effects);
  std::erase_if(quantities, [](const Quantity& quantity) { return quantity.constant; });
  return quantities;
}

std::vector<std::string> names_of(std::span<const Quantity> quantities) {
  std::vector<std::string> names(quantities.size());
  std::ranges::transform(quantities, names.begin(), &Quantity::name);
  return names;
}

std::vector<int> values_of(std::span<const Quantity> quantities) {
  std::vector<int> values(quantities.size());
  std::ranges::transform(quantities, values.begin(), &Quantity::value);
  return values;
}

}  // namespace calibrant
