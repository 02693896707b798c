#include "host/model/analysis/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>
#include <tuple>
#include <unordered_map>

#include "host/data/cells.hpp"
#include "host/model/analysis/row_block.hpp"
#include "host/support/parallel.hpp"

namespace calibrant {
namespace {

// A block keeps every draw of its rows, for their quantiles, and is large enough to repay a factorisation.
constexpr std::size_t kBlockRows = 256;

using Units = std::vector<std::vector<int>>;

std::vector<int> row_patterns(const SemSpec& spec) {
  std::unordered_map<std::string, int> numbers;
  std::vector<int> patterns(spec.rows);
  std::string gaps(spec.responses.size(), ' ');
  for (int row = 0; row < spec.rows; ++row) {
    for (int response = 0; response < spec.first_factor(); ++response)
      gaps[response] = std::isnan(column_of(spec, response)[row]) ? '?' : ' ';
    patterns[row] = numbers.try_emplace(gaps, static_cast<int>(numbers.size())).first->second;
  }
  return patterns;
}

// Clusters or single rows, with those that can share a factorisation next to each other.
std::vector<Units> blocks_of(const SemSpec& spec, std::span<const int> patterns) {
  Units units = cluster_members(spec);
  for (int row = 0; spec.levels() == 1 && row < spec.rows; ++row) units.push_back({row});
  std::ranges::stable_sort(units, {}, [&](const std::vector<int>& rows) {
    return std::tuple(group_of(spec, rows.front()), rows.size(), patterns[rows.front()]);
  });
  std::vector<Units> blocks;
  std::size_t rows = kBlockRows;
  for (std::vector<int>& unit : units) {
    if (rows >= kBlockRows || group_of(spec, unit.front()) != group_of(spec, blocks.back()[0][0])) {
      blocks.emplace_back();
      rows = 0;
    }
    rows += unit.size();
    blocks.back().push_back(std::move(unit));
  }
  return blocks;
}

}  // namespace

void average_codes(PredictedVariable& variable) {
  std::vector<double> numbers(variable.codes.size());
  std::ranges::transform(variable.codes, numbers.begin(), [](const std::string& code) {
    return parse_cell_number(code).value_or(kernels::kNaN);
  });
  for (Prediction& prediction : variable.predictions) {
    prediction.mean = dot(prediction.shares, numbers);
    double variance = 0;
    for (std::size_t code = 0; code < numbers.size(); ++code)
      variance += prediction.shares[code] * std::pow(numbers[code] - prediction.mean, 2);
    prediction.sd = std::sqrt(variance);
  }
}

std::vector<int> evenly_spaced(int count, int total) {
  std::vector<int> indices(count);
  for (int index = 0; index < count; ++index)
    indices[index] = static_cast<int>((index + 0.5) * total / count);
  return indices;
}

Predictions predict(const SemSpec& spec, const Dense& draws, const PredictionRequest& request) {
  const std::vector<int> patterns = row_patterns(spec);
  const std::vector<Units> blocks = blocks_of(spec, patterns);
  const std::vector<int> imputed = evenly_spaced(request.imputations, draws.rows());
  Predictions predictions;
  std::mutex mutex;
  std::int64_t done = 0;
  parallel_for(blocks.size(), request.threads, [&](std::size_t index) {
    Noise noise(request.seed, index);
    RowBlock block(spec, blocks[index], patterns, draws.rows());
    for (int draw = 0; draw < draws.rows(); ++draw) block.add_draw(draws.row(draw), noise);
    std::vector<Prediction> of_rows = block.row_predictions(imputed);
    std::vector<Prediction> of_clusters = block.cluster_predictions();
    const std::scoped_lock lock(mutex);
    for (Prediction& prediction : of_rows)
      (prediction.variable < spec.first_factor() ? predictions.missing : predictions.scores)
          .push_back(std::move(prediction));
    std::ranges::move(of_clusters, std::back_inserter(predictions.cluster_scores));
    if (request.progress) request.progress(++done, std::ssize(blocks));
  });
  for (auto* found : {&predictions.scores, &predictions.cluster_scores, &predictions.missing})
    std::ranges::sort(*found, {}, [](const Prediction& prediction) {
      return std::pair(prediction.unit, prediction.variable);
    });
  return predictions;
}

}  // namespace calibrant
