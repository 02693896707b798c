// Each way of computing a structural model's likelihood against a slow one that shares nothing with it.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <numbers>

#include "kernels/priors/catalogue.hpp"
#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The matrices of variable = intercept + paths * variable + residual, over all the spec's variables.
struct Equations {
  MatrixXd paths;
  MatrixXd residuals;
  VectorXd intercepts;
  MatrixXd thresholds;  // with the infinite ones

  Equations(const SemSpec& spec, const std::vector<double>& values, int group, int level)
      : paths(MatrixXd::Zero(spec.variables(), spec.variables())),
        residuals(paths),
        intercepts(VectorXd::Zero(spec.variables())),
        thresholds(MatrixXd::Constant(spec.variables(), 10, kernels::kInfinity)) {
    thresholds.col(0) *= -1;
    for (std::size_t index = 0; index < spec.cells.size(); ++index) {
      const SemCell& cell = spec.cells[index];
      if (cell.group != group || cell.level != level) continue;
      if (cell.is_path()) {
        paths(cell.outcome(), cell.predictor()) = values[index];
      } else if (cell.role == SemRole::intercept) {
        intercepts[cell.left] = values[index];
      } else if (cell.role == SemRole::threshold) {
        thresholds(cell.left, cell.right + 1) = values[index];
      } else {
        residuals(cell.left, cell.right) = residuals(cell.right, cell.left) = values[index];
      }
    }
  }
};

struct Case {
  SemSpec spec;
  CompiledModel model;
  std::vector<double> values;
  std::vector<double> pointwise;
  double joint = 0;

  explicit Case(SemSpec given) : spec(std::move(given)), model(compile(spec)) {
    kernels::simulate(model.description, 3, 1, kOneThread, [&](const kernels::Simulation& drawn) {
      values.assign(drawn.values.begin(), drawn.values.end());
      model.data.assign(drawn.data.begin(), drawn.data.end());
    });
    pointwise = kernels::pointwise_log_likelihoods(model.description, model.data, values, kOneThread);
    joint = kernels::log_likelihoods(model.description, model.data, values, kOneThread).at(0);
  }

  [[nodiscard]] double cell(int row, int response) const {
    return model.data[kernels::offset(response, spec.rows) + row];
  }
  [[nodiscard]] Equations equations(int row, int level = 0) const {
    return {spec, values, spec.groups > 1 ? spec.row_groups[row] : 0, level};
  }
  // Zero but for the covariates.
  [[nodiscard]] VectorXd design(int row) const {
    VectorXd known = VectorXd::Zero(spec.variables());
    for (int index = 0; index < std::ssize(spec.covariates); ++index) {
      known[spec.first_covariate() + index] = spec.covariate_data[kernels::offset(index, spec.rows) + row];
    }
    return known;
  }
};

double log_normal(const VectorXd& residual, const MatrixXd& covariance) {
  const Eigen::LLT<MatrixXd> root(covariance);
  return -0.5 * (static_cast<double>(residual.size()) * std::log(2 * std::numbers::pi) +
                 residual.dot(root.solve(residual))) -
         root.matrixLLT().diagonal().array().log().sum();
}

// All the observed cells of these rows as one normal vector. `first_shared` responses exist once for them
// all.
double stacked_log_density(const Case& of, const std::vector<int>& rows, int first_shared) {
  std::vector<std::pair<int, int>> cells;
  for (const int row : rows) {
    for (int response = row == rows[0] ? 0 : first_shared; response < of.spec.first_factor(); ++response) {
      if (!std::isnan(of.cell(row, response))) cells.emplace_back(row, response);
    }
  }
  const auto size = std::ssize(cells);
  VectorXd residual(size);
  MatrixXd covariance = MatrixXd::Zero(size, size);
  for (int i = 0; i < size; ++i) residual[i] = of.cell(cells[i].first, cells[i].second);
  for (int level = 0; level < of.spec.levels(); ++level) {
    const Equations model = of.equations(rows[0], level);
    const MatrixXd total =
        (MatrixXd::Identity(model.paths.rows(), model.paths.cols()) - model.paths).inverse();
    const MatrixXd implied = total.lazyProduct(model.residuals).eval().lazyProduct(total.transpose());
    for (int i = 0; i < size; ++i) {
      residual[i] -= total.row(cells[i].second).dot(model.intercepts + of.design(cells[i].first));
      for (int j = 0; j < size; ++j) {
        if (level == 1 || cells[i].first == cells[j].first)
          covariance(i, j) += implied(cells[i].second, cells[j].second);
      }
    }
  }
  return log_normal(residual, covariance);
}

