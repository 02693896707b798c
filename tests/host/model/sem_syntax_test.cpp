#include "tests/host/model/sem_fixture.hpp"

namespace calibrant {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SemSyntaxTest : public SemFixture {};

struct LavaanAnswer {
  std::string syntax;
  std::vector<StudyFlag> flags;
  std::string names;
  int free_parameters;
  int degrees_of_freedom;
};

std::vector<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

TEST_F(SemSyntaxTest, HasLavaansParametersAndDegreesOfFreedom) {
  const std::vector<LavaanAnswer> answers{
#include "tests/host/model/lavaan_answers.inc"
  };
  for (const LavaanAnswer& answer : answers) {
    SCOPED_TRACE(answer.syntax + " #" + std::to_string(&answer - answers.data()));
    const Model model = sem(answer.syntax, answer.flags);
    EXPECT_THAT(words(reported(model)), testing::UnorderedElementsAreArray(words(answer.names)));
    EXPECT_EQ(count_sem(spec(model)).free_parameters, answer.free_parameters);
    EXPECT_EQ(count_sem(spec(model)).degrees_of_freedom, answer.degrees_of_freedom);
  }
}

TEST_F(SemSyntaxTest, ReportsInOrderWithTheCountsInTheTitle) {
  const Model model = sem("f =~ y1 + y2\ng =~ y3 + y4 + y2");
  EXPECT_EQ(reported(model),
            "f=~y2 g=~y4 g=~y2 y1~~y1 y2~~y2 y3~~y3 y4~~y4 f~~f g~~g f~~g y1~1 y2~1 y3~1 y4~1");
  EXPECT_EQ(model.title,
            "Factor model with 4 indicators and 2 factors: 14 free parameters, 0 degrees of freedom");
  EXPECT_EQ(reported(sem("f =~ k*y1 + k*y2")), "y1~~y1 y2~~y2 f~~f y1~1 y2~1");
}

TEST_F(SemSyntaxTest, ReadsEachModifierForEachGroup) {
  const Model model = sem(
      "f =~ y1 + c(2.5e-4, NA)*y2 + start(c(1, 2))*y3 + c(prior('normal(1, 2)'), prior('normal(3, 4)'))*y3",
      {by_site_});
  EXPECT_EQ(formula(model, "f=~y2"), "0.00025");
  EXPECT_TRUE(cell(model, "f=~y2.g2").reported);
  EXPECT_EQ(cell(model, "f=~y3.g2").start, 2);
  EXPECT_EQ(priors(model).at("f=~y3"), "normal(1, 2)");
  EXPECT_EQ(priors(model).at("f=~y3.g2"), "normal(3, 4)");
}

TEST_F(SemSyntaxTest, FixesInOneGroupAndFreesInAnother) {
  for (const Flags& flags : {Flags{by_site_}, Flags{by_site_, std_lv_}}) {
    const Model model = sem("grit =~ y1 + y2 + y3\ngrit ~~ c(1, vb)*grit", flags);
    EXPECT_EQ(formula(model, "grit~~grit"), "1");
    EXPECT_FALSE(parameter(model, "grit~~grit.g2").is_constant());
  }
}

TEST_F(SemSyntaxTest, CopiesCovariancesAndLaterThresholdsButSharesTheRest) {
  const Model model = sem(two_ + "f =~ u1", {by_site_, {"ordered", "u1"}, {"group_equal", "all"}});
  EXPECT_EQ(formula(model, "f~~g.g2"), "0 + 1 f~~g");
  EXPECT_EQ(formula(model, "u1|t2.g2"), "0 + 1 u1|t2");
  for (const std::string name : {"u1|t1", "f~~f", "f=~y2", "y1~1"})
    EXPECT_EQ(&parameter(model, name + ".g2"), &parameter(model, name));
  EXPECT_EQ(formula(sem(two_ + "f ~~ 0.3*g"), "f~~g"), "0.3");
  EXPECT_EQ(formula(sem("y1 ~ v*x1\ny1 ~~ v*y1"), "y1~x1"), "0 + 1 y1~~y1");
}

TEST_F(SemSyntaxTest, SolvesLinearConstraints) {
  const std::string free = "f =~ NA*y1 + a*y1 + b*y2 + c*y3\ny1 ~~ v*y1\n";
  EXPECT_EQ(formula(sem(free + "a == 3 - b - c"), "f=~y1"), "3 + -1 f=~y2 + -1 f=~y3");
  EXPECT_EQ(formula(sem(free + "m := (a + b + c)/3\nm == 1"), "f=~y3"), "3 + -1 f=~y1 + -1 f=~y2");
  EXPECT_EQ(formula(sem(free + "a == 3 - b - c\nb == 2*c"), "f=~y1"), "3 + -3 f=~y3");
  EXPECT_EQ(formula(sem(free + "a + b == 3\na == b\nb == a"), "f=~y2"), "1.5");
  EXPECT_EQ(formula(sem(free + "v == 2*a"), "f=~y1"), "0 + 0.5 y1~~y1");
  EXPECT_EQ(formula(sem(free + "2*v == 1"), "y1~~y1"), "0.5");
}

TEST_F(SemSyntaxTest, TurnsBoundsIntoTruncation) {
  const Model model =
      sem(two_ + "f =~ a*y2 + upper(3)*y3\ny1 ~~ v*y1\nf ~~ r*g\na > 0.5; -2*a > -4\nv > 4\n0 > r");
  EXPECT_EQ(parameter(model, "f=~y2").lower, 0.5);
  EXPECT_EQ(parameter(model, "f=~y2").upper, 2);
  EXPECT_EQ(parameter(model, "f=~y3").upper, 3);
  EXPECT_EQ(parameter(model, "y1~~y1").lower, 2);
  EXPECT_EQ(parameter(model, "f~~g").upper, 0);
}

TEST_F(SemSyntaxTest, WritesDefinitionsInPostfixAfterThoseTheyUse) {
  using enum kernels::Operation;
  const Model model = sem("y1 ~ a*x1 + 0*x2 + z*x2\ntotal := -sqrt(half) + z\nhalf := a/2");
  const std::vector<SemDefinition>& definitions = spec(model).definitions;
  const auto steps = [&](std::size_t index) {
    std::vector<kernels::Operation> found;
    for (const kernels::Instruction& step : definitions.at(index).expression) found.push_back(step.operation);
    return found;
  };
  EXPECT_THAT(steps(0), ElementsAre(value, number, divide));
  EXPECT_THAT(steps(1), ElementsAre(value, sqrt, negate, number, add));
  EXPECT_EQ(spec(model).cells.at(definitions[0].expression[0].value).name, "y1~x1");
  EXPECT_EQ(definitions[1].expression[0].value, spec(model).cells.size());
}

TEST_F(SemSyntaxTest, MultipliesCovariatesInTheDataAndAnythingElseInTheModel) {
  const Model model = sem(two_ + "y7 ~ f:g + f:f + x1:x2 + f:x1\ny8 ~ g:f");
  const SemSpec& built = spec(model);
  EXPECT_THAT(built.covariates, ElementsAre("x1", "x1:x2"));
  EXPECT_EQ(built.covariate_data[kRows],
            built.covariate_data[0] * read_numbers(model.table, model.table.at("x2"))[0]);
  ASSERT_EQ(built.products.size(), 3);
  EXPECT_EQ(built.products[1].first, built.products[1].second);
  EXPECT_EQ(built.products[2].second, built.first_covariate());
  EXPECT_EQ(cell(model, "y8~g:f").right, cell(model, "y7~f:g").right);
  EXPECT_FALSE(count_sem(built).degrees_of_freedom);
}

TEST_F(SemSyntaxTest, GivesBlocksToTheGroupsAndLevelsThatTheyName) {
  EXPECT_THAT(reported(sem("group: east\ny1 ~ x1\ngroup: north\ny1 ~ x2", {by_site_})),
              testing::StartsWith("y1~x2 y1~~y1 y1~1 y1~x1.g2"));
  EXPECT_EQ(reported(sem("level: between\ny1 ~ w1\nlevel: within\ny1 ~ x1", {by_id_})),
            "y1~x1 y1~~y1 y1~w1.l2 y1~~y1.l2 y1~1.l2");
}

TEST_F(SemSyntaxTest, FixesTheCovariancesOfAConstant) {
  const Model model = sem("i =~ 1*y1 + 1*y2 + 1*y3\ns =~ 0*y1 + 1*y2 + 2*y3\ns ~~ 0*s", {{"growth", "true"}});
  EXPECT_EQ(reported(model), "y1~~y1 y2~~y2 y3~~y3 i~~i i~1 s~1");
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("i~~s is fixed at 0")));
}

