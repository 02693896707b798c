#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/report/plots.hpp"
#include "host/report/reports.hpp"
#include "host/report/wording.hpp"

namespace calibrant {
namespace {

struct Part {
  std::string title;
  std::string variable_heading;
  std::string unit_heading;
  std::span<const PredictedVariable> variables;
  std::function<std::string(int)> unit_name;
  std::string plotted{};  // the label of its plots' axis, if it has plots
  bool scores = false;
};

// A score's reliability is the share of the factor's variance that lies between the units' means.
Grid overview(const Part& part) {
  Grid grid{.alignment = "lrrrrr",
            .rows = {{part.variable_heading, "count", "mean", "sd of means", "typical sd"}}};
  if (part.scores) grid.rows[0].emplace_back("reliability");
  for (const PredictedVariable& variable : part.variables) {
    Moments means;
    Moments variances;
    for (const Prediction& prediction : variable.predictions) {
      means.add(prediction.mean);
      variances.add(prediction.sd * prediction.sd);
    }
    const double sd = std::sqrt(variances.mean());
    const double scale = std::fmax(sd, means.sd());
    grid.rows.push_back({variable.name, std::to_string(variable.predictions.size()),
                         to_scale(means.mean(), scale), to_scale(means.sd(), scale), to_scale(sd, scale)});
    if (part.scores)
      grid.rows.back().push_back(decimals(1 / (1 + variances.mean() / (means.sd() * means.sd())), 2));
  }
  return grid;
}

// The first units, each with all its variables.
void add_listing(Document& document, const Part& part, std::size_t most) {
  std::vector<std::pair<const Prediction*, const PredictedVariable*>> entries;
  for (const PredictedVariable& variable : part.variables) {
    for (const Prediction& prediction : variable.predictions) entries.emplace_back(&prediction, &variable);
  }
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.first->unit; });
  Grid grid{.alignment = "rlrrrrr",
            .rows = {{part.unit_heading, part.variable_heading, "mean", "sd", "5%", "50%", "95%"}}};
  for (const auto& [prediction, variable] : std::span(entries).first(std::min(most, entries.size()))) {
    grid.rows.push_back({part.unit_name(prediction->unit), variable->name,
                         to_scale(prediction->mean, prediction->sd),
                         to_scale(prediction->sd, prediction->sd)});
    for (const double quantile : {prediction->q05, prediction->q50, prediction->q95}) {
      grid.rows.back().push_back(variable->codes.empty()
                                     ? to_scale(quantile, prediction->sd)
                                     : variable->codes[static_cast<std::size_t>(quantile)]);
    }
  }
  grid.rows.resize(entries.size() + 1);  // so that the rest are counted
  document.add(std::move(grid), most);
}

std::vector<Figure> figures_of(const Part& part) {
  std::vector<Figure> figures;
  for (const PredictedVariable& variable :
       part.variables.first(std::min(kMostFigures, part.variables.size()))) {
    if (std::ranges::all_of(variable.predictions,
                            [](const Prediction& one) { return std::isfinite(one.sd); }))
      figures.push_back(
          {.caption = variable.name, .plots = {interval_plot(variable.predictions, part.plotted)}});
  }
  return figures;
}

void add_part(Document& document, const Part& part, Medium medium) {
  if (part.variables.empty()) return;
  document.add(Style::heading, part.title);
  document.add(overview(part), most_rows(medium));
  if (medium == Medium::page && !part.plotted.empty()) document.blocks.emplace_back(figures_of(part));
  document.say("");
  const std::size_t entries = part.variables.size() * part.variables.front().predictions.size();
  const std::size_t on_terminal = entries <= 30 ? 30 : 12;
  add_listing(document, part, medium == Medium::page ? 1000 : on_terminal);
}

void add_regression(Document& document, const PredictResult& result, Medium medium) {
  if (!result.new_data.empty())
    document.say(fmt::format("The predicted rows are those of {}.", result.new_data));
  if (result.population) document.say("Group effects are left out, as for a group whose effects are all 0.");
  const auto line_of = [&](int row) { return std::to_string(result.predicted_lines[row]); };
  add_part(document, {"Expected values", "quantity", "line", result.expected, line_of, "expected value"},
           medium);
  add_part(document, {"Single new responses", "response", "line", result.predictive, line_of}, medium);
  for (const GroupCoefficients& group : result.groups) {
    const auto level_of = [&](int level) { return group.levels[level]; };
    add_part(document,
             {"Coefficients of each " + group.name, "coefficient", "level", group.coefficients, level_of,
              "coefficient"},
             medium);
  }
}

}  // namespace

Document describe(const PredictResult& result, Medium medium) {
  Document document = start_document(result.run);
  add_sampler_verdict(document, result.fit);
  document.say(
      fmt::format("Each prediction is over {} posterior draws. A row is named by its line in the data file.",
                  result.draws));
  const auto line_of = [&](int row) { return std::to_string(result.lines[row]); };
  const auto cluster_of = [&](int cluster) {
    return fmt::format("{} (line {})", result.clusters[cluster], result.cluster_lines[cluster]);
  };
  if (result.of_regression()) add_regression(document, result, medium);
  add_part(document, {"Factor scores", "factor", "line", result.scores, line_of, "score", true}, medium);
  add_part(
      document,
      {"Factor scores of clusters", "factor", "cluster", result.cluster_scores, cluster_of, "score", true},
      medium);
  add_part(document, {"Missing cells", "variable", "line", result.missing, line_of}, medium);
  if (!result.files.empty()) {
    document.add(Style::heading, "Files");
    const std::size_t later_imputations = std::max(result.imputations - 1, 0);
    for (const auto& file : std::span(result.files).first(result.files.size() - later_imputations))
      document.add(Style::command, file.string());
    if (later_imputations > 0) document.add(Style::command, "... " + result.files.back().string());
  }
  finish_document(document, result.run, medium);
  return document;
}

}  // namespace calibrant
