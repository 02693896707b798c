#include "host/diagnostics/rank_model.hpp"

#include <algorithm>
#include <cmath>

#include "host/support/normal.hpp"

namespace calibrant {
namespace {

constexpr int kScores = 201;
constexpr double kScoreStep = 0.05;
constexpr int kMostDraws = 400;  // more would change little, and need a finer grid of scores

double score_at(double place) { return (place - (kScores - 1) / 2.0) * kScoreStep; }

// Each rank is spread evenly over its share of the unit interval, as the engine spreads it.
BinProbabilities bins_of_rank(int draws, double share_below) {
  BinProbabilities bins{};
  const int ranks = draws + 1;
  double log_mass = binomial_log_mass(0, draws, share_below);
  for (int rank = 0; rank < ranks; ++rank) {
    const double mass = std::exp(log_mass);
    for (int bin = rank * kRankBins / ranks; bin * ranks < (rank + 1) * kRankBins; ++bin) {
      const int overlap =
          std::min((rank + 1) * kRankBins, (bin + 1) * ranks) - std::max(rank * kRankBins, bin * ranks);
      bins[bin] += mass * overlap / kRankBins;
    }
    log_mass += std::log((draws - rank) * share_below / ((rank + 1) * (1 - share_below)));
  }
  return bins;
}

struct Spread {
  double mean = 0;
  double sd = 0;
};

template <class Weight>
Spread spread_of(const BinProbabilities& scores, const std::array<Weight, kRankBins>& weights) {
  double total = 0;
  double sum = 0;
  double squares = 0;
  for (int bin = 0; bin < kRankBins; ++bin) {
    const auto weight = static_cast<double>(weights[bin]);
    total += weight;
    sum += weight * scores[bin];
    squares += weight * scores[bin] * scores[bin];
  }
  const double mean = sum / total;
  return {.mean = mean, .sd = std::sqrt(std::max(squares / total - mean * mean, 1e-6))};
}

}  // namespace

RankModel::RankModel(int draws) {
  for (int place = 0; place < kScores; ++place) {
    bins_by_score_.push_back(bins_of_rank(std::clamp(draws, 1, kMostDraws), normal_cdf(score_at(place))));
  }
  for (int bin = 0; bin < kRankBins; ++bin) probits_[bin] = probit((bin + 0.5) / kRankBins);
}

BinProbabilities RankModel::probabilities(Distortion distortion) const {
  BinProbabilities bins{};
  double below = 0;
  for (int place = 0; place < kScores; ++place) {
    const double up_to =
        place == kScores - 1 ? 1 : normal_cdf(distortion.shift + distortion.width * score_at(place + 0.5));
    for (int bin = 0; bin < kRankBins; ++bin) bins[bin] += (up_to - below) * bins_by_score_[place][bin];
    below = up_to;
  }
  return bins;
}

Distortion RankModel::estimate(const RankHistogram& histogram) const {
  const Spread observed = spread_of(probits_, histogram);
  Spread score = observed;  // of the truth among the draws
  Distortion distortion;
  for (int step = 0; step < 100; ++step) {
    distortion = {.shift = -score.mean / score.sd, .width = 1 / score.sd};
    const Spread expected = spread_of(probits_, probabilities(distortion));
    const double gap = observed.mean - expected.mean;
    const double ratio = observed.sd / expected.sd;
    if (std::abs(gap) + std::abs(ratio - 1) < 1e-4) break;
    score = {.mean = score.mean + gap * std::max(1.0, score.sd),
             .sd = std::clamp(score.sd * ratio, 0.05, 20.0)};
  }
  return distortion;
}

}  // namespace calibrant
