// Each likelihood against its textbook form: SBC cannot see a fault that the simulator shares.
#include <Eigen/Cholesky>
#include <map>
#include <numbers>

#include "tests/kernels/support/checks.hpp"

namespace calibrant::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

double log_normal(const VectorXd& residual, const MatrixXd& covariance) {
  const Eigen::LLT<MatrixXd> root(covariance);
  return -0.5 * (static_cast<double>(residual.size()) * std::log(2 * std::numbers::pi) +
                 residual.dot(root.solve(residual))) -
         root.matrixLLT().diagonal().array().log().sum();
}

kernels::DensityAt somewhere(const CompiledModel& model) {
  const std::vector<double> position = random_positions(1, kernels::shape_of(model.description).dimension, 8);
  return kernels::densities(model.description, model.data, position, kOneThread).at(0);
}

// Without the group effects.
double linear_predictor(const RegressionSpec& spec, const std::vector<double>& values, std::size_t row) {
  double eta = values[0];
  for (std::size_t k = 0; k < spec.coefficients.size(); ++k)
    eta += values[k + 1] * spec.coefficients[k].column[row];
  return eta;
}

TEST(Likelihood, IntegratedGroupsGiveADenseNormal) {
  constexpr int kRows = 50;
  RegressionSpec spec = regression("lognormal", kRows, 3, {9});
  // One predictor is constant within groups, and one repeats another.
  const std::vector<int>& levels = spec.terms[0].row_levels;
  spec.coefficients[0].column.assign(levels.begin(), levels.end());
  spec.coefficients[2].column = spec.coefficients[1].column;
  const CompiledModel model = with_prior_data(compile(spec));
  const kernels::DensityAt at = somewhere(model);
  VectorXd residual(kRows);
  MatrixXd covariance = MatrixXd::Identity(kRows, kRows) * std::pow(at.values[5], 2);
  double log_jacobian = 0;
  for (int i = 0; i < kRows; ++i) {
    const auto row = static_cast<std::size_t>(i);
    residual[i] = std::log(model.data[row]) - linear_predictor(spec, at.values, row);
    log_jacobian -= std::log(model.data[row]);
    for (int j = 0; j < kRows; ++j) {
      if (levels[row] == levels[static_cast<std::size_t>(j)]) covariance(i, j) += std::pow(at.values[4], 2);
    }
  }
  EXPECT_NEAR(at.log_likelihood, log_normal(residual, covariance) + log_jacobian,
              1e-10 * std::abs(at.log_likelihood));
}

TEST(Likelihood, RowsFollowTheirFamilysFormula) {
  using LogDensity = double (*)(double y, double eta, double sigma);
  const std::map<std::string, LogDensity> families{
      {"gaussian",
       [](double y, double eta, double sigma) {
         return -0.5 * std::pow((y - eta) / sigma, 2) - std::log(sigma * std::sqrt(2 * std::numbers::pi));
       }},
      {"lognormal",
       [](double y, double eta, double sigma) {
         return -0.5 * std::pow((std::log(y) - eta) / sigma, 2) -
                std::log(y * sigma * std::sqrt(2 * std::numbers::pi));
       }},
      {"bernoulli",
       [](double y, double eta, double /*sigma*/) { return y * eta - std::log1p(std::exp(eta)); }}};
  for (const auto& [family, log_density] : families) {
    const RegressionSpec spec = regression(family, 700, 2, {4, 3});
    const CompiledModel model = with_prior_data(compile(spec));
    const kernels::DensityAt at = somewhere(model);
    const std::vector<double> rows =
        kernels::pointwise_log_likelihoods(model.description, model.data, at.values, kOneThread);
    const auto effect = [&](int place) {
      return at.values[static_cast<std::size_t>(model.group_effects[static_cast<std::size_t>(place)].value)];
    };
    double joint = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const double eta = linear_predictor(spec, at.values, row) + effect(spec.terms[0].row_levels[row]) +
                         effect(4 + spec.terms[1].row_levels[row]);
      const double expected = log_density(model.data[row], eta, at.values[5]);
      EXPECT_NEAR(rows[row], expected, 1e-10 * (1 + std::abs(expected))) << family;
      joint += expected;
    }
    EXPECT_NEAR(at.log_likelihood, joint, 1e-10 * std::abs(joint)) << family;
  }
}

TEST(Likelihood, BernoulliHoldsFarIntoItsTails) {
  RegressionSpec spec = regression("bernoulli", 2, 0);
  spec.response = {0, 1};
  const CompiledModel model = compile(spec);
  for (const double eta : {-2000.0, -50.0, 50.0, 2000.0}) {
    const kernels::DensityAt at =
        kernels::densities(model.description, model.data, std::vector{eta}, kOneThread).at(0);
    EXPECT_DOUBLE_EQ(at.log_likelihood, -std::abs(eta));
    EXPECT_DOUBLE_EQ(at.gradient[0], -eta - std::copysign(1.0, eta));
  }
}

TEST(Likelihood, TheOrderOfRowsDoesNotMatter) {
  for (const std::string family : {"gaussian", "bernoulli"}) {
    RegressionSpec spec = regression(family, 60, 2, {7});
    spec.response = with_prior_data(compile(spec)).data;
    const kernels::DensityAt before = somewhere(compile(spec));
    const auto shuffle = [](auto& column) { std::ranges::shuffle(column, std::mt19937(2)); };
    shuffle(spec.response);
    shuffle(spec.terms[0].row_levels);
    for (Coefficient& coefficient : spec.coefficients) shuffle(coefficient.column);
    EXPECT_NEAR(somewhere(compile(spec)).log_density, before.log_density, 1e-9 * std::abs(before.log_density))
        << family;
  }
}

}  // namespace
}  // namespace calibrant::testing
