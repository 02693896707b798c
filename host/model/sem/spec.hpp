// A structural equation model with every name, constraint and prior resolved.
//
// Variables are numbered: responses, factors, covariates, products. In each group and on each level,
//   variable = intercept + the sum of path * predictor + residual,
// with jointly normal residuals. Covariates are fixed and have no cells of their own. A row's response is its
// first level's part plus its cluster's second level's, and an ordinal one is then cut at its thresholds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/models/sem/rules.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant {

enum class SemRole : std::uint8_t { loading, regression, variance, covariance, intercept, threshold };

struct SemTerm {
  int cell = 0;  // one that has no terms itself
  double weight = 1;
};

// One cell of the model's matrices, listed at most once. A cell that is not listed is zero.
struct SemCell {
  std::string name;      // visual=~x2, x1~1.g2, u1|t1
  std::string label;     // the user's, if there is one
  bool reported = true;  // false where the syntax or a default fixes it
  SemRole role = SemRole::loading;
  int group = 0;
  int level = 0;  // 1 is between clusters
  // The variables on each side of the operator. A variance or intercept has the same on both, and a threshold
  // has its number, from 0, on the right.
  int left = 0;
  int right = 0;

  // With a parameter, which equal cells share, the cell's value is that parameter, except that it is
  //   for a variance, the SD;
  //   for a covariance, the correlation;
  //   for a threshold after the first, the logarithm of the gap from the one before.
  // Without one, and outside an LKJ block, the value is `constant` plus the terms. That is how covariances
  // and later thresholds are held equal. A variance has no terms.
  int parameter = -1;
  double constant = 0;
  std::vector<SemTerm> terms;

  std::optional<double> start;  // from start(): a further place to search for the mode from

  [[nodiscard]] bool is_path() const { return role == SemRole::loading || role == SemRole::regression; }
  [[nodiscard]] int predictor() const { return role == SemRole::loading ? left : right; }
  [[nodiscard]] int outcome() const { return role == SemRole::loading ? right : left; }
};

// Every covariance among some variables, none of which has any other. Correlations outside such blocks have
// their own parameters, and the joint prior is cut to valid matrices and to ordered thresholds.
struct LkjBlock {
  double shape = 1;
  std::vector<int> cells;
};

struct SemResponse {
  std::string name;
  int categories = 0;  // 0 if it is continuous; otherwise each group has one threshold fewer
};

// Of two earlier variables, at least one of them not a covariate. It may not lead back to either.
struct SemProduct {
  int first = 0;
  int second = 0;
};

struct SemDefinition {
  std::string name;
  std::vector<kernels::Instruction> expression;  // over the cells and earlier definitions
};

// The model's values are its cells, in order, and then its definitions.
struct SemSpec {
  std::vector<SemResponse> responses;
  std::vector<std::string> factors;
  std::vector<std::string> covariates;
  std::vector<SemProduct> products;

  std::vector<kernels::Parameter> parameters;  // each used by some cell; may be constant
  std::vector<SemCell> cells;                  // in the order they are reported
  std::vector<LkjBlock> lkj_blocks;
  std::vector<SemDefinition> definitions;

  int rows = 0;
  int groups = 1;
  std::vector<int> row_groups;  // empty for one group; every group has a row
  // Empty for one level. Clusters are numbered from 0, and each lies in one group. A response with no
  // variance cell on the first level is the same, or missing, in all of a cluster's rows; so is a covariate
  // used on the second. A two-level model has no products and no ordinal responses.
  std::vector<int> row_clusters;
  std::vector<double> data;            // the responses, column by column: categories from 0, NaN if missing
  std::vector<double> covariate_data;  // column by column, complete
  // With no rules, simulated data sets lack the cells that `data` lacks.
  std::vector<kernels::MissingnessRule> missingness;

  [[nodiscard]] int first_factor() const { return static_cast<int>(responses.size()); }
  [[nodiscard]] int first_covariate() const { return first_factor() + static_cast<int>(factors.size()); }
  [[nodiscard]] int first_product() const { return first_covariate() + static_cast<int>(covariates.size()); }
  [[nodiscard]] int variables() const { return first_product() + static_cast<int>(products.size()); }
  [[nodiscard]] int levels() const { return row_clusters.empty() ? 1 : 2; }
};

}  // namespace calibrant
