#include "host/model/regression/design.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <utility>

#include "host/language/call.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;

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

DesignColumn measured_column(std::string_view name, std::vector<double> values) {
  constexpr double kFarthestSteps = 4;
  const MeanAndSd moments = moments_of(values);
  const auto [least, most] = std::ranges::minmax(values);
  const double reach = std::max(most - moments.mean, moments.mean - least);
  return {brms_spelling(name), std::move(values), {moments.sd, std::max(moments.sd, reach / kFarthestSteps)}};
}

DesignColumn indicator(const Variable& factor, std::size_t level) {
  std::vector<double> values;
  values.reserve(factor.codes.size());
  for (const int code : factor.codes) values.push_back(code == static_cast<int>(level) ? 1 : 0);
  return measured_column(factor.name + factor.levels[level], std::move(values));
}

DesignColumn product_of(DesignColumn product, const DesignColumn& part) {
  product.name += ":" + part.name;
  product.scale.step *= part.scale.step;
  product.scale.cautious_step *= 2 * part.scale.cautious_step;
  std::ranges::transform(product.values, part.values, product.values.begin(), std::multiplies{});
  if (part.imputed >= 0) {
    product.imputed = part.imputed;
    product.scale.multiplier = part.scale.multiplier;
  }
  return product;
}

// A variable of the formula: a factor, or one or more columns of numbers.
struct Input {
  Variable factor;
  std::vector<DesignColumn> columns;
  MeanAndSd moments;  // of the first column
};

}  // namespace

class Designer::Builder {
 public:
  Builder(Designer& designer, const TermList& list, const SourceText& source)
      : designer_(&designer), frame_(designer.frame_), list_(&list), source_(&source) {}

  // brms codes the terms with mi() apart from the others, and as if there were an intercept.
  std::vector<DesignColumn> build() {
    std::vector<Term> plain;
    std::vector<Term> imputed;
    for (const Term& term : list_->terms) {
      for (const int index : term) read(index);
      const auto is_imputed = [&](int index) { return list_->variables[index].is(Kind::call, "mi"); };
      const auto count = std::ranges::count_if(term, is_imputed);
      if (count > 1)
        refuse_syntax(list_->variables[term.back()], *source_, "a product of two imputed predictors");
      (count == 0 ? plain : imputed).push_back(term);
    }
    add_terms(plain, list_->intercept);
    add_terms(imputed, true);
    if (frame_->is_fitted()) check_columns();
    return std::move(columns_);
  }

