// Which parameters change sign when a factor is reversed.
#include <map>
#include <set>

#include "host/model/layout/sem/layout.hpp"
#include "host/model/sem/partition.hpp"
#include "host/model/sem/reversal.hpp"

namespace calibrant {

std::vector<std::vector<int>> find_mirrors(const SemSpec& spec, const SemRoots& roots) {
  const auto node = [&](const SemCell& cell, int factor) {
    return part_of(spec, cell) * spec.variables() + factor;
  };
  Partition together(roots.by_part.size() * spec.variables());
  std::map<int, int> first_users;
  for (std::size_t index = 0; index < spec.cells.size(); ++index) {
    const SemCell& cell = spec.cells[index];
    const int parameter = roots.roots[index].parameter;
    if (cell.role != SemRole::loading && parameter < 0 && roots.roots[index].constant != 0) {
      const std::vector<int> tied = reversing_factors(spec, cell);
      if (tied.size() == 2) together.join(node(cell, tied[0]), node(cell, tied[1]));
    }
    if (cell.role != SemRole::loading || parameter < 0) continue;
    together.join(first_users.try_emplace(parameter, node(cell, cell.left)).first->second,
                  node(cell, cell.left));
  }

  std::map<std::size_t, std::set<int>> negated;
  for (std::size_t index = 0; index < spec.cells.size(); ++index) {
    const SemCell& cell = spec.cells[index];
    const int parameter = roots.roots[index].parameter;
    if (parameter < 0) continue;
    if (roots.parameters[parameter].lower != -roots.parameters[parameter].upper) continue;
    std::map<std::size_t, int> reversals;
    for (const int factor : reversing_factors(spec, cell)) ++reversals[together.first(node(cell, factor))];
    for (const auto& [set, count] : reversals) {
      if (count % 2 == 1) negated[set].insert(parameter);
    }
  }
  std::vector<std::vector<int>> mirrors;
  mirrors.reserve(negated.size());
  for (const auto& [set, coordinates] : negated) mirrors.emplace_back(coordinates.begin(), coordinates.end());
  return mirrors;
}

}  // namespace calibrant
