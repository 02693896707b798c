#include "host/model/regression/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "host/model/regression/recipes.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr double kMostCells = 5e7;

class Planner {
 public:
  explicit Planner(const Study& study) : study_(&study), rows_(study.rows[0]) {}

  [[nodiscard]] const DesignEntry* find(const std::string& name) const {
    const auto found = std::ranges::find(study_->design, name, &DesignEntry::column);
    return found == study_->design.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool has_made(const std::string& name) const { return made_.contains(name); }

  const Column& make(const DesignEntry& entry) {
    constexpr std::size_t kDeepest = 50;
    if (has_made(entry.column)) return made_.at(entry.column);
    if (!pending_.insert(entry.column).second || pending_.size() > kDeepest)
      entry.recipe.fail(0, fmt::format("{} depends on itself, or on more than {} others in turn.",
                                       in_quotes(entry.column), kDeepest));
    if (static_cast<double>(made_.size() + 1) * rows_ > kMostCells)
      entry.recipe.fail(0, fmt::format("the design is past the limit of {} cells.", kMostCells));
    const Recipe recipe = read_recipe(entry.recipe);
    std::vector<int> units(rows_);
    std::iota(units.begin(), units.end(), 0);
    if (recipe.per) units = codes(*recipe.per, entry.recipe);
    const std::vector<int> strata =
        recipe.within ? codes(*recipe.within, entry.recipe) : std::vector<int>(rows_);
    if (recipe.per && recipe.within) units = combined(units, strata);

    std::vector<std::vector<int>> members;
    int count = 0;
    for (int row = 0; row < rows_; ++row) {
      members.resize(std::max<std::size_t>(members.size(), strata[row] + 1));
      if (units[row] == count) members[strata[row]].push_back(count++);
    }
    const std::vector<std::string> cells = make_cells(recipe.call, entry, members, count);
    Column column(entry.column);
    for (const int unit : units) column.push_back(cells[unit]);
    pending_.erase(entry.column);
    return made_.emplace(entry.column, std::move(column)).first->second;
  }

 private:
  // Numbered in order of appearance, as are those of `codes`.
  static std::vector<int> combined(std::vector<int> first, const std::vector<int>& second) {
    std::unordered_map<std::int64_t, int> places;
    for (std::size_t row = 0; row < first.size(); ++row) {
      const std::int64_t key = (std::int64_t{first[row]} * kMostPlannedRows) + second[row];
      first[row] = places.try_emplace(key, static_cast<int>(places.size())).first->second;
    }
    return first;
  }

  std::vector<int> codes(const Expression& written, const SourceText& source) {
    std::vector<int> all(rows_);
    if (written.is(Expression::Kind::binary, ":")) {
      for (const Expression& operand : written.operands)
        all = combined(std::move(all), codes(operand, source));
      return all;
    }
    const DesignEntry* entry = written.operands.empty() ? find(written.text) : nullptr;
    if (entry == nullptr) {
      source.fail(written.offset, fmt::format("{} is not in the design.{}", written.quoted(source),
                                              suggest_names(written.text, designed_columns(*study_))));
    }
    const Column& column = make(*entry);
    std::unordered_map<std::string_view, int> places;
    for (int row = 0; row < rows_; ++row)
      all[row] = places.try_emplace(column[row], static_cast<int>(places.size())).first->second;
    return all;
  }

  const Study* study_;
  int rows_;
  std::map<std::string, Column> made_;
  std::set<std::string> pending_;
};

void check_entries(const Study& study, std::span<const ColumnUse> uses, const Planner& planner) {
  using enum ColumnRole;
  const std::vector<std::string> all = columns_with(uses);
  const std::vector<std::string> hidden = columns_with(uses, {imputed});
  for (const DesignEntry& entry : study.design) {
    const std::string name = in_quotes(entry.column);
    if (hides_cells(entry)) {
      if (std::ranges::count(hidden, entry.column) == 0)
        entry.recipe.fail(0, "missing() is for a response under mi().");
    } else if (std::ranges::count(all, entry.column) == 0 && !planner.has_made(entry.column)) {
      entry.recipe.fail(0,
                        fmt::format("the model does not use {}.{}", name, suggest_names(entry.column, all)));
    } else if (!planner.has_made(entry.column)) {
      entry.recipe.fail(
          0, fmt::format("{} is simulated from the model, so it has no place in the design.", name));
    }
  }
}

}  // namespace

