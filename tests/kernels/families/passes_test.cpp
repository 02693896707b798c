// The passes, for scalars and packs, against one row at a time in double precision.
#include <functional>

#include "tests/kernels/families/support.hpp"

namespace calibrant::kernels {
namespace {

constexpr int kRows = 37;
constexpr double kStep = 0x1p-14;

// Ordinary rows of one family. Bit k of `varying` says whether parameter k differs between them.
struct Sample {
  int family;
  unsigned varying;

  [[nodiscard]] bool varies(int k) const { return (varying >> k & 1U) != 0; }
  [[nodiscard]] Point<double> at(int row) const {
    Point<double> values{0.75, 0.25, 0.5};
    for (int k = 0; k < kMostFamilyParameters; ++k)
      values[k] += varies(k) ? ((row * (k + 3)) % 11 - 5) / 8.0 : 0;
    return values;
  }
  [[nodiscard]] static double trials(int row) { return 3 + row; }
  [[nodiscard]] double y(int row, int substream = 0) const {
    double value = 0;
    RowDistribution{family, at(row), trials(row)}.draw(7, row, substream, {&value, 1});
    return value;
  }
};

using RowFunction = std::function<double(int row, const RowDistribution&)>;

template <class Wide>
class Passes : public ::testing::Test {
 protected:
  using Column = Rows<Wide>::Column;
  static constexpr double kTolerance = Rows<Wide>::kSingle ? 2e-3 : 1e-8;

  // Slopes replace the values that they belong to.
  Arguments<Wide> arguments_for(const Sample& sample) {
    Arguments<Wide> arguments;
    for (int k = 0; k < parameter_count_of(sample.family); ++k) {
      slopes[k] = sample.varies(k) ? rows.column([&](int row) { return sample.at(row)[k]; }) : rows.junk();
      arguments[k] = {sample.varies(k) ? slopes[k].data() : nullptr, lift<Wide>(sample.at(0)[k]),
                      slopes[k].data()};
    }
    logs = rows.junk();
    return arguments;
  }

  // Returns the expected totals.
  Graded<double> expect_rows(const Sample& sample, const RowFunction& function) {
    Graded<double> totals{};
    for (int row = 0; row < kRows; ++row) {
      const auto moved = [&](int k, double move) {
        Point<double> at = sample.at(row);
        at[k] += move;
        return function(row, {sample.family, at, Sample::trials(row)});
      };
      const double value = moved(0, 0);
      totals.value += value;
      EXPECT_TRUE(close(logs[row], value, kTolerance)) << "row " << row;
      for (int k = 0; k < parameter_count_of(sample.family); ++k) {
        const double slope =
            isfinite(value) ? difference_quotient([&](double move) { return moved(k, move); }, kStep) : 0;
        totals.slopes[k] += slope;
        EXPECT_TRUE(close(slopes[k][row], slope, 10 * kTolerance)) << "row " << row << ", parameter " << k;
      }
    }
    EXPECT_TRUE(rows.is_padded_with_zeros(logs));
    for (int k = 0; k < parameter_count_of(sample.family); ++k)
      EXPECT_TRUE(rows.is_padded_with_zeros(slopes[k]));
    return totals;
  }

  template <class Check>
  void for_samples(bool with_tails, Check check) {
    for (const FamilyInfo& info : likelihood_families()) {
      if (info.traits.kind != FamilyKind::plain || (with_tails && !info.traits.has_tails)) continue;
      for (const unsigned varying : {0U, 1U, 3U, 4U, 7U}) {
        SCOPED_TRACE(std::string(info.name) + ", varying " + std::to_string(varying));
        check(Sample{family_named(info.name), varying});
      }
    }
  }

