#include "host/model/sem/growth_basis.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/model/analysis/dense.hpp"

namespace calibrant {
namespace {

// By indicator, and NaN where it is free.
using Loadings = std::map<int, double>;

Loadings loadings_of(const SemDraft& draft, const SlotGraph& graph, int block, int factor) {
  Loadings loadings;
  for (const Slot* path : graph.at(block, factor).outgoing) {
    if (path->is(SemRole::loading))
      loadings[path->cell.right] = draft.constant(*path).value_or(kernels::kNaN);
  }
  return loadings;
}

// Whether both have fixed loadings on two indicators, and on one of those neither is 0.
bool overlap(const Loadings& first, const Loadings& second) {
  int shared = 0;
  bool meet = false;
  for (const auto& [indicator, loading] : first) {
    const auto other = second.find(indicator);
    if (other == second.end() || std::isnan(loading * other->second)) continue;
    ++shared;
    meet = meet || loading * other->second != 0;
  }
  return meet && shared > 1;
}

}  // namespace

std::optional<OwnLoadings> own_loadings(const SemDraft& draft, const SlotGraph& graph, int block,
                                        int factor) {
  const Loadings own = loadings_of(draft, graph, block, factor);
  std::vector<Loadings> basis;
  std::vector<int> others;
  for (int other = draft.spec.first_factor(); draft.is_factor(other); ++other) {
    Loadings loadings = loadings_of(draft, graph, block, other);
    if (other == factor || !overlap(own, loadings)) continue;
    basis.push_back(std::move(loadings));
    others.push_back(other);
  }
  if (basis.empty()) return std::nullopt;
  basis.push_back(own);

  std::set<int> indicators;
  for (const Loadings& loadings : basis) {
    for (const auto& [indicator, loading] : loadings) indicators.insert(indicator);
  }
  OwnLoadings found;
  const int count = static_cast<int>(basis.size());
  Dense products(count, count);
  for (const int indicator : indicators) {
    std::vector<double> row(count);
    std::ranges::transform(basis, row.begin(), [&](Loadings& loadings) { return loadings[indicator]; });
    if (std::isnan(dot(row, row))) continue;
    found.indicators.push_back(indicator);
    for (int index = 0; index < count; ++index) add_scaled(products.row(index), row[index], row);
  }
  const Dense root = lower_root(products);
  const Dense inverse_root = divide_by_root(Dense::identity(count), root);
  const Dense inverse = transposed(inverse_root) * inverse_root;
  const int last = count - 1;
  for (int index = 0; index < count; ++index) {
    if (root(index, index) == 0) return std::nullopt;
    if (index < last)
      found.correlations[others[index]] =
          inverse(index, last) / std::sqrt(inverse(index, index) * inverse(last, last));
  }
  found.size = root(last, last) / std::sqrt(static_cast<double>(found.indicators.size()));
  found.share = root(last, last) / std::sqrt(products(last, last));
  return found;
}

}  // namespace calibrant
