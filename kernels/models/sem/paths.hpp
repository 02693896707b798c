// The moments that one group's paths imply on one level, and the derivatives back through them.
#pragma once

#include "kernels/core/products.hpp"
#include "kernels/models/sem/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Of the visible variables. As derivatives, `covariance` is doubled, so that a cell off the diagonal holds
// the derivative in both of its places.
template <class Real>
struct Moments {
  Matrix<Real> covariance;  // has room for the columns too
  Matrix<Real> means;       // a row of slopes for each column
};

template <class Real>
class PathModel {
 public:
  CALIBRANT_INLINE PathModel(Arena& arena, const SemPaths& paths)
      : paths_(paths),
        visible_(paths.visible.count()),
        reach_(take_matrix<Real>(arena, paths.most_sources, paths.variables)),
        drives_(take_matrix<Real>(arena, most_drivers(), paths.most_sources)),
        spread_(take_matrix<Real>(arena, most_drivers(), paths.variables)),
        covariance_(take_matrix<Real>(arena, visible_, paths.width())),
        covariance_slopes_(take_matrix<Real>(arena, visible_, visible_)),
        pulls_(take_matrix<Real>(arena, most_drivers(), visible_ + paths.most_sources)) {}

  // Only the lower triangle of the covariance is set.
  [[nodiscard]] CALIBRANT_INLINE Moments<Real> moments() const { return {covariance_, spread_}; }
  // For the caller to fill, whole.
  [[nodiscard]] CALIBRANT_INLINE Moments<Real> slopes() const { return {covariance_slopes_, pulls_}; }
  // Each source's total effect on every variable.
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> reach() const { return reach_; }

  template <class Team>
  CALIBRANT_OUTLINE void imply(const Team& team, const SemPart& part, const Real* values) const {
    const int sources = part.sources.count;
    const int columns = paths_.columns;
    trace_paths(team, part, values);
    set_zero(team, drives_, columns + sources, sources);
    each_link(team, part.drives, [&](const Link& link) {
      drives_[link.from][link.to] = values[link.cell];
      if (link.from >= columns) drives_[columns + link.to][link.from - columns] = values[link.cell];
    });
    multiply(team, as_is(drives_), reach_, {columns + sources, sources, paths_.variables}, spread_);
    multiply(team, transposed(reach_), spread_.from_row(columns), {visible_, sources, visible_, true},
             covariance_);
    each_link(team, part.leaf_shifts,
              [&](const Link& link) { spread_[link.from][link.to] += values[link.cell]; });
    each_link(team, part.leaf_moments,
              [&](const Link& link) { covariance_[link.from][link.to] += values[link.cell]; });
  }

  // Sets the derivative in each of the part's cells, from `slopes()`.
  template <class Team>
  CALIBRANT_OUTLINE void differentiate(const Team& team, const SemPart& part, Real* cell_slopes) const {
    const Real half = lift<Real>(0.5);
    const int sources = part.sources.count;
    const int columns = paths_.columns;
    const int drivers = columns + sources;
    multiply(team, as_is(reach_), covariance_slopes_, {sources, visible_, visible_},
             pulls_.from_row(columns));
    for_each(team, drivers, [&](int driver) {
      for (int source = 0; source < sources; ++source) {
        pulls_[driver][visible_ + source] =
            inner_strips(typename Team::Solo{}, pulls_[driver], reach_[source], visible_);
      }
    });
    each_link(team, part.drives, [&](const Link& link) {
      const Real pull = pulls_[link.from][visible_ + link.to];
      cell_slopes[link.cell] = link.from == columns + link.to ? half * pull : pull;
    });
    const auto along = [&](const Link& link, int end) {
      const int variable = part.sources.of(paths_.sources)[link.from];
      Real slope = lift<Real>(0);
      for (int driver = 0; driver < drivers; ++driver)
        slope += spread_[driver][variable] * pulls_[driver][end];
      cell_slopes[link.cell] = slope;
    };
    each_link(team, part.leaf_paths, [&](const Link& link) { along(link, link.to); });
    each_link(team, part.inner_paths, [&](const Link& link) { along(link, visible_ + link.to); });
    each_link(team, part.leaf_shifts,
              [&](const Link& link) { cell_slopes[link.cell] = pulls_[link.from][link.to]; });
    each_link(team, part.leaf_moments, [&](const Link& link) {
      const Real slope = covariance_slopes_[link.from][link.to];
      cell_slopes[link.cell] = link.from == link.to ? half * slope : slope;
    });
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE int most_drivers() const { return paths_.columns + paths_.most_sources; }

  template <class Team, class Body>
  CALIBRANT_INLINE void each_link(const Team& team, Range links, Body body) const {
    const Link* first = links.of(paths_.links).data;
    for_each(team, links.count, [&](int index) { body(first[index]); });
  }

  template <class Team>
  CALIBRANT_INLINE void trace_paths(const Team& team, const SemPart& part, const Real* values) const {
    const typename Team::Solo solo;
    for_each(team, part.sources.count, [&](int source) {
      set_zero(solo, reach_[source], paths_.variables);
      reach_[source][part.sources.of(paths_.sources)[source]] = lift<Real>(1);
    });
    each_link(team, part.leaf_paths,
              [&](const Link& link) { reach_[link.from][link.to] = values[link.cell]; });
    if (part.cyclic) return solve_loops(team, part, values);
    once(team, [&] {
      for (const Link& link : part.inner_paths.of(paths_.links)) {
        add_multiple(solo, values[link.cell], reach_[link.to], reach_[link.from], paths_.variables);
      }
    });
  }

  // Gauss-Jordan elimination on (I - paths) * reach = direct effects.
  template <class Team>
  CALIBRANT_OUTLINE void solve_loops(const Team& team, const SemPart& part, const Real* values) const {
    const typename Team::Solo solo;
    const int sources = part.sources.count;
    const Matrix<Real> system = drives_;
    for_each(team, sources, [&](int source) {
      set_zero(solo, system[source], sources);
      system[source][source] = lift<Real>(1);
    });
    each_link(team, part.inner_paths,
              [&](const Link& link) { system[link.from][link.to] -= values[link.cell]; });
    for (int pivot = 0; pivot < sources; ++pivot) {
      for_each(team, sources, [&](int row) {
        if (row == pivot) return;
        const Real factor = -system[row][pivot] / system[pivot][pivot];
        add_multiple(solo, factor, system[pivot], system[row], sources);
        add_multiple(solo, factor, reach_[pivot], reach_[row], paths_.variables);
      });
    }
    for_each(team, sources, [&](int row) {
      const Real scale = lift<Real>(1) / system[row][row];
      for (int variable = 0; variable < paths_.variables; ++variable) reach_[row][variable] *= scale;
    });
  }

  const SemPaths& paths_;
  int visible_;
  Matrix<Real> reach_;
  Matrix<Real> drives_;  // driver by source
  Matrix<Real> spread_;  // each variable's slope on a column, or its covariance with a source's residual
  Matrix<Real> covariance_;
  Matrix<Real> covariance_slopes_;
  Matrix<Real> pulls_;  // by driver: the derivative in a shift of each visible variable, then of each source
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
