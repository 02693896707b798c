// From formulas and their rows to a regression's spec.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/data/categories.hpp"
#include "host/language/call.hpp"
#include "host/model/builders.hpp"
#include "host/model/regression/columns.hpp"
#include "host/model/regression/components.hpp"
#include "host/model/regression/groups.hpp"
#include "host/model/regression/plan.hpp"
#include "host/model/regression/priors.hpp"
#include "host/model/regression/response.hpp"
#include "host/model/regression/scales.hpp"
#include "host/model/regression/simulated.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// The formula on one line, without its comments.
std::string one_line(const SourceText& source) {
  std::string line;
  std::size_t end = 0;
  for (const Token& token : tokenize(source, Dialect::r)) {
    if (token.offset > end && !line.empty()) line += ' ';
    line += source.text.substr(token.offset, token.end - token.offset);
    end = token.end;
  }
  return line;
}

std::string title_of(const Study& study, std::span<const ResponseOutline> responses) {
  std::vector<std::string> formulas(study.formulas.size());
  std::ranges::transform(study.formulas, formulas.begin(), one_line);
  std::vector<std::string> families;
  for (const ResponseOutline& response : responses) families.push_back(response.family.title);
  if (study.families.size() < 2) families.resize(1);
  return fmt::format("{}, {}", fmt::join(formulas, "; "), fmt::join(families, " and "));
}

bool has_dot(const ResponseOutline& response) {
  return response.formula.right.has_dot ||
         std::ranges::any_of(response.parameters, [](const auto& own) { return own.second.right.has_dot; });
}

// simulate saves a computed response, such as log(y), as a column of that name and without its inputs.
void read_as_saved(Expression& written, const Table& table, std::span<const std::string> columns) {
  const auto is_absent = [&](const Mention& input) { return table.find(input.name) == nullptr; };
  std::string name = deparse(written);
  if (table.find(name) == nullptr || std::ranges::none_of(mentions_in(written, columns), is_absent)) return;
  written.kind = Expression::Kind::name;
  written.text = std::move(name);
  written.operands.clear();
}

// Outlines the responses, and gives the model its table.
void read_rows(Model& model, RegressionCoding& coding) {
  using enum ColumnRole;
  const Study& study = model.frozen;
  if (study.data.empty()) model.origin = RowOrigin::plan;
  const Table whole = study.data.empty() ? Table{} : read_csv(study.data);
  const std::vector<std::string> columns = study.data.empty() ? designed_columns(study) : whole.names();
  coding.responses = outline_responses(study, columns, model.notes);
  for (ResponseOutline& outline : coding.responses) {
    read_as_saved(outline.formula.left, whole, columns);
    for (std::optional<Expression>* term :
         {&outline.formula.terms.censoring, &outline.formula.terms.upper_ends}) {
      if (*term) read_as_saved(**term, whole, columns);
    }
  }
  const std::vector<ColumnUse> uses = column_uses(coding.responses, study, columns);
  if (study.data.empty()) {
    model.table = planned_rows(study, uses, model.notes);
    return;
  }
  std::vector<std::string> names = columns_with(uses);
  require_used_columns(whole, uses, names);
  // A dot must stand for the same columns, in the same order, in the rows that simulate saves.
  if (std::ranges::any_of(coding.responses, has_dot))
    std::ranges::sort(names, {}, [&](const std::string& name) { return whole.find(name); });
  const std::vector<std::string> needed =
      columns_with(uses, {response, censoring, weight, given, predictor, group});
  model.table = complete_rows(whole, needed, model.notes, names);
}

void note_lookalike_labels(const RegressionCoding& coding, Model& model) {
  std::map<std::string_view, std::span<const std::string>> labels(coding.learned.groups.begin(),
                                                                  coding.learned.groups.end());
  labels.insert(coding.learned.levels.begin(), coding.learned.levels.end());
  for (const ResponseOutline& response : coding.responses)
    labels.emplace(response.label, response.categories);
  for (const auto& [name, own] : labels) {
    if (model.table.find(name) != nullptr) note_lookalikes(name, own, model.notes);
  }
}

class SpecBuilder {
 public:
  SpecBuilder(Model& model, RegressionCoding& coding, Frame& frame)
      : model_(&model), coding_(&coding), frame_(&frame), is_planned_(model.origin == RowOrigin::plan) {}

  RegressionSpec build() && {
    spec_.rows = static_cast<int>(frame_->rows());
    std::vector<MeanAndSd> moments;
    for (int index = 0; index < std::ssize(coding_->responses); ++index) {
      RegressionResponse& response = spec_.responses.emplace_back(read_response(coding_->responses[index]));
      add_components(*coding_, index, response);
      moments.push_back(is_planned_ ? MeanAndSd{0, 1} : moments_of_present(response.values));
    }
    Designer designer(*coding_, *frame_, std::move(moments));
    for (int index = 0; index < std::ssize(coding_->predictors); ++index) add_predictor(index, designer);
    coding_->terms = outline_terms(*coding_);
    for (TermOutline& term : coding_->terms) add_term(term, designer);
    assign_priors(spec_, scales_, *coding_, *model_);
    return std::move(spec_);
  }

