// Walks a run of rows through the visible variables, each normal given those before it.
//
// An observed cell contributes its density. A missing cell or a factor takes its standardised residual from a
// coordinate. An ordinal cell contributes the chance of its category, and its coordinate picks a quantile
// within it (Geweke, Hajivassiliou and Keane). The coordinates are thus standard normal but for what later
// variables tell about them, and they hardly depend on the parameters.
#pragma once

#include "kernels/core/products.hpp"
#include "kernels/core/standard_normal.hpp"
#include "kernels/models/sem/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

inline constexpr int kRowsInRun = 192;  // so that its arrays stay in cache

struct RowRun {
  int group;
  int count;    // padded; a padding row has no observed cell
  int present;  // the rows that are not padding
  int first_member;
  Matrix<const double> cells;        // by visible variable
  Matrix<const double> coordinates;  // by sampled variable
};

struct SequentialMoments {
  Matrix<double> root;  // the Cholesky factor of the covariance
  Matrix<double> means;
  const double* values;
};

class RowWalk {
 public:
  CALIBRANT_INLINE RowWalk(Arena& arena, const SemDescription& model)
      : model_(model),
        visible_(model.paths.visible.count()),
        residuals_(take_matrix<double>(arena, model.paths.width(), kRowsInRun)),
        terms_(take_matrix<double>(arena, model.paths.outputs(), kRowsInRun)),
        mean_slopes_(take_matrix<double>(arena, model.paths.outputs(), kRowsInRun)),
        term_slopes_(take_matrix<double>(arena, model.paths.width(), kRowsInRun)),
        kept_(take_matrix<double>(arena, kKept * visible_, kRowsInRun)),
        spare_(take_matrix<double>(arena, 4, kRowsInRun)) {}

  // Each row's log weight, once it has walked.
  [[nodiscard]] CALIBRANT_INLINE double* log_weights() const { return spare_[0]; }
  // 1 in a row and 0 in the padding.
  [[nodiscard]] CALIBRANT_INLINE const double* present() const { return column(0); }
  [[nodiscard]] CALIBRANT_INLINE double* term_of(int output) const { return terms_[output]; }
  [[nodiscard]] CALIBRANT_INLINE double* mean_slopes(int output) const { return mean_slopes_[output]; }
  // Of a product.
  [[nodiscard]] CALIBRANT_INLINE double* operand(int index) const {
    return index < visible_ ? terms_[index] : residuals_[index];
  }

  // An output's mean, given the first `given` variables and the columns that are known by then.
  template <class Team>
  CALIBRANT_OUTLINE void predict(const Team& team, const RowRun& run, const SequentialMoments& at, int output,
                                 int given, double* out) const {
    combine(team, run.count, out, Weighted{at.root[output], 1, residuals_, given},
            Weighted{at.means.data + output, at.means.stride, residuals_.from_row(visible_),
                     known_columns(output)});
  }

  template <class Team>
  CALIBRANT_OUTLINE void forwards(const Team& team, const RowRun& run, const SequentialMoments& at) const {
    using Wide = WideOf<Team>;
    const SemPaths& paths = model_.paths;
    for_each(team, run.count, [&](int row) { column(0)[row] = row < run.present ? 1 : 0; });
    for_strips(team, run.count, [&](auto rows) {
      rows.store(spare_[0], Wide(0.0));
      rows.store(chances(), Wide(1.0));
      for (int index = 0; index < paths.covariates; ++index) {
        rows.store(column(1 + index), rows.load(model_.rows.covariate(index) + run.first_member));
      }
    });
    int known = 1 + paths.covariates;
    for (int v = 0; v < paths.walked; ++v) {
      for (; known < known_columns(v); ++known) {
        for_strips(team, run.count, [&](auto rows) {
          rows.store(column(known),
                     rows.load(operand(product(known).first)) * rows.load(operand(product(known).second)));
        });
      }
      predict(team, run, at, v, v, terms_[v]);
      if (paths.visible[v].categories > 0) {
        step_ordinal(team, run, at, v);
      } else {
        step_continuous(team, run, at, v);
      }
    }
    if (paths.group_thresholds > 0) for_strips(team, run.count, [&](auto rows) { take_logarithm(rows); });
  }

