// Continuous responses, as `SemModel` takes them.
#pragma once

#include "kernels/models/sem/normal/likelihood.hpp"
#include "kernels/models/sem/normal/summary.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class NormalPointwise {
 public:
  CALIBRANT_HD NormalPointwise(Arena& arena, const SemDescription& model)
      : model_(model),
        sizes_{model.paths.visible.count(), model.paths.width()},
        within_(arena, model.paths),
        between_(arena, model.paths),
        cluster_(arena, model.paths),
        patterns_(arena, model.shape.rows),
        precision_(take_matrix<double>(arena, sizes_.size, sizes_.size)),
        means_(take_matrix<double>(arena, model.paths.columns, sizes_.size)),
        mask_(arena.take_padded<double>(sizes_.size)),
        pivots_(arena.take_padded<double>(sizes_.size)),
        residuals_(take_matrix<double>(arena, kRowsAtOnce, sizes_.size)),
        record_(
            arena.take<double>(sizes_.cluster(model.rows.levels == 2 ? model.shape.rows : 0) + kPadding)) {}

  template <class Team>
  CALIBRANT_OUTLINE void write(const Team& team, Responses responses, const double* values,
                               double* out) const {
    const GroupData data{model_, responses};
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      within_.imply(team, model_.part(group), values);
      if (model_.rows.levels == 1) {
        write_rows(team, data, model_.rows.groups[group].members, out);
        continue;
      }
      between_.imply(team, model_.part(group, 1), values);
      const TwoLevels<double> moments =
          join_levels(team, model_.paths, within_.moments(), between_.moments(), means_);
      for (const Cluster& cluster : model_.rows.groups[group].clusters.of(model_.rows.clusters)) {
        once(team, [&] { write_cluster(data, cluster.members, {record_, sizes_, cluster.members.count}); });
        const double log_likelihood =
            cluster_.evaluate(team, {record_, sizes_, cluster.members.count}, moments);
        once(team, [&] { out[cluster.number] = log_likelihood; });
      }
    }
  }

 private:
  static constexpr int kRowsAtOnce = 32;

  template <class Team>
  CALIBRANT_HD void write_rows(const Team& team, const GroupData& data, Range members, double* out) const {
    const int size = sizes_.size;
    const auto lacks = [&](int row, int v) { return is_gap(data(members.first + row, v)) ? 1 : 0; };
    const int patterns = patterns_.find(team, members.count, size, lacks);
    for (int pattern = 0; pattern < patterns; ++pattern) {
      const int first = patterns_.start(pattern);
      const double seen =
          sum(team, size, [&](int v) { return mask_[v] = 1 - lacks(patterns_.row(first), v); });
      const double peak = seen * kLogTwoPi +
                          invert_masked(team, within_.moments().covariance, mask_, size, precision_, pivots_);
      for (int done = 0; done < patterns_.size(pattern); done += kRowsAtOnce) {
        for_each(team, smaller(patterns_.size(pattern) - done, +kRowsAtOnce), [&](int place) {
          const int member = members.first + patterns_.row(first + done + place);
          out[model_.rows.members[member]] =
              -0.5 * (peak + distance(typename Team::Solo{}, data, member, residuals_[place]));
        });
      }
    }
  }

  template <class Solo>
  CALIBRANT_HD double distance(const Solo& solo, const GroupData& data, int member, double* residuals) const {
    const int size = sizes_.size;
    for (int v = 0; v < size; ++v) residuals[v] = mask_[v] == 0 ? 0 : data(member, v);
    for (int column = 0; column < model_.paths.columns; ++column) {
      add_multiple(solo, -data(member, size + column), within_.moments().means[column], residuals, size);
    }
    return series(0, size,
                  [&](int v) { return residuals[v] * inner_strips(solo, precision_[v], residuals, size); });
  }

  const SemDescription& model_;
  NormalRecords sizes_;
  PathModel<double> within_;
  PathModel<double> between_;
  ClusterLikelihood<double> cluster_;
  RowPatterns patterns_;
  Matrix<double> precision_;
  Matrix<double> means_;
  double* mask_;
  double* pivots_;
  Matrix<double> residuals_;
  double* record_;
};

struct NormalMethod {
  using Summary = NormalSummary;
  template <class Real>
  using Likelihood = NormalLikelihood<Real>;
  using Pointwise = NormalPointwise;
  static constexpr bool kSamplesCells = false;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