TEST(SemLikelihood, ContinuousModelsGiveTheirImpliedNormal) {
  for (const SemSpec& spec :
       {intricate_cfa(40), intricate_paths(150), growth_with_dropout(60), two_levels(90)}) {
    const Case of(spec);
    std::vector<std::vector<int>> units(of.pointwise.size());
    for (int row = 0; row < spec.rows; ++row)
      units.at(spec.levels() == 2 ? spec.row_clusters[row] : row).push_back(row);
    double joint = 0;
    for (std::size_t unit = 0; unit < units.size(); ++unit) {
      const double expected = stacked_log_density(of, units[unit], 1);
      EXPECT_NEAR(of.pointwise[unit], expected, 1e-10 * std::abs(expected));
      joint += expected;
    }
    EXPECT_NEAR(of.joint, joint, 1e-10 * std::abs(joint));
  }
}

// Of a row's responses, whose residuals are independent, given the factors in `known`.
double chance_of_responses(const Case& of, const Equations& model, int row, VectorXd& known) {
  double chance = 1;
  for (int response = 0; response < of.spec.first_factor(); ++response)
    known[response] = std::isnan(of.cell(row, response)) ? 0 : of.cell(row, response);
  for (int index = of.spec.first_product(); const SemProduct& product : of.spec.products) {
    known[index++] = known[product.first] * known[product.second];
  }
  for (int response = 0; response < of.spec.first_factor(); ++response) {
    const double cell = of.cell(row, response);
    if (std::isnan(cell)) continue;
    const double mean = model.intercepts[response] + model.paths.row(response).dot(known);
    const double width = std::sqrt(2 * model.residuals(response, response));

    const auto above = [&](int k) { return 0.5 * std::erfc((model.thresholds(response, k) - mean) / width); };
    chance *= of.spec.responses[response].categories > 0
                  ? above(static_cast<int>(cell)) - above(static_cast<int>(cell) + 1)
                  : std::exp(-std::pow((cell - mean) / width, 2)) / (width * std::sqrt(std::numbers::pi));
  }
  return chance;
}

// Sums over a fine grid of one or two exogenous factors.
double summed_log_density(const Case& of, int row, double step) {
  const Equations model = of.equations(row);
  const int first = of.spec.first_factor();
  const auto factors = std::ssize(of.spec.factors);
  VectorXd known = of.design(row);
  const VectorXd means = (model.intercepts + model.paths.lazyProduct(known)).segment(first, factors);
  const MatrixXd root = model.residuals.block(first, first, factors, factors).llt().matrixL();
  const int side = static_cast<int>(16 / step);
  double total = 0;
  VectorXd point(factors);
  for (int node = 0; node < (factors == 1 ? side : side * side); ++node) {
    for (int factor = 0, rest = node; factor < factors; ++factor, rest /= side)
      point[factor] = rest % side * step - 8;
    known.segment(first, factors) = means + root.lazyProduct(point);
    total += std::exp(-0.5 * point.squaredNorm()) * chance_of_responses(of, model, row, known);
  }
  return std::log(total * std::pow(step / std::sqrt(2 * std::numbers::pi), factors));
}

TEST(SemLikelihood, TheGridIsGoodToSixDigitsForWeakAndSteepItems) {
  for (const double factor_sd : {0.05, 1.0, 4.0, 20.0}) {
    SemSpec spec = ordinal_factor(60);
    prior_of(spec, SemRole::variance, 4, 4) = kernels::constant_parameter(factor_sd);
    const Case of(spec);
    ASSERT_TRUE(std::holds_alternative<kernels::GridSemDescription>(of.model.description));
    for (int row = 0; row < spec.rows; ++row) {
      EXPECT_NEAR(of.pointwise[row], summed_log_density(of, row, 0.004), 1e-6) << factor_sd;
    }
  }
}

