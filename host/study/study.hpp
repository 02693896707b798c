// A study: the data, model and priors that the user asked for, in a TOML file or in flags.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/language/source_text.hpp"

namespace calibrant {

struct PriorSetting {
  std::string target;  // a class, or a parameter's printed name
  SourceText distribution;
};

// The same for every spelling of one target: `x2 ~~ x1` and `x1~~x2`.
std::string prior_key(std::string_view target);

// How sbc and simulate hide cells. With no rate, they hide those that the data lack.
struct MissingnessPlan {
  std::optional<double> rate;
  std::vector<SourceText> variables;
  std::optional<SourceText> depends_on;
  std::optional<double> strength;
  bool dropout = false;
};

// A line of [design]: how a planned regression's column is made.
struct DesignEntry {
  std::string column;
  SourceText recipe;
};

// How sbc and simulate censor a response. A limit is a number or a column.
struct CensoringPlan {
  std::optional<SourceText> left;
  std::optional<SourceText> right;
  std::optional<double> interval;

  [[nodiscard]] bool is_given() const { return left || right || interval; }
};

struct Study {
  std::string source = "the study";  // the file's name, for messages
  std::filesystem::path data;        // absolute, or relative to the working directory
  std::vector<SourceText> formulas;
  std::vector<SourceText> families;
  std::optional<SourceText> sem;
  std::vector<PriorSetting> priors;

  // In place of data, each with one entry for each group.
  std::vector<int> rows;
  std::vector<std::filesystem::path> sample_cov;
  std::vector<std::filesystem::path> sample_mean;
  std::vector<int> sample_nobs;
  std::vector<double> sample_mean_values;  // in place of files: every mean of one group after another
  std::optional<int> cluster_size;
  std::vector<DesignEntry> design;

  std::string group;
  std::vector<SourceText> group_label;
  std::vector<SourceText> group_equal;
  std::vector<SourceText> group_partial;
  std::vector<SourceText> ordered;
  std::vector<SourceText> categories;
  std::vector<SourceText> auxiliary;
  std::string cluster;
  bool std_lv = false;
  bool growth = false;
  bool orthogonal = false;
  bool meanstructure = true;
  MissingnessPlan missingness;
  CensoringPlan censoring;
  bool keeps_empty_rows = false;  // no key: `predict` has a use for rows with no observed response
  std::string_view sem_key;       // one that was given and that only a sem takes, if there is any

  // Leaves the study with no data, plan or sample moments.
  void forget_observations();
};

enum class KeyKind : std::uint8_t {
  single,   // one value
  list,     // one value or several: as a flag, it may be repeated
  boolean,  // "true" or "false"
};

struct StudyKey {
  std::string_view name;  // as in the file: std_lv; or missingness_rate, for `rate` under [missingness]
  KeyKind kind = KeyKind::single;
  std::string_view help;
  bool sem_only = true;
};

// Every key but [priors].
std::span<const StudyKey> study_keys();

struct StudyFlag {
  std::string key;  // a StudyKey's name; a list's key comes once for each of its values
  std::string value;
};

// Flags win over the file. Each of `priors` reads "b = normal(0, 1)". Throws InputError.
Study load_study(const std::optional<std::filesystem::path>& file, std::span<const StudyFlag> flags = {},
                 std::span<const std::string> priors = {});

// A study file that loads as `study`. The data's path is written relative to `folder`, where the file
// will be saved, or as an absolute path if no folder is given.
std::string study_to_toml(const Study& study, const std::filesystem::path& folder = {});

}  // namespace calibrant
