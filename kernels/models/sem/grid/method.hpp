// Ordinal responses to one factor, as `SemModel` takes them.
#pragma once

#include "kernels/models/model.hpp"
#include "kernels/models/sem/grid/likelihood.hpp"
#include "kernels/models/sem/row_patterns.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

CALIBRANT_INLINE int line_of(const SemDescription& model, Responses data, int member, int item) {
  const VisibleVariable& variable = model.paths.visible[item];
  const double category = data[variable.response][model.rows.members[member]];
  return category >= 0 && category < variable.categories
             ? first_line(model.paths, item) + static_cast<int>(category)
             : -1;
}

class GridSummary {
 public:
  CALIBRANT_HD GridSummary(Arena& arena, const SemDescription& model)
      : model_(model), patterns_(arena, model.shape.rows) {}

  template <class Team>
  CALIBRANT_OUTLINE bool write(const Team& team, Responses data, double* statistics) const {
    const int items = model_.paths.visible.count();
    for (const SemGroup& group : model_.rows.groups) {
      const auto line = [&](int row, int item) {
        return line_of(model_, data, group.members.first + row, item);
      };
      const int patterns = patterns_.find(team, group.members.count, items, line);
      const Matrix<double> lines{statistics + 1 + patterns, items};
      once(team, [&] { *statistics = patterns; });
      for_each(team, patterns, [&](int pattern) {
        statistics[1 + pattern] = patterns_.size(pattern);
        for (int item = 0; item < items; ++item) {
          lines[pattern][item] = line(patterns_.row(patterns_.start(pattern)), item);
        }
      });
      statistics = lines[patterns];
    }
    return true;
  }

 private:
  const SemDescription& model_;
  RowPatterns patterns_;
};

class GridPointwise {
 public:
  CALIBRANT_HD GridPointwise(Arena& arena, const SemDescription& model)
      : model_(model), grid_(arena, model) {}

  template <class Team>
  CALIBRANT_OUTLINE void write(const Team& team, Responses data, const double* values, double* out) {
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      grid_.tabulate(team, group, values);
      const Range members = model_.rows.groups[group].members;
      for (int member = members.first; member < members.end(); ++member) {
        const double chance =
            grid_.integrate(team, [&](int item) { return line_of(model_, data, member, item); });
        once(team, [&] { out[model_.rows.members[member]] = log(chance); });
      }
    }
  }

 private:
  const SemDescription& model_;
  GridLikelihood grid_;
};

struct GridMethod {
  using Summary = GridSummary;
  template <class Real>
  using Likelihood = GridLikelihood;
  using Pointwise = GridPointwise;
  static constexpr bool kSamplesCells = false;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
