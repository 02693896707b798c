#include "tests/kernels/support/calibration.hpp"

#include <array>

#include "host/diagnostics/tally.hpp"
#include "kernels/cpu/driver.hpp"
#include "kernels/cpu/lanes.hpp"
#include "kernels/models/regression/collapsed.hpp"
#include "kernels/priors/catalogue.hpp"
#include "kernels/requests.hpp"

namespace calibrant::testing {
namespace {

using kernels::Arena;
using kernels::Density;
using kernels::lift;

constexpr int kRows = 24;

// An intercept with a standard normal prior and, unless it is held at 1, sigma: in that order.
struct FaultyRegression : kernels::CollapsedRegression {
  Fault fault = Fault::none;

  template <class Real, class Team>
  Density<Real> log_density(const Team& team, const Real* statistics, const Real* position, Real* gradient,
                            Arena scratch) const {
    Density<Real> density = CollapsedRegression::log_density(team, statistics, position, gradient, scratch);
    if (fault == Fault::shifted) {
      const std::array<Real, 2> moved{position[0] - lift<Real>(0.25 / std::sqrt(kRows + 1.0)), lift<Real>(0)};
      density.log_density =
          CollapsedRegression::log_density(team, statistics, moved.data(), gradient, scratch).log_density;
    } else if (fault == Fault::too_narrow) {
      density.log_density *= lift<Real>(1 / (0.8 * 0.8));
      gradient[0] *= lift<Real>(1 / (0.8 * 0.8));
    } else if (fault == Fault::missing_jacobian) {
      density.log_density -= position[1];
      gradient[1] -= lift<Real>(1);
    } else if (fault == Fault::returns_prior) {
      const Work<Real> work(scratch, *this);
      density.log_density =
          kernels::evaluate_priors(team, parameters, position, work.values, work.slopes, gradient);
    }
    return density;
  }
};

template <Fault Planted>
void faulty_worker(const kernels::Batch& batch, kernels::LanePlan plan, kernels::WorkSource& source) {
  const FaultyRegression model{{{std::get<kernels::CollapsedRegressionDescription>(batch.model)}}, Planted};
  kernels::run_lanes<kernels::Pack<double>>(model, std::get<kernels::CalibrationJob>(batch.job),
                                            plan.most_lanes, source);
}

CalibrationTally tally_for(const CompiledModel& model, const kernels::CalibrationRequest& request) {
  std::vector<std::string> by_value(model.fixed_values.size());
  for (const Quantity& quantity : model.parameters)
    by_value[static_cast<std::size_t>(quantity.value)] = quantity.name;
  for (const Quantity& quantity : model.group_effects)
    by_value[static_cast<std::size_t>(quantity.value)] = quantity.name;
  std::vector<std::string> names;
  names.reserve(request.ranked.size() + 1);
  for (const int value : request.ranked) names.push_back(by_value[static_cast<std::size_t>(value)]);
  names.emplace_back(kLogLikelihoodName);
  return CalibrationTally(names);
}

}  // namespace

kernels::CalibrationRequest request_for(const CompiledModel& model, std::int64_t simulations,
                                        std::uint64_t seed, bool with_effects) {
  return {seed, simulations, {}, {}, free_values(model, with_effects)};
}

Calibration verdict_on(const CompiledModel& model, const kernels::CalibrationRequest& request,
                       const kernels::Execution& execution, double alpha) {
  CalibrationTally tally = tally_for(model, request);
  kernels::calibrate(model.description, request, execution,
                     [&](const kernels::Replication& replication) { tally.add(replication); });
  return tally.verdict(alpha);
}

const std::vector<PlantedFault>& planted_faults() {
  static const std::vector<PlantedFault> kFaults{
      {"shifted", Fault::shifted, "b_Intercept", Diagnosis::biased_up},
      {"too_narrow", Fault::too_narrow, "b_Intercept", Diagnosis::too_narrow},
      {"missing_jacobian", Fault::missing_jacobian, "sigma", Diagnosis::biased_down},
      {"returns_prior", Fault::returns_prior, std::string(kLogLikelihoodName), Diagnosis::biased_down}};
  return kFaults;
}

Calibration verdict_with_fault(Fault fault, std::int64_t simulations, std::uint64_t seed, double alpha) {
  constexpr std::array<kernels::Worker, 5> kWorkers{
      faulty_worker<Fault::none>, faulty_worker<Fault::shifted>, faulty_worker<Fault::too_narrow>,
      faulty_worker<Fault::missing_jacobian>, faulty_worker<Fault::returns_prior>};
  RegressionSpec spec = regression("gaussian", fault == Fault::missing_jacobian ? 5 : kRows, 0);
  // With sigma known the posterior is normal, so the planted shift and narrowing have their exact sizes.
  if (fault == Fault::shifted || fault == Fault::too_narrow) sigma_of(spec) = kernels::constant_parameter(1);
  const CompiledModel model = compile(spec);
  const kernels::CalibrationRequest request = request_for(model, simulations, seed);
  CalibrationTally tally = tally_for(model, request);
  kernels::calibrate_with(
      model.description, request, [&](const kernels::Replication& replication) { tally.add(replication); },
      [&](const kernels::Batch& batch, const kernels::RecordSink& sink) {
        kernels::run_workers(kWorkers.at(static_cast<std::size_t>(fault)), batch, false,
                             kernels::thread_count({}), sink);
      });
  return tally.verdict(alpha);
}

}  // namespace calibrant::testing
