#include "host/commands/predict_regression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/commands/run.hpp"
#include "host/model/prediction/group_coefficients.hpp"
#include "host/model/prediction/row_predictions.hpp"
#include "host/model/regression/columns.hpp"
#include "host/support/error.hpp"

namespace calibrant {
namespace {

// Where no group's effects are read, any level will do for a table that names none.
void supply_groups(Table& table, const Model& model) {
  using enum ColumnRole;
  const std::vector<ColumnUse> uses = column_uses(model.coding->responses, model.frozen, model.table.names());
  const std::vector<std::string> needed = columns_with(uses, {given, predictor, response, imputed});
  for (const std::string& name : columns_with(uses, {group})) {
    if (table.find(name) != nullptr || std::ranges::count(needed, name) > 0) continue;
    const std::string_view level = model.table.at(name)[0];
    Column& column = table.columns.emplace_back(name);
    while (column.size() < table.lines.size()) column.push_back(level);
  }
}

// A missing cell is a level of its own, whose name holds its line.
std::string level_in_words(const std::string& level) {
  constexpr std::string_view kMissing = "NA.on.line.";
  const std::size_t found = level.find(kMissing);
  if (found == std::string::npos) return level;
  const std::string rest = level.substr(found + kMissing.size());
  return "the missing one on line " + rest.substr(0, rest.find_first_not_of("0123456789"));
}

void add_response(PredictResult& result, const ResponseLabel& label, ResponsePredictions found) {
  // A bernoulli response has the probability of its second category alone.
  const std::size_t skipped = found.expected.size() == 1 ? 1 : 0;
  for (std::size_t list = 0; list < found.expected.size(); ++list) {
    const std::string name = label.categories.empty()
                                 ? label.name
                                 : fmt::format("P({} = {})", label.name, label.categories[skipped + list]);
    result.expected.push_back({.name = name, .codes = {}, .predictions = std::move(found.expected[list])});
  }
  if (found.predictive.empty() || (skipped == 1 && !label.categories.empty())) return;
  result.predictive.push_back(
      {.name = label.name, .codes = label.categories, .predictions = std::move(found.predictive)});
  if (!label.categories.empty()) average_codes(result.predictive.back());
}

void warn_of_undefined_rows(PredictResult& result) {
  const auto is_undefined = [](const Prediction& prediction) { return !std::isfinite(prediction.mean); };
  for (const PredictedVariable& variable : result.expected) {
    const auto first = std::ranges::find_if(variable.predictions, is_undefined);
    if (first == variable.predictions.end()) continue;
    result.run.warnings.push_back(
        fmt::format("{} has no expected value in {} of the rows, first on line {}. Under some posterior "
                    "draws a parameter "
                    "leaves its range there, or the distribution has no mean.",
                    variable.name, std::ranges::count_if(variable.predictions, is_undefined),
                    result.predicted_lines[first->unit]));
  }
}

}  // namespace

RegressionPrediction::RegressionPrediction(const Model& model, const RegressionSpec& fitted,
                                           const PredictOptions& options)
    : model_(model), fitted_(fitted), options_(options), labels_(response_labels(model)) {
  if (options.imputations > 0) check_imputations();
  if (options.population && fitted.terms.empty())
    notes_.emplace_back("--population changes nothing: the model has no group terms.");
  if (options.new_data.empty()) return;
  Table table = read_csv(options.new_data);
  if (options.population) supply_groups(table, model);
  new_rows_ = code_new_rows(model, table, notes_);
  if (new_rows_->lines.empty())
    throw InputError(options.new_data.string() +
                     ": no row has all the predictors, so none can be predicted.");
  if (!options.population) note_new_levels(new_rows_->spec);
}

void RegressionPrediction::check_imputations() const {
  bool imputes = false;
  for (std::size_t response = 0; response < labels_.size(); ++response) {
    if (fitted_.responses[response].imputed_names.empty()) continue;
    imputes = true;
    if (model_.table.find(labels_[response].name) != nullptr) continue;
    throw InputError(fmt::format("{}: --imputations fills columns of the data, and {} is not one.",
                                 model_.frozen.source, labels_[response].name));
  }
  if (!imputes)
    throw InputError(model_.frozen.source + ": mi() imputes no cell, so --imputations has nothing to fill.");
}

// A misspelt group would otherwise pass unseen.
void RegressionPrediction::note_new_levels(const RegressionSpec& rows) {
  constexpr std::size_t kMostNamed = 4;
  for (std::size_t index = 0; index < rows.terms.size(); ++index) {
    const GroupTerm& term = rows.terms[index];
    std::vector<std::string> added;
    for (const std::string& level : std::span(term.levels).subspan(fitted_.terms[index].levels.size()))
      added.push_back(level_in_words(level));
    if (added.empty()) continue;
    std::string note =
        fmt::format("The effects of new levels of {} are drawn from the groups' distribution: {}.",
                    group_name(term.effects.front()), some_of(added, kMostNamed));
    if (std::ranges::count(notes_, note) == 0) notes_.push_back(std::move(note));
  }
}

void RegressionPrediction::add_to(PredictResult& result, Dense values,
                                  const PredictionRequest& request) const {
  const auto& places = model_.compiled.value_places;
  const Posterior posterior(std::move(values), {places.begin(), places.end()});
  result.run.notes.insert(result.run.notes.end(), notes_.begin(), notes_.end());
  result.new_data = options_.new_data.string();
  result.population = options_.population;
  result.predicted_lines = new_rows_ ? new_rows_->lines : result.lines;
  std::vector<ResponsePredictions> found =
      predict_rows(fitted_, new_rows_ ? new_rows_->spec : fitted_, posterior,
                   options_.population ? GroupEffects::left_out : GroupEffects::included, request);
  for (std::size_t response = 0; response < labels_.size(); ++response) {
    add_response(result, labels_[response], std::move(found[response]));
    std::vector<Prediction> cells =
        imputed_cells(fitted_.responses[response], posterior, request.imputations);
    if (!cells.empty())
      result.missing.push_back(
          {.name = labels_[response].name, .codes = {}, .predictions = std::move(cells)});
  }
  if (!options_.population) result.groups = group_coefficients(fitted_, posterior, request.threads);
  warn_of_undefined_rows(result);
}

}  // namespace calibrant
