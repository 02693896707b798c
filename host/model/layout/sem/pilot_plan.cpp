// Tells the rough estimates what each variable depends on, and in which order to take them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/model/layout/depth_first.hpp"
#include "host/model/layout/sem/layout.hpp"

namespace calibrant {
namespace {

using kernels::Link;

struct Neighbours {
  int variance = -1;
  int intercept = -1;
  std::vector<Link> indicators;
  std::vector<Link> loadings;
  std::vector<Link> regressions;
  std::vector<Link> ties;
  bool related = false;  // to anything but its indicators
};

std::vector<Neighbours> neighbours_of(const SemSpec& spec, const SemOrder& order,
                                      const std::vector<int>& cells) {
  const int variables = spec.first_covariate();
  const auto place = [&](int variable) {
    return order.places[variable] + (variable < variables ? 0 : variables);
  };
  std::vector<Neighbours> found(spec.variables() + 1);
  for (const int index : cells) {
    const SemCell& cell = spec.cells[index];
    if (cell.role == SemRole::threshold) continue;
    const Link link{place(cell.predictor()), place(cell.outcome()), index};
    if (cell.role == SemRole::variance) found[link.to].variance = index;
    if (cell.role == SemRole::intercept) found[link.to].intercept = index;
    if (cell.role == SemRole::regression) found[link.to].regressions.push_back(link);
    if (cell.role == SemRole::loading) {
      found[link.from].indicators.push_back(link);
      found[link.to].loadings.push_back(link);
    } else if (link.from != link.to) {
      found[link.from].related = found[link.to].related = true;
      if (cell.role == SemRole::intercept) continue;
      found[link.to].ties.push_back(link);
      found[link.from].ties.push_back({link.to, link.from, index});
    }
  }
  found.resize(variables);
  return found;
}

// Cross-loadings with small-variance priors would blur a factor with the others.
void drop_minor_loadings(const SemRoots& roots, std::vector<Link>& loadings) {
  const auto size = [&](const Link& link) {
    const kernels::CellRoot& root = roots.roots[link.cell];
    if (root.parameter < 0) return root.constant == 0 ? 1 : std::abs(root.constant);
    return std::abs(roots.parameters[root.parameter].centre) + roots.parameters[root.parameter].spread;
  };
  double largest = 0;
  for (const Link& link : loadings) largest = std::max(largest, size(link));
  std::erase_if(loadings, [&](const Link& link) {
    return roots.roots[link.cell].parameter >= 0 && size(link) < std::min(0.25 * largest, 0.25);
  });
}

// A path or covariance of one sign shows which way a factor points, where none of its loadings does.
void keep_telling_ties(const SemRoots& roots, Neighbours& variable) {
  const auto has_one_sign = [&](const Link& link) {
    const kernels::CellRoot& root = roots.roots[link.cell];
    if (root.parameter < 0) return root.constant != 0;
    return roots.parameters[root.parameter].lower >= 0 || roots.parameters[root.parameter].upper <= 0;
  };
  const bool needed = !variable.indicators.empty() && std::ranges::none_of(variable.indicators, has_one_sign);
  std::erase_if(variable.ties, [&](const Link& link) { return !needed || !has_one_sign(link); });
}

// The data often fix only the sum of two variances, or the product of a loading and a factor's SD.
void choose_mappings(const Neighbours& variable, SemRoots& roots) {
  const auto choose = [&](int cell, double lower, kernels::Mapping mapping) {
    if (cell < 0 || roots.roots[cell].parameter < 0) return false;
    kernels::Parameter& parameter = roots.parameters[roots.roots[cell].parameter];
    if (parameter.lower == lower && parameter.upper == kernels::kInfinity) parameter.mapping = mapping;
    return true;
  };
  bool scaled = false;
  for (const Link& link : variable.indicators) {
    scaled = choose(link.cell, -kernels::kInfinity, kernels::Mapping::product) || scaled;
  }
  if (!scaled || !variable.loadings.empty() || !variable.regressions.empty()) {
    choose(variable.variance, 0, kernels::Mapping::variance);
  }
}

}  // namespace

std::vector<kernels::PilotVariable> plan_pilot(const SemSpec& spec, const SemOrder& order,
                                               const std::vector<int>& cells, SemRoots& roots,
                                               std::vector<Link>& links) {
  std::vector<Neighbours> neighbours = neighbours_of(spec, order, cells);
  std::vector<std::vector<int>> indicators;
  for (Neighbours& variable : neighbours) {
    drop_minor_loadings(roots, variable.indicators);
    keep_telling_ties(roots, variable);
    choose_mappings(variable, roots);
    indicators.emplace_back();
    for (const Link& link : variable.indicators) indicators.back().push_back(link.to);
  }
  // A general factor comes before the specific ones, and a tied one after those that set its sign.
  std::vector<int> widest_first(neighbours.size());
  std::iota(widest_first.begin(), widest_first.end(), 0);
  std::ranges::stable_sort(widest_first, std::greater{}, [&](int place) {
    return std::pair(neighbours[place].ties.empty(), indicators[place].size());
  });
  DepthFirst search(std::move(indicators));
  for (const int place : widest_first) search.visit(place);

  std::vector<kernels::PilotVariable> plan;
  for (const int place : search.order()) {
    const Neighbours& variable = neighbours[place];
    const bool shares = std::ranges::any_of(
        variable.indicators, [&](const Link& link) { return neighbours[link.to].loadings.size() > 1; });
    plan.push_back({place, variable.variance, variable.intercept, append(links, variable.indicators),
                    append(links, variable.loadings), append(links, variable.regressions),
                    append(links, variable.ties), shares && !variable.related && variable.loadings.empty()});
  }
  return plan;
}

}  // namespace calibrant
