// Structural equation models from the study file to the result.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/commands/fit.hpp"
#include "host/commands/predict.hpp"
#include "host/commands/rank.hpp"
#include "host/commands/sbc.hpp"
#include "host/commands/simulate.hpp"
#include "host/data/cells.hpp"
#include "host/model/priors/book.hpp"
#include "tests/host/commands/workspace.hpp"

namespace calibrant {
namespace {

class SemStudy : public Workspace {
 protected:
  SemStudy() {
    simulation.run.out = root / "sims";
    simulation.simulations = 20;
  }

  Model planned(std::string_view study) {
    write_file(root / "plan.toml", study);
    return build_model(load_study(root / "plan.toml"));
  }

  // Two sites of 150 rows in clusters of 5. The factor's mean is 0 in the first and -0.7 in the second.
  std::vector<std::string> clinic_rows() {
    std::vector<std::string> rows;
    for (int row = 0; row < 300; ++row) {
      const double factor = normal(random) - (row < 150 ? 0 : 0.7);
      const auto measure = [&] { return factor + (0.5 * normal(random)); };
      std::string line = (row < 150 ? "\"north, upper\"," : "east,") + std::to_string(row / 5);
      for (int column = 0; column < 5; ++column)
        line += "," + (column > 2 && row % 7 == column ? "NA" : number_text(measure()));
      const double rating = measure();
      rows.push_back(line + (rating < -1 ? ",-2" : (rating < 0.5 ? ",0" : ",10")) + "," +
                     number_text(normal(random)) + "\n");
    }
    return rows;
  }

  void write_rows(const std::vector<std::string>& rows) {
    write_file(root / "d.csv",
               std::accumulate(rows.begin(), rows.end(), std::string("site,id,a,b,c,gappy,holey,u,x\n")));
  }

  static const ParameterFit& found(const FitResult& fit, const std::string& name) {
    return fit.parameters.at(std::ranges::find(fit.parameters, name, &ParameterFit::name) -
                             fit.parameters.begin());
  }

