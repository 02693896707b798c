#include "host/model/analysis/standardiser.hpp"

#include "host/diagnostics/summary.hpp"
#include "tests/host/analysis/known_model.hpp"

namespace calibrant {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

std::vector<double> standardised(const KnownModel& model) {
  const Standardiser standardiser(model.spec);
  std::vector<double> out(model.values.size() + standardiser.outcomes().size());
  standardiser.standardise(model.values, out);
  return out;
}

auto are(const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-6), expected); }

TEST(Standardiser, AgreesWithLavaanOnFeedbackCovariatesAndADefinition) {
  KnownModel model = feedback_model();
  using kernels::Operation;
  model.spec.definitions.push_back({"ab",
                                    {{Operation::value, model.cell("f~x1")},
                                     {Operation::value, model.cell("g~f")},
                                     {Operation::multiply}}});
  model.values.push_back(-0.35);
  EXPECT_THAT(
      standardised(model),
      are({0.882024, 0.809843,  1,        -0.740673, 0.136045, 0.268783, 0.769246, -0.744095, 0.478681,
           0.501483, 0.341720,  0.222034, 0.409458,  0,        0.451404, 0.794802, 0.684969,  0.758504,
           0.235702, -0.202260, 0.199915, -0.764813, 1.281198, 0.469871, 0.075552, -0.572392, 0.777966,
           0.590542, 1,         0.548596, 0.205198,  0.315031, 0.241496}));
}

TEST(Standardiser, AgreesWithLavaanOnThresholds) {
  const KnownModel model(
      1, "u1 u2 y", "f", "", "",
      "f=~u1 1 f=~u2 1.5 f=~y 0.5 f~~f 0.8 u1~~u1 1 u2~~u2 1 y~~y 0.6 y~1 1 u1|t1 -0.4 u1|t2 0.9 u2|t1 0.3");
  EXPECT_THAT(standardised(model), are({0.666667, 0.801784, 0.5, 1, 0.555556, 0.357143, 0.75, 1.118034,
                                        -0.298142, 0.670820, 0.179284, 0.444444, 0.642857, 0.25}));
}

TEST(Standardiser, AgreesWithLavaanOnEachLevel) {
  EXPECT_THAT(standardised(two_level_model()),
              are({0.801784, 0.596120,  0.826767, 1,        0.357143, 0.644641, 0.316456, 0.881917,
                   1,        -0.675664, 1,        0.222222, 0,        0.543478, 0.105409, 0.597614,
                   0.807573, 0.642857,  0.355359, 0.683544, 0.777778, 1,        0.456522}));
}

TEST(Standardiser, GivesEachGroupItsOwnCovariates) {
  KnownModel model(4, "y", "", "x", "", "y~x 1 y~~y 3 y~x.g2 1 y~~y.g2 7");
  model.spec.groups = 2;
  model.spec.row_groups = {0, 1, 0, 1};
  model.spec.covariate_data = {0, 10, 2, 16};  // variances of 1 and 9
  EXPECT_THAT(standardised(model), are({0.5, 0.75, 0.75, 7.0 / 16, 0.25, 9.0 / 16}));
}

TEST(Standardiser, CountsAClustersCovariateOnce) {
  KnownModel model(4, "y", "", "x", "", "y~~y 5 y~x.l2 1 y~~y.l2 3");
  model.spec.row_clusters = {0, 0, 0, 1};
  model.spec.covariate_data = {0, 0, 0, 2};
  EXPECT_THAT(standardised(model), are({1, 0.5, 0.75, 0.25}));
}

TEST(Standardiser, AnInteractionIsThatOfTheStandardisedFactors) {
  const KnownModel model(1, "y", "f g", "", "f:g", "y~f:g 0.5 f~~f 4 g~~g 9 f~~g 2 y~~y 6");
  // The product's variance is 4 * 9 + 2 * 2, so y's is 16.
  EXPECT_THAT(standardised(model), are({0.5 * 2 * 3 / 4, 1, 1, 1.0 / 3, 6.0 / 16, 10.0 / 16}));
}

TEST(ImpliedMoments, OfNestedProductsAndSkewedCovariatesMatchASimulation) {
  KnownModel model(
      5, "y", "f g h", "x", "h:g f:g f:f f:x f:g:x",
      "f~x 0.4 f~1 0.3 g~f 0.5 g~1 -0.6 h~f:g 0.3 h~f:x 0.2 y~h:g 0.4 y~f:f -0.3 y~f:g:x 0.1 y~g 1 "
      "f~~f 0.5 g~~g 0.4 h~~h 0.3 y~~y 0.2");
  model.spec.covariate_data = {0, 0, 0, 1, 3};
  const VariableMoments exact = ImpliedMoments(model.spec, 0, 0).at(model.values);
  constexpr int kDraws = 100'000;
  const int size = model.spec.variables();
  std::vector<Moments> means(size);
  std::vector<Moments> products(size * size);
  std::mt19937_64 random(1);
  for (int draw = 0; draw < kDraws; ++draw) {
    const std::vector<double> drawn = model.draw_part(draw % 5, 0, random);
    for (int first = 0; first < size; ++first) {
      means[first].add(drawn[first]);
      for (int second = 0; second < size; ++second)
        products[first * size + second].add((drawn[first] - exact.means(first, 0)) *
                                            (drawn[second] - exact.means(second, 0)));
    }
  }
  const double errors = 4.5 / std::sqrt(kDraws);
  for (int cell = 0; cell < size; ++cell)
    EXPECT_NEAR(means[cell].mean(), exact.means(cell, 0), errors * means[cell].sd());
  for (int cell = 0; cell < size * size; ++cell)
    EXPECT_NEAR(products[cell].mean(), exact.covariance.cells()[cell], errors * products[cell].sd()) << cell;
}

TEST(Equations, SolveAnyGraphOfPaths) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string cells;
    for (const char outcome : std::string("abcdefg")) {
      for (const char predictor : std::string("abcdefg")) {
        if (outcome != predictor && random() % 6 == 0)
          cells += std::string{outcome, '~', predictor} + " 0.15 ";
      }
    }
    const KnownModel model(1, "a b c d e f g", "", "", "", cells);
    Dense system = Dense::identity(7);
    for (const SemCell& cell : model.spec.cells) system(cell.outcome(), cell.predictor()) = -0.15;
    const Dense error =
        system * Equations(model.spec, 0, 0).reduce(model.values).effects - Dense::identity(7);
    EXPECT_LT(dot(error.cells(), error.cells()), 1e-24) << cells;
  }
}

}  // namespace
}  // namespace calibrant
