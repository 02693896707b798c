// Compiled once for each instruction set, with CALIBRANT_WORKER naming the entry point.
#include "kernels/cpu/lanes.hpp"
#include "kernels/models/table.hpp"

namespace calibrant::kernels {

void CALIBRANT_WORKER(const Batch& batch, LanePlan plan, WorkSource& source) {
  std::visit(
      [&](const auto& description, const auto& job) {
        const auto model = model_for(description);
        using Model = std::remove_const_t<decltype(model)>;
        if constexpr (kFillsLanes<Model>) {
          if (plan.rows_across_lanes || !kPacksChains<Model>) return run_lanes<double>(model, job, 1, source);
        }
        if constexpr (kPacksChains<Model>) run_lanes<Pack<double>>(model, job, plan.most_lanes, source);
      },
      batch.model, batch.job);
}

}  // namespace calibrant::kernels
