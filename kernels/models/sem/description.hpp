// The flat description of a structural equation model.
//
// Values are the cells of the model's matrices, then the defined parameters. Variables are numbered with the
// *visible* ones first: the responses and any multiplied factors, whose moments the likelihood needs. Means
// are linear in the *columns*: a constant, the covariates, then the products.
#pragma once

#include "kernels/models/sem/rules.hpp"
#include "kernels/models/shape.hpp"
#include "kernels/priors/parameter.hpp"

namespace calibrant::kernels {

// The number that a cell is made from: an SD for a variance, a correlation, a log gap, or the value itself.
struct CellRoot {
  int parameter = -1;
  bool squared = false;
  double constant = 0;  // if there is no parameter
};

struct BlockPair {
  int cell = 0;
  int first = 0;  // places in the block, with `first` < `second`
  int second = 0;
  bool scaled = false;  // whether its root is a correlation
};

// Variables joined by covariances. With `partial`, every pair is present, ordered by `second` and then
// `first`, and the roots are partial correlations.
struct CovarianceBlock {
  Range variances;
  Range pairs;
  bool partial = false;
  bool checked = false;  // whether the matrix can be invalid
};

struct CellTerm {
  int cell = 0;
  double weight = 0;
};

// Its root, or the root's exponential, plus terms in cells that come before it in this list or are not in it.
struct DerivedCell {
  int cell = 0;
  bool exponential = false;
  Range terms;
};

struct OrderedCells {
  int lower = 0;
  int upper = 0;
};

// How the parameters set the values.
struct SemCells {
  int largest_block = 0;
  Span<CellRoot> roots;  // by cell
  Span<int> use_starts;  // each parameter's start in `uses`, then the end
  Span<int> uses;        // the cells of which it is the root
  Span<CovarianceBlock> blocks;
  Span<int> variances;
  Span<BlockPair> pairs;
  Span<DerivedCell> derived;
  Span<CellTerm> terms;
  Span<OrderedCells> orderings;  // thresholds that no gap keeps apart
  Span<Range> definitions;
  Span<Instruction> instructions;

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(roots, use_starts, uses, blocks, variances, pairs, derived, terms, orderings, definitions,
          instructions);
  }
};

struct Link {
  int from = 0;
  int to = 0;
  int cell = 0;
};

// One group on one level. Its *sources* are its factors, the responses that predict others, and whatever
// covaries with them. The other variables are *leaves*. *Drivers* are the columns, then the sources'
// residuals.
struct SemPart {
  Range sources;
  Range leaf_paths;    // source to leaf
  Range inner_paths;   // source to source; with no cycles, after every path that leaves its end
  Range drives;        // driver to source: intercepts, slopes, and covariances with `from` not before `to`
  Range leaf_shifts;   // column to leaf
  Range leaf_moments;  // leaf to leaf: variances, and covariances with `from` after `to`
  Range pilot_variables;
  bool cyclic = false;
};

struct VisibleVariable {
  int response = -1;  // none for a factor
  int categories = 0;
  int first_threshold = 0;  // among a group's
  int sampled = -1;         // its number among the variables whose cells have coordinates
};

// Its terms are numbered with the visible variables first, then the columns.
struct Product {
  int first = 0;
  int second = 0;
  int known_before = 0;  // the first visible variable that may depend on it
};

struct SemPaths {
  int variables = 0;
  int within = 0;  // the leading visible variables that vary within clusters
  int covariates = 0;
  int columns = 0;
  int most_sources = 0;
  int group_thresholds = 0;
  int sampled = 0;
  // Multiplied factors that are integrated out come last, and are not walked through.
  int walked = 0;
  int upstream = 0;  // the leading visible variables, which no product affects
  int grid_factor = -1;
  int normal_factor = -1;  // it is in no square
  Span<SemPart> parts;     // group by group, level by level
  Span<int> sources;
  Span<Link> links;
  Span<VisibleVariable> visible;
  Span<int> thresholds;  // their cells, group by group
  Span<Product> products;

  [[nodiscard]] CALIBRANT_INLINE int width() const { return visible.count() + columns; }
  // What a walk predicts: the visible variables, then a sum for each product of integrated factors.
  [[nodiscard]] CALIBRANT_INLINE int outputs() const {
    return visible.count() + (walked < visible.count() ? products.count() : 0);
  }

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(parts, sources, links, visible, thresholds, products);
  }
};

