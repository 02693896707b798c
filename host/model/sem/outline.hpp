// What a model's syntax says by itself: its blocks, and the part that each variable plays in them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/language/lavaan.hpp"

namespace calibrant {

// The statements for one level, of one group or of all.
struct WrittenBlock {
  std::vector<Relation> relations;
  std::vector<std::string> factors;  // these two are in lavaan's order
  std::vector<std::string> observed;
  std::set<std::string> indicators;
  std::set<std::string> outcomes;
  std::set<std::string> predictors;  // also within a product
  std::set<std::string> exogenous;   // observed, and nothing here but a predictor
};

struct Outline {
  SourceText source;
  int levels = 1;
  std::vector<Mention> group_headings;  // empty if the groups share their statements
  std::vector<WrittenBlock> blocks;     // by group heading, then level
  std::vector<Equation> equations;
  std::vector<Mention> factors;
  std::vector<Mention> observed;
  std::set<std::string> covariates;  // exogenous wherever they appear, which is on one level
  std::set<std::string> thresholded;

  [[nodiscard]] bool is_factor(const std::string& name) const;
  [[nodiscard]] bool is_observed(const std::string& name) const;
  [[nodiscard]] bool is_on_level(const std::string& name, int level) const;  // of an observed variable
};

// Throws InputError at a syntax error, and names any valid syntax that is not supported.
Outline read_outline(const SourceText& source);

}  // namespace calibrant
