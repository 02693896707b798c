// Rough means and covariances of one group's responses and covariates on one level. A missing cell is passed
// over, and an ordinal one stands at the mean of its stretch of a standard normal.
#pragma once

#include "kernels/core/standard_normal.hpp"
#include "kernels/models/model.hpp"
#include "kernels/models/sem/normal/records.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Variables are numbered first, then columns. What was not measured has variance zero.
class RoughMoments {
 public:
  CALIBRANT_HD RoughMoments(Arena& arena, const SemDescription& model)
      : model_(model),
        size_(model.paths.variables + model.paths.columns),
        covariance_(take_matrix<double>(arena, size_, size_)),
        means_(arena.take<double>(size_)),
        unexplained_(arena.take<double>(size_)),
        cuts_(arena.take<double>(model.paths.group_thresholds)),
        scores_(take_matrix<double>(arena, model.paths.width(), model.shape.rows)),
        products_(take_matrix<double>(arena, model.paths.width(), model.paths.width())),
        pivots_(arena.take_padded<double>(size_)) {}

  [[nodiscard]] CALIBRANT_INLINE int size() const { return size_; }
  [[nodiscard]] CALIBRANT_INLINE double count() const { return count_; }
  [[nodiscard]] CALIBRANT_INLINE Matrix<double> covariance() const { return covariance_; }
  [[nodiscard]] CALIBRANT_INLINE double* means() const { return means_; }
  // The variance that the other responses leave.
  [[nodiscard]] CALIBRANT_INLINE double* unexplained() const { return unexplained_; }
  // The thresholds of a standard normal that would give the categories' shares.
  [[nodiscard]] CALIBRANT_INLINE const double* cuts(const VisibleVariable& variable) const {
    return cuts_ + variable.first_threshold;
  }