 private:
  RegressionResponse read_response(const ResponseOutline& outline) {
    const Formula& formula = outline.formula;
    RegressionResponse response;
    read_conditions(outline, *frame_, response);
    read_weights(outline, *frame_, response);
    if (is_planned_) {
      response.values = placeholder_values(model_->frozen, outline, response);
      if (formula.terms.censoring)
        response.censoring = response.upper_ends = std::vector<double>(frame_->rows());
    } else {
      response.values = read_response_values(outline, *frame_);
      read_censoring(outline, *frame_, response);
      check_support(outline.family, response, *frame_, formula.left);
    }
    if (formula.terms.censoring)
      response.rule = read_censoring_rule(outline, model_->frozen.censoring, *frame_);
    for (std::size_t row = 0; row < response.values.size(); ++row) {
      if (std::isnan(response.values[row]))
        response.imputed_names.push_back(fmt::format("{}[{}]", joined({"Ymi", outline.name}), row + 1));
    }
    if (response.imputed_names.size() == response.values.size())
      formula.source.fail(formula.left.offset,
                          fmt::format("the response {} is missing in every row.", in_quotes(outline.label)));
    return response;
  }

  void add_predictor(int index, Designer& designer) {
    const PredictorOutline& outline = coding_->predictors[index];
    const Formula& formula = coding_->formula_of(index);
    const std::string prefix = outline.name.prefix();
    LinearPredictor& predictor = spec_.predictors.emplace_back();
    if (formula.right.population.intercept && !formula.right.intercept_at_zero &&
        spec_.responses[outline.response].thresholds.empty()) {
      predictor.intercept = {joined({"b", prefix, "Intercept"}), {}};
    }
    std::vector<ColumnScale>& scales = scales_.coefficients.emplace_back();
    for (DesignColumn& column : designer.population(formula)) {
      const std::string name = joined({column.imputed < 0 ? "b" : "bsp", prefix, column.name});
      predictor.coefficients.push_back({{name, {}}, std::move(column.values), column.imputed});
      scales.push_back(column.scale);
    }
    predictor.offset = designer.offset(formula);
  }

  void add_term(TermOutline& outline, Designer& designer) {
    const GroupFormula& first = coding_->group_of(outline.parts[0]);
    const std::string& group = first.grouping.name;
    GroupTerm& term = spec_.terms.emplace_back();
    assign_levels(first.grouping, coding_->formula_of(outline.parts[0].predictor).source, *frame_,
                  outline.level_keys, term);
    std::vector<ColumnScale>& scales = scales_.effects.emplace_back();
    std::set<std::string>& taken = effects_[first.grouping.key()];
    std::vector<std::string> names;
    for (const TermPart& part : outline.parts) {
      const SourceText& source = coding_->formula_of(part.predictor).source;
      const GroupFormula& written = coding_->group_of(part);
      const std::string prefix = coding_->predictors[part.predictor].name.prefix();
      for (DesignColumn& column : designer.varying(written, source)) {
        const std::string name = joined({prefix, column.name});
        if (!taken.insert(name).second)
          source.fail(written.offset,
                      fmt::format("this repeats the varying {} of {}.", name, in_quotes(group)));
        if (taken.size() > kMostEffectsOfAGroup) {
          source.fail(written.offset, fmt::format("{} passes the limit of {} varying coefficients.",
                                                  in_quotes(group), kMostEffectsOfAGroup));
        }
        for (std::size_t other = 0; first.correlated && other < names.size(); ++other)
          term.correlation_names.push_back(fmt::format("cor_{}__{}__{}", group, names[other], name));
        names.push_back(name);
        term.effects.push_back({part.predictor,
                                std::move(column.values),
                                {fmt::format("sd_{}__{}", group, name), {}},
                                "r_" + group + (prefix.empty() ? "" : "__" + prefix),
                                column.name});
        scales.push_back(column.scale);
      }
    }
  }

  Model* model_;
  RegressionCoding* coding_;
  Frame* frame_;
  bool is_planned_;
  RegressionSpec spec_;
  SpecScales scales_;
  std::map<std::string, std::set<std::string>> effects_;  // by the key of their grouping
};

}  // namespace

const RegressionSpec& build_regression(Model& model) {
  const auto coding = std::make_shared<RegressionCoding>();
  read_rows(model, *coding);
  const auto is_censored = [](const ResponseOutline& response) {
    return response.formula.terms.censoring.has_value();
  };
  if (model.frozen.censoring.is_given() && std::ranges::none_of(coding->responses, is_censored))
    throw InputError(model.frozen.source +
                     ": [censoring] is for a response with cens(), as in y | cens(censored) ~ x.");
  model.title = title_of(model.frozen, coding->responses);
  find_response_categories(coding->responses, model.table, model.frozen, model.notes);
  Frame frame(model.table, coding->learned, RowUse::fitted);
  const RegressionSpec& spec = model.regression.emplace(SpecBuilder(model, *coding, frame).build());
  frame.tidy(model.table);
  note_lookalike_labels(*coding, model);
  model.coding = coding;
  name_simulated_columns(model, spec);
  return spec;
}

}  // namespace calibrant