struct SemGroup {
  Range members;
  Range clusters;
  Range sizes;
  int padded_start = 0;  // where its rows would begin if every group were padded
};

struct Cluster {
  Range members;
  int number = 0;
};

struct DataCell {
  int response = 0;
  int row = 0;
};

// The design: all that simulated data sets share.
struct SemRows {
  int levels = 1;
  int padded_rows = 0;
  bool has_missing = false;
  Span<int> members;  // rows, ordered by group, then by the size of their cluster, then by cluster
  Span<SemGroup> groups;
  Span<Cluster> clusters;
  Span<Range> sizes;        // runs of equally large clusters
  Span<double> covariates;  // column by column, in the members' order, each followed by padding
  Span<DataCell> gaps;      // the cells that simulated data lack
  Span<MissingnessRule> missingness;

  [[nodiscard]] CALIBRANT_INLINE const double* covariate(int index) const {
    return covariates.data + offset(index, members.count() + kPadding);
  }

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    visit(members, groups, clusters, sizes, covariates, gaps, missingness);
  }
};

// A variable as the rough estimates see it. Its links number the variables first, then the columns.
struct PilotVariable {
  int variable = 0;
  int variance = -1;  // cells
  int intercept = -1;
  Range indicators;  // its loadings, but for those whose priors keep them small
  Range loadings;    // on it
  Range regressions;
  Range
      ties;  // if no loading sets its sign: the paths and covariances that have one sign, from their far ends
  bool independent = false;  // of all other factors
};

struct SemDescription {
  ModelShape shape;
  int likelihood_statistics = 0;  // the room for them
  Span<Parameter> parameters;     // none is constant, and each one's index is its coordinate
  Span<double> given_starts;      // by parameter; NaN where the user gave none
  Span<double> lattice_steps;     // by sampled variable: irrational, with no rational relation among them
  SemCells cells;
  SemPaths paths;
  SemRows rows;
  Span<PilotVariable> pilot_variables;  // in each part, every factor after its indicators
  Span<int> mirror_starts;              // for each factor, the coordinates that change sign when it does
  Span<int> mirror_coordinates;

  [[nodiscard]] CALIBRANT_INLINE const SemPart& part(int group, int level = 0) const {
    return paths.parts[group * rows.levels + level];
  }
  [[nodiscard]] CALIBRANT_INLINE const int* thresholds(int group, const VisibleVariable& variable) const {
    return paths.thresholds.data + offset(group, paths.group_thresholds) + variable.first_threshold;
  }

  template <class Visitor>
  void visit_arrays(Visitor& visit) {
    cells.visit_arrays(visit);
    paths.visit_arrays(visit);
    rows.visit_arrays(visit);
    visit(parameters, given_starts, lattice_steps, pilot_variables, mirror_starts, mirror_coordinates);
  }
};

// Continuous responses and no products: everything latent is integrated out in closed form.
struct NormalSemDescription : SemDescription {};

// Ordinal responses that depend on one factor and nothing else. It is integrated out on a grid.
struct GridSemDescription : SemDescription {};

// Any other model of one level. Each ordinal or missing cell has a coordinate, and so has each cell of a
// multiplied factor that cannot be integrated out.
struct SequentialSemDescription : SemDescription {};

// The room that the statistics of continuous data take, piece by piece.
struct NormalRecords {
  int size;   // of the variables
  int width;  // with the columns

  [[nodiscard]] CALIBRANT_INLINE std::ptrdiff_t stratum() const { return 2 + offset(width + 1, width); }
  [[nodiscard]] CALIBRANT_INLINE int stand_in_rows(int rows, int missing) const {
    return rows < width - missing ? rows : width - missing;
  }
  [[nodiscard]] CALIBRANT_INLINE std::ptrdiff_t pattern(int rows, int missing) const {
    return 2 + missing + offset(stand_in_rows(rows, missing), width);
  }
  [[nodiscard]] CALIBRANT_INLINE int cluster_row() const { return 1 + size + width; }
  [[nodiscard]] CALIBRANT_INLINE std::ptrdiff_t cluster(int rows) const {
    return 1 + offset(2, size) + offset(rows, cluster_row());
  }
};

}  // namespace calibrant::kernels
