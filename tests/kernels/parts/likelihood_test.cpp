// Each likelihood against its textbook form: SBC cannot see a fault that the simulator shares.
#include <Eigen/Cholesky>
#include <numbers>

#include "kernels/families/catalogue.hpp"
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

double or_else(const std::vector<double>& by_row, int row, double otherwise) {
  return by_row.empty() ? otherwise : by_row[row];
}

kernels::DensityAt somewhere(const CompiledModel& model) {
  const std::vector<double> position = random_positions(1, kernels::shape_of(model.description).dimension, 8);
  return kernels::densities(model.description, model.data, position, kOneThread).at(0);
}

// A model with data from its prior, read by the names of its values at one position.
struct Case {
  RegressionSpec spec;
  CompiledModel model;
  kernels::DensityAt at;

  explicit Case(RegressionSpec given)
      : spec(std::move(given)), model(with_prior_data(compile(spec))), at(somewhere(model)) {}

  [[nodiscard]] double value(const std::string& name) const { return at.values[model.value_places.at(name)]; }
  [[nodiscard]] double value(const NamedPrior& unknown) const {
    return unknown.name.empty() ? unknown.prior.centre : value(unknown.name);
  }
  [[nodiscard]] double cell(int column, int row) const {
    return model.data[kernels::offset(column, spec.rows) + row];
  }
  [[nodiscard]] double completed(int response, int row) const {
    if (!std::isnan(cell(response, row))) return cell(response, row);
    const std::vector<double>& values = spec.responses[response].values;
    return value(spec.responses[response].imputed_names[std::count_if(
        values.begin(), values.begin() + row, [](double y) { return std::isnan(y); })]);
  }

  [[nodiscard]] double population_part(int index, int row) const {
    const LinearPredictor& predictor = spec.predictors[index];
    double eta = (predictor.intercept ? value(*predictor.intercept) : 0) + or_else(predictor.offset, row, 0);
    for (const Coefficient& coefficient : predictor.coefficients) {
      eta += value(coefficient) * coefficient.column[row] *
             (coefficient.imputed < 0 ? 1 : completed(coefficient.imputed, row));
    }
    return eta;
  }

  [[nodiscard]] double predictor(int index, int row) const {
    double eta = population_part(index, row);
    for (const GroupTerm& term : spec.terms) {
      for (const GroupEffect& effect : term.effects) {
        for (const Membership& membership : term.memberships) {
          if (effect.predictor != index) continue;
          eta += or_else(membership.weights, row, 1) * or_else(effect.column, row, 1) *
                 value(effect.prefix + "[" + term.levels[membership.row_levels[row]] + "," +
                       effect.coefficient + "]");
        }
      }
    }
    return eta;
  }

  // With the plain probabilities of the family, which its own tests hold against other implementations.
  [[nodiscard]] double chance(int index, const Component& component, int row) const {
    const RegressionResponse& response = spec.responses[index];
    const kernels::FamilyInfo& family = kernels::likelihood_families()[component.family];
    std::vector<double> working;
    for (const DistributionalParameter& parameter : component.parameters) {
      const kernels::WorkingScale scale = family.parameters[working.size()].scale;
      working.push_back(
          parameter.predictor < 0
              ? kernels::to_working_scale(kernels::LinkFunction::identity, scale, value(parameter.unknown))
              : kernels::to_working_scale(parameter.link, scale, predictor(parameter.predictor, row)));
    }
    if (!response.errors.empty())
      working[1] = std::log(std::hypot(std::exp(working[1]), response.errors[row]));
    const kernels::RowDistribution law{component.family, working, or_else(response.trials, row, 1)};
    const double y = completed(index, row);
    // An imputed cell is sampled in its working form.
    const double density =
        std::exp(law.log_density(y)) * (std::isnan(cell(index, row)) && family.traits.logarithmic ? y : 1);
    if (response.censoring.empty()) return density;
    const auto between = [&](double low, double high) {
      const double side = law.log_odds_below(low) > 0 ? -1 : 1;
      const auto tail = [&](double limit) {
        return side / (1 + std::exp(-side * law.log_odds_below(limit)));
      };
      return tail(high) - tail(low);
    };
    const int code = static_cast<int>(cell(1, row));
    const double high = code == kLeftCensored    ? y
                        : code == kRightCensored ? response.upper[row]
                                                 : cell(2, row);
    return (code == kNotCensored ? density : between(code == kLeftCensored ? response.lower[row] : y, high)) /
           between(response.lower[row], response.upper[row]);
  }

