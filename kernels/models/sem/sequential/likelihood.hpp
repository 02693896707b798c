// The joint density of the data and of the coordinates of their unobserved cells, and the likelihood with
// those integrated out.
#pragma once

#include "kernels/models/sem/paths.hpp"
#include "kernels/models/sem/sequential/moderation.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The points that stand for the integral over a row's unobserved cells, by their number.
enum class RowPoints : std::uint16_t {
  rough = 2,  // opposite corners of a cube, whose first two moments are a standard normal's on average
  fine = 256,
};

// The statistics are the cells themselves, and the coordinates are laid out like them: variable by variable,
// with each group padded.
class SequentialLikelihood {
 public:
  CALIBRANT_INLINE SequentialLikelihood(Arena& arena, const SemDescription& model)
      : model_(model),
        visible_(model.paths.visible.count()),
        paths_(arena, model.paths),
        walk_(arena, model),
        moderation_(arena, model),
        root_(take_matrix<double>(arena, model.paths.outputs(), visible_)),
        root_slopes_(take_matrix<double>(arena, model.paths.outputs(), visible_)),
        inverse_(take_matrix<double>(arena, visible_, visible_)),
        spare_(take_matrix<double>(arena, visible_, visible_)),
        points_(take_matrix<double>(arena, model.paths.sampled, kRowsInRun)),
        averages_(take_matrix<double>(arena, 3, kRowsInRun)) {}

