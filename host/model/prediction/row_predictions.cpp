#include "host/model/prediction/row_predictions.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "host/model/prediction/linear_predictors.hpp"
#include "host/model/prediction/response_draws.hpp"
#include "host/model/prediction/streams.hpp"
#include "host/model/prediction/summaries.hpp"
#include "host/support/parallel.hpp"

namespace calibrant {
namespace {

constexpr int kBlockRows = 64;

// Appends the response, after those that it has in mi().
void place_response(const RegressionSpec& spec, int response, std::vector<int>& order) {
  if (std::ranges::count(order, response) > 0) return;
  const auto place_sources = [&](const DistributionalParameter& parameter) {
    if (parameter.predictor < 0) return;
    for (const Coefficient& coefficient : spec.predictors[parameter.predictor].coefficients) {
      if (coefficient.imputed >= 0) place_response(spec, coefficient.imputed, order);
    }
  };
  for (const Component& component : spec.responses[response].components) {
    std::ranges::for_each(component.parameters, place_sources);
    place_sources(component.share);
  }
  order.push_back(response);
}

// One for each of its `imputed_names`.
std::vector<int> imputed_rows(const RegressionResponse& response) {
  std::vector<int> rows;
  for (int row = 0; rows.size() < response.imputed_names.size(); ++row) {
    if (std::isnan(response.values[row])) rows.push_back(row);
  }
  return rows;
}

class RowPredictor {
 public:
  RowPredictor(const RegressionSpec& rows, const Posterior& posterior, const LinearPredictors& predictors,
               std::uint64_t seed)
      : rows_(rows),
        posterior_(posterior),
        predictors_(predictors),
        seed_(seed),
        found_(rows.responses.size()) {
    for (int index = 0; index < std::ssize(rows.responses); ++index) {
      place_response(rows, index, order_);
      imputed_rows_.push_back(imputed_rows(rows.responses[index]));
      const int categories =
          responses_.emplace_back(rows.responses[index], index, posterior, seed).categories();
      found_[index].expected.resize(std::max(categories, 1));
      for (std::vector<Prediction>& list : found_[index].expected) list.resize(rows.rows);
      if (categories == 0 || !rows.responses[index].thresholds.empty())
        found_[index].predictive.resize(rows.rows);
    }
  }

  // Different blocks may run at once.
  void predict_block(int block) {
    Noise noise = noise_for(seed_, NoiseUse::rows, block);
    Dense sums;
    for (int row = block * kBlockRows; row < std::min(rows_.rows, (block + 1) * kBlockRows); ++row) {
      predictors_.evaluate(row, sums);
      for (const int response : order_) {
        if (responses_[response].categories() > 0) {
          predict_categories(response, row, sums);
        } else {
          predict_number(response, row, sums, noise);
        }
      }
    }
  }

  std::vector<ResponsePredictions> take() { return std::move(found_); }

 private:
  void predict_categories(int response, int row, const Dense& sums) {
    ResponsePredictions& found = found_[response];
    const Dense probabilities = responses_[response].probabilities(sums);
    std::vector<double> shares(probabilities.rows());
    for (int category = 0; category < probabilities.rows(); ++category) {
      found.expected[category][row] = summarise_prediction(row, probabilities.row(category));
      shares[category] = found.expected[category][row].mean;
    }
    if (!found.predictive.empty()) found.predictive[row] = summarise_shares(row, std::move(shares));
  }

  void predict_number(int response, int row, Dense& sums, Noise& noise) {
    ResponsePredictions& found = found_[response];
    ResponseOutcomes outcomes = responses_[response].outcomes(row, sums, noise);
    found.expected[0][row] = summarise_prediction(row, outcomes.expected);
    Prediction& predictive = found.predictive[row] = summarise_prediction(row, outcomes.simulated);
    predictive.mean = found.expected[0][row].mean;  // the same, with less Monte Carlo error
    if (responses_[response].discrete()) {
      for (double* count : {&predictive.q05, &predictive.q50, &predictive.q95}) *count = std::round(*count);
    }
    if (response != order_.back())
      predictors_.add_imputed(row, response, as_predictor(response, row, outcomes.simulated), sums);
  }

  // The observed value, or else the fit's imputations, or else the simulated ones.
  [[nodiscard]] std::span<const double> as_predictor(int index, int row, std::span<double> simulated) const {
    const RegressionResponse& response = rows_.responses[index];
    if (!std::isnan(response.values[row])) {
      std::ranges::fill(simulated, response.values[row]);
    } else if (const std::vector<int>& gaps = imputed_rows_[index]; !gaps.empty()) {
      return posterior_.at(response.imputed_names[std::ranges::lower_bound(gaps, row) - gaps.begin()]);
    }
    return simulated;
  }

  const RegressionSpec& rows_;
  const Posterior& posterior_;
  const LinearPredictors& predictors_;
  std::uint64_t seed_;
  std::vector<int> order_;
  std::vector<ResponseDraws> responses_;
  std::vector<std::vector<int>> imputed_rows_;
  std::vector<ResponsePredictions> found_;
};

}  // namespace

std::vector<ResponsePredictions> predict_rows(const RegressionSpec& fitted, const RegressionSpec& rows,
                                              const Posterior& posterior, GroupEffects effects,
                                              const PredictionRequest& request) {
  LinearPredictors predictors(rows, posterior, request.seed);
  if (effects == GroupEffects::included) {
    for (std::size_t term = 0; term < rows.terms.size(); ++term)
      predictors.include(rows.terms[term], static_cast<int>(fitted.terms[term].levels.size()));
  }
  RowPredictor predictor(rows, posterior, predictors, request.seed);
  const int blocks = (rows.rows + kBlockRows - 1) / kBlockRows;
  std::mutex mutex;
  std::int64_t done = 0;
  parallel_for(blocks, request.threads, [&](std::size_t block) {
    predictor.predict_block(static_cast<int>(block));
    const std::scoped_lock lock(mutex);
    if (request.progress) request.progress(++done, blocks);
  });
  return predictor.take();
}

std::vector<Prediction> imputed_cells(const RegressionResponse& response, const Posterior& posterior,
                                      int imputations) {
  const std::vector<int> kept = evenly_spaced(imputations, posterior.draws());
  std::vector<Prediction> cells;
  for (const int row : imputed_rows(response)) {
    const std::span<const double> draws = posterior.at(response.imputed_names[cells.size()]);
    Prediction& cell = cells.emplace_back(summarise_prediction(row, draws));
    for (const int draw : kept) cell.imputations.push_back(draws[draw]);
  }
  return cells;
}

}  // namespace calibrant
