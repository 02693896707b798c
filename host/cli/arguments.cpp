#include "host/cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <map>

#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// CLI11 alone would read 010 as eight, and let a seed that is too large stand for another.
template <class Integer>
void add_count(CLI::App& command, const std::string& flag, Integer& count, const std::string& help) {
  const auto read = [flag, &count](const std::string& text) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, count);
    if (error != std::errc() || stop != end || text.starts_with('-')) {
      throw CLI::ValidationError(flag, "'" + text + "' is not a whole number in this flag's range");
    }
  };
  command.add_option_function<std::string>(flag, read, help)
      ->type_name("N")
      ->default_str(std::to_string(count));
}

template <class Choice>
void add_choice(CLI::App& command, const std::string& flag, Choice& choice,
                const std::map<std::string, Choice>& choices, const std::string& help) {
  command
      .add_option_function<std::string>(
          flag, [&choice, choices](const std::string& name) { choice = choices.at(name); }, help)
      ->check(CLI::IsMember(choices));
}

void add_study_options(CLI::App& command, Arguments& arguments) {
  const std::string group = "Study (a flag wins over the file)";
  command.add_option_function<std::string>(
      "study", [&](const std::string& file) { arguments.study = file; },
      "A TOML file with the data, model and priors");
  for (const StudyKey& key : study_keys()) {
    const std::string name(key.name);
    std::string flag = "--" + name;
    std::ranges::replace(flag, '_', '-');
    if (flag != "--" + name) flag += ",--" + name;
    const auto set = [&arguments, name](const std::string& value) {
      arguments.study_flags.push_back({name, value});
    };
    CLI::Option* option = nullptr;
    if (key.kind == KeyKind::boolean) {
      option = command.add_flag(flag)->each(set);
    } else {
      option = command.add_option(flag)->type_name("TEXT")->each(set);
      if (key.kind == KeyKind::list) option->take_all();
    }
    option->description(std::string(key.help))->group(key.sem_only ? "Study, with a sem" : group);
  }
  command.add_option("--prior", arguments.priors, "Such as \"b = normal(0, 1)\"; may be repeated")
      ->allow_extra_args(false)
      ->group(group);
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  using kernels::Device;
  using kernels::Simd;
  RunOptions& run = arguments.run;
  add_count(command, "--seed", run.seed, "The same seed gives the same results");
  add_count(command, "--threads", run.execution.threads, "CPU threads; 0 takes every core");
  add_choice(command, "--device", run.execution.device,
             {{"auto", Device::automatic}, {"cpu", Device::cpu}, {"cuda", Device::cuda}},
             "By default, a GPU where it pays");
  add_choice(command, "--simd", run.execution.simd,
             {{"portable", Simd::portable}, {"avx2", Simd::avx2}, {"avx512", Simd::avx512}},
             "By default, the widest that this processor has");
  const auto set_out = [&run](const std::string& folder) {
    if (folder.empty()) throw CLI::ValidationError("--out", "the folder's name is empty");
    run.out = folder;
  };
  command
      .add_option_function<std::string>("--out", set_out,
                                        "Folder for report.html, result.json and the other files")
      ->type_name("DIR");
  command.add_flag("--group-effects", run.group_effects, "Include each group's own effect");
  command.add_flag("--json", arguments.json, "Print the result as one JSON object");
  command.add_flag("--strict", arguments.strict, "Exit with status 1 if a check fails");
}

void add_sampler_options(CLI::App& command, kernels::SamplerSettings& sampler) {
  const auto choose = [&sampler](const std::string& name) {
    sampler.algorithm = name == "nuts" ? kernels::Algorithm::nuts : kernels::Algorithm::automatic;
  };
  command.add_option_function<std::string>("--sampler", choose, "The algorithm")
      ->check(CLI::IsMember({"auto", "nuts"}));
  add_count(command, "--chains", sampler.chains, "Chains for each fit");
  add_count(command, "--draws", sampler.draws, "Draws kept from each chain");
  add_count(command, "--warmup", sampler.warmup, "Warm-up transitions in each chain");
  add_count(command, "--max-depth", sampler.max_depth, "Most doublings of a trajectory");
  command.add_option("--target-accept", sampler.target_accept, "Higher takes smaller steps")
      ->capture_default_str();
}

