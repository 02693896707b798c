#include "host/model/sem/counts.hpp"

#include <map>
#include <set>

namespace calibrant {

SemCounts count_sem(const SemSpec& spec) {
  struct Block {
    int responses = 0;
    std::set<int> covariates;
  };
  std::map<std::pair<int, int>, Block> blocks;
  std::set<int> reported;
  std::set<int> unreported;
  for (const SemCell& cell : spec.cells) {
    Block& block = blocks[{cell.group, cell.level}];
    if (cell.role == SemRole::variance && cell.left < spec.first_factor()) ++block.responses;
    if (cell.is_path() && cell.predictor() >= spec.first_covariate())
      block.covariates.insert(cell.predictor());
    if (cell.parameter >= 0 && !spec.parameters[cell.parameter].is_constant())
      (cell.reported ? reported : unreported).insert(cell.parameter);
  }
  SemCounts counts{.free_parameters = static_cast<int>(reported.size()), .degrees_of_freedom = {}};
  for (const LkjBlock& block : spec.lkj_blocks)
    counts.free_parameters += static_cast<int>(block.cells.size());
  if (!spec.products.empty()) return counts;

  int moments = 0;
  for (const auto& [place, block] : blocks)
    moments += (block.responses * (block.responses + 1) / 2) +
               (block.responses * static_cast<int>(block.covariates.size()));
  // An ordinal response has thresholds in place of a mean and a variance.
  for (const SemResponse& response : spec.responses)
    moments += spec.groups * (response.categories > 0 ? response.categories - 2 : 1);
  counts.degrees_of_freedom = moments - counts.free_parameters - static_cast<int>(unreported.size());
  return counts;
}

}  // namespace calibrant