// The rows' errors must be small, and must cancel in the sum.
TEST(SemLikelihood, SampledCellsAreIntegratedOutOfEachRow) {
  for (const SemSpec& spec :
       {mixed_factors(200),
        latent_interaction(200, {{kOneFactor, kOtherFactor}, {kFirstOutcome, kModerator}}),
        latent_interaction(200, {{kOneFactor, kOtherFactor}})}) {
    const Case of(spec);
    double errors = 0;
    double squares = 0;
    for (int row = 0; row < spec.rows; ++row) {
      const double error = of.pointwise[row] - summed_log_density(of, row, 0.25);
      errors += error;
      squares += error * error;
    }
    EXPECT_LT(std::sqrt(squares / spec.rows), 0.02);
    EXPECT_LT(std::abs(errors), kStandardErrors * std::sqrt(squares));
  }
}

TEST(SemLikelihood, MultipliedFactorsAreIntegratedToFiveDigits) {
  const std::vector<std::vector<SemProduct>> kinds{
      {{kOneFactor, kOtherFactor}},
      {{kOneFactor, kOneFactor}},
      {{kOneFactor, kModerator}, {kOtherFactor, 2}},
      {{kOtherFactor, kOtherFactor}, {kOneFactor, kOtherFactor}, {kOneFactor, kModerator}}};
  for (const std::vector<SemProduct>& products : kinds) {
    for (const double strength : {0.2, -2.5}) {
      SemSpec spec = latent_interaction(12, products);
      std::ranges::fill(spec.data, 0);
      prior_of(spec, SemRole::regression, 1, spec.variables() - 1) = kernels::constant_parameter(strength);
      const Case of(spec);
      for (int row = 0; row < spec.rows; ++row) {
        EXPECT_NEAR(of.pointwise[row], summed_log_density(of, row, 0.05), 1e-5)
            << products.size() << ", " << strength;
      }
    }
  }
}

TEST(SemLikelihood, DataWithGapsThatTheModelDidNotExpectHaveNone) {
  for (const SemSpec& spec : {simple_cfa(30, 1, 3), intricate_paths(40), two_levels(90), mixed_factors(30)}) {
    Case of(spec);
    for (std::size_t cell = 0; cell < of.model.data.size(); ++cell) {
      if (std::sin(static_cast<double>(cell * cell)) > 0.5) of.model.data[cell] = kernels::kNaN;
    }
    EXPECT_TRUE(std::isnan(
        kernels::log_likelihoods(of.model.description, of.model.data, of.values, kOneThread).at(0)));
  }
}

TEST(SemSimulation, DropoutIsForGoodAndFollowsTheLastWave) {
  const Case of(growth_with_dropout(20'000));
  const Eigen::Map<const VectorXd> first(of.model.data.data(), of.spec.rows);
  const double mean = first.mean();
  const double sd = std::sqrt((first.array() - mean).square().mean());
  double surprise = 0;
  double variance = 0;
  for (int row = 0; row < of.spec.rows; ++row) {
    EXPECT_TRUE(!std::isnan(of.cell(row, 1)) || std::isnan(of.cell(row, 2)));
    const double standardised = (first[row] - mean) / sd;
    const double chance = 1 / (1 + std::exp(1.5 - standardised));
    const double weight = 1 + standardised;
    surprise += weight * ((std::isnan(of.cell(row, 1)) ? 1 : 0) - chance);
    variance += weight * weight * chance * (1 - chance);
  }
  EXPECT_LT(std::abs(surprise), kStandardErrors * std::sqrt(variance));
}

TEST(SemSimulation, KeepsTheDatasOwnGaps) {
  const Case of(intricate_paths(50));
  EXPECT_TRUE(std::ranges::equal(of.spec.data, of.model.data, [](double given, double drawn) {
    return std::isnan(given) == std::isnan(drawn);
  }));
}

}  // namespace
}  // namespace calibrant::testing