  // Adds the derivatives of the log weights last found to `slopes`, whose `values` are the cells', and sets
  // those in the coordinates, with their standard normal prior's.
  template <class Team>
  CALIBRANT_OUTLINE void backwards(const Team& team, const RowRun& run, const SequentialMoments& at,
                                   const SequentialMoments& slopes, double* cell_slopes,
                                   Matrix<double> gradient) const {
    const SemPaths& paths = model_.paths;
    if (has_walked_products()) set_zero(team, term_slopes_, paths.width(), run.count);
    for (int v = paths.outputs() - 1; v >= 0; --v) {
      if (v < paths.walked) {
        combine(team, run.count, spare_[1],
                Weighted{at.root[v + 1] + v, at.root.stride, mean_slopes_.from_row(v + 1),
                         paths.outputs() - v - 1});
        const double scale_slope = undo_step(team, run, at, v, cell_slopes, gradient);
        once(team, [&] { slopes.root[v][v] += scale_slope; });
      }
      undo_prediction(team, run, v, slopes);
      for (int known = known_columns(v); v > 0 && known > known_columns(v - 1); --known) {
        undo_product(team, run, at, known - 1);
      }
    }
  }

 private:
  static constexpr double kLeastProduct = 1e-80;  // which no chance within reach takes to zero

  // What an ordinal cell keeps for the way back.
  enum Kept : std::uint8_t { kLow, kHigh, kLowHazard, kHighHazard, kShare, kShareSlope, kStretch, kKept };

  [[nodiscard]] CALIBRANT_INLINE double* kept(int v, Kept what) const { return kept_[v * kKept + what]; }
  // The product of the ordinal cells' chances that are not yet in the log weight.
  [[nodiscard]] CALIBRANT_INLINE double* chances() const { return spare_[3]; }
  [[nodiscard]] CALIBRANT_INLINE double* column(int index) const { return residuals_[visible_ + index]; }
  [[nodiscard]] CALIBRANT_INLINE bool has_walked_products() const {
    return known_columns(visible_ - 1) > 1 + model_.paths.covariates;
  }
  [[nodiscard]] CALIBRANT_INLINE int known_columns(int output) const {
    if (output >= visible_) return 0;
    int known = 1 + model_.paths.covariates;
    while (known < model_.paths.columns && product(known).known_before <= output) ++known;
    return known;
  }
  [[nodiscard]] CALIBRANT_INLINE const Product& product(int of_column) const {
    return model_.paths.products[of_column - 1 - model_.paths.covariates];
  }

  // Some rows of a matrix, whose weights lie `step` apart.
  struct Weighted {
    const double* weights;
    int step;
    Matrix<double> rows;
    int count;
  };

  // Writes the sum of the parts' weighted rows. Several strips go together, so that their additions overlap.
  template <class Team, class... Parts>
  CALIBRANT_INLINE static void combine(const Team& team, int count, double* out, const Parts&... parts) {
    using Strip = StripOf<Team>;
    constexpr int kMany = Strip::kWidth > 1 ? 6 : 2;
    const int batches = count / (kMany * Strip::kWidth);
    for_each(team, batches, [&](int batch) { combine_strips<Strip, kMany>(batch * kMany, out, parts...); });
    if constexpr (kMany > 2) {
      for_each(team, (count / Strip::kWidth - batches * kMany) / 2,
               [&](int pair) { combine_strips<Strip, 2>(batches * kMany + 2 * pair, out, parts...); });
    }
  }

  template <class Strip, int Strips, class... Parts>
  CALIBRANT_INLINE static void combine_strips(int first, double* out, const Parts&... parts) {
    const int start = first * Strip::kWidth;
    auto sums = zero_terms<Strips, typename Strip::Value>();
    const auto add = [&](const Weighted& part) {
      const double* weight = part.weights;
      for (int k = 0; k < part.count; ++k, weight += part.step) {
        for (int s = 0; s < Strips; ++s)
          sums[s] += *weight * Strip{s * Strip::kWidth}.load(part.rows[k] + start);
      }
    };
    (add(parts), ...);
    for (int s = 0; s < Strips; ++s) Strip{s * Strip::kWidth}.store(out + start, sums[s]);
  }

  template <class Strip>
  [[nodiscard]] CALIBRANT_INLINE auto coordinate(const RowRun& run, int v, Strip rows) const {
    const int sampled = model_.paths.visible[v].sampled;
    return sampled < 0 ? typename Strip::Value(0.0) : rows.load(run.coordinates[sampled]);
  }

  template <class Strip>
  CALIBRANT_INLINE void take_logarithm(Strip rows) const {
    rows.store(spare_[0], rows.load(spare_[0]) + log(rows.load(chances())));
    rows.store(chances(), typename Strip::Value(1.0));
  }