  [[nodiscard]] double chance_of_category(int row) const {
    const RegressionResponse& response = spec.responses[0];
    const int category = static_cast<int>(cell(0, row));
    if (response.thresholds.empty()) {
      std::vector<double> odds{1};
      for (int k = 0; k < std::ssize(spec.predictors); ++k) odds.push_back(std::exp(predictor(k, row)));
      return odds[category] / std::reduce(odds.begin(), odds.end());
    }
    const auto at_most = [&](int k) {
      return k < 0 ? 0
             : k == std::ssize(response.thresholds)
                 ? 1
                 : 1 / (1 + std::exp(predictor(0, row) - value(response.thresholds[k])));
    };
    return at_most(category) - at_most(category - 1);
  }

  [[nodiscard]] double log_likelihood(int row) const {
    double total = 0;
    for (int index = 0; const RegressionResponse& response : spec.responses) {
      const bool plain = kernels::likelihood_families()[response.components[0].family].traits.kind ==
                         kernels::FamilyKind::plain;
      // No row depends on the first response, so its missing cells drop out.
      const bool counts = index > 0 || !std::isnan(cell(0, row));
      double mixed = 0;
      for (const Component& component : response.components) {
        if (counts)
          mixed += (response.components.size() > 1 ? value(component.share.unknown) : 1) *
                   (plain ? chance(index, component, row) : chance_of_category(row));
      }
      total += counts ? or_else(response.weights, row, 1) * std::log(mixed) : 0;
      ++index;
    }
    return total;
  }
};

MatrixXd covariance_of(const Case& of, const GroupTerm& term) {
  const auto size = std::ssize(term.effects);
  MatrixXd covariance = MatrixXd::Identity(size, size);
  auto name = term.correlation_names.begin();
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      if (j < i && !term.correlation_names.empty()) covariance(i, j) = of.value(*name++);
      covariance(j, i) = covariance(i, j) *= of.value(term.effects[i].sd) * of.value(term.effects[j].sd);
    }
  }
  return covariance;
}

TEST(Likelihood, IntegratedGroupsGiveADenseNormal) {
  // One predictor is constant within groups, and one repeats another.
  RegressionSpec collinear = regression("lognormal", 50, 3, {9});
  const std::vector<int>& groups = collinear.terms[0].memberships[0].row_levels;
  coefficients_of(collinear)[0].column.assign(groups.begin(), groups.end());
  coefficients_of(collinear)[2].column = coefficients_of(collinear)[1].column;
  RegressionSpec balanced = regression("gaussian", 120, 2, {30});
  for (int row = 0; row < balanced.rows; ++row) {
    balanced.terms[0].memberships[0].row_levels[row] = row / 4;
    coefficients_of(balanced)[0].column[row] = (row + row / 4) % 4;
  }
  for (const RegressionSpec& spec :
       {collinear, with_slopes(collinear, 0, 3), with_slopes(balanced, 0, 1), known_errors(12, false),
        with_slopes(regression("gaussian", 20, 2, {11}), 0, 2, false)}) {
    const Case of(spec);
    ASSERT_TRUE(of.model.effects_integrated_out);
    const GroupTerm& term = spec.terms[0];
    const Component& component = spec.responses[0].components[0];
    const bool logarithmic = kernels::likelihood_families()[component.family].traits.logarithmic;
    VectorXd residual(spec.rows);
    MatrixXd design(spec.rows, std::ssize(term.effects));
    double log_jacobian = 0;
    for (int i = 0; i < spec.rows; ++i) {
      const double working = logarithmic ? std::log(of.cell(0, i)) : of.cell(0, i);
      residual[i] = working - of.population_part(0, i);
      if (logarithmic) log_jacobian -= working;
      for (int k = 0; k < design.cols(); ++k) design(i, k) = or_else(term.effects[k].column, i, 1);
    }
    MatrixXd covariance = design.lazyProduct(covariance_of(of, term)).eval().lazyProduct(design.transpose());
    for (int i = 0; i < spec.rows; ++i) {
      for (int j = 0; j < spec.rows; ++j) {
        if (term.memberships[0].row_levels[i] != term.memberships[0].row_levels[j]) covariance(i, j) = 0;
      }
      covariance(i, i) += std::pow(of.value(component.parameters[1].unknown), 2) +
                          std::pow(or_else(spec.responses[0].errors, i, 0), 2);
    }
    EXPECT_NEAR(of.at.log_likelihood, log_normal(residual, covariance) + log_jacobian,
                1e-9 * std::abs(of.at.log_likelihood));
  }
}