  template <class Team>
  CALIBRANT_OUTLINE double evaluate(const Team& team, const double* statistics, const double* values,
                                    double* slopes, const double* coordinates, double* gradient) {
    const int stride = model_.rows.padded_rows;
    for_each(team, model_.paths.thresholds.count(),
             [&](int index) { slopes[model_.paths.thresholds[index]] = 0; });
    double total = -0.5 * dot(team, coordinates, coordinates, model_.paths.sampled * stride);
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      const SequentialMoments at = factorise(team, group, values);
      const SequentialMoments sums{root_slopes_, paths_.slopes().means, nullptr};
      set_zero(team, sums.root, model_.paths.outputs(), visible_);
      set_zero(team, sums.means, model_.paths.columns, visible_);
      each_run(group, statistics, [&](RowRun run, int place) {
        run.coordinates = {coordinates + place, stride};
        weigh(team, run, at);
        if (moderation_.is_needed()) moderation_.differentiate(team, walk_, run);
        total += sum_strips(team, run.count, [&](auto rows) { return rows.load(walk_.log_weights()); });
        walk_.backwards(team, run, at, sums, slopes, {gradient + place, stride});
      });
      invert_root(team);
      if (moderation_.is_needed()) moderation_.end_group(team, at, inverse_, sums);
      undo_cholesky(team);
      paths_.differentiate(team, model_.part(group), slopes);
    }
    return total;
  }

  // Averages each row's weight over some settings of its coordinates, and hands the logarithms to
  // take(first member, count, logarithms). The points are fixed, so the result is smooth in the values.
  template <class Team, class Take>
  CALIBRANT_HD void integrate(const Team& team, const double* statistics, const double* values,
                              RowPoints points, Take take) {
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      const SequentialMoments at = factorise(team, group, values);
      each_run(group, statistics, [&](RowRun run, int /*place*/) {
        run.coordinates = points_;
        average(team, run, at, points);
        take(run.first_member, run.present, averages_[0]);
      });
    }
  }

 private:
  template <class Team>
  CALIBRANT_HD SequentialMoments factorise(const Team& team, int group, const double* values) {
    paths_.imply(team, model_.part(group), values);
    for_each(team, visible_, [&](int i) {
      for (int j = 0; j < visible_; ++j) root_[i][j] = j <= i ? paths_.moments().covariance[i][j] : 0;
    });
    cholesky(team, root_, visible_);
    const SequentialMoments at{root_, paths_.moments().means, values};
    if (moderation_.is_needed()) moderation_.begin_group(team, at);
    return at;
  }

  template <class Team>
  CALIBRANT_HD void weigh(const Team& team, const RowRun& run, const SequentialMoments& at) const {
    walk_.forwards(team, run, at);
    if (moderation_.is_needed()) moderation_.correct(team, walk_, run, at);
  }

  template <class Body>
  CALIBRANT_INLINE void each_run(int group, const double* statistics, Body body) const {
    const SemGroup& rows = model_.rows.groups[group];
    for (int done = 0; done < rows.members.count; done += kRowsInRun) {
      const int place = rows.padded_start + done;
      const int present = smaller(rows.members.count - done, +kRowsInRun);
      body(RowRun{group,
                  padded(present),
                  present,
                  rows.members.first + done,
                  {statistics + place, model_.rows.padded_rows},
                  {}},
           place);
    }
  }

  template <class Team>
  CALIBRANT_HD void invert_root(const Team& team) const {
    for_each(team, visible_, [&](int j) {
      for (int i = 0; i < visible_; ++i) {
        double rest = i == j ? 1 : 0;
        for (int k = j; k < i; ++k) rest -= root_[i][k] * inverse_[k][j];
        inverse_[i][j] = rest / root_[i][i];
      }
    });
  }

  // With P the lower triangle of L' dL, mirrored, twice the derivative in the covariance is L^-T P L^-1.
  template <class Team>
  CALIBRANT_HD void undo_cholesky(const Team& team) const {
    const ProductShape whole{visible_, visible_, visible_};
    multiply(team, transposed(root_), root_slopes_, whole, spare_);
    mirror_lower(team, spare_, visible_);
    multiply(team, as_is(spare_), inverse_, whole, root_slopes_);
    multiply(team, transposed(inverse_), root_slopes_, whole, paths_.slopes().covariance);
  }

  // A Kronecker sequence in the square roots of the primes, folded to be periodic. Each row takes its own
  // stretch of it, so that the rows' errors cancel.
  template <class Team>
  CALIBRANT_INLINE void set_point(const Team& team, int rows, RowPoints kind, int point) const {
    using Wide = WideOf<Team>;
    using std::floor;
    const bool rough = kind == RowPoints::rough;
    const Wide corner(point == 0 ? 1.0 : -1.0);
    for (int sampled = 0; sampled < model_.paths.sampled; ++sampled) {
      for_strips(team, rows, [&](auto strip) {
        const Wide turns = (strip.load(averages_[2]) + (rough ? 0.0 : point)) * model_.lattice_steps[sampled];
        const Wide share = abs(2.0 * (turns - floor(turns)) - 1.0);
        strip.store(points_[sampled], rough
                                          ? select(share < Wide(0.5), corner, -corner)
                                          : normal_quantile(share + kOffEdge, 1.0 - share + kOffEdge).value);
      });
    }
  }

  template <class Team>
  CALIBRANT_OUTLINE void average(const Team& team, const RowRun& run, const SequentialMoments& at,
                                 RowPoints kind) const {
    using Wide = WideOf<Team>;
    const int points = model_.paths.sampled == 0 ? 1 : static_cast<int>(kind);
    double* peaks = averages_[0];
    double* sums = averages_[1];
    double* firsts = averages_[2];
    for_each(team, run.count, [&](int row) {
      peaks[row] = -std::numeric_limits<double>::max();
      sums[row] = 0;
      firsts[row] = 1 + static_cast<double>((run.first_member + row) % kRowsInSequence) * points;
    });
    for (int point = 0; point < points; ++point) {
      set_point(team, run.count, kind, point);
      weigh(team, run, at);
      for_strips(team, run.count, [&](auto rows) {
        const Wide weight = rows.load(walk_.log_weights());
        const auto higher = weight > rows.load(peaks);
        const Wide ratio = exp(-abs(weight - rows.load(peaks)));
        rows.store(sums, select(higher, rows.load(sums) * ratio + 1.0, rows.load(sums) + ratio));
        rows.store(peaks, select(higher, weight, rows.load(peaks)));
      });
    }
    for_strips(team, run.count, [&](auto rows) {
      rows.store(peaks, rows.load(peaks) + log(rows.load(sums) / static_cast<double>(points)));
    });
  }

  static constexpr int kRowsInSequence = 4096;  // later points would have fewer digits
  static constexpr double kOffEdge = 1e-15;

  const SemDescription& model_;
  int visible_;
  PathModel<double> paths_;
  RowWalk walk_;
  Moderation moderation_;
  Matrix<double> root_;
  Matrix<double> root_slopes_;
  Matrix<double> inverse_;
  Matrix<double> spare_;
  Matrix<double> points_;
  Matrix<double> averages_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
