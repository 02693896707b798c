#include "host/model/regression/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

// In a level's key, what stands between the labels of its columns. No label has it, so (x_y, z) and (x, y_z)
// stay apart.
constexpr char kBetweenLabels = '\0';

// The combinations that have rows.
Variable cross(const Variable& outer, const Variable& inner) {
  const std::int64_t stride = std::ssize(inner.levels);
  const auto cell = [&](std::size_t row) { return (outer.codes[row] * stride) + inner.codes[row]; };
  std::vector<std::int64_t> cells(outer.codes.size());
  for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = cell(row);
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  Variable crossed;
  for (const std::int64_t used : cells)
    crossed.levels.push_back(outer.levels[used / stride] + kBetweenLabels + inner.levels[used % stride]);
  for (std::size_t row = 0; row < outer.codes.size(); ++row)
    crossed.codes.push_back(static_cast<int>(std::ranges::lower_bound(cells, cell(row)) - cells.begin()));
  return crossed;
}

std::vector<std::string> level_names(std::vector<std::string> keys) {
  std::unordered_set<std::string> taken;
  for (std::string& name : keys) {
    std::ranges::replace(name, kBetweenLabels, '_');
    std::ranges::replace_if(name, [](unsigned char byte) { return byte <= ' '; }, '.');
    const std::string stem = name;
    for (int repeat = 1; !taken.insert(name).second; ++repeat) name = fmt::format("{}.{}", stem, repeat);
  }
  return keys;
}

void weigh(const Grouping& grouping, const SourceText& source, Frame& frame,
           std::vector<Membership>& memberships) {
  for (std::size_t index = 0; index < memberships.size(); ++index) {
    memberships[index].weights = grouping.weights.empty() ? std::vector<double>(frame.rows(), 1)
                                                          : frame.numbers(grouping.weights[index], source);
  }
  if (!grouping.weights.empty() && !grouping.scales_weights) return;
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    double total = 0;
    for (std::size_t index = 0; index < memberships.size(); ++index) {
      const double weight = memberships[index].weights[row];
      if (weight < 0)
        frame.fail(grouping.weights[index], row, "is negative, and so cannot weigh a membership");
      total += weight;
    }
    if (total == 0) frame.fail(grouping.weights[0], row, "and the row's other membership weights are all 0");
    for (Membership& membership : memberships) membership.weights[row] /= total;
  }
}

}  // namespace

std::vector<TermOutline> outline_terms(const RegressionCoding& coding) {
  std::vector<TermOutline> terms;
  std::map<std::string, std::size_t> by_id;
  for (int predictor = 0; predictor < std::ssize(coding.predictors); ++predictor) {
    const Formula& formula = coding.formula_of(predictor);
    for (int index = 0; const GroupFormula& group : formula.right.groups) {
      const bool is_linked = group.correlated && !group.id.empty();
      const std::size_t place =
          is_linked ? by_id.try_emplace(group.id, terms.size()).first->second : terms.size();
      if (place == terms.size()) {
        terms.emplace_back();
      } else if (coding.group_of(terms[place].parts[0]).grouping.key() != group.grouping.key()) {
        formula.source.fail(group.offset,
                            fmt::format("the ID {} links terms of different groups.", in_quotes(group.id)));
      }
      terms[place].parts.push_back({predictor, index++});
    }
  }
  return terms;
}

void assign_levels(const Grouping& grouping, const SourceText& source, Frame& frame,
                   std::vector<std::string>& keys, GroupTerm& term) {
  std::unordered_map<std::string, int> places;
  for (const std::string& key : keys) places.emplace(key, static_cast<int>(places.size()));
  term.memberships.clear();
  for (const std::vector<Mention>& columns : grouping.memberships) {
    Variable groups = frame.grouping(columns[0].name);
    for (const Mention& column : std::span(columns).subspan(1))
      groups = cross(groups, frame.grouping(column.name));
    std::vector<int> levels;
    for (const std::string& key : groups.levels) {
      const auto [entry, is_new] = places.try_emplace(key, static_cast<int>(keys.size()));
      if (is_new) keys.push_back(key);
      levels.push_back(entry->second);
    }
    for (int& code : groups.codes) code = levels[code];
    term.memberships.push_back({std::move(groups.codes), {}});
  }
  if (term.memberships.size() > 1) weigh(grouping, source, frame, term.memberships);
  term.levels = level_names(keys);
  if (keys.size() < 2) {
    throw InputError(fmt::format("{}: {} has a single group, {}; a group term needs at least two.",
                                 frame.table().source, in_quotes(grouping.name), in_quotes(term.levels[0])));
  }
}

}  // namespace calibrant