  template <class Team>
  CALIBRANT_INLINE void step_continuous(const Team& team, const RowRun& run, const SequentialMoments& at,
                                        int v) const {
    using Wide = WideOf<Team>;
    const double scale = at.root[v][v];
    const double precision = 1 / scale;
    const double peak = -0.5 * kLogTwoPi - log(scale);
    for_strips(team, run.count, [&](auto rows) {
      const Wide cell = rows.load(run.cells[v]);
      const Wide mean = rows.load(terms_[v]);
      const auto seen = abs(cell) <= Wide(kInfinity);
      const Wide residual = select(seen, (cell - mean) * precision, coordinate(run, v, rows));
      rows.store(residuals_[v], residual);
      rows.store(terms_[v], mean + scale * residual);
      rows.store(spare_[0], rows.load(spare_[0]) + select(seen, peak - 0.5 * residual * residual, Wide(0.0)));
    });
  }

  // Several short loops let the processor overlap their slow functions.
  template <class Team>
  CALIBRANT_OUTLINE void step_ordinal(const Team& team, const RowRun& run, const SequentialMoments& at,
                                      int v) const {
    using Wide = WideOf<Team>;
    const VisibleVariable& variable = model_.paths.visible[v];
    const int* thresholds = model_.thresholds(run.group, variable);
    const double scale = at.root[v][v];
    const double precision = 1 / scale;
    for_strips(team, run.count, [&](auto rows) {
      const Wide category = rows.load(run.cells[v]);
      Wide lower(-kInfinity);
      Wide upper(kInfinity);
      for (int k = 0; k + 1 < variable.categories; ++k) {
        const Wide threshold(at.values[thresholds[k]]);
        upper = select(category == Wide(k), threshold, upper);
        lower = select(category == Wide(k + 1), threshold, lower);
      }
      rows.store(kept(v, kLow), within_reach((lower - rows.load(terms_[v])) * precision));
      rows.store(kept(v, kHigh), within_reach((upper - rows.load(terms_[v])) * precision));
    });
    for_strips(team, run.count, [&](auto rows) {
      const NormalSplit<Wide> low = split_normal(rows.load(kept(v, kLow)));
      const NormalSplit<Wide> high = split_normal(rows.load(kept(v, kHigh)));
      const Wide chance = mass_between(low, high);
      const Wide reciprocal = 1.0 / chance;
      rows.store(kept(v, kLowHazard), low.density * reciprocal);
      rows.store(kept(v, kHighHazard), high.density * reciprocal);
      rows.store(kept(v, kStretch), chance);
      rows.store(spare_[1], low.below);
      rows.store(spare_[2], high.above);
    });
    for_strips(team, run.count, [&](auto rows) {
      const Wide chance = rows.load(kept(v, kStretch));
      rows.store(chances(), rows.load(chances()) * chance);
      if (any(rows.load(chances()) < Wide(kLeastProduct))) take_logarithm(rows);
      if (variable.sampled < 0) return;
      const NormalSplit<Wide> share = split_normal(within_reach(coordinate(run, v, rows)));
      rows.store(kept(v, kShare), share.below);
      rows.store(kept(v, kShareSlope), share.density);
      rows.store(spare_[1], rows.load(spare_[1]) + share.below * chance);
      rows.store(spare_[2], rows.load(spare_[2]) + share.above * chance);
    });
    if (variable.sampled < 0) return;
    for_strips(team, run.count, [&](auto rows) {
      const Sloped<Wide> residual = normal_quantile(rows.load(spare_[1]), rows.load(spare_[2]));
      rows.store(residuals_[v], residual.value);
      rows.store(terms_[v], rows.load(terms_[v]) + scale * residual.value);
      rows.store(kept(v, kStretch), rows.load(kept(v, kStretch)) * residual.slope);
    });
  }

