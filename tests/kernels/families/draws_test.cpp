// Each simulator against its own family's distribution function, or its density where it has none.
#include <functional>

#include "tests/kernels/families/support.hpp"

namespace calibrant::kernels {
namespace {

constexpr int kDraws = 20'000;
// By the Dvoretzky-Kiefer-Wolfowitz inequality, a right simulator strays further once in a million.
const double kFarthest = sqrt(log(2e6) / (2 * kDraws));

// The greatest distance of the draws' distribution function from `below`, at a hundred of them.
double distance_from(std::vector<double> draws, const std::function<double(double)>& below) {
  if (!std::ranges::all_of(draws, [](double y) { return isfinite(y); })) return kInfinity;
  std::ranges::sort(draws);
  double distance = 0;
  for (std::size_t place = 100; place < draws.size(); place += 200) {
    const auto reached = std::ranges::upper_bound(draws, draws[place]) - draws.begin();
    const double gap = abs(static_cast<double>(reached) / kDraws - below(draws[place]));
    distance = std::isnan(gap) ? kInfinity : larger(distance, gap);
  }
  return distance;
}

double mass_below(const RowDistribution& row, double y) {
  const FamilyTraits traits = traits_of(row.family);
  if (traits.has_tails) return chance_of(row.log_odds_below(y)).yes;
  const double width = traits.discrete ? 1 : 0.01;
  const double start = traits.discrete ? y : y - width / 2;
  double mass = 0;
  for (int step = 0; step < 2000; ++step) mass += width * exp(row.log_density(start - step * width));
  return mass;
}

struct Case {
  std::string_view name;
  Point<double> at;
  double trials = 12;

  // Of draws at `drawn_at` from the distribution at `at`.
  [[nodiscard]] double distance(const Point<double>& drawn_at) const {
    std::vector<double> draws(kDraws);
    RowDistribution{family_named(name), drawn_at, trials}.draw(11, 0, 0, draws);
    return distance_from(draws, [&](double y) { return mass_below({family_named(name), at, trials}, y); });
  }
};

TEST(FamilyDraws, FollowTheirDistributionAndAWrongParameterShows) {
  for (const FamilyInfo& info : likelihood_families()) {
    if (info.traits.kind != FamilyKind::plain) continue;
    const Case ordinary{info.name, {1, 0.25, info.name == "skew_normal" ? 1.5 : -0.5}};
    EXPECT_LT(ordinary.distance(ordinary.at), kFarthest) << info.name;
    for (std::size_t k = 0; k < info.parameters.size(); ++k) {
      Point<double> wrong = ordinary.at;
      wrong[k] += k == 0 ? 0.4 : k == 1 ? -1 : 2.5;
      EXPECT_GT(ordinary.distance(wrong), kFarthest) << info.name << " " << info.parameters[k].name;
    }
  }
}

TEST(FamilyDraws, FollowTheirDistributionAtExtremes) {
  const std::vector<Case> cases{{"poisson", {3.4}},
                                {"poisson", {3.6}},
                                {"poisson", {8}},
                                {"poisson", {21}},
                                {"poisson", {40}},
                                {"poisson", {-700}},
                                {"binomial", {0.1}, 70},
                                {"binomial", {-1}, 5000},
                                {"binomial", {2}, 1e9},
                                {"binomial", {-19}, 1e9},
                                {"binomial", {19}, 1e9},
                                {"negbinomial", {3, 18}},
                                {"negbinomial", {20, -1}},
                                {"negbinomial", {5, -6}},
                                {"hurdle_poisson", {-700, -2}},
                                {"hurdle_poisson", {-1, -2}},
                                {"hurdle_poisson", {9, -2}},
                                {"hurdle_negbinomial", {-700, 1, -2}},
                                {"hurdle_negbinomial", {-3, -7, -2}},
                                {"hurdle_negbinomial", {0, 18, -2}},
                                {"beta_binomial", {0.5, -7}},
                                {"beta_binomial", {0.5, 18}},
                                {"Gamma", {0, -4}},
                                {"Gamma", {0, 18}},
                                {"Beta", {-3, -0.5}},
                                {"Beta", {1, 18}},
                                {"student", {0, 0, -2}},
                                {"student", {0, 0, 18}},
                                {"weibull", {0, -3}},
                                {"weibull", {0, 9}},
                                {"skew_normal", {0, 0, -20}}};
  for (const Case& one : cases)
    EXPECT_LT(one.distance(one.at), kFarthest) << one.name << " " << one.at[0] << " " << one.at[1];
}

TEST(FamilyDraws, HugeCountsKeepTheirSpread) {
  Random random(3, 0, 0, Purpose::data);
  std::vector<double> draws(kDraws);
  for (double& draw : draws) draw = (draw_poisson(1e20, random) - 1e20) / 1e10;
  EXPECT_LT(distance_from(draws, [](double z) { return split_normal(z).below; }), kFarthest);
}

TEST(FamilyDraws, EndForAnyParameters) {
  const std::array extremes{-kInfinity, -800.0, -700.0, -40.0, 0.0, 40.0, 700.0, 800.0, kInfinity};
  Random random(5, 0, 0, Purpose::data);
  for (const FamilyInfo& info : likelihood_families()) {
    for (std::size_t place = 0; place < 9 * 9 * 9; ++place) {
      const Point<double> at{extremes[place % 9], extremes[place / 9 % 9], extremes[place / 81]};
      const double y = draw_response(family_named(info.name), at.data(), 1e15, random);
      if (!info.traits.discrete || !isfinite(y)) continue;
      EXPECT_TRUE(info.allows(y, 1e15)) << info.name << " " << y;
    }
  }
}

TEST(FamilyDraws, Categories) {
  Random random(9, 0, 0, Purpose::data);
  std::vector<double> draws(kDraws);
  const std::array thresholds{-1.0, 0.25, 0.75, kInfinity};
  for (const LinkFunction link : likelihood_families()[family_named("cumulative")].links) {
    for (double& draw : draws) draw = draw_cumulative(link, thresholds.data(), 3, 0.5, random);
    const auto distance = [&](double predictor) {
      return distance_from(draws, [&](double y) {
        return to_working_scale(link, WorkingScale::real,
                                thresholds.at(static_cast<std::size_t>(y)) - predictor);
      });
    };
    EXPECT_LT(distance(0.5), kFarthest) << link_name(link);
    EXPECT_GT(distance(0.7), kFarthest) << link_name(link);
  }
  const std::array predictors{log(5.0), kNaN, log(4.0)};
  for (double& draw : draws) draw = draw_categorical(predictors.data(), 2, 2, random);
  EXPECT_LT(distance_from(draws, [](double y) { return y == 0 ? 0.1 : y == 1 ? 0.6 : 1; }), kFarthest);
  EXPECT_GT(distance_from(draws, [](double y) { return y == 0 ? 0.1 : y == 1 ? 0.5 : 1; }), kFarthest);
}

}  // namespace
}  // namespace calibrant::kernels