  // False if rounding has wiped out the noise in the data.
  template <class Team>
  CALIBRANT_OUTLINE bool measure(const Team& team, Responses responses, const SemGroup& group, int level) {
    const GroupData data{model_, responses};
    const int width = model_.paths.width();
    const int rows = level == 0 ? group.members.count : group.clusters.count;
    count_ = larger(rows - (level == 0 ? group.clusters.count : 0), 1);
    set_zero(team, covariance_, size_, size_);
    for_each(team, size_, [&](int place) { means_[place] = 0; });
    for_each(team, width, [&](int term) {
      gather(data, group, level, term);
      if (term < visible() && model_.paths.visible[term].categories > 0) score_categories(term, rows);
      centre(term, rows);
    });
    cross_products(team, scores_, width, rows, products_);
    for_each(team, width, [&](int i) {
      for (int j = 0; j < i; ++j) set_covariance(i, j);
    });
    return find_unexplained(team);
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE int visible() const { return model_.paths.visible.count(); }
  [[nodiscard]] CALIBRANT_INLINE int place_of(int term) const {
    return term < visible() ? term : term - visible() + model_.paths.variables;
  }
  [[nodiscard]] CALIBRANT_INLINE double variance(int term) const {
    return covariance_[place_of(term)][place_of(term)];
  }
  [[nodiscard]] CALIBRANT_INLINE bool is_exact() const {
    return !model_.rows.has_missing && model_.paths.group_thresholds == 0;
  }

  CALIBRANT_HD void gather(const GroupData& data, const SemGroup& group, int level, int term) const {
    double* scores = scores_[term];
    const bool measured = term < visible() ? model_.paths.visible[term].response >= 0 &&
                                                 (level == 1 || term < model_.paths.within)
                                           : term - visible() <= model_.paths.covariates;
    const int first = group.members.first;
    for (int row = 0; row < group.members.count; ++row)
      scores[row] = measured ? data(first + row, term) : kNaN;
    for (int index = 0; index < group.clusters.count; ++index) {
      const Range members = group.clusters.of(model_.rows.clusters)[index].members;
      double* rows = scores + (members.first - first);
      const double mean = mean_of_seen(rows, members.count);
      if (level == 1) scores[index] = mean;
      for (int row = 0; row < members.count && level == 0; ++row) rows[row] -= mean;
    }
  }

  CALIBRANT_HD static double count_seen(const double* scores, int rows) {
    return series(0, rows, [&](int row) { return is_gap(scores[row]) ? 0.0 : 1.0; });
  }
  CALIBRANT_HD static double mean_of_seen(const double* scores, int rows) {
    return series(0, rows, [&](int row) { return is_gap(scores[row]) ? 0.0 : scores[row]; }) /
           count_seen(scores, rows);
  }

  CALIBRANT_HD void score_categories(int term, int rows) const {
    const VisibleVariable& variable = model_.paths.visible[term];
    double* scores = scores_[term];
    double* cuts = cuts_ + variable.first_threshold;
    // Half a row in every category keeps the cuts apart.
    const double total = count_seen(scores, rows) + 0.5 * variable.categories;
    double below = 0;
    for (int k = 0; k + 1 < variable.categories; ++k) {
      below += 0.5 + series(0, rows, [&](int row) { return scores[row] == k ? 1.0 : 0.0; });
      cuts[k] = normal_quantile(below / total, 1 - below / total).value;
    }
    // Scores are set aside below zero, where they cannot pass for categories.
    NormalSplit<double> low{0, 1, 0};
    for (int k = 0; k < variable.categories; ++k) {
      const NormalSplit<double> high =
          k + 1 < variable.categories ? split_normal(cuts[k]) : NormalSplit<double>{1, 0, 0};
      const double score = (low.density - high.density) / mass_between(low, high) - kFarthestNormal;
      for (int row = 0; row < rows; ++row) scores[row] = scores[row] == k ? score : scores[row];
      low = high;
    }
  }

  // Sets the mean and variance, and scales the scores so that their products estimate covariances.
  CALIBRANT_HD void centre(int term, int rows) const {
    double* scores = scores_[term];
    const double seen = count_seen(scores, rows);
    const double mean = seen > 0 ? mean_of_seen(scores, rows) : 0;
    for (int row = 0; row < rows; ++row) scores[row] = is_gap(scores[row]) ? 0 : scores[row] - mean;
    const double weight = seen > 0 ? rows / seen : 0;
    const double spread = weight * series(0, rows, [&](int row) { return square(scores[row]); }) / count_;
    const bool ordinal = term < visible() && model_.paths.visible[term].categories > 0;
    const double scale = ordinal ? weight / larger(spread, 0.2) : weight;
    for (int row = 0; row < rows; ++row) scores[row] *= scale;
    means_[place_of(term)] = ordinal ? 0 : mean;
    covariance_[place_of(term)][place_of(term)] = ordinal ? 1 : spread;
  }

  CALIBRANT_HD void set_covariance(int i, int j) const {
    const double limit = (is_exact() ? 1 : 0.98) * sqrt(variance(i) * variance(j));
    covariance_[place_of(i)][place_of(j)] = covariance_[place_of(j)][place_of(i)] =
        larger(smaller(products_[i][j] / count_, limit), -limit);
  }

  template <class Team>
  CALIBRANT_HD bool find_unexplained(const Team& team) const {
    for_each(team, visible(), [&](int i) {
      for (int j = 0; j < i; ++j) products_[i][j] = covariance_[i][j];
      products_[i][i] = variance(i) > 0 ? variance(i) : 1;
    });
    invert(team, products_, visible(), pivots_);
    const double blurred = sum(team, visible(), [&](int i) {
      const bool trusted = products_[i][i] > 0 && count_ > 2 * visible() && variance(i) > 0;
      unexplained_[i] = trusted ? 1 / products_[i][i] : variance(i);
      // A covariance matrix holds squares, and so half the digits.
      const double floor = kFinestNoise * (variance(i) + kFinestNoise * square(means_[i]));
      const bool absent = model_.paths.visible[i].response < 0 || i >= model_.paths.within;
      return absent || (variance(i) > 0 && products_[i][i] * floor < 1) ? 0.0 : 1.0;
    });
    return blurred == 0 || !is_exact() || count_ <= visible() + 1;
  }

  const SemDescription& model_;
  int size_;
  double count_ = 1;
  Matrix<double> covariance_;
  double* means_;
  double* unexplained_;
  double* cuts_;
  Matrix<double> scores_;
  Matrix<double> products_;
  double* pivots_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
