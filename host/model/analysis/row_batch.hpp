// The factors and missing cells of rows that share a group and a pattern of missing cells.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/conditional.hpp"
#include "host/model/analysis/equations.hpp"

namespace calibrant {

class RowBatch {
 public:
  // `equations` are of the first level.
  RowBatch(const Equations& equations, std::vector<int> rows);

  [[nodiscard]] std::span<const int> rows() const { return rows_; }
  // What `draw` gives: the missing responses and the factors.
  [[nodiscard]] std::span<const int> unknown() const { return unknown_; }

  // Turns to the next posterior draw, which must outlive the calls below.
  void begin(std::span<const double> values, const ReducedForm& form, Noise& noise);
  // `cluster_parts` has a row for each response and a column for each of the rows, or is null for one level.
  Drawn draw(const Dense* cluster_parts, Noise& noise) const;

  // What a row tells of its cluster's parts of the responses: a precision, and by columns that precision
  // times each row's deviations.
  struct Evidence {
    Dense precision;
    Dense pulls;
  };
  [[nodiscard]] Evidence evidence() const;

 private:
  void cut_into_categories(Drawn& drawn) const;

  const Equations* equations_;
  std::vector<int> rows_;
  std::vector<int> known_;  // the continuous data, and then whatever the rows' chains sample
  int fixed_ = 0;           // the count of those data
  std::vector<int> unknown_;
  Dense variables_;  // a column for each row

  std::span<const double> values_;
  const ReducedForm* form_ = nullptr;
  Conditional conditional_;
  Dense deviations_;  // of the known variables from their centres
};

}  // namespace calibrant
