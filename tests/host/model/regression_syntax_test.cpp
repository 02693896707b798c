// Families, response terms and what is refused.
#include <cmath>

#include "host/model/regression/new_rows.hpp"
#include "host/model/regression/simulated.hpp"
#include "tests/host/model/regression_fixture.hpp"

namespace calibrant {
namespace {

using kernels::LinkFunction;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

using RegressionSyntax = RegressionFixture;

TEST_F(RegressionSyntax, ReadsLinksAndMixtures) {
  const Model model = specify("bf(y ~ x, sigma ~ x)", "student(link_sigma = 'softplus', log)");
  const auto& parameters = spec_of(model).responses[0].components[0].parameters;
  EXPECT_EQ(parameters[0].link, LinkFunction::log);
  EXPECT_EQ(parameters[1].link, LinkFunction::softplus);
  EXPECT_EQ(parameters[2].predictor, -1);
  EXPECT_EQ(model.title, "bf(y ~ x, sigma ~ x), student(log)");

  const auto is_ordered = [&](const char* family) {
    return spec_of(specify("y ~ 1", family)).responses[0].ordered_components;
  };
  EXPECT_TRUE(is_ordered("mixture(gaussian, nmix = 2)"));
  EXPECT_FALSE(is_ordered("mixture(gaussian, gaussian, order = 'none')"));
  EXPECT_FALSE(is_ordered("mixture(gaussian, student)"));
  EXPECT_TRUE(is_ordered("mixture(gaussian, student, nmix = c(2, 1), order = TRUE)"));
}

TEST_F(RegressionSyntax, RatingsAreInNumericOrderAndWordsInTheStudys) {
  data_ = "y,w\n10,mid\n-1,low\n2,high\n-2,low\n0,mid\n1,high\n";
  EXPECT_THAT(spec_of(specify("y ~ 1", "cumulative")).responses[0].values, ElementsAre(5, 1, 4, 0, 2, 3));
  expect_refusal("w ~ 1", "cumulative", "words have no order of their own");
  const Model words =
      specify("ordered(w) ~ y", "cumulative", {}, {{"categories", "c('none', 'low', 'mid', 'high')"}});
  EXPECT_THAT(spec_of(words).responses[0].values, ElementsAre(2, 1, 3, 1, 2, 3));
  EXPECT_EQ(spec_of(words).responses[0].thresholds.size(), 3);
  EXPECT_THAT(response_labels(specify("w ~ 1", "categorical(refcat = 'mid')"))[0].categories,
              ElementsAre("mid", "high", "low"));
}

TEST_F(RegressionSyntax, NotesLabelsThatLookAlike) {
  data_ = "y,a,g\nyes,low,A+\nYES,high,A-\nno,high.,A\n";
  EXPECT_THAT(specify("y ~ a + (1 | g)", "categorical(refcat = 'no')").notes,
              ElementsAre(HasSubstr("'high' and 'high.' count as different"), HasSubstr("'yes' and 'YES'")));
}

TEST_F(RegressionSyntax, OnlyMiKeepsRowsWithGaps) {
  data_ = "y,m,z,end,c\n1,NA,1,,0\nNA,2,2,,0\n3,5,NA,,1\n4,3,4,6,2\n5,9,3,,-1\n";
  const Model model = specify("bf(y ~ mi(m):z) + bf(m | mi() ~ 1)");
  const RegressionSpec& spec = spec_of(model);
  EXPECT_THAT(spec.responses[1].values, ElementsAre(IsNan(), 3, 9));
  EXPECT_THAT(spec.responses[1].imputed_names, ElementsAre("Ymi_m[1]"));
  EXPECT_THAT(spec.predictors[0].coefficients[0].column, ElementsAre(1, 4, 3));
  EXPECT_EQ(spec.predictors[0].coefficients[0].imputed, 1);
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("no residual correlation"), HasSubstr("Dropped 2 of 5")));
  EXPECT_THAT(spec_of(specify("y | cens(c, end) ~ 1")).responses[0].upper_ends, ElementsAre(0, 0, 6, 0));
}

