#include "host/model/regression/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <unordered_map>

#include "host/language/call.hpp"
#include "host/model/priors/resolve.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using Cells = std::vector<std::string>;
using Parts = std::vector<std::vector<int>>;

constexpr int kMostRows = 5'000'000;
constexpr double kMostCells = 5e7;

// A column's random numbers depend on its name alone, so adding a column changes no other.
std::uint64_t seed_of(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

// Unlike std::shuffle, the same with every standard library.
template <class Value>
void shuffle(std::vector<Value>& values, std::mt19937_64& random) {
  for (std::size_t left = values.size(); left > 1; --left)
    std::swap(values[left - 1], values[random() % left]);
}

bool hides_cells(const DesignEntry& entry) {
  return parse_expression(entry.recipe).is(Kind::call, "missing");
}

// A recipe's call, without the arguments that every recipe takes.
struct Recipe {
  Expression call;
  std::optional<Expression> per;
  std::optional<Expression> within;
};

Recipe read_recipe(const SourceText& source) {
  Recipe recipe{parse_expression(source), {}, {}};
  std::erase_if(recipe.call.operands, [&](const Expression& argument) {
    if (argument.keyword != "per" && argument.keyword != "within") return false;
    std::optional<Expression>& own = argument.keyword == "per" ? recipe.per : recipe.within;
    if (own) source.fail(argument.offset, fmt::format("{} is given twice.", argument.keyword));
    own = argument;
    return true;
  });
  return recipe;
}

// How far through the values each of them ends.
std::vector<double> cumulative_shares(const Expression* written, const SourceText& source,
                                      std::size_t count) {
  std::vector<double> ends(count, 1);
  if (written != nullptr) {
    ends.clear();
    for (const std::string& share : read_values(*written, source))
      ends.push_back(parse_number(share).value_or(0));
    if (ends.size() != count ||
        !std::ranges::all_of(ends, [](double share) { return std::isnormal(share) && share > 0; }))
      source.fail(written->offset, "prob needs a positive number for each value.");
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const double total = ends.back();
  for (double& end : ends) end /= total;
  return ends;
}

// Gives the units of one stratum after another their cells.
class CellMaker {
 public:
  CellMaker(const Expression& call, const DesignEntry& entry)
      : kind_(call.kind == Kind::call ? call.text : ""),
        source_(&entry.recipe),
        seed_(seed_of(entry.column)),
        random_(seed_) {
    if (kind_ == "groups") {
      groups_ = read_count(*match_arguments(call, *source_, {"n"})[0], *source_, 1, kMostRows);
    } else if (kind_ == "sequence") {
      values_ = read_values(*match_arguments(call, *source_, {"x"})[0], *source_);
    } else if (kind_ == "sample") {
      const auto arguments = match_arguments(call, *source_, {"x", "prob"});
      values_ = read_values(*arguments[0], *source_);
      ends_ = cumulative_shares(arguments[1], *source_, values_.size());
    } else if (const double number = evaluate(call).value_or(NAN); std::isfinite(number)) {
      distribution_.centre = number;
    } else {
      read_distribution(call, entry.column);
    }
  }

  Cells make(std::size_t count) {
    if (count < static_cast<std::size_t>(groups_))
      source_->fail(0, fmt::format("{} groups cannot be made of {} rows or units.", groups_, count));
    // A random start keeps the shares right on average where a stratum is too small for them.
    const double start = (static_cast<double>(random_() >> 32U) + 0.5) * 0x1p-32;
    std::vector<double> numbers(count);
    kernels::draw_values(distribution_, seed_, strata_, numbers);
    Cells cells;
    for (std::size_t place = 0; place < count; ++place) {
      if (kind_ == "groups") {
        cells.push_back(
            std::to_string((strata_ * groups_) + 1 + (place * static_cast<std::size_t>(groups_) / count)));
      } else if (kind_ == "sequence") {
        cells.push_back(values_[place % values_.size()]);
      } else if (kind_ == "sample") {
        const double share = (static_cast<double>(place) + start) / static_cast<double>(count);
        cells.push_back(values_[std::lower_bound(ends_.begin(), ends_.end() - 1, share) - ends_.begin()]);
      } else {
        cells.push_back(number_text(numbers[place]));
      }
    }
    ++strata_;
    if (kind_ == "sample") shuffle(cells, random_);
    return cells;
  }

 private:
  void read_distribution(const Expression& call, const std::string& column) {
    Distribution written{call.text, {}, {}, *source_};
    try {
      check_family(written);
    } catch (const InputError&) {
      kind_.clear();
    }
    if (kind_.empty()) {
      source_->fail(call.offset,
                    fmt::format("{} is not a recipe. Use a number, groups(), sequence(), sample(), or a "
                                "distribution such as normal(0, 1).",
                                call.quoted(*source_)));
    }
    for (const Expression& argument : call.operands) {
      written.arguments.push_back(evaluate(argument).value_or(NAN));
      if (!argument.keyword.empty() || !std::isfinite(written.arguments.back()))
        source_->fail(argument.offset,
                      "a distribution takes finite numbers in order, and then per or within.");
    }
    distribution_ = resolve_prior(written, Domain::real, column).parameter;
  }

  std::string kind_;
  const SourceText* source_;
  std::uint64_t seed_;
  std::mt19937_64 random_;
  int groups_ = 0;
  std::int64_t strata_ = 0;  // so far
  Cells values_;
  std::vector<double> ends_;
  kernels::Parameter distribution_;
};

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

    Parts members;
    int count = 0;
    for (int row = 0; row < rows_; ++row) {
      members.resize(std::max<std::size_t>(members.size(), strata[row] + 1));
      if (units[row] == count) members[strata[row]].push_back(count++);
    }
    Cells cells(count);
    CellMaker maker(recipe.call, entry);
    for (const std::vector<int>& stratum : members) {
      for (std::size_t place = 0; std::string& cell : maker.make(stratum.size()))
        cells[stratum[place++]] = std::move(cell);
    }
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
      const std::int64_t key = (std::int64_t{first[row]} * kMostRows) + second[row];
      first[row] = places.try_emplace(key, static_cast<int>(places.size())).first->second;
    }
    return first;
  }

  std::vector<int> codes(const Expression& written, const SourceText& source) {
    std::vector<int> all(rows_);
    if (written.is(Kind::binary, ":")) {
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
  if (study.rows.size() > 1 || study.rows[0] < 2 || study.rows[0] > kMostRows)
    throw InputError(
        fmt::format("{}: with a formula, rows is one number, from 2 to {}.", study.source, kMostRows));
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
    const Expression call = parse_expression(entry->recipe);
    const double share = evaluate(*match_arguments(call, entry->recipe, {"share"})[0]).value_or(-1);
    if (!(share >= 0 && share < 1))
      entry->recipe.fail(0, "the share of missing cells is at least 0 and below 1.");
    std::vector<std::size_t> order(rows);
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::mt19937_64 random(seed_of(column.name));
    shuffle(order, random);
    order.resize(std::min<std::size_t>(std::llround(share * static_cast<double>(rows)), rows - 1));
    for (const std::size_t row : order) values[row] = NAN;
  }
  return values;
}

}  // namespace calibrant
