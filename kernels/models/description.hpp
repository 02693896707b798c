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

// Variables are numbered with the observed first, then the factors.
struct Loading {
  int indicator = 0;
  int factor = 0;  // counted among the factors
  int parameter = 0;
};

// A pair of variables whose covariance is not fixed at zero, with `first` < `second`.
struct Covariance {
  int first = 0;
  int second = 0;
  int parameter = 0;
};

// Variables joined by covariances. With `partial`, every pair is present, ordered by `second` and
// then `first`, and the parameters are partial correlations, which always give a valid matrix.
// Otherwise they are the correlations themselves, and an invalid matrix has no density.
struct CorrelationBlock {
  int first_variable = 0;  // in `block_variables`, ascending
  int size = 0;
  int first_covariance = 0;
  int covariances = 0;
  bool partial = false;
};

// Values: loadings, every variable's variance, covariances, every variable's intercept.
struct FactorDescription {
  ModelShape shape;
  int factors = 0;
  int largest_block = 0;
  Span<Parameter> parameters;  // entries that are constrained equal share one
  Span<Loading> loadings;      // ordered by indicator
  Span<int> loading_starts;    // each indicator's first loading, then the end
  Span<int> factor_starts;     // each factor's start in `factor_loadings`, then the end
  Span<int> factor_loadings;
  Span<int> sd_parameters;    // by variable
  Span<int> mean_parameters;  // by variable
  Span<Covariance> covariances;
  Span<CorrelationBlock> blocks;
  Span<int> block_variables;
  Span<int> block_places;   // by variable, its place within its block
  Span<int> use_starts;     // each parameter's start in `uses`, then the end
  Span<int> uses;           // the values that each parameter sets
  Span<int> mirror_starts;  // for each factor, the coordinates that change sign when it does
  Span<int> mirror_coordinates;

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(parameters, loadings, loading_starts, factor_starts, factor_loadings, sd_parameters,
          mean_parameters, covariances, blocks, block_variables, block_places, use_starts, uses,
          mirror_starts, mirror_coordinates);
  }
};

using ModelDescription =
    std::variant<CollapsedRegressionDescription, RowRegressionDescription, FactorDescription,
                 NormalSemDescription, GridSemDescription, SequentialSemDescription>;

inline ModelShape shape_of(const ModelDescription& model) {
  return std::visit([](const auto& description) { return description.shape; }, model);
}

}  // namespace calibrant::kernels
