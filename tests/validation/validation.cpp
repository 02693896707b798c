// The long statistical checks. Each prints the figure that it measured.
#include <gtest/gtest.h>

#include <cmath>
#include <iostream>

#include "host/model/model.hpp"
#include "tests/kernels/support/calibration.hpp"
#include "tests/validation/studies.hpp"

namespace calibrant::testing {
namespace {

CompiledModel example(const std::string& name) { return build_model(load_study(study_file(name))).compiled; }

// An alarm earns one rerun, with a fresh seed and four times the simulations.
void expect_passes(const std::string& name, const CompiledModel& model, std::int64_t simulations,
                   const kernels::Execution& execution = {}, bool with_effects = false,
                   double most_failed_share = 0.005) {
  const auto run = [&](std::int64_t count, std::uint64_t seed) {
    const Calibration verdict =
        verdict_on(model, request_for(model, count, seed, with_effects), execution, kDefaultAlpha);
    std::cout << name << ": " << count << " simulations, seed " << seed << ", " << verdict.failed_fits
              << " failed, " << verdict.gradients / count << " gradients a fit, "
              << (verdict.calibrated == true ? "calibrated" : "ALARM") << '\n';
    EXPECT_LE(static_cast<double>(verdict.failed_fits), most_failed_share * static_cast<double>(count))
        << name;
    return verdict.calibrated == true;
  };
  EXPECT_TRUE(run(simulations, 1) || run(4 * simulations, 2)) << name;
}

void expect_stated_false_alarms(const std::string& name, const CompiledModel& model,
                                std::int64_t simulations) {
  constexpr int kSeeds = 200;
  int alarms = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    alarms += verdict_on(model, request_for(model, simulations, seed), {}, kDefaultAlpha).calibrated == true
                  ? 0
                  : 1;
  }
  std::cout << name << ": " << alarms << " alarms in " << kSeeds << " seeds of " << simulations
            << " simulations\n";
  // The central 99% of a binomial with 200 trials and a chance of 5%.
  EXPECT_GE(alarms, 3) << name;
  EXPECT_LE(alarms, 19) << name;
}

TEST(Validation, ExamplesAreCalibrated) {
  for (const std::string name : {"reaction_times", "wellbeing", "cfa", "logistic"})
    expect_passes(name, example(name), 1000);
}

class EachKind : public ::testing::TestWithParam<std::string> {};

TEST_P(EachKind, IsCalibrated) {
  expect_passes(GetParam(), example(GetParam()), 1000, {}, false, kMostFailedInAStudy);
}

INSTANTIATE_TEST_SUITE_P(Sem, EachKind, ::testing::ValuesIn(sem_study_names()), named_for_study);

INSTANTIATE_TEST_SUITE_P(Regression, EachKind, ::testing::ValuesIn(regression_study_names()),
                         named_for_study);

TEST(Validation, TheFactorModelIsCalibratedAt20000) { expect_passes("cfa", example("cfa"), 20'000); }

TEST(Validation, EveryTestModelIsCalibratedWithItsEffects) {
  for (const auto& [name, model] : model_zoo()) expect_passes(name, model, 5000, {}, true);
}

TEST(Validation, TheEmulatedGpuIsCalibrated) {
  expect_passes("emulated", compile(regression("gaussian", 30, 1, {5})), 200,
                {.device = kernels::Device::cuda_emulation}, true);
}

TEST(Validation, FalseAlarmsComeAtTheStatedRate) {
  expect_stated_false_alarms("wellbeing", example("wellbeing"), 1000);
  expect_stated_false_alarms("cfa", example("cfa"), 200);
}

TEST(Validation, PlantedFaultsAreCaughtAndNamed) {
  for (const PlantedFault& planted : planted_faults()) {
    int named = 0;
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
      const Calibration verdict = verdict_with_fault(planted.fault, 2000, seed);
      named += verdict.calibrated == false &&
                       verdict.quantity(planted.quantity).finding.diagnosis == planted.diagnosis
                   ? 1
                   : 0;
    }
    std::cout << planted.name << ": caught and named in " << named << " of 20 seeds\n";
    EXPECT_GE(named, 18) << planted.name;
  }
}

}  // namespace
}  // namespace calibrant::testing