  Rows<Wide> rows{kRows};
  std::array<Column, kMostFamilyParameters> slopes;
  Column logs;
};

TYPED_TEST_SUITE(Passes, EveryWide);

TYPED_TEST(Passes, Density) {
  using Wide = TypeParam;
  this->for_samples(false, [&](const Sample& sample) {
    const auto working = [&](int row) {
      return working_response(sample.family, sample.y(row), Sample::trials(row));
    };
    const auto first = this->rows.column([&](int row) { return working(row).first; });
    const auto second = this->rows.column([&](int row) { return working(row).second; });
    const Working<const ScalarOf<Wide>*> response{first.data(),
                                                  uses_second(sample.family) ? second.data() : nullptr};
    Arguments<Wide> arguments = this->arguments_for(sample);
    density_pass(sample.family, this->rows.share(), response, arguments, this->logs.data());
    const Graded<double> expected = this->expect_rows(sample, [&](int row, const RowDistribution& of) {
      return of.log_density(sample.y(row)) - log_constant(sample.family, sample.y(row), of.trials);
    });

    arguments = this->arguments_for(sample);
    for (Argument<Wide>& argument : arguments) argument.slopes = nullptr;
    Graded<double> found{};
    for (int member = 0; member < 4; ++member) {
      const Totals<Wide> totals =
          density_pass(sample.family, this->rows.share(member, 4), response, arguments, nullptr);
      found.value += Rows<Wide>::sum(totals.log_density);
      for (int k = 0; k < kMostFamilyParameters; ++k) found.slopes[k] += Rows<Wide>::sum(totals.slopes[k]);
    }
    EXPECT_TRUE(close(found.value, expected.value, this->kTolerance));
    for (int k = 0; k < kMostFamilyParameters; ++k)
      EXPECT_TRUE(close(found.slopes[k], expected.slopes[k], 10 * this->kTolerance));
  });
}

TYPED_TEST(Passes, MassAndOdds) {
  this->for_samples(true, [&](const Sample& sample) {
    // Bounded on both sides, one or neither, and below the support.
    const bool discrete = traits_of(sample.family).discrete;
    const auto upper = [&](int row) { return row % 5 < 2 ? kInfinity : sample.y(row) + 0.5; };
    const auto lower = [&](int row) {
      if (row % 5 == 1 || row % 5 == 2) return -kInfinity;
      return row % 5 == 3 ? smaller(-3.0, upper(row) - 1) : sample.y(row) - (discrete ? 1.5 : 0);
    };
    const auto lowers = this->rows.column(lower);
    const auto uppers = this->rows.column(upper);
    const auto trials = this->rows.column(Sample::trials);
    Arguments<TypeParam> arguments = this->arguments_for(sample);
    auto odds = this->rows.junk();
    odds_pass(sample.family, this->rows.share(), lowers.data(), trials.data(), arguments, odds.data());
    mass_pass(sample.family, this->rows.share(), lowers.data(), uppers.data(), trials.data(), arguments,
              this->logs.data());
    this->expect_rows(sample, [&](int row, const RowDistribution& of) {
      const Chance<double> low = chance_of(of.log_odds_below(lower(row)));
      const Chance<double> high = chance_of(of.log_odds_below(upper(row)));
      return log(low.yes < 0.5 ? high.yes - low.yes : low.no - high.no);
    });
    for (int row = 0; row < kRows; ++row) {
      const double expected =
          RowDistribution{sample.family, sample.at(row), Sample::trials(row)}.log_odds_below(lower(row));
      EXPECT_TRUE(close(odds[row], expected, this->kTolerance)) << "row " << row;
    }
    EXPECT_EQ(this->logs[1], 0);
    EXPECT_EQ(this->slopes[0][1], 0);
  });
}

// Each lane has its own extreme, and must come out as it does alone.
TEST(PacksOfExtremes, AgreeWithScalars) {
  using Wide = xsimd::batch<double>;
  const std::vector<KnownValue> all = known_values();
  for (const FamilyInfo& info : likelihood_families()) {
    std::vector<KnownValue> known;
    std::ranges::copy_if(all, std::back_inserter(known),
                         [&](const KnownValue& one) { return &one.info() == &info; });
    if (known.empty()) continue;
    const int family = known[0].family;
    const Rows<Wide> rows{static_cast<int>(known.size())};
    std::array<std::vector<double>, kMostFamilyParameters> at;
    Arguments<Wide> arguments;
    for (int k = 0; k < kMostFamilyParameters; ++k) {
      at[k] = rows.column([&](int row) { return known[row].at[k]; });
      arguments[k].by_row = at[k].data();
    }
    const auto y = rows.column([&](int row) { return known[row].y; });
    const auto trials = rows.column([&](int row) { return known[row].trials; });
    const auto first =
        rows.column([&](int row) { return working_response(family, y[row], trials[row]).first; });
    const auto second =
        rows.column([&](int row) { return working_response(family, y[row], trials[row]).second; });
    auto logs = rows.junk();
    auto odds = rows.junk();
    density_pass(family, rows.share(), {first.data(), second.data()}, arguments, logs.data());
    odds_pass(family, rows.share(), y.data(), trials.data(), arguments, odds.data());
    for (int row = 0; row < rows.count; ++row) {
      EXPECT_TRUE(close(logs[row] + log_constant(family, y[row], trials[row]), known[row].log_density, 1e-7,
                        info.traits.discrete ? 5e-6 : 0))
          << known[row].line;
      if (!info.traits.has_tails) continue;
      EXPECT_TRUE(close(odds[row], known[row].log_odds, 1e-7, 1e-5)) << known[row].line;
    }
  }
}

TEST(MassPass, KeepsItsDigitsInAFarTail) {
  const auto mass = [](std::string_view name, double lower, double upper) {
    double logarithm = 0;
    mass_pass<double>(family_named(name), {0, 1, 1, 1}, &lower, &upper, nullptr, {}, &logarithm);
    return logarithm;
  };
  EXPECT_NEAR(mass("exponential", 5000, 5001), -5000 + log(1 - exp(-1.0)), 1e-9);
  EXPECT_NEAR(mass("exponential", 1e-200, 3e-200), log(2e-200), 1e-9);
  EXPECT_NEAR(mass("poisson", 299.5, 300), -1 - std::lgamma(301.0), 1e-9);
  EXPECT_EQ(mass("poisson", 3.25, 3.75), -kInfinity);
  EXPECT_EQ(mass("Gamma", -2, -1), -kInfinity);
}

}  // namespace
}  // namespace calibrant::kernels
