#include "host/model/regression/simulated.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/language/call.hpp"
#include "host/model/regression/columns.hpp"
#include "host/model/regression/response.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// Those that keep their values in every simulation.
std::vector<std::string> conditioned_columns(const Model& model) {
  using enum ColumnRole;
  return columns_with(column_uses(model.coding->responses, model.frozen, model.table.names()),
                      {weight, given, predictor, group, rule, removed});
}

Column* find_column(Table& table, const std::string& name) {
  const auto found = std::ranges::find(table.columns, name, &Column::name);
  return found == table.columns.end() ? nullptr : &*found;
}

void add_absent_responses(const Model& model, Table& table) {
  for (const std::string& name : model.responses) {
    if (!name.empty() && table.find(name) == nullptr)
      table.columns.emplace_back(name, std::vector<double>(table.lines.size(), NAN));
  }
}

}  // namespace

void name_simulated_columns(Model& model, const RegressionSpec& spec) {
  const std::vector<std::string> conditioned = conditioned_columns(model);
  for (std::size_t index = 0; const ResponseOutline& outline : model.coding->responses) {
    const std::vector<double>& values = spec.responses[index++].values;
    const bool is_plain = outline.family.info().traits.kind == kernels::FamilyKind::plain;
    model.responses.push_back(is_plain ? outline.label : category_column(outline).text);
    model.categories.push_back(is_plain ? std::vector<std::string>() : outline.categories);
    if (Column* column = find_column(model.table, outline.label);
        column != nullptr && is_plain && !outline.categories.empty() &&
        std::ranges::count(conditioned, outline.label) == 0) {
      *column = Column(outline.label, values);  // two words are written as 0 and 1
    }
    const ResponseTerms& terms = outline.formula.terms;
    if (!terms.censoring) continue;
    model.responses.push_back(deparse(*terms.censoring));
    model.responses.push_back(terms.upper_ends ? deparse(*terms.upper_ends) : "");
    model.categories.resize(model.responses.size());
  }
  if (model.origin == RowOrigin::plan) add_absent_responses(model, model.table);
}

std::vector<std::string> require_generative(const Model& model, bool writes_files) {
  if (!model.regression) return {};
  for (const ResponseOutline& outline : model.coding->responses) {
    const Formula& formula = outline.formula;
    if (formula.terms.weights) {
      formula.source.fail(
          formula.terms.weights->offset,
          "weights() describes no way for data to arise, so nothing can be simulated from this model.");
    }
    if (formula.terms.censoring && !model.frozen.censoring.is_given()) {
      formula.source.fail(formula.terms.censoring->offset,
                          "to simulate under cens(), the study must say how responses are censored: a table "
                          "[censoring] with left, right or interval.");
    }
  }
  std::vector<std::string> notes = model.coding->simulation_notes;
  const std::vector<std::string> conditioned = conditioned_columns(model);
  const std::vector<std::string> mentioned =
      columns_with(column_uses(model.coding->responses, model.frozen, model.table.names()));
  for (const std::string& name : model.responses) {
    if (name.empty()) continue;
    const bool is_shared =
        std::ranges::count(conditioned, name) > 0 || std::ranges::count(model.responses, name) > 1;
    if (is_shared && writes_files) {
      throw InputError(fmt::format(
          "{}: column {} would be simulated, but has a second use in the model, so one file cannot "
          "hold both. Give each use its own column, or predict with mi().",
          model.frozen.source, in_quotes(name)));
    }
    if (is_shared)
      notes.push_back(
          fmt::format("Each use of column {} is simulated, or held as it is, on its own.", in_quotes(name)));
    if (writes_files && std::ranges::count(mentioned, name) == 0)
      notes.push_back(
          fmt::format("The data files hold {} itself, as a column of that name.", in_quotes(name)));
  }
  return notes;
}

Table simulated_layout(const Model& model) {
  Table table = model.table;
  if (!model.regression) return table;
  const std::vector<std::string> conditioned = conditioned_columns(model);
  add_absent_responses(model, table);
  std::erase_if(table.columns, [&](const Column& column) {
    return std::ranges::count(conditioned, column.name()) == 0 &&
           std::ranges::count(model.responses, column.name()) == 0;
  });
  return table;
}

void check_simulated(const Model& model, const RegressionSpec& spec, const Table& file,
                     std::span<const double> data) {
  Learned nothing;
  const Frame frame(file, nothing, RowUse::other);
  const auto rows = static_cast<std::size_t>(spec.rows);
  std::size_t column = 0;
  for (std::size_t index = 0; const RegressionResponse& fitted : spec.responses) {
    Expression name;
    const auto next = [&] {
      name.text = model.responses[column];
      const std::span<const double> values = data.subspan(rows * column++, rows);
      return std::vector(values.begin(), values.end());
    };
    RegressionResponse response;
    response.trials = fitted.trials;
    response.lower = fitted.lower;
    response.upper = fitted.upper;
    response.values = next();
    const Expression shown = name;
    if (!fitted.censoring.empty()) response.censoring = next();
    for (std::size_t row = 0; row < rows; ++row) {
      const bool is_missing = std::isnan(response.values[row]);
      if (is_missing != std::isnan(fitted.values[row]))
        frame.fail(shown, row,
                   is_missing ? "is a missing value, where simulate wrote a number"
                              : "is there, where simulate wrote NA");
      if (!is_missing && !fitted.censoring.empty() && !is_censoring_code(response.censoring[row]))
        frame.fail(name, row, "is not a censoring code");
    }
    if (!fitted.censoring.empty()) response.upper_ends = next();
    check_support(model.coding->responses[index++].family, response, frame, shown);
  }
}

}  // namespace calibrant
