#include "kernels/priors/catalogue.hpp"
#include "tests/kernels/devices/backends.hpp"
#include "tests/kernels/support/calibration.hpp"
#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

class Sampling : public OnBackend {};

std::vector<double> fingerprint(const CompiledModel& model, const kernels::CalibrationRequest& request,
                                const kernels::Execution& execution) {
  std::vector<double> numbers;
  std::int64_t next = 0;
  kernels::calibrate(model.description, request, execution, [&](const kernels::Replication& replication) {
    EXPECT_EQ(replication.index, next++);
    numbers.push_back(static_cast<double>(replication.fit.gradients));
    for (const kernels::QuantityRecord& quantity : replication.quantities) {
      numbers.insert(numbers.end(), {quantity.truth, quantity.mean, quantity.sd, 1.0 * quantity.bin});
    }
  });
  EXPECT_EQ(next, request.simulations);
  return numbers;
}

TEST_P(Sampling, FindsAConjugatePosterior) {
  constexpr int kRows = 8;
  RegressionSpec spec = regression("gaussian", kRows, 0);
  response_of(spec) = {1, 4, 2, 6, 3, 5, 0, 3};
  sigma_of(spec) = kernels::constant_parameter(2);
  const CompiledModel model = compile(spec);
  const kernels::SamplingRequest request{1, {.chains = 3, .draws = emulated() ? 1000 : 20'000}, {0}};
  const std::vector<double> draws =
      column_of(kernels::sample(model.description, model.data, request, execution()), request,
                kernels::kSamplerColumns);
  // The precision is 1 + 8/4, and the mean (24/4) / 3.
  EXPECT_TRUE(has_mean(draws, 3, std::identity{}, 2));
  EXPECT_TRUE(has_mean(draws, 3, [](double draw) { return (draw - 2) * (draw - 2); }, 1.0 / 3));
}

// One group of logistic rows has two unknowns, so its posterior can be integrated on a grid.
TEST_P(Sampling, FindsAGroupEffectsPosterior) {
  constexpr int kRows = 20;
  constexpr int kSuccesses = 15;
  RegressionSpec spec = regression("bernoulli", kRows, 0, {1});
  spec.predictors[0].intercept.reset();
  std::fill(response_of(spec).begin() + kSuccesses, response_of(spec).end(), 0);
  double mass = 0;
  double sd_moment = 0;
  double effect_moment = 0;
  for (int i = 0; i < 600; ++i) {
    for (int j = -300; j <= 300; ++j) {
      const double sd = 0.01 * (i + 0.5);
      const double z = 0.02 * j;
      const double weight =
          std::exp(kSuccesses * sd * z - kRows * std::log1p(std::exp(sd * z)) - 0.5 * (z * z + sd * sd));
      mass += weight;
      sd_moment += weight * sd;
      effect_moment += weight * sd * z;
    }
  }
  const CompiledModel model = compile(spec);
  const kernels::SamplingRequest request{
      2, {.chains = 2, .draws = emulated() ? 600 : 20'000, .target_accept = 0.9}, {0, 1}};
  const kernels::Samples samples = kernels::sample(model.description, model.data, request, execution());
  EXPECT_TRUE(
      has_mean(column_of(samples, request, kernels::kSamplerColumns), 2, std::identity{}, sd_moment / mass));
  EXPECT_TRUE(has_mean(column_of(samples, request, kernels::kSamplerColumns + 1), 2, std::identity{},
                       effect_moment / mass));
}

// With no loading fixed or bounded, the posterior is its own mirror image, with a gulf between the halves.
TEST_P(Sampling, OneChainVisitsBothMirrorModes) {
  SemSpec spec = simple_cfa(200, 1, 3);
  for (int v = 0; v < 4; ++v) prior_of(spec, SemRole::variance, v, v) = kernels::constant_parameter(1);
  spec.data = with_prior_data(compile(spec)).data;
  // The tilt makes the positive mode exp(2 * 0.3 * loading) times as likely as the negative one.
  spec.parameters[0] = prior("normal", {0.3, 1});
  spec.parameters[1] = spec.parameters[2] = prior("normal", {0, 1});
  const CompiledModel model = compile(spec);
  const kernels::SamplingRequest request{3, {.draws = emulated() ? 400 : 10'000}, {0}};
  const std::vector<double> loadings =
      column_of(kernels::sample(model.description, model.data, request, execution()), request,
                kernels::kSamplerColumns);
  const auto surprise = [](double loading) {
    return (loading > 0 ? 1 : 0) - 1 / (1 + std::exp(-0.6 * std::abs(loading)));
  };
  EXPECT_TRUE(has_mean(loadings, 1, surprise, 0));
}

TEST_P(Sampling, EveryModelIsCalibrated) {
  for (const auto& [name, model] : model_zoo()) {
    if (emulated() && kernels::shape_of(model.description).dimension > 6) continue;
    const Calibration verdict =
        verdict_on(model, request_for(model, emulated() ? 25 : 100, 1, true), execution(), kTestAlpha / 10);
    EXPECT_EQ(verdict.calibrated, true) << name << ": " << verdict.worst_first().front()->name;
  }
}

// Chains part ways after a rounding difference, so only their estimates can be compared.
TEST_P(Sampling, CalibrationFindsTheCpusPosteriors) {
  for (const auto& [name, model] : model_zoo()) {
    if (emulated() && kernels::shape_of(model.description).dimension > 20) continue;
    kernels::CalibrationRequest request = request_for(model, emulated() ? 1 : 5, 4);
    request.sampler.draws = 300;
    const auto fits_on = [&](const kernels::Execution& on) {
      std::vector<kernels::RankedFit> fits;
      kernels::calibrate(model.description, request, on, [&](const kernels::Replication& replication) {
        fits.push_back({replication.fit, {replication.quantities.begin(), replication.quantities.end()}});
      });
      return fits;
    };
    const std::vector<kernels::RankedFit> expected = fits_on(kOneThread);
    const std::vector<kernels::RankedFit> found = fits_on(execution());
    for (std::size_t index = 0; index < expected.size(); ++index) {
      ASSERT_EQ(found[index].fit.failure, kernels::FitFailure::none) << name;
      const double error = std::sqrt(1 / expected[index].fit.min_ess + 1 / found[index].fit.min_ess);
      for (std::size_t place = 0; place < expected[index].quantities.size(); ++place) {
        const kernels::QuantityRecord& cpu = expected[index].quantities[place];
        EXPECT_NEAR(found[index].quantities[place].truth, cpu.truth, 1e-8 * (1 + std::abs(cpu.truth)))
            << name;
        EXPECT_NEAR(found[index].quantities[place].mean, cpu.mean, kStandardErrors * error * cpu.sd) << name;
      }
    }
  }
}

// On the CPU the threads change; on a GPU, the number of slots and the ring of records.
TEST_P(Sampling, ResultsDoNotDependOnHowTheBatchIsCut) {
  for (const auto& [name, model] : model_zoo()) {
    if (emulated() && name != "gaussian") continue;
    kernels::CalibrationRequest request = request_for(model, emulated() ? 12 : 19, 6, true);
    request.sampler = {.warmup = 70, .draws = 101};
    request.limits.min_ess = 20;
    kernels::Execution other = execution();
    other.threads = 2;
    other.device_memory_limit = emulated() ? 90'000 : 3'000'000;
    const std::vector<double> whole = fingerprint(model, request, execution());
    EXPECT_EQ(fingerprint(model, request, other), whole) << name;
    request.simulations = 2;
    const std::vector<double> first = fingerprint(model, request, execution());
    EXPECT_TRUE(std::equal(first.begin(), first.end(), whole.begin())) << name;
  }
}

// There are more chains than lanes or slots, so the later ones inherit another's memory.
TEST_P(Sampling, AChainOwesNothingToTheOneBeforeIt) {
  const CompiledModel& model = model_zoo().front().model;
  const kernels::SamplingRequest request{1, {.chains = 19, .warmup = 70, .draws = 2}, {0}};
  kernels::Execution other = execution();
  other.threads = 19;
  other.device_memory_limit = 90'000;
  EXPECT_EQ(kernels::sample(model.description, model.data, request, execution()).chains.back().draws,
            kernels::sample(model.description, model.data, request, other).chains.back().draws);
}

TEST_P(Sampling, AnExceptionFromTheReceiverStopsTheRun) {
  const CompiledModel& model = model_zoo().front().model;
  int received = 0;
  const auto refuse = [&](const kernels::Simulation& /*simulation*/) {
    ++received;
    throw std::length_error("the disk is full");
  };
  EXPECT_THROW(kernels::simulate(model.description, 1, 1000, execution(), refuse), std::length_error);
  EXPECT_EQ(received, 1);
}

INSTANTIATE_TEST_SUITE_P(Each, Sampling, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace calibrant::testing
