#include "host/model/analysis/identification.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <random>

#include "host/model/model.hpp"
#include "host/support/text.hpp"
#include "tests/host/scratch_folder.hpp"

namespace calibrant {
namespace {

using Texts = std::vector<std::string>;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

template <class... Names>
auto set_of(int directions, Names... names) {
  return testing::FieldsAre(UnorderedElementsAre(names...), directions);
}

std::string numbered(const std::string& stem, int first, int last) {
  std::string sum = stem + std::to_string(first);
  while (first++ < last) sum += " + " + stem + std::to_string(first);
  return sum;
}

class Identifying : public testing::Test {
 protected:
  Identification check(const std::string& sem, std::vector<StudyFlag> flags = {}, const Texts& priors = {}) {
    flags.push_back({"sem", sem});
    flags.push_back(data_.empty() ? StudyFlag{"rows", "200"} : StudyFlag{"data", data_});
    return check_identification(build_model(load_study({}, flags, priors)).sem.value());
  }
  std::vector<Indeterminacy> faults(const std::string& sem, std::vector<StudyFlag> flags = {}) {
    Identification found = check(sem, std::move(flags));
    EXPECT_EQ(found.status, found.indeterminacies.empty() ? Identified::by_data : Identified::no);
    return std::move(found.indeterminacies);
  }

  // `change` may alter each row of standard normals; NaN is a missing cell.
  void use_data(const std::function<void(int, std::map<std::string, double>&)>& change) {
    std::mt19937_64 random(1);
    std::string csv = "g,x1,x2,y1,y2,y3,y4\n";
    for (int row = 0; row < 120; ++row) {
      std::map<std::string, double> cells{{"g", row % 2}};
      for (const char* name : {"x1", "x2", "y1", "y2", "y3", "y4"})
        cells[name] = std::normal_distribution<>()(random);
      change(row, cells);
      for (const auto& [name, cell] : cells) csv += (std::isnan(cell) ? "NA" : number_text(cell)) + ",";
      csv.back() = '\n';
    }
    data_ = folder_.write("d.csv", csv).string();
  }

