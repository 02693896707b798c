// Flat descriptions of models: what precompiled kernels read in place of generated code.
#pragma once

#include <variant>

#include "kernels/models/sem/description.hpp"
#include "kernels/models/shape.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant::kernels {

// Values: coefficients, one SD per group term, the family's auxiliary, then every level's effect.
// Terms go from the fewest levels to the most.
struct RegressionDesign {
  ModelShape shape;
  int family = 0;
  int columns = 0;
  int terms = 0;
  int levels = 0;  // of all terms together
  // Column by column, each padded. With an intercept, it is column 0 and the others are centred.
  Span<double> predictors;
  Span<double> means;          // what centring took from each column
  Span<Parameter> parameters;  // in the order of the values, without the effects
  Span<int> term_starts;       // each term's first level, then `levels`
  Span<int> row_levels;        // term by term, each row's level
  Span<int> member_starts;     // each level's start in `members`, then the end
  Span<int> members;           // rows, level by level

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(predictors, means, parameters, term_starts, row_levels, member_starts, members);
  }
};

// Any family, evaluated row by row with the group effects sampled.
struct RowRegressionDescription : RegressionDesign {
  // For each term but the last, and each row: of the rows that share its level of the next term, the part
  // that also shares its level of this one. It is 1 where the next term is nested in this.
  Span<double> nestedness;

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    RegressionDesign::visit_arrays(visit);
    visit(nestedness);
  }
};

// Orthogonal contrasts of the rows that share the variance sigma^2 + group_size * sd^2: the deviations
// within groups (size 0), or the scaled means of all groups of one size.
struct Stratum {
  double group_size = 0;
  double degrees = 0;
  int first_unit = 0;  // its rows or levels, in `stratum_units`
  int units = 0;
  int first_axis = 0;  // its directions that the predictors span
  int axes = 0;
  std::ptrdiff_t first_basis = 0;
};

// A normal response with at most one group term, whose effects are integrated out.
struct CollapsedRegressionDescription : RegressionDesign {
  int axes = 0;
  Span<Stratum> strata;       // the one within groups first
  Span<int> stratum_units;    // levels, ordered by stratum; unused by the first
  Span<double> bases;         // each axis as a unit vector over its stratum's units
  Span<double> axis_designs;  // the predictors along each axis: axes x columns
  Span<int> axis_strata;
  Span<double> level_means;  // of the predictors: levels x columns

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    RegressionDesign::visit_arrays(visit);
    visit(strata, stratum_units, bases, axis_designs, axis_strata, level_means);
  }
};

using ModelDescription = std::variant<CollapsedRegressionDescription, RowRegressionDescription,
                                      NormalSemDescription, GridSemDescription, SequentialSemDescription>;

inline ModelShape shape_of(const ModelDescription& model) {
  return std::visit([](const auto& description) { return description.shape; }, model);
}

}  // namespace calibrant::kernels
