// The likelihood of ordinal responses to one factor, which the trapezoid rule integrates out.
//
// Every row shares one grid, so each category's probability is worked out once for each node, and a row costs
// only products. The spacing follows the narrowest that a row's posterior of the factor can be.
#pragma once

#include "kernels/core/standard_normal.hpp"
#include "kernels/models/sem/paths.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The table has a line for each category of each variable, in order.
CALIBRANT_INLINE int first_line(const SemPaths& paths, int variable) {
  return paths.visible[variable].first_threshold + variable;
}

class GridLikelihood {
 public:
  CALIBRANT_INLINE GridLikelihood(Arena& arena, const SemDescription& model)
      : model_(model),
        items_(model.paths.visible.count()),
        lines_(model.paths.group_thresholds + items_),
        paths_(arena, model.paths),
        item_numbers_(take_matrix<double>(arena, 4, items_)),
        memory_(arena.take<double>(offset(kVectors + 3 * lines_, kMostNodes))),
        totals_(arena.take_padded<double>(model.shape.rows)) {}

  // A group's statistics are its number of patterns, each one's count, then each one's lines, or -1 for a
  // gap.
  template <class Team>
  CALIBRANT_OUTLINE double evaluate(const Team& team, const double* statistics, const double* values,
                                    double* slopes) {
    double total = 0;
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      const int patterns = static_cast<int>(*statistics);
      const double* counts = statistics + 1;
      const Matrix<const double> lines{counts + patterns, items_};
      statistics = lines[patterns];
      tabulate(team, group, values);
      set_zero(team, masses(), lines_, nodes_);
      for (int pattern = 0; pattern < patterns; ++pattern) {
        const double chance =
            integrate(team, [&](int item) { return static_cast<int>(lines[pattern][item]); });
        once(team, [&] { totals_[pattern] = chance; });
        share_out(team, lines[pattern], counts[pattern] / chance);
      }
      total += sum_strips(team, patterns, [&](auto strip) {
        return strip.within(patterns, strip.load(counts) * log(strip.load(totals_)), WideOf<Team>(0.0));
      });
      differentiate(team, group, values, slopes);
    }
    return total;
  }

  template <class Team>
  CALIBRANT_OUTLINE void tabulate(const Team& team, int group, const double* values) {
    const SemPart& part = model_.part(group);
    paths_.imply(team, part, values);
    read_factor(part, values);
    for_each(team, part.leaf_moments.count, [&](int index) {
      const Link& link = part.leaf_moments.of(model_.paths.links)[index];
      precisions()[link.to] = 1 / sqrt(values[link.cell]);
    });
    lay_nodes(team, 1 + sum(team, items_, [&](int item) { return square(steepness(item)); }));
    for (int item = 0; item < items_; ++item) tabulate_item(team, group, item, values);
  }

  // The chance of a row with line(item) for each item. Leaves its terms in `joint`.
  template <class Team, class Line>
  CALIBRANT_INLINE double integrate(const Team& team, Line line) const {
    using Strip = StripOf<Team>;
    return sum(team, nodes_ / (kTogether * Strip::kWidth), [&](int block) {
      const int first = block * kTogether * Strip::kWidth;
      const Strip one{first};
      const Strip other{first + Strip::kWidth};
      auto left = one.load(weights());
      auto right = other.load(weights());
      for (int item = 0; item < items_; ++item) {
        const int at = line(item);
        if (at < 0) continue;
        left *= one.load(chances()[at]);
        right *= other.load(chances()[at]);
      }
      one.store(joint(), left);
      other.store(joint(), right);
      return left + right;
    });
  }

 private:
  static constexpr int kVectors = 3;
  static constexpr int kTogether = 2;
  static constexpr int kMostNodes = 1024;
  static constexpr double kReach = 6.5;    // in SDs of the factor
  static constexpr double kSpacing = 1.1;  // in SDs of the narrowest posterior: a relative error of 2e-7
  static constexpr double kLeastChance = 1e-40;

  [[nodiscard]] CALIBRANT_INLINE Matrix<double> by_node() const { return {memory_, nodes_}; }
  [[nodiscard]] CALIBRANT_INLINE double* places() const { return by_node()[0]; }
  [[nodiscard]] CALIBRANT_INLINE double* weights() const { return by_node()[1]; }
  [[nodiscard]] CALIBRANT_INLINE double* joint() const { return by_node()[2]; }
  [[nodiscard]] CALIBRANT_INLINE Matrix<double> chances() const { return by_node().from_row(kVectors); }
  // At the threshold above each line.
  [[nodiscard]] CALIBRANT_INLINE Matrix<double> densities() const { return chances().from_row(lines_); }
  // How many rows are expected at each node and line.
  [[nodiscard]] CALIBRANT_INLINE Matrix<double> masses() const { return densities().from_row(lines_); }
  [[nodiscard]] CALIBRANT_INLINE double* precisions() const { return item_numbers_[0]; }  // 1 / residual SD
  [[nodiscard]] CALIBRANT_INLINE double* mean_slopes() const { return item_numbers_[1]; }
  [[nodiscard]] CALIBRANT_INLINE double* tilt_slopes() const { return item_numbers_[2]; }  // in loading * SD
  [[nodiscard]] CALIBRANT_INLINE double* variance_slopes() const { return item_numbers_[3]; }
  [[nodiscard]] CALIBRANT_INLINE double loading(int item) const { return paths_.reach()[0][item]; }
  [[nodiscard]] CALIBRANT_INLINE double steepness(int item) const {
    return loading(item) * factor_sd_ * precisions()[item];
  }
  // A threshold's distance above the mean, in residual SDs, where the factor is at its own mean.
  [[nodiscard]] CALIBRANT_INLINE double height(int item, double threshold) const {
    return (threshold - paths_.moments().means[0][item]) * precisions()[item];
  }

  CALIBRANT_HD void read_factor(const SemPart& part, const double* values) {
    factor_mean_ = 0;
    for (const Link& link : part.drives.of(model_.paths.links)) {
      if (link.from == 0) {
        factor_mean_ = values[link.cell];
      } else {
        factor_sd_ = sqrt(values[link.cell]);
      }
    }
  }

  template <class Team>
  CALIBRANT_HD void lay_nodes(const Team& team, double precision) {
    const double wanted = 2 * kReach / kSpacing * sqrt(precision);
    nodes_ = wanted < kMostNodes ? padded(static_cast<int>(wanted) + 1) : kMostNodes;
    const double spacing = 2 * kReach / nodes_;
    for_each(team, nodes_, [&](int node) { places()[node] = (node + 0.5) * spacing - kReach; });
    for_strips(team, nodes_,
               [&](auto strip) { strip.store(weights(), spacing * normal_density(strip.load(places()))); });
  }

  template <class Team>
  CALIBRANT_INLINE void tabulate_item(const Team& team, int group, int item, const double* values) const {
    using Wide = WideOf<Team>;
    const VisibleVariable& variable = model_.paths.visible[item];
    const int* thresholds = model_.thresholds(group, variable);
    const int first = first_line(model_.paths, item);
    const int last = variable.categories - 1;
    for_strips(team, nodes_, [&](auto strip) {
      const Wide shift = steepness(item) * strip.load(places());
      NormalSplit<Wide> low{Wide(0.0), Wide(1.0), Wide(0.0)};
      for (int k = 0; k < last; ++k) {
        const NormalSplit<Wide> high =
            split_normal(within_reach(height(item, values[thresholds[k]]) - shift));
        strip.store(chances()[first + k], mass_between(low, high) + kLeastChance);
        strip.store(densities()[first + k], high.density);
        low = high;
      }
      strip.store(chances()[first + last], low.above + kLeastChance);
    });
  }

  template <class Team>
  CALIBRANT_INLINE void share_out(const Team& team, const double* lines, double scale) const {
    using Strip = StripOf<Team>;
    for_each(team, nodes_ / (kTogether * Strip::kWidth), [&](int block) {
      const Strip one{block * kTogether * Strip::kWidth};
      const Strip other{one.index + Strip::kWidth};
      const auto left = scale * one.load(joint());
      const auto right = scale * other.load(joint());
      for (int item = 0; item < items_; ++item) {
        const int at = static_cast<int>(lines[item]);
        if (at < 0) continue;
        double* mass = masses()[at];
        one.store(mass, one.load(mass) + left);
        other.store(mass, other.load(mass) + right);
      }
    });
  }

  template <class Team>
  CALIBRANT_INLINE void differentiate_item(const Team& team, int group, int item, const double* values,
                                           double* slopes) const {
    using Wide = WideOf<Team>;
    const VisibleVariable& variable = model_.paths.visible[item];
    const int first = first_line(model_.paths, item);
    for_strips(team, nodes_, [&](auto strip) {
      for (int line = first; line < first + variable.categories; ++line) {
        strip.store(masses()[line], strip.load(masses()[line]) / strip.load(chances()[line]));
      }
    });
    const double precision = precisions()[item];
    double level = 0;
    double stretch = 0;
    Wide tilts(0.0);
    for (int k = 0; k + 1 < variable.categories; ++k) {
      const double pull = sum_strips(team, nodes_, [&](auto strip) {
        const Wide at_node = strip.load(densities()[first + k]) *
                             (strip.load(masses()[first + k]) - strip.load(masses()[first + k + 1]));
        tilts += at_node * strip.load(places());
        return at_node;
      });
      const int cell = model_.thresholds(group, variable)[k];
      once(team, [&] { slopes[cell] = pull * precision; });
      level += pull;
      stretch += pull * height(item, values[cell]);
    }
    const double tilt = team.total(tilts);
    once(team, [&] {
      mean_slopes()[item] = -level * precision;
      tilt_slopes()[item] = -tilt * precision;
      variance_slopes()[item] = -0.5 * square(precision) * (stretch - tilt * steepness(item));
    });
  }

  template <class Team>
  CALIBRANT_INLINE void differentiate(const Team& team, int group, const double* values,
                                      double* slopes) const {
    for (int item = 0; item < items_; ++item) differentiate_item(team, group, item, values, slopes);
    const SemPart& part = model_.part(group);
    const Span<Link> links = model_.paths.links;
    once(team, [&] {
      for (const Link& link : part.leaf_paths.of(links)) {
        slopes[link.cell] = tilt_slopes()[link.to] * factor_sd_ + mean_slopes()[link.to] * factor_mean_;
      }
      for (const Link& link : part.leaf_shifts.of(links)) slopes[link.cell] = mean_slopes()[link.to];
      for (const Link& link : part.leaf_moments.of(links)) slopes[link.cell] = variance_slopes()[link.to];
      for (const Link& link : part.drives.of(links)) {
        const double* by_item = link.from == 0 ? mean_slopes() : tilt_slopes();
        slopes[link.cell] =
            inner(paths_.reach()[0], by_item, items_) * (link.from == 0 ? 1 : 0.5 / factor_sd_);
      }
    });
  }

  const SemDescription& model_;
  int items_;
  int lines_;
  PathModel<double> paths_;
  Matrix<double> item_numbers_;
  double* memory_;
  double* totals_;
  int nodes_ = 0;
  double factor_mean_ = 0;
  double factor_sd_ = 0;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
