#include "host/model/analysis/predictions.hpp"

#include <functional>
#include <map>
#include <numbers>

#include "host/diagnostics/summary.hpp"
#include "host/model/analysis/noise.hpp"
#include "tests/host/analysis/known_model.hpp"

namespace calibrant {
namespace {

using kernels::kInfinity;
using kernels::kNaN;

constexpr double kErrors = 4.5;  // standard errors that a seeded check may be off by

Predictions predict_at(const KnownModel& model, int draws, int imputations = 0) {
  return predict(model.spec, model.repeated(draws), {.threads = 1, .imputations = imputations});
}

void expect_means(std::span<const Prediction> found, const std::vector<double>& expected, double tolerance) {
  for (std::size_t place = 0; place < expected.size(); ++place)
    EXPECT_NEAR(found[place].mean, expected[place], tolerance);
}

double normal_below(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }
double bell(double z) { return std::exp(-0.5 * z * z); }

// The mean and SD of a density on [-8, 8] that need not be normalised.
std::pair<double, double> integrate(const std::function<double(double)>& density) {
  std::array<double, 3> sums{};
  for (int step = -4000; step <= 4000; ++step) {
    for (int power = 0; power < 3; ++power)
      sums[power] += density(step / 500.0) * std::pow(step / 500.0, power);
  }
  return {sums[1] / sums[0], std::sqrt(sums[2] / sums[0] - std::pow(sums[1] / sums[0], 2))};
}

// Rows with the same data are independent runs, so their spread gives the Monte Carlo error.
void expect_rows_average(std::span<const Prediction> rows, double mean, double sd) {
  Moments means;
  Moments squares;
  for (const Prediction& row : rows) {
    means.add(row.mean);
    squares.add(row.sd * row.sd + std::pow(row.mean - mean, 2));
  }
  EXPECT_NEAR(means.mean(), mean, kErrors * means.sd() / std::sqrt(rows.size()));
  EXPECT_NEAR(squares.mean(), sd * sd, kErrors * squares.sd() / std::sqrt(rows.size()) + sd * sd / 400);
}

TEST(Predictions, MatchTheClosedFormAndAddTheParametersUncertainty) {
  KnownModel model(1, "a b", "f", "", "", "f=~a 1 f=~b 2 f~~f 1 a~~a 1 b~~b 0.5 a~1 0");
  model.spec.data = {3, kNaN};
  constexpr int kDraws = 4000;
  Dense draws = model.repeated(kDraws);
  const Prediction score = predict(model.spec, draws, {}).scores.at(0);
  EXPECT_NEAR(score.mean, 1.5, 1e-12);
  EXPECT_NEAR(score.sd, std::sqrt(0.5), 1e-12);
  EXPECT_NEAR(score.q95, 1.5 + 1.645 * score.sd, kErrors * 2.11 * score.sd / std::sqrt(kDraws));

  for (int draw = 0; draw < kDraws; draw += 2) draws(draw, model.cell("a~1")) = 2;
  const Prediction cell = predict(model.spec, draws, {}).missing.at(0);
  EXPECT_NEAR(cell.mean, 2, 1e-12);
  EXPECT_NEAR(cell.sd, std::sqrt(4 * 0.5 + 0.5 + 1), 1e-3);
}

TEST(Predictions, AgreeWithLavPredictWithGapsAndAZeroVariance) {
  KnownModel model = feedback_model();
  model.datum("y1", 1) = model.datum("y3", 2) = kNaN;
  const Predictions found = predict_at(model, 20);
  expect_means(found.scores, {0.494471404, 2.318594854, 2.809001592, 0.563174797, 1.263460263, -0.785367107},
               1e-8);
  EXPECT_NEAR(found.scores[1].sd, 0, 1e-7);
  EXPECT_NEAR(found.missing.at(1).q05, found.scores[5].q05, 1e-7);  // y3 is g
}

TEST(Predictions, AgreeWithLavPredictOnBothLevels) {
  constexpr int kDraws = 2000;
  const Predictions found = predict_at(two_level_model(), kDraws);
  expect_means(
      found.cluster_scores,
      {0.9668973037, 0.2701015285, -0.1131048849, -0.0658357959, -0.6398724010, 0.4329403232, 0.7627534766},
      1e-8);
  expect_means(found.scores, {0.841628731, 0.390969045, 0.544210589},
               kErrors * found.scores[0].sd / std::sqrt(kDraws));
}

TEST(Predictions, OfBinaryItemsMatchQuadratureWhileTheParametersJump) {
  KnownModel model(100, "a b c", "f", "", "",
                   "f=~a 2 f=~b 3 f=~c 1 f~~f 1 a~~a 1 b~~b 1 c~~c 1 a|t1 0.5 b|t1 -1 c|t1 0");
  std::ranges::fill(model.spec.data, 1);
  Dense draws = model.repeated(400);
  for (int draw = 0; draw < draws.rows(); draw += 2) draws(draw, model.cell("a|t1")) = 1.5;
  const auto given = [](double threshold) {
    return integrate([=](double f) {
      return bell(f) * normal_below(2 * f - threshold) * normal_below(3 * f + 1) * normal_below(f);
    });
  };
  const auto [low_mean, low_sd] = given(0.5);
  const auto [high_mean, high_sd] = given(1.5);
  expect_rows_average(
      predict(model.spec, draws, {.threads = 1}).scores, (low_mean + high_mean) / 2,
      std::sqrt((low_sd * low_sd + high_sd * high_sd) / 2 + std::pow((high_mean - low_mean) / 2, 2)));
}

TEST(Predictions, OfASquaredFactorVisitBothRoots) {
  KnownModel model(100, "a y", "f", "", "f:f", "f=~a 0.5 y~f:f 1 f~~f 1 a~~a 1 y~~y 0.1");
  for (int row = 0; row < 100; ++row)
    std::tie(model.datum("a", row), model.datum("y", row)) = std::pair(0.6, 2.0);
  const auto [mean, sd] =
      integrate([](double f) { return bell(f) * bell(0.6 - 0.5 * f) * bell((2 - f * f) / std::sqrt(0.1)); });
  const std::vector<Prediction> scores = predict_at(model, 400).scores;
  expect_rows_average(scores, mean, sd);
  for (const Prediction& score : scores) EXPECT_LT(score.q05 * score.q95, 0);
}

// Simulates the data, hides some cells, and checks where the truth falls among what is predicted for it.
class Coverage {
 public:
  explicit Coverage(KnownModel model) : model_(std::move(model)) {
    SemSpec& spec = model_.spec;
    std::mt19937_64 random(1);
    for (int row = 0; row < spec.rows; ++row) {
      std::vector<double>& truth = rows_.emplace_back(model_.draw_part(row, 0, random));
      if (spec.levels() == 2 && spec.row_clusters[row] == std::ssize(clusters_))
        clusters_.push_back(model_.draw_part(row, 1, random));
      for (int response = 0; response < spec.first_factor(); ++response) {
        truth[response] = model_.as_observed(
            row, response, truth[response] + (clusters_.empty() ? 0 : clusters_.back()[response]));
        spec.data[response * spec.rows + row] = random() % 5 == 0 ? kNaN : truth[response];
      }
    }
  }

