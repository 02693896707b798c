// The recipes of [design]. Everything here throws InputError.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/language/expression.hpp"
#include "host/study/study.hpp"

namespace calibrant {

inline constexpr int kMostPlannedRows = 5'000'000;

// A recipe's call, without the arguments that every recipe takes.
struct Recipe {
  Expression call;
  std::optional<Expression> per;
  std::optional<Expression> within;
};

Recipe read_recipe(const SourceText& source);

// A cell for each of `count` units. The call applies anew to the units of each stratum in `members`.
std::vector<std::string> make_cells(const Expression& call, const DesignEntry& entry,
                                    std::span<const std::vector<int>> members, int count);

// For missing(share), which makes no column but sets that share of a response's values to NaN.
bool hides_cells(const DesignEntry& entry);
void hide_cells(const DesignEntry& entry, std::vector<double>& values);

}  // namespace calibrant
