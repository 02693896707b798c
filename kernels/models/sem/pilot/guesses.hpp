// The pilot's present guess at every cell. A parameter keeps the first estimate that it gets.
#pragma once

#include "kernels/core/arena.hpp"
#include "kernels/core/team.hpp"
#include "kernels/models/sem/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// By parameter. An error is NaN until there is an estimate.
struct RoughEstimates {
  double* knees;
  double* values;
  double* errors;
};

// An equation for a cell that is not open: a measure of it, and what that must come to.
struct Anchor {
  double measured;
  double known;
};

class CellGuesses {
 public:
  CALIBRANT_HD CellGuesses(Arena& arena, const SemDescription& model)
      : model_(model), terms_(arena.take<Range>(model.cells.roots.size)) {}

  // At the priors' centres.
  template <class Team>
  CALIBRANT_HD void begin(const Team& team, RoughEstimates out) {
    out_ = out;
    for_each(team, model_.parameters.count(), [&](int index) {
      out.values[index] = model_.parameters[index].centre;
      out.errors[index] = kNaN;
      out.knees[index] = model_.parameters[index].spread;
    });
    for_each(team, model_.cells.roots.count(), [&](int cell) { terms_[cell] = {}; });
    for_each(team, model_.cells.derived.count(), [&](int index) {
      const DerivedCell& derived = model_.cells.derived[index];
      if (!derived.exponential) terms_[derived.cell] = derived.terms;
    });
  }

  // Whether it has a parameter that awaits an estimate. A cell of -1 is absent, and zero.
  [[nodiscard]] CALIBRANT_INLINE bool is_open(int cell) const {
    return parameter_of(cell) >= 0 && std::isnan(out_.errors[parameter_of(cell)]);
  }
  // These two are for an open cell.
  [[nodiscard]] CALIBRANT_INLINE const Parameter& prior(int cell) const {
    return model_.parameters[parameter_of(cell)];
  }
  [[nodiscard]] CALIBRANT_INLINE double& trial(int cell) const { return out_.values[parameter_of(cell)]; }

  [[nodiscard]] CALIBRANT_OUTLINE double operator()(int cell) const {
    double total = own_part(cell);
    for (const CellTerm& term : terms(cell)) total += term.weight * own_part(term.cell);
    return total;
  }

  // A constraint such as a = 4 - b - c says what a + b + c is. measure(cell) is NaN where there is none.
  template <class Measure>
  [[nodiscard]] CALIBRANT_HD Anchor anchor(int cell, double measured, Measure measure) const {
    Anchor found{measured, own_part(cell)};
    for (const CellTerm& term : terms(cell)) {
      const double other = is_open(term.cell) ? measure(term.cell) : kNaN;
      if (std::isnan(other)) {
        found.known += term.weight * own_part(term.cell);
      } else {
        found.measured -= term.weight * other;
      }
    }
    return found;
  }

  CALIBRANT_HD void settle(int cell, double root, double error, double knee = 1) const {
    if (!is_open(cell) || !isfinite(root) || !(error > 0 && isfinite(error))) return;
    out_.values[parameter_of(cell)] = root;
    out_.errors[parameter_of(cell)] = error;
    out_.knees[parameter_of(cell)] = knee > 0 && isfinite(knee) ? knee : 1;
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE int parameter_of(int cell) const {
    return cell < 0 ? -1 : model_.cells.roots[cell].parameter;
  }
  [[nodiscard]] CALIBRANT_INLINE Span<CellTerm> terms(int cell) const {
    return (cell < 0 ? Range{} : terms_[cell]).of(model_.cells.terms);
  }
  [[nodiscard]] CALIBRANT_INLINE double own_part(int cell) const {
    if (cell < 0) return 0;
    const CellRoot& source = model_.cells.roots[cell];
    const double root = source.parameter < 0 ? source.constant : out_.values[source.parameter];
    return source.squared ? square(root) : root;
  }

  const SemDescription& model_;
  Range* terms_;  // by cell
  RoughEstimates out_{};
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
