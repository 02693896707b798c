#include "tests/host/model/sem_fixture.hpp"

namespace calibrant {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class SemPriors : public SemFixture {
 protected:
  static std::string held(const Model& model) {
    std::string text;
    for (const PriorInForce& prior : model.priors) {
      if (prior.remark.starts_with("held") && prior.remark.ends_with("sign")) text += prior.parameter + " ";
    }
    return text;
  }

  // Every variable has mean 2 and SD 1, but b, which has mean 20 and SD 10.
  void use_round_numbers() { data_ = "a,b,c,d,u\n1,10,3,2,1\n2,20,1,1,2\n3,30,2,3,4\n"; }

  const std::string three_ = two_ + "k =~ y7 + y8\n";
};

TEST_F(SemPriors, AssignsBlavaansClasses) {
  const Model model =
      sem(two_ + "top =~ f + g + u1\ny7 ~ f + x1\ny2 ~ x1\ny3 ~~ y2\ny5 ~~ y6\nf ~ 1", {{"ordered", "u1"}});
  std::map<std::string, std::string> classes;
  for (const PriorInForce& prior : model.priors) classes[prior.parameter] = prior.prior_class;
  for (const auto& [name, expected] : Cases{{"g=~y5", "lambda"},
                                            {"top=~u1", "lambda"},
                                            {"top=~g", "beta"},
                                            {"y7~f", "beta"},
                                            {"y7~x1", "beta"},
                                            {"f=~y2", "beta"},
                                            {"y5~~y5", "theta"},
                                            {"f~~f", "psi"},
                                            {"y7~~y7", "psi"},
                                            {"y3~~y3", "psi"},
                                            {"y5~~y6", "rho"},
                                            {"y1~1", "nu"},
                                            {"y7~1", "alpha"},
                                            {"f~1", "alpha"},
                                            {"u1|t2", "tau"}}) {
    EXPECT_EQ(classes.at(name), expected) << name;
  }
}

TEST_F(SemPriors, ScalesDefaultsToTheData) {
  use_round_numbers();
  const auto chosen = priors(sem("f =~ a + b + c"));
  EXPECT_EQ(chosen.at("f=~b"), "normal(0, 20)");
  EXPECT_EQ(chosen.at("b~~b"), "gamma(2, 0.2)[sd]");
  EXPECT_EQ(chosen.at("b~1"), "normal(20, 25)");
  EXPECT_EQ(priors(sem("f =~ 2*b + a + c")).at("f~~f"), "gamma(2, 0.4)[sd]");
  const auto effects = priors(sem("f =~ NA*k*a + m*b + n*c\nk == 3 - m - n"));
  EXPECT_EQ(effects.at("f~~f"), "gamma(2, 0.5)[sd]");
  EXPECT_EQ(effects.at("f=~b"), "normal(2.5, 2.5)");
  EXPECT_EQ(priors(sem("a ~ b")).at("a~b"), "normal(0, 0.2)");
  EXPECT_EQ(priors(sem("a ~ 3*b")).at("a~1"), "normal(2, 62.5)");
  EXPECT_EQ(priors(sem("a ~ c + b:c")).at("a~c"), "normal(0, 4.47)");
  EXPECT_EQ(priors(sem("a ~ b + c\nb ~ a + d")).at("b~a"), "normal(0, 5)");
  EXPECT_EQ(priors(sem("i =~ 1*a + 1*c", {{"growth", "true"}})).at("i~1"), "normal(0, 7.5)");
  const auto ordinal = priors(sem("u ~ 0.5*b", {{"ordered", "u"}}));
  EXPECT_EQ(ordinal.at("u|t1"), "normal(0, 12)");
  EXPECT_EQ(ordinal.at("u|t2"), "normal(0.29, 1) on the log of the gap from the threshold before");
}

TEST_F(SemPriors, PutsVariancePriorsOnTheNamedScale) {
  const Model model = sem(two_, {},
                          {"theta = gamma(6, 3)", "y2~~y2 = gamma(6, 3)[var]", "y3 ~~ y3 = gamma(6, 3)[sd]",
                           "y4~~y4 = constant(4)"});
  EXPECT_EQ(parameter(model, "y1~~y1").scale, kernels::PriorScale::precision);
  EXPECT_EQ(parameter(model, "y2~~y2").scale, kernels::PriorScale::variance);
  EXPECT_EQ(parameter(model, "y3~~y3").scale, kernels::PriorScale::plain);
  EXPECT_EQ(parameter(model, "y4~~y4").centre, 2);
}

TEST_F(SemPriors, GivesANamedPriorToThatPathAloneInAnyLineOrder) {
  for (const char* syntax :
       {"y1 ~ x1 + x2\ny2 ~ x1 + x2", "y2 ~ x2 + x1\ny1 ~ x2 + x1", "y2 + y1 ~ x1 + x2"}) {
    const Model model = sem(syntax, {}, {"y1~x2 = normal(4, 0.01)", "beta = normal(0, 1)"});
    for (const std::string name : {"y1~x1", "y1~x2", "y2~x1", "y2~x2"})
      EXPECT_EQ(parameter(model, name).arguments.first, name == "y1~x2" ? 4 : 0) << syntax;
  }
}

TEST_F(SemPriors, FindsAParameterByLabelOrEitherSpelling) {
  const Model model = sem(two_ + "f =~ c(a, beta)*y2", {by_site_},
                          {"a = normal(7, 1)", "g ~~ f.g2 = beta(3, 3)", "beta = normal(9, 1)"});
  EXPECT_EQ(priors(model).at("f=~y2"), "normal(7, 1)");
  EXPECT_THAT(priors(model).at("f=~y2.g2"), StartsWith("normal(0, "));
  EXPECT_THAT(priors(model).at("f~~g.g2"), StartsWith("beta(3, 3)"));
  EXPECT_THAT(priors(model).at("f~~g"), StartsWith("beta(1, 1)"));
}

TEST_F(SemPriors, GivesLkjOnlyToFullyFreeBlocksOfOneGroupAndLevel) {
  const Model full = sem(three_ + "y1 ~~ y4", {}, {"rho = beta(2, 3)"});
  EXPECT_THAT(priors(full).at("f~~g"), HasSubstr("lkj(2) jointly"));
  EXPECT_THAT(priors(full).at("y1~~y4"), HasSubstr("beta(2, 3) on"));
  ASSERT_EQ(spec(full).lkj_blocks.size(), 1);
  EXPECT_EQ(spec(full).lkj_blocks[0].cells.size(), 3);
  for (const Model& model :
       {sem(three_ + "k ~~ 0*f"), sem(three_, {}, {"k~~f = beta(5, 5)"}), sem(three_ + "k ~~ r*f + r*g")}) {
    EXPECT_THAT(priors(model).at("f~~g"), HasSubstr("cut to valid"));
    EXPECT_TRUE(spec(model).lkj_blocks.empty());
  }
  EXPECT_EQ(spec(sem(three_, {by_site_})).lkj_blocks.size(), 2);
  EXPECT_EQ(spec(sem(three_ + "k ~~ c(0, NA)*f", {by_site_})).lkj_blocks.size(), 1);
  EXPECT_EQ(spec(sem("level: 1\n" + three_ + "level: 2\n" + three_, {by_id_})).lkj_blocks.size(), 2);
}

TEST_F(SemPriors, HoldsOneLoadingForEachWayThatFactorsCanFlip) {
  EXPECT_EQ(held(sem(three_)), "");
  EXPECT_EQ(held(sem(three_, {std_lv_}, {"lambda = normal(1, 0.5)"})), "f=~y1 g=~y4 k=~y7 ");
  EXPECT_EQ(held(sem(two_, {std_lv_}, {"f=~y1 = normal(-1, 0.1)", "g=~y5 = lognormal(0, 1)"})), "f=~y1 ");
  EXPECT_EQ(held(sem("f =~ prior('normal(0, 0.1)')*y4\n" + two_, {std_lv_})), "f=~y1 g=~y4 ");
  EXPECT_EQ(held(sem(two_ + "top =~ f + g", {std_lv_})), "f=~y1 g=~y4 top=~f ");
  EXPECT_EQ(held(sem(two_ + "g ~ 0.5*f", {std_lv_})), "f=~y1 ");
  EXPECT_EQ(held(sem(two_ + "f ~~ 0.5*g", {std_lv_})), "f=~y1 ");
  EXPECT_EQ(held(sem(two_ + "g ~ 2*x1", {std_lv_})), "f=~y1 ");
  EXPECT_EQ(held(sem(two_ + "y7 ~ 1*f:g", {std_lv_})), "f=~y1 ");
  EXPECT_EQ(held(sem(two_ + "y7 ~ 1*f:f", {std_lv_})), "f=~y1 g=~y4 ");
  EXPECT_EQ(held(sem(two_ + "f ~ 1*1\ng ~ 1*1\ny4 ~ 0*1", {std_lv_})), "f=~y1 ");
  EXPECT_EQ(held(sem("f =~ a*y1 + b*y2 + y3\na + b == 2", {std_lv_})), "");
  EXPECT_EQ(held(sem("p =~ 0\ny1 + y2 + y3 ~ p", {std_lv_})), "y1~p ");
  EXPECT_EQ(held(sem(two_, {std_lv_, by_site_})), "f=~y1 g=~y4 f=~y1.g2 g=~y4.g2 ");
  EXPECT_EQ(held(sem(two_, {std_lv_, by_site_, {"group_equal", "lv.covariances"}})), "f=~y1 g=~y4 f=~y1.g2 ");
  EXPECT_EQ(held(sem("level: 1\nf =~ y1 + y2\nlevel: 2\nf =~ y1 + y2", {std_lv_, by_id_})),
            "f=~y1 f=~y1.l2 ");
}

TEST_F(SemPriors, HoldsTheLoadingWhosePriorIsSurestOfItsSign) {
  const Model model = sem(two_ + "k =~ y7 + y8", {std_lv_},
                          {"f=~y2 = normal(0.8, 0.4)", "f=~y3 = normal(0.8, 0.2)",
                           "g=~y5 = normal(-0.8, 0.1)", "k=~y8 = cauchy(0, 1)"});
  EXPECT_EQ(held(model), "f=~y3 g=~y5 k=~y7 ");
  EXPECT_EQ(parameter(model, "f=~y3").lower, 0);
  EXPECT_EQ(parameter(model, "g=~y5").upper, 0);
  EXPECT_EQ(parameter(model, "k=~y7").lower, 0);
}

TEST_F(SemPriors, ScalesGrowthFactorsByTheSpreadOfTheTimes) {
  use_round_numbers();
  const auto growth = [&](const std::string& slope) {
    return sem("i =~ 1*a + 1*c\ns =~ " + slope, {{"growth", "true"}});
  };
  // The times have an SD of 2, so the intercept's size is sqrt(1 + (their mean / 2)^2).
  for (const auto& [slope, rate] :
       Cases{{"-2*a + 2*c", "2"}, {"0.01*a + 4.01*c", "1.41"}, {"198*a + 202*c", "0.02"}}) {
    const Model model = growth(slope);
    EXPECT_EQ(priors(model).at("s~~s"), "gamma(2, 4)[sd]") << slope;
    EXPECT_EQ(priors(model).at("i~~i"), "gamma(2, " + rate + ")[sd]") << slope;
    EXPECT_EQ(model.notes.size(), rate == "0.02" ? 1 : 0) << slope;
  }
  EXPECT_EQ(priors(growth("198*a + 202*c")).at("i~1"), "normal(0, 750)");
  EXPECT_EQ(priors(sem("f =~ a + 0*c + d\ng =~ 1*c + 0*a + b")).at("f~~f"), "gamma(2, 2)[sd]");
}

TEST_F(SemPriors, NotesAnUncentredPredictorOfAnOrdinalVariable) {
  data_ = "age,x,u,y\n40,-1,1,3\n50,1,2,1\n60,0,1,4\n";
  EXPECT_THAT(sem("y ~ age\nu ~ y + x", {{"ordered", "u"}}).notes,
              testing::ElementsAre(StartsWith("Centre 'age'")));
  EXPECT_THAT(sem("y ~ age\nu ~ x", {{"ordered", "u"}}).notes, testing::IsEmpty());
}

TEST_F(SemPriors, FindsAProductUnderEitherSpelling) {
  const Model model =
      sem(two_ + "y7 ~ x1:f + f:g", {by_site_}, {"y7~f:x1 = normal(3, 1)", "y7 ~ g:f.g2 = normal(4, 1)"});
  EXPECT_EQ(priors(model).at("y7~x1:f"), "normal(3, 1)");
  EXPECT_EQ(priors(model).at("y7~f:g.g2"), "normal(4, 1)");
}

TEST_F(SemPriors, FlipsFactorsThatShareLoadingsTogether) {
  const Model tied = sem("pre =~ k*y1 + m*y2 + n*y3\npost =~ k*y4 + m*y5 + p*y6", {std_lv_});
  EXPECT_EQ(held(tied), "pre=~y1 ");
  EXPECT_EQ(parameter(tied, "post=~y4").lower, 0);
  // Four loadings, a correlation, and six residual variances and intercepts.
  EXPECT_EQ(spec(tied).parameters.size(), 17);
  const Model clinics = sem("f =~ y1 + y2 + y3",
                            {std_lv_, by_site_, {"group_equal", "loadings"}, {"group_equal", "intercepts"}});
  EXPECT_EQ(held(clinics), "f=~y1 ");
  EXPECT_EQ(parameter(clinics, "f=~y1.g2").lower, 0);
  EXPECT_LT(parameter(clinics, "f~1.g2").lower, 0);
}

TEST_F(SemPriors, RefusesWithTheCause) {
  EXPECT_THAT(refused(two_, {}, {"ibpsi = wishart(3, iden)"}), HasSubstr("Wishart prior is not supported"));
  EXPECT_THAT(refused(three_ + "f ~~ 0*k", {}, {"rho = lkj(2)"}), HasSubstr("cannot take lkj"));
  EXPECT_THAT(refused(two_ + "f =~ m*y2\ng =~ m*y5", {}, {"f=~y2 = normal(0, 1)", "g=~y5 = normal(0, 2)"}),
              HasSubstr("two different priors"));
  EXPECT_THAT(refused(two_, {}, {"f=~y1 = normal(0, 1)"}),
              HasSubstr("matches no free parameter of this model. Did you mean 'f=~y2'"));
  EXPECT_THAT(refused("f =~ y1 + a*y2 + b*y3\na == 2*b", {}, {"a = normal(0, 1)"}),
              HasSubstr("follows from a constraint"));
}

}  // namespace
}  // namespace calibrant