 private:
  ScratchFolder folder_;
  std::string data_;
};

TEST_F(Identifying, RaisesNoAlarmOnIdentifiedModels) {
  for (const std::string& sem : Texts{
           "f =~ y1 + y2 + y3",
           "f =~ y1 + y2; g =~ y3 + y4",
           "f =~ 1*y1 + 1*y2",
           "f =~ y1; g =~ y2 + y3 + y4; g ~ f",
           "f =~ y1 + y2 + y3; g =~ y4 + y5 + y6; h =~ y7 + y8 + y9; top =~ f + g + h",
           "y1 ~ y2 + x1; y2 ~ y1 + x2; y1 ~~ y2",
           "m ~ a*x; y ~ b*m + x; ab := a*b",
           "f =~ y1 + a*y2 + a*y3; f ~ 1; y1 ~ 0*1",
           "f =~ NA*y1 + a*y1 + b*y2 + c*y3; a + b + c == 3",
           "f =~ y1 + y2 + y3; g =~ y4 + y5 + y6; y ~ f + g + f:g + f:f",
           "f =~ y1 + y2 + y3; y ~ f + x + f:x",
           "f =~ y1; y1 ~~ 3e9*y1; y2 ~ f",
       }) {
    EXPECT_THAT(faults(sem), IsEmpty()) << sem;
  }
  EXPECT_THAT(
      faults("g =~ " + numbered("y", 1, 9) + "; a =~ y1 + y2 + y3; b =~ y4 + y5 + y6; c =~ y7 + y8 + y9",
             {{"orthogonal", "true"}, {"std_lv", "true"}}),
      IsEmpty());
  for (const char* categories : {"2", "5"})
    EXPECT_THAT(faults("f =~ u1 + u2 + u3; f ~ x", {{"ordered", "true"}, {"categories", categories}}),
                IsEmpty());
}

TEST_F(Identifying, RaisesNoAlarmOnBadlyScaledOrLongModels) {
  EXPECT_THAT(faults("i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 2001*t1 + 2002*t2 + 2003*t3 + 2004*t4",
                     {{"growth", "true"}}),
              IsEmpty());
  EXPECT_THAT(faults("i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4 + 1*t5; s =~ 0*t1 + 90*t2 + 180*t3 + 360*t4 + 720*t5;"
                     "q =~ 0*t1 + 8100*t2 + 32400*t3 + 129600*t4 + 518400*t5",
                     {{"growth", "true"}}),
              IsEmpty());
  std::string chain;
  std::string factors;
  for (int step = 2; step <= 25; ++step)
    chain += "y" + std::to_string(step) + " ~ " + numbered("y", 1, step - 1) + "\n";
  for (int factor = 0; factor < 10; ++factor)
    factors += "f" + std::to_string(factor) + " =~ " + numbered("y", 6 * factor + 1, 6 * factor + 6) + "\n";
  EXPECT_THAT(faults(chain), IsEmpty());
  EXPECT_THAT(faults(factors), IsEmpty());
  use_data([](int, auto& cells) {
    cells["x1"] = 1e9 + 1e6 * cells["x1"];
    cells["x2"] *= 1e-7;
  });
  EXPECT_THAT(faults("f =~ y1 + y2 + y3; f ~ x1 + x2; y4 ~ f + f:x1"), IsEmpty());
}

TEST_F(Identifying, FindsEachFactorWithNoUnit) {
  EXPECT_THAT(
      faults("f =~ NA*y1 + y2 + y3; g =~ NA*y4 + y5 + y6; h =~ y7 + y8 + y9", {{"orthogonal", "true"}}),
      ElementsAre(set_of(1, "f=~y1", "f=~y2", "f=~y3", "f~~f"),
                  set_of(1, "g=~y4", "g=~y5", "g=~y6", "g~~g")));
}

TEST_F(Identifying, FindsALoneFactorWithTwoIndicators) {
  EXPECT_THAT(faults("f =~ y1 + y2"), ElementsAre(set_of(1, "f=~y2", "f~~f", "y1~~y1", "y2~~y2")));
}

TEST_F(Identifying, FindsAFeedbackLoopWithNoInstruments) {
  EXPECT_THAT(faults("y1 ~ y2; y2 ~ y1"),
              ElementsAre(set_of(1, "y1~y2", "y2~y1", "y1~~y1", "y2~~y2", "y1~1", "y2~1")));
}

TEST_F(Identifying, FindsAnOrdinalItemWithAFreeResidualVariance) {
  EXPECT_THAT(faults("f =~ u1 + u2 + u3; u3 ~~ NA*u3", {{"ordered", "true"}, {"categories", "3"}}),
              ElementsAre(set_of(1, "f=~u3", "u3~~u3", "u3|t1", "u3|t2")));
}

TEST_F(Identifying, FindsAFreeLatentMeanBesideFreeIntercepts) {
  EXPECT_THAT(faults("f =~ y1 + y2 + y3; f ~ 1"), ElementsAre(set_of(1, "f~1", "y1~1", "y2~1", "y3~1")));
}

TEST_F(Identifying, FollowsAFactorsUnitIntoItsProducts) {
  EXPECT_THAT(faults("f =~ NA*y1 + y2 + y3; y ~ f + x + f:x"),
              ElementsAre(set_of(1, "f=~y1", "f=~y2", "f=~y3", "f~~f", "y~f", "y~f:x")));
}

TEST_F(Identifying, FindsACovarianceOfVariablesThatNoRowHasBothOf) {
  use_data([](int row, auto& cells) { cells[row % 2 == 0 ? "y1" : "y2"] = kernels::kNaN; });
  EXPECT_THAT(faults("y1 ~~ y2 + y3; y2 ~~ y3"), ElementsAre(set_of(1, "y1~~y2")));
  EXPECT_THAT(faults("f =~ y1 + y2 + y3 + y4"), IsEmpty());
  EXPECT_THAT(faults("y1 ~ g; y3 ~ g; y1 ~~ 0*y3"), ElementsAre(set_of(1, "y1~g", "y1~1")));
}

TEST_F(Identifying, FindsCovariatesThatAreCollinearOrConstantInAGroup) {
  use_data([](int row, auto& cells) { cells["x2"] = row % 2 == 0 ? 0.1 * cells["x1"] : cells["x2"]; });
  EXPECT_THAT(faults("y1 ~ x1 + x2"), IsEmpty());
  EXPECT_THAT(faults("y1 ~ x1 + x2", {{"group", "g"}}), ElementsAre(set_of(1, "y1~x1", "y1~x2")));
  use_data([](int row, auto& cells) { cells["x2"] = row % 2 == 0 ? cells["x2"] : 0.3; });
  EXPECT_THAT(faults("y1 ~ x1 + x2", {{"group", "g"}}), ElementsAre(set_of(1, "y1~x2.g2", "y1~1.g2")));
  EXPECT_THAT(faults("y1 ~ x1 + x2", {{"group", "g"}, {"group_equal", "regressions"}}), IsEmpty());
}

TEST_F(Identifying, LearnsOnlyTheBetweenPartFromDifferentRowsOfACluster) {
  const std::string sem = "level: 1\n f =~ y1 + y2 + y3 + y4\nlevel: 2\n b =~ y1 + y2 + y3";
  use_data([](int row, auto& cells) { cells["g"] = row - row % 4; });
  EXPECT_THAT(faults(sem, {{"cluster", "g"}}), IsEmpty());
  use_data([](int row, auto& cells) {
    cells["g"] = row - row % 4;
    cells[row % 4 < 2 ? "y1" : "y2"] = kernels::kNaN;
  });
  EXPECT_THAT(faults("level: 1\n y1 ~~ y2\nlevel: 2\n y1 ~~ y2", {{"cluster", "g"}}),
              ElementsAre(set_of(1, "y1~~y2")));
}

TEST_F(Identifying, CreditsSmallVariancePriorsWithWhatTheyIdentifyAndNoMore) {
  const auto crossed = [](const std::string& prior) {
    const std::string small = " + prior(\"" + prior + "\")*";
    return "f =~ y1 + y2 + y3" + small + "y4" + small + "y5" + small + "y6; g =~ y4 + y5 + y6" + small +
           "y1" + small + "y2" + small + "y3";
  };
  EXPECT_EQ(check(crossed("normal(0, 0.1)")).status, Identified::by_small_priors);
  EXPECT_EQ(check(crossed("normal(0, 1)")).status, Identified::no);
  EXPECT_THAT(faults(crossed("normal(0, 0.1)") + "; f ~ 1"),
              ElementsAre(set_of(1, "f~1", "y1~1", "y2~1", "y3~1")));
  const std::string correlated = "f =~ y1 + y2 + y3; y1 ~~ y2 + y3; y2 ~~ y3";
  EXPECT_EQ(check(correlated, {}, {"rho = beta(50, 50)"}).status, Identified::by_small_priors);
  EXPECT_EQ(check(correlated).status, Identified::no);
}

}  // namespace
}  // namespace calibrant
