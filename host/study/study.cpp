#include "host/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include "host/study/lavaan_options.hpp"
#include "host/study/settings.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr auto kKeys = std::to_array<StudyKey>({
    {"data", KeyKind::single, "CSV file with one row per observation", false},
    {"formula", KeyKind::list, "Regression formula, as in brms: \"y ~ x + (1 | group)\"", false},
    {"family", KeyKind::list, "Distribution of the response, as in brms; gaussian if not given", false},
    {"sem", KeyKind::single, "Structural equation model in lavaan syntax: \"f =~ x1 + x2 + x3\"", false},
    {"std_lv", KeyKind::boolean, "Fix each factor's variance at 1, in place of its first loading"},
    {"orthogonal", KeyKind::boolean, "Leave factors uncorrelated by default"},
    {"growth", KeyKind::boolean, "Use the defaults of a latent growth model"},
    {"meanstructure", KeyKind::boolean, "With =false, leave the intercepts out of the results"},
    {"group", KeyKind::single, "Column that splits the rows into groups"},
    {"group_label", KeyKind::list, "The groups to use, in order"},
    {"group_equal", KeyKind::list, "Kinds of parameter held equal across groups, such as loadings"},
    {"group_partial", KeyKind::list, "Parameters that group_equal leaves out"},
    {"cluster", KeyKind::single, "Column of clusters in a two-level model"},
    {"ordered", KeyKind::list, "Variables that are ordinal, or true for all"},
    {"categories", KeyKind::list,
     "Codes of ordinal or categorical responses: 5, \"u1 = 2\" or \"u2 = c('low', 'high')\"", false},
    {"auxiliary", KeyKind::list, "Columns outside the model that help to predict its missing cells"},
    {"sample_cov", KeyKind::list, "In place of data: each group's covariance matrix, as a CSV file"},
    {"sample_mean", KeyKind::list, "Its means, as numbers or a CSV file for each group"},
    {"sample_nobs", KeyKind::list, "Its number of rows, for each group"},
    {"rows", KeyKind::list, "In place of data, to plan a study: the number of rows, in each group of a sem",
     false},
    {"design", KeyKind::list, "With a formula and rows, how a column is made: \"school = groups(30)\"",
     false},
    {"censoring_left", KeyKind::single,
     "Under cens(), the number or column that simulated responses are cut at from below", false},
    {"censoring_right", KeyKind::single, "The same from above", false},
    {"censoring_interval", KeyKind::single, "The width of the intervals that the others are known to", false},
    {"cluster_size", KeyKind::single, "Rows in each cluster of a planned study"},
    {"missingness_rate", KeyKind::single, "Share of cells that simulated data lack"},
    {"missingness_variables", KeyKind::list, "The variables that lack them"},
    {"missingness_depends_on", KeyKind::single, "A variable that predicts which cells are missing"},
    {"missingness_strength", KeyKind::single, "Change in the log odds of a missing cell for each SD of it"},
    {"missingness_dropout", KeyKind::boolean, "The variables are waves, and who misses one never returns"},
});

bool to_boolean(std::string_view key, const SourceText& value) {
  if (value.text != "true" && value.text != "false")
    value.fail(0, fmt::format("{} must be true or false.", key));
  return value.text == "true";
}

int to_count(std::string_view key, const SourceText& value) {
  const double count = parse_number(value.text).value_or(0);
  if (count < 1 || count > std::numeric_limits<int>::max() || count != std::floor(count)) {
    value.fail(0, fmt::format("{} must be a positive whole number.", key));
  }
  return static_cast<int>(count);
}

double to_number(std::string_view key, const SourceText& value) {
  const std::optional<double> number = parse_number(trim(value.text));
  if (!number || !std::isfinite(*number)) value.fail(0, fmt::format("{} must be a number.", key));
  return *number;
}

// The keys that say where the observations come from.
void apply_source(Study& study, std::string_view key, const std::vector<SourceText>& values,
                  const std::filesystem::path& folder) {
  const auto each = [&](auto convert) {
    std::vector<decltype(convert(key, values[0]))> converted(values.size());
    std::ranges::transform(values, converted.begin(), std::bind_front(convert, key));
    return converted;
  };
  const auto to_path = [&](std::string_view, const SourceText& value) { return folder / value.text; };
  if (key == "data") study.data = folder / values[0].text;
  if (key == "rows") study.rows = each(to_count);
  if (key == "cluster_size") study.cluster_size = to_count(key, values[0]);
  if (key == "sample_cov") study.sample_cov = each(to_path);
  if (key == "sample_nobs") study.sample_nobs = each(to_count);
  if (key == "sample_mean") {
    const bool are_numbers = parse_number(trim(values[0].text)).has_value();
    study.sample_mean_values = are_numbers ? each(to_number) : std::vector<double>();
    study.sample_mean = are_numbers ? std::vector<std::filesystem::path>() : each(to_path);
  }
}

