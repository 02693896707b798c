#include "host/model/sem/sample_moments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/data/variable.hpp"
#include "host/model/builders.hpp"
#include "host/model/sem/column_names.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// A file of numbers under a header, with or without a column of names.
struct NamedNumbers {
  Table table;  // without that column
  std::vector<std::string> row_names;
};

NamedNumbers read_named_numbers(const SemDraft& draft, const std::filesystem::path& file) {
  NamedNumbers read{read_csv(file, CsvKind::matrix), {}};
  std::vector<Column>& columns = read.table.columns;
  require_observations(read.table);
  const auto names = std::ranges::find_if(columns, [&](const Column& column) {
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (draft.outline.is_observed(std::string(column[row]))) return true;
    }
    return false;
  });
  if (names != columns.end()) {
    for (std::size_t row = 0; row < names->size(); ++row) read.row_names.emplace_back((*names)[row]);
    columns.erase(names);
  }
  // What is left with no name only numbers the rows, unless it has words that might have ordered them.
  if (!columns.empty() && columns[0].name().empty()) {
    read_numbers(read.table, columns[0]);
    columns.erase(columns.begin());
  }
  return read;
}

// Throws InputError unless the name is there once.
std::size_t place_of(const std::string& name, const std::vector<std::string>& names, const Table& table,
                     std::string_view what) {
  if (std::ranges::count(names, name) != 1)
    throw InputError(fmt::format("{}: there must be one {} for {}.{}", table.source, what, in_quotes(name),
                                 suggest_names(name, names)));
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

// Of the model's variables, from either triangle, or from both if they agree.
Dense read_covariances(const NamedNumbers& matrix, const std::vector<std::string>& names) {
  constexpr double kRounding = 1e-6;
  const Table& table = matrix.table;
  if (matrix.row_names.empty() && table.rows() != table.columns.size()) {
    throw InputError(
        fmt::format("{}: the header names {} variables, but there are {} rows. A covariance matrix has a "
                    "header of names and a row for each.",
                    table.source, table.columns.size(), table.rows()));
  }
  std::vector<std::size_t> rows;
  std::vector<std::vector<double>> columns;
  for (const std::string& name : names) {
    rows.push_back(place_of(name, matrix.row_names.empty() ? table.names() : matrix.row_names, table, "row"));
    columns.push_back(read_measurements(table, table.at(name)));
  }
  const int count = static_cast<int>(names.size());
  Dense covariances(count, count);
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column <= row; ++column) {
      const double given = columns[column][rows[row]];
      const double mirrored = columns[row][rows[column]];
      const auto fail = [&](const std::string& cause) {
        throw InputError(fmt::format("{}: {}.", table.place(table.at(names[column]), rows[row]), cause));
      };
      if (std::isnan(given) && std::isnan(mirrored)) fail("the value is missing");
      if (std::abs(given - mirrored) >
          kRounding * std::sqrt(std::abs(columns[row][rows[row]] * columns[column][rows[column]])))
        fail(fmt::format(
            "{} is not the {} across the diagonal. Give a symmetric matrix, or leave one triangle empty",
            given, mirrored));
      covariances(row, column) = covariances(column, row) = std::isnan(given) ? mirrored : given;
    }
  }
  return covariances;
}

// The file has one row under the variables' names, or one column, beside names or in the matrix's order.
std::vector<double> read_means(const NamedNumbers& file, const std::vector<std::string>& names,
                               const std::vector<std::string>& order) {
  const Table& table = file.table;
  const bool is_row = table.rows() == 1 && file.row_names.empty();
  const std::vector<std::string>& rows = file.row_names.empty() ? order : file.row_names;
  if (!is_row && (table.columns.size() != 1 || rows.size() != table.rows()))
    throw InputError(table.source + ": give the means as a header of names and one row of numbers.");
  std::vector<double> means;
  for (const std::string& name : names) {
    const std::size_t place = place_of(name, is_row ? table.names() : rows, table, "mean");
    const Column& column = table.columns[is_row ? place : 0];
    const std::size_t row = is_row ? 0 : place;
    if (std::isnan(means.emplace_back(read_measurements(table, column)[row])))
      throw InputError(table.place(column, row) + ": the value is missing.");
  }
  return means;
}

}  // namespace

SampleMoments read_sample_moments(const SemDraft& draft, std::size_t group) {
  const Study& study = draft.study();
  const NamedNumbers matrix = read_named_numbers(draft, study.sample_cov[group]);
  const std::vector<std::string> names = require_observed(draft.outline, matrix.table);
  const Dense covariances = read_covariances(matrix, names);
  if (std::ranges::all_of(index_range(0, covariances.rows()),
                          [&](int row) { return covariances(row, row) == 1; })) {
    draft.note(
        fmt::format("{} looks like a correlation matrix, and is analysed as covariances. That ignores the "
                    "standardising, so intervals can be wrong. Give the covariances if you have them.",
                    matrix.table.source));
  }
  SampleMoments moments{lower_root(covariances), std::vector<double>(names.size())};
  for (int row = 0; row < moments.root.rows(); ++row) {
    if (moments.root(row, row) > 0) continue;
    throw InputError(
        fmt::format("{}: the matrix is not positive definite, so no data have it. It first fails at {}.",
                    matrix.table.source, in_quotes(names[row])));
  }
  const std::vector<std::string> order = matrix.table.names();
  if (!study.sample_mean.empty())
    moments.means = read_means(read_named_numbers(draft, study.sample_mean[group]), names, order);
  if (const std::vector<double>& listed = study.sample_mean_values; !listed.empty()) {
    if (listed.size() != order.size() * study.sample_cov.size()) {
      draft.fail(fmt::format(
          "sample_mean has {} numbers, but needs one for each of the {} variables of {}, in each group",
          listed.size(), order.size(), matrix.table.source));
    }
    for (std::size_t place = 0; place < names.size(); ++place)
      moments.means[place] =
          listed[(group * order.size()) + place_of(names[place], order, matrix.table, "column")];
  }
  return moments;
}

}  // namespace calibrant
