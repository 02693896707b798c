// Rank-normalised split R-hat and effective sample sizes (Vehtari et al. 2021), for one quantity.
#pragma once

#include "kernels/core/matrix.hpp"
#include "kernels/reduce/sort.hpp"
#include "kernels/tasks/records.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Runs on one thread; `Solo` only says how wide its strips are.
template <class Solo>
class ConvergenceMeter {
 public:
  static constexpr int kMinDraws = 8;

  // `scores` is normal_scores(split_draws(chains, draws)).
  CALIBRANT_HD ConvergenceMeter(Arena& arena, int chains, int draws, Span<double> scores)
      : halves_(2 * chains),
        length_(draws / 2),
        draws_(draws),
        count_(split_draws(chains, draws)),
        scores_(scores),
        sorter_(arena, count_),
        values_(arena.take<double>(count_)),
        sorted_(arena.take<double>(count_)),
        distances_(arena.take<double>(count_)),
        mapped_(arena.take<double>(count_)),
        order_(arena.take<int>(count_)),
        folded_order_(arena.take<int>(count_)),
        series_(take_matrix<double>(arena, halves_, length_ + kPadding)) {}

  // `draws` holds the chains one after another. Leaves `ess_mean` to `ess_of_mean`.
  CALIBRANT_OUTLINE Convergence measure(const double* draws) const {
    if (draws_ < kMinDraws) return {};
    for (int half = 0; half < halves_; ++half) {
      const double* from = draws + offset(half / 2, draws_) + (half % 2 == 0 ? 0 : draws_ - length_);
      for (int i = 0; i < length_; ++i) values_[offset(half, length_) + i] = from[i];
    }
    if (!all_finite(Solo{}, values_, count_)) return {};
    sorter_.sort(values_, order_);
    for (int rank = 0; rank < count_; ++rank) sorted_[rank] = values_[order_[rank]];
    if (sorted_[0] == sorted_[count_ - 1]) return {};

    Convergence result;
    score(order_, sorted_);
    const Spread bulk = centre([&](int place) { return mapped_[place]; });
    result.ess_bulk = ess(bulk);

    fold(quantile(0.5));
    score(folded_order_, distances_);
    result.rhat = larger(rhat(centre([&](int place) { return mapped_[place]; })), rhat(bulk));

    const double lower = ess_of_share_below(quantile(0.05));
    const double upper = ess_of_share_below(quantile(0.95));
    result.ess_tail = isfinite(lower) ? smaller(upper, lower) : upper;
    return result;
  }

  // Of the draws last measured.
  [[nodiscard]] CALIBRANT_HD double ess_of_mean() const {
    return ess(centre([&](int place) { return values_[place]; }));
  }

 private:
  struct Spread {
    double within;  // the mean variance of a half chain
    double pooled;  // with the variance between them
  };

  [[nodiscard]] CALIBRANT_HD double quantile(double share) const {
    const double place = share * (count_ - 1);
    const int below = static_cast<int>(place);
    const double low = sorted_[below];
    return low + (place - below) * (sorted_[below + 1] - low);
  }

  // Orders the draws by their distance from the median. Each step waits for the last, so two walks go at
  // once: outwards from the median, and inwards from the extremes.
  CALIBRANT_HD void fold(double median) const {
    const double* sorted = sorted_;
    const int half = count_ / 2;
    int down = half - 1;
    int up = half;
    int low = 0;
    int high = count_ - 1;
    for (int rank = 0; rank < half; ++rank) {
      const int downwards = static_cast<int>(median - sorted[down] <= sorted[up] - median);
      folded_order_[rank] = up - downwards * (up - down);
      down -= downwards;
      up += 1 - downwards;
      const int upwards = static_cast<int>(median - sorted[low] > sorted[high] - median);
      folded_order_[count_ - 1 - rank] = high - upwards * (high - low);
      low += upwards;
      high -= 1 - upwards;
    }
    for (int rank = 0; rank < count_; ++rank) {
      distances_[rank] = abs(sorted[folded_order_[rank]] - median);
      folded_order_[rank] = order_[folded_order_[rank]];
    }
  }

  // Gives each draw the normal score of its rank among the ordered `keys`, with ties sharing their mean rank.
  CALIBRANT_HD void score(const int* order, const double* keys) const {
    for (int first = 0; first < count_;) {
      int last = first;
      mapped_[order[first]] = scores_[2 * first];
      while (last + 1 < count_ && keys[last + 1] == keys[first]) ++last;
      if (last > first) {
        for (int rank = first; rank <= last; ++rank) mapped_[order[rank]] = scores_[first + last];
      }
      first = last + 1;
    }
  }

  // Fills `series_` with each half chain less its mean. The zeros after it end every lagged product.
  template <class Value>
  CALIBRANT_HD Spread centre(Value value) const {
    double mean_of_means = 0;
    double between = 0;
    for (int half = 0; half < halves_; ++half) {
      double* row = series_[half];
      const int first = half * length_;
      for (int i = 0; i < length_; ++i) row[i] = value(first + i);
      for (int i = length_; i < series_.stride; ++i) row[i] = 0;
      const double mean = sum_strips(Solo{}, length_, [&](auto strip) { return strip.load(row); }) / length_;
      for (int i = 0; i < length_; ++i) row[i] -= mean;
      const double step = mean - mean_of_means;
      mean_of_means += step / (half + 1);
      between += step * (mean - mean_of_means);
    }
    const double variance = autocovariance(0);
    return {variance * length_ / (length_ - 1), variance + between / (halves_ - 1)};
  }

  [[nodiscard]] CALIBRANT_HD double autocovariance(int lag) const {
    double products = 0;
    for (int half = 0; half < halves_; ++half) {
      products += dot(Solo{}, series_[half], series_[half] + lag, length_ - lag);
    }
    return products / count_;
  }

  CALIBRANT_HD static double rhat(Spread spread) { return sqrt(spread.pooled / spread.within); }

  // Sums the autocorrelations by Geyer's initial monotone sequence.
  [[nodiscard]] CALIBRANT_OUTLINE double ess(Spread spread) const {
    if (!(spread.pooled > 0)) return kNaN;
    const auto correlation = [&](int lag) {
      return 1 - (spread.within - autocovariance(lag)) / spread.pooled;
    };
    double time = -1;
    double even = 1;
    double pair = even + correlation(1);
    double ceiling = pair;
    for (int lag = 0; lag < length_ - 5 && pair > 0;) {
      ceiling = smaller(ceiling, pair);
      time += 2 * ceiling;
      lag += 2;
      even = correlation(lag);
      pair = even + correlation(lag + 1);
    }
    time += larger(even, 0.0);
    return count_ / larger(time, 1 / std::log10(static_cast<double>(count_)));
  }

  [[nodiscard]] CALIBRANT_HD double ess_of_share_below(double limit) const {
    return ess(centre([&](int place) { return values_[place] <= limit ? 1.0 : 0.0; }));
  }

  int halves_;
  int length_;
  int draws_;
  int count_;
  Span<double> scores_;
  DrawSorter sorter_;
  double* values_;
  double* sorted_;
  double* distances_;  // from the median, in order
  double* mapped_;
  int* order_;
  int* folded_order_;
  Matrix<double> series_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
