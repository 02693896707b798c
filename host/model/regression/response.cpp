#include "host/model/regression/response.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/data/categories.hpp"
#include "host/data/cells.hpp"
#include "host/language/call.hpp"
#include "host/model/regression/columns.hpp"
#include "host/study/categories.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using kernels::FamilyKind;
using kernels::kInfinity;

bool has_categories(const ResponseOutline& response) {
  return response.family.info().traits.kind != FamilyKind::plain;
}

void find_two_labels(ResponseOutline& response, const Table& table, std::vector<std::string>& notes) {
  const Column* column = response.formula.left.kind == Kind::name ? table.find(response.label) : nullptr;
  if (column == nullptr || !starts_with_word(*column)) return;
  const Variable variable = read_with_gaps(table, *column);
  const std::vector<std::string>& levels = variable.levels;
  if (levels.size() == 1 && parse_logical(levels[0])) {
    response.categories = {"FALSE", "TRUE"};
    return;
  }
  if (levels.size() != 2) {
    std::vector<std::string> shown;
    for (std::size_t level = 0; level < std::min<std::size_t>(levels.size(), 5); ++level)
      shown.push_back(
          fmt::format("{} (line {})", in_quotes(levels[level]), table.lines[variable.first_row(level)]));
    throw InputError(fmt::format("{}: a response in text needs exactly two values, but column {} has {}: {}.",
                                 table.source, in_quotes(variable.name), levels.size(),
                                 fmt::join(shown, ", ")));
  }
  notes.push_back(fmt::format("In the response {}, {} counts as 1 and {} as 0.", in_quotes(variable.name),
                              in_quotes(levels[1]), in_quotes(levels[0])));
  response.categories = levels;
}

void find_own_categories(ResponseOutline& response, const Table& table, std::vector<std::string>& notes) {
  const Expression& name = category_column(response);
  const auto fail = [&](std::string_view cause) {
    response.formula.source.fail(name.offset,
                                 fmt::format("the response {} {}.", in_quotes(name.text), cause));
  };
  if (table.find(name.text) == nullptr) fail("has no data, so it needs its categories, as in categories = 5");
  const std::vector<std::string>& codes = response.categories = find_categories(table, table.at(name.text));
  if (codes.size() < 2 || codes.size() > kMostCategories)
    fail(fmt::format("has {} different values, but {} takes from 2 to {}", codes.size(),
                     response.family.title, kMostCategories));
  if (response.family.info().traits.kind != FamilyKind::cumulative) return;
  if (!are_numbers(codes)) {
    if (codes.size() > 2) {
      fail(fmt::format(
          "is ordinal, but words have no order of their own. Put them in order in categories = \"{}\"",
          categories_entry(name.text, codes)));
    }
    notes.push_back(fmt::format("In column {}, {} is below {}.", in_quotes(name.text), in_quotes(codes[0]),
                                in_quotes(codes[1])));
  } else if (codes.front() != "1" || codes.back() != std::to_string(codes.size())) {
    notes.push_back(fmt::format(
        "The categories of {} are the {} values that it has: {}. To add unused ones, give categories.",
        in_quotes(name.text), codes.size(), fmt::join(codes, ", ")));
  }
}

void put_reference_first(ResponseOutline& response) {
  if (!response.family.reference) return;
  const std::string& reference = *response.family.reference;
  std::vector<std::string>& codes = response.categories;
  const auto found = std::ranges::find(codes, reference);
  if (found == codes.end()) {
    response.family.source.fail(0, fmt::format("refcat {} is not a category of {}.{}", in_quotes(reference),
                                               in_quotes(response.label), suggest_names(reference, codes)));
  }
  std::rotate(codes.begin(), found, found + 1);
}

void read_category_entries(std::vector<ResponseOutline>& responses, std::span<const SourceText> entries) {
  std::set<std::string> given;
  for (const SourceText& entry : entries) {
    const auto [name, codes] = parse_categories_entry(entry);
    if (!given.insert(name).second)
      entry.fail(0, "an earlier entry of categories covers the same variables.");
    bool is_used = false;
    for (ResponseOutline& response : responses) {
      if (!has_categories(response) || (!name.empty() && name != category_column(response).text)) continue;
      is_used = true;
      if (!name.empty() || response.categories.empty()) response.categories = codes;
    }
    if (!is_used) entry.fail(0, "categories are for a response in the family cumulative or categorical.");
  }
}

