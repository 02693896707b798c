// A model laid out for the kernels, with the names of its values.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/model/regression/spec.hpp"
#include "host/model/sem/spec.hpp"
#include "kernels/models/description.hpp"

namespace calibrant {

struct Quantity {
  std::string name;
  int value = 0;          // index in the model's values
  bool constant = false;  // reported, but left out of ranks and R-hat
};

struct CompiledModel {
  kernels::ModelDescription description;
  std::vector<std::shared_ptr<const void>> arrays;  // what the description points into
  std::vector<double> data;                         // the observed responses, column by column
  std::vector<Quantity> parameters;                 // in the order they are reported
  std::vector<Quantity> group_effects;
  std::map<std::string, int> value_places;  // of a regression, by every name above
  bool effects_integrated_out = false;      // if so, the joint log-likelihood does not read them
  std::vector<double> fixed_values;         // a whole value vector: the constants, and zero elsewhere
};

CompiledModel compile(const RegressionSpec& spec);

CompiledModel compile(const SemSpec& spec);

}  // namespace calibrant
