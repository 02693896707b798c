// Makes up the rows of a study that has none: to plan it, or to carry its sample moments.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "host/model/sem/ordinal.hpp"
#include "host/model/sem/sample_moments.hpp"
#include "host/model/sem/steps.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Columns = std::vector<std::vector<double>>;

constexpr double kMostCells = 20e6;

// The design is part of the study, so it depends neither on a run's seed nor on the standard library.
std::vector<double> standard_normals(std::size_t count, std::size_t column, std::size_t group) {
  std::seed_seq key{column, group};
  std::mt19937 random(key);
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random()) + 0.5, -32); };
  std::vector<double> values(count);
  for (double& value : values) {
    value = std::sqrt(-2 * std::log(uniform()));
    value *= std::cos(2 * std::numbers::pi * uniform());
  }
  return values;
}

// A name for a column that the study needs and has not named.
std::string spare_name(const SemDraft& draft, std::string name) {
  while (draft.outline.is_observed(name) || draft.outline.is_factor(name)) name += '_';
  return name;
}

// A table for groups of these sizes, with their column if they need one.
Table start_table(SemDraft& draft, const std::vector<int>& sizes, std::string_view key) {
  Study& study = draft.model->frozen;
  const double rows = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  if (rows * static_cast<double>(draft.outline.observed.size() + study.auxiliary.size()) > kMostCells)
    draft.fail(fmt::format("{} gives more than the limit of {:.0f} cells", key, kMostCells));
  if (!study.group_label.empty() && study.group_label.size() != sizes.size())
    draft.fail(fmt::format("{} needs one entry for each group in group_label", key));
  if (!study.group.empty() && sizes.size() == 1)
    draft.fail(fmt::format("with a group, {} takes one entry for each group, as in [150, 150]", key));
  Table table;
  table.source = fmt::format("{} ({})", study.source, key);
  table.lines.resize(static_cast<std::size_t>(rows));
  if (sizes.size() == 1) return table;
  if (study.group.empty()) study.group = spare_name(draft, "group");
  const std::vector<Mention>& headings = draft.outline.group_headings;
  Column& column = table.columns.emplace_back(study.group);
  for (std::size_t group = 0; group < sizes.size(); ++group) {
    std::string label = headings.size() == sizes.size() ? headings[group].name : std::to_string(group + 1);
    if (!study.group_label.empty()) label = study.group_label[group].text;
    for (int row = 0; row < sizes[group]; ++row) column.push_back(label);
  }
  return table;
}

// By row; empty for one level. A group's last cluster takes the rows that are left.
std::vector<double> planned_clusters(SemDraft& draft) {
  if (draft.outline.levels == 1) return {};
  Study& study = draft.model->frozen;
  if (!study.cluster_size)
    draft.fail("a two-level model with rows needs cluster_size, the number of rows in each cluster");
  if (study.cluster.empty()) study.cluster = spare_name(draft, "cluster");
  std::vector<double> clusters;
  int cluster = 0;
  for (const int size : study.rows) {
    for (int row = 0; row < size; ++row)
      clusters.push_back(row % *study.cluster_size == 0 ? ++cluster : cluster);
  }
  return clusters;
}

// Columns with mean 0 and the identity as their covariance matrix, with divisor n - 1.
Columns white_columns(std::size_t count, std::size_t rows, std::size_t group) {
  const auto size = static_cast<double>(rows);
  Columns columns;
  for (std::size_t place = 0; place < count; ++place) {
    std::vector<double> column = standard_normals(rows, place, group);
    for (int pass = 0; pass < 2; ++pass) {  // the second removes the first's rounding
      const double mean = std::reduce(column.begin(), column.end()) / size;
      for (double& value : column) value -= mean;
      for (const std::vector<double>& earlier : columns)
        add_scaled(column, -dot(column, earlier) / (size - 1), earlier);
    }
    const double sd = moments_of(column).sd;
    for (double& value : column) value /= sd;
    columns.push_back(std::move(column));
  }
  return columns;
}

