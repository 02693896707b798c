// The design matrix and the group terms of a formula, coded as R codes them and named as brms names them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/data/variable.hpp"
#include "host/language/formula.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

struct DesignColumn {
  std::string name;  // b_Days
  std::vector<double> values;
  // The change in the predictor that the default prior is scaled by: its SD, for a main effect.
  double step = 1;
};

// `variables` is indexed like the formula's. Throws InputError, naming `file`.
std::vector<DesignColumn> design_columns(const Formula& formula, std::span<const Variable> variables,
                                         const std::string& file);

// The term for all combinations of `factors` that have rows, without its prior. Throws InputError.
GroupTerm group_term(std::span<const Variable> factors, const std::string& file);

}  // namespace calibrant