  // A coefficient is an effect where the numeric variables that it interacts with are 0. The farther
  // that is from their means, the larger it can be. With no intercept, the levels' own coefficients
  // stand in for one, and so depend on every numeric variable.
  [[nodiscard]] double extrapolation(const Term& term) const {
    const bool acts_as_intercept = !list_->intercept && has_only_factors(term);
    double factor = 1;
    for (const auto& [index, input] : inputs_) {
      const auto joins = [&, index = index](const Term& other) {
        return std::ranges::includes(other, term) && std::ranges::binary_search(other, index);
      };
      if (input.factor.is_categorical() || std::ranges::binary_search(term, index)) continue;
      if (acts_as_intercept || std::ranges::any_of(list_->terms, joins))
        factor *= std::hypot(1, input.moments.mean / input.moments.sd);
    }
    return factor;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}.", frame_->table().source, cause));
  }

  [[nodiscard]] bool has_only_factors(const Term& term) const {
    return std::ranges::all_of(term, [&](int index) { return inputs_.at(index).factor.is_categorical(); });
  }

  void read(int index) {
    if (inputs_.contains(index)) return;
    const Expression& written = list_->variables[index];
    const std::string label = deparse(written);
    Input& input = inputs_[index];
    if (const int response = designer_->coding_->imputed_by(written); response >= 0) {
      input.moments = designer_->moments_[response];
      const ColumnScale scale{input.moments.sd, input.moments.sd, false, input.moments};
      input.columns.push_back(
          {brms_spelling(label), std::vector<double>(frame_->rows(), 1), scale, response});
    } else if (written.is(Kind::call, "poly")) {
      std::vector<std::vector<double>> powers = frame_->polynomial(written, *source_);
      for (std::vector<double>& power : powers) {
        const std::string suffix = powers.size() == 1 ? "" : std::to_string(input.columns.size() + 1);
        input.columns.push_back(measured_column(label + suffix, std::move(power)));
      }
    } else if (Variable variable = frame_->evaluate(written, *source_); variable.is_categorical()) {
      input.factor = std::move(variable);
    } else {
      input.columns.push_back(measured_column(label, std::move(variable.numbers)));
    }
    if (!input.columns.empty() && input.columns[0].imputed < 0)
      input.moments = moments_of(input.columns[0].values);
    if (frame_->is_fitted()) check_varies(input, written);
  }

  void check_varies(const Input& input, const Expression& written) const {
    const Variable& factor = input.factor;
    if (factor.is_categorical()
            ? std::ranges::count(factor.codes, factor.codes[0]) == std::ssize(factor.codes)
            : input.moments.sd == 0) {
      fail(
          fmt::format("the predictor {} is the same in every row that is used", in_quotes(deparse(written))));
    }
    constexpr std::size_t kFewLevels = 10;
    if (written.kind == Kind::name && factor.levels.size() > std::max(kFewLevels, factor.codes.size() / 2)) {
      fail(fmt::format(
          "the predictor {} is text, such as {}, with {} different values in {} rows. If it is a "
          "quantity, write it as plain numbers",
          in_quotes(factor.name), in_quotes(factor.levels[0]), factor.levels.size(), factor.codes.size()));
    }
  }

  void check_columns() const {
    for (const DesignColumn& column : columns_) {
      const MeanAndSd moments = moments_of(column.values);
      if (moments.sd == 0 && (column.imputed < 0 || moments.mean == 0))
        fail(fmt::format("the predictor behind {} is the same in every row", in_quotes(column.name)));
      if (!std::isfinite(moments.sd))
        fail(fmt::format("the predictor behind {} overflows", in_quotes(column.name)));
    }
  }

  void check_size(double more_columns, int index) const {
    if (static_cast<double>(columns_.size()) + more_columns <= kMostColumns &&
        designer_->cells_ + (more_columns * static_cast<double>(frame_->rows())) <= kMostCells) {
      return;
    }
    fail(fmt::format("with {}, the design passes the limit of {} coefficients or {} cells",
                     in_quotes(deparse(list_->variables[index])), kMostColumns, kMostCells));
  }

  void add_terms(const std::vector<Term>& terms, bool intercept) {
    // brms hands R the sorted terms, so their variables take the order in which they appear there.
    std::map<int, std::size_t> places;
    for (const Term& term : terms) {
      for (const int index : term) places.try_emplace(index, places.size());
    }
    bool keeps_next_factor_whole = !intercept;
    bool has_baseline = intercept;
    for (const Term& term : terms) {
      Term ordered = term;
      std::ranges::sort(ordered, {}, [&](int index) { return places.at(index); });
      std::vector<DesignColumn> products;
      bool is_baseline = !has_baseline && has_only_factors(term);
      for (const int index : ordered) {
        const bool drops_first = inputs_.at(index).factor.is_categorical() &&
                                 is_spanned(terms, term, index) &&
                                 !std::exchange(keeps_next_factor_whole, false);
        is_baseline = is_baseline && !drops_first;
        products = extend(products, index, drops_first ? 1 : 0);
      }
      has_baseline = has_baseline || is_baseline;
      const double widening = extrapolation(term);
      for (DesignColumn& column : products) {
        column.scale.step /= widening;
        column.scale.cautious_step /= widening;
        column.scale.is_baseline = is_baseline;
        designer_->cells_ += static_cast<double>(frame_->rows());
        columns_.push_back(std::move(column));
      }
    }
  }

  // R drops a factor's first level where an earlier term spans the rest of this one.
  static bool is_spanned(const std::vector<Term>& terms, const Term& term, int factor) {
    Term rest = term;
    std::erase(rest, factor);
    return rest.empty() || std::any_of(terms.data(), &term, [&](const Term& earlier) {
             return std::ranges::includes(earlier, rest);
           });
  }

  [[nodiscard]] std::vector<DesignColumn> extend(const std::vector<DesignColumn>& products, int index,
                                                 std::size_t first) const {
    const Input& input = inputs_.at(index);
    const std::size_t end = std::max(input.factor.levels.size(), input.columns.size());
    check_size(static_cast<double>((end - first) * std::max<std::size_t>(products.size(), 1)), index);
    std::vector<DesignColumn> extended;
    for (std::size_t place = first; place < end; ++place) {
      DesignColumn part =
          input.factor.is_categorical() ? indicator(input.factor, place) : input.columns[place];
      for (const DesignColumn& product : products) extended.push_back(product_of(product, part));
      if (products.empty()) extended.push_back(std::move(part));
    }
    return extended;
  }

  Designer* designer_;
  Frame* frame_;
  const TermList* list_;
  const SourceText* source_;
  std::map<int, Input> inputs_;
  std::vector<DesignColumn> columns_;
};

std::vector<DesignColumn> Designer::population(const Formula& formula) {
  std::vector<DesignColumn> columns = Builder(*this, formula.right.population, formula.source).build();
  if (formula.right.intercept_at_zero)
    columns.insert(columns.begin(),
                   {"Intercept", std::vector<double>(frame_->rows(), 1), {.is_baseline = true}});
  return columns;
}

std::vector<DesignColumn> Designer::varying(const GroupFormula& group, const SourceText& source) {
  for (const Expression& variable : group.effects.variables) {
    if (variable.is(Kind::call, "mi")) refuse_syntax(variable, source, "mi() in a group term");
  }
  Builder builder(*this, group.effects, source);
  std::vector<DesignColumn> columns = builder.build();
  if (group.effects.intercept) {
    const double step = 1 / builder.extrapolation({});
    columns.insert(columns.begin(), {"Intercept", {}, {step, step, true}});
  }
  return columns;
}

std::vector<double> Designer::offset(const Formula& formula) {
  std::vector<double> total;
  for (const Expression& written : formula.right.offsets) {
    const std::vector<double> values = frame_->numbers(written, formula.source);
    total.resize(values.size());
    std::ranges::transform(total, values, total.begin(), std::plus{});
  }
  return total;
}

std::vector<std::string> reordered_names(std::string_view name, std::string_view start) {
  constexpr std::size_t kMostParts = 5;
  if (!name.starts_with(start)) return {};
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(name.substr(start.size()), ':'))
    parts.emplace_back(part.begin(), part.end());
  if (parts.size() > kMostParts) return {};
  std::vector<std::string> names;
  std::ranges::sort(parts);
  do names.push_back(fmt::format("{}{}", start, fmt::join(parts, ":")));
  while (std::ranges::next_permutation(parts).found);
  std::erase(names, name);
  return names;
}

}  // namespace calibrant