  void check() const {
    const Predictions found = predict_at(model_, kDraws, 1);
    ASSERT_EQ(std::ssize(found.missing),
              std::ranges::count_if(model_.spec.data, [](double cell) { return std::isnan(cell); }));
    check(found.scores, rows_);
    check(found.missing, rows_);
    check(found.cluster_scores, clusters_);
  }

 private:
  static constexpr int kDraws = 200;

  // Each of these has mean zero if the truth is one more draw.
  static std::map<std::string, double> discrepancies(const Prediction& found, double truth) {
    const double error = truth - found.mean;
    std::map<std::string, double> all{
        {"bias", error}, {"shrinkage", error * found.mean}, {"width", error * error - found.sd * found.sd}};
    if (found.shares.empty()) {
      all["coverage"] =
          static_cast<double>(truth > found.q05 && truth < found.q95) - 0.9 * (kDraws - 1) / (kDraws + 1);
    } else {
      all["share"] = static_cast<double>(truth == 0) - found.shares[0];
    }
    if (!found.imputations.empty())
      all["imputation"] = std::pow(found.imputations[0] - found.mean, 2) - error * error;
    return all;
  }

  static void check(std::span<const Prediction> predictions, const std::vector<std::vector<double>>& truths) {
    std::map<std::pair<int, std::string>, std::pair<Moments, int>> tallies;
    for (const Prediction& found : predictions) {
      const double truth = truths[found.unit][found.variable];
      if (found.shares.empty() && found.sd < 1e-6) {
        EXPECT_NEAR(found.mean, truth, 1e-6);
        continue;
      }
      for (const auto& [name, discrepancy] : discrepancies(found, truth)) {
        auto& [moments, count] = tallies[{found.variable, name}];
        moments.add(discrepancy);
        ++count;
      }
    }
    EXPECT_EQ(tallies.empty(), truths.empty());
    for (const auto& [key, tally] : tallies)
      EXPECT_NEAR(tally.first.mean(), 0, kErrors * tally.first.sd() / std::sqrt(tally.second))
          << key.first << " " << key.second;
  }