  // From the derivative in the variable's residual, in `spare_[1]`. Returns the one in its scale.
  template <class Team>
  CALIBRANT_INLINE double undo_step(const Team& team, const RowRun& run, const SequentialMoments& at, int v,
                                    double* cell_slopes, Matrix<double> gradient) const {
    using Wide = WideOf<Team>;
    const VisibleVariable& variable = model_.paths.visible[v];
    const double scale = at.root[v][v];
    const double precision = 1 / scale;
    const bool multiplied = has_walked_products() && v + 1 < visible_;
    const double scale_slope = sum_strips(team, run.count, [&](auto rows) {
      const Wide zero(0.0);
      const Wide term_slope = multiplied ? rows.load(term_slopes_[v]) : zero;
      const Wide residual = multiplied || variable.categories == 0 ? rows.load(residuals_[v]) : zero;
      const Wide residual_slope = rows.load(spare_[1]) + scale * term_slope;
      Wide shift = zero;    // the derivative in a shift of the cell or its bounds, in standard units
      Wide stretch = zero;  // and in their stretch
      Wide pull = zero;     // and in the coordinate
      if (variable.categories == 0) {
        const auto seen = abs(rows.load(run.cells[v])) <= Wide(kInfinity);
        shift = select(seen, residual_slope - residual, zero);
        stretch = select(seen, shift * residual + 1.0, zero);
        pull = select(seen, zero, residual_slope);
      } else {
        const Wide carried = variable.sampled < 0 ? zero : residual_slope * rows.load(kept(v, kStretch));
        const Wide upwards = variable.sampled < 0 ? zero : carried * rows.load(kept(v, kShare));
        const Wide low = rows.load(kept(v, kLowHazard)) * (carried - upwards - 1.0);
        const Wide high = rows.load(kept(v, kHighHazard)) * (upwards + 1.0);
        rows.store(spare_[1], low);
        rows.store(spare_[2], high);
        shift = low + high;
        stretch = low * rows.load(kept(v, kLow)) + high * rows.load(kept(v, kHigh));
        if (variable.sampled >= 0) pull = carried * rows.load(kept(v, kShareSlope));
      }
      if (variable.sampled >= 0) rows.store(gradient[variable.sampled], pull - coordinate(run, v, rows));
      rows.store(mean_slopes_[v], term_slope - shift * precision);
      return term_slope * residual - stretch * precision;
    });
    for (int k = 0; k + 1 < variable.categories; ++k) {
      const double slope = sum_strips(team, run.count, [&](auto rows) {
        const Wide category = rows.load(run.cells[v]);
        return select(category == Wide(k), rows.load(spare_[2]),
                      select(category == Wide(k + 1), rows.load(spare_[1]), Wide(0.0)));
      });
      once(team, [&] { cell_slopes[model_.thresholds(run.group, variable)[k]] += slope * precision; });
    }
    return scale_slope;
  }

  // A pack's inner products go four at a time, to share their loads. Threads take one each.
  template <class Team>
  CALIBRANT_INLINE void undo_prediction(const Team& team, const RowRun& run, int output,
                                        const SequentialMoments& slopes) const {
    using Solo = Team::Solo;
    using Wide = WideOf<Solo>;
    constexpr int kTogether = StripOf<Solo>::kWidth > 1 ? 4 : 1;
    const int given = smaller(output, model_.paths.walked);
    const int count = given + known_columns(output);
    for_each(team, (count + kTogether - 1) / kTogether, [&](int batch) {
      const int first = batch * kTogether;
      std::array<const double*, kTogether> along{};
      auto sums = zero_terms<kTogether, Wide>();
      for (int k = 0; k < kTogether; ++k) {
        const int index = smaller(first + k, count - 1);
        along[k] = index < given ? residuals_[index] : column(index - given);
      }
      for_strips(Solo{}, run.count, [&](auto rows) {
        const Wide slope = rows.load(mean_slopes_[output]);
        for (int k = 0; k < kTogether; ++k) sums[k] += slope * rows.load(along[k]);
      });
      for (int k = 0; k < kTogether; ++k) {
        const int index = first + k;
        if (index >= count) break;
        (index < given ? slopes.root[output][index] : slopes.means[index - given][output]) +=
            Solo::total(sums[k]);
      }
    });
  }

  template <class Team>
  CALIBRANT_HD void undo_product(const Team& team, const RowRun& run, const SequentialMoments& at,
                                 int of_column) const {
    const Product& terms = product(of_column);
    for_strips(team, run.count, [&](auto rows) {
      auto slope = rows.load(term_slopes_[visible_ + of_column]);
      for (int v = terms.known_before; v < visible_; ++v)
        slope += at.means[of_column][v] * rows.load(mean_slopes_[v]);
      double* first = term_slopes_[terms.first];
      double* second = term_slopes_[terms.second];
      rows.store(first, rows.load(first) + slope * rows.load(operand(terms.second)));
      rows.store(second, rows.load(second) + slope * rows.load(operand(terms.first)));
    });
  }

  const SemDescription& model_;
  int visible_;
  Matrix<double> residuals_;  // standardised; then the columns
  Matrix<double> terms_;      // each variable's conditional mean, then its value
  Matrix<double> mean_slopes_;
  Matrix<double> term_slopes_;
  Matrix<double> kept_;
  Matrix<double> spare_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
