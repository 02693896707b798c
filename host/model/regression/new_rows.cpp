#include "host/model/regression/new_rows.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/regression/columns.hpp"
#include "host/model/regression/design.hpp"
#include "host/model/regression/groups.hpp"
#include "host/model/regression/response.hpp"

namespace calibrant {
namespace {

// The rows that have all that the model conditions on, with empty columns for the responses that are absent.
Table usable_rows(const Model& model, const Table& table, std::vector<std::string>& notes) {
  using enum ColumnRole;
  const std::vector<ColumnUse> uses = column_uses(model.coding->responses, model.frozen, model.table.names());
  require_used_columns(table, uses, columns_with(uses, {given, predictor, group}));
  std::vector<std::string> names = columns_with(uses, {given, predictor, group, response, imputed});
  const auto absent = std::ranges::stable_partition(
      names, [&](const std::string& name) { return table.find(name) != nullptr; });
  Table kept = complete_rows(table, columns_with(uses, {given, predictor}), notes,
                             std::span(names.begin(), absent.begin()));
  for (const std::string& name : absent)
    kept.columns.emplace_back(name, std::vector<double>(kept.lines.size(), NAN));
  return kept;
}

void recode_response(const ResponseOutline& outline, Frame& frame, RegressionResponse& response) {
  RegressionResponse other;
  other.components = std::move(response.components);
  other.ordered_components = response.ordered_components;
  other.thresholds = std::move(response.thresholds);
  read_conditions(outline, frame, other);
  other.values = read_response_values(outline, frame);
  // A censored value may lie at the edge of the support.
  if (response.censoring.empty()) check_support(outline.family, other, frame, outline.formula.left);
  response = std::move(other);
}

}  // namespace

std::vector<ResponseLabel> response_labels(const Model& model) {
  std::vector<ResponseLabel> labels;
  labels.reserve(model.coding->responses.size());
  for (const ResponseOutline& response : model.coding->responses)
    labels.push_back({response.label, response.categories});
  return labels;
}

NewRows code_new_rows(const Model& model, const Table& table, std::vector<std::string>& notes) {
  const RegressionCoding& coding = *model.coding;
  const Table kept = usable_rows(model, table, notes);
  Learned learned = coding.learned;
  Frame frame(kept, learned, RowUse::other);
  NewRows rows{model.regression.value_or(RegressionSpec{}), kept.lines};
  RegressionSpec& spec = rows.spec;
  spec.rows = static_cast<int>(frame.rows());
  for (std::size_t index = 0; index < spec.responses.size(); ++index)
    recode_response(coding.responses[index], frame, spec.responses[index]);

  Designer designer(coding, frame, std::vector<MeanAndSd>(spec.responses.size()));
  for (int index = 0; LinearPredictor& predictor : spec.predictors) {
    const Formula& formula = coding.formula_of(index++);
    std::vector<DesignColumn> columns = designer.population(formula);
    auto coefficient = predictor.coefficients.begin();
    // A prior on the intercept at zero has made it a first coefficient.
    if (columns.size() < predictor.coefficients.size()) (coefficient++)->column.assign(frame.rows(), 1);
    for (DesignColumn& column : columns) (coefficient++)->column = std::move(column.values);
    predictor.offset = designer.offset(formula);
  }
  for (std::size_t index = 0; GroupTerm& term : spec.terms) {
    const TermOutline& outline = coding.terms[index++];
    std::vector<std::string> keys = outline.level_keys;
    assign_levels(coding.group_of(outline.parts[0]).grouping,
                  coding.formula_of(outline.parts[0].predictor).source, frame, keys, term);
    auto effect = term.effects.begin();
    for (const TermPart& part : outline.parts) {
      for (DesignColumn& column :
           designer.varying(coding.group_of(part), coding.formula_of(part.predictor).source))
        (effect++)->column = std::move(column.values);
    }
  }
  return rows;
}

}  // namespace calibrant
