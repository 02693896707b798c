// Lays out the groups, clusters, covariates and missing cells.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include "host/model/layout/sem/layout.hpp"

namespace calibrant {
namespace {

bool lacks(const SemSpec& spec, int row, int response) {
  return std::isnan(spec.data[kernels::offset(response, spec.rows) + row]);
}

std::vector<kernels::DataCell> gaps_in(const SemSpec& spec) {
  std::vector<kernels::DataCell> gaps;
  for (int response = 0; response < spec.first_factor(); ++response) {
    for (int row = 0; row < spec.rows; ++row) {
      if (lacks(spec, row, response)) gaps.push_back({response, row});
    }
  }
  return gaps;
}

std::vector<double> covariates_of(const SemSpec& spec, const std::vector<int>& members) {
  std::vector<double> columns;
  for (int covariate = 0; covariate < std::ssize(spec.covariates); ++covariate) {
    for (const int row : members)
      columns.push_back(spec.covariate_data[kernels::offset(covariate, spec.rows) + row]);
    columns.resize(columns.size() + kernels::kPadding);
  }
  return columns;
}

// Adds `index` to a range that is empty or ends there.
void extend(kernels::Range& range, std::ptrdiff_t index) {
  if (range.count++ == 0) range.first = static_cast<int>(index);
}

std::vector<bool> pattern_of(const SemSpec& spec, int row) {
  std::vector<bool> pattern(spec.responses.size());
  for (int response = 0; response < spec.first_factor(); ++response)
    pattern[response] = lacks(spec, row, response);
  return pattern;
}

std::ptrdiff_t room_for_patterns(const SemSpec& spec, kernels::NormalRecords sizes, kernels::Span<int> rows) {
  if (!spec.missingness.empty()) return rows.size * (sizes.pattern(1, 0) + sizes.size);
  std::map<std::vector<bool>, int> counts;
  for (const int row : rows) ++counts[pattern_of(spec, row)];
  std::ptrdiff_t room = 0;
  for (const auto& [pattern, count] : counts) {
    const auto missing = static_cast<int>(std::ranges::count(pattern, true));
    if (missing > 0) room += sizes.pattern(count, missing);
  }
  return room;
}

}  // namespace

kernels::SemRows lay_out_rows(const SemSpec& spec, CompiledModel& model) {
  std::vector<int> cluster_sizes(spec.row_clusters.size());
  for (const int cluster : spec.row_clusters) ++cluster_sizes[cluster];
  const auto group_of = [&](int row) { return spec.row_groups.empty() ? 0 : spec.row_groups[row]; };
  std::vector<int> members(spec.rows);
  std::iota(members.begin(), members.end(), 0);
  if (spec.groups > 1 || spec.levels() == 2) {
    std::ranges::stable_sort(members, {}, [&](int row) {
      const int cluster = spec.levels() == 2 ? spec.row_clusters[row] : 0;
      return std::tuple(group_of(row), spec.levels() == 2 ? cluster_sizes[cluster] : 0, cluster);
    });
  }

  std::vector<kernels::SemGroup> groups(spec.groups);
  std::vector<kernels::Cluster> clusters;
  std::vector<kernels::Range> sizes;
  for (int member = 0; member < spec.rows; ++member) {
    kernels::SemGroup& group = groups[group_of(members[member])];
    extend(group.members, member);
    if (spec.levels() == 1 || (!clusters.empty() && member < clusters.back().members.end())) continue;
    const int number = spec.row_clusters[members[member]];
    if (group.clusters.count == 0 || clusters.back().members.count != cluster_sizes[number]) {
      extend(group.sizes, std::ssize(sizes));
      sizes.emplace_back();
    }
    extend(sizes.back(), std::ssize(clusters));
    extend(group.clusters, std::ssize(clusters));
    clusters.push_back({{member, cluster_sizes[number]}, number});
  }
  int padded_rows = 0;
  for (kernels::SemGroup& group : groups) {
    group.padded_start = padded_rows;
    padded_rows += kernels::padded(group.members.count);
  }
  std::vector<kernels::DataCell> gaps =
      spec.missingness.empty() ? gaps_in(spec) : std::vector<kernels::DataCell>{};
  return {.levels = spec.levels(),
          .padded_rows = padded_rows,
          .has_missing = !gaps.empty() || !spec.missingness.empty(),
          .members = keep(model, members),
          .groups = keep(model, std::move(groups)),
          .clusters = keep(model, std::move(clusters)),
          .sizes = keep(model, std::move(sizes)),
          .covariates = keep(model, covariates_of(spec, members)),
          .gaps = keep(model, std::move(gaps)),
          .missingness = keep(model, spec.missingness)};
}

std::ptrdiff_t room_for_normal_records(const SemSpec& spec, const kernels::SemDescription& description) {
  const kernels::SemRows& rows = description.rows;
  const kernels::NormalRecords sizes{description.paths.visible.count(), description.paths.width()};
  std::ptrdiff_t room = (rows.groups.size + rows.sizes.size) * sizes.stratum() + rows.groups.size;
  if (!rows.has_missing) return room;
  for (const kernels::SemGroup& group : rows.groups) {
    if (rows.levels == 1) room += room_for_patterns(spec, sizes, group.members.of(rows.members));
  }
  const std::vector<bool> complete(spec.responses.size());
  for (const kernels::Cluster& cluster : rows.clusters) {
    const auto is_incomplete = [&](int row) { return pattern_of(spec, row) != complete; };
    if (!spec.missingness.empty() || std::ranges::any_of(cluster.members.of(rows.members), is_incomplete)) {
      room += sizes.cluster(cluster.members.count);
    }
  }
  return room;
}

}  // namespace calibrant
