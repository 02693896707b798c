// A regression with every name and prior resolved, before it is laid out for the kernels.
//
// A vector "by row" has an entry for each row, or is empty where the feature is not used.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/families/link.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant {

struct NamedPrior {
  std::string name;  // as it is reported: b_sigma_Intercept, sd_Subject__Days, sigma
  kernels::Parameter prior;
};

struct Coefficient : NamedPrior {
  std::vector<double> column;  // of the design matrix, not centred
  int imputed = -1;            // for mi(x), the response that multiplies the column
};

struct LinearPredictor {
  // Its prior applies at the means of the columns, and it is reported at their zeros. Under the cumulative
  // family there is none, and the same holds for the thresholds. Columns with `imputed` are left out of this.
  std::optional<NamedPrior> intercept;
  std::vector<Coefficient> coefficients;
  std::vector<double> offset;  // by row
};

// A family's parameter: either a linear predictor with its link, or one unknown with its prior.
struct DistributionalParameter {
  int predictor = -1;
  kernels::LinkFunction link = kernels::LinkFunction::identity;
  NamedPrior unknown;  // with no name it must be constant, and is not reported
};

struct Component {
  int family = 0;  // index in kernels::likelihood_families()
  // In the family's order; mu has a predictor. A categorical family has one for each category but the first.
  std::vector<DistributionalParameter> parameters;
  // In a mixture: its weight, before the weights are scaled to sum to 1, which is how they are reported. A
  // Dirichlet prior is a gamma(alpha, 1) on each. A predictor has the log link, and then the others' are
  // constant.
  DistributionalParameter share;
};

// As in brms: below the value or at it, observed, above the value, or above it and at most the upper end.
enum Censoring : std::int8_t { kLeftCensored = -1, kNotCensored, kRightCensored, kIntervalCensored };

// How simulated responses are censored.
struct CensoringRule {
  std::vector<double> left;   // by row: a response at or below this becomes it, left-censored
  std::vector<double> right;  // by row: a response above this becomes it, right-censored
  double interval = 0;        // if positive, any other is known only between two multiples of this
};

struct RegressionResponse {
  std::vector<double> values;          // NaN where mi() imputes; categories count from 0
  std::vector<Component> components;   // several for a mixture, whose families are all plain
  bool ordered_components = false;     // whether the intercepts of their mu must ascend
  std::vector<NamedPrior> thresholds;  // of the cumulative family; none is constant or bounded

  // By row.
  std::vector<double> trials;
  std::vector<double>
      errors;  // se(): its square is added to sigma's, which is an unnamed constant 0 by default
  std::vector<double> weights;
  std::vector<double> lower;  // trunc(): lower < y <= upper, so brms's lb - 1 for counts. Both or neither
  std::vector<double> upper;
  std::vector<double> censoring;   // each a `Censoring`
  std::vector<double> upper_ends;  // with `censoring`; any finite number but in interval-censored rows
  CensoringRule rule;

  std::vector<std::string> imputed_names;  // Ymi_x[3]: one for each NaN among the values
};

// A row belongs to one level in each membership of a term. There are several under mm().
struct Membership {
  std::vector<int> row_levels;
  std::vector<double> weights;  // by row
};

// A coefficient that varies between the levels.
struct GroupEffect {
  int predictor = 0;
  std::vector<double> column;  // by row; empty for an intercept
  NamedPrior sd;
  std::string prefix;  // its names are prefix[level,coefficient]: r_Subject, r_Subject__sigma
  std::string coefficient;
};

struct GroupTerm {
  std::vector<std::string> levels;  // as in the effects' names; each has a row in some membership
  std::vector<Membership> memberships;
  std::vector<GroupEffect> effects;
  // Of the pairs (1, 0), (2, 0), (2, 1), (3, 0), ...; none if the effects are independent.
  std::vector<std::string> correlation_names;
  double lkj_shape = 1;
};

inline constexpr int kMostEffectsOfAGroup = 32;  // over all terms with the same memberships
inline constexpr int kMostComponents = 6;

// A response that some coefficient imputes has one component, whose family `shifts`, and no censoring or
// truncation. It does not lead back to itself.
struct RegressionSpec {
  int rows = 0;
  std::vector<RegressionResponse> responses;
  std::vector<LinearPredictor> predictors;  // each belongs to one distributional parameter
  std::vector<GroupTerm> terms;
};

}  // namespace calibrant