TEST_F(RegressionSyntax, SimulationNeedsAWayForDataToArise) {
  const auto cause = [&](const char* formula, const std::vector<StudyFlag>& flags = {}) {
    return refusal([&] { require_generative(specify(formula, "gaussian", {}, flags), true); });
  };
  EXPECT_THAT(cause("y | weights(g) ~ x"), HasSubstr("weights() describes no way"));
  EXPECT_THAT(cause("y | cens(x > 4) ~ 1"), HasSubstr("[censoring]"));
  EXPECT_THAT(cause("bf(y ~ x) + bf(x ~ 1)"), HasSubstr("column 'x' would be simulated"));
  EXPECT_EQ(cause("y | cens(x > 4) ~ 1", {{"censoring_right", "g"}}), "(accepted)");
  const Model model = specify("log(y) | cens(x > 4) ~ a", "gaussian", {},
                              {{"censoring_right", "g"}, {"censoring_left", "-1"}});
  EXPECT_THAT(spec_of(model).responses[0].rule.right, ElementsAre(10, 10, 2, 2, 1, 1));
  EXPECT_THAT(spec_of(model).responses[0].rule.left, testing::Each(-1));
  EXPECT_THAT(simulated_layout(model).names(), ElementsAre("a", "g", "log(y)", "x>4"));
  EXPECT_THAT(require_generative(model, true), Contains(HasSubstr("hold 'log(y)' itself")));
}

TEST_F(RegressionSyntax, RefusesWhatItCannotFit) {
  for (const auto& [formula, cause] : Cases{
           {"y ~ y", "predict itself"},
           {"log(y) ~ I(y > 2)", "predict itself"},
           {"y ~ . - yaer", "has no column 'yaer'"},
           {"y ~ log(x)", "line 2: 'log(x)' is not a finite number"},
           {"y ~ log(a)", "'a' holds categories"},
           {"y ~ cut(x, 3)", "the function cut() is not supported"},
           {"y ~ poly(g, 3)", "more than 3 different values"},
           {"y ~ relevel(a, 'low')", "Did you mean 'lo'"},
           {"y ~ factor(b, levels = c('u', 'v w'))", "leave out 'x-y'"},
           {"y ~ (1 | a:b) + (1 | b:a)", "repeats"},
           {"y ~ (1 | g) + (x | g)", "repeats the varying Intercept"},
           {"y ~ (1 | p | g) + (1 | p | a)", "links terms of different groups"},
           {"y ~ (1 | mm(g, x, weights = cbind(x, x)))", "weights are all 0"},
           {"y ~ 0", "no intercept and no other term"},
           {"y ~ mi(x)", "needs a formula of its own"},
           {"bf(y | mi() ~ mi(x)) + bf(x | mi() ~ mi(g)) + bf(g | mi() ~ mi(y))", "predicts itself"},
           {"bf(y ~ (mi(x) | g)) + bf(x | mi() ~ 1)", "mi() in a group term"},
           {"bf(y ~ x, zi ~ x)", "'zi' is not a parameter of gaussian"},
           {"bf(y ~ x, sigma ~ x, sigma = 2)", "already has a formula"},
           {"bf(y | se(g) ~ x, sigma ~ x)", "sigma = TRUE"},
           {"y | se(x) ~ 1", "line 2, column 'x': '0' is not a positive standard error"},
           {"y | trials(g) ~ x", "trials() is not supported for the family gaussian"},
           {"y | trunc(ub = 8) ~ x", "line 7, column 'y': '9' is outside the bounds"},
           {"y | cens(g) ~ x", "'10' is not a censoring code"},
           {"y | cens(2) ~ x", "upper end"},
           {"y | cens(2, x) ~ 1", "not above the response"},
       }) {
    expect_refusal(formula, "gaussian", cause.c_str());
  }
  expect_refusal("y ~ x", "binomial", "needs the number of trials");
  expect_refusal("y | trials(g) ~ x", "binomial", "line 4, column 'y': '3' cannot be a binomial response");
  expect_refusal("y | cens(0) ~ x", "cumulative", "cens() is not supported for the family cumulative");
  expect_refusal("bf(y ~ x, disc ~ x)", "cumulative", "disc is not supported");
  expect_refusal("y ~ 0 + x", "cumulative", "cannot be taken out");
  expect_refusal("y ~ x", "cumulative(threshold = 'equidistant')",
                 "this threshold of cumulative is not supported");
  expect_refusal("bf(b ~ x, muu ~ x)", "categorical", "the reference has none");
  expect_refusal("y ~ x", "poisson(probit)", "the link 'probit' is not supported for the mu of poisson");
  expect_refusal("y ~ x", "wiener", "the family 'wiener' is not supported");
  expect_refusal("y ~ x", "mixture(gaussian, poisson)", "must allow the same responses");
  expect_refusal("y ~ x", "mixture(gaussian)", "from 2 to 6 components");
  expect_refusal("y ~ 0 + x", "mixture(gaussian, gaussian)", "order = 'none'");
  expect_refusal("bf(y ~ 1, theta1 ~ x)", "mixture(gaussian, nmix = 3)",
                 "all the shares of a mixture but one");
  expect_refusal("bf(y ~ mi(x)) + bf(x | mi() ~ 1)", "poisson",
                 "imputing a predictor with the family poisson");
  expect_refusal("y ~ x", "gaussian", "is for a response with cens()", {}, {{"censoring_left", "0"}});
  expect_refusal("y | cens(0) ~ x", "weibull", "cannot be a limit", {}, {{"censoring_right", "-1"}});
  expect_refusal("y ~ x", "gaussian", "categories are for", {}, {{"categories", "5"}});
}

