#include "tests/kernels/support/sem_models.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/priors/catalogue.hpp"
#include "tests/kernels/support/models.hpp"

namespace calibrant::testing {
namespace {

using enum SemRole;
using kernels::constant_parameter;
using kernels::PriorScale;

SemSpec blank(int rows, int responses, int factors, int covariates = 0) {
  SemSpec spec;
  spec.rows = rows;
  spec.responses.resize(responses);
  spec.factors.resize(factors);
  spec.covariates.resize(covariates);
  spec.data.resize(kernels::offset(rows, responses));
  for (int cell = 0; cell < rows * covariates; ++cell)
    spec.covariate_data.push_back(1 + std::sin(cell * cell));
  return spec;
}

int add_bare(SemSpec& spec, SemRole role, int left, int right, double constant = 0) {
  SemCell& cell = spec.cells.emplace_back();
  cell.name = "cell" + std::to_string(spec.cells.size());
  cell.role = role;
  cell.left = left;
  cell.right = right;
  cell.constant = constant;
  return static_cast<int>(spec.cells.size()) - 1;
}

void add_residual(SemSpec& spec, int variable) {
  add_cell(spec, variance, variable, variable, spread_prior("gamma", {8, 10}));
}
void add_mean(SemSpec& spec, int variable) {
  add_cell(spec, intercept, variable, variable, prior("normal", {1, 1}));
}
int add_slope(SemSpec& spec, int outcome, int predictor) {
  return add_cell(spec, SemRole::regression, outcome, predictor, prior("normal", {0, 0.3}));
}

void add_factor(SemSpec& spec, int factor, std::initializer_list<int> indicators) {
  for (const int indicator : indicators) {
    add_cell(spec, loading, factor, indicator,
             indicator == *indicators.begin() ? constant_parameter(1) : prior("normal", {1, 0.25}));
  }
  add_residual(spec, factor);
}

void add_lkj(SemSpec& spec, int first, int size, double shape) {
  spec.lkj_blocks.push_back({shape, {}});
  for (int left = first; left < first + size; ++left) {
    for (int right = left + 1; right < first + size; ++right) {
      spec.lkj_blocks.back().cells.push_back(add_bare(spec, covariance, left, right));
    }
  }
}

void make_ordinal(SemSpec& spec, int response, int categories) {
  spec.responses[response].categories = categories;
  add_bare(spec, variance, response, response, 1);
  for (int k = 0; k + 1 < categories; ++k)
    add_cell(spec, threshold, response, k, prior("normal", {-0.2, 0.5}));
}

// It shares the first's parameters but for the `freed` role. Returns how far its cells are from the first's.
int add_second_group(SemSpec& spec, SemRole freed) {
  const int cells = static_cast<int>(spec.cells.size());
  for (int index = 0; index < cells; ++index) {
    SemCell cell = spec.cells[index];
    cell.name += ".g2";
    cell.group = 1;
    for (SemTerm& term : cell.terms) term.cell += cells;
    if (cell.role == freed && cell.parameter >= 0) {
      spec.parameters.push_back(spec.parameters[cell.parameter]);
      cell.parameter = static_cast<int>(spec.parameters.size()) - 1;
    }
    spec.cells.push_back(cell);
  }
  spec.groups = 2;
  for (int row = 0; row < spec.rows; ++row) {
    spec.row_groups.push_back((spec.levels() == 2 ? spec.row_clusters[row] : row) % 3 == 1 ? 1 : 0);
  }
  return cells;
}

void copy_from(SemCell& cell, int source) {
  cell.parameter = -1;
  cell.terms = {{source, 1}};
}

void hide_every(SemSpec& spec, int step, int response, int first = 0) {
  for (int row = first; row < spec.rows; row += step)
    spec.data[kernels::offset(response, spec.rows) + row] = kernels::kNaN;
}

}  // namespace

int add_cell(SemSpec& spec, SemRole role, int left, int right, const kernels::Parameter& prior) {
  const int cell = add_bare(spec, role, left, right);
  spec.cells.back().parameter = static_cast<int>(spec.parameters.size());
  spec.parameters.push_back(prior);
  return cell;
}

int add_correlation(SemSpec& spec, int left, int right, double first_shape, double second_shape) {
  return add_cell(spec, covariance, left, right,
                  kernels::make_parameter("beta", std::vector{first_shape, second_shape},
                                          PriorScale::correlation, -1, 1));
}

kernels::Parameter& prior_of(SemSpec& spec, SemRole role, int left, int right) {
  return spec.parameters[std::ranges::find_if(spec.cells, [&](const SemCell& cell) {
                           return cell.role == role && cell.left == left && cell.right == right;
                         })->parameter];
}

SemSpec simple_cfa(int rows, int factors, int indicators_each) {
  const int observed = factors * indicators_each;
  SemSpec spec = blank(rows, observed, factors);
  for (int i = 0; i < observed; ++i) {
    add_cell(spec, loading, observed + i / indicators_each, i,
             i % indicators_each == 0 ? constant_parameter(1) : prior("normal", {1, 0.5}));
  }
  for (int v = 0; v < observed + factors; ++v) {
    add_cell(spec, variance, v, v, spread_prior("gamma", {2, 2}));
    add_cell(spec, intercept, v, v, v < observed ? prior("normal", {4, 2}) : constant_parameter(0));
  }
  if (factors > 1) add_lkj(spec, observed, factors, 1);
  return spec;
}

SemSpec weakly_signed_cfa(int rows) {
  SemSpec spec = simple_cfa(rows, 2, 3);
  for (int i = 0; i < 6; ++i) {
    prior_of(spec, loading, 6 + i / 3, i) =
        i % 3 == 0 ? spread_prior("normal", {0, 0.1}) : prior("normal", {0, 1});
  }
  for (int v = 0; v < 8; ++v)
    prior_of(spec, variance, v, v) = v < 6 ? spread_prior("gamma", {20, 40}) : constant_parameter(1);
  return spec;
}

SemSpec intricate_cfa(int rows) {
  SemSpec spec = simple_cfa(rows, 4, 3);
  for (int v = 0; v < 16; ++v) prior_of(spec, variance, v, v) = spread_prior("gamma", {12, 12});
  add_cell(spec, loading, 13, 2, prior("normal", {0, 0.3}));
  spec.cells[5].parameter = spec.cells[1].parameter;
  spec.cells[12 + 2 * 4].parameter = spec.cells[12 + 2 * 3].parameter;
  prior_of(spec, variance, 0, 0) = spread_prior("gamma", {6, 6}, PriorScale::precision);
  prior_of(spec, variance, 1, 1) = spread_prior("inv_gamma", {6, 5}, PriorScale::variance);
  prior_of(spec, variance, 2, 2) = spread_prior("uniform", {0.5, 2}, PriorScale::precision);
  prior_of(spec, intercept, 0, 0) = constant_parameter(1);
  prior_of(spec, intercept, 12, 12) = prior("normal", {0, 1});
  spec.lkj_blocks[0].shape = 4;
  add_lkj(spec, 9, 3, 6);
  for (const int partner : {7, 4}) add_correlation(spec, partner, 1, 9, 8);
  return spec;
}

SemSpec intricate_paths(int rows) {
  constexpr int kFactor = 6;
  SemSpec spec = blank(rows, 6, 1, 2);
  add_factor(spec, kFactor, {0, 1});
  spec.cells[add_bare(spec, loading, kFactor, 2, 2)].terms = {{1, -1}};
  for (int v = 0; v < 6; ++v) add_residual(spec, v);
  for (int v = 0; v < 6; ++v) add_mean(spec, v);
  const int loop = add_slope(spec, 3, 4);
  add_slope(spec, 4, 3);
  add_cell(spec, SemRole::regression, 3, 7, prior("normal", {1, 0.2}));
  add_cell(spec, SemRole::regression, 4, 8, prior("normal", {1, 0.2}));
  const int onward = add_slope(spec, kFactor, 4);
  add_slope(spec, 0, 8);
  add_bare(spec, covariance, 1, 2, 0.03);
  const int joined = add_correlation(spec, 5, kFactor, 40, 40);
  copy_from(spec.cells[joined + add_second_group(spec, variance)], joined);
  using enum kernels::Operation;
  spec.definitions.push_back({"indirect", {{value, loop}, {value, onward}, {multiply}, {exp}}});
  hide_every(spec, 3, 1);
  hide_every(spec, 7, 3);
  hide_every(spec, 11, 4, 3);
  return spec;
}

SemSpec growth_with_dropout(int rows) {
  SemSpec spec = blank(rows, 4, 2);
  for (int wave = 0; wave < 4; ++wave) {
    add_bare(spec, loading, 4, wave, 1);
    add_bare(spec, loading, 5, wave, wave);
    if (wave > 0) spec.missingness.push_back({wave, wave - 1, -1, -1.5, 1, true});
  }
  for (int v = 0; v < 6; ++v) add_residual(spec, v);
  for (const int factor : {4, 5}) add_mean(spec, factor);
  add_correlation(spec, 4, 5, 2, 2);
  return spec;
}

SemSpec two_levels(int rows) {
  constexpr int kBetweenOnly = 0;
  constexpr int kWithinOnly = 4;
  SemSpec spec = blank(rows, 5, 2, 2);
  const int clusters = rows / 3;
  for (int row = 0; row < rows; ++row) {
    const int cluster = row < clusters ? row : row * 7 % (clusters - 2) / 2 * 2;
    spec.row_clusters.push_back(cluster);
    spec.covariate_data[rows + row] = std::cos(cluster);
    if (cluster % 7 == 3) spec.data[row] = kernels::kNaN;
  }
  add_factor(spec, 5, {1, 2, 3});
  for (int v = 1; v < 5; ++v) add_residual(spec, v);
  add_slope(spec, 5, 7);
  add_slope(spec, kWithinOnly, 5);
  add_mean(spec, kWithinOnly);
  const std::size_t first_level = spec.cells.size();
  add_factor(spec, 6, {1, 2, 3});
  for (int v = 0; v < 3; ++v) add_residual(spec, v);
  add_bare(spec, variance, 3, 3, 0);
  for (int v = 0; v < 4; ++v) add_mean(spec, v);
  add_slope(spec, 6, 8);
  add_slope(spec, kBetweenOnly, 6);
  for (std::size_t cell = first_level; cell < spec.cells.size(); ++cell) spec.cells[cell].level = 1;
  add_second_group(spec, intercept);
  hide_every(spec, 13, 2);
  hide_every(spec, 17, kWithinOnly);
  return spec;
}

SemSpec ordinal_factor(int rows) {
  SemSpec spec = blank(rows, 4, 1);
  add_factor(spec, 4, {0, 1, 2, 3});
  for (int item = 0; item < 4; ++item) make_ordinal(spec, item, 5 - item);
  const int last = static_cast<int>(spec.cells.size()) - 1;
  const int apart = add_second_group(spec, variance);
  copy_from(spec.cells[apart + last - 2], last - 2);
  spec.cells[apart + last].parameter = -1;
  const std::size_t shared = spec.cells.size();
  for (const int variable : {3, 4}) add_cell(spec, intercept, variable, variable, prior("normal", {0, 0.5}));
  for (std::size_t cell = shared; cell < spec.cells.size(); ++cell) spec.cells[cell].group = 1;
  spec.cells[apart + 5].parameter = static_cast<int>(spec.parameters.size());
  spec.cells[apart + 5].constant = 0;
  spec.parameters.push_back(spread_prior("gamma", {10, 10}));
  hide_every(spec, 5, 1);
  return spec;
}

SemSpec mixed_factors(int rows) {
  SemSpec spec = blank(rows, 5, 2, 1);
  add_factor(spec, 5, {0, 1, 2});
  add_factor(spec, 6, {3, 4});
  add_correlation(spec, 5, 6, 6, 3);
  add_slope(spec, 5, 7);
  for (const int item : {0, 2, 4}) make_ordinal(spec, item, item == 2 ? 2 : 3);
  for (const int response : {1, 3}) {
    add_residual(spec, response);
    add_mean(spec, response);
  }
  add_second_group(spec, intercept);
  hide_every(spec, 6, 0);
  hide_every(spec, 5, 3);
  return spec;
}

SemSpec latent_interaction(int rows, const std::vector<SemProduct>& products) {
  SemSpec spec = blank(rows, 6, 2, 1);
  spec.products = products;
  add_factor(spec, 6, {2, 3});
  add_factor(spec, 7, {4, 5});
  add_correlation(spec, 6, 7, 6, 3);
  for (int v = 0; v < 6; ++v) add_residual(spec, v);
  for (int v = 0; v < 6; ++v) add_mean(spec, v);
  for (const int factor : {kOneFactor, kOtherFactor}) add_slope(spec, kFirstOutcome, factor);
  add_slope(spec, 1, kFirstOutcome);
  for (int product = spec.first_product(); product < spec.variables(); ++product) {
    add_slope(spec, product + 1 < spec.variables() ? kFirstOutcome : 1, product);
  }
  hide_every(spec, 9, 1);
  return spec;
}

}  // namespace calibrant::testing
