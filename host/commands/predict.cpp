#include "host/commands/predict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "host/commands/predict_files.hpp"
#include "host/commands/predict_regression.hpp"
#include "host/commands/run.hpp"
#include "host/model/analysis/equations.hpp"
#include "host/support/error.hpp"

namespace calibrant {
namespace {

void check_request(const Model& model, const PredictOptions& options) {
  require_real_rows(model, "predict");
  validate(options.fit.sampler);
  require_between("--score-draws", options.draws, 20, 20'000);
  require_between(
      "--imputations", options.imputations, 0,
      std::min({kMostImputations, options.draws, options.fit.sampler.chains * options.fit.sampler.draws}));
}

void check_sem(const std::string& source, const SemSpec& spec, const PredictOptions& options) {
  if (!options.new_data.empty() || options.population) {
    throw InputError(
        fmt::format("{} is for a formula, not a sem.", options.population ? "--population" : "--new-data"));
  }
  if (std::ranges::any_of(spec.data, [](double cell) { return std::isnan(cell); })) return;
  if (spec.factors.empty())
    throw InputError(source +
                     ": the model has no factors and no missing cells, so there is nothing to predict.");
  if (options.imputations > 0)
    throw InputError(source +
                     ": no cell of the model's responses is missing, so --imputations has nothing to fill.");
}

Dense spaced_draws(const FitResult& fit, int count) {
  const int length = fit.sampler.draws;
  const std::size_t width = fit.chains.front().draws.size() / length;
  Dense draws(count, static_cast<int>(width) - kernels::kSamplerColumns);
  int next = 0;
  for (const int index : evenly_spaced(count, fit.sampler.chains * length)) {
    const auto draw = std::span(fit.chains[index / length].draws).subspan(index % length * width, width);
    std::ranges::copy(draw.subspan(kernels::kSamplerColumns), draws.row(next++).begin());
  }
  return draws;
}

std::vector<PredictedVariable> by_variable(const Model& model, const SemSpec& spec,
                                           std::vector<Prediction> predictions) {
  std::map<int, std::vector<Prediction>> sorted;
  for (Prediction& prediction : predictions) sorted[prediction.variable].push_back(std::move(prediction));
  std::vector<PredictedVariable> variables;
  for (auto& [index, own] : sorted) {
    variables.push_back({.name = variable_name(spec, index), .codes = {}, .predictions = std::move(own)});
    if (index >= spec.first_factor() || spec.responses[index].categories == 0) continue;
    variables.back().codes = model.categories[index];
    average_codes(variables.back());
  }
  return variables;
}

void warn_of_close_imputations(PredictResult& result) {
  double ess = kernels::kInfinity;
  for (const ParameterFit& parameter : result.fit.parameters)
    ess = std::fmin(ess, parameter.summary.convergence.ess_bulk);
  if (2 * result.imputations <= ess) return;
  result.run.warnings.push_back(
      fmt::format("A bulk ESS of {:.0f} is too low for {} independent imputations. Raise --draws.", ess,
                  result.imputations));
}

void add_scores(PredictResult& result, const Model& model, const SemSpec& spec,
                const PredictionRequest& request) {
  for (const std::vector<int>& rows : cluster_members(spec)) {
    result.clusters.emplace_back(model.table.at(model.frozen.cluster)[rows.front()]);
    result.cluster_lines.push_back(result.lines[rows.front()]);
  }
  Predictions predictions = predict(spec, spaced_draws(result.fit, result.draws), request);
  result.scores = by_variable(model, spec, std::move(predictions.scores));
  result.cluster_scores = by_variable(model, spec, std::move(predictions.cluster_scores));
  result.missing = by_variable(model, spec, std::move(predictions.missing));
}

}  // namespace

PredictResult run_predict(Study study, const PredictOptions& options) {
  study.keeps_empty_rows = study.sem.has_value();
  const Model model = build_model(study);
  const Stopwatch stopwatch;
  check_request(model, options);
  if (model.sem) check_sem(model.frozen.source, *model.sem, options);
  std::optional<RegressionPrediction> regression;
  if (model.regression) regression.emplace(model, *model.regression, options);
  const RunOptions& run = options.fit.run;
  if (options.imputations > 0 && run.out.empty())
    throw InputError("--imputations writes data files, so it needs --out.");
  const PredictionFiles files(model, options);

  PredictResult result;
  result.fit = sample_posterior("predict", model, options.fit);
  for (ParameterFit& parameter : result.fit.parameters) parameter.column.clear();
  result.run = result.fit.run;
  result.draws = std::min(options.draws, result.fit.sampler.chains * result.fit.sampler.draws);
  result.imputations = options.imputations;
  result.lines = model.table.lines;
  const PredictionRequest request{.seed = run.seed,
                                  .threads = run.execution.threads,
                                  .imputations = options.imputations,
                                  .progress = run.progress};
  if (model.sem) add_scores(result, model, *model.sem, request);
  if (regression) {
    Dense draws = spaced_draws(result.fit, result.draws);
    result.fit.chains.clear();  // they hold every group's effects
    draws = transposed(draws);
    regression->add_to(result, std::move(draws), request);
  }
  warn_of_close_imputations(result);
  result.run.seconds = stopwatch.seconds();
  if (!run.out.empty()) result.files = files.write(result, run.execution.threads);
  return result;
}

}  // namespace calibrant