std::vector<double> checked_numbers(const Expression& written, const SourceText& source, Frame& frame,
                                    const auto& passes, std::string_view cause) {
  std::vector<double> values = frame.numbers(written, source);
  const auto fault = std::ranges::find_if_not(values, passes);
  if (fault != values.end()) frame.fail(written, static_cast<std::size_t>(fault - values.begin()), cause);
  return values;
}

// As in brms, a word may be cut short.
double censoring_code(const std::string& label) {
  if (const std::optional<bool> logical = parse_logical(label))
    return *logical ? kRightCensored : kNotCensored;
  double code = kLeftCensored;
  for (const std::string_view word : {"left", "none", "right", "interval"}) {
    if (word.starts_with(label)) return code;
    ++code;
  }
  return NAN;
}

double trials_at(const RegressionResponse& response, std::size_t row) {
  return response.trials.empty() ? 1 : response.trials[row];
}

}  // namespace

const Expression& category_column(const ResponseOutline& response) {
  const Expression& left = response.formula.left;
  const bool is_marked = left.kind == Kind::call && left.operands.size() == 1 &&
                         (left.text == "factor" || left.text == "as.factor" || left.text == "ordered");
  const Expression& column = is_marked ? left.operands[0] : left;
  if (column.kind != Kind::name) {
    refuse_syntax(left, response.formula.source,
                  fmt::format("a computed response in {}", response.family.title));
  }
  return column;
}

bool is_censoring_code(double code) {
  return code >= double{kLeftCensored} && code <= double{kIntervalCensored} && code == std::floor(code);
}

void find_response_categories(std::vector<ResponseOutline>& responses, const Table& table, Study& frozen,
                              std::vector<std::string>& notes) {
  read_category_entries(responses, std::exchange(frozen.categories, {}));
  for (ResponseOutline& response : responses) {
    if (is_binary(response.family.info())) find_two_labels(response, table, notes);
    if (!has_categories(response)) continue;
    if (response.categories.empty()) find_own_categories(response, table, notes);
    // A simulated data set may lack a category, and must still give this model.
    frozen.categories.push_back(
        {categories_entry(category_column(response).text, response.categories), "categories"});
    put_reference_first(response);
  }
}

void read_conditions(const ResponseOutline& outline, Frame& frame, RegressionResponse& response) {
  const ResponseTerms& terms = outline.formula.terms;
  const SourceText& source = outline.formula.source;
  if (terms.trials) {
    constexpr double kMostTrials = 1e15;
    const auto is_count = [](double value) {
      return value >= 0 && value <= kMostTrials && value == std::floor(value);
    };
    response.trials =
        checked_numbers(*terms.trials, source, frame, is_count, "is not a whole number of trials");
  }
  if (terms.errors) {
    const auto is_error = [&](double value) { return value > 0 || (value == 0 && terms.adds_sigma); };
    response.errors =
        checked_numbers(*terms.errors, source, frame, is_error, "is not a positive standard error");
  }
  if (!terms.lower && !terms.upper) return;
  response.lower =
      terms.lower ? frame.numbers(*terms.lower, source, true) : std::vector(frame.rows(), -kInfinity);
  response.upper =
      terms.upper ? frame.numbers(*terms.upper, source, true) : std::vector(frame.rows(), kInfinity);
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    if (outline.family.info().traits.discrete) {
      response.lower[row] = std::ceil(response.lower[row]) - 1;
      response.upper[row] = std::floor(response.upper[row]);
    }
    if (response.lower[row] < response.upper[row]) continue;
    frame.fail(terms.lower ? *terms.lower : terms.upper.value_or(Expression{}), row,
               "leaves no room between the bounds of trunc()");
  }
}

std::vector<double> read_response_values(const ResponseOutline& outline, Frame& frame) {
  const Table& table = frame.table();
  if (has_categories(outline))
    return read_categories(table, table.at(category_column(outline).text), outline.categories);
  const Expression& left = outline.formula.left;
  if (const Column* column = left.kind == Kind::name ? table.find(left.text) : nullptr;
      column != nullptr && starts_with_word(*column)) {
    return outline.categories.empty() ? read_measurements(table, *column)  // which says what is wrong
                                      : read_categories(table, *column, outline.categories);
  }
  return frame.numbers(left, outline.formula.source);
}

