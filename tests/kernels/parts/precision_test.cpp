// The models in single precision, in both CPU layouts.
#include "kernels/cpu/driver.hpp"
#include "kernels/cpu/lanes.hpp"
#include "kernels/models/table.hpp"
#include "kernels/requests.hpp"
#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

template <class Real>
void worker_in(const kernels::Batch& batch, kernels::LanePlan plan, kernels::WorkSource& source) {
  std::visit(
      [&](const auto& description) {
        const auto model = kernels::model_for(description);
        if constexpr (kernels::kPacksChains<std::remove_const_t<decltype(model)>>) {
          kernels::run_lanes<Real>(model, std::get<kernels::DensityJob>(batch.job), plan.most_lanes, source);
        }
      },
      batch.model);
}

TEST(SinglePrecision, DensitiesAgreeWithDouble) {
  constexpr int kPositions = 6;
  constexpr double kTolerance = 2e-3;
  for (const auto& [name, model] : model_zoo()) {
    if (kernels::shape_of(model.description).ragged) continue;
    const std::vector<double> positions =
        random_positions(kPositions, kernels::shape_of(model.description).dimension, 1, 0.5);
    const std::vector<kernels::DensityAt> exact =
        kernels::densities(model.description, model.data, positions, kOneThread);
    const kernels::Batch batch{
        model.description,
        kernels::DensityJob{kernels::span_of<double>(model.data), kernels::span_of<double>(positions)},
        kPositions};
    for (const kernels::Worker worker : {worker_in<kernels::Pack<float>>, worker_in<float>}) {
      kernels::run_workers(worker, batch, false, 1, [&](std::int64_t item, const void* record) {
        const kernels::DensityAt& at = exact[static_cast<std::size_t>(item)];
        const auto* found = static_cast<const double*>(record);
        EXPECT_EQ(found[0], static_cast<float>(found[0])) << name;
        EXPECT_NEAR(found[0], at.log_density, kTolerance * std::abs(at.log_density)) << name;
        const double length =
            std::sqrt(std::inner_product(at.gradient.begin(), at.gradient.end(), at.gradient.begin(), 0.0));
        for (std::size_t i = 0; i < at.gradient.size(); ++i)
          EXPECT_NEAR(found[2 + i], at.gradient[i], kTolerance * length) << name;
      });
    }
  }
}

}  // namespace
}  // namespace calibrant::testing
