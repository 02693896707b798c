// Takes cells out of simulated data.
#pragma once

#include "kernels/core/random.hpp"
#include "kernels/models/model.hpp"
#include "kernels/models/sem/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
CALIBRANT_HD void follow_rule(const Team& team, const SemDescription& model, const MissingnessRule& rule,
                              Random random, Responses data) {
  const Span<int> members = model.rows.members;
  const auto driver = [&](int member) {
    if (rule.driver_response >= 0) return data[rule.driver_response][members[member]];
    return rule.driver_covariate >= 0 ? model.rows.covariate(rule.driver_covariate)[member] : 0.0;
  };
  const auto total = [&](auto term) {
    return sum(team, members.count(),
               [&](int member) { return is_gap(driver(member)) ? 0.0 : term(driver(member)); });
  };
  const double seen = total([](double) { return 1.0; });
  const double mean = total([](double x) { return x; }) / seen;
  const double sd = sqrt(total([&](double x) { return square(x - mean); }) / seen);
  for_each(team, members.count(), [&](int member) {
    const double x = driver(member);
    const double log_odds = rule.log_odds + (is_gap(x) || !(sd > 0) ? 0 : rule.slope * (x - mean) / sd);
    const double chance = rule.dropout && is_gap(x) ? 1 : 1 / (1 + exp(-log_odds));
    if (random.branch(members[member]).uniform() < chance) data[rule.response][members[member]] = kNaN;
  });
}

// A response of the second level has one cell for each cluster, which its first row stands for.
template <class Team>
CALIBRANT_HD void spread_over_clusters(const Team& team, const SemRows& rows, double* response) {
  for_each(team, rows.clusters.count(), [&](int index) {
    const Span<int> members = rows.clusters[index].members.of(rows.members);
    for (const int row : members) response[row] = response[members[0]];
  });
}

template <class Team>
CALIBRANT_OUTLINE void hide_cells(const Team& team, const SemDescription& model, std::uint64_t seed,
                                  std::int64_t replication, Responses data) {
  const SemRows& rows = model.rows;
  for_each(team, rows.gaps.count(),
           [&](int gap) { data[rows.gaps[gap].response][rows.gaps[gap].row] = kNaN; });
  for (int index = 0; index < rows.missingness.count(); ++index) {
    const MissingnessRule& rule = rows.missingness[index];
    follow_rule(team, model, rule, Random(seed, replication, index, Purpose::missingness), data);
    for (int v = model.paths.within; v < model.paths.visible.count(); ++v) {
      if (model.paths.visible[v].response == rule.response)
        spread_over_clusters(team, rows, data[rule.response]);
    }
  }
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