TEST_F(RegressionSyntax, SurvivesMutatedFormulasAndFamilies) {
  const std::string formula =
      "bf(y | cens(x > 4) + trunc(lb = 0) ~ poly(x, 2) + mi(g) + (1 | p | b), sigma ~ factor(a)) + bf(g | "
      "mi() ~ (1 | mm(a, b)))";
  expect_survives_mutation(formula, 1500, [&](const std::string& text) { specify(text); });
  expect_survives_mutation("mixture(gaussian('log'), student, nmix = c(1, 2), order = 'none')", 500,
                           [&](const std::string& text) { specify("y ~ x", text); });
}

TEST_F(RegressionSyntax, NewRowsAreCodedAsTheFittedOnes) {
  const Model model = specify("y ~ scale(x) + poly(year, 2) + factor(g) + a + offset(x) + (x | a:b)",
                              "gaussian", {"b_Intercept = normal(0, 1)"});
  std::vector<std::string> notes;
  const auto code = [&](const std::string& text) {
    return code_new_rows(model, parse_csv(text, "new.csv"), notes);
  };
  const NewRows rows =
      code("b,a,g,x,year\nv w,Hi,2.0,4,2004\nu,lo,1,NA,2001\nother,lo,1,3,2010\nNA,lo,1,3,2010\n");
  EXPECT_THAT(rows.lines, ElementsAre(2, 4, 5));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("Dropped 1 of 4")));
  EXPECT_THAT(rows.spec.responses[0].values, testing::Each(IsNan()));
  const LinearPredictor& fitted = spec_of(model).predictors[0];
  ASSERT_EQ(rows.spec.predictors[0].coefficients.size(), 7);
  for (std::size_t index = 0; const Coefficient& coefficient : rows.spec.predictors[0].coefficients) {
    EXPECT_EQ(coefficient.column.size(), 3);
    EXPECT_DOUBLE_EQ(coefficient.column[0], fitted.coefficients[index++].column[3]) << coefficient.name;
  }
  // The square of 2010 - 2003.5, less its fitted mean 35 / 12, over the fitted column's length.
  EXPECT_NEAR(rows.spec.predictors[0].coefficients[3].column[1], (42.25 - (35.0 / 12)) / std::sqrt(112.0 / 3),
              1e-9);
  EXPECT_THAT(rows.spec.predictors[0].offset, ElementsAre(4, 3, 3));
  const GroupTerm& term = rows.spec.terms[0];
  EXPECT_THAT(term.levels, ElementsAre("Hi_u", "Hi_v.w", "Hi_x-y", "lo_u", "lo_v.w", "lo_x-y", "lo_other",
                                       "lo_NA.on.line.5"));
  EXPECT_THAT(term.memberships[0].row_levels, ElementsAre(1, 6, 7));
  EXPECT_THAT(term.effects[1].column, ElementsAre(4, 3, 3));

  EXPECT_THAT(refusal([&] { code("b,a,g,x,year\nu,low,1,1,1\n"); }),
              HasSubstr("line 2: the fitted rows have no level 'low' of 'a'"));
  EXPECT_THAT(refusal([&] { code("b,a,g,x,year\nu,lo,3,1,1\n"); }), HasSubstr("no level '3' of 'factor(g)'"));
  EXPECT_THAT(refusal([&] { code("b,a,g,x\nu,lo,1,1\n"); }), HasSubstr("new.csv has no column 'year'"));
}

TEST_F(RegressionSyntax, NewRowsMayHoldTheResponseInWordsOrCodes) {
  const Model model = specify("ok ~ 1", "bernoulli");
  std::vector<std::string> notes;
  const auto values = [&](const Table& table) {
    return code_new_rows(model, table, notes).spec.responses[0].values;
  };
  EXPECT_EQ(values(model.table), spec_of(model).responses[0].values);
  EXPECT_THAT(values(parse_csv("ok,id\nyes,1\nNA,2\n", "new.csv")), ElementsAre(1, IsNan()));
  EXPECT_THAT(values(parse_csv("id\n1\n", "new.csv")), ElementsAre(IsNan()));
}

}  // namespace
}  // namespace calibrant