TEST_F(SemSyntaxTest, MultipliesTheNumbersBeforeAVariable) {
  EXPECT_NEAR(cell(sem(two_ + "y4 ~~ (1 - 0.8)*1.35*y4"), "y4~~y4").constant, 0.27, 1e-12);
}

TEST_F(SemSyntaxTest, NotesLabelsAndFactorsThatAreNamedAsColumns) {
  EXPECT_THAT(sem("y1 + y2 ~ x1*x2 + a*x3").notes, ElementsAre(HasSubstr("write x1 + x2 + x1:x2")));
  EXPECT_THAT(sem("y1 =~ y2 + y3 + y4").notes, ElementsAre(HasSubstr("makes 'y1' a factor")));
}

TEST_F(SemSyntaxTest, AnswersLavaansOtherOptions) {
  EXPECT_THAT(refused(two_, {{"missing", "fiml"}}), HasSubstr("always handled by full information"));
  EXPECT_THAT(refused(two_, {{"fixed.x", "false"}}), HasSubstr("x ~~ x"));
}

TEST_F(SemSyntaxTest, RefusesWithThePlaceAndTheCause) {
  for (const auto& [more, cause] : Cases{
           {"f =~ zz", "line 3, column 6: "},
           {"f ~ zz:x1", "has no column 'zz'"},
           {"h <~ x1 + x2", "line 3, column 1: a composite (<~)"},
           {"y1 ~*~ y1", "(~*~)"},
           {"efa('e')*h =~ y7 + y8", "'efa('e')' is not supported"},
           {"y7 ~ rv('s')*x1", "'rv('s')' is not supported"},
           {"f =~ c(1, v)*y4", "2 values, but the statement is for 1 group"},
           {"y7 ~ f:g:x1", "takes two variables"},
           {"f:g ~~ f", "goes on the right of ~"},
           {"g ~ f:g", "leads back"},
           {"y7 ~ f:g\nf ~ y7", "leads back"},
           {"y1 ~ f", "both as a loading and as a regression"},
           {"y7 ~ y7", "path to itself"},
           {"y7 ~ 1*y8\ny8 ~ 1*y7", "loop of fixed paths"},
           {"g ~ a*f\na^2 == 1", "line 4, column 1: a nonlinear constraint"},
           {"g ~ a*f + b*x1\na > b", "inequality (>) between parameters"},
           {"g ~ a*f\na == 1\na == 2", "contradicts"},
           {"g ~ a*f\na > 1\na < 0", "no room"},
           {"f ~~ r*g\nr > 0.1", "bounded only at 0"},
           {"f ~~ v*f\ng ~~ w*g\nv == 2*w", "among variances alone"},
           {"g ~ path*f\nz := 2*paht", "line 4, column 8: no parameter is named 'paht'. Did you mean 'path'"},
           {"a := b\nb := a", "in a circle"},
           {"g ~ a*f\na := 2", "already names"},
           {"g ~ a*f\nz := max(a, 1)", "'max(a, 1)' is not supported"},
           {"level: 2\ny1 ~~ y2", "before the first"},
           {"f =~ u1\nu1 | t4", "t1 to t3"},
           {"f =~ u1\nu1 | 1*t1 + 0*t3", "must increase"},
           {"f | t1", "no thresholds"},
           {"y7 ~ F", "Did you mean 'f'"},
           {"y7 ~~ 4*y7 + 2*y8\ny8 ~~ 1*y8", "perfectly correlated"},
           {"f ~~ 1*f + 1*g\ng ~~ 1*g\ny1 ~~ 0*y1\ny4 ~~ 0*y4", "perfectly correlated"},
           {"k =~ y7 + y8\nf ~~ 1*f + 1*g\ng ~~ 1*g", "only if every variance and covariance"},
           {"k =~ y7 + y8\nf ~~ 1*f + 1*g + 0.5*k\ng ~~ 1*g + 0.4*k\nk ~~ 1*k", "not a valid matrix"},
           {"f ~~ 1*f + 2*g\ng ~~ 1*g", "correlation of 2"},
           {"k =~ y7 + y8\nf ~~ 1*f + 0.9*g + 0.9*k\ng ~~ 1*g + -0.9*k\nk ~~ 1*k", "not a valid matrix"},
           {"f =~ prior('normal(0, 1)')*y1", "takes no prior"},
           {"f =~ start(2)*y1", "has a starting value"},
           {"y1 ~~ 0*y1\ny2 ~~ 0*y2", "singular"},
           {"i =~ 1*y7 + 1*y8\nk =~ 2*y7 + 2*y8\ny7 ~~ 0*y7\ny8 ~~ 0*y8", "singular"},
           {"y7 ~ y1\ny7 ~~ 0*y7", "singular"},
           {"k =~ y7\ny8 ~ k:f", "multiply the indicator"}}) {
    EXPECT_THAT(refused(two_ + more), HasSubstr(cause)) << more;
  }
  const std::string levels = "level: 1\ny1 ~ x1\nlevel: 2\ny1 ~~ y1\n";
  EXPECT_THAT(refused(levels), HasSubstr("needs cluster"));
  EXPECT_THAT(refused(two_, {by_id_}), HasSubstr("under level: 1"));
  EXPECT_THAT(refused(levels + "level: 3", {by_id_}), HasSubstr("at most two levels"));
  EXPECT_THAT(refused(levels + "y1 ~ w1:w2", {by_id_}),
              HasSubstr("interaction (:) is not supported in a two-level"));
  EXPECT_THAT(refused(levels, {by_id_, {"ordered", "true"}}), HasSubstr("not supported in a two-level"));
  EXPECT_THAT(refused("group: 1\ny1 ~ x1\ngroup: 2\ny2 ~ x1", {by_site_}), HasSubstr("the same responses"));
  EXPECT_THAT(refused("group: 1\ny1 ~ x1\ngroup: 2\ny1 ~ x1", {{"group", "wave"}}),
              HasSubstr("the data have 3"));
  EXPECT_THAT(refused(two_, {by_site_, {"group_equal", "loading"}}), HasSubstr("Did you mean 'loadings'"));
  EXPECT_THAT(refused(two_, {by_site_, {"group_partial", "f=~y9"}}), HasSubstr("no parameter is named"));
  EXPECT_THAT(refused(two_, {{"group_equal", "loadings"}}), HasSubstr("need group"));
}

TEST_F(SemSyntaxTest, SurvivesMutatedSyntax) {
  expect_survives_mutation(
      "f =~ NA*y1 + m*y2 + u1\ng =~ y3 + c(m, 1)*y4\nf ~~ 1*f\ny5 ~ a*g + f:g + x1:x2\nu1 | 0*t1 + b*t2\n"
      "y1 ~~ y3\nf ~ 1\nz := a*m\na == 2*b - m\nm > 0",
      600, [&](const std::string& text) { sem(text, {by_site_}); });
  expect_survives_mutation(
      "level: 1\nf =~ y1 + a*y2\nf ~ x1 + x2\nlevel: 2\nf =~ y1 + a*y2\nw1 ~ f + x1 + w2", 400,
      [&](const std::string& text) { sem(text, {by_id_, {"auxiliary", "y9"}}); });
}

}  // namespace
}  // namespace calibrant