void apply_missingness(MissingnessPlan& plan, std::string_view key, const std::vector<SourceText>& values) {
  const SourceText& value = values.front();
  if (key == "missingness_variables") plan.variables = values;
  if (key == "missingness_depends_on") plan.depends_on = value;
  if (key == "missingness_strength") plan.strength = to_number("the strength of missingness", value);
  if (key == "missingness_dropout") plan.dropout = to_boolean("dropout", value);
  if (key == "missingness_rate") {
    const double rate = to_number("the rate of missingness", value);
    if (rate < 0 || rate >= 1) value.fail(0, "the rate of missingness must be at least 0 and below 1.");
    plan.rate = rate;
  }
}

SourceText flag_text(std::string origin, std::string text) {
  SourceText source{.text = std::move(text), .origin = std::move(origin)};
  if (const auto bad = find_invalid_text(source.text)) source.fail(*bad, "this is not UTF-8 text.");
  return source;
}

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// Splits "name = value(...)".
std::pair<std::string, SourceText> parse_assignment(const std::string& flag, const std::string& text,
                                                    std::string_view form) {
  const SourceText whole = flag_text(flag + " " + in_quotes(text), text);
  const std::size_t equals = text.rfind('=', text.find('('));
  if (equals == std::string::npos || text[equals + 1] == '~') {
    throw InputError(fmt::format("{}: write a name, = and {}.", whole.origin, form));
  }
  const std::string_view value = unquoted(std::string_view(text).substr(equals + 1));
  return {std::string(unquoted(std::string_view(text).substr(0, equals))),
          {std::string(value), whole.origin, 1, static_cast<int>(value.data() - text.data()) + 1}};
}

// Each takes the place of an earlier entry for its column.
void apply_design(std::vector<DesignEntry>& design, const std::vector<SourceText>& values) {
  for (const SourceText& value : values) {
    auto [column, recipe] = parse_assignment("--design", value.text, "a recipe, as in \"x = normal(0, 1)\"");
    const auto earlier = std::ranges::find(design, column, &DesignEntry::column);
    (earlier == design.end() ? design.emplace_back() : *earlier) =
        DesignEntry{std::move(column), std::move(recipe)};
  }
}

void apply_censoring(CensoringPlan& plan, std::string_view key, const SourceText& value) {
  if (key == "censoring_left") plan.left = value;
  if (key == "censoring_right") plan.right = value;
  if (key == "censoring_interval") {
    const double width = to_number("the interval of censoring", value);
    if (width <= 0) value.fail(0, "the interval of censoring must be positive.");
    plan.interval = width;
  }
}

// `values` is not empty. Paths in it are relative to `folder`.
void apply(Study& study, const StudyKey& key, const std::vector<SourceText>& values,
           const std::filesystem::path& folder) {
  if (key.kind != KeyKind::list && values.size() > 1)
    values[1].fail(0, fmt::format("{} takes one value.", key.name));
  for (const SourceText& value : values) {
    if (trim(value.text).empty()) value.fail(0, fmt::format("{} is empty.", key.name));
  }
  const SourceText& value = values.front();
  apply_source(study, key.name, values, folder);
  apply_missingness(study.missingness, key.name, values);
  apply_censoring(study.censoring, key.name, value);
  if (key.name == "design") apply_design(study.design, values);
  if (key.name == "formula") study.formulas = values;
  if (key.name == "family") study.families = values;
  if (key.name == "sem") study.sem = value;
  if (key.name == "std_lv") study.std_lv = to_boolean(key.name, value);
  if (key.name == "orthogonal") study.orthogonal = to_boolean(key.name, value);
  if (key.name == "growth") study.growth = to_boolean(key.name, value);
  if (key.name == "meanstructure") study.meanstructure = to_boolean(key.name, value);
  if (key.name == "group") study.group = value.text;
  if (key.name == "group_label") study.group_label = values;
  if (key.name == "group_equal") study.group_equal = values;
  if (key.name == "group_partial") study.group_partial = values;
  if (key.name == "cluster") study.cluster = value.text;
  if (key.name == "ordered") study.ordered = values;
  if (key.name == "categories") study.categories = values;
  if (key.name == "auxiliary") study.auxiliary = values;
  if (key.sem_only && value.text != "false") study.sem_key = key.name;
  if (study.sem_key == key.name && value.text == "false") study.sem_key = {};
}

