// A study's model, ready to run.
#pragma once

#include <filesystem>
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

struct Model {
  CompiledModel compiled;
  std::string title;          // one line: the formula and family, or the kind and size of the SEM
  std::optional<int> family;  // of a regression: its index in kernels::likelihood_families()
  std::optional<SemSpec> sem;
  std::vector<PriorInForce> priors;
  std::vector<std::string> notes;  // for standard error, such as the rows that were dropped

  Table table;                         // the rows and columns that the model uses
  std::vector<std::string> responses;  // the columns of `table` behind `compiled.data`
  Study frozen;                        // the study with every default prior written out
};

// Reads the study's data and resolves its model. Throws InputError.
Model build_model(const Study& study);

// The responses of a file laid out like `model.table`, as the kernels take them. Throws InputError.
std::vector<double> read_responses(const Model& model, const std::filesystem::path& file);

}  // namespace calibrant
