// lavaan's model syntax, as a flat list of relations.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "host/language/expression.hpp"
#include "host/language/formula.hpp"

namespace calibrant {

// One pair of a statement such as `y1 + y2 ~ a*x1 + x2`, which has four.
struct Relation {
  std::string left;
  std::string operation;            // =~ ~ ~~ ~1 | <~ ~*~
  std::string right;                // empty for ~1 and for `f =~ 0`; `a:b` for an interaction
  std::vector<Mention> multiplied;  // the two variables of an interaction
  // What multiplies the right side: numbers, NA, labels and calls. `0.5?x` is kept as start(0.5).
  std::vector<Expression> modifiers;
  std::size_t left_offset = 0;
  std::size_t right_offset = 0;
};

// A definition (:=) or a constraint (== < >) among labelled parameters.
struct Equation {
  Expression left;
  std::string operation;
  Expression right;
};

// `level: 1` or `group: girls`, which opens a block of relations.
struct BlockHeading {
  std::string kind;
  std::string label;
  std::size_t first_relation = 0;
  std::size_t offset = 0;
};

struct SemSyntax {
  std::vector<Relation> relations;
  std::vector<Equation> equations;
  std::vector<BlockHeading> headings;
};

// Throws InputError at a syntax error.
SemSyntax parse_lavaan(const SourceText& source);

}  // namespace calibrant
