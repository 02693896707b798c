// A study's model, ready to run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/data/table.hpp"
#include "host/model/compiled.hpp"
#include "host/study/study.hpp"

namespace calibrant {

struct PriorInForce {
  std::string parameter;     // its printed name, or Intercept
  std::string prior_class;   // b, lambda
  std::string distribution;  // as a user would write it
  std::string remark;        // "truncated at 0", "at the predictors' means"; may be empty
  bool is_default = false;
};

enum class RowOrigin : std::uint8_t {
  data,
  moments,  // made up to have the study's sample_cov and sample_mean, so no single row means anything
  plan,     // from `rows`: the responses are placeholders
};

struct RegressionCoding;

struct Model {
  CompiledModel compiled;
  std::string title;  // one line: the formula and family, or the kind and size of the SEM
  std::optional<RegressionSpec> regression;
  std::shared_ptr<const RegressionCoding> coding;  // of a regression: how its spec follows from a table
  std::optional<SemSpec> sem;
  std::vector<PriorInForce> priors;
  std::vector<std::string> notes;  // for standard error, such as the rows that were dropped

  Table table;  // the rows and columns that the model uses
  // The columns of a simulated data file that are behind `compiled.data`, and the codes of those that hold
  // categories. A regression's are described in regression/simulated.hpp.
  std::vector<std::string> responses;
  std::vector<std::vector<std::string>> categories;
  std::vector<std::string> group_labels;  // of a SEM with a `group`
  RowOrigin origin = RowOrigin::data;
  Study frozen;  // the study with every default prior written out
};

// Reads the study's data and resolves its model. Throws InputError.
Model build_model(const Study& study);

// These throw InputError, saying that `what` cannot be done without data, or without real rows.
void require_data(const Model& model, std::string_view what);
void require_real_rows(const Model& model, std::string_view what);

// The responses of a simulated data file, as the kernels take them. Throws InputError.
std::vector<double> read_responses(const Model& model, const std::filesystem::path& file);

}  // namespace calibrant
