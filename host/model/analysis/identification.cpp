#include "host/model/analysis/identification.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "host/model/analysis/observables.hpp"
#include "host/model/analysis/unknowns.hpp"

namespace calibrant {
namespace {

// Derivatives are exact but for rounding, and the Jacobian's columns are given unit length.
constexpr double kNoEffect = 1e-13;
constexpr double kDependent = 1e-10;
constexpr double kInvolved = 1e-7;

// There are far more observables than unknowns. Adding each into a few of slightly more sums than there are
// unknowns, with random weights, keeps the rank and makes it much cheaper to find.
class Sketch {
 public:
  Sketch(std::size_t observables, int sums, Noise& noise) : entries_(observables) {
    for (auto& entries : entries_) {
      for (Entry& entry : entries)
        entry = {static_cast<int>(noise.between(0, sums)), noise.signed_between(0.5, 1.5)};
    }
  }

  void add(std::span<double> sums, std::span<const double> derivatives) const {
    for (std::size_t observable = 0; observable < entries_.size(); ++observable) {
      if (derivatives[observable] == 0) continue;
      for (const Entry& entry : entries_[observable])
        sums[entry.sum] += entry.weight * derivatives[observable];
    }
  }

 private:
  struct Entry {
    int sum;
    double weight;
  };
  std::vector<std::array<Entry, 8>> entries_;
};

std::vector<Equations> all_equations(const SemSpec& spec) {
  std::vector<Equations> equations;
  for (int group = 0; group < spec.groups; ++group) {
    for (int level = 0; level < spec.levels(); ++level) equations.emplace_back(spec, group, level);
  }
  return equations;
}

class RankCheck {
 public:
  RankCheck(const SemSpec& spec, std::span<const Equations> equations, const Unknowns& unknowns)
      : spec_(spec), equations_(equations), unknowns_(unknowns) {
    for (int group = 0; group < spec.groups; ++group) coverages_.push_back(coverage_of(spec, group));
  }

  // With the unknowns that are not `free` held at zero.
  [[nodiscard]] std::vector<Indeterminacy> indeterminacies(std::span<const int> free) const {
    Dense directions = null_directions(free, 0);
    if (directions.rows() == 0) return {};
    // A point can be unlucky, and no point has more than the general rank.
    if (Dense again = null_directions(free, 1); again.rows() < directions.rows())
      directions = std::move(again);
    return entangled(directions, free);
  }

 private:
  [[nodiscard]] Dense null_directions(std::span<const int> free, int attempt) const {
    Noise noise(0, attempt);
    const std::vector<double> anywhere = unknowns_.random_point(noise);
    std::vector<double> point(anywhere.size());
    for (const int unknown : free) point[unknown] = anywhere[unknown];
    const std::vector<Dual> at_rest = unknowns_.cells_at(point, -1);
    std::vector<double> values(at_rest.size());
    std::ranges::transform(at_rest, values.begin(), &Dual::value);

    const int count = static_cast<int>(free.size());
    Dense jacobian(count, count + count / 4 + 16);  // a row for each unknown
    std::vector<Observables> groups;
    std::vector<Sketch> sketches;
    for (int group = 0; group < spec_.groups; ++group) {
      groups.emplace_back(equations_.subspan(group * spec_.levels(), spec_.levels()), coverages_[group],
                          values, noise);
      sketches.emplace_back(groups.back().derivatives(at_rest).size(), jacobian.columns(), noise);
    }
    for (int place = 0; place < count; ++place) {
      const std::vector<Dual> cells = unknowns_.cells_at(point, free[place]);
      const std::span<double> sums = jacobian.row(place);
      for (int group = 0; group < spec_.groups; ++group) {
        if (groups[group].moved_by(cells)) sketches[group].add(sums, groups[group].derivatives(cells));
      }
      const double length = std::sqrt(dot(sums, sums));
      for (double& sum : sums) sum = length > kNoEffect ? sum / length : 0;
    }
    return vanishing_combinations(jacobian, kDependent);
  }

  // Joins the directions that share an unknown. The sets do not depend on which basis was found.
  [[nodiscard]] std::vector<Indeterminacy> entangled(const Dense& directions,
                                                     std::span<const int> free) const {
    std::vector<int> set_of_unknown(free.size(), -1);
    std::vector<int> set_of_direction = index_range(0, directions.rows());
    for (int direction = 0; direction < directions.rows(); ++direction) {
      for (int place = 0; place < directions.columns(); ++place) {
        if (std::abs(directions(direction, place)) < kInvolved) continue;
        const int earlier = std::exchange(set_of_unknown[place], direction);
        if (earlier < 0 || earlier == direction) continue;
        std::ranges::replace(set_of_unknown, earlier, direction);
        std::ranges::replace(set_of_direction, earlier, direction);
      }
    }
    std::map<int, int> set_of_cell;
    for (std::size_t place = 0; place < free.size(); ++place) {
      if (set_of_unknown[place] < 0) continue;
      for (const int cell : unknowns_.all()[free[place]].cells) set_of_cell[cell] = set_of_unknown[place];
    }
    std::vector<Indeterminacy> found;
    std::map<int, std::size_t> places;
    for (const auto& [cell, set] : set_of_cell) {
      if (places.emplace(set, found.size()).second)
        found.push_back({{}, static_cast<int>(std::ranges::count(set_of_direction, set))});
      found[places[set]].parameters.push_back(spec_.cells[cell].name);
    }
    return found;
  }

  const SemSpec& spec_;
  std::span<const Equations> equations_;
  const Unknowns& unknowns_;
  std::vector<Coverage> coverages_;
};

}  // namespace

Identification check_identification(const SemSpec& spec) {
  const std::vector<Equations> equations = all_equations(spec);
  const Unknowns unknowns(spec, equations);
  const int count = static_cast<int>(unknowns.all().size());
  if (count == 0) return {};
  if (count > kMostCheckedParameters) return {Identified::unchecked, count, {}};

  const RankCheck check(spec, equations, unknowns);
  std::vector<int> free = index_range(0, count);
  std::vector<Indeterminacy> found = check.indeterminacies(free);
  if (found.empty()) return {Identified::by_data, count, {}};
  if (std::erase_if(free, [&](int unknown) { return unknowns.all()[unknown].near_zero; }) == 0)
    return {Identified::no, count, std::move(found)};
  std::vector<Indeterminacy> left = free.empty() ? std::vector<Indeterminacy>() : check.indeterminacies(free);
  if (left.empty()) return {Identified::by_small_priors, count, std::move(found)};
  return {Identified::no, count, std::move(left)};
}

}  // namespace calibrant