void read_weights(const ResponseOutline& outline, Frame& frame, RegressionResponse& response) {
  const ResponseTerms& terms = outline.formula.terms;
  if (!terms.weights) return;
  const SourceText& source = outline.formula.source;
  response.weights = checked_numbers(
      *terms.weights, source, frame, [](double weight) { return weight >= 0; }, "is a negative weight");
  const double mean =
      std::reduce(response.weights.begin(), response.weights.end()) / static_cast<double>(frame.rows());
  if (mean == 0) source.fail(terms.weights->offset, "every weight is 0.");
  for (double& weight : response.weights) weight /= terms.scales_weights ? mean : 1;
}

void read_censoring(const ResponseOutline& outline, Frame& frame, RegressionResponse& response) {
  const ResponseTerms& terms = outline.formula.terms;
  if (!terms.censoring) return;
  const SourceText& source = outline.formula.source;
  Variable written = frame.evaluate(*terms.censoring, source);
  response.censoring = std::move(written.numbers);
  for (const int level : written.codes) response.censoring.push_back(censoring_code(written.levels[level]));
  response.upper_ends =
      terms.upper_ends ? frame.numbers(*terms.upper_ends, source) : std::vector<double>(frame.rows());
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    const double code = response.censoring[row];
    if (!is_censoring_code(code))
      frame.fail(*terms.censoring, row,
                 "is not a censoring code: -1, 0, 1 or 2, or left, none, right or interval");
    if (code != double{kIntervalCensored}) {
      response.upper_ends[row] = 0;
    } else if (!terms.upper_ends) {
      frame.fail(*terms.censoring, row, "marks an interval, whose upper end goes in cens(code, y2)");
    } else if (!(response.upper_ends[row] > response.values[row]) && !std::isnan(response.values[row])) {
      frame.fail(*terms.upper_ends, row, "is not above the response, so it cannot end its interval");
    }
    if (std::isnan(response.upper_ends[row])) response.upper_ends[row] = 0;
  }
}

CensoringRule read_censoring_rule(const ResponseOutline& outline, const CensoringPlan& plan, Frame& frame) {
  const kernels::FamilyInfo& family = outline.family.info();
  const auto limits = [&](const std::optional<SourceText>& text, double none) {
    if (!text) return std::vector<double>();
    const Expression written = parse_limit(*text, frame.table().names());
    std::vector<double> values = frame.numbers(written, *text, true);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row])) values[row] = none;
      if (values[row] == none || (std::isfinite(values[row]) && family.allows(values[row], values[row])))
        continue;
      frame.fail(written, row,
                 fmt::format("cannot be a limit for {}, which allows only {}", family.name, family.support));
    }
    return values;
  };
  CensoringRule rule{limits(plan.left, -kInfinity), limits(plan.right, kInfinity), plan.interval.value_or(0)};
  for (std::size_t row = 0; plan.left && plan.right && row < frame.rows(); ++row) {
    if (rule.left[row] > rule.right[row])
      plan.left->fail(0, "the left limit of censoring is above the right.");
  }
  const Formula& formula = outline.formula;
  if (plan.interval && !formula.terms.upper_ends)
    formula.source.fail(formula.left.offset,
                        "censoring to an interval needs a column for its upper end: cens(code, y2).");
  if (family.traits.discrete && rule.interval != std::floor(rule.interval))
    formula.source.fail(formula.left.offset,
                        "counts can only be censored to an interval that is a whole number.");
  return rule;
}

void check_support(const FamilyChoice& family, const RegressionResponse& response, const Frame& frame,
                   const Expression& shown) {
  const kernels::FamilyInfo& info = family.info();
  if (info.traits.kind != FamilyKind::plain) return;
  for (std::size_t row = 0; row < response.values.size(); ++row) {
    if (std::isnan(response.values[row])) continue;
    // An interval may start at the edge of the support, or end beyond it.
    const bool is_interval =
        !response.censoring.empty() && response.censoring[row] == double{kIntervalCensored};
    const double start = response.values[row];
    const double end = is_interval ? response.upper_ends[row] : start;
    if (!info.allows(start, trials_at(response, row)) && !info.allows(end, trials_at(response, row)))
      frame.fail(shown, row,
                 fmt::format("cannot be a {} response, which allows only {}", info.name, info.support));
    if (response.lower.empty()) continue;
    const bool is_below = end < response.lower[row] || (info.traits.discrete && end == response.lower[row]);
    if (is_below || start > response.upper[row]) frame.fail(shown, row, "is outside the bounds of trunc()");
  }
}

}  // namespace calibrant
