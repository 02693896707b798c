#include <array>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "host/report/reports.hpp"
#include "host/report/wording.hpp"
#include "host/storage/ranks_file.hpp"

namespace calibrant {
namespace {

// Keys keep their order, and numbers that are not finite are written as null.
using Json = nlohmann::ordered_json;

Json or_null(std::optional<bool> value) { return value ? Json(*value) : Json(); }
Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// Skips the search for an equal key, which would make a long list of names quadratic.
void append(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

Json sampler_json(const kernels::SamplerSettings& sampler) {
  return {{"name", sampler.algorithm == kernels::Algorithm::nuts ? "nuts" : "auto"},
          {"chains", sampler.chains},
          {"warmup", sampler.warmup},
          {"draws", sampler.draws},
          {"max_depth", sampler.max_depth},
          {"target_accept", sampler.target_accept}};
}

Json quantity_json(const QuantityCalibration& quantity) {
  const Finding& finding = quantity.finding;
  return {
      {"calibrated", or_null(quantity.calibrated)},
      {"p_value", quantity.p_value},
      {"gamma", std::exp(quantity.log_gamma)},
      {"diagnosis", diagnosis_key(finding.diagnosis)},
      {"shift", quantity.flagged() ? finding.size.shift : kernels::kNaN},
      {"width", quantity.flagged() ? finding.size.width : kernels::kNaN},
      {"coverage50", quantity.coverage50},
      {"coverage90", quantity.coverage90},
      {"z_mean", quantity.z_mean},
      {"z_sd", quantity.z_sd},
      {"median_sd", quantity.median_sd},
      {"contraction", quantity.contraction},
      {"recovery", quantity.recovery == Recovery::unknown ? Json() : Json(recovery_key(quantity.recovery))},
      {"histogram", quantity.histogram}};
}

Json summaries_json(std::span<const ParameterFit> parameters) {
  Json json = Json::object();
  for (const ParameterFit& parameter : parameters) {
    const DrawSummary& summary = parameter.summary;
    append(json, parameter.name,
           {{"mean", summary.mean},
            {"sd", summary.sd},
            {"q05", summary.q05},
            {"q50", summary.q50},
            {"q95", summary.q95},
            {"mcse_mean", summary.mcse_mean},
            {"rhat", summary.convergence.rhat},
            {"ess_bulk", summary.convergence.ess_bulk},
            {"ess_tail", summary.convergence.ess_tail},
            {"column", or_null(parameter.column)}});
  }
  return json;
}

Json fit_json(const FitResult& result) {
  return {{"divergences", result.divergences},
          {"max_depth_hits", result.max_depth_hits},
          {"sampler", sampler_json(result.sampler)},
          {"parameters", summaries_json(result.parameters)}};
}

// Each variable is an object of equally long arrays, which R and pandas read as a table.
Json predictions_json(std::span<const PredictedVariable> variables, std::span<const int> lines,
                      std::span<const std::string> labels = {}, const char* label_key = "cluster") {
  Json json = Json::object();
  for (const PredictedVariable& variable : variables) {
    Json table = Json::object();
    const auto add = [&](const char* key, const std::function<Json(const Prediction&)>& cell) {
      Json& column = table[key] = Json::array();
      for (const Prediction& prediction : variable.predictions) column.push_back(cell(prediction));
    };
    const auto quantile = [&](double Prediction::* which) {
      return [&variable, which](const Prediction& prediction) {
        const double value = prediction.*which;
        return variable.codes.empty() ? Json(value) : Json(variable.codes[static_cast<std::size_t>(value)]);
      };
    };
    if (!labels.empty())
      add(label_key, [&](const Prediction& prediction) { return labels[prediction.unit]; });
    if (!lines.empty()) add("line", [&](const Prediction& prediction) { return lines[prediction.unit]; });
    add("mean", &Prediction::mean);
    add("sd", &Prediction::sd);
    add("q05", quantile(&Prediction::q05));
    add("q50", quantile(&Prediction::q50));
    add("q95", quantile(&Prediction::q95));
    if (!variable.codes.empty()) {
      add("probabilities", [&](const Prediction& prediction) {
        Json shares = Json::object();
        for (std::size_t code = 0; code < variable.codes.size(); ++code)
          append(shares, variable.codes[code], prediction.shares[code]);
        return shares;
      });
    }
    append(json, variable.name, std::move(table));
  }
  return json;
}

Json identification_json(const Identification& identification) {
  constexpr std::array kStatuses{"identified", "identified_by_priors", "not_identified", "not_checked"};
  Json sets = Json::array();
  for (const Indeterminacy& set : identification.indeterminacies)
    sets.push_back({{"parameters", set.parameters}, {"directions", set.directions}});
  return {{"status", kStatuses.at(static_cast<std::size_t>(identification.status))},
          {"free_parameters", identification.free_parameters},
          {"undetermined", sets}};
}

std::string with_run(const RunRecord& run, const Json& body) {
  Json json{{"format", kResultFormat},
            {"format_version", kResultFormatVersion},
            {"command", run.command},
            {"version", CALIBRANT_VERSION},
            {"model", or_null(run.model)},
            {"rows", run.model.empty() ? Json() : Json(run.rows)},
            {"seed", run.seed},
            {"device", run.device.device}};
  json.update(body);
  if (run.identification) json["identification"] = identification_json(*run.identification);
  Json priors = Json::array();
  for (const PriorInForce& prior : run.priors) {
    priors.push_back({{"parameter", prior.parameter},
                      {"class", prior.prior_class},
                      {"distribution", prior.distribution},
                      {"remark", or_null(prior.remark)},
                      {"default", prior.is_default}});
  }
  json["priors"] = std::move(priors);
  json["notes"] = run.notes;
  json["warnings"] = run.warnings;
  json["timing"] = {
      {"seconds", run.seconds}, {"gradients", run.gradients}, {"hardware", or_null(run.device.detail)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const CalibrationResult& result) {
  const Calibration& calibration = result.calibration;
  Json failures = Json::object();
  for (const auto& [failure, count] : calibration.failures) failures[failure_key(failure)] = count;
  Json quantities = Json::object();
  for (const QuantityCalibration& quantity : calibration.quantities) {
    append(quantities, quantity.name, quantity_json(quantity));
  }
  const DetectableErrors& errors = calibration.detectable;
  return with_run(result.run, {{"calibrated", or_null(calibration.calibrated)},
                               {"sims", calibration.simulations},
                               {"failed_fits", calibration.failed_fits},
                               {"failures", failures},
                               {"median_min_ess", calibration.median_min_ess},
                               {"total_min_ess", calibration.total_min_ess},
                               {"median_rank_draws", calibration.median_rank_draws},
                               {"alpha", calibration.alpha},
                               {"alpha_per_quantity", calibration.level},
                               {"detectable",
                                {{"power", kStatedPower},
                                 {"shift", errors.shift},
                                 {"narrowing", errors.narrowing},
                                 {"widening", errors.widening}}},
                               {"rerun", or_null(result.rerun)},
                               {"sampler", result.sampler ? sampler_json(*result.sampler) : Json()},
                               {"quantities", quantities}});
}

std::string to_json(const FitResult& result) {
  Json body = fit_json(result);
  if (!result.sections.empty()) {
    body["standardised"] = summaries_json(result.standardised);
    body["r_squared"] = summaries_json(result.r_squared);
  }
  return with_run(result.run, body);
}

std::string to_json(const PredictResult& result) {
  Json body = fit_json(result.fit);
  body["score_draws"] = result.draws;
  body["imputations"] = result.imputations;
  if (result.of_regression()) {
    body["new_data"] = or_null(result.new_data);
    body["population"] = result.population;
    body["expected"] = predictions_json(result.expected, result.predicted_lines);
    body["predictive"] = predictions_json(result.predictive, result.predicted_lines);
    Json& groups = body["coefficients"] = Json::object();
    for (const GroupCoefficients& group : result.groups)
      append(groups, group.name, predictions_json(group.coefficients, {}, group.levels, "level"));
  } else {
    body["scores"] = predictions_json(result.scores, result.lines);
    body["cluster_scores"] = predictions_json(result.cluster_scores, result.cluster_lines, result.clusters);
  }
  body["missing"] = predictions_json(result.missing, result.lines);
  return with_run(result.run, body);
}

std::string to_json(const SimulateResult& result) {
  Json parameters = Json::object();
  for (std::size_t index = 0; index < result.parameters.size(); ++index) {
    append(parameters, result.parameters[index], {{"alias", result.aliases[index]}});
  }
  return with_run(
      result.run,
      {{"sims", result.simulations}, {"unusable_sims", result.unusable}, {"parameters", parameters}});
}

}  // namespace calibrant
