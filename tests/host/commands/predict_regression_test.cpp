#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "host/commands/predict.hpp"
#include "host/data/cells.hpp"
#include "host/report/reports.hpp"
#include "tests/host/commands/workspace.hpp"
#include "tests/host/prediction/families.hpp"

namespace calibrant {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;
using testing::StartsWith;

constexpr int kDraws = 4000;
constexpr double kZ95 = 1.6448536;
// In SDs: four standard errors, at half as many effective draws.
constexpr double kMeanError = 0.09;
constexpr double kTailError = 0.19;

double logistic(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

// A prior so narrow that the parameter is known.
std::string known(const std::string& name, double value) {
  return "'" + name + "' = 'normal(" + number_text(value) + ", 0.0001)'\n";
}

class PredictRegression : public Workspace {
 protected:
  PredictRegression() {
    options.fit.sampler = {.chains = 2, .warmup = 200, .draws = kDraws / 2};
    options.draws = kDraws;
  }

  json run(const std::string& study, const std::string& new_rows = {}) {
    options.new_data = new_rows.empty() ? "" : root / "new.csv";
    if (!new_rows.empty()) write_file(options.new_data, new_rows);
    result = run_predict(load_study(study_file(study)), options);
    return json::parse(to_json(result));
  }
  double normal() { return std::normal_distribution<>()(random); }

  // y ~ x with a line of its own for each group; the groups are named from `first`.
  std::string grouped_rows(int first, int groups, int size) {
    std::string csv = "y,x,g\n";
    for (int group = first; group < first + groups; ++group) {
      const double level = 2 * normal();
      const double slope = 0.25 * level + 0.5 * normal();
      for (int row = 0; row < size; ++row) {
        const double x = normal();
        csv += number_text(1 + level + (2 + slope) * x + normal()) + ',' + number_text(x) + ",g" +
               std::to_string(group) + '\n';
      }
    }
    return csv;
  }

  std::mt19937_64 random{2};
  PredictOptions options;
  PredictResult result;
};

TEST_F(PredictRegression, MatchesTheConjugateNormal) {
  const json found = run(std::string(kConjugateStudy));
  const double mean = sum_of_y / (kRows + 1);
  const double sd = 1 / std::sqrt(kRows + 1);
  const json& expected = found["expected"]["y"];
  EXPECT_EQ(expected["line"].size(), kRows);
  EXPECT_EQ(expected["line"][0], 2);
  EXPECT_NEAR(expected["mean"][0], mean, kMeanError * sd);
  EXPECT_NEAR(expected["sd"][0], sd, kMeanError * sd);
  EXPECT_NEAR(expected["q95"][0], mean + kZ95 * sd, kTailError * sd);
  EXPECT_NEAR(found["predictive"]["y"]["q05"][0], mean - kZ95 * std::hypot(1, sd), kTailError * sd);
}

TEST_F(PredictRegression, ANewGroupDrawsCorrelatedEffectsThatItsRowsShare) {
  write_file(root / "d.csv", grouped_rows(0, 12, 6));
  const std::string study = "formula = 'y ~ x + (x | g)'\n[priors]\n" + known("b_Intercept", 1) +
                            known("b_x", 2) + known("sd_g__Intercept", 2) + known("sd_g__x", 0.7);
  const std::string rows = "x,g\n0,new\n3,new\n3,new\n3,other\n3,g4\n";
  const json found = run(study, rows);
  const json& expected = found["expected"]["y"];
  const double correlation = found["parameters"]["cor_g__Intercept__x"]["mean"];
  const double sd = std::sqrt(4 + 9 * 0.49 + 2 * 3 * 2 * 0.7 * correlation);
  EXPECT_GT(correlation, 0.25);
  EXPECT_NEAR(expected["sd"][0], 2, kMeanError * 2);
  EXPECT_NEAR(expected["mean"][1], 7, kMeanError * sd);
  EXPECT_NEAR(expected["sd"][1], sd, kMeanError * sd / 2);
  EXPECT_EQ(expected["q50"][1], expected["q50"][2]);
  EXPECT_NE(expected["q50"][1], expected["q50"][3]);
  EXPECT_THAT(result.run.notes, Contains(HasSubstr("new levels of g")));

  const json& own = found["coefficients"]["g"];
  const auto level = std::ranges::find(own["x"]["level"], json("g4")) - own["x"]["level"].begin();
  EXPECT_NEAR(expected["mean"][4],
              own["Intercept"]["mean"][level].get<double>() + 3 * own["x"]["mean"][level].get<double>(),
              1e-9);

  options.fit.run.execution.threads = 1;
  EXPECT_EQ(run(study, rows)["predictive"], found["predictive"]);
  options.population = true;
  EXPECT_NEAR(run(study, rows)["expected"]["y"]["q95"][4], 7, 0.01);
  EXPECT_NEAR(run(study, "x\n3\n")["expected"]["y"]["q05"][0], 7, 0.01);
}

TEST_F(PredictRegression, IntervalsCoverTheRowsOfNewGroups) {
  constexpr int kNewRows = 600;
  options.draws = 400;
  write_file(root / "d.csv", grouped_rows(0, 400, 4));
  const json found = run("formula = 'y ~ x + (x | g)'", grouped_rows(400, kNewRows, 1))["predictive"]["y"];
  const Table table = read_csv(options.new_data);
  const std::vector<double> truths = read_numbers(table, table.at("y"));
  int covered = 0;
  for (int row = 0; row < kNewRows; ++row)
    covered += static_cast<int>(found["q05"][row] < truths[row] && truths[row] < found["q95"][row]);
  // The fit's own error adds about as much variance as the new rows have.
  EXPECT_NEAR(covered, 0.9 * kNewRows, 4 * std::sqrt(2 * 0.09 * kNewRows));
}

TEST_F(PredictRegression, MultipleMembershipsAverageTheirEffects) {
  write_file(root / "d.csv", "y,a,b\n1,p,q\n4,q,r\n2,p,r\n0,p,p\n5,r,r\n3,q,q\n");
  const json found = run("formula = 'y ~ 1 + (1 | mm(a, b))'");
  const json& own = found["coefficients"].front()["Intercept"]["mean"];
  EXPECT_NEAR(found["expected"]["y"]["mean"][1], (own[1].get<double>() + own[2].get<double>()) / 2, 1e-9);
}

TEST_F(PredictRegression, CountsReadTheirTrialsAndOffsets) {
  write_file(root / "d.csv", "y,n\n1,4\n3,5\n0,2\n");
  json found = run("formula = 'y | trials(n) ~ 1'\nfamily = 'binomial'\n[priors]\n" + known("Intercept", 1),
                   "n\n200\n");
  EXPECT_NEAR(found["expected"]["y"]["mean"][0], 200 * logistic(1), 0.01);
  EXPECT_NEAR(found["predictive"]["y"]["sd"][0], std::sqrt(200 * logistic(1) * logistic(-1)), 6 * kMeanError);

  found = run("formula = 'y ~ offset(log(n))'\nfamily = 'zero_inflated_poisson'\n[priors]\n" +
                  known("Intercept", 0.5) + known("zi", 0.25),
              "n\n10\n");
  EXPECT_NEAR(found["expected"]["y"]["mean"][0], 0.75 * 10 * std::exp(0.5), 0.01);
  EXPECT_EQ(found["predictive"]["y"]["q05"][0], 0);
}

TEST_F(PredictRegression, SpreadsFollowTheirFormulaAndKnownErrors) {
  json found = run(
      "formula = ['y ~ 1', 'sigma ~ 0 + x']\n[priors]\n" + known("Intercept", 0) + known("b_sigma_x", 0.5),
      "x\n4\n");
  EXPECT_NEAR(found["predictive"]["y"]["q95"][0], kZ95 * std::exp(2), 0.02);

  write_file(root / "d.csv", "y,s\n1,4\n3,5\n0,2\n");
  const std::string priors = "[priors]\n" + known("Intercept", 0);
  found = run("formula = 'y | se(s) ~ 1'\n" + priors);
  EXPECT_NEAR(found["predictive"]["y"]["q95"][1], kZ95 * 5, 0.02);
  found = run("formula = 'y | se(s, sigma = TRUE) ~ 1'\nfamily = 'student'\n" + priors + known("sigma", 3) +
              known("nu", 500));
  EXPECT_NEAR(found["predictive"]["y"]["sd"][0], 5, 5 * kMeanError);
}

TEST_F(PredictRegression, TruncationBoundsTheMeanAndTheDraws) {
  write_file(root / "d.csv", "y\n3.1\n3.4\n3.2\n");
  const json found =
      run("formula = 'y | trunc(lb = 3) ~ 1'\n[priors]\n" + known("Intercept", 0) + known("sigma", 1));
  EXPECT_NEAR(found["expected"]["y"]["mean"][0], normal_height(3) / normal_below(-3), 1e-3);
  const double median = found["predictive"]["y"]["q50"][0];
  EXPECT_NEAR(normal_below(-median) / normal_below(-3), 0.5, 4 * 0.5 / std::sqrt(kDraws));
}

TEST_F(PredictRegression, AMixtureWeighsItsComponents) {
  write_file(root / "d.csv", "y\n1\n1.1\n0.9\n20\n");
  const json found = run(
      "formula = 'y ~ 1'\nfamily = 'mixture(lognormal, lognormal)'\n[priors]\ntheta = 'dirichlet(80000, "
      "20000)'\n" +
      known("Intercept_mu1", 0) + known("Intercept_mu2", 3) + known("sigma1", 0.1) + known("sigma2", 0.4));
  EXPECT_NEAR(found["expected"]["y"]["mean"][0], 0.8 * std::exp(0.005) + 0.2 * std::exp(3.08), 0.01);
  const double upper = found["predictive"]["y"]["q95"][0];
  EXPECT_NEAR(0.2 * normal_below((3 - std::log(upper)) / 0.4), 0.05, 4 * std::sqrt(0.05 / kDraws));
}

TEST_F(PredictRegression, CategoriesHaveProbabilities) {
  write_file(root / "d.csv", "y,x\n10,1\n20,-1\n40,2\n20,-2\n");
  json found = run("formula = 'y ~ x'\nfamily = 'cumulative(\"probit\")'\n[priors]\n" + known("b_x", 0.5) +
                       known("Intercept[1]", -1) + known("Intercept[2]", 0.5),
                   "x\n3\n");
  const double low = normal_below(-2.5);
  const double high = normal_below(1);
  EXPECT_NEAR(found["expected"]["P(y = 20)"]["mean"][0], 1 - low - high, 1e-3);
  EXPECT_NEAR(found["predictive"]["y"]["mean"][0], 20 - 10 * low + 20 * high, 0.01);
  EXPECT_EQ(found["predictive"]["y"]["q05"][0], "20");

  write_file(root / "d.csv", "y\nbus\ncar\nfoot\ncar\n");
  found = run("formula = 'y ~ 1'\nfamily = 'categorical'\n[priors]\n" + known("Intercept_mucar", 1) +
              known("Intercept_mufoot", -1));
  EXPECT_NEAR(found["expected"]["P(y = foot)"]["mean"][0], 1 / (1 + std::exp(1) + std::exp(2)), 1e-3);
  EXPECT_TRUE(found["predictive"].empty());

  write_file(root / "d.csv", "y\nno\nyes\nyes\n");
  found = run("formula = 'y ~ 1'\nfamily = 'bernoulli'\n[priors]\n" + known("Intercept", 1));
  EXPECT_NEAR(found["expected"]["P(y = yes)"]["mean"][0], logistic(1), 1e-3);
}

TEST_F(PredictRegression, ImputesAPredictorAndCarriesItForward) {
  write_file(root / "d.csv", "id,y,x\na,1,0.5\nb,5,NA\nc,NA,-1\nd,0,0.2\n");
  options.fit.run.out = root / "out";
  options.imputations = 3;
  const std::string study = "formula = ['y | mi() ~ mi(x)', 'x | mi() ~ 1']\n[priors]\n" +
                            known("Intercept_y", 0) + known("bsp_y_mix", 2) + known("sigma_y", 1) +
                            known("Intercept_x", 0) + known("sigma_x", 1);
  const json found = run(study);
  const double sd = std::sqrt(0.2);
  EXPECT_EQ(found["missing"]["x"]["line"], json({3}));
  EXPECT_NEAR(found["missing"]["x"]["mean"][0], 2, kMeanError * sd);
  EXPECT_NEAR(found["missing"]["y"]["mean"][0], -2, kMeanError);
  EXPECT_NEAR(found["expected"]["y"]["mean"][0], 1, 1e-3);
  EXPECT_NEAR(found["expected"]["y"]["sd"][1], 2 * sd, kMeanError * 2 * sd);

  std::set<std::string> imputed;
  for (int number = 1; number <= 3; ++number) {
    const Table completed = read_csv(imputed_file(root / "out", number));
    EXPECT_EQ(completed.at("x")[2], "-1");
    EXPECT_FALSE(is_missing(completed.at("x")[1]) || is_missing(completed.at("y")[2]));
    imputed.emplace(completed.at("x")[1]);
  }
  EXPECT_EQ(imputed.size(), 3);

  EXPECT_NEAR(run(study, "id,x\ne,NA\n")["predictive"]["y"]["sd"][0], std::sqrt(5),
              kMeanError * std::sqrt(5));
}

TEST_F(PredictRegression, WarnsWhereALinkLeavesTheRange) {
  write_file(root / "d.csv", "y,x\n3,1\n5,2\n8,3\n");
  const json found = run(
      "formula = 'y ~ 0 + x'\nfamily = 'poisson(\"identity\")'\n[priors]\n" + known("b_x", 2), "x\n4\n-4\n");
  EXPECT_NEAR(found["expected"]["y"]["mean"][0], 8, 0.01);
  EXPECT_TRUE(found["predictive"]["y"]["q50"][1].is_null());
  EXPECT_THAT(result.run.warnings, Contains(HasSubstr("in 1 of the rows, first on line 3")));
}

TEST_F(PredictRegression, WritesFilesAndAPageThatKeepUsersText) {
  options.fit.run.out = root / "out";
  const json found = run("formula = 'y ~ x + (1 | g)'");
  EXPECT_THAT(text_of("out/expected.csv"), StartsWith("line,quantity,mean,sd,q05,q50,q95\n2,y," +
                                                      number_text(found["expected"]["y"]["mean"][0])));
  EXPECT_EQ(read_csv(root / "out/predictive.csv").rows(), kRows);
  EXPECT_THAT(text_of("out/coefficients.csv"), HasSubstr("\ng,<b>,Intercept,"));
  EXPECT_THAT(to_html(describe(result, Medium::page)), HasSubstr("&#60;b&#62;"));
  run("formula = 'y ~ x'");
  EXPECT_FALSE(std::filesystem::exists(root / "out/coefficients.csv"));
}

TEST_F(PredictRegression, RefusesWhatItCannotDo) {
  EXPECT_THAT([&] { run("formula = 'y ~ x'", "z\n1\n"); }, refuses("'x'"));
  options.imputations = 2;
  EXPECT_THAT([&] { run("formula = 'y ~ x'"); }, refuses("nothing to fill"));
}

}  // namespace
}  // namespace calibrant
