// How the parameters set the cells of a model's matrices, and how derivatives flow back.
#pragma once

#include "kernels/models/partial_correlations.hpp"
#include "kernels/models/sem/description.hpp"
#include "kernels/models/sem/expression.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
class CellValues {
 public:
  CALIBRANT_INLINE CellValues(Arena& arena, const SemDescription& model)
      : cells_(model.cells),
        parameters_(arena.take<Real>(model.parameters.size)),
        roots_(arena.take<Real>(cells_.roots.size)),
        by_pair_{arena.take<Real>(4 * cells_.pairs.size), cells_.pairs.count()},
        diagonals_(arena.take<Real>(cells_.variances.size)),
        trial_(take_matrix<Real>(arena, cells_.largest_block, cells_.largest_block)),
        pivots_(arena.take_padded<Real>(cells_.largest_block)) {}

  // For the caller to fill.
  [[nodiscard]] CALIBRANT_INLINE Real* parameters() const { return parameters_; }

  template <class Team>
  CALIBRANT_OUTLINE void set(const Team& team, Real* values) const {
    for_each(team, cells_.roots.count(), [&](int cell) {
      const CellRoot& source = cells_.roots[cell];
      const Real root = source.parameter < 0 ? lift<Real>(source.constant) : parameters_[source.parameter];
      roots_[cell] = root;
      values[cell] = source.squared ? square(root) : root;
    });
    for_each(team, cells_.blocks.count(), [&](int index) {
      const CovarianceBlock& block = cells_.blocks[index];
      for (int pair = block.pairs.first; pair < block.pairs.end(); ++pair) {
        correlations()[pair] = partials()[pair] = roots_[cells_.pairs[pair].cell];
      }
      if (block.partial) partials_of(block).to_correlations(correlations() + block.pairs.first);
      for (int pair = block.pairs.first; pair < block.pairs.end(); ++pair) {
        const BlockPair& of = cells_.pairs[pair];
        if (of.scaled) values[of.cell] = correlations()[pair] * sd(block, of.first) * sd(block, of.second);
      }
    });
    once(team, [&] {
      for (const DerivedCell& derived : cells_.derived) {
        Real value = derived.exponential ? exp(roots_[derived.cell]) : roots_[derived.cell];
        roots_[derived.cell] = value;
        for (const CellTerm& term : derived.terms.of(cells_.terms)) {
          value += lift<Real>(term.weight) * values[term.cell];
        }
        values[derived.cell] = value;
      }
    });
  }

  template <class Team>
  CALIBRANT_HD void set_with_definitions(const Team& team, double* values) const {
    set(team, values);
    once(team, [&] {
      double* next = values + cells_.roots.size;
      for (const Range& definition : cells_.definitions) {
        *next++ = evaluate_expression(definition.of(cells_.instructions), values);
      }
    });
  }

  // Zero if the covariance matrices are valid and the thresholds in order, and NaN if not.
  template <class Team>
  CALIBRANT_OUTLINE Real support(const Team& team, const Real* values) const {
    const Real zero = lift<Real>(0);
    Real verdict = zero;
    for (const CovarianceBlock& block : cells_.blocks) {
      if (!block.checked) continue;
      for_each(team, block.variances.count, [&](int i) {
        for (int j = 0; j < i; ++j) trial_[i][j] = zero;
        trial_[i][i] = values[variance(block, i)];
      });
      for_each(team, block.pairs.count, [&](int index) {
        const BlockPair& pair = block.pairs.of(cells_.pairs)[index];
        trial_[pair.second][pair.first] = values[pair.cell];
      });
      verdict += zero * invert(team, trial_, block.variances.count, pivots_);
    }
    for (const OrderedCells& cells : cells_.orderings) {
      verdict += select(values[cells.lower] < values[cells.upper], zero, lift<Real>(kNaN));
    }
    return verdict;
  }

  // Turns the derivative in each cell last set into one in its root.
  template <class Team>
  CALIBRANT_OUTLINE void pull_back(const Team& team, Real* slopes) const {
    once(team, [&] {
      for (int index = cells_.derived.count() - 1; index >= 0; --index) {
        const DerivedCell& derived = cells_.derived[index];
        for (const CellTerm& term : derived.terms.of(cells_.terms)) {
          slopes[term.cell] += lift<Real>(term.weight) * slopes[derived.cell];
        }
        if (derived.exponential) slopes[derived.cell] *= roots_[derived.cell];
      }
    });
    for_each(team, cells_.roots.count(), [&](int cell) {
      if (cells_.roots[cell].squared) slopes[cell] *= roots_[cell] + roots_[cell];
    });
    for_each(team, cells_.blocks.count(), [&](int index) { pull_back_block(cells_.blocks[index], slopes); });
  }

  [[nodiscard]] CALIBRANT_INLINE Real slope_in(int parameter, const Real* slopes) const {
    Real slope = slopes[cells_.uses[cells_.use_starts[parameter]]];
    for (int use = cells_.use_starts[parameter] + 1; use < cells_.use_starts[parameter + 1]; ++use) {
      slope += slopes[cells_.uses[use]];
    }
    return slope;
  }

 private:
  CALIBRANT_INLINE void pull_back_block(const CovarianceBlock& block, Real* slopes) const {
    for (int pair = block.pairs.first; pair < block.pairs.end(); ++pair) {
      const BlockPair& of = cells_.pairs[pair];
      if (!of.scaled) continue;
      const Real slope = slopes[of.cell];
      slopes[variance(block, of.first)] += slope * correlations()[pair] * sd(block, of.second);
      slopes[variance(block, of.second)] += slope * correlations()[pair] * sd(block, of.first);
      // The correlation is not needed again, and its place holds the derivative in it.
      slopes[of.cell] = correlations()[pair] = slope * sd(block, of.first) * sd(block, of.second);
    }
    if (!block.partial) return;
    partials_of(block).pull_back(correlations() + block.pairs.first, partials() + block.pairs.first);
    for (int pair = block.pairs.first; pair < block.pairs.end(); ++pair) {
      slopes[cells_.pairs[pair].cell] = partials()[pair];
    }
  }

  [[nodiscard]] CALIBRANT_INLINE Real* correlations() const { return by_pair_[0]; }
  [[nodiscard]] CALIBRANT_INLINE Real* partials() const { return by_pair_[1]; }
  [[nodiscard]] CALIBRANT_INLINE int variance(const CovarianceBlock& block, int place) const {
    return cells_.variances[block.variances.first + place];
  }
  [[nodiscard]] CALIBRANT_INLINE Real sd(const CovarianceBlock& block, int place) const {
    return roots_[variance(block, place)];
  }
  [[nodiscard]] CALIBRANT_INLINE PartialCorrelations<Real> partials_of(const CovarianceBlock& block) const {
    const int first = block.pairs.first;
    return {block.variances.count, partials() + first, by_pair_[2] + first, by_pair_[3] + first,
            diagonals_ + block.variances.first};
  }

  const SemCells& cells_;
  Real* parameters_;
  Real* roots_;
  Matrix<Real> by_pair_;
  Real* diagonals_;
  Matrix<Real> trial_;
  Real* pivots_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
