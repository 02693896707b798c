#include "host/model/regression/recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "host/language/call.hpp"
#include "host/model/priors/resolve.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using Cells = std::vector<std::string>;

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
      groups_ = read_count(*match_arguments(call, *source_, {"n"})[0], *source_, 1, kMostPlannedRows);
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

}  // namespace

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

std::vector<std::string> make_cells(const Expression& call, const DesignEntry& entry,
                                    std::span<const std::vector<int>> members, int count) {
  Cells cells(count);
  CellMaker maker(call, entry);
  for (const std::vector<int>& stratum : members) {
    for (std::size_t place = 0; std::string& cell : maker.make(stratum.size()))
      cells[stratum[place++]] = std::move(cell);
  }
  return cells;
}

bool hides_cells(const DesignEntry& entry) {
  return parse_expression(entry.recipe).is(Kind::call, "missing");
}

void hide_cells(const DesignEntry& entry, std::vector<double>& values) {
  const std::size_t rows = values.size();
  const Expression call = parse_expression(entry.recipe);
  const double share = evaluate(*match_arguments(call, entry.recipe, {"share"})[0]).value_or(-1);
  if (!(share >= 0 && share < 1))
    entry.recipe.fail(0, "the share of missing cells is at least 0 and below 1.");
  std::vector<std::size_t> order(rows);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::mt19937_64 random(seed_of(entry.column));
  shuffle(order, random);
  order.resize(std::min<std::size_t>(std::llround(share * static_cast<double>(rows)), rows - 1));
  for (const std::size_t row : order) values[row] = NAN;
}

}  // namespace calibrant
