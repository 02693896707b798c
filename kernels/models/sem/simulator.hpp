// Data from a structural equation model's values.
#pragma once

#include "kernels/core/random.hpp"
#include "kernels/models/model.hpp"
#include "kernels/models/sem/paths.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class SemSimulator {
 public:
  CALIBRANT_HD SemSimulator(Arena& arena, const SemDescription& model)
      : model_(model),
        paths_(arena, model.paths),
        root_(take_matrix<double>(arena, model.paths.variables, model.paths.variables)),
        residuals_(take_matrix<double>(arena, model.paths.variables, model.shape.rows)),
        between_(take_matrix<double>(arena, model.paths.visible.count(), model.shape.clusters)),
        terms_(take_matrix<double>(arena, model.paths.width(), model.shape.rows)) {}

  template <class Team>
  CALIBRANT_OUTLINE void draw(const Team& team, Random& random, const double* values, Responses data) const {
    for (int index = 0; index < model_.rows.groups.count(); ++index) {
      const SemGroup& group = model_.rows.groups[index];
      load_columns(team, group);
      draw_level(team, random, model_.part(index), values, group.members.count, terms_);
      add_means(team, group.members.count);
      if (model_.rows.levels == 2) {
        draw_level(team, random, model_.part(index, 1), values, group.clusters.count, between_);
        add_means(team, group.members.count);
        add_clusters(team, group);
      }
      store(team, index, values, data);
    }
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE int visible() const { return model_.paths.visible.count(); }

  template <class Team>
  CALIBRANT_HD void load_columns(const Team& team, const SemGroup& group) const {
    for_strips(team, group.members.count, [&](auto rows) {
      rows.store(terms_[visible()], WideOf<Team>(1.0));
      for (int index = 0; index < model_.paths.covariates; ++index) {
        rows.store(terms_[visible() + 1 + index],
                   rows.load(model_.rows.covariate(index) + group.members.first));
      }
    });
  }

  // The visible variables, less their means.
  template <class Team>
  CALIBRANT_OUTLINE void draw_level(const Team& team, Random& random, const SemPart& part,
                                    const double* values, int count, Matrix<double> out) const {
    const SemPaths& paths = model_.paths;
    const Span<int> sources = part.sources.of(paths.sources);
    paths_.imply(team, part, values);
    clear(team, root_, paths.variables);
    once(team, [&] {
      for (const Link& link : part.leaf_moments.of(paths.links))
        root_[link.from][link.to] = values[link.cell];
      for (const Link& link : part.drives.of(paths.links)) {
        if (link.from < paths.columns) continue;
        root_[sources[link.from - paths.columns]][sources[link.to]] = values[link.cell];
      }
    });
    cholesky(team, root_, paths.variables);
    for (int v = 0; v < paths.variables; ++v) random.fill_normal(team, residuals_[v], count);
    for_strips(team, count, [&](auto rows) {
      for (int v = paths.variables - 1; v >= 0; --v) {
        WideOf<Team> residual(0.0);
        for (int w = 0; w <= v; ++w) residual += root_[v][w] * rows.load(residuals_[w]);
        rows.store(residuals_[v], residual);
      }
      for (int v = 0; v < visible(); ++v) {
        WideOf<Team> total = rows.load(residuals_[v]);
        for (int source = 0; source < sources.count(); ++source) {
          const double effect = paths_.reach()[source][v] - (sources[source] == v ? 1 : 0);
          total += effect * rows.load(residuals_[sources[source]]);
        }
        rows.store(out[v], total);
      }
    });
  }

  // Each product's terms are complete once the products before it have been added.
  template <class Team>
  CALIBRANT_OUTLINE void add_means(const Team& team, int count) const {
    const SemPaths& paths = model_.paths;
    for_strips(team, count, [&](auto rows) {
      for (int column = 0; column < paths.columns; ++column) {
        double* term = terms_[visible() + column];
        if (column > paths.covariates) {
          const Product& product = paths.products[column - paths.covariates - 1];
          rows.store(term, rows.load(terms_[product.first]) * rows.load(terms_[product.second]));
        }
        for (int v = 0; v < visible(); ++v) {
          rows.store(terms_[v], rows.load(terms_[v]) + paths_.moments().means[column][v] * rows.load(term));
        }
      }
    });
  }

  template <class Team>
  CALIBRANT_HD void add_clusters(const Team& team, const SemGroup& group) const {
    for_each(team, group.clusters.count, [&](int index) {
      const Range members = group.clusters.of(model_.rows.clusters)[index].members;
      for (int v = 0; v < visible(); ++v) {
        double* rows = terms_[v] + (members.first - group.members.first);
        for (int row = 0; row < members.count; ++row) rows[row] += between_[v][index];
      }
    });
  }

  template <class Team>
  CALIBRANT_HD void store(const Team& team, int group, const double* values, Responses data) const {
    const Span<int> members = model_.rows.groups[group].members.of(model_.rows.members);
    for (int v = 0; v < visible(); ++v) {
      const VisibleVariable& variable = model_.paths.visible[v];
      if (variable.response < 0) continue;
      const int* thresholds = model_.thresholds(group, variable);
      for_each(team, members.count(), [&](int row) {
        const double response = terms_[v][row];
        double category = 0 * response;  // keeps an overflow in sight
        for (int k = 0; k + 1 < variable.categories; ++k)
          category += response > values[thresholds[k]] ? 1 : 0;
        data[variable.response][members[row]] = variable.categories > 0 ? abs(category) : response;
      });
    }
  }

  const SemDescription& model_;
  PathModel<double> paths_;
  Matrix<double> root_;  // of the residuals' covariance
  Matrix<double> residuals_;
  Matrix<double> between_;
  Matrix<double> terms_;  // the visible variables, then the columns
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
