#include "host/commands/simulate.hpp"

#include <fmt/format.h>

#include "host/commands/drawable_prior.hpp"
#include "host/commands/run.hpp"
#include "host/data/csv_writer.hpp"
#include "host/model/regression/simulated.hpp"
#include "host/storage/names.hpp"
#include "host/storage/simulation_folder.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {

namespace {

void note_guarded_text(Run& run, const Table& table) {
  for (const Column& column : table.columns) {
    std::string_view text = column.name();
    for (std::size_t row = 0; row < column.size() && !reads_as_formula(text); ++row) text = column[row];
    if (!reads_as_formula(text)) continue;
    run.note(
        fmt::format("A spreadsheet would run {} as a formula, so the data files have an apostrophe before "
                    "it. Drop that when you read column {}.",
                    in_quotes(text), in_quotes(column.name())));
  }
}

}  // namespace

SimulateResult run_simulate(const Model& model, const SimulateOptions& options) {
  validate_simulations(options.simulations, kMostSimulatedFiles);
  if (options.run.out.empty()) throw InputError("simulate needs --out, the folder for its files.");
  require_drawable_prior(model);
  std::vector<std::string> notes = require_generative(model, true);
  Run run("simulate", &model, options.run);
  for (std::string& note : notes) run.note(std::move(note));
  SimulationFolder folder(options.run.out);
  folder.begin(model, options.simulations);
  const Table layout = simulated_layout(model);
  note_guarded_text(run, layout);

  const std::vector<Quantity> quantities = varying_quantities(
      model.compiled, options.run.group_effects || likelihood_reads_effects(model.compiled));
  SimulateResult result;
  result.folder = options.run.out;
  result.simulations = options.simulations;
  result.parameters = names_of(quantities);
  result.aliases = plain_aliases(result.parameters);

  OutputFile truth(folder.truth_file());
  truth.write("sim");
  for (const std::string& name : result.parameters) truth.write("," + csv_field(name));
  truth.write("\n");
  const CsvTemplate data(layout, model.responses, model.categories);
  const auto save = [&](const kernels::Simulation& simulation) {
    const std::int64_t sim = simulation.index + 1;
    std::string line = std::to_string(sim);
    for (const Quantity& quantity : quantities) {
      line += ',';
      line += simulation.usable ? number_text(simulation.values[quantity.value]) : "NA";
    }
    truth.write(line + "\n");
    if (simulation.usable) {
      folder.write(folder.data_file(sim), data.fill(simulation.data));
    } else {
      ++result.unusable;
    }
    if (options.run.progress) options.run.progress(sim, options.simulations);
  };
  const kernels::DeviceUsed device = kernels::simulate(model.compiled.description, options.run.seed,
                                                       options.simulations, options.run.execution, save);
  truth.commit();
  result.run = run.record(device, 0);
  if (result.unusable > 0) {
    result.run.warnings.push_back(fmt::format(
        "In {} simulations the prior gave numbers too large to hold, or noise lost to rounding. They "
        "have NA in truth.csv and no data file, and rank counts them as failed fits.",
        result.unusable));
  }
  return result;
}

}  // namespace calibrant