std::vector<std::string> designed_columns(const Study& study) {
  std::vector<std::string> names;
  for (const DesignEntry& entry : study.design) {
    if (!hides_cells(entry)) names.push_back(entry.column);
  }
  return names;
}

Table planned_rows(const Study& study, std::span<const ColumnUse> uses, std::vector<std::string>& notes) {
  using enum ColumnRole;
  if (study.rows.size() > 1 || study.rows[0] < 2 || study.rows[0] > kMostPlannedRows)
    throw InputError(
        fmt::format("{}: with a formula, rows is one number, from 2 to {}.", study.source, kMostPlannedRows));
  Table table{.source = fmt::format("the rows planned in {}", study.source), .columns = {}, .lines = {}};
  table.lines.resize(study.rows[0]);
  std::iota(table.lines.begin(), table.lines.end(), 2);
  const std::vector<std::string> simulated = columns_with(uses, {response, imputed});
  const std::vector<std::string> stated = columns_with(uses, {weight, given, group, rule, removed});
  Planner planner(study);
  for (const std::string& name : columns_with(uses, {weight, given, predictor, group, rule, removed})) {
    const DesignEntry* entry = planner.find(name);
    if (entry != nullptr && hides_cells(*entry)) entry = nullptr;
    const ColumnUse& use =
        *std::ranges::find(uses, name, [](const ColumnUse& each) { return each.column.name; });
    if (entry == nullptr && std::ranges::count(simulated, name) > 0) {
      use.source->fail(use.column.offset,
                       fmt::format("{} is simulated, so it can predict another response only under mi().",
                                   in_quotes(name)));
    }
    if (entry == nullptr && std::ranges::count(stated, name) > 0) {
      use.source->fail(
          use.column.offset,
          fmt::format(
              "with rows, {} needs a line under [design], such as \"groups(20)\" or \"uniform(1, 2)\".{}",
              in_quotes(name), suggest_names(name, designed_columns(study))));
    }
    if (entry == nullptr)
      notes.push_back(fmt::format("{} is not in the design, so it is normal(0, 1).", in_quotes(name)));
    table.columns.push_back(
        planner.make(entry != nullptr ? *entry : DesignEntry{name, {"normal(0, 1)", study.source}}));
  }
  check_entries(study, uses, planner);
  return table;
}

std::vector<double> placeholder_values(const Study& study, const ResponseOutline& outline,
                                       const RegressionResponse& response) {
  const auto rows = static_cast<std::size_t>(study.rows[0]);
  const kernels::FamilyInfo& family = outline.family.info();
  std::vector<double> values(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const double lower = response.lower.empty() ? -kernels::kInfinity : response.lower[row];
    const double upper = response.upper.empty() ? kernels::kInfinity : response.upper[row];
    const double varied = 0.55 + (0.1 * static_cast<double>(row % 5));
    const std::array candidates{varied,    static_cast<double>(row % 3), 1.0,  0.0,
                                lower + 1, (lower + upper) / 2,          upper};
    const auto* const fitting = std::ranges::find_if(candidates, [&](double value) {
      return std::isfinite(value) && value > lower && value <= upper &&
             family.allows(value, response.trials.empty() ? 1 : response.trials[row]);
    });
    if (!outline.categories.empty()) {
      values[row] = static_cast<double>(row % outline.categories.size());
    } else if (fitting != candidates.end()) {
      values[row] = *fitting;
    } else {
      outline.formula.source.fail(
          outline.formula.left.offset,
          fmt::format("no {} response lies within the bounds of trunc().", family.name));
    }
  }
  for (const Mention& column : mentions_in(outline.formula.left)) {
    const auto entry = std::ranges::find(study.design, column.name, &DesignEntry::column);
    if (entry == study.design.end() || !hides_cells(*entry)) continue;
    hide_cells(*entry, values);
  }
  return values;
}

}  // namespace calibrant
