#include "host/language/call.hpp"
#include "host/language/distribution.hpp"
#include "host/language/formula.hpp"
#include "host/language/lavaan.hpp"
#include "tests/host/input_checks.hpp"

namespace calibrant {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

SourceText text_of(const std::string& text) { return {text, "s.toml"}; }

std::string expanded(const std::string& text) {
  const std::vector<std::string> columns{"y", "u", "v", "n"};
  const FormulaSet set = parse_formulas(std::array{text_of(text)}, columns);
  const RightSide& side = set.formulas[0].right;
  std::string line = side.population.intercept ? "1" : "0";
  for (const Term& term : side.population.terms) {
    for (const int index : term)
      line += (index == term[0] ? " " : ":") + deparse(side.population.variables[index]);
  }
  for (const GroupFormula& group : side.groups) line += " |" + group.grouping.name;
  return line;
}

TEST(Formula, ExpandsTermsAsRDoes) {
  for (const auto& [text, terms] : Cases{
           {"y ~ a*b*c", "1 a b c a:b a:c b:c a:b:c"},
           {"y ~ b:a + a + a:b + a:a", "1 a b:a"},
           {"y ~ (a + b):c - 1", "0 a:c b:c"},
           {"y ~ -1 + a", "0 a"},
           {"y | trials(n) ~ .^2", "1 u v u:v"},
           {"y ~ (a + b)/c/d", "1 a b a:b:c a:b:c:d"},
           {"y ~ I(2.5e-4 * x) + I(.00025*x) + I(x + 1e3) + I(x - 120000)",
            "1 I(0.00025*x) I(x+1000) I(x-120000)"},
           {"y ~ 0 + a*b - a:b", "0 a b"},
           {"y ~ `my x` + gr\u00F6\u00DFe + x.1 # note", "1 my x gr\u00F6\u00DFe x.1"},
           {"y ~ (1 | a/b/c) +\n (1 || d:a)", "1 |a |a:b |a:b:c |d:a"},
       }) {
    EXPECT_EQ(expanded(text), terms);
  }
}

TEST(Formula, RefusesByNameAndPlace) {
  for (const auto& [text, message] : Cases{
           {"y ~ x + s(z, k = 5)", "column 9: the function s(), a smooth, is not supported: 's(z, k = 5)'"},
           {"y ~ t2(a, b)", "t2()"},
           {"y ~ gp(x)", "gp(), a Gaussian process"},
           {"y ~ a:mo(x)", "mo()"},
           {"y ~ me(x, s)", "me()"},
           {"y ~ (cs(1) | g)", "cs()"},
           {"y ~ ar(p = 1)", "ar()"},
           {"y | thres(3) ~ x", "the response term thres()"},
           {"y | rate(t) ~ x", "offset(log(exposure))"},
           {"y | mi(s) ~ x", "measurement error"},
           {"y ~ (1 | gr(g, by = a))", "the argument by of gr()"},
           {"y ~ (1 | gr(g, dist = 'student'))", "the argument dist"},
           {"y ~ (1 | mm(a, b, weights = w))", "cbind()"},
           {"y ~ x^2", "Put it in I()"},
           {"y ~ a:offset(x)", "on its own"},
           {"cbind(a, b) ~ x", "trials(n)"},
           {"bf(y ~ a * exp(-b * x), a + b ~ 1, nl = TRUE)", "non-linear"},
           {"bf(y ~ x) + bf(z ~ x) + set_rescor(TRUE)", "residual correlation"},
           {"bf(y ~ x, center = FALSE)", "the setting center"},
           {"y ~ x + 2.5e-4", "'2.5e-4' cannot be a term"},
           {"y ~ x + 1 | g", "in parentheses"},

           {"y ~ \u00E9 +\n  (x", "line 2, column 5: expected ')'"},
           {"y ~ x \u2212 1", "Retype"},
           {"y ~ " + std::string(5000, '('), "limit of 100"},
           {"y ~ a*b*c*d*e*f*g*h*i*j*k*l*m*n*o*p*q*r*s*t", "limit of 2000 terms"},
       }) {
    EXPECT_THAT(refusal([&] { expanded(text); }), HasSubstr(message));
  }
}

TEST(Distribution, HasOneSpelling) {
  EXPECT_EQ(parse_distribution(text_of(" normal( -0,2.5e-4 )")).text(), "normal(0, 0.00025)");
  EXPECT_EQ(parse_distribution(text_of("gamma(2^-1, -1/4 + sqrt(4)) [sd]")).text(), "gamma(0.5, 1.75)[sd]");
  for (const auto& [text, message] : Cases{{"", "flat"},
                                           {"flat", "flat"},
                                           {"(flat)", "flat"},
                                           {"uniform(0, Inf)", "flat"},
                                           {"normal(0, s)", "'s' is not a finite number"},
                                           {"normal(sd = 1, 0)", "without names"},
                                           {"gamma(1, 1)[se]", "[sd], [var] or [prec]"},
                                           {"3", "a prior is a distribution"}}) {
    EXPECT_THAT(refusal([&] { parse_distribution(text_of(text)); }), HasSubstr(message));
  }
}

constexpr const char* kFullSyntax = R"(level: 1  # comment
f = ~ NA*a + -2.5e-4*b +  ! another
      c(1, v)*c
    + prior("normal(0, 1) ")*0.5?d; y1 + y2 ~ p*f + f:g
group: girls
a ~~ b; a ~ 0; f ~ m*1
u | t1 + t2; u ~*~ u; h <~ a
total := p * (m + 1)
p == 2 * v; p > 0)";

