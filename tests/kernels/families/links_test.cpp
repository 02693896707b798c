// Links, and the two families of categories.
#include "tests/kernels/families/support.hpp"

namespace calibrant::kernels {
namespace {

constexpr std::array kLinks{LinkFunction::identity, LinkFunction::log,     LinkFunction::logit,
                            LinkFunction::probit,   LinkFunction::cloglog, LinkFunction::cauchit,
                            LinkFunction::inverse,  LinkFunction::sqrt,    LinkFunction::softplus,
                            LinkFunction::logm1};

double textbook_inverse(LinkFunction link, double x) {
  const std::array values{x,
                          exp(x),
                          1 / (1 + exp(-x)),
                          std::erfc(-x / std::numbers::sqrt2) / 2,
                          -std::expm1(-exp(x)),
                          0.5 + std::atan(x) / kPi,
                          1 / x,
                          x * x,
                          std::log1p(exp(x)),
                          1 + exp(x)};
  return values.at(static_cast<std::size_t>(link));
}

template <class Wide>
class Links : public ::testing::Test {
 protected:
  static constexpr double kTolerance = Rows<Wide>::kSingle ? 1e-4 : 1e-9;
  Rows<Wide> rows{21};
};

TYPED_TEST_SUITE(Links, EveryWide);

TYPED_TEST(Links, MatchTheirFormulas) {
  using Wide = TypeParam;
  const auto first_lane = [](Wide value) { return Rows<Wide>::sum(value) / Rows<Wide>::kLanes; };
  for (const LinkFunction link : kLinks) {
    for (const WorkingScale scale : {WorkingScale::real, WorkingScale::log, WorkingScale::logit}) {
      for (const double x : {-2.5, -0.25, 0.375, 1.75}) {
        SCOPED_TRACE(std::string(link_name(link)) + " at " + std::to_string(x));
        const auto expected = [&](double move) {
          const double value = textbook_inverse(link, x + move);
          return scale == WorkingScale::real
                     ? value
                     : std::log(scale == WorkingScale::log ? value : value / (1 - value));
        };
        const Sloped<Wide> found = apply_link(link, scale, lift<Wide>(x));
        if (std::isnan(expected(0))) {
          EXPECT_TRUE(std::isnan(first_lane(found.value)));
          continue;
        }
        EXPECT_TRUE(close(first_lane(found.value), expected(0), this->kTolerance));
        EXPECT_TRUE(close(first_lane(found.slope), difference_quotient(expected, 0x1p-12), this->kTolerance));
        EXPECT_TRUE(close(from_working_scale(link, scale, expected(0)),
                          link == LinkFunction::sqrt ? abs(x) : x, 1e-11));
        EXPECT_EQ(is_native(link, scale), static_cast<bool>(close(expected(0), x, 1e-12)));
        EXPECT_TRUE(std::isnan(first_lane(apply_link(link, scale, lift<Wide>(kNaN)).value)));
      }
    }
  }
}

TEST(LinkTails, KeepTheirDigitsAndComeBack) {
  const auto odds = [](LinkFunction link, double x) {
    return to_working_scale(link, WorkingScale::logit, x);
  };
  EXPECT_NEAR(odds(LinkFunction::probit, -700), -245000 - std::log(700 * std::sqrt(2 * kPi)) - 1.0 / 490000,
              1e-9);
  EXPECT_EQ(odds(LinkFunction::cloglog, -700), -700);
  EXPECT_EQ(odds(LinkFunction::cloglog, 700), exp(700.0));
  EXPECT_NEAR(odds(LinkFunction::cauchit, 1e200), std::log(kPi * 1e200), 1e-12);
  EXPECT_EQ(to_working_scale(LinkFunction::softplus, WorkingScale::log, -800), -800);
  for (const double x : {-700.0, -31.0, -6.0, 0.0, 6.0, 31.0, 700.0}) {
    for (const LinkFunction link : {LinkFunction::probit, LinkFunction::cloglog, LinkFunction::cauchit,
                                    LinkFunction::softplus, LinkFunction::logm1}) {
      const WorkingScale scale = gives_probability(link) ? WorkingScale::logit : WorkingScale::log;
      const Sloped<double> working = apply_link(link, scale, x);
      EXPECT_TRUE(close(from_working_scale(link, scale, working.value), x, 1e-11)) << link_name(link);
      const double quotient =
          difference_quotient([&](double move) { return apply_link(link, scale, x + move).value; }, 0x1p-10);
      EXPECT_TRUE(close(working.slope, quotient, 1e-7)) << link_name(link) << " at " << x;
    }
  }
}

TEST(LinkNames, AreFoundAgain) {
  for (const LinkFunction link : kLinks) EXPECT_EQ(find_link(link_name(link)), link);
  EXPECT_EQ(link_name(LinkFunction::cloglog), "cloglog");
  EXPECT_EQ(find_link("tan_half"), std::nullopt);
}

TYPED_TEST(Links, CumulativePass) {
  using Wide = TypeParam;
  const Rows<Wide>& data = this->rows;
  const std::array cuts{-kInfinity, -1.0, 0.25, 0.75, kInfinity};
  const auto thresholds =
      Rows<Wide>{3 * data.kLanes}.column([&](int place) { return cuts[1 + place / data.kLanes]; });
  const auto categories = data.column([](int row) { return row % 4; });
  const auto eta = [](int row) { return (row - 10) / 8.0; };
  for (const LinkFunction link :
       {LinkFunction::logit, LinkFunction::probit, LinkFunction::cloglog, LinkFunction::cauchit}) {
    auto predictor = data.column(eta);
    auto lower = data.junk();
    auto upper = data.junk();
    auto logs = data.junk();
    const Wide total =
        cumulative_pass(link, data.share(), categories.data(), thresholds.data(), 3, predictor.data(),
                        predictor.data(), lower.data(), upper.data(), logs.data());
    double expected_total = 0;
    for (int row = 0; row < data.count; ++row) {
      SCOPED_TRACE(std::string(link_name(link)) + ", row " + std::to_string(row));
      const auto expected = [&](double low, double high) {
        return std::log(textbook_inverse(link, cuts[row % 4 + 1] + high - eta(row)) -
                        textbook_inverse(link, cuts[row % 4] + low - eta(row)));
      };
      const auto slope = [&](double low, double high) {
        return difference_quotient([&](double move) { return expected(low * move, high * move); }, 0x1p-11);
      };
      expected_total += expected(0, 0);
      EXPECT_TRUE(close(logs[row], expected(0, 0), this->kTolerance));
      EXPECT_TRUE(close(lower[row], slope(1, 0), this->kTolerance));
      EXPECT_TRUE(close(upper[row], slope(0, 1), this->kTolerance));
      EXPECT_TRUE(close(predictor[row], slope(-1, -1), this->kTolerance));
    }
    EXPECT_TRUE(close(data.sum(total), expected_total, this->kTolerance));
    for (const auto* column : {&predictor, &lower, &upper, &logs})
      EXPECT_TRUE(data.is_padded_with_zeros(*column));
  }
}

TYPED_TEST(Links, CategoricalPass) {
  using Wide = TypeParam;
  const Rows<Wide>& data = this->rows;
  const auto eta = [](int row, int k) { return row == 20 ? 700.0 * k : k * (row % 7 - 2 * k) / 4.0; };
  const auto categories = data.column([](int row) { return row % 3; });
  auto both = data.column([&](int row) { return eta(row, 1); });
  const auto second = data.column([&](int row) { return eta(row, 2); });
  both.insert(both.end(), second.begin(), second.end());
  auto logs = data.junk();
  const Wide total = categorical_pass(data.share(), categories.data(), both.data(), both.data(),
                                      data.length(), 2, logs.data());
  double expected_total = 0;
  for (int row = 0; row < data.count; ++row) {
    const auto chance = [&](int k) {
      return 1 / (exp(-eta(row, k)) + exp(eta(row, 1) - eta(row, k)) + exp(eta(row, 2) - eta(row, k)));
    };
    expected_total += std::log(chance(row % 3));
    EXPECT_TRUE(close(logs[row], std::log(chance(row % 3)), this->kTolerance));
    for (int k = 1; k <= 2; ++k) {
      EXPECT_TRUE(
          close(both[(k - 1) * data.length() + row], (row % 3 == k ? 1 : 0) - chance(k), this->kTolerance));
    }
  }
  EXPECT_TRUE(close(data.sum(total), expected_total, this->kTolerance));
  both.resize(data.length());
  EXPECT_TRUE(data.is_padded_with_zeros(both) && data.is_padded_with_zeros(logs));
}

}  // namespace
}  // namespace calibrant::kernels
