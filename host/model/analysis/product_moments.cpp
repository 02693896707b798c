// A variable is its linear part plus the effects of products. Given the covariates the linear parts are
// jointly normal, and a product is a polynomial in them, whose moments follow from Stein's lemma.
#include "host/model/analysis/product_moments.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace calibrant {
namespace {

using Monomial = std::vector<int>;  // the variables whose linear parts are multiplied, sorted
using Polynomial = std::map<Monomial, double>;

Polynomial times(const Polynomial& left, const Polynomial& right) {
  Polynomial product;
  for (const auto& [first, first_weight] : left) {
    for (const auto& [second, second_weight] : right) {
      Monomial both(first.size() + second.size());
      std::ranges::merge(first, second, both.begin());
      product[both] += first_weight * second_weight;
    }
  }
  return product;
}

Monomial without(Monomial monomial, std::size_t place) {
  monomial.erase(monomial.begin() + static_cast<std::ptrdiff_t>(place));
  return monomial;
}

class Expectations {
 public:
  Expectations(const Equations& equations, const ReducedForm& form, const Dense& covariates)
      : spec_(equations.spec()), form_(form), covariates_(covariates) {
    for (int product = spec_.first_product(); product < spec_.variables(); ++product)
      reached_.push_back(equations.reached_from(product));
    by_row_[{}].assign(covariates.columns(), 1);
  }

  [[nodiscard]] Polynomial polynomial(int variable) const {
    if (variable >= spec_.first_product()) {
      const SemProduct& product = spec_.products[variable - spec_.first_product()];
      return times(polynomial(product.first), polynomial(product.second));
    }
    Polynomial sum{{{variable}, 1.0}};
    for (int product = spec_.first_product(); product < spec_.variables(); ++product) {
      if (!reached_[product - spec_.first_product()][variable]) continue;
      for (const auto& [monomial, weight] : polynomial(product))
        sum[monomial] += form_.effects(variable, product) * weight;
    }
    return sum;
  }

  double mean(const Monomial& monomial) {
    const std::vector<double>& means = by_row(monomial);
    return std::reduce(means.begin(), means.end()) / covariates_.columns();
  }

  double mean(const Polynomial& sum) {
    double total = 0;
    for (const auto& [monomial, weight] : sum) total += weight * mean(monomial);
    return total;
  }

 private:
  // The expectation given each row's covariates.
  const std::vector<double>& by_row(const Monomial& monomial) {
    if (const auto found = by_row_.find(monomial); found != by_row_.end()) return found->second;
    const int first = monomial.front();
    std::vector<double> means;
    if (monomial.size() == 1) {
      means.assign(covariates_.columns(), form_.means(first, 0));
      for (int covariate = 0; covariate < covariates_.rows(); ++covariate)
        add_scaled(means, form_.effects(first, spec_.first_covariate() + covariate),
                   covariates_.row(covariate));
    } else {
      const Monomial rest = without(monomial, 0);
      means = by_row({first});
      std::ranges::transform(means, by_row(rest), means.begin(), std::multiplies());
      for (std::size_t place = 0; place < rest.size(); ++place)
        add_scaled(means, form_.covariance(first, rest[place]), by_row(without(rest, place)));
    }
    return by_row_[monomial] = std::move(means);
  }

  const SemSpec& spec_;
  const ReducedForm& form_;
  const Dense& covariates_;
  std::vector<std::vector<bool>> reached_;  // by each product
  std::map<Monomial, std::vector<double>> by_row_;
};

}  // namespace

void add_product_moments(VariableMoments& parts, const Equations& equations, std::span<const double> values,
                         const Dense& covariates) {
  const SemSpec& spec = equations.spec();
  const ReducedForm form = equations.reduce(values);
  const Dense with_residuals = equations.propagate(values, equations.residual_covariance(values));
  Expectations expectations(equations, form, covariates);
  for (int product = spec.first_product(); product < spec.variables(); ++product) {
    const Polynomial polynomial = expectations.polynomial(product);
    const double mean = parts.means(product, 0) = expectations.mean(polynomial);
    const std::span<double> covariances = parts.covariance.row(product);
    for (const auto& [monomial, weight] : polynomial) {
      for (std::size_t place = 0; place < monomial.size(); ++place) {
        add_scaled(covariances, weight * expectations.mean(without(monomial, place)),
                   with_residuals.row(monomial[place]));
      }
    }
    for (int other = spec.first_covariate(); other <= product; ++other) {
      covariances[other] =
          expectations.mean(times(polynomial, expectations.polynomial(other))) - mean * parts.means(other, 0);
    }
    for (int other = 0; other < product; ++other) parts.covariance(other, product) = covariances[other];
  }
}

}  // namespace calibrant
