// Studies to and from TOML.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <sstream>

#include "host/study/settings.hpp"
#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kLargestFileMib = 1;
constexpr int kFormatVersion = 1;

bool is_study_key(std::string_view name) {
  return std::ranges::find(study_keys(), name, &StudyKey::name) != study_keys().end();
}

class StudyReader {
 public:
  explicit StudyReader(const std::filesystem::path& file)
      : name_(file.string()), text_(read_text_file(file, kLargestFileMib)) {}

  StudyFile read() && {
    for (const toml::table root = parse(); const auto& [key, node] : root) {
      if (key == "priors" && node.is_table()) {
        read_priors(*node.as_table(), "");
      } else if (key == "priors") {
        fail(node, "priors must be a table: a line [priors], then lines such as b = \"normal(0, 1)\".");
      } else if ((key == "missingness" || key == "censoring") && node.is_table()) {
        for (const auto& [inner, value] : *node.as_table()) read_inner_setting(key.str(), inner, value);
      } else if (key == "design" && node.is_table()) {
        read_design(*node.as_table(), "");
        // A dot in a formula takes the columns in the order that they are written.
        std::ranges::stable_sort(contents_.design, {},
                                 [](const DesignEntry& entry) { return entry.recipe.line; });
      } else if (key != "version") {
        read_setting(key, node);
      } else if (node.value<int>() != kFormatVersion) {
        fail(node, fmt::format("this Calibrant reads study files of version {} only.", kFormatVersion));
      }
    }
    return std::move(contents_);
  }

