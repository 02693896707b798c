// Models whose unobserved cells are sampled, as `SemModel` takes them.
#pragma once

#include "kernels/models/model.hpp"
#include "kernels/models/sem/sequential/likelihood.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class SequentialSummary {
 public:
  CALIBRANT_HD SequentialSummary(Arena& /*arena*/, const SemDescription& model) : model_(model) {}

  // False if a cell is missing that the model gave no coordinate.
  template <class Team>
  CALIBRANT_OUTLINE bool write(const Team& team, Responses data, double* statistics) const {
    const Matrix<double> cells{statistics, model_.rows.padded_rows};
    const int last = model_.paths.visible.count() - 1;
    double stray = 0;
    for (int v = 0; v <= last; ++v) {
      const VisibleVariable& variable = model_.paths.visible[v];
      for (const SemGroup& group : model_.rows.groups) {
        stray += sum(team, padded(group.members.count), [&](int row) {
          const bool present = row < group.members.count && variable.response >= 0;
          const double cell =
              present ? data[variable.response][model_.rows.members[group.members.first + row]] : kNaN;
          cells[v][group.padded_start + row] = cell;
          return present && is_gap(cell) && variable.sampled < 0 && v < last ? 1.0 : 0.0;
        });
      }
    }
    return stray == 0;
  }

 private:
  const SemDescription& model_;
};

class SequentialPointwise {
 public:
  CALIBRANT_HD SequentialPointwise(Arena& arena, const SemDescription& model)
      : model_(model),
        summary_(arena, model),
        likelihood_(arena, model),
        cells_(arena.take<double>(model.likelihood_statistics)) {}

  template <class Team>
  CALIBRANT_OUTLINE void write(const Team& team, Responses data, const double* values, double* out) {
    const bool sound = summary_.write(team, data, cells_);
    likelihood_.integrate(
        team, cells_, values, RowPoints::fine, [&](int first, int count, const double* logarithms) {
          for_each(team, count,
                   [&](int row) { out[model_.rows.members[first + row]] = sound ? logarithms[row] : kNaN; });
        });
  }

 private:
  const SemDescription& model_;
  SequentialSummary summary_;
  SequentialLikelihood likelihood_;
  double* cells_;
};

struct SequentialMethod {
  using Summary = SequentialSummary;
  template <class Real>
  using Likelihood = SequentialLikelihood;
  using Pointwise = SequentialPointwise;
  static constexpr bool kSamplesCells = true;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
