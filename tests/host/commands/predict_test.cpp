#include "host/commands/predict.hpp"

#include <set>

#include "host/data/cells.hpp"
#include "tests/host/commands/sem_workspace.hpp"

namespace calibrant {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kOneFactor = "sem = 'f =~ y1 + y2 + y3; f ~ x'\n";

class Predict : public SemWorkspace {
 protected:
  Predict() {
    options.fit.run.out = root / "out";
    options.fit.sampler = {.chains = 2, .warmup = 150, .draws = 200};
    options.draws = 200;
  }
  PredictResult run(std::string_view study = kOneFactor) {
    return run_predict(load_study(study_file(study)), options);
  }
  PredictOptions options;
};

TEST_F(Predict, ScoresCoverTheTrueFactorOfTheirLine) {
  const nlohmann::json scores =
      json_of(run(std::string(kOneFactor) + "priors = { 'y1~1' = 'normal(1, 0.01)' }"))["scores"]["f"];
  ASSERT_EQ(scores["line"].size(), kSemRows);
  int covered = 0;
  for (int place = 0; place < kSemRows; ++place) {
    const double truth = factors[scores["line"][place].get<int>() - 2];
    covered += static_cast<int>(scores["q05"][place] < truth && truth < scores["q95"][place]);
  }
  EXPECT_NEAR(covered, 0.9 * kSemRows, 4 * std::sqrt(0.09 * kSemRows));
  EXPECT_THAT(text_of("out/scores.csv"),
              StartsWith("line,factor,mean,sd,q05,q50,q95\n2,f," + number_text(scores["mean"][0]) + ","));
}

TEST_F(Predict, CompletedFilesKeepAllElseAndUseTheDatasCodes) {
  options.imputations = 5;
  options.fit.sampler.draws = 100;
  const PredictResult result = run("sem = 'f =~ y1 + y2 + rating'\nordered = 'rating'\ngroup = 'school'");
  const Table data = read_csv(root / "d.csv");
  std::set<std::string> imputed;
  for (int number = 1; number <= 5; ++number) {
    const Table completed = read_csv(imputed_file(root / "out", number));
    ASSERT_EQ(completed.rows(), kSemRows);
    for (const Column& column : data.columns) {
      const bool modelled = column.name() == "y1" || column.name() == "y2" || column.name() == "rating";
      for (int row = 0; row < kSemRows; ++row) {
        const std::string_view cell = completed.at(column.name())[row];
        EXPECT_TRUE(modelled && is_missing(column[row]) ? parse_number(cell).has_value()
                                                        : cell == column[row])
            << column.name() << " " << row;
      }
    }
    EXPECT_THAT(completed.at("rating")[5], AnyOf("-2", "0", "10"));
    imputed.emplace(completed.at("y2")[3]);
  }
  EXPECT_EQ(imputed.size(), 5);
  EXPECT_THAT(text_of("out/imputed-2.csv"), HasSubstr("\n2,3,\"'=a, 3\",north,"));

  const nlohmann::json json = json_of(result);
  EXPECT_THAT(json["scores"]["f"]["line"], testing::AllOf(Contains(12), Not(Contains(11))));
  const nlohmann::json& rating = json["missing"]["rating"];
  EXPECT_THAT(rating["line"], ElementsAre(7, 9));
  const nlohmann::json& shares = rating["probabilities"][1];
  EXPECT_NEAR(rating["mean"][1], 10 * shares["10"].get<double>() - 2 * shares["-2"].get<double>(), 1e-12);
  EXPECT_EQ(rating["q95"][1], "10");
}

TEST_F(Predict, GivesAClusterItsScoreAndOneValueInAllItsRows) {
  options.imputations = 1;
  const nlohmann::json json = json_of(
      run("sem = '''level: 1\nfw =~ y1 + y2 + y3\nlevel: 2\nfb =~ y1 + y2 + y3 + z'''\ncluster = 'class'"));
  EXPECT_EQ(json["cluster_scores"]["fb"]["cluster"][39], "c39");
  EXPECT_THAT(text_of("out/cluster-scores.csv"), HasSubstr("\nc1,6,fb,"));
  const Table completed = read_csv(root / "out/imputed-1.csv");
  const std::vector<double> z = read_numbers(completed, completed.at("z"));
  for (int row = 0; row < kSemRows; ++row) EXPECT_EQ(z[row], z[row - row % 4]) << row;
}

TEST_F(Predict, ImputesAnOutcomeFromDataWithDecimalCommas) {
  std::string csv = "x;y;other\n";
  for (int row = 0; row < 30; ++row)
    csv +=
        std::to_string(row) + ",5;" + (row == 20 ? "" : std::to_string(2 * row + row % 2) + ",25") + ";0,5\n";
  write_file(root / "d.csv", csv);
  options.imputations = 1;
  const Prediction cell = run("sem = 'y ~ x'").missing.at(0).predictions.at(0);
  EXPECT_NEAR(cell.mean, 40.75, 0.2);
  EXPECT_THAT(text_of("out/imputed-1.csv"),
              HasSubstr("\n1,22,20.5," + number_text(cell.imputations.at(0)) + ",0.5\n"));
}

TEST_F(Predict, ImputesACovariateOfTwoValuesAsOneOfThemAndKeepsTheirShares) {
  constexpr int kCells = 2000;
  constexpr double kShare = 0.05;
  std::string csv = "y,sex,dose\n";
  for (int row = 0; row < kCells; ++row) {
    csv += std::to_string(row % 7) + (row % 2 == 1 ? ",NA" : (row % 40 == 0 ? ",m" : ",f")) +
           (row == 1 ? ",NA\n" : (row % 3 == 0 ? ",5\n" : ",20\n"));
  }
  write_file(root / "d.csv", csv);
  options.imputations = 1;
  run("sem = 'y ~ sex + dose'");
  const Table completed = read_csv(root / "out/imputed-1.csv");
  EXPECT_THAT(completed.at("dose")[1], AnyOf("5", "20"));
  const Column& sex = completed.at("sex");
  double share = 0;
  for (int row = 0; row < kCells; row += 2) {
    EXPECT_EQ(sex[row], row % 40 == 0 ? "m" : "f");
    EXPECT_THAT(sex[row + 1], AnyOf("m", "f"));
    share += sex[row + 1] == "m" ? 2.0 / kCells : 0;
  }
  // The parameters' draw adds less variance than the cells' own. Rounding at a half would give 0.02.
  EXPECT_NEAR(share, kShare, 3 * std::sqrt(1.5 * kShare * (1 - kShare) / (0.5 * kCells)));
}

TEST_F(Predict, ReplacesOnlyItsOwnFilesAndNeverItsData) {
  options.imputations = 3;
  run();
  options.imputations = 2;
  run();
  EXPECT_EQ(prediction_files_in(root / "out").size(), 4);
  options.imputations = 0;
  const std::vector<StudyFlag> own{{"data", (root / "out/imputed-1.csv").string()}};
  EXPECT_THAT([&] { run_predict(load_study(study_file(kOneFactor), own), options); },
              refuses("is the study's data"));
  for (const std::string name : {"imputed-9.csv", "scores.csv", "missing.csv"}) {
    write_file(root / "out" / name, "mine");
    EXPECT_THAT([&] { run(); }, refuses(name));
    EXPECT_EQ(text_of("out/" + name), "mine");
    std::filesystem::remove(root / "out" / name);
  }
}

TEST_F(Predict, RefusesWhatItCannotDo) {
  options.population = true;
  EXPECT_THAT([&] { run(); }, refuses("--population is for a formula"));
  options.population = false;
  EXPECT_THAT([&] { run("sem = 'x ~~ x'"); }, refuses("nothing to predict"));
  EXPECT_THAT([&] { run_predict(load_study(study_file(kOneFactor), {{{"rows", "50"}}}), options); },
              refuses("predict needs data"));
  options.imputations = 201;
  EXPECT_THAT([&] { run(); }, refuses("--imputations must be between 0 and 200"));
  options.imputations = 1;
  options.fit.run.out.clear();
  EXPECT_THAT([&] { run(); }, refuses("needs --out"));
}

TEST_F(Predict, WarnsIfTheDrawsCannotKeepTheImputationsApart) {
  options.fit.sampler.draws = 20;
  options.imputations = 40;
  EXPECT_THAT(run().run.warnings, Contains(HasSubstr("too low for 40 independent imputations")));
}

}  // namespace
}  // namespace calibrant
