#include <cmath>

#include "host/model/priors/book.hpp"
#include "tests/host/model/sem_fixture.hpp"

namespace calibrant {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class SemData : public SemFixture {
 protected:
  // The covariance of two columns of the model's table, with divisor n - 1.
  static double covariance(const Model& model, const std::string& first, const std::string& second) {
    const std::vector<double> one = read_numbers(model.table, model.table.at(first));
    const std::vector<double> other = read_numbers(model.table, model.table.at(second));
    const double mean = moments_of(one).mean;
    double sum = 0;
    for (std::size_t row = 0; row < one.size(); ++row) sum += (one[row] - mean) * other[row];
    return sum / static_cast<double>(one.size() - 1);
  }

  Flags moments(const std::string& matrix, const std::string& means = "") const {
    Flags flags{{"sample_cov", folder_.write("cov.csv", matrix).string()}, {"sample_nobs", "40"}};
    if (!means.empty()) flags.push_back({"sample_mean", folder_.write("mean.csv", means).string()});
    return flags;
  }

  const std::string levels_ = "level: 1\ny1 ~ x1\nlevel: 2\ny1 ~ w1\n";
  const std::string matrix_ = "a,b,c\n4,1,0.5\n1,9,-2\n0.5,-2,1\n";
};

TEST_F(SemData, NumbersGroupsAsTheyAppearAndDropsRowsWithoutOne) {
  set_cell(3, "site", "NA");
  set_cell(5, "y1", "");
  const Model model = sem("y1 ~ x1", {by_site_});
  EXPECT_THAT(model.group_labels, ElementsAre("north", "east"));
  EXPECT_EQ(std::ranges::count(spec(model).row_groups, 0), 28);
  EXPECT_THAT(model.notes,
              ElementsAre(HasSubstr("missing value in column 'site'"), HasSubstr("no observed response"),
                          HasSubstr("'east' (.g2, 30 rows)")));
  const Model chosen = sem("y2 ~ x1", {{"group", "wave"}, {"group_label", "3"}, {"group_label", "1"}});
  EXPECT_EQ(spec(chosen).rows, 40);
  EXPECT_EQ(spec(chosen).row_groups.front(), 1);
  set_cell(0, "site", "North");
  EXPECT_THAT(refused("y1 ~ x1", {by_site_}),
              HasSubstr("line 2, column 'site': 'North' is a group of one row"));
}

TEST_F(SemData, KeepsRowsWithMissingCellsAndModelsIncompleteCovariates) {
  const Model complete = sem("y1 + y2 ~ x1 + x2 + x3");
  for (const auto& [row, name] : {std::pair(1, "y1"), {2, "x1"}, {3, "x2"}}) set_cell(row, name, "NA");
  const Model model = sem("y1 + y2 ~ x1 + x2 + x3", {}, {"beta = normal(5, 1)"});
  EXPECT_EQ(spec(model).rows, kRows);
  EXPECT_TRUE(std::isnan(spec(model).data[1]));
  EXPECT_THAT(model.responses, ElementsAre("y1", "y2", "x1", "x2"));
  EXPECT_EQ(reported(model), reported(complete));
  EXPECT_EQ(model.title, complete.title);
  for (const std::string name : {"x1~x3", "x2~x1", "x2~x3"})
    EXPECT_EQ(parameter(model, name).arguments.first, 0);
  EXPECT_THAT(model.notes, Contains(HasSubstr("'x1', 'x2'")));
}

TEST_F(SemData, AuxiliaryVariablesLeaveTheModelAndItsPriorsAlone) {
  const std::string syntax = two_ + "g ~ f + x1";
  const Model plain = sem(syntax, {by_site_, {"group_equal", "all"}});
  const Model model =
      sem(syntax, {by_site_, {"group_equal", "all"}, {"auxiliary", "y8"}, {"auxiliary", "y9"}});
  EXPECT_EQ(reported(model), reported(plain));
  EXPECT_EQ(model.title, plain.title);
  for (const auto& prior : priors(plain)) EXPECT_THAT(priors(model), Contains(prior));
  for (const std::string name : {"y8~y1", "y9~y6", "y9~x1", "y9~y8", "y9~1", "y9~~y9"})
    EXPECT_NE(&parameter(model, name), &parameter(model, name + ".g2"));
  EXPECT_EQ(sem(levels_, {by_id_, {"auxiliary", "y8"}, {"auxiliary", "w2"}}).title,
            sem(levels_, {by_id_}).title);
  EXPECT_THAT(refused(syntax, {{"auxiliary", "x1"}}), HasSubstr("already uses"));
}

TEST_F(SemData, OrdersCategoriesByNumberOrAsListed) {
  const auto places = [&](const std::string& cells, Flags flags = {}) {
    data_ = "u\n" + cells;
    flags.push_back({"ordered", "true"});
    return spec(sem("u | t1", flags)).data;
  };
  EXPECT_EQ(places("10\n-1\n2\n0\n-2\n1\n1.0\n"), places("6\n2\n5\n3\n1\n4\n4\n"));
  EXPECT_THAT(places("true\nFALSE\nTRUE\n"), ElementsAre(1, 0, 1));
  EXPECT_THAT(places("high\nlow\nmid\n", {{"categories", "u = c('low', 'mid', 'high')"}}),
              ElementsAre(2, 0, 1));
  EXPECT_THAT(places("4\n1\n", {{"categories", "5"}}), ElementsAre(3, 0));
  EXPECT_THAT(refusal([&] { places("high\nlow\nmid\n"); }), HasSubstr("no order of their own"));
  EXPECT_THAT(refusal([&] { places("1\n2\nn/a\n3\n"); }),
              HasSubstr("line 4, column 'u': 'n/a' is not a number"));
  EXPECT_THAT(refusal([&] { places("1\n0\n", {{"categories", "5"}}); }),
              HasSubstr("line 3, column 'u': '0' is not one"));
  EXPECT_THAT(refusal([&] { places("1\n1\n"); }), HasSubstr("fewer than two"));
}

TEST_F(SemData, CodesACovariateOfTwoWords) {
  const Model model = sem("y1 ~ site");
  EXPECT_EQ(spec(model).covariate_data.front(), 1);
  EXPECT_EQ(spec(model).covariate_data.back(), 0);
  set_cell(0, "site", "west");
  EXPECT_THAT(refused("y1 ~ site"), HasSubstr("has 3 categories"));
  EXPECT_THAT(refused("site ~ y1"), HasSubstr("is not a number"));
}

TEST_F(SemData, ChecksEachVariableAgainstItsLevel) {
  const std::vector<double> covariates = spec(sem(levels_, {by_id_})).covariate_data;
  set_cell(6, "w1", "NA");
  EXPECT_EQ(spec(sem(levels_, {by_id_})).covariate_data, covariates);
  EXPECT_THAT(sem(levels_ + "y1 ~ x1", {by_id_}).responses, ElementsAre("y1", "x1"));
  EXPECT_THAT(refused(levels_ + "y1 ~ x2", {by_id_}),
              HasSubstr("line 3, column 'x2': the value differs from that on line 2"));
  EXPECT_THAT(refused(levels_ + "level: 1\nw2 ~ y1", {by_id_}), HasSubstr("only on level 2"));
  // A label that two groups use is a cluster in each.
  EXPECT_EQ(
      spec(sem("level: 1\ny1 ~ x1\nlevel: 2\ny1 ~~ y1", {by_site_, {"cluster", "wave"}})).row_clusters.back(),
      3);
}

TEST_F(SemData, TreatsColumnsAlikeWhateverTheirNames) {
  const Model neutral = sem("y1 ~ y2 + y3\ny4 ~ y1");
  data_.replace(data_.find("y1"), 11, "alpha,rank,chain,sigma");
  const Model model = sem("alpha ~ rank + chain\nsigma ~ alpha");
  EXPECT_EQ(spec(model).data, spec(neutral).data);
  for (std::size_t index = 0; index < neutral.priors.size(); ++index)
    EXPECT_EQ(model.priors.at(index).distribution, neutral.priors[index].distribution);
}

TEST_F(SemData, MakesRowsWithExactlyTheSampleMoments) {
  const Model model = sem("c ~ a + b", moments(matrix_, "b,a,c\n20,10,30\n"));
  EXPECT_EQ(spec(model).rows, 40);
  EXPECT_NEAR(covariance(model, "b", "b"), 9, 1e-12);
  EXPECT_NEAR(covariance(model, "b", "c"), -2, 1e-12);
  EXPECT_NEAR(covariance(model, "a", "c"), 0.5, 1e-12);
  EXPECT_NEAR(moments_of(spec(model).data).mean, 30, 1e-12);
  EXPECT_THAT(refusal([&] { require_real_rows(model, "predict"); }), HasSubstr("predict needs the rows"));
  for (const auto& [matrix, means] :
       Cases{{"a,b,c\n4\n1,9\n0.5,-2,1\n", "x\n10\n20\n30\n"},
             {"\"\",\"a\",\"b\",\"c\"\n\"a\",4,,\n\"b\",1,9,\n\"c\",0.5,-2,1\n",
              "\"\",\"x\"\n\"c\",30\n\"a\",10\n\"b\",20\n"},
             {"\"a\",\"b\",\"c\"\n\"a\",4,1,0.5\n\"b\",1,9,-2\n\"c\",0.5,-2,1\n",
              "name,mean\nb,20\na,10\nc,30\n"},
             {"c,b,a,item,note\n0.5,1,4,a,ok\n1,-2,0.5,c,\n-2,9,1,b,\n", "a,b,c,note\n10,20,30,ok\n"},
             {"item;a;b;c\na;4;1;0,5\nb;;9;-2\nc;;;1\n", "a;b;c\n10;20;30\n"}}) {
    EXPECT_EQ(to_csv(sem("c ~ a + b", moments(matrix, means)).table), to_csv(model.table)) << matrix;
  }
  Flags listed = moments(matrix_);
  for (const char* mean : {"10", "20", "30"}) listed.push_back({"sample_mean", mean});
  EXPECT_EQ(to_csv(sem("c ~ a + b", listed).table), to_csv(model.table));
}

TEST_F(SemData, LeavesOutInterceptsWithoutMeansAndRefusesFaultyMoments) {
  EXPECT_EQ(reported(sem("c ~ a + b", moments(matrix_))), "c~a c~b c~~c");
  EXPECT_THAT(refused("c ~ a + 0*1", moments(matrix_)), HasSubstr("needs means"));
  EXPECT_THAT(refused("c ~ a:b", moments(matrix_)), HasSubstr("the interaction a:b needs the rows"));
  EXPECT_THAT(refused("c ~ a\nc | t1", moments(matrix_)), HasSubstr("an ordered variable needs the rows"));
  EXPECT_THAT(refused("c ~ a + b", moments(matrix_, "a,c\n1,2\n")), HasSubstr("one mean for 'b'"));
  for (const auto& [matrix, cause] : Cases{{"a,b\n1,0.5\n0.4,1\n", "line 3, column 'a': 0.4 is not the 0.5"},
                                           {"a,b\n1,2\n2,1\n", "not positive definite"},
                                           {"a,b\n1,\n,1\n", "the value is missing"},
                                           {",a,b\na,1,0\nB,0,1\n", "one row for 'b'"},
                                           {"a,b\nn/a,0\n0,1\n", "line 2, column 'a': 'n/a' is not a number"},
                                           {"a,b\n1,0\n0,1\n2,3\n", "there are 3 rows"}}) {
    EXPECT_THAT(refused("a ~ b", moments(matrix)), HasSubstr(cause));
  }
}

TEST_F(SemData, NotesACorrelationMatrix) {
  EXPECT_THAT(sem("a ~ b", moments("a,b\n1,0.5\n0.5,1\n")).notes, Contains(HasSubstr("correlation matrix")));
  EXPECT_THAT(sem("a ~ b", moments(matrix_)).notes, testing::Not(Contains(HasSubstr("correlation matrix"))));
}

TEST_F(SemData, RefusesAResponseThatOthersDetermine) {
  data_ = "a,b,total,c\n";
  for (int row = 0; row < 30; ++row) {
    for (const int cell : {row % 7, row * row % 11, (row % 7) + (row * row % 11) + 5})
      data_ += std::to_string(cell) + ",";
    data_ += row == 3 ? "NA\n" : std::to_string(row % 4) + "\n";
  }
  for (const char* syntax : {"f =~ a + b + total + c", "total ~ a + b"})
    EXPECT_THAT(refused(syntax),
                testing::ContainsRegex("columns ('(a|b|total)',? ){3}are linearly dependent"));
  EXPECT_EQ(spec(sem("c ~ a + b + total")).covariates.size(), 3);
  // The row that lacks c breaks the rule.
  set_cell(3, "total", "0");
  EXPECT_EQ(spec(sem("f =~ a + b + total + c")).responses.size(), 4);
}

TEST_F(SemData, PlansAStudyOnAUnitScale) {
  const Model model = sem("f =~ a + b + u\nf ~ x",
                          {{"rows", "3000"}, {"rows", "2000"}, {"ordered", "u"}, {"categories", "3"}});
  EXPECT_EQ(std::ranges::count(spec(model).row_groups, 1), 2000);
  EXPECT_EQ(spec(model).responses[2].categories, 3);
  EXPECT_EQ(priors(model).at("f=~b.g2"), "normal(0, 2)");
  EXPECT_NEAR(moments_of(spec(model).covariate_data).mean, 0, 4 / std::sqrt(5000));
  EXPECT_NEAR(moments_of(spec(model).covariate_data).sd, 1, 4 / std::sqrt(2 * 5000));
  EXPECT_THAT(refusal([&] { require_data(model, "fit"); }), HasSubstr("fit needs data"));
  EXPECT_EQ(spec(sem(levels_, {{"rows", "103"}, {"cluster_size", "10"}})).row_clusters.back(), 10);
  EXPECT_THAT(refused(levels_, {{"rows", "100"}}), HasSubstr("needs cluster_size"));
  EXPECT_THAT(refused(two_, {{"rows", "100"}, {"ordered", "true"}}), HasSubstr("needs categories"));
  EXPECT_THAT(refused(two_, {{"rows", "2000000000"}}), HasSubstr("limit"));
}

TEST_F(SemData, TurnsAMissingnessPlanIntoRules) {
  const std::string syntax = "f =~ y1 + y2 + y3\nf ~ x1";
  const auto rules = [&](Flags flags) {
    flags.push_back({"missingness_rate", "0.2"});
    return spec(sem(syntax, flags)).missingness;
  };
  ASSERT_EQ(rules({}).size(), 3);
  EXPECT_NEAR(rules({})[0].log_odds, std::log(0.25), 1e-8);
  const auto driven = rules({{"missingness_depends_on", "y2"}, {"missingness_strength", "2"}});
  ASSERT_EQ(driven.size(), 2);
  EXPECT_EQ(driven[1].driver_response, 1);
  std::mt19937 random(1);
  std::normal_distribution normal;
  constexpr int kDraws = 100'000;
  double share = 0;
  for (int draw = 0; draw < kDraws; ++draw)
    share += 1 / (1 + std::exp(-driven[0].log_odds - (2 * normal(random)))) / kDraws;
  EXPECT_NEAR(share, 0.2, 4 * std::sqrt(0.16 / kDraws));
  const auto dropout = rules({{"missingness_dropout", "true"}});
  ASSERT_EQ(dropout.size(), 2);
  EXPECT_TRUE(dropout[1].dropout && dropout[1].response == 2 && dropout[1].driver_response == 1);
  EXPECT_EQ(rules({{"missingness_depends_on", "x1"}})[0].driver_covariate, 0);
  EXPECT_THAT(refusal([&] { rules({{"missingness_variables", "x1"}}); }), HasSubstr("fixed covariate"));
  EXPECT_THAT(refusal([&] { rules({{"missingness_variables", "y1"}, {"missingness_depends_on", "y1"}}); }),
              HasSubstr("missing at random"));
  EXPECT_THAT(refused(syntax, {{"missingness_dropout", "true"}}), HasSubstr("needs a rate"));
}

TEST_F(SemData, FrozenStudyGivesTheSameModelOnOtherData) {
  set_cell(0, "x1", "NA");
  const Model model =
      sem(two_ + "f =~ u1 + m*y4\ng =~ m*y5\ng ~ f + x1\ny1 ~~ y2 + y3", {by_site_,
                                                                          std_lv_,
                                                                          {"ordered", "u1"},
                                                                          {"auxiliary", "y9"},
                                                                          {"group_equal", "loadings"},
                                                                          {"group_partial", "f=~y2"},
                                                                          {"missingness_rate", "0.25"},
                                                                          {"missingness_dropout", "true"}});
  // The other group comes first, the covariate is complete, and u1 lacks its categories from 3 up.
  set_cell(0, "x1", "7");
  set_cell(0, "site", "east");
  for (int row = 0; row < kRows; ++row) set_cell(row, "u1", row % 2 == 0 ? "1" : "2");
  folder_.write("d.csv", data_);
  const Model again = specify(load_study(folder_.write("frozen.toml", study_to_toml(model.frozen))));
  EXPECT_EQ(priors(again), priors(model));
  EXPECT_EQ(reported(again), reported(model));
  EXPECT_EQ(again.group_labels, model.group_labels);
  EXPECT_EQ(spec(again).missingness.at(0).log_odds, spec(model).missingness.at(0).log_odds);
  for (const PriorInForce& prior : again.priors) EXPECT_FALSE(prior.is_default) << prior.parameter;
}

}  // namespace
}  // namespace calibrant
