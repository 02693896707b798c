#include "host/model/regression/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "host/model/priors/book.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr double kMostColumns = 1000;
constexpr double kMostCells = 2.5e8;

// brms drops some characters from a coefficient's name and spells others out.
std::string brms_spelling(std::string_view text) {
  constexpr std::string_view kDropped = "()[],\"'?";
  constexpr std::string_view kSigns = "+-*/^=$";
  constexpr std::string_view kSpellings[] = {"P", "M", "MU", "D", "E", "EQ", "USD"};
  std::string name;
  for (const char byte : text) {
    if (const std::size_t sign = kSigns.find(byte); sign != std::string_view::npos) {
      name += kSpellings[sign];
    } else if (static_cast<unsigned char>(byte) > ' ' && kDropped.find(byte) == std::string_view::npos) {
      name += byte;
    }
  }
  return name;
}

class DesignBuilder {
 public:
  DesignBuilder(const Formula& formula, std::span<const Variable> variables, const std::string& file)
      : formula_(&formula), variables_(variables), file_(&file), lacks_baseline_(!formula.intercept) {}

  std::vector<DesignColumn> build() && {
    for (const Term& term : formula_->terms) {
      for (const int index : term) {
        if (!variables_[index].is_categorical() && !moments_.contains(index)) {
          moments_[index] = moments_of(variables_[index].numbers);
        }
        check_varies(index);
      }
    }
    for (const Term& term : formula_->terms) add_term(term);
    std::set<std::string_view> names;
    if (formula_->intercept) names.insert("b_Intercept");
    for (const DesignColumn& column : columns_) {
      if (!names.insert(column.name).second) {
        fail(fmt::format("two coefficients would be named {}. Rename a column or a level",
                         in_quotes(column.name)));
      }
      const double sd = moments_of(column.values).sd;
      if (sd == 0)
        fail(fmt::format("the predictor behind {} is the same in every row", in_quotes(column.name)));
      if (!std::isfinite(sd)) fail(fmt::format("the predictor behind {} overflows", in_quotes(column.name)));
    }
    return std::move(columns_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}.", *file_, cause));
  }

  void check_varies(int index) const {
    const Variable& variable = variables_[index];
    if (variable.is_categorical() ? variable.levels.size() == 1 : moments_.at(index).sd == 0) {
      fail(fmt::format("the predictor {} is the same in every row that is used", in_quotes(variable.name)));
    }
    constexpr std::size_t kFewLevels = 10;
    if (variable.levels.size() > std::max(kFewLevels, variable.codes.size() / 2)) {
      fail(
          fmt::format("the predictor {} is text, such as {}, with {} different values in {} rows. If it is a "
                      "quantity, write it as plain numbers",
                      in_quotes(variable.name), in_quotes(variable.levels[0]), variable.levels.size(),
                      variable.codes.size()));
    }
  }

  // R drops a factor's first level where an earlier term spans the rest of this one.
  bool drops_first_level(const Term& term, int factor) {
    Term rest = term;
    std::erase(rest, factor);
    const bool spanned = rest.empty() || std::any_of(formula_->terms.data(), &term, [&](const Term& earlier) {
                           return std::ranges::includes(earlier, rest);
                         });
    return spanned && !std::exchange(lacks_baseline_, false);
  }

  // A coefficient is an effect where the numeric variables that it interacts with are 0. The farther
  // that is from their means, the larger it can be. With no intercept, the levels' own coefficients
  // stand in for one, and so depend on every numeric variable.
  [[nodiscard]] double extrapolation(const Term& term) const {
    const bool acts_as_intercept = !formula_->intercept && std::ranges::none_of(term, [&](int index) {
      return moments_.contains(index);
    });
    double factor = 1;
    for (const auto& numeric : moments_) {
      const int index = numeric.first;
      const auto joins = [&](const Term& other) {
        return std::ranges::includes(other, term) && std::ranges::binary_search(other, index);
      };
      if (!std::ranges::binary_search(term, index) &&
          (acts_as_intercept || std::ranges::any_of(formula_->terms, joins))) {
        factor *= std::hypot(1, numeric.second.mean / numeric.second.sd);
      }
    }
    return factor;
  }