  KnownModel model_;
  std::vector<std::vector<double>> rows_;
  std::vector<std::vector<double>> clusters_;
};

TEST(Predictions, CoverTheTruthInTwoGroupsWithOrdinalItemsAndACovariate) {
  KnownModel model(
      2000, "a b y", "f", "x", "",
      "f=~a 1 f=~b 2 f=~y 0.7 f~x 0.5 f~~f 1 a~~a 1 b~~b 1 y~~y 0.5 y~1 3 a|t1 -1 a|t2 0.2 b|t1 1 "
      "f=~a.g2 1 f=~b.g2 -1 f=~y.g2 0.7 f~1.g2 -1 f~~f.g2 2 a~~a.g2 2 b~~b.g2 1 y~~y.g2 0.2 a|t1.g2 0 "
      "a|t2.g2 1 b|t1.g2 0");
  model.spec.groups = 2;
  for (int row = 0; row < model.spec.rows; ++row) model.spec.row_groups.push_back(row % 2);
  Coverage(model).check();
}

TEST(Predictions, CoverTheTruthWithProducts) {
  Coverage({2000, "a b c u y", "f g h", "x", "f:g g:x",
            "f=~a 1 f=~u 1.5 g=~b 1 g=~c 0.8 h=~y 1 g~f 0.4 f~1 0.5 h~f 0.3 h~f:g 0.7 h~g:x -0.4 f~~f 1 g~~g "
            "0.8 h~~h 0.3 "
            "a~~a 0.6 b~~b 0.5 c~~c 0.7 u~~u 1 y~~y 0.2 u|t1 0.4"})
      .check();
}

TEST(Predictions, CoverTheTruthWhereAResponseIsMultiplied) {
  Coverage({1500, "a b y", "g", "", "a:g", "g=~b 1 g~a 0.3 y~a:g 0.8 a~1 1 g~~g 1 a~~a 2 b~~b 0.5 y~~y 0.4"})
      .check();
}

TEST(Predictions, CoverTheTruthOnTwoLevelsWithResponsesOfOnlyOne) {
  KnownModel model(2400, "a b w z", "fw fb", "x", "",
                   "fw=~a 1 fw=~b 0.8 fw=~w 1.2 fw~x 0.4 fw~~fw 1 a~~a 0.5 b~~b 0.6 w~~w 0.7 w~1 2 "
                   "fb=~a.l2 1 fb=~b.l2 -0.7 fb=~z.l2 0.9 fb~~fb.l2 0.8 a~~a.l2 0.2 b~~b.l2 0 z~~z.l2 0.4 "
                   "a~1.l2 -1 z~1.l2 5");
  for (int cluster = 0; std::ssize(model.spec.row_clusters) < model.spec.rows; ++cluster)
    model.spec.row_clusters.insert(model.spec.row_clusters.end(), 1 + cluster % 3, cluster);
  Coverage(model).check();
}

TEST(Predictions, DependOnTheSeedButNotOnTheThreads) {
  KnownModel model(700, "a b", "f", "", "", "f=~a 1 f=~b 1 f~~f 1 a~~a 1 b~~b 1");
  const auto medians = [&](std::uint64_t seed, int threads) {
    std::vector<double> all;
    std::ranges::transform(predict(model.spec, model.repeated(20), {.seed = seed, .threads = threads}).scores,
                           std::back_inserter(all), &Prediction::q50);
    return all;
  };
  EXPECT_EQ(medians(1, 1), medians(1, 3));
  EXPECT_NE(medians(1, 1), medians(2, 1));
}

TEST(Noise, CutNormalsHaveTheirMeanInEveryKindOfRange) {
  Noise noise(1, 0);
  constexpr int kDraws = 20'000;
  for (const auto& [low, high] : {std::pair(-kInfinity, kInfinity),
                                  {-0.5, 1.0},
                                  {-0.2, 3.0},
                                  {0.5, 1.5},
                                  {1.0, 2.5},
                                  {0.0, kInfinity},
                                  {-kInfinity, -9.0},
                                  {-6.1, -6.0}}) {
    Moments moments;
    for (int draw = 0; draw < kDraws; ++draw) moments.add(noise.normal_between(low, high));
    const double mean =
        (bell(low) - bell(high)) / std::sqrt(2 * std::numbers::pi) / (normal_below(high) - normal_below(low));
    EXPECT_NEAR(moments.mean(), mean, kErrors * moments.sd() / std::sqrt(kDraws)) << low << " " << high;
  }
}

}  // namespace
}  // namespace calibrant