void refuse_what_needs_rows(const SemDraft& draft) {
  const auto refuse = [&](bool found, std::string_view what) {
    if (found) draft.fail(fmt::format("{} needs the rows of the data, which sample_cov does not give", what));
  };
  refuse(draft.outline.levels > 1, "a two-level model");
  refuse(!ordinal_responses(draft).empty(), "an ordered variable");
  refuse(!draft.study().auxiliary.empty(), "an auxiliary variable");
  for (const WrittenBlock& block : draft.outline.blocks) {
    for (const Relation& relation : block.relations)
      refuse(!relation.multiplied.empty(), "the interaction " + relation.right);
  }
}

}  // namespace

Table planned_table(SemDraft& draft) {
  draft.model->origin = RowOrigin::plan;
  const Study& study = draft.study();
  if (std::ranges::min(study.rows) < 2) draft.fail("rows must be at least 2");
  Table table = start_table(draft, study.rows, "rows");
  const std::vector<double> clusters = planned_clusters(draft);
  if (!clusters.empty()) table.columns.emplace_back(study.cluster, clusters);
  std::vector<std::string> names;
  names.reserve(draft.outline.observed.size() + study.auxiliary.size());
  for (const Mention& variable : draft.outline.observed) names.push_back(variable.name);
  for (const SourceText& name : study.auxiliary) names.push_back(name.text);
  const auto ordinal = ordinal_responses(draft);
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::string& name = names[place];
    if (const auto codes = ordinal.find(name); codes != ordinal.end()) {
      if (codes->second.empty())
        draft.fail(fmt::format("with rows, the ordered variable {} needs categories, as in categories = 5",
                               in_quotes(name)));
      Column& column = table.columns.emplace_back(name);
      for (std::size_t row = 0; row < table.lines.size(); ++row)
        column.push_back(codes->second[row % codes->second.size()]);
      continue;
    }
    std::vector<double> values = standard_normals(table.lines.size(), place, 0);
    const bool is_between = draft.is_between_only(name);
    for (std::size_t row = 1; is_between && row < values.size(); ++row) {
      if (clusters[row] == clusters[row - 1]) values[row] = values[row - 1];
    }
    table.columns.emplace_back(name, values);
  }
  return table;
}

Table moments_table(SemDraft& draft) {
  draft.model->origin = RowOrigin::moments;
  Study& study = draft.model->frozen;
  refuse_what_needs_rows(draft);
  const std::size_t groups = study.sample_cov.size();
  if (study.sample_nobs.size() != groups)
    draft.fail("sample_nobs needs the number of rows behind each matrix of sample_cov");
  if (!study.sample_mean.empty() && study.sample_mean.size() != groups)
    draft.fail("sample_mean needs one file for each matrix of sample_cov");
  if (study.sample_mean.empty() && study.sample_mean_values.empty()) study.meanstructure = false;
  const std::size_t count = draft.outline.observed.size();
  Table table = start_table(draft, study.sample_nobs, "sample_nobs");
  Columns values(count);
  for (std::size_t group = 0; group < groups; ++group) {
    const SampleMoments moments = read_sample_moments(draft, group);
    const auto rows = static_cast<std::size_t>(study.sample_nobs[group]);
    if (rows <= count)
      draft.fail(fmt::format(
          "sample_nobs must be more than the {} variables, or their covariance matrix would be singular",
          count));
    const Columns white = white_columns(count, rows, group);
    for (std::size_t place = 0; place < count; ++place) {
      values[place].resize(values[place].size() + rows, moments.means[place]);
      const std::span<double> own = std::span(values[place]).last(rows);
      for (std::size_t part = 0; part <= place; ++part)
        add_scaled(own, moments.root(static_cast<int>(place), static_cast<int>(part)), white[part]);
    }
  }
  for (std::size_t place = 0; place < count; ++place)
    table.columns.emplace_back(draft.outline.observed[place].name, values[place]);
  return table;
}

}  // namespace calibrant