const StudyKey& find_key(std::string_view name, std::string_view place) {
  const auto* const found = std::ranges::find(kKeys, name, &StudyKey::name);
  if (found != kKeys.end()) return *found;
  if (const std::string_view advice = lavaan_option_advice(name); !advice.empty())
    throw InputError(fmt::format("{}: {} is not a key here. {}", place, in_quotes(name), advice));
  std::vector<std::string> names{"priors"};
  for (const StudyKey& key : kKeys) names.emplace_back(key.name);
  throw InputError(fmt::format("{}: unknown key {}.{}", place, in_quotes(name), suggest_names(name, names)));
}

}  // namespace

void Study::forget_observations() {
  data.clear();
  rows.clear();
  cluster_size.reset();
  design.clear();
  sample_cov.clear();
  sample_mean.clear();
  sample_mean_values.clear();
  sample_nobs.clear();
}

std::span<const StudyKey> study_keys() { return kKeys; }

Study load_study(const std::optional<std::filesystem::path>& file, std::span<const StudyFlag> flags,
                 std::span<const std::string> priors) {
  Study study;
  if (file) {
    study.source = file->string();
    StudyFile contents = read_study_file(*file);
    for (const Setting& setting : contents.settings) {
      const StudyKey& key = find_key(setting.key, setting.place);
      if (!setting.values.empty()) apply(study, key, setting.values, file->parent_path());
    }
    study.priors = std::move(contents.priors);
    std::ranges::move(contents.design, std::back_inserter(study.design));
  }
  std::map<std::string, std::vector<SourceText>> flagged;
  for (const StudyFlag& flag : flags) flagged[flag.key].push_back(flag_text("--" + flag.key, flag.value));
  if (flagged.contains("data") || flagged.contains("rows")) {
    const std::optional<int> cluster_size = study.cluster_size;
    std::vector<DesignEntry> design = std::move(study.design);
    study.forget_observations();
    if (flagged.contains("rows")) {
      study.cluster_size = cluster_size;
      study.design = std::move(design);
    }
  } else if (flagged.contains("sample_cov") && study.sample_cov.empty()) {
    study.forget_observations();
  }
  for (const auto& [name, values] : flagged) apply(study, find_key(name, "--" + name), values, {});

  std::vector<PriorSetting> overrides;
  for (const std::string& text : priors) {
    auto [target, distribution] =
        parse_assignment("--prior", text, "a distribution, as in \"b = normal(0, 1)\"");
    PriorSetting prior{std::move(target), std::move(distribution)};
    const auto same_target = [key = prior_key(prior.target)](const PriorSetting& other) {
      return prior_key(other.target) == key;
    };
    if (std::ranges::any_of(overrides, same_target)) {
      throw InputError(fmt::format("--prior sets {} twice.", in_quotes(prior.target)));
    }
    std::erase_if(study.priors, same_target);
    overrides.push_back(std::move(prior));
  }
  study.priors.insert(study.priors.end(), overrides.begin(), overrides.end());
  return study;
}

std::string prior_key(std::string_view target) {
  std::string key(target);
  std::erase(key, ' ');
  // The variables of a covariance, or of a path's product, may come in either order.
  const bool is_covariance = key.find("~~") != std::string::npos;
  const std::string joint = is_covariance ? "~~" : ":";
  const std::size_t at = key.find(joint);
  if (at == std::string::npos || key.find('~') > at) return key;
  const std::size_t start = is_covariance ? 0 : key.find('~') + 1;
  std::size_t end = key.size();  // of the second variable, before any level or group
  for (const std::string_view mark : {".l", ".g"}) {
    const std::size_t digits = key.find_last_not_of("0123456789", end - 1) + 1;
    if (digits < end && std::string_view(key).substr(0, digits).ends_with(mark)) end = digits - mark.size();
  }
  const std::string left = key.substr(start, at - start);
  const std::string right = key.substr(at + joint.size(), end - at - joint.size());
  return left <= right ? key : key.substr(0, start) + right + joint + left + key.substr(end);
}

}  // namespace calibrant
