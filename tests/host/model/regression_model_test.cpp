#include "host/model/priors/resolve.hpp"
#include "tests/host/model/regression_fixture.hpp"

namespace calibrant {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RegressionModel : public RegressionFixture {
 protected:
  Model fit(const std::string& formula, const Texts& given = {},
            const std::string& family = "gaussian") const {
    return build({{"formula", formula}, {"family", family}}, given);
  }
};

TEST_F(RegressionModel, MultipliesTheColumnsOfAnInteraction) {
  const Model model = fit("ok ~ 0 + x:a", {}, "bernoulli(link = \"logit\")");
  const std::vector<Coefficient>& coefficients = spec_of(model).predictors[0].coefficients;
  EXPECT_THAT(coefficients[0].column, ElementsAre(0, 1, 0, 4, 0, 6));
  EXPECT_THAT(coefficients[1].column, ElementsAre(0, 0, 2, 0, 5, 0));
  EXPECT_THAT(model.compiled.data, ElementsAre(0, 1, 0, 1, 1, 1));
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("'yes' counts as 1")));
}

TEST_F(RegressionModel, KeepsApartLevelsWhoseNamesJoinAlike) {
  data_ = "y,a,b\n1,x_y,z\n2,x,y_z\n3,x,y_z\n";
  EXPECT_EQ(names(fit("y ~ (1 | a:b)").compiled.group_effects),
            "r_a:b[x_y_z,Intercept] r_a:b[x_y_z.1,Intercept]");
}

TEST_F(RegressionModel, DropsIncompleteRowsAndTheirLevels) {
  data_ = "y,x,farm,spare\n1,1,10,\n2,NA,3,\n3,,3,\n4,2,9,oops\n";
  const Model model = fit("y ~ x + (1 | farm)");
  EXPECT_EQ(names(model.compiled.group_effects), "r_farm[9,Intercept] r_farm[10,Intercept]");
  EXPECT_THAT(model.notes,
              ElementsAre(testing::AllOf(HasSubstr("2 of 4 rows"), HasSubstr("2 in column 'x'"))));
}

TEST_F(RegressionModel, DecimalMarksAreJudgedByTheWholeFile) {
  data_ = "y\tx\tz\n7,5\t9.171\t1\n4\t62.798\t2\n";
  EXPECT_THAT(refusal([&] { fit("y ~ x"); }), HasSubstr("'9.171' is ambiguous"));
  EXPECT_THAT(refusal([&] { fit("z ~ x"); }), HasSubstr("'9.171' is ambiguous"));
  data_ = "y;unused\n1,250;0,5\n2,500;1\n";
  EXPECT_THAT(fit("y ~ 1").compiled.data, ElementsAre(1.25, 2.5));
}

TEST_F(RegressionModel, ColumnNamesDoNotChangeTheNumbers) {
  auto neutral = priors(fit("y ~ x + (1 | g)"));
  data_.replace(0, data_.find('\n'), "alpha,sigma,a,b,chain,ok,rank");
  auto loaded = priors(fit("alpha ~ sigma + (1 | chain)"));
  EXPECT_EQ(loaded.at("b_sigma"), neutral.at("b_x"));
  EXPECT_EQ(loaded.at("sigma"), neutral.at("sigma"));
  EXPECT_EQ(loaded.at("sd_chain__Intercept"), neutral.at("sd_g__Intercept"));
}

TEST_F(RegressionModel, ScalesDefaultsToTheData) {
  // y has mean 4 and SD sqrt(8); x has SD sqrt(5.6).
  EXPECT_EQ(priors(fit("y ~ x")),
            (std::map<std::string, std::string>{{"Intercept", "normal(4, 7.07) at the predictors' means"},
                                                {"b_x", "normal(0, 2.99)"},
                                                {"sigma", "normal(0, 2.83) truncated at 0"}}));
  // The group difference in year 0 lies 1,071 SDs of year away: 7.07 / 0.548 * 1071.
  auto interaction = priors(fit("y ~ year*a"));
  EXPECT_EQ(interaction.at("b_alo"), "normal(0, 13800)");
  EXPECT_EQ(interaction.at("b_year:alo"), "normal(0, 6.9)");
  EXPECT_EQ(round_location(5000.123456, 0.02), 5000.1235);
  EXPECT_EQ(round_location(1e-17, 1), 0);
}

TEST_F(RegressionModel, TheMoreSpecificPriorWins) {
  auto given = priors(fit("y ~ x + a + (1 | g)", {"b_x = between(0, 3.92)", "b = normal(0, 2.5e-4)",
                                                  "sd = between(1, 100)", "sigma = constant(2)"}));
  EXPECT_EQ(given.at("b_x"), "between(0, 3.92) about normal(1.96, 1)");
  EXPECT_EQ(given.at("b_alo"), "normal(0, 0.00025)");
  EXPECT_EQ(given.at("sd_g__Intercept"), "between(1, 100) about lognormal(2.3, 1.17)");
  EXPECT_EQ(given.at("sigma"), "constant(2)");
}

TEST_F(RegressionModel, RefusesWithTheCause) {
  const auto expect = [&](const std::string& formula, const Texts& given, const std::string& family,
                          const char* cause) {
    EXPECT_THAT(refusal([&] { fit(formula, given, family); }), HasSubstr(cause));
  };
  expect("y ~ yaer", {}, "gaussian", "has no column 'yaer'. Did you mean");
  expect("x ~ y", {}, "lognormal", "line 2, column 'x': '0' cannot be a lognormal response");
  expect("y ~ x", {}, "bernoulli", "line 3, column 'y': '2' cannot be a bernoulli");
  expect("b ~ x", {}, "bernoulli", "exactly two values");

  expect("y ~ x", {"b_z = normal(0, 1)"}, "gaussian",
         "'b_z' matches no free parameter of this model. Did you mean 'b_x'");
  expect("y ~ x", {"sd = normal(0, 1)"}, "gaussian", "'sd' matches no free parameter");
  expect("y ~ x", {"b = norml(0, 1)"}, "gaussian", "Did you mean 'normal'");
  expect("y ~ x", {"b = normal(0, -1)"}, "gaussian", "cannot be the prior of b_x");
  expect("y ~ x", {"b = gamma(1, 1)[sd]"}, "gaussian", "[sd] is for variances");
  expect("y ~ x", {"sigma = constant(0)"}, "gaussian", "must be positive");
  expect("y ~ 1", {"sigma = constant(1)", "Intercept = constant(0)"}, "gaussian", "nothing to estimate");
  data_ = "y,x,g\n1,0.1,a\n2,0.1,a\n3,0.1,a\n";
  expect("y ~ x", {}, "gaussian", "the predictor 'x' is the same in every row");
  expect("y ~ (1 | g)", {}, "gaussian", "'g' has a single group");
  expect("x ~ y", {}, "gaussian", "no default prior");
}

TEST_F(RegressionModel, FrozenStudyRebuildsTheSamePriors) {
  expect_frozen_study_rebuilds(fit("y ~ x*a + (1 | g)", {"b_x = between(0, 1)"}, "lognormal"));
  data_ = "y;x\n1,5;0,25\n2;1\n4;3\n";
  expect_frozen_study_rebuilds(fit("y ~ x"));
}

TEST_F(RegressionModel, SurvivesMutatedFormulasAndData) {
  expect_survives_mutation("y ~ x*a + a:b + (1 | g/a)", 300, [&](const std::string& text) { fit(text); });
  expect_survives_mutation(std::string(data_), 300, [&](const std::string& text) {
    data_ = text;
    fit("y ~ x*a + (1 | g)");
  });
}

}  // namespace
}  // namespace calibrant
