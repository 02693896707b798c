#include <set>

#include "host/model/priors/book.hpp"
#include "tests/host/model/regression_fixture.hpp"

namespace calibrant {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr const char* kTrial = R"toml(rows = 480
formula = "y | trials(n) ~ arm * time + ses + age + side + (time | school / pupil)"
family = "binomial"
[design]
school = "groups(10)"
pupil = "groups(12, within = school)"
time = "sequence(0:3, within = pupil)"
arm = "sample(c('drug', 'none'), prob = c(3, 1), per = pupil, within = school)"
ses = "normal(0, 1, per = school)"
age = "uniform(20, 60)"
side = ["left", "right"]
n = 20
)toml";

class RegressionPlan : public RegressionFixture {
 protected:
  Model plan(const std::string& text, const std::vector<StudyFlag>& flags = {}) const {
    return specified(load_study(folder_.write("s.toml", text), flags));
  }

  // The number of rows for each combination of the columns' cells.
  static std::map<std::string, int> counts(const Model& model, const Texts& names) {
    std::map<std::string, int> all;
    for (std::size_t row = 0; row < model.table.rows(); ++row) {
      std::string key;
      for (const std::string& name : names)
        key.append(key.empty() ? "" : " ").append(model.table.at(name)[row]);
      ++all[key];
    }
    return all;
  }
};

TEST_F(RegressionPlan, NestsBalancesAndRepeats) {
  const Model model = plan(kTrial);
  EXPECT_EQ(model.origin, RowOrigin::plan);
  EXPECT_EQ(counts(model, {"pupil"}).size(), 120);
  EXPECT_EQ(counts(model, {"school", "pupil", "arm", "ses"}).size(), 120);
  EXPECT_EQ(counts(model, {"ses"}).size(), 10);
  EXPECT_THAT(counts(model, {"pupil", "time"}), Each(Pair(testing::_, 1)));
  EXPECT_THAT(counts(model, {"side"}), ElementsAre(Pair("left", 240), Pair("right", 240)));
  for (const auto& [key, count] : counts(model, {"arm", "school"}))
    EXPECT_EQ(count, key.starts_with("drug") ? 36 : 12);
  const MeanAndSd age = moments_of(read_numbers(model.table, model.table.at("age")));
  EXPECT_NEAR(age.mean, 40, 4 * 11.55 / std::sqrt(480.0));
  EXPECT_THAT(spec_of(model).responses[0].trials, Each(20));
}

TEST_F(RegressionPlan, IsTheSameFromItsFrozenStudyAndBesideOtherColumns) {
  const Model model = plan(kTrial);
  EXPECT_EQ(to_csv(plan(study_to_toml(model.frozen)).table), to_csv(model.table));
  const Model changed = plan(kTrial, {{"design", "ses = gamma(2, 2, per = school)"}});
  EXPECT_EQ(changed.table.at("age"), model.table.at("age"));
  EXPECT_NE(changed.table.at("ses"), model.table.at("ses"));
  EXPECT_EQ(plan(kTrial, {{"rows", "960"}}).table.rows(), 960);
}

TEST_F(RegressionPlan, HasUnitScalesAndHidesCells) {
  const Model model = plan("rows = 50\nformula = ['y ~ mi(m)', 'm | mi() ~ x']\ndesign.m = 'missing(0.2)'");
  EXPECT_EQ(spec_of(model).responses[1].imputed_names.size(), 10);
  EXPECT_EQ(priors(model).at("bsp_y_mim"), "normal(0, 2.5)");
  EXPECT_THAT(model.notes, testing::Contains(HasSubstr("'x' is not in the design, so it is normal(0, 1)")));
  EXPECT_EQ(spec_of(plan("rows = 9\nformula = 'y ~ 1'\nfamily = 'cumulative'\ncategories = 4"))
                .responses[0]
                .thresholds.size(),
            3);
}

TEST_F(RegressionPlan, RefusesWithTheCause) {
  for (const auto& [text, cause] : Cases{
           {"formula = 'y ~ (1 | g)'", "'g' needs a line under [design]"},
           {"formula = 'y ~ age'\ndesign.aeg = 1", "does not use 'aeg'. Did you mean 'age'"},
           {"formula = 'y ~ x'\ndesign.y = 'normal(0, 1)'", "'y' is simulated"},
           {"formula = 'y ~ x'\ndesign.x = 'rnorm(1)'", "line 3, column 13: 'rnorm(1)' is not a recipe"},
           {"formula = 'y ~ x'\ndesign.x = 'normal(0, 1, per = x)'", "depends on itself"},
           {"formula = 'y ~ x'\ndesign.x = 'normal(0, 1, per = g)'", "'g' is not in the design"},
           {"formula = 'y ~ (1 | g)'\ndesign.g = 'groups(13)'", "13 groups cannot be made of 12"},
           {"formula = 'y ~ x'\ndesign.x = 'sample(1:3, prob = c(1, 2))'", "for each value"},
           {"formula = 'y ~ x'\ndesign.x = 'missing(0.1)'", "under mi()"},
           {"formula = ['y ~ m', 'm ~ x']", "only under mi()"},
           {"formula = 'y ~ 1'\nfamily = 'categorical'", "needs its categories"},
           {"formula = 'y | trunc(ub = 0) ~ 1'\nfamily = 'Gamma'", "within the bounds"},
       }) {
    EXPECT_THAT(refusal([&] { plan("rows = 12\n" + text); }), HasSubstr(cause));
  }
}

TEST_F(RegressionPlan, SurvivesMutatedDesigns) {
  const std::string text = kTrial;
  const std::size_t start = text.find("school = ");
  expect_survives_mutation(text.substr(start), 300,
                           [&](const std::string& lines) { plan(text.substr(0, start) + lines); });
}

}  // namespace
}  // namespace calibrant
