// The families against values that make_values.py works out in 400 digits.
#include <set>
#include <utility>

#include "tests/kernels/families/support.hpp"

namespace calibrant::kernels {
namespace {

// Terms as large as a count cancel in its density, and leave their rounding.
double rounding_of(const KnownValue& known) {
  return known.info().traits.discrete ? 5e-15 * larger(known.y, known.trials) : 0;
}

// A shape of 1e8 magnifies the rounding of log(y) as much.
double tolerance_of(const KnownValue& known) {
  const std::string_view name = known.info().name;
  return (name == "Beta" || name == "weibull") && known.at[1] > 18 ? 1e-7 : 1e-10;
}

TEST(FamilyValues, CoverEveryPlainFamily) {
  std::set<int> covered;
  for (const KnownValue& known : known_values()) {
    covered.insert(known.family);
    EXPECT_EQ(known.info().traits.has_tails, !std::isnan(known.log_odds)) << known.line;
  }
  EXPECT_EQ(covered.size(), likelihood_families().size() - 2);
}

TEST(FamilyValues, Densities) {
  for (const KnownValue& known : known_values()) {
    EXPECT_TRUE(close(known.distribution().log_density(known.y), known.log_density, tolerance_of(known),
                      rounding_of(known)))
        << known.line;
  }
}

TEST(FamilyValues, Means) {
  for (const KnownValue& known : known_values()) {
    EXPECT_TRUE(close(known.distribution().mean(), known.mean, 0, 1e-12 * abs(known.mean))) << known.line;
  }
}

// The far tail of a shape below 1e-3 is found by subtraction, or scaled from a shape of 1e-8.
bool has_tiny_shape(const KnownValue& known) {
  const std::string_view name = known.info().name;
  return (name == "Beta" && known.at[1] - abs(known.at[0]) < -7) || (name == "Gamma" && known.at[1] < -7);
}

TEST(FamilyValues, Tails) {
  for (const KnownValue& known : known_values()) {
    if (!known.info().traits.has_tails) continue;
    EXPECT_TRUE(close(known.distribution().log_odds_below(known.y), known.log_odds, 10 * tolerance_of(known),
                      has_tiny_shape(known) ? 1e-5 : 0))
        << known.line;
  }
}

// Wherever the density and the odds are finite, their slopes are too, and right.
TEST(FamilyValues, SlopesFarIntoTheTails) {
  for (const KnownValue& known : known_values()) {
    const Working<double> y = working_response(known.family, known.y, known.trials);
    const auto density = [&](const Point<double>& at) {
      const Totals<double> totals =
          density_pass<double>(known.family, {0, 1, 1, 1}, {&y.first, &y.second},
                               {{{.constant = at[0]}, {.constant = at[1]}, {.constant = at[2]}}}, nullptr);
      return Graded<double>{totals.log_density, totals.slopes};
    };
    const auto odds = [&](const Point<double>& at) {
      return odds_below(known.family, known.y, known.trials, at);
    };
    const auto check = [&](auto function, double noise, const char* what) {
      const Graded<double> here = function(known.at);
      if (!isfinite(here.value)) return;
      for (int k = 0; k < parameter_count_of(known.family); ++k) {
        // Powers of 2, which move a parameter exactly. Sharp densities need the short ones.
        double least_error = kInfinity;
        for (const double step : {0x1p-7, 0x1p-14, 0x1p-22, 0x1p-33}) {
          const double quotient = difference_quotient(
              [&](double move) {
                Point<double> at = known.at;
                at[k] += move;
                return function(at).value;
              },
              step);
          least_error = smaller(abs(quotient - here.slopes[k]), least_error);
        }
        EXPECT_LE(least_error, 1e-6 * (1 + abs(here.slopes[k])) + 1e-11 * abs(here.value) + 128 * noise)
            << what << ", parameter " << k << " of " << known.line;
      }
    };
    check(density, rounding_of(known), "density");
    if (known.info().traits.has_tails) check(odds, has_tiny_shape(known) ? 1e-5 : 0, "odds");
  }
}

TEST(FamilyValues, ANaNParameterGivesNaN) {
  for (KnownValue known : known_values()) {
    for (int k = 0; k < parameter_count_of(known.family); ++k) {
      const double kept = std::exchange(known.at[k], kNaN);
      double draw = 0;
      known.distribution().draw(1, 0, 0, {&draw, 1});
      EXPECT_TRUE(std::isnan(draw)) << known.line;
      EXPECT_TRUE(std::isnan(known.distribution().log_density(known.y))) << k << " of " << known.line;
      EXPECT_TRUE(std::isnan(known.distribution().log_odds_below(known.y))) << k << " of " << known.line;
      known.at[k] = kept;
    }
  }
}

TEST(FamilyValues, ImpossibleResponsesHaveNoDensity) {
  const Point<double> at{0.3, 0.2, 0.1};
  const std::vector<std::pair<std::string_view, double>> impossible{
      {"gaussian", kInfinity}, {"lognormal", 0}, {"shifted_lognormal", 1},
      {"Gamma", -1},           {"Beta", 1},      {"bernoulli", 2},
      {"binomial", 6},         {"poisson", 1.5}, {"hurdle_negbinomial", -1},
      {"hurdle_gamma", -1}};
  for (const auto& [name, y] : impossible) {
    EXPECT_EQ((RowDistribution{family_named(name), at, 5}.log_density(y)), -kInfinity) << name;
  }
}

// Bisection needs this over the whole line.
TEST(FamilyValues, OddsNeverFall) {
  std::vector<double> points{0};
  for (int power = -104; power <= 104; ++power) {
    for (const double factor : {-1.0, 1.0, 3.0}) points.push_back(factor * std::pow(10.0, power));
  }
  std::ranges::sort(points);
  KnownValue last{};
  for (const KnownValue& known : known_values()) {
    if (!known.info().traits.has_tails || (known.family == last.family && known.at == last.at)) continue;
    last = known;
    double before = -kInfinity;
    for (const double y : points) {
      const double odds = known.distribution().log_odds_below(y);
      if (!(odds >= before || close(odds, before, 1e-9, has_tiny_shape(known) ? 1e-5 : 0))) {
        ADD_FAILURE() << odds << " after " << before << " at " << y << " for " << known.line;
        break;
      }
      before = odds;
    }
  }
}

TEST(SpecialFunctions, BetaOddsRiseThroughTheMeanForAnyShapes) {
  const std::array shapes{1e-12, 1e-3, 0.5, 1.0, 7.5, 300.0, 1e5, 0.99e8, 2.1e8, 1e13, 1e20};
  for (const double a : shapes) {
    for (const double b : shapes) {
      double before = -kInfinity;
      for (const double z : {-30.0, -3.0, -1.001, -0.999, -0.1, 0.0, 0.1, 0.999, 1.001, 3.0, 30.0}) {
        const double odds = beta_odds(a, b, z * sqrt(smaller(1 / a + 1 / b, 4.0))).value;
        EXPECT_TRUE(isfinite(odds) && odds > before) << a << " " << b << " " << z;
        before = odds;
      }
    }
  }
}

TEST(SpecialFunctions, MatchTheStandardLibrary) {
  for (int step = -296; step <= 296; ++step) {
    const double x = step / 8.0;
    const double below = log(std::erfc(-x / std::numbers::sqrt2) / 2);
    const double above = log(std::erfc(x / std::numbers::sqrt2) / 2);
    EXPECT_TRUE(close(log_normal_tail(x).plain.value, below, 1e-12)) << x;
    EXPECT_TRUE(close(normal_odds(x).value, below - above, 1e-12)) << x;
    EXPECT_TRUE(close(log_gamma(exp(x)).value, std::lgamma(exp(x)), 1e-13)) << x;
  }
}

TEST(FamilyCatalogue, AgreesWithTheKernels) {
  const auto& families = likelihood_families();
  EXPECT_EQ(families.front().name, "gaussian");
  for (const FamilyInfo& info : families) {
    const int family = family_named(info.name);
    EXPECT_EQ(info.links.front(), info.parameters.front().link) << info.name;
    EXPECT_EQ(traits_of(family).delay, info.traits.delay) << info.name;
    for (int k = 0; k < parameter_count_of(family); ++k)
      EXPECT_EQ(scale_of(family, k), info.parameters.at(k).scale) << info.name;
  }
  for (const KnownValue& known : known_values()) {
    EXPECT_TRUE(known.info().allows(known.y, known.trials)) << known.line;
    EXPECT_FALSE(known.info().allows(kNaN, known.trials)) << known.line;
    EXPECT_TRUE(isfinite(known.info().rough(known.y, known.trials))) << known.line;
  }
}

}  // namespace
}  // namespace calibrant::kernels
