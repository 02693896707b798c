// A regression's formulas, sorted into responses and the parameters of their families.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/language/formula.hpp"
#include "host/model/regression/family.hpp"
#include "host/model/regression/frame.hpp"
#include "host/study/study.hpp"

namespace calibrant {

struct ResponseOutline {
  Formula formula;
  FamilyChoice family;
  std::map<std::string, Formula> parameters;  // those that have a formula or a constant: sigma, mu2, muLow
  std::string label;                          // y, log(y)
  std::string name;                           // as part of parameters' names; empty for a sole response
  std::vector<std::string> categories;        // by code
};

// What a parameter of a family is called.
struct ParameterName {
  std::string kind;      // mu, sigma, theta
  std::string own;       // sigma2, muLow
  std::string response;  // empty for a sole one

  [[nodiscard]] std::string whole() const;   // sigma2_y
  [[nodiscard]] std::string prefix() const;  // the same, but without a plain mu
};

// The parts that are not empty, with underscores between them.
std::string joined(std::initializer_list<std::string_view> parts);

// brms keeps only the letters and digits of a response or a category in a name.
std::string letters_and_digits(std::string_view text);

struct PredictorOutline {
  int response = 0;
  int component = 0;
  int parameter = 0;  // in the component; -1 for its share
  ParameterName name;
};

// One formula's part in a group term.
struct TermPart {
  int predictor = 0;
  int group = 0;  // in its formula's groups
};

struct TermOutline {
  std::vector<TermPart> parts;
  std::vector<std::string> level_keys;
};

struct RegressionCoding {
  std::vector<ResponseOutline> responses;
  std::vector<PredictorOutline> predictors;  // these two are indexed like the spec's
  std::vector<TermOutline> terms;
  Learned learned;
  std::vector<std::string> simulation_notes;

  [[nodiscard]] const Formula& formula_of(int predictor) const;
  [[nodiscard]] const GroupFormula& group_of(const TermPart& part) const;
  // The response that a call of mi() names, or -1.
  [[nodiscard]] int imputed_by(const Expression& call) const;
};

// Checks all that does not depend on the data. `columns` are those that there are. Throws InputError.
std::vector<ResponseOutline> outline_responses(const Study& study, std::span<const std::string> columns,
                                               std::vector<std::string>& notes);

}  // namespace calibrant
