// Which parameters change sign when a factor is reversed.
#include <map>
#include <set>

#include "host/model/layout/sem/layout.hpp"
#include "host/model/sem/partition.hpp"

namespace calibrant {
namespace {

// The factors whose reversal reverses the variable. One that is listed twice does not.
void list_factors(const SemSpec& spec, int variable, std::vector<int>& factors) {
  if (variable >= spec.first_product()) {
    const SemProduct& product = spec.products[variable - spec.first_product()];
    list_factors(spec, product.first, factors);
    list_factors(spec, product.second, factors);
  } else if (variable >= spec.first_factor() && variable < spec.first_covariate()) {
    factors.push_back(variable);
  }
}

}  // namespace

std::vector<std::vector<int>> find_mirrors(const SemSpec& spec, const SemRoots& roots) {
  const auto node = [&](const SemCell& cell, int factor) {
    return part_of(spec, cell) * spec.variables() + factor;
  };
  Partition together(roots.by_part.size() * spec.variables());
  std::map<int, int> first_users;
  for (std::size_t index = 0; index < spec.cells.size(); ++index) {
    const SemCell& cell = spec.cells[index];
    const int parameter = roots.roots[index].parameter;
    if (cell.role != SemRole::loading || parameter < 0) continue;
    together.join(first_users.try_emplace(parameter, node(cell, cell.left)).first->second,
                  node(cell, cell.left));
  }

  std::map<std::size_t, std::set<int>> negated;
  for (std::size_t index = 0; index < spec.cells.size(); ++index) {
    const SemCell& cell = spec.cells[index];
    const int parameter = roots.roots[index].parameter;
    if (parameter < 0 || cell.role == SemRole::threshold) continue;
    if (roots.parameters[parameter].lower != -roots.parameters[parameter].upper) continue;
    std::vector<int> factors;
    list_factors(spec, cell.left, factors);
    if (cell.role != SemRole::intercept) list_factors(spec, cell.right, factors);
    std::map<std::size_t, int> reversals;
    for (const int factor : factors) ++reversals[together.first(node(cell, factor))];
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
