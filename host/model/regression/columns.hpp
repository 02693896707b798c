// The columns that a regression reads, and what for.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/model/regression/outline.hpp"

namespace calibrant {

enum class ColumnRole : std::uint8_t {
  response,
  imputed,    // a response under mi()
  censoring,  // the codes of cens()
  upper_end,
  weight,
  given,  // trials, errors and bounds, and the weights of memberships
  predictor,
  group,
  rule,     // a limit in [censoring]
  removed,  // named only to be taken out of the formula
};

struct ColumnUse {
  Mention column;
  ColumnRole role = ColumnRole::predictor;
  const SourceText* source = nullptr;
};

// Every use, in the order of the text. The result points into `responses` and `study`. Throws InputError if a
// response predicts itself.
std::vector<ColumnUse> column_uses(std::span<const ResponseOutline> responses, const Study& study,
                                   std::span<const std::string> columns);

// The distinct columns that have one of these roles, or any role if none is listed.
std::vector<std::string> columns_with(std::span<const ColumnUse> uses,
                                      std::initializer_list<ColumnRole> roles = {});

// Throws InputError, at its first use, if the table lacks one of `names`.
void require_used_columns(const Table& table, std::span<const ColumnUse> uses,
                          std::span<const std::string> names);

// A limit in [censoring]: a column's name as it is, or an expression.
Expression parse_limit(const SourceText& limit, std::span<const std::string> columns);

}  // namespace calibrant
