// brms's formulas, expanded into terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/language/expression.hpp"

namespace calibrant {

// A column's name, and where the model first mentions it.
struct Mention {
  std::string name;
  std::size_t offset = 0;
};

// The variables that interact, as ascending indices in TermList::variables.
using Term = std::vector<int>;

struct TermList {
  std::vector<Expression> variables;  // columns and calls, in order of appearance; some may be in no term
  bool intercept = true;
  std::vector<Term> terms;  // in R's order
};

struct Grouping {
  std::string name;  // g, a:b or mmg1g2
  // For each membership, the columns whose combinations are the levels. There are several under mm().
  std::vector<std::vector<Mention>> memberships;
  std::vector<Expression> weights;  // of the memberships, if they are not equal
  bool scales_weights = true;

  // The same for a:b and b:a.
  [[nodiscard]] std::string key() const;
};

struct GroupFormula {
  TermList effects;
  Grouping grouping;
  bool correlated = true;
  std::string id;  // effects with the same one are correlated across terms and formulas
  std::size_t offset = 0;
};

struct RightSide {
  TermList population;
  bool intercept_at_zero = false;  // 0 + Intercept: there is an intercept, and nothing is centred
  std::vector<Expression> offsets;
  std::vector<GroupFormula> groups;
  bool has_dot = false;
};

// y | trials(n) + cens(c). Each is absent unless it is given.
struct ResponseTerms {
  std::optional<Expression> trials, errors, weights, censoring, upper_ends, lower, upper;
  bool adds_sigma = false;  // se(sigma = TRUE)
  bool scales_weights = false;
  bool imputes = false;
  std::vector<Mention> given;  // the functions
};

struct Formula {
  // What bf() and lf() settle. Otherwise the name on the left decides.
  enum class Role : std::uint8_t { either, response, parameter };

  SourceText source;
  Role role = Role::either;
  Expression left;  // a response, or a parameter of its family
  ResponseTerms terms;
  RightSide right;
  std::optional<double> constant;  // sigma = 1, in place of a right side
};

struct FormulaSet {
  std::vector<Formula> formulas;
  bool states_independence = false;  // set_rescor(FALSE)
};

// A dot stands for those of `columns` that no left side has mentioned. Both throw InputError at a syntax
// error, and name any valid syntax that is not supported.
FormulaSet parse_formulas(std::span<const SourceText> sources, std::span<const std::string> columns);
RightSide parse_right_side(const Expression& written, const SourceText& source,
                           std::span<const std::string> dot);

// Adds `group`, which lacks only its grouping, once for each grouping that `node` names. Throws InputError.
void add_groups(const Expression& node, const SourceText& source, GroupFormula group,
                std::vector<GroupFormula>& groups);

// The columns that an expression reads. TRUE, pi and the like are among them only if they are in `columns`.
std::vector<Mention> mentions_in(const Expression& expression, std::span<const std::string> columns = {});

}  // namespace calibrant
