#include "host/model/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/data/categories.hpp"
#include "host/model/builders.hpp"
#include "host/model/regression/simulated.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

void check_keys(const Study& study) {
  const auto refuse = [&](bool faulty, std::string_view cause) {
    if (faulty) throw InputError(fmt::format("{}: {}.", study.source, cause));
  };
  refuse(study.formulas.empty() && !study.sem, "there is no model. Give a formula or a sem");
  refuse(!study.formulas.empty() && study.sem, "there is both a formula and a sem. Give one of them");
  refuse(!study.sem_key.empty() && !study.sem, fmt::format("{} is for a sem, not a formula", study.sem_key));
  refuse(study.data.empty() && study.rows.empty() && study.sample_cov.empty(),
         "there is no data. Give the path of a CSV file");
  refuse(!study.families.empty() && study.sem, "family is for a formula, not a sem");
  refuse(!study.design.empty() && study.sem, "design is for a formula, not a sem");
  refuse(study.censoring.is_given() && study.sem, "censoring is for a formula, not a sem");
  refuse(!study.sem && !study.data.empty() && !study.rows.empty(),
         "there are both data and rows. Give one of them");
  refuse(!study.design.empty() && study.rows.empty(),
         "design is for a planned study, with rows in place of data");
}

}  // namespace

std::vector<std::string> require_columns(const Table& table, std::span<const Mention> mentions,
                                         const SourceText& source) {
  std::vector<std::string> names;
  for (const Mention& mention : mentions) {
    try {
      names.push_back(table.at(mention.name).name());
    } catch (const InputError& error) {
      source.fail(mention.offset, error.what());
    }
  }
  return names;
}

void use_decimal_points(Column& column, std::span<const double> numbers) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column[row].find_first_of(",\xE2") == std::string_view::npos) continue;  // a comma, or U+2212
    column = Column(column.name(), numbers);
    return;
  }
}

Model build_model(const Study& study) {
  check_keys(study);
  Model model;
  model.frozen = study;
  if (study.sem) {
    model.compiled = compile(build_sem(model));
  } else {
    model.compiled = compile(build_regression(model));
  }
  if (kernels::shape_of(model.compiled.description).dimension == 0) {
    throw InputError(study.source + ": every parameter is constant, so there is nothing to estimate.");
  }
  model.table.delimiter = ',';
  return model;
}

void require_data(const Model& model, std::string_view what) {
  if (model.origin != RowOrigin::plan) return;
  throw InputError(
      fmt::format("{}: {} needs data, and the study only plans its rows. Give data, or run sbc or simulate.",
                  model.frozen.source, what));
}

void require_real_rows(const Model& model, std::string_view what) {
  require_data(model, what);
  if (model.origin == RowOrigin::data) return;
  throw InputError(fmt::format("{}: {} needs the rows of the data, which sample_cov does not give.",
                               model.frozen.source, what));
}

std::vector<double> read_responses(const Model& model, const std::filesystem::path& file) {
  const Table table = read_csv(file);
  if (table.rows() != model.table.rows()) {
    throw InputError(fmt::format("{}: the file has {} rows, but the model has {}.", table.source,
                                 table.rows(), model.table.rows()));
  }
  std::vector<double> data;
  for (std::size_t response = 0; response < model.responses.size(); ++response) {
    const std::string& name = model.responses[response];
    const std::vector<std::string>& codes = model.categories[response];
    std::vector<double> numbers(table.rows());
    if (!name.empty())
      numbers =
          codes.empty() ? read_numbers(table, table.at(name)) : read_categories(table, table.at(name), codes);
    data.insert(data.end(), numbers.begin(), numbers.end());
  }
  if (model.regression) check_simulated(model, *model.regression, table, data);
  return data;
}

}  // namespace calibrant
