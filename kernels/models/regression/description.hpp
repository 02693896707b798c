// The flat description of a regression.
//
// *Parameters* are what the priors describe: the coefficients first, column by column, then the rest.
// *Values* are the same as users know them, then every group effect, then the missing cells. Those that
// predict something are *imputed* by the sampler and come first; the others drop out of the likelihood, and
// are drawn afterwards. A *known* is a row of `known`, and -1 where there is none.
#pragma once

#include "kernels/families/link.hpp"
#include "kernels/models/shape.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant::kernels {

inline constexpr int kMostMixedComponents = 6;

struct PredictorModel {
  Range columns;     // each is also its own known and parameter
  Range intercepts;  // the parameters that hold at the columns' means: one intercept, or thresholds
  double sign = 1;   // of those in the predictor
  int offset = -1;
};

// One parameter of a family: a linear predictor, or else a parameter of the model.
struct FamilySlot {
  int predictor = -1;
  int parameter = -1;
  LinkFunction link = LinkFunction::identity;
  WorkingScale scale = WorkingScale::real;
};

struct ComponentModel {
  int family = 0;
  FamilyTraits traits;
  Range slots;
  int share = -1;  // a slot, in a mixture
  // Rows of the prepared data.
  int first = 0;
  int second = 0;
  int constants = 0;
};

// Two knowns, or two rows of the prepared data.
struct Bounds {
  int lower = -1;
  int upper = -1;
};

struct ResponseModel {
  int data_column = 0;  // followed by the censoring's codes and upper ends, if it is censored
  Range components;
  Range thresholds;  // parameters
  Range gaps;        // its missing rows
  int imputed = -1;  // its number among the responses that predict others
  int first_cell = 0;
  int trials = -1;
  int errors = -1;
  int weights = -1;
  Bounds truncation;
  Bounds censoring_rule;
  double censoring_interval = 0;
  // Rows of the prepared data. Without `row_weights`, every row counts once by its density alone.
  int row_weights = -1;
  int row_trials = -1;
  Bounds censored;
  Bounds truncated;

  bool like_thresholds = false;  // whether they have one prior
  int capped = -1;               // a parameter that is below every response
  bool ordered = false;          // whether the components' intercepts ascend
  Range labels;                  // where components can change places: each one's values, in the same order
};

struct EffectColumn {
  int predictor = 0;
  int column = -1;  // a known; none for an intercept
  int sd = 0;
};

struct CorrelatedEffects {
  Range effects;   // among the term's
  Range partials;  // parameters
};

// All the effects of one grouping. They lie effect by effect, and within that level by level.
struct TermModel {
  Range levels;  // in `member_starts`
  Range effects;
  Range blocks;
  Range memberships;
  int first_value = 0;   // among the effects
  int first_square = 0;  // where its matrices start, if each level of each term has one
  int first_root = 0;    // and if each term has one
  int sigma = -1;        // a parameter: the data's information falls with its square

  [[nodiscard]] CALIBRANT_INLINE int size() const { return effects.count; }
  [[nodiscard]] CALIBRANT_INLINE int place(int effect, int level = 0) const {
    return first_value + effect * levels.count + level;
  }
};

struct RegressionDesign {
  ModelShape shape;
  int free_parameters = 0;
  int effects = 0;
  int cells = 0;  // that are imputed
  int imputed_responses = 0;
  int prepared_rows = 0;
  int squares = 0;  // the totals behind `first_square` and `first_root`
  int roots = 0;
  int largest_term = 0;
  bool needs_spares = false;  // false if every response has one pass, with no weights or links
  Span<Parameter> parameters;
  Span<double> known;          // padded rows. The columns are centred where they have an intercept
  Span<double> means;          // what centring took from each column
  Span<int> column_responses;  // for each column, the imputed response that multiplies it, or -1
  Span<PredictorModel> predictors;
  Span<ResponseModel> responses;  // each after those that predict it
  Span<ComponentModel> components;
  Span<FamilySlot> slots;
  Span<int> gaps;
  Span<int> labels;
  Span<TermModel> terms;  // from the fewest levels to the most
  Span<EffectColumn> effect_columns;
  Span<CorrelatedEffects> blocks;
  Span<int> row_levels;          // a padded row for each membership
  Span<int> membership_weights;  // knowns
  Span<int> member_starts;       // each level's start in `members`, then the end
  Span<int> members;             // rows, level by level
  Span<double> member_weights;   // beside them, if any term has weights
  Span<int> nesting;  // terms by terms: 1 where each level of the second is within one of the first

  [[nodiscard]] CALIBRANT_INLINE int stride() const { return padded(shape.rows); }
  [[nodiscard]] CALIBRANT_INLINE const double* known_row(int index) const {
    return known.data + offset(index, stride());
  }
  [[nodiscard]] CALIBRANT_INLINE double known_or(int index, int row, double otherwise) const {
    return index < 0 ? otherwise : known_row(index)[row];
  }
  [[nodiscard]] CALIBRANT_INLINE const EffectColumn& effect(const TermModel& term, int index) const {
    return effect_columns[term.effects.first + index];
  }
  [[nodiscard]] CALIBRANT_INLINE Range members_of(const TermModel& term, int level) const {
    const int* starts = member_starts.data + term.levels.first + level;
    return {starts[0], starts[1] - starts[0]};
  }
  [[nodiscard]] CALIBRANT_INLINE const ComponentModel& component(const ResponseModel& of,
                                                                 int index = 0) const {
    return components[of.components.first + index];
  }
  [[nodiscard]] CALIBRANT_INLINE const FamilySlot& slot(const ComponentModel& of, int index = 0) const {
    return slots[of.slots.first + index];
  }
  // The parameter of mu's intercept.
  [[nodiscard]] CALIBRANT_INLINE int intercept(const ResponseModel& of, int index) const {
    return predictors[slot(component(of, index)).predictor].intercepts.first;
  }

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(parameters, known, means, column_responses, predictors, responses, components, slots, gaps, labels,
          terms, effect_columns, blocks, row_levels, membership_weights, member_starts, members,
          member_weights, nesting);
  }
};

// Any regression, evaluated row by row with the group effects sampled.
struct RowRegressionDescription : RegressionDesign {};

// Units that are alike: the rows' deviations from their levels' own fits, or levels whose effects have one
// design. A unit has a number for each effect. A *line* is one of those along an *axis*, a direction over the
// units that the predictors span.
struct Stratum {
  int first_unit = 0;  // in `stratum_levels`
  int units = 0;
  int first_line = 0;
  int axes = 0;
  std::ptrdiff_t first_basis = 0;
};

// A normal response with at most one term, whose effects are integrated out. Rows are scaled by any known
// errors.
struct CollapsedRegressionDescription : RegressionDesign {
  int size = 0;    // the term's effects
  int sigma = -1;  // a parameter; 1 if there is none
  int within_degrees = 0;
  Stratum within;
  Span<Stratum> strata;
  Span<int> stratum_levels;
  Span<double> stratum_designs;  // of the effects in a unit: size x size
  Span<double> bases;            // each axis as a unit vector over its stratum's units
  Span<double> line_designs;     // lines x columns
  Span<int> line_starts;         // each one's first column that is not zero
  Span<double> level_bases;      // members x size: each level's rows to its unit
  Span<double> level_designs;    // levels x size x columns

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    RegressionDesign::visit_arrays(visit);
    visit(strata, stratum_levels, stratum_designs, bases, line_designs, line_starts, level_bases,
          level_designs);
  }
};

}  // namespace calibrant::kernels