// The command as it was given, without the flags that a rerun changes.
std::vector<std::string> invocation(const std::string& program, const CLI::App& command) {
  std::vector<std::string> words{program, command.get_name()};
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (name == "--seed" || name == "--sims" || name == "--out") continue;
    for (const std::string& value : option->results()) {
      if (option->get_positional()) {
        words.push_back(value.starts_with('-') ? "./" + value : value);
      } else if (option->get_expected_min() > 0) {
        words.insert(words.end(), {name, value});
      } else {
        words.push_back(name);
        if (value != "true") words.back() += "=" + value;
      }
    }
  }
  return words;
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App app(
      "Simulation-based calibration and fitting of Bayesian regression and structural equation models.",
      "calibrant");
  app.set_version_flag("--version", "calibrant " CALIBRANT_VERSION);
  app.require_subcommand(0, 1);
  const auto add_command = [&](const std::string& name, const std::string& job, const std::string& example) {
    CLI::App* command = app.add_subcommand(name, job)->footer("Example: calibrant " + name + " " + example);
    add_run_options(*command, arguments);
    return command;
  };
  CLI::App* sbc =
      add_command("sbc", "Check that the posterior is computed correctly", "study.toml --sims 1000");
  CLI::App* fit =
      add_command("fit", "Summarise the posterior for the study's data", "--data d.csv --formula 'y ~ x'");
  CLI::App* predict = add_command("predict", "Give predictions or factor scores, and impute missing cells",
                                  "study.toml --new-data new.csv --out predictions");
  CLI::App* simulate =
      add_command("simulate", "Write data sets for another sampler to fit", "study.toml --out sims");
  CLI::App* rank = add_command("rank", "Check the draws that another sampler left in a folder", "sims");
  for (CLI::App* command : {sbc, simulate}) {
    add_count(*command, "--sims", arguments.sbc.simulations, "Data sets to simulate");
  }
  for (CLI::App* command : {sbc, rank}) {
    command->add_option("--alpha", arguments.sbc.alpha, "The verdict's false-alarm rate")
        ->capture_default_str();
  }
  add_sampler_options(*sbc, arguments.sbc.sampler);
  for (CLI::App* command : {fit, predict}) add_sampler_options(*command, arguments.fit.sampler);
  fit->add_flag("--log-lik", arguments.fit.log_lik,
                "Add each row's or cluster's log-likelihood to the chain files");
  fit->add_flag("--standardised,--standardized", arguments.fit.standardised,
                "Add a SEM's standardised values and R-squared to the chain files");
  add_count(*predict, "--score-draws", arguments.predict.draws,
            "Most posterior draws behind each prediction");
  add_count(*predict, "--imputations", arguments.predict.imputations, "Completed data files to write");
  const auto set_new_data = [&arguments](const std::string& file) {
    if (file.empty()) throw CLI::ValidationError("--new-data", "the file's name is empty");
    arguments.predict.new_data = file;
  };
  predict
      ->add_option_function<std::string>("--new-data", set_new_data,
                                         "A formula's rows to predict, in place of the fitted ones")
      ->type_name("FILE");
  predict->add_flag("--population", arguments.predict.population, "Leave a formula's group effects out");
  for (CLI::App* command : {sbc, fit, predict, simulate}) add_study_options(*command, arguments);
  rank->add_option("folder", arguments.folder, "Holds truth.csv and draws/")->required();

  try {
    app.parse(count, words);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) throw InputError(std::string(error.what()) + ". See --help.");
  }
  if (app.get_subcommands().empty()) {
    throw InputError((count > 1 ? in_quotes(words[1]) + " is not a command. First " : "") +
                     "name a command: sbc, fit, predict, simulate or rank. See --help.");
  }
  arguments.command = app.get_subcommands().front()->get_name();
  arguments.fit.raise_target_accept = fit->count("--target-accept") + predict->count("--target-accept") == 0;
  arguments.sbc.invocation = invocation(words[0], *sbc);
  return arguments;
}

}  // namespace calibrant
