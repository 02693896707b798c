// Short versions of the studies that scripts/validate runs. Of 100 right ones, any fails 1 time in 1,000.
#include <gtest/gtest.h>

#include <cmath>

#include "host/commands/sbc.hpp"
#include "host/diagnostics/binomial.hpp"
#include "tests/validation/studies.hpp"

namespace calibrant {
namespace {

constexpr double kChanceOfEachFault = 5e-6;  // of a second alarm, and of too many failed fits

Calibration calibrate(const Model& model, std::int64_t simulations, std::uint64_t seed) {
  SbcOptions options;
  options.run.seed = seed;
  options.run.execution = {.device = kernels::Device::cpu, .threads = 1};
  options.simulations = simulations;
  options.alpha = std::sqrt(kChanceOfEachFault);
  Calibration calibration = run_sbc(model, options).calibration;
  const BinomialTail successes(simulations, 1 - kMostFailedInAStudy);
  EXPECT_GT(successes.log_tail(calibration.ranked()), std::log(kChanceOfEachFault))
      << calibration.failed_fits << " of " << simulations << " fits failed";
  return calibration;
}

class ShortCalibration : public ::testing::TestWithParam<std::string> {};

TEST_P(ShortCalibration, RaisesNoAlarmTwice) {
  const Model model = build_model(load_study(study_file(GetParam())));
  const std::int64_t simulations = kernels::shape_of(model.compiled.description).walks_rows ? 24 : 160;
  if (calibrate(model, simulations, 1).calibrated != false) return;
  const Calibration rerun = calibrate(model, 4 * simulations, 2);
  EXPECT_NE(rerun.calibrated, false) << rerun.worst_first().front()->name;
}

INSTANTIATE_TEST_SUITE_P(Sem, ShortCalibration, ::testing::ValuesIn(sem_study_names()), named_for_study);
INSTANTIATE_TEST_SUITE_P(Regression, ShortCalibration, ::testing::ValuesIn(regression_study_names()),
                         named_for_study);

}  // namespace
}  // namespace calibrant