TEST(Likelihood, RowsFollowTheirModelsDefinition) {
  std::vector<RegressionSpec> specs{
      known_errors(30, true),       multiple_membership(35),
      location_and_scale(45),       bounded("lognormal", 60),
      bounded("weibull", 60),       bounded("poisson", 60),
      mixture_with("gaussian", 30), mixture_with("student", 30),
      imputed_predictor(28),        with_slopes(regression("bernoulli", 700, 2, {4, 3}), 1, 2)};
  for (const kernels::FamilyInfo& family : kernels::likelihood_families()) {
    specs.push_back(regression(family.name, 21, 1, {3, 2}));
    specs.push_back(specs.back());
    for (int row = 0; row < 21; ++row) specs.back().responses[0].weights.push_back(0.5 * (row % 4));
  }
  for (int number = 0; const RegressionSpec& spec : specs) {
    SCOPED_TRACE(number++);
    const Case of(spec);
    const std::vector<double> rows =
        kernels::pointwise_log_likelihoods(of.model.description, of.model.data, of.at.values, kOneThread);
    for (int row = 0; row < spec.rows; ++row) {
      // The plain probabilities underflow beyond this.
      if (rows[row] < -300) continue;
      EXPECT_NEAR(rows[row], of.log_likelihood(row), 1e-7 * (1 + std::abs(rows[row])));
    }
    EXPECT_NEAR(of.at.log_likelihood, std::reduce(rows.begin(), rows.end()),
                1e-10 * std::abs(of.at.log_likelihood));
  }
}

// Nearly all the mass lies outside the bounds, so the draws come from the inverse distribution function.
TEST(Simulation, TruncatesFarIntoATail) {
  RegressionSpec spec = regression("exponential", 4000, 0);
  set_intercept(spec, prior("normal", {0, 1e-9}));
  spec.responses[0].lower.assign(spec.rows, 50);
  spec.responses[0].upper.assign(spec.rows, kernels::kInfinity);
  const std::vector<double> draws = with_prior_data(compile(spec)).data;
  EXPECT_TRUE(has_mean(draws, 1, std::identity{}, 51));
  EXPECT_TRUE(has_mean(draws, 1, [](double y) { return y > 52 ? 1.0 : 0.0; }, std::exp(-2.0)));
}

TEST(Likelihood, BernoulliHoldsFarIntoItsTails) {
  RegressionSpec spec = regression("bernoulli", 2, 0);
  response_of(spec) = {0, 1};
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
    response_of(spec) = with_prior_data(compile(spec)).data;
    const kernels::DensityAt before = somewhere(compile(spec));
    const auto shuffle = [](auto& column) { std::ranges::shuffle(column, std::mt19937(2)); };
    shuffle(response_of(spec));
    shuffle(spec.terms[0].memberships[0].row_levels);
    for (Coefficient& coefficient : coefficients_of(spec)) shuffle(coefficient.column);
    EXPECT_NEAR(somewhere(compile(spec)).log_density, before.log_density, 1e-9 * std::abs(before.log_density))
        << family;
  }
}

}  // namespace
}  // namespace calibrant::testing
