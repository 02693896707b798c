// What simulate writes for a regression is what rank reads back.
#include <cmath>

#include "host/commands/rank.hpp"
#include "host/commands/sbc.hpp"
#include "host/commands/simulate.hpp"
#include "host/data/csv_writer.hpp"
#include "host/storage/simulation_folder.hpp"
#include "kernels/engine.hpp"
#include "tests/host/commands/workspace.hpp"

namespace calibrant {
namespace {

using testing::ElementsAre;

class RegressionFiles : public Workspace {
 protected:
  Model plan(const std::string& study) {
    write_file(root / "plan.toml", "rows = 40\n" + study);
    return build_model(load_study(root / "plan.toml"));
  }

  // The first data file, once it is known that each reads back as the kernels made it.
  Table simulated(const Model& model) {
    SimulateOptions options;
    options.run.out = root / "sims";
    options.simulations = 3;
    EXPECT_EQ(run_simulate(model, options).unusable, 0);
    const SimulationFolder folder(options.run.out);
    const Model saved = folder.load_model().value();
    const auto compare = [&](const kernels::Simulation& simulation) {
      const std::vector<double> read = read_responses(saved, folder.data_file(simulation.index + 1));
      ASSERT_EQ(read.size(), simulation.data.size());
      for (std::size_t cell = 0; cell < read.size(); ++cell) {
        if (model.responses[cell / model.table.rows()].empty()) continue;
        ASSERT_THAT(read[cell], testing::NanSensitiveDoubleEq(simulation.data[cell])) << cell;
      }
    };
    kernels::simulate(model.compiled.description, options.run.seed, options.simulations,
                      options.run.execution, compare);
    return read_csv(folder.data_file(1));
  }
};

TEST_F(RegressionFiles, CategoriesKeepTheirLabels) {
  const Table file = simulated(model("formula = 'g ~ x'\nfamily = \"categorical(refcat = 'b')\""));
  for (std::size_t row = 0; row < file.rows(); ++row)
    EXPECT_THAT(file.at("g")[row], testing::AnyOf("<b>", "b", "c", "d"));
  simulated(plan("formula = 'y ~ x'\nfamily = 'cumulative'\ncategories = 'c(-2, 0, 10)'"));
}

TEST_F(RegressionFiles, CensoredResponsesFollowTheRule) {
  const Table file = simulated(plan(R"toml(formula = "time | cens(how, end) ~ 1"
family = "exponential"
priors.Intercept = "normal(0, 0.1)"
censoring = {right = "study_end", interval = 0.25}
design.study_end = [0.5, 1])toml"));
  EXPECT_THAT(file.names(), ElementsAre("study_end", "time", "how", "end"));
  const auto numbers = [&](const char* name) { return read_numbers(file, file.at(name)); };
  EXPECT_THAT(numbers("how"), testing::IsSupersetOf({1, 2}));
  for (std::size_t row = 0; row < file.rows(); ++row) {
    EXPECT_EQ(numbers("time")[row],
              numbers("how")[row] == 1 ? numbers("study_end")[row] : numbers("end")[row] - 0.25);
  }
}

TEST_F(RegressionFiles, AComputedResponseHasItsOwnColumn) {
  const Table file = simulated(model("formula = 'exp(y) | cens(1 - hit) ~ . - g'\ncensoring.left = 1"));
  EXPECT_THAT(file.names(), ElementsAre("x", "g", "exp(y)", "1-hit"));
}

TEST_F(RegressionFiles, ImputedCellsStayMissing) {
  const Table file = simulated(plan("formula = ['y ~ mi(m)', 'm | mi() ~ 1']\ndesign.m = 'missing(0.25)'"));
  EXPECT_EQ(
      std::ranges::count_if(read_numbers(file, file.at("m")), [](double value) { return std::isnan(value); }),
      10);
}

TEST_F(RegressionFiles, SbcRefusesWhatCannotBeSimulated) {
  EXPECT_THAT([&] { run_sbc(model("formula = 'y | weights(x) ~ 1'"), {}); }, refuses("weights()"));
  EXPECT_THAT([&] { run_sbc(model("formula = 'y | cens(hit) ~ 1'"), {}); }, refuses("[censoring]"));
}

// The first release kept an interaction's variables in the order that the formula first has them.
TEST_F(RegressionFiles, RankOpensAFolderFromTheFirstRelease) {
  std::filesystem::create_directories(root / "old/data");
  std::filesystem::create_directories(root / "old/draws");
  write_file(root / "old/frozen-study.toml", R"toml(# calibrant simulation format 1
version = 1
data = "design.csv"
formula = "y ~ 0 + x:hit + hit"

[priors]
b_hit = "normal(0, 1)"
"b_x:hit" = "normal(0, 1)"
sigma = "constant(1)"
)toml");
  for (const char* file : {"old/design.csv", "old/data/1.csv"}) write_file(root / file, text_of("d.csv"));
  write_file(root / "old/truth.csv", "sim,b_hit,b_x:hit\n1,0.1,0.2\n");
  std::mt19937_64 random(1);
  std::normal_distribution<> normal;
  std::string draws = "b_hit,b_x_hit\n";
  for (int draw = 0; draw < 1000; ++draw)
    draws += number_text(normal(random)) + "," + number_text(normal(random)) + "\n";
  write_file(root / "old/draws/1.csv", draws);
  const Calibration result = run_rank(root / "old", {}).calibration;
  EXPECT_EQ(result.simulations, 1);
  EXPECT_EQ(result.failed_fits, 0);
}

}  // namespace
}  // namespace calibrant
