#include "host/model/analysis/coverage.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace calibrant {
namespace {

// A set of rows or clusters.
class Members {
 public:
  explicit Members(int size) : words_(size / 64 + 1) {}
  void add(int member) { words_[member / 64] |= bit(member); }
  [[nodiscard]] bool has(int member) const { return (words_[member / 64] & bit(member)) != 0; }
  [[nodiscard]] bool meets(const Members& other) const {
    return !std::ranges::equal(words_, other.words_,
                               [](auto left, auto right) { return (left & right) == 0; });
  }
  bool operator==(const Members&) const = default;

 private:
  static std::uint64_t bit(int member) { return std::uint64_t{1} << (member % 64); }

  std::vector<std::uint64_t> words_;
};

// Each row's (1, covariates), centred and scaled so that collinearity is judged free of units.
class Design {
 public:
  Design(const SemSpec& spec, std::span<const int> rows)
      : size_(1 + static_cast<int>(spec.covariates.size())),
        points_(static_cast<int>(rows.size()), size_),
        to_units_(Dense::identity(size_)) {
    for (int place = 0; place < points_.rows(); ++place) points_(place, 0) = 1;
    std::vector<double> numbers(rows.size());
    for (int axis = 1; axis < size_; ++axis) {
      const std::span<const double> column = column_of(spec, spec.first_covariate() + axis - 1);
      std::ranges::transform(rows, numbers.begin(), [&](int row) { return column[row]; });
      const auto [least, most] = std::ranges::minmax(numbers);
      const double centre = to_units_(0, axis) = std::midpoint(least, most);
      const double scale = to_units_(axis, axis) = most - centre;
      for (int place = 0; place < points_.rows() && scale > 0; ++place)
        points_(place, axis) = (numbers[place] - centre) / scale;
    }
  }

  // By Gram-Schmidt, which mostly ends within the first few rows.
  [[nodiscard]] Dense basis(const Members& observed) const {
    constexpr double kNewDirection = 1e-6;
    Dense axes(size_, size_);
    int rank = 0;
    std::vector<double> rest(size_);
    const auto project_out = [&] {
      for (int axis = 0; axis < rank; ++axis) add_scaled(rest, -dot(rest, axes.row(axis)), axes.row(axis));
      return std::sqrt(dot(rest, rest));
    };
    for (int place = 0; place < points_.rows() && rank < size_; ++place) {
      if (!observed.has(place)) continue;
      std::ranges::copy(points_.row(place), rest.begin());
      if (project_out() < kNewDirection) continue;
      const double length = project_out();  // again, to remove the first pass's rounding
      add_scaled(axes.row(rank++), 1 / length, rest);
    }
    return (rank == size_ ? Dense::identity(size_) : select(axes, index_range(0, rank))) * to_units_;
  }

 private:
  int size_;
  Dense points_;
  Dense to_units_;
};

bool observed_across_a_cluster(const std::vector<std::vector<int>>& clusters, const Members& first,
                               const Members& second) {
  return std::ranges::any_of(clusters, [&](const std::vector<int>& places) {
    const auto count = [&](auto has) { return std::ranges::count_if(places, has); };
    return count([&](int place) { return first.has(place); }) *
               count([&](int place) { return second.has(place); }) >
           count([&](int place) { return first.has(place) && second.has(place); });
  });
}

}  // namespace

Coverage coverage_of(const SemSpec& spec, int group) {
  std::vector<int> rows = index_range(0, spec.rows);
  std::erase_if(rows, [&](int row) { return group_of(spec, row) != group; });
  std::vector<std::vector<int>> clusters = cluster_members(spec);
  std::erase_if(clusters, [&](const auto& members) { return group_of(spec, members.front()) != group; });
  for (std::vector<int>& members : clusters) {
    for (int& member : members)
      member = static_cast<int>(std::ranges::lower_bound(rows, member) - rows.begin());
  }

  const Design design(spec, rows);
  Coverage coverage;
  std::vector<Members> observed;
  for (int response = 0; response < spec.first_factor(); ++response) {
    Members& places = observed.emplace_back(static_cast<int>(rows.size()));
    const std::span<const double> column = column_of(spec, response);
    for (int place = 0; place < std::ssize(rows); ++place) {
      if (!std::isnan(column[rows[place]])) places.add(place);
    }
    const auto twin = std::ranges::find(observed, places) - observed.begin();
    coverage.designs.push_back(twin < response ? coverage.designs[twin] : design.basis(places));
    for (int other = 0; other <= response; ++other) {
      if (places.meets(observed[other])) coverage.in_one_row.push_back({response, other});
      if (observed_across_a_cluster(clusters, places, observed[other]))
        coverage.across_a_cluster.push_back({response, other});
    }
  }
  return coverage;
}

}  // namespace calibrant