  void check_size(double more_columns, const Variable& variable) const {
    const double columns = static_cast<double>(columns_.size()) + more_columns;
    const auto rows = static_cast<double>(std::max(variable.numbers.size(), variable.codes.size()));
    if (columns <= kMostColumns && columns * rows <= kMostCells) return;
    fail(fmt::format("with {}, the design passes the limit of {} coefficients or {} cells",
                     in_quotes(variable.name), kMostColumns, kMostCells));
  }

  static DesignColumn indicator(const Variable& factor, std::size_t level) {
    DesignColumn column{brms_spelling(factor.name + factor.levels[level]), {}};
    column.values.reserve(factor.codes.size());
    for (const int code : factor.codes) column.values.push_back(code == static_cast<int>(level) ? 1 : 0);
    column.step = moments_of(column.values).sd;
    return column;
  }

  void add_term(const Term& term) {
    std::vector<DesignColumn> products;
    for (const int index : term) {
      const Variable& variable = variables_[index];
      const std::size_t first = variable.is_categorical() && drops_first_level(term, index) ? 1 : 0;
      const std::size_t end = std::max<std::size_t>(variable.levels.size(), 1);
      check_size(static_cast<double>((end - first) * std::max<std::size_t>(products.size(), 1)), variable);
      std::vector<DesignColumn> extended;
      for (std::size_t level = first; level < end; ++level) {
        DesignColumn part = variable.is_categorical() ? indicator(variable, level)
                                                      : DesignColumn{brms_spelling(variable.name),
                                                                     variable.numbers, moments_.at(index).sd};
        for (DesignColumn product : products) {
          product.name += ":" + part.name;
          product.step *= part.step;
          std::ranges::transform(product.values, part.values, product.values.begin(), std::multiplies{});
          extended.push_back(std::move(product));
        }
        if (products.empty()) extended.push_back(std::move(part));
      }
      products = std::move(extended);
    }
    const double widening = extrapolation(term);
    for (DesignColumn& column : products) {
      columns_.push_back({"b_" + column.name, std::move(column.values), column.step / widening});
    }
  }

  const Formula* formula_;
  std::span<const Variable> variables_;
  const std::string* file_;
  bool lacks_baseline_;               // with no intercept, the first factor keeps all its levels
  std::map<int, MeanAndSd> moments_;  // of the numeric predictors
  std::vector<DesignColumn> columns_;
};

// Combines by code, since the names of levels such as (x_y, z) and (x, y_z) join to the same text.
Variable cross(const Variable& outer, const Variable& inner) {
  const std::int64_t stride = std::ssize(inner.levels);
  const auto cell = [&](std::size_t row) { return (outer.codes[row] * stride) + inner.codes[row]; };
  std::vector<std::int64_t> cells(outer.codes.size());
  for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = cell(row);
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  Variable crossed;
  crossed.name = outer.name + ":" + inner.name;
  for (const std::int64_t used : cells) {
    crossed.levels.push_back(outer.levels[used / stride] + "_" + inner.levels[used % stride]);
  }
  for (std::size_t row = 0; row < outer.codes.size(); ++row) {
    crossed.codes.push_back(static_cast<int>(std::ranges::lower_bound(cells, cell(row)) - cells.begin()));
  }
  return crossed;
}

}  // namespace

std::vector<DesignColumn> design_columns(const Formula& formula, std::span<const Variable> variables,
                                         const std::string& file) {
  return DesignBuilder(formula, variables, file).build();
}

GroupTerm group_term(std::span<const Variable> factors, const std::string& file) {
  Variable groups = factors[0];
  for (const Variable& factor : factors.subspan(1)) groups = cross(groups, factor);
  if (groups.levels.size() < 2) {
    throw InputError(fmt::format("{}: {} has a single group, {}; a varying intercept needs at least two.",
                                 file, in_quotes(groups.name), in_quotes(groups.levels[0])));
  }
  GroupTerm term{fmt::format("sd_{}__Intercept", groups.name), {}, std::move(groups.codes), {}};
  std::unordered_set<std::string> taken;
  for (std::string& level : groups.levels) {
    std::ranges::replace_if(level, [](unsigned char byte) { return byte <= ' '; }, '.');
    std::string unique = level;
    for (int repeat = 1; !taken.insert(unique).second; ++repeat) unique = fmt::format("{}.{}", level, repeat);
    term.effect_names.push_back(fmt::format("r_{}[{},Intercept]", groups.name, unique));
  }
  return term;
}

}  // namespace calibrant
