#include "host/study/study.hpp"

#include <map>

#include "tests/host/input_checks.hpp"

namespace calibrant {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::map<std::string, std::string> priors_of(const Study& study) {
  std::map<std::string, std::string> priors;
  for (const PriorSetting& prior : study.priors) priors[prior.target] = prior.distribution.text;
  return priors;
}

TEST(Study, FlagsWinOverTheFile) {
  const ScratchFolder folder;
  const auto file = folder.write("s.toml", R"toml(data = "d.csv"
formula = ["y ~ x", "sigma ~ x"]
std_lv = true
[priors]
b = "normal(0, 1)"
b_Sepal.Length = "normal(0, 2)"
"b~~a" = "beta(1, 1)")toml");
  const std::vector<StudyFlag> flags{{"formula", "y ~ z"}, {"std_lv", "false"}};
  const std::vector<std::string> priors{"b=normal(0, 3)", "f=~x = normal(1, 1)", "\"a~~b\" = \"beta(2, 2)\""};
  const Study study = load_study(file, flags, priors);
  EXPECT_EQ(study.data, folder.path() / "d.csv");
  ASSERT_EQ(study.formulas.size(), 1);
  EXPECT_EQ(study.formulas[0].text, "y ~ z");
  EXPECT_FALSE(study.std_lv);
  EXPECT_EQ(priors_of(study), (std::map<std::string, std::string>{{"b", "normal(0, 3)"},
                                                                  {"b_Sepal.Length", "normal(0, 2)"},
                                                                  {"f=~x", "normal(1, 1)"},
                                                                  {"a~~b", "beta(2, 2)"}}));
  EXPECT_EQ(load_study(file, std::vector<StudyFlag>{{"data", "e.csv"}}).data, "e.csv");
}

TEST(Study, AFlagReplacesTheFilesSourceOfRows) {
  const ScratchFolder folder;
  const auto with = [&](const char* text, const StudyFlag& flag) {
    return load_study(folder.write("s.toml", text), std::vector{flag});
  };
  EXPECT_TRUE(with("rows = 50\ndesign.x = 1", {"data", "d.csv"}).design.empty());
  EXPECT_TRUE(with("data = 'd.csv'", {"rows", "5"}).data.empty());
  EXPECT_TRUE(with("rows = 50\ncluster_size = 5", {"data", "d.csv"}).rows.empty());
  EXPECT_EQ(with("rows = 50\ncluster_size = 5", {"rows", "80"}).cluster_size, 5);
  EXPECT_EQ(with("sample_cov = 'a.csv'\nsample_nobs = 9", {"sample_cov", "b.csv"}).sample_nobs.at(0), 9);
}

TEST(Study, KnowsWhereEachTextIsInTheFile) {
  const ScratchFolder folder;
  const Study study =
      load_study(folder.write("s.toml", "formula = ['y ~ x', \"\"\"\r\nz ~\r\n  w\"\"\", \"a ~\\n b\"]\r\n"));
  EXPECT_THAT(study.formulas[0].place(4), EndsWith("s.toml, line 1, column 17"));
  EXPECT_THAT(study.formulas[1].place(6), EndsWith("s.toml, line 3, column 3"));
  EXPECT_THAT(study.formulas[2].place(5), EndsWith("starts on line 3, line 2, column 2"));
}

TEST(Study, NamesThePlaceAndCauseOfAFault) {
  const ScratchFolder folder;
  for (const auto& [text, message] : Cases{
           {"\nformla = 'y ~ x'", "line 2, column 1: unknown key 'formla'. Did you mean 'formula'?"},
           {"[prior]\nb = 'normal(0, 1)'", "Did you mean 'priors'"},
           {"[priors]\nfamily = 'gaussian'", "Move it above"},
           {"[priors]\nb = 1", "a prior is text in quotes"},
           {"data = d.csv", "not valid TOML"},
           {"data = ['a', 'b']", "takes one value"},
           {"std_lv = 'yes'", "true or false"},
           {"rows = 0", "positive whole number"},
           {"[missingness]\nrate = 20", "line 2, column 8: the rate of missingness must be"},
           {"[missingness]\nrte = 0.2", "Did you mean 'missingness_rate'"},
           {"[missingness]\nstd_lv = true", "Move it above the line [missingness]"},
           {"[censoring]\nrigth = 5", "Did you mean 'censoring_right'"},
           {"[censoring]\ninterval = 0", "must be positive"},
           {"[design]\nrows = 5", "Move it above the line [design]"},
           {"sample_mean = [1.5, 'x']", "must be a number"},
           {"version = 2", "version 1 only"},
       }) {
    EXPECT_THAT(refusal([&] { load_study(folder.write("s.toml", text)); }), HasSubstr(message));
  }
  EXPECT_THAT(refusal([] { load_study({}, {}, std::vector<std::string>{"normal(0, 1)"}); }),
              HasSubstr("write a name"));
  EXPECT_THAT(refusal([] { load_study({}, {}, std::vector<std::string>{"b = f(1)", "b = f(2)"}); }),
              HasSubstr("twice"));
}

TEST(Study, ReadsBackWhatItWrites) {
  const ScratchFolder folder;
  std::mt19937 random(1);
  const auto text = [&] { return mutated(R"(a """ b ''' c)", "\\\"'\n\r\t#=.[\x01\x7F", random) + "\u00E9"; };
  for (int trial = 0; trial < 300; ++trial) {
    Study study;
    study.data = folder.path() / "my data.csv";
    study.formulas = {{text(), ""}, {text(), ""}};
    study.sem = SourceText{text(), ""};
    study.ordered = {{text(), ""}};
    study.rows = {trial + 1, 7};
    study.std_lv = trial % 2 == 0;
    study.priors = {{text(), {text(), ""}}};
    const std::string toml = study_to_toml(study, folder.path());
    const Study back = load_study(folder.write("s.toml", toml));
    EXPECT_EQ(back.data, study.data);
    EXPECT_EQ(back.formulas.at(1).text, study.formulas[1].text);
    EXPECT_EQ(back.ordered.at(0).text, study.ordered[0].text);
    EXPECT_EQ(back.rows, study.rows);
    EXPECT_EQ(priors_of(back), priors_of(study));
    EXPECT_EQ(study_to_toml(back, folder.path()), toml);
  }
}

}  // namespace
}  // namespace calibrant
