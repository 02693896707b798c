#include <cmath>

#include "host/model/regression/simulated.hpp"
#include "kernels/families/catalogue.hpp"
#include "tests/host/model/regression_fixture.hpp"

namespace calibrant {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RegressionPriors : public RegressionFixture {
 protected:
  // The first argument of each parameter's prior.
  std::map<std::string, double> locations(const std::string& formula, const std::string& family,
                                          const Texts& given) const {
    std::map<std::string, double> all;
    for (const auto& [name, prior] : spec_priors(spec_of(specify(formula, family, given))))
      all[name] = prior.arguments.first;
    return all;
  }
};

TEST_F(RegressionPriors, ABareClassCoversOnlyMu) {
  auto given =
      locations("bf(y ~ x + (x | g) + (1 | a), sigma ~ x + (1 | g) + (1 | b), nu ~ x + (1 | a))", "student",
                {"b = normal(1, 1)", "b_sigma = normal(2, 1)", "Intercept_sigma = normal(3, 1)",
                 "sd = normal(4, 1)", "sd_g = normal(5, 1)", "sd_g__x = normal(6, 1)",
                 "sd_sigma = normal(7, 1)", "sd_g__sigma = normal(8, 1)"});
  EXPECT_EQ(given["b_x"], 1);
  EXPECT_EQ(given["b_sigma_x"], 2);
  EXPECT_EQ(given["b_sigma_Intercept"], 3);
  EXPECT_EQ(given["sd_a__Intercept"], 4);
  EXPECT_EQ(given["sd_g__Intercept"], 5);
  EXPECT_EQ(given["sd_g__x"], 6);
  EXPECT_EQ(given["sd_b__sigma_Intercept"], 7);
  EXPECT_EQ(given["sd_g__sigma_Intercept"], 8);
  EXPECT_EQ(given["b_nu_x"], 0);
  EXPECT_EQ(given["sd_a__nu_Intercept"], 0);
}

TEST_F(RegressionPriors, ClassesNarrowToACategoryComponentOrResponse) {
  auto given = locations("b ~ x", "categorical",
                         {"b = normal(1, 1)", "b_muxy = normal(2, 1)", "Intercept_muvw = normal(3, 1)"});
  EXPECT_EQ(given["b_muvw_x"], 1);
  EXPECT_EQ(given["b_muxy_x"], 2);
  EXPECT_EQ(given["b_muvw_Intercept"], 3);
  given = locations("y ~ 1", "mixture(lognormal, lognormal)",
                    {"sigma = normal(1, 1)", "sigma2 = normal(2, 1)", "theta = dirichlet(8, 3)",
                     "Intercept_mu1 = normal(5, 1)"});
  EXPECT_EQ(given["sigma1"], 1);
  EXPECT_EQ(given["sigma2"], 2);
  EXPECT_EQ(given["theta1"], 8);
  EXPECT_EQ(given["theta2"], 3);
  EXPECT_EQ(given["b_mu1_Intercept"], 5);
  given = locations("bf(y ~ mi(x) + a) + bf(x | mi() ~ a, sigma ~ a)", "gaussian",
                    {"b = normal(1, 1)", "b_y = normal(2, 1)", "sigma_y = normal(3, 1)"});
  EXPECT_EQ(given["b_x_alo"], 1);
  EXPECT_EQ(given["bsp_y_mix"], 2);
  EXPECT_EQ(given["sigma_y"], 3);
  EXPECT_EQ(given["b_sigma_x_alo"], 0);
  given = locations("g ~ x", "cumulative", {"Intercept = normal(1, 1)", "Intercept[2] = normal(2, 1)"});
  EXPECT_EQ(given["b_Intercept[1]"], 1);
  EXPECT_EQ(given["b_Intercept[2]"], 2);
}

TEST_F(RegressionPriors, ANameBeatsAClassThatIsSpeltTheSame) {
  data_.replace(0, 3, "y,sigma");
  auto given = locations("bf(y ~ sigma, sigma ~ g)", "gaussian", {"b_sigma = normal(1, 1)"});
  EXPECT_EQ(given["b_sigma"], 1);
  EXPECT_EQ(given["b_sigma_g"], 0);
}

TEST_F(RegressionPriors, AnInteractionsNameMayComeInEitherOrder) {
  EXPECT_EQ(locations("y ~ x:a + a", "gaussian", {"b_x:alo = normal(1, 1)"})["b_alo:x"], 1);
}

TEST_F(RegressionPriors, KeepsEachParameterInItsRange) {
  const Model student = specify("y ~ (x | g)", "student", {"cor = lkj(3)"});
  EXPECT_EQ(priors(student).at("nu"), "gamma(2, 0.1) truncated at 1");
  EXPECT_EQ(spec_priors(spec_of(student)).at("nu").lower, 1);
  EXPECT_EQ(spec_of(student).terms[0].lkj_shape, 3);
  EXPECT_EQ(
      spec_priors(spec_of(specify("x ~ 1", "zero_inflated_poisson", {"zi = normal(0, 1)"}))).at("zi").upper,
      1);
  EXPECT_EQ(priors(specify("year ~ 1", "shifted_lognormal")).at("ndt"), "uniform(0, 2001)");
  expect_refusal("x ~ 1", "hurdle_poisson", "between 0 and 1", {"hu = constant(1)"});
  expect_refusal("bf(y ~ 1, shape = -1)", "Gamma", "must be above 0");
  expect_refusal("y ~ (x | g)", "gaussian", "is lkj(eta)", {"cor = beta(1, 1)"});
  expect_refusal("y ~ (x + a | g)", "gaussian", "one prior together", {"cor_g__x__alo = lkj(1)"});
  expect_refusal("y ~ (x || g)", "gaussian", "'cor' matches no free parameter", {"cor = lkj(1)"});
  expect_refusal("y ~ 1", "mixture(gaussian, gaussian)", "dirichlet() of one number or of 2",
                 {"theta = dirichlet(1, 2, 3)"});
  expect_refusal("g ~ x", "cumulative", "under the name Intercept[1]", {"b_Intercept[1] = normal(0, 1)"});
  expect_refusal("g ~ x", "cumulative", "bounded prior on a threshold", {"Intercept = uniform(-1, 1)"});
}

TEST_F(RegressionPriors, DefaultsAreOnTheLinkScale) {
  // The counts' mean is 4, and the offset is the same in each row.
  EXPECT_EQ(priors(specify("y ~ 1", "poisson")).at("Intercept"), "normal(1.39, 1.5)");
  EXPECT_EQ(priors(specify("y ~ offset(log(100))", "poisson")).at("Intercept"), "normal(-3.22, 1.5)");
  EXPECT_EQ(priors(specify("y | trials(4000) ~ 1", "binomial")).at("Intercept"), "normal(-6.91, 2.5)");
  EXPECT_EQ(priors(specify("ok ~ 1", "bernoulli")).at("Intercept"), "normal(0, 2.5)");
  EXPECT_EQ(priors(specify("ok ~ 1", "bernoulli(probit)")).at("Intercept"), "normal(0, 1.5)");
  EXPECT_EQ(priors(specify("y ~ 1", "Gamma(inverse)")).at("Intercept"), "normal(0.25, 0.0833)");
  EXPECT_EQ(priors(specify("y ~ 0 + a", "poisson")).at("b_aHi"), "normal(1.39, 1.8)");
}

TEST_F(RegressionPriors, ManyTermsShareALimitOnTheLogScale) {
  const auto slope = [&](const char* formula, const char* name) {
    return spec_priors(spec_of(specify(formula, "poisson"))).at(name).arguments.second;
  };
  EXPECT_NEAR(slope("y ~ x", "b_x"), 1 / std::sqrt(5.6), 0.001);
  // At unit scale the last row's variance is 4.52 from the slopes and 9.04 from each group term.
  EXPECT_NEAR(slope("y ~ x + a + b + (x | g) + (x | b)", "b_alo"), 4 / std::sqrt(22.6 * 0.3),
              0.005);  // to three digits
  EXPECT_THAT(require_generative(specify("y ~ year * a", "poisson"), false),
              ElementsAre(HasSubstr("Centre")));
}

TEST_F(RegressionPriors, EveryFamilyAndLinkHasDefaultsThatFreeze) {
  data_ =
      "real,unit,count,bit,x,g\n1.5,0.2,1,0,0,a\n2,0.3,0,1,1,a\n0.3,0.25,3,0,2,b\n4,0.6,5,1,4,b\n0.9,0.8,0,1,"
      "5,c\n";
  for (const kernels::FamilyInfo& family : kernels::likelihood_families()) {
    std::string left = family.traits.has_trials ? "count | trials(8)" : "count";
    if (family.traits.kind == kernels::FamilyKind::plain && !family.allows(5, 8))
      left = family.allows(0.5, 1) ? "unit" : "bit";
    if (!family.traits.discrete && family.allows(1.5, 1) && family.traits.kind == kernels::FamilyKind::plain)
      left = "real";
    std::string others;
    for (const auto& parameter : std::span(family.parameters).subspan(1))
      others += ", " + std::string(parameter.name) + " ~ x + (1 | g)";
    for (const kernels::LinkFunction link : family.links) {
      const bool is_probability =
          link >= kernels::LinkFunction::logit && link <= kernels::LinkFunction::cauchit;
      const std::string own = is_probability && left == "real" ? "unit" : left;
      const std::string chosen = std::string(family.name) + "(" + std::string(kernels::link_name(link)) + ")";
      SCOPED_TRACE(chosen);
      for (const std::string& formula :
           {own + " ~ x + (x | g)", ("bf(" + own).append(" ~ x").append(others).append(")")}) {
        const Model model = specify(formula, chosen);
        const Model again = specified(load_study(folder_.write("frozen.toml", study_to_toml(model.frozen))));
        EXPECT_EQ(priors(again), priors(model));
        for (const PriorInForce& prior : again.priors) EXPECT_FALSE(prior.is_default) << prior.parameter;
      }
    }
  }
}

}  // namespace
}  // namespace calibrant
