#include "host/model/sem/sample_moments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/data/cells.hpp"
#include "host/data/variable.hpp"
#include "host/model/builders.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// A file of numbers under a header, with or without a first column of names.
struct NamedNumbers {
  Table table;  // without that column
  std::vector<std::string> row_names;
  std::vector<std::vector<double>> columns;
};

NamedNumbers read_named_numbers(const std::filesystem::path& file) {
  NamedNumbers read{read_csv(file, CsvKind::matrix), {}, {}};
  Table& table = read.table;
  require_observations(table);
  const Column& first = table.columns[0];
  if (table.columns.size() > 1 &&
      (first.name().empty() || !(is_missing(first[0]) || looks_numeric(first[0])))) {
    for (std::size_t row = 0; row < first.size(); ++row) read.row_names.emplace_back(first[row]);
    // Some programs number the rows.
    if (std::ranges::all_of(read.row_names, looks_numeric) && table.find(read.row_names[0]) == nullptr)
      read.row_names.clear();
    table.columns.erase(table.columns.begin());
  }
  for (const Column& column : table.columns) read.columns.push_back(read_measurements(table, column));
  return read;
}

void check_shape(const NamedNumbers& matrix) {
  const Table& table = matrix.table;
  if (table.rows() != table.columns.size()) {
    throw InputError(
        fmt::format("{}: the header names {} variables, but there are {} rows. A covariance matrix has a "
                    "header of names and a row for each.",
                    table.source, table.columns.size(), table.rows()));
  }
  for (std::size_t row = 0; row < matrix.row_names.size(); ++row) {
    if (matrix.row_names[row] == table.columns[row].name()) continue;
    throw InputError(fmt::format(
        "{}, line {}: the row is named {}, but its column is {}. Give rows and columns in one order.",
        table.source, table.lines[row], in_quotes(matrix.row_names[row]),
        in_quotes(table.columns[row].name())));
  }
}

// From either triangle, or from both if they agree.
double covariance(const NamedNumbers& matrix, std::size_t row, std::size_t column) {
  constexpr double kRounding = 1e-6;
  const double given = matrix.columns[column][row];
  const double mirrored = matrix.columns[row][column];
  const auto fail = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: {}.", matrix.table.place(matrix.table.columns[column], row), cause));
  };
  if (std::isnan(given) && std::isnan(mirrored)) fail("the value is missing");
  if (std::abs(given - mirrored) >
      kRounding * std::sqrt(std::abs(matrix.columns[row][row] * matrix.columns[column][column]))) {
    fail(fmt::format(
        "{} is not the {} across the diagonal. Give a symmetric matrix, or leave one triangle empty", given,
        mirrored));
  }
  return std::isnan(given) ? mirrored : given;
}

// The file has one row under the variables' names, or one column, beside names or in the matrix's order.
std::vector<double> read_means(const SemDraft& draft, const std::filesystem::path& file,
                               const std::vector<std::string>& order) {
  const NamedNumbers read = read_named_numbers(file);
  const bool is_row = read.table.rows() == 1 && read.columns.size() > 1;
  const std::vector<std::string> names =
      is_row ? read.table.names() : (read.row_names.empty() ? order : read.row_names);
  if (!is_row && (read.columns.size() > 1 || names.size() != read.table.rows())) {
    throw InputError(file.string() + ": give the means as a header of names and one row of numbers.");
  }
  std::vector<double> means;
  for (const Mention& variable : draft.outline.observed) {
    const auto place = static_cast<std::size_t>(std::ranges::find(names, variable.name) - names.begin());
    if (std::ranges::count(names, variable.name) == 1)
      means.push_back(is_row ? read.columns[place][0] : read.columns[0][place]);
    if (std::ranges::count(names, variable.name) != 1 || std::isnan(means.back()))
      throw InputError(
          fmt::format("{}: there must be one mean for {}.", file.string(), in_quotes(variable.name)));
  }
  return means;
}

}  // namespace

SampleMoments read_sample_moments(const SemDraft& draft, std::size_t group) {
  const Study& study = draft.study();
  const NamedNumbers matrix = read_named_numbers(study.sample_cov[group]);
  check_shape(matrix);
  const std::vector<std::string> order = matrix.table.names();
  const std::vector<double>& listed = study.sample_mean_values;
  if (!listed.empty() && listed.size() != order.size() * study.sample_cov.size()) {
    draft.fail(fmt::format(
        "sample_mean has {} numbers, but needs one for each of the {} variables of {}, in each group",
        listed.size(), order.size(), matrix.table.source));
  }
  SampleMoments moments;
  std::vector<std::size_t> places;
  for (const std::string& name :
       require_columns(matrix.table, draft.outline.observed, draft.outline.source)) {
    const auto place = static_cast<std::size_t>(std::ranges::find(order, name) - order.begin());
    places.push_back(place);
    moments.means.push_back(listed.empty() ? 0 : listed[(group * order.size()) + place]);
  }
  const int count = static_cast<int>(places.size());
  Dense covariances(count, count);
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column <= row; ++column)
      covariances(row, column) = covariances(column, row) = covariance(matrix, places[row], places[column]);
  }
  moments.root = lower_root(covariances);
  for (int row = 0; row < count; ++row) {
    if (moments.root(row, row) > 0) continue;
    throw InputError(
        fmt::format("{}: the matrix is not positive definite, so no data have it. It first fails at {}.",
                    matrix.table.source, in_quotes(order[places[row]])));
  }
  if (!study.sample_mean.empty()) moments.means = read_means(draft, study.sample_mean[group], order);
  return moments;
}

}  // namespace calibrant
