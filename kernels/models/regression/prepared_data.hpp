// The responses in the form that the likelihood reads.
#pragma once

#include "kernels/families/scalars.hpp"
#include "kernels/models/model.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The description numbers its rows. After them come the likelihood's constant, and the least of each
// response.
template <class T>
struct PreparedData {
  Matrix<T> rows;
  T* constant;
  T* least;

  CALIBRANT_INLINE PreparedData(T* start, const RegressionDesign& design)
      : rows{start, design.stride()}, constant(rows[design.prepared_rows]), least(constant + 1) {}

  CALIBRANT_INLINE static int size(const RegressionDesign& design) {
    return design.prepared_rows * design.stride() + padded(1 + design.responses.count());
  }
};

struct RowPreparer {
  const RegressionDesign& design;
  const ResponseModel& response;
  Responses data;
  Matrix<double> out;

  // Returns the response if its density counts, and otherwise infinity. Padding copies the first row.
  [[nodiscard]] CALIBRANT_OUTLINE double prepare(int place) const {
    const int row = place < design.shape.rows ? place : 0;
    const double y = data[response.data_column][row];
    const double trials = design.known_or(response.trials, row, 1);
    const bool counts = place == row && (!is_gap(y) || response.imputed >= 0);
    const bool exact = counts && !is_gap(y) && !write_bounds(place, row, y);
    if (response.row_weights >= 0) {
      out[response.row_weights][place] = counts ? design.known_or(response.weights, row, 1) : 0;
    }
    if (response.row_trials >= 0) out[response.row_trials][place] = trials;
    if (!counts || is_gap(y)) clear_bounds(place);
    for (const ComponentModel& component : response.components.of(design.components)) {
      const Working<double> working = component.traits.kind == FamilyKind::plain
                                          ? working_response(component.family, y, trials)
                                          : Working<double>{y, y};
      out[component.second][place] = is_gap(working.second) ? 0 : working.second;
      out[component.first][place] = is_gap(working.first) ? 0 : working.first;
      // An imputed cell has the density of its working form, whose constant is that of a response of 1.
      const bool has_density = component.traits.kind == FamilyKind::plain && (exact || (counts && is_gap(y)));
      out[component.constants][place] =
          has_density ? log_constant(component.family, exact ? y : 1, trials) : 0;
    }
    return exact ? y : kInfinity;
  }

 private:
  CALIBRANT_INLINE void set(Bounds rows, int place, double lower, double upper) const {
    if (rows.lower < 0) return;
    out[rows.lower][place] = lower;
    out[rows.upper][place] = upper;
  }

  CALIBRANT_INLINE void clear_bounds(int place) const {
    set(response.truncated, place, -kInfinity, kInfinity);
    set(response.censored, place, -kInfinity, kInfinity);
  }

  // Whether the row is censored. One that is not has no bounds.
  [[nodiscard]] CALIBRANT_INLINE bool write_bounds(int place, int row, double y) const {
    const double lowest = design.known_or(response.truncation.lower, row, -kInfinity);
    const double highest = design.known_or(response.truncation.upper, row, kInfinity);
    clear_bounds(place);
    set(response.truncated, place, lowest, highest);
    const double code = response.censored.lower < 0 ? 0 : data[response.data_column + 1][row];
    if (code == 0) return false;
    const double upper = code < 0 ? y : code == 1 ? highest : data[response.data_column + 2][row];
    set(response.censored, place, code < 0 ? lowest : larger(y, lowest), smaller(upper, highest));
    return true;
  }
};

// A response with row weights keeps its constants with its rows.
template <class Team>
CALIBRANT_OUTLINE void prepare_data(const Team& team, const RegressionDesign& design, Responses data,
                                    const PreparedData<double>& out) {
  double constant = 0;
  for (int index = 0; index < design.responses.count(); ++index) {
    const ResponseModel& response = design.responses[index];
    const RowPreparer preparer{design, response, data, out.rows};
    double least = kInfinity;
    for_each(team, design.stride(), [&](int place) { least = smaller(least, preparer.prepare(place)); });
    for (int member = 0; member < team.size(); ++member) {
      for_each(team, team.size(), [&](int turn) {
        if (turn == member) out.least[index] = member == 0 ? least : smaller(least, out.least[index]);
      });
    }
    if (response.row_weights >= 0) continue;
    const double* constants = out.rows[design.component(response).constants];
    constant += sum(team, design.shape.rows, [&](int row) { return constants[row]; });
  }
  once(team, [&] { *out.constant = constant; });
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
