// The likelihood of continuous responses, with the factors and missing cells integrated out.
#pragma once

#include "kernels/models/sem/normal/cluster.hpp"
#include "kernels/models/sem/normal/stratum.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Adds the first level's means to the second's.
template <class Real, class Team>
CALIBRANT_HD TwoLevels<Real> join_levels(const Team& team, const SemPaths& paths, Moments<Real> within,
                                         Moments<Real> between, Matrix<Real> means) {
  for_each(team, paths.visible.count(), [&](int i) {
    for (int column = 0; column < paths.columns; ++column) {
      means[column][i] = within.means[column][i] + between.means[column][i];
    }
  });
  return {within.covariance, between.covariance, means};
}

template <class Real>
class NormalLikelihood {
 public:
  CALIBRANT_INLINE NormalLikelihood(Arena& arena, const SemDescription& model)
      : model_(model),
        sizes_{model.paths.visible.count(), model.paths.width()},
        paths_(arena, model.paths),
        stratum_(arena, model),
        second_level_(arena) {
    if (model.rows.levels == 2) static_cast<void>(SecondLevel(arena, model));
  }

  template <class Team>
  CALIBRANT_INLINE Real evaluate(const Team& team, const Real* statistics, const Real* values,
                                 Real* slopes) const {
    Real total = lift<Real>(0);
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      paths_.imply(team, model_.part(group), values);
      total += model_.rows.levels == 1
                   ? stratum_.evaluate(team, sizes_, statistics, paths_.moments(), paths_.slopes())
                   : evaluate_levels(team, group, statistics, values, slopes);
      paths_.differentiate(team, model_.part(group), slopes);
    }
    return total;
  }

 private:
  struct SecondLevel {
    PathModel<Real> paths;
    ClusterLikelihood<Real> cluster;
    Moments<Real> mixed;  // of one stratum
    Moments<Real> mixed_slopes;

    CALIBRANT_INLINE SecondLevel(Arena& arena, const SemDescription& model)
        : paths(arena, model.paths),
          cluster(arena, model.paths),
          mixed(take_moments(arena, model.paths)),
          mixed_slopes(take_moments(arena, model.paths)) {}

    CALIBRANT_INLINE static Moments<Real> take_moments(Arena& arena, const SemPaths& of) {
      return {take_matrix<Real>(arena, of.visible.count(), of.width()),
              take_matrix<Real>(arena, of.columns, of.visible.count())};
    }
  };

  // A stratum's covariance is within * Sigma_within + between * Sigma_between.
  struct Shares {
    double within;
    double between;
  };

  template <class Team>
  CALIBRANT_OUTLINE Real evaluate_levels(const Team& team, int group, const Real*& next, const Real* values,
                                         Real* cell_slopes) const {
    Arena arena = second_level_;
    const SecondLevel second(arena, model_);
    const int size = sizes_.size;
    const int columns = model_.paths.columns;
    second.paths.imply(team, model_.part(group, 1), values);
    const TwoLevels<Real> moments =
        join_levels(team, model_.paths, paths_.moments(), second.paths.moments(), second.mixed.means);
    const TwoLevels<Real> slopes{paths_.slopes().covariance, second.paths.slopes().covariance,
                                 paths_.slopes().means};
    set_zero(team, slopes.within, size, size);
    set_zero(team, slopes.between, size, size);
    set_zero(team, slopes.means, columns, size);

    const int within = model_.paths.within;
    Real total = add_stratum(team, second, {within, within + columns}, {1, 0}, next, moments, slopes);
    for (const Range& alike : model_.rows.groups[group].sizes.of(model_.rows.sizes)) {
      const double rows = model_.rows.clusters[alike.first].members.count;
      // A cluster's mean and its orthogonal deviations are a change of variables.
      total -= StratumRecord<const Real>{next, sizes_}.count() * lift<Real>(0.5 * within * log(rows));
      total += add_stratum(team, second, sizes_, {1 / rows, 1}, next, moments, slopes);
    }
    for (int left = as_count(*next++); left > 0; --left) {
      const ClusterRecord<const Real> cluster{next, sizes_, as_count(*next)};
      total += second.cluster.evaluate(team, cluster, moments);
      second.cluster.differentiate(team, cluster, moments, slopes);
      next = cluster.end();
    }
    for_each(team, size, [&](int i) {
      for (int column = 0; column < columns; ++column)
        second.paths.slopes().means[column][i] = slopes.means[column][i];
    });
    second.paths.differentiate(team, model_.part(group, 1), cell_slopes);
    return total;
  }

  template <class Team>
  CALIBRANT_OUTLINE Real add_stratum(const Team& team, const SecondLevel& second, NormalRecords sizes,
                                     Shares shares, const Real*& next, const TwoLevels<Real>& moments,
                                     const TwoLevels<Real>& slopes) const {
    if (const StratumRecord<const Real> record{next, sizes}; as_count(record.count()) == 0) {
      next = record.end();
      return lift<Real>(0);
    }
    const Real within = lift<Real>(shares.within);
    const Real between = lift<Real>(shares.between);
    for_each(team, sizes.size, [&](int i) {
      for (int j = 0; j <= i; ++j) {
        second.mixed.covariance[i][j] = within * moments.within[i][j] + between * moments.between[i][j];
      }
    });
    const Real total = stratum_.evaluate(team, sizes, next, second.mixed, second.mixed_slopes);
    for_each(team, sizes.size, [&](int i) {
      for (int j = 0; j < sizes.size; ++j) {
        slopes.within[i][j] += within * second.mixed_slopes.covariance[i][j];
        slopes.between[i][j] += between * second.mixed_slopes.covariance[i][j];
      }
      for (int column = 0; column < model_.paths.columns; ++column) {
        slopes.means[column][i] += second.mixed_slopes.means[column][i];
      }
    });
    return total;
  }

  const SemDescription& model_;
  NormalRecords sizes_;
  PathModel<Real> paths_;
  StratumLikelihood<Real> stratum_;
  Arena second_level_;  // carved only where there is one
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