  SimulateOptions simulation;
  std::mt19937_64 random{3};
  std::normal_distribution<> normal;
};

TEST_F(SemStudy, EveryChainFindsTheSecondClinicBelowTheFirst) {
  write_rows(clinic_rows());
  const FitResult fit = run_fit(
      model(
          "sem = 'f =~ a + b + c'\nstd_lv = true\ngroup = 'site'\ngroup_equal = ['loadings', 'intercepts']"),
      {});
  const std::vector<double> draws = fit.draws_at(found(fit, "f~1.g2").place);
  const double standard_error = std::sqrt(2 * (1 + (0.25 / 3)) / 150);
  for (int chain = 0; chain < fit.sampler.chains; ++chain) {
    EXPECT_NEAR(moments_of(std::span(draws).subspan(chain * fit.sampler.draws, fit.sampler.draws)).mean, -0.7,
                4 * standard_error);
  }
}

TEST_F(SemStudy, ShuffledRowsHaveTheSameLikelihood) {
  std::vector<std::string> rows = clinic_rows();
  for (const char* study :
       {"sem = 'f =~ a + b + gappy; f ~ x + holey'\ngroup = 'site'\ngroup_label = ['east', 'north, upper']",
        "sem = 'level: 1; f =~ a + b + gappy; f ~ x; level: 2; g =~ a + b + gappy'\ncluster = 'id'",
        "sem = 'u ~ x + a; b ~ a'\nordered = 'u'"}) {
    write_rows(rows);
    const Model first = model(study);
    std::ranges::shuffle(rows, random);
    write_rows(rows);
    const Model second = model(study);
    kernels::simulate(first.compiled.description, 1, 1, {}, [&](const kernels::Simulation& truth) {
      const auto at_truth = [&](const CompiledModel& compiled) {
        return kernels::log_likelihoods(compiled.description, compiled.data, truth.values, {}).at(0);
      };
      EXPECT_NEAR(at_truth(second.compiled) / at_truth(first.compiled), 1, 1e-9) << study;
    });
  }
}

TEST_F(SemStudy, SampleMomentsGiveTheLikelihoodOfTheirRows) {
  write_file(root / "d.csv", "a,b\n1,2\n2,2\n3,5\n6,3\n");
  const Model rows = model("sem = 'a ~ b'");
  write_file(root / "cov.csv", "a,b\n" + number_text(14.0 / 3) + "\n1,2\n");
  const Model moments =
      planned("sem = 'a ~ b'\nsample_cov = 'cov.csv'\nsample_mean = [3.0, 3]\nsample_nobs = 4");
  const std::vector<double> values{0.4, 1.7, -0.3};
  EXPECT_NEAR(kernels::log_likelihoods(moments.compiled.description, moments.compiled.data, values, {}).at(0),
              kernels::log_likelihoods(rows.compiled.description, rows.compiled.data, values, {}).at(0),
              1e-9);
}

TEST_F(SemStudy, SimulatedFilesKeepTheDesignAndReadBackAsTheyWereMade) {
  write_rows(clinic_rows());
  write_file(root / "cov.csv", "a,b,c\n1\n0.5,1\n0.4,0.3,1\n");
  for (const char* study : {"data = 'd.csv'\nsem = 'f =~ a + gappy + u; f ~ x + holey'\nordered = 'u'\ngroup "
                            "= 'site'\nauxiliary = 'c'",
                            "data = 'd.csv'\nsem = 'level: 1; a ~ x + b; level: 2; a ~ b'\ncluster = 'id'",
                            "rows = [30, 40]\nsem = 'f =~ u + v + w'\nordered = true\ncategories = [2, \"w = "
                            "c('no', 'so, so', 'yes')\"]",
                            "rows = 50\nsem = 'f =~ a + b + c; d ~ s*f + f:x; twice := "
                            "2*s'\n[missingness]\nrate = 0.3\ndropout = true",
                            "sample_cov = 'cov.csv'\nsample_nobs = 50\nsem = 'a ~ b; b ~ c'"}) {
    SCOPED_TRACE(study);
    std::filesystem::remove_all(root / "sims");
    const Model original = planned(study);
    EXPECT_EQ(run_simulate(original, simulation).unusable, 0);
    const Model again = build_model(load_study(root / "sims/frozen-study.toml"));
    kernels::simulate(again.compiled.description, simulation.run.seed, simulation.simulations, {},
                      [&](const kernels::Simulation& made) {
                        const auto file = root / "sims/data" / (std::to_string(made.index + 1) + ".csv");
                        EXPECT_THAT(read_responses(again, file),
                                    testing::Pointwise(testing::NanSensitiveDoubleNear(1e-9), made.data));
                        for (const Column& column : read_csv(file).columns) {
                          if (std::ranges::count(original.responses, column.name()) > 0) continue;
                          EXPECT_TRUE(column == original.table.at(column.name())) << column.name();
                        }
                      });
    const std::vector<StudyFlag> on_first{{"data", (root / "sims/data/1.csv").string()}};
    EXPECT_EQ(build_model(load_study(root / "sims/frozen-study.toml", on_first)).title, original.title);
  }
}

TEST_F(SemStudy, RankCatchesASamplerThatReturnsThePriorThoughSomeCellsAreUnreported) {
  write_rows(clinic_rows());
  simulation.simulations = 150;
  run_simulate(model("sem = 'a ~ gappy + x'\nauxiliary = 'b'"), simulation);
  std::vector<std::string> lines;
  std::istringstream truth(text_of("sims/truth.csv"));
  for (std::string line; std::getline(truth, line);) lines.push_back(line + "\n");
  for (int sim = 1; sim <= simulation.simulations; ++sim) {
    std::string draws;
    for (int line = 0; line < std::ssize(lines); ++line) draws += line == sim ? "" : lines[line];
    write_file(root / "sims/draws" / (std::to_string(sim) + ".csv"), draws);
  }
  RankOptions options;
  options.alpha = kRareAlarm;
  const Calibration result = run_rank(root / "sims", options).calibration;
  EXPECT_EQ(result.quantity("a~x").calibrated, true);
  EXPECT_EQ(result.quantity("log_lik").calibrated, false);
}

TEST_F(SemStudy, SimulatesTheMissingnessAskedForAndFitsWithoutIt) {
  write_rows(clinic_rows());
  const std::string study = "sem = 'f =~ a + b + c; f ~ x'\n";
  const Model hiding =
      model(study + "[missingness]\nrate = 0.25\nvariables = ['b']\ndepends_on = 'x'\nstrength = 2");
  run_simulate(hiding, simulation);
  std::vector<double> drivers;  // of the hidden cells
  for (int sim = 1; sim <= simulation.simulations; ++sim) {
    const Table table = read_csv(root / "sims/data" / (std::to_string(sim) + ".csv"));
    const std::vector<double> x = read_numbers(table, table.at("x"));
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (is_missing(table.at("b")[row])) drivers.push_back(x[row]);
    }
  }
  // The 300 values of x are the same each time, so they bound the error.
  EXPECT_NEAR(static_cast<double>(drivers.size()) / (20 * 300), 0.25, 4 * std::sqrt(0.25 * 0.75 / 300));
  EXPECT_GT(moments_of(drivers).mean, 0.5);
  const DrawSummary with = found(run_fit(hiding, {}), "f=~b").summary;
  const DrawSummary without = found(run_fit(model(study), {}), "f=~b").summary;
  EXPECT_NEAR(with.mean, without.mean, 4 * std::hypot(with.mcse_mean, without.mcse_mean));
}

TEST_F(SemStudy, OpensAFactorModelsFolderOfVersion1) {
  std::filesystem::create_directories(root / "sims/data");
  std::filesystem::create_directories(root / "sims/draws");
  write_file(root / "sims/frozen-study.toml", R"toml(# calibrant simulation format 1
version = 1
data = "design.csv"
sem = "f =~ a + m*b + m*c"
std_lv = true

[priors]
"f=~a" = "normal(0, 2)"
"f=~b" = "normal(0, 2)"
theta = "constant(1)"
nu = "constant(0)"
)toml");
  for (const char* file : {"sims/design.csv", "sims/data/1.csv"})
    write_file(root / file, "a,b,c\n1,2,3\n0,1,1\n2,0,2\n");
  write_file(root / "sims/truth.csv", "sim,f=~a,f=~b,f=~c\n1,1,0.5,0.5\n");
  std::string draws = "f_by_a,f_by_b,f_by_c\n";
  for (int draw = 0; draw < 400; ++draw) {
    const std::string shared = "," + number_text(normal(random));
    draws.append(number_text(std::abs(normal(random)))).append(shared).append(shared).append("\n");
  }
  write_file(root / "sims/draws/1.csv", draws);
  const CalibrationResult result = run_rank(root / "sims", {});
  EXPECT_EQ(result.calibration.failed_fits, 0);
  EXPECT_EQ(result.calibration.quantities.size(), 4);
  for (const PriorInForce& prior : result.run.priors) EXPECT_FALSE(prior.is_default) << prior.parameter;
}

TEST_F(SemStudy, APlanCannotBeFitted) {
  EXPECT_THAT([&] { run_fit(planned("rows = 100\nsem = 'f =~ a + b + c'"), {}); }, refuses("fit needs data"));
  EXPECT_THAT([&] { run_fit(planned("rows = 100\nformula = 'y ~ 1'"), {}); }, refuses("fit needs data"));
}

TEST_F(SemStudy, RefusesToSimulateAPriorThatIsAlmostNeverValid) {
  const std::string study =
      "rows = 20\nsem = '''a ~~ b + c + d + e + f + g + h + i + 0*j\nb ~~ c + d + e + f + g + h + i + j\n"
      "c ~~ d + e + f + g + h + i + j\nd ~~ e + f + g + h + i + j\ne ~~ f + g + h + i + j\nf ~~ g + h + i + "
      "j\ng ~~ h + i + j\n"
      "h ~~ i + j\ni ~~ j'''\n";
  EXPECT_THAT([&] { run_simulate(planned(study), simulation); }, refuses("almost never make a valid matrix"));
  EXPECT_THAT([&] { run_sbc(planned(study), {}); }, refuses("almost never make a valid matrix"));
  EXPECT_EQ(run_simulate(planned(study + "priors.rho = 'beta(50, 50)'"), simulation).unusable, 0);
}

}  // namespace
}  // namespace calibrant
