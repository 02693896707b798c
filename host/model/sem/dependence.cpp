// Refuses data in which a continuous response is an exact linear function of other variables.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/model/analysis/dense.hpp"
#include "host/model/sem/steps.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr double kExact = 1e-6;  // of an SD, which allows for the rounding in a file
constexpr int kSpareRows = 10;   // with fewer rows than this beyond the variables, dependence may be chance
constexpr int kTrialRows = 1000;

struct Measured {
  std::string name;
  std::span<const double> values;
  bool is_response = false;
};

std::vector<Measured> continuous_variables(const SemDraft& draft) {
  const SemSpec& spec = draft.spec;
  std::vector<Measured> variables;
  const auto add = [&](const std::string& name, std::span<const double> data, std::size_t index,
                       bool is_response) {
    if (!draft.is_between_only(name))
      variables.push_back({name, data.subspan(index * spec.rows, spec.rows), is_response});
  };
  for (std::size_t index = 0; index < spec.responses.size(); ++index) {
    if (spec.responses[index].categories == 0) add(spec.responses[index].name, spec.data, index, true);
  }
  for (std::size_t index = 0; index < spec.covariates.size(); ++index)
    add(spec.covariates[index], spec.covariate_data, index, false);
  return variables;
}

// A row for each variable, centred and of unit length, over at most `most` of the rows that have them all.
Dense complete_rows(const std::vector<Measured>& variables, int rows, int most) {
  std::vector<int> complete;
  for (int row = 0; row < rows && std::ssize(complete) < most; ++row) {
    if (std::ranges::none_of(variables, [&](const Measured& of) { return std::isnan(of.values[row]); }))
      complete.push_back(row);
  }
  Dense cells(static_cast<int>(variables.size()), static_cast<int>(complete.size()));
  for (int index = 0; index < cells.rows() && !complete.empty(); ++index) {
    const std::span<double> own = cells.row(index);
    std::ranges::transform(complete, own.begin(), [&](int row) { return variables[index].values[row]; });
    const double mean = moments_of(own).mean;
    for (double& cell : own) cell -= mean;
    const double length = std::sqrt(dot(own, own));
    for (double& cell : own) cell = length > 0 ? cell / length : 0;
  }
  return cells;
}

// Sets of two or more, with a response among them.
std::vector<std::vector<Measured>> dependent_sets(const std::vector<Measured>& variables, int rows,
                                                  int most) {
  const Dense cells = complete_rows(variables, rows, most);
  if (cells.rows() < 2 || cells.columns() < cells.rows() + kSpareRows) return {};
  const Dense combinations = vanishing_combinations(cells, kExact);
  std::vector<std::vector<Measured>> sets;
  for (int row = 0; row < combinations.rows(); ++row) {
    std::vector<Measured> set;
    for (int index = 0; index < cells.rows(); ++index) {
      if (std::abs(combinations(row, index)) > 100 * kExact) set.push_back(variables[index]);
    }
    if (set.size() > 1 && std::ranges::any_of(set, &Measured::is_response)) sets.push_back(std::move(set));
  }
  return sets;
}

}  // namespace

void check_dependence(const SemDraft& draft) {
  if (draft.model->origin != RowOrigin::data) return;
  const int rows = draft.spec.rows;
  // The first rows are quick, and only what they suggest is tried on all.
  for (const std::vector<Measured>& suspects :
       dependent_sets(continuous_variables(draft), rows, kTrialRows)) {
    const std::vector<std::vector<Measured>> sets = dependent_sets(suspects, rows, rows);
    if (sets.empty()) continue;
    std::vector<std::string> names;
    for (const Measured& variable : sets.front()) names.push_back(in_quotes(variable.name));
    throw InputError(
        fmt::format("{}: columns {} are linearly dependent: each is an exact function of the rest, "
                    "as a total is of its parts. Leave one out of the model.",
                    draft.model->table.source, fmt::join(names, ", ")));
  }
}

}  // namespace calibrant
