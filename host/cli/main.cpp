#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>

#include "host/cli/arguments.hpp"
#include "host/cli/interrupts.hpp"
#include "host/cli/progress.hpp"
#include "host/commands/rank.hpp"
#include "host/commands/simulate.hpp"
#include "host/report/reports.hpp"
#include "host/support/error.hpp"

namespace calibrant {
namespace {

enum ExitStatus : std::uint8_t { kDone, kFailed, kBadInput };

template <class Result>
ExitStatus deliver(const Result& result, const Arguments& arguments) {
  // The files come first, since a closed pipe ends the program, but their failure must not lose the result.
  std::exception_ptr unsaved;
  try {
    if (!arguments.run.out.empty()) save_reports(result, arguments.run.out);
  } catch (const std::exception&) {
    unsaved = std::current_exception();
  }
  std::cout << (arguments.json ? to_json(result) : to_text(describe(result, Medium::terminal))) << std::flush;
  for (const std::string& note : result.run.notes) std::cerr << "note: " << printable(note) << '\n';
  for (const std::string& warning : result.run.warnings)
    std::cerr << "warning: " << printable(warning) << '\n';
  if (unsaved) std::rethrow_exception(unsaved);
  if (!std::cout) throw std::runtime_error("cannot write to standard output");
  return arguments.strict && !result.passed() ? kFailed : kDone;
}

ExitStatus execute(Arguments arguments) {
  tidy_up_on_interrupt();
  arguments.run.progress = terminal_progress();
  arguments.run.waiting = terminal_clock();
  if (arguments.command == "rank") {
    return deliver(run_rank(arguments.folder, {.run = arguments.run, .alpha = arguments.sbc.alpha}),
                   arguments);
  }
  Study study = load_study(arguments.study, arguments.study_flags, arguments.priors);
  if (arguments.command == "fit" || arguments.command == "predict")
    study.missingness = {};  // they simulate nothing
  arguments.fit.run = arguments.run;
  if (arguments.command == "predict") {
    arguments.predict.fit = arguments.fit;
    return deliver(run_predict(study, arguments.predict), arguments);
  }
  const Model model = build_model(study);
  if (arguments.command == "simulate") {
    return deliver(run_simulate(model, {.run = arguments.run, .simulations = arguments.sbc.simulations}),
                   arguments);
  }
  if (arguments.command == "fit") return deliver(run_fit(model, arguments.fit), arguments);

  arguments.sbc.run = arguments.run;
  return deliver(run_sbc(model, arguments.sbc), arguments);
}

ExitStatus complain(const std::exception& error, ExitStatus status) {
  erase_progress();
  std::cerr << "error: " << printable(error.what()) << '\n';
  return status;
}

}  // namespace
}  // namespace calibrant

int main(int count, char** words) {
  try {
    const auto arguments = calibrant::parse_arguments(count, words);
    return arguments ? calibrant::execute(*arguments) : calibrant::kDone;
  } catch (const calibrant::InputError& error) {
    return calibrant::complain(error, calibrant::kBadInput);
  } catch (const calibrant::kernels::DeviceUnavailable& error) {
    return calibrant::complain(error, calibrant::kBadInput);
  } catch (const std::exception& error) {
    return calibrant::complain(error, calibrant::kFailed);
  }
}
