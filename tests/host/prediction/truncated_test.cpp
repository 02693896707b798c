#include "host/model/prediction/truncated.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <vector>

#include "kernels/core/portable.hpp"
#include "tests/host/prediction/families.hpp"

namespace calibrant {
namespace {

using kernels::kInfinity;
using std::exp;
using std::log;

struct Cut {
  std::string_view family;
  std::vector<double> parameters;  // on their working scales
  double lower;
  double upper;
  double trials = 1;

  [[nodiscard]] Truncated get() const {
    return {{.family = family_named(family), .parameters = parameters, .trials = trials}, lower, upper};
  }
};

double mean(const Cut& cut) { return cut.get().mean(); }
double quantile(const Cut& cut, double probability) { return cut.get().quantile(probability); }

TEST(Truncated, NormalMeansHoldInAnyUnitsAndFarOut) {
  EXPECT_NEAR(mean({"gaussian", {1, log(2)}, 1, kInfinity}), 1 + 4 * normal_height(0), 1e-9);
  EXPECT_NEAR(mean({"gaussian", {0, 0}, -kInfinity, -12}), -normal_height(12) / normal_below(-12), 1e-7);
  // So many degrees of freedom give the same distribution, by way of the quadrature.
  for (const auto& [low, high] :
       {std::pair(-1.0, 2.0), {0.5, kInfinity}, {-kInfinity, -4.0}, {-300.0, 0.1}}) {
    const double z = (normal_height(low) - normal_height(high)) / (normal_below(high) - normal_below(low));
    for (const double sd : {0.02, 1.0, 700.0}) {
      EXPECT_NEAR(mean({"student", {5000, log(sd), log(1e8)}, 5000 + sd * low, 5000 + sd * high}),
                  5000 + sd * z, 1e-4 * sd);
    }
  }
}

TEST(Truncated, SkewedAndHeavyMeansMatchClosedForms) {
  EXPECT_NEAR(mean({"exponential", {log(3)}, 50, kInfinity}), 53, 1e-4 * 3);
  EXPECT_NEAR(mean({"exponential", {0}, -kInfinity, 2}), 1 - 2 / std::expm1(2), 1e-5);
  const double lognormal = exp(1.5 * 1.5 / 2) * normal_below(std::numbers::ln10 / 1.5 - 1.5) /
                           normal_below(std::numbers::ln10 / 1.5);
  EXPECT_NEAR(mean({"lognormal", {0, log(1.5)}, 0, 10}), lognormal, 1e-4);
  EXPECT_NEAR(mean({"shifted_lognormal", {0, log(1.5), log(200)}, 0, 210}), 200 + lognormal, 1e-4);
  // With 3 degrees of freedom, the mean of |t| is 2 sqrt(3) / pi.
  EXPECT_NEAR(mean({"student", {0, 0, log(3)}, 0, kInfinity}), 2 * std::sqrt(3) / std::numbers::pi, 1e-4);
}

TEST(Truncated, PolesOfTheDensityDoNoHarm) {
  EXPECT_NEAR(mean({"Gamma", {log(2), log(0.1)}, 0, 1e6}), 2, 1e-3);
  // The arcsine distribution, above its median.
  EXPECT_NEAR(mean({"Beta", {0, 0}, 0.5, kInfinity}), 0.5 + std::numbers::inv_pi, 1e-4);
}

TEST(Truncated, CountsMatchClosedForms) {
  for (const double rate : {0.01, 2.5, 40.0, 20'000.0})
    EXPECT_NEAR(mean({"poisson", {log(rate)}, 0, kInfinity}), rate / -std::expm1(-rate),
                1e-4 * std::sqrt(rate));
  EXPECT_NEAR(mean({"poisson", {log(30)}, -kInfinity, 2}), (30 + 900.0) / (1 + 30 + 450), 1e-9);
  EXPECT_NEAR(mean({"binomial", {0}, 1, kInfinity, 3}), 9.0 / 4, 1e-9);
  // A geometric count forgets how far it has come.
  EXPECT_NEAR(mean({"negbinomial", {log(500), 0}, 999, kInfinity}), 1500, 0.1);
}

TEST(Truncated, QuantilesInvertTheDistribution) {
  for (const double probability : {0.001, 0.3, 0.999}) {
    EXPECT_NEAR(quantile({"exponential", {log(3)}, 50, kInfinity}, probability),
                50 - 3 * std::log1p(-probability), 1e-6);
    const double z = quantile({"gaussian", {0, 0}, -kInfinity, -6}, probability);
    EXPECT_NEAR(normal_below(z) / normal_below(-6), probability, 1e-6);
  }
  EXPECT_EQ(quantile({"binomial", {0}, 1, kInfinity, 3}, 0.74), 2);
  EXPECT_EQ(quantile({"binomial", {0}, 1, kInfinity, 3}, 0.76), 3);
  EXPECT_EQ(quantile({"poisson", {log(30)}, -kInfinity, 2}, 0.001), 0);
}

TEST(Truncated, ARangeWithNoMassHasNoMean) { EXPECT_TRUE(std::isnan(mean({"exponential", {0}, -2, -1}))); }

}  // namespace
}  // namespace calibrant