TEST(Lavaan, ParsesTheFullSyntax) {
  const SemSyntax syntax = parse_lavaan(text_of(kFullSyntax));
  std::vector<std::string> relations;
  relations.reserve(syntax.relations.size());
  for (const Relation& relation : syntax.relations) {
    relations.push_back(relation.left + relation.operation + relation.right +
                        std::string(relation.modifiers.size(), '*'));
  }
  EXPECT_THAT(relations, ElementsAre("f=~a*", "f=~b*", "f=~c*", "f=~d**", "y1~f*", "y1~f:g", "y2~f*",
                                     "y2~f:g", "a~~b", "a~1*", "f~1*", "u|t1", "u|t2", "u~*~u", "h<~a"));
  EXPECT_EQ(evaluate(syntax.relations[1].modifiers[0]), -2.5e-4);
  EXPECT_EQ(syntax.relations[3].modifiers[1].text, "start");
  EXPECT_EQ(syntax.equations.size(), 3);
  ASSERT_EQ(syntax.headings.size(), 2);
  EXPECT_EQ(syntax.headings[1].label, "girls");
  EXPECT_EQ(syntax.headings[1].first_relation, 8);
}

TEST(Lavaan, NamesThePlaceOfAFault) {
  for (const auto& [text, message] : Cases{{"f =~ a b", "line 1, column 8: expected +"},
                                           {"f =~ a\n  b + c", "line 2, column 3: 'b + c' needs an operator"},
                                           {"f =~ a*2", "expected a variable's name"},
                                           {"2*f =~ a", "on the right"},
                                           {"f =~ \u22121*a", "Retype"}}) {
    EXPECT_THAT(refusal([&] { parse_lavaan(text_of(text)); }), HasSubstr(message));
  }
}

TEST(Parsers, SurviveMutatedText) {
  expect_survives_mutation("y ~ 0 + a*(b + `c d`) - a:b + (1 | g/h)", 3000, expanded);
  expect_survives_mutation(kFullSyntax, 3000, [](const std::string& text) { parse_lavaan(text_of(text)); });
  expect_survives_mutation("gamma(2.5e-4, log(3))[sd]", 3000,
                           [](const std::string& text) { parse_distribution(text_of(text)); });
}

}  // namespace
}  // namespace calibrant
