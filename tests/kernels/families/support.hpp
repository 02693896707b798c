// What the families' tests share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>
#include <xsimd/xsimd.hpp>

#include "kernels/families/catalogue.hpp"
#include "kernels/families/passes.hpp"

namespace calibrant::kernels {

inline int family_named(std::string_view name) {
  const auto& families = likelihood_families();
  return static_cast<int>(std::ranges::find(families, name, &FamilyInfo::name) - families.begin());
}

// A line of values.txt.
struct KnownValue {
  std::string line;
  int family;
  Point<double> at;
  double trials;
  double y;
  double log_density;
  double log_odds;
  double mean;

  [[nodiscard]] RowDistribution distribution() const { return {family, at, trials}; }
  [[nodiscard]] const FamilyInfo& info() const { return likelihood_families().at(family); }
};

inline std::vector<KnownValue> known_values() {
  std::ifstream file(CALIBRANT_FAMILY_VALUES);
  std::vector<KnownValue> values;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    const int family = family_named(word);
    const auto next = [&] {
      words >> word;
      return std::strtod(word.c_str(), nullptr);
    };
    values.push_back({line, family, {next(), next(), next()}, next(), next(), next(), next(), next()});
  }
  EXPECT_GT(values.size(), 400U);
  return values;
}

// Within `relative` times 1 + |expected|, plus `absolute`.
inline ::testing::AssertionResult close(double found, double expected, double relative, double absolute = 0) {
  if (found == expected ||
      (isfinite(expected) && abs(found - expected) <= relative * (1 + abs(expected)) + absolute)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << found << " is not " << expected;
}

template <class Function>
double difference_quotient(Function f, double step) {
  return (8 * (f(step) - f(-step)) - (f(2 * step) - f(-2 * step))) / (12 * step);
}

// An odd number of rows, so that packs have padding.
template <class Wide>
struct Rows {
  using Scalar = ScalarOf<Wide>;
  using Column = std::vector<Scalar>;
  static constexpr int kLanes = RealTraits<Wide>::kLanes;
  static constexpr bool kSingle = sizeof(Scalar) < sizeof(double);

  int count;

  [[nodiscard]] int strips() const { return (count + kLanes - 1) / kLanes; }
  [[nodiscard]] int length() const { return strips() * kLanes; }

  // Its padding is NaN.
  template <class Value>
  [[nodiscard]] Column column(Value value) const {
    Column values = junk();
    for (int row = 0; row < count; ++row) values[row] = static_cast<Scalar>(value(row));
    return values;
  }
  [[nodiscard]] Column junk() const { return Column(length(), static_cast<Scalar>(kNaN)); }

  [[nodiscard]] Share<Wide> share(int first = 0, int step = 1) const {
    Column ones(length(), 0);
    std::fill_n(ones.begin(), count, 1);
    return {first, step, strips(), PassStrip<Wide>{strips() - 1}.load(ones.data())};
  }

  [[nodiscard]] bool is_padded_with_zeros(const Column& values) const {
    return std::all_of(values.begin() + count, values.end(), [](Scalar x) { return x == 0; });
  }

  static double sum(Wide value) {
    if constexpr (kLanes == 1) {
      return value;
    } else {
      return xsimd::reduce_add(value);
    }
  }
};

using EveryWide = ::testing::Types<double, float, xsimd::batch<double>, xsimd::batch<float>>;

}  // namespace calibrant::kernels