 private:
  [[nodiscard]] std::string place(const toml::source_region& region) const {
    return fmt::format("{}, line {}, column {}", name_, region.begin.line, region.begin.column);
  }

  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", place(node.source()), cause));
  }

  [[nodiscard]] toml::table parse() const {
    try {
      return toml::parse(text_);
    } catch (const toml::parse_error& error) {
      throw InputError(
          fmt::format("{}: this is not valid TOML. {}", place(error.source()), error.description()));
    }
  }

  // The file's text for a node, without carriage returns.
  [[nodiscard]] std::string written_text(const toml::source_region& region) const {
    std::string written;
    toml::source_position at{1, 0};
    for (const char byte : text_) {
      if (starts_character(byte)) ++at.column;
      if (region.end < at) break;
      if (region.begin <= at && byte != '\r') written += byte;
      if (byte == '\n') at = {at.line + 1, 0};
    }
    return written;
  }

  [[nodiscard]] SourceText located(const toml::node& node) const {
    const toml::source_position start = node.source().begin;
    SourceText source{"", name_, static_cast<int>(start.line), static_cast<int>(start.column)};
    if (const auto* boolean = node.as_boolean()) {
      source.text = boolean->get() ? "true" : "false";
    } else if (const auto* integer = node.as_integer()) {
      source.text = std::to_string(integer->get());
    } else if (const auto* real = node.as_floating_point()) {
      source.text = number_text(real->get());
    } else if (const auto* string = node.as_string()) {
      source.text = string->get();
      skip_opening_quotes(source, written_text(node.source()));
    } else {
      fail(node, "expected text in quotes, a number, true or false.");
    }
    return source;
  }

  static void skip_opening_quotes(SourceText& source, std::string_view written) {
    const bool triple = written.starts_with(R"(""")") || written.starts_with("'''");
    source.column += triple ? 3 : 1;
    written.remove_prefix(std::min<std::size_t>(triple ? 3 : 1, written.size()));
    if (written.starts_with('\n')) {
      written.remove_prefix(1);
      ++source.line;
      source.column = 1;
    }
    // Escapes move the text away from where it was written, so places count from its own start.
    if (!written.starts_with(source.text)) {
      source.origin += fmt::format(", within the text that starts on line {}", source.line);
      source.line = source.column = 1;
    }
  }

  void read_setting(const toml::key& key, const toml::node& node) {
    Setting setting{std::string(key.str()), place(key.source()), {}};
    if (const auto* array = node.as_array()) {
      for (const toml::node& element : *array) setting.values.push_back(located(element));
    } else if (const auto* table = node.as_table()) {
      // Kept as a key that is not known, so that the error can suggest [priors].
      setting.key = fmt::format("[{}]", key.str());
      setting.place = place(table->source());
    } else {
      setting.values.push_back(located(node));
    }
    contents_.settings.push_back(std::move(setting));
  }

  void read_inner_setting(std::string_view table, const toml::key& key, const toml::node& node) {
    if (is_study_key(key.str())) {
      fail(node, fmt::format("{0} is not about {1}. Move it above the line [{1}].", key.str(), table));
    }
    read_setting(key, node);
    contents_.settings.back().key.insert(0, std::string(table) + "_");
  }

  // An array is short for sample() of its values.
  void read_design(const toml::table& table, const std::string& prefix) {
    for (const auto& [key, node] : table) {
      const std::string column = prefix + std::string(key.str());
      if (const auto* inner = node.as_table()) {
        read_design(*inner, column + ".");
      } else if (column == "rows" || column == "formula") {
        fail(node, fmt::format("{} is not a column. Move it above the line [design].", column));
      } else if (const auto* array = node.as_array()) {
        std::vector<std::string> values;
        for (const toml::node& element : *array) {
          const std::string text = located(element).text;
          const char quote = text.find('\'') == std::string::npos ? '\'' : '"';
          values.push_back(element.is_number() ? text : quote + text + quote);
        }
        const toml::source_position start = node.source().begin;
        contents_.design.push_back({column,
                                    {fmt::format("sample(c({}))", fmt::join(values, ", ")), name_,
                                     static_cast<int>(start.line), static_cast<int>(start.column)}});
      } else {
        contents_.design.push_back({column, located(node)});
      }
    }
  }

  // TOML reads b_Sepal.Length as a table within a table.
  void read_priors(const toml::table& table, const std::string& prefix) {
    for (const auto& [key, node] : table) {
      const std::string target = prefix + std::string(key.str());
      if (const auto* inner = node.as_table()) {
        read_priors(*inner, target + ".");
      } else if (is_study_key(target)) {
        fail(node, fmt::format("{} is not a prior. Move it above the line [priors].", target));
      } else if (node.is_string()) {
        contents_.priors.push_back({target, located(node)});
      } else {
        fail(node, R"text(a prior is text in quotes, such as "normal(0, 1)" or "constant(1)".)text");
      }
    }
  }

  std::string name_;
  std::string text_;
  StudyFile contents_;
};

std::string toml_string(std::string_view text) {
  std::string quoted;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    const auto code = static_cast<unsigned char>(byte);
    quoted += std::iscntrl(code) != 0 && byte != '\n' ? fmt::format("\\u{:04X}", code) : std::string(1, byte);
  }
  return text.find('\n') == std::string_view::npos ? '"' + quoted + '"' : "\"\"\"\n" + quoted + R"(""")";
}

std::string toml_key(std::string_view name) {
  const auto is_bare = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  if (!name.empty() && std::ranges::all_of(name, is_bare)) return std::string(name);
  std::ostringstream text;
  text << toml::toml_formatter(toml::value<std::string>(name), toml::format_flags::allow_unicode_strings);
  return text.str();
}

template <class Value>
std::string toml_values(std::string_view key, const std::vector<Value>& values) {
  if (values.empty()) return {};
  if (values.size() == 1) return fmt::format("{} = {}\n", key, values[0]);
  return fmt::format("{} = [{}]\n", key, fmt::join(values, ", "));
}

template <class Value, class Projection = std::identity>
std::string toml_line(std::string_view key, const std::vector<Value>& values, Projection text_of = {}) {
  std::vector<std::string> quoted;
  for (const Value& value : values) {
    const std::string& text = std::invoke(text_of, value);
    if (!text.empty()) quoted.push_back(toml_string(text));
  }
  return toml_values(key, quoted);
}

std::string toml_missingness(const MissingnessPlan& plan) {
  if (!plan.rate) return {};
  std::string text = fmt::format("\n[missingness]\nrate = {}\n", *plan.rate);
  text += toml_line("variables", plan.variables, &SourceText::text);
  if (plan.depends_on) text += toml_line("depends_on", std::vector{plan.depends_on->text});
  if (plan.strength) text += fmt::format("strength = {}\n", *plan.strength);
  if (plan.dropout) text += "dropout = true\n";
  return text;
}

std::string toml_plan(const Study& study) {
  std::string text = study.design.empty() ? "" : "\n[design]\n";
  for (const DesignEntry& entry : study.design)
    text += fmt::format("{} = {}\n", toml_key(entry.column), toml_string(entry.recipe.text));
  const CensoringPlan& plan = study.censoring;
  if (plan.is_given()) text += "\n[censoring]\n";
  if (plan.left) text += toml_line("left", std::vector{plan.left->text});
  if (plan.right) text += toml_line("right", std::vector{plan.right->text});
  if (plan.interval) text += fmt::format("interval = {}\n", *plan.interval);
  return text;
}

}  // namespace

StudyFile read_study_file(const std::filesystem::path& file) {
  if (file.extension() == ".csv") {
    throw InputError(file.string() +
                     " is in the place of the study file. Give data as --data, with a --formula or a --sem.");
  }
  return StudyReader(file).read();
}

std::string study_to_toml(const Study& study, const std::filesystem::path& folder) {
  std::string text = fmt::format("version = {}\n", kFormatVersion);
  const auto path_text = [&](const std::filesystem::path& file) {
    const std::filesystem::path whole = std::filesystem::absolute(file);
    return (folder.empty() ? whole : std::filesystem::proximate(whole, std::filesystem::absolute(folder)))
        .string();
  };
  if (!study.data.empty()) text += toml_line("data", std::vector{study.data}, path_text);
  text += toml_values("rows", study.rows);
  if (study.cluster_size) text += fmt::format("cluster_size = {}\n", *study.cluster_size);
  text += toml_line("sample_cov", study.sample_cov, path_text);
  text += toml_line("sample_mean", study.sample_mean, path_text);
  text += toml_values("sample_mean", study.sample_mean_values);
  text += toml_values("sample_nobs", study.sample_nobs);
  text += toml_line("formula", study.formulas, &SourceText::text);
  text += toml_line("family", study.families, &SourceText::text);
  if (study.sem) text += toml_line("sem", std::vector{study.sem->text});
  text += toml_line("group", std::vector{study.group});
  text += toml_line("group_label", study.group_label, &SourceText::text);
  text += toml_line("group_equal", study.group_equal, &SourceText::text);
  text += toml_line("group_partial", study.group_partial, &SourceText::text);
  text += toml_line("cluster", std::vector{study.cluster});
  text += toml_line("ordered", study.ordered, &SourceText::text);
  text += toml_line("categories", study.categories, &SourceText::text);
  text += toml_line("auxiliary", study.auxiliary, &SourceText::text);
  if (study.std_lv) text += "std_lv = true\n";
  if (study.orthogonal) text += "orthogonal = true\n";
  if (study.growth) text += "growth = true\n";
  if (!study.meanstructure) text += "meanstructure = false\n";
  text += toml_missingness(study.missingness);
  text += toml_plan(study);
  if (!study.priors.empty()) text += "\n[priors]\n";
  for (const PriorSetting& prior : study.priors) {
    text += fmt::format("{} = {}\n", toml_key(prior.target), toml_string(prior.distribution.text));
  }
  return text;
}

}  // namespace calibrant
