// The Cholesky factor of each term's covariance, from its SDs and partial correlations.
#pragma once

#include "kernels/models/partial_correlations.hpp"
#include "kernels/models/regression/description.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Real>
class TermRoots {
 public:
  CALIBRANT_INLINE TermRoots(Arena& arena, const RegressionDesign& design)
      : design_(design),
        roots_(arena.take<Real>(2 * design.roots)),
        by_parameter_{arena.take<Real>(design.blocks.size > 0 ? 3 * design.parameters.size : 0),
                      design.parameters.count()},
        diagonals_(arena.take<Real>(design.effect_columns.size)) {}

  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> root(const TermModel& term) const {
    return {roots_ + term.first_root, term.size()};
  }
  // For the caller to fill, on and below the diagonal.
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> slopes(const TermModel& term) const {
    return {roots_ + design_.roots + term.first_root, term.size()};
  }
  // As last set, by the parameter of each partial correlation.
  [[nodiscard]] CALIBRANT_INLINE const Real* correlations() const { return by_parameter_[2]; }

  [[nodiscard]] CALIBRANT_INLINE PartialCorrelations<Real> block_of(const TermModel& term,
                                                                    const CorrelatedEffects& block,
                                                                    const Real* parameters) const {
    const int first = block.partials.first;
    return {block.effects.count, parameters + first, by_parameter_[0] + first, by_parameter_[1] + first,
            diagonals_ + term.effects.first + block.effects.first};
  }

  template <class Team>
  CALIBRANT_OUTLINE void set(const Team& team, const Real* parameters) const {
    for_each(team, design_.terms.count(), [&](int index) {
      const TermModel& term = design_.terms[index];
      const Matrix<Real> out = root(term);
      for (int i = 0; i < term.size(); ++i) {
        for (int j = 0; j < term.size(); ++j) out[i][j] = lift<Real>(0);
        out[i][i] = parameters[design_.effect(term, i).sd];
      }
      for (const CorrelatedEffects& block : term.blocks.of(design_.blocks)) {
        const PartialCorrelations<Real> of = block_of(term, block, parameters);
        of.to_correlations(by_parameter_[2] + block.partials.first);
        for (int i = 0; i < of.size; ++i) {
          Real* row = out[block.effects.first + i] + block.effects.first;
          for (int j = 0; j < i; ++j) row[j] = row[i] * of.factor[of.row_start(i) + j];
          row[i] *= of.diagonal[i];
        }
      }
    });
  }

  // Sets the derivatives in the SDs and partial correlations.
  template <class Team>
  CALIBRANT_OUTLINE void pull_back(const Team& team, const Real* parameters, Real* parameter_slopes) const {
    for_each(team, design_.terms.count(), [&](int index) {
      const TermModel& term = design_.terms[index];
      const auto sd = [&](int effect) { return design_.effect(term, effect).sd; };
      for (int i = 0; i < term.size(); ++i) {
        parameter_slopes[sd(i)] = inner(slopes(term)[i], root(term)[i], i + 1) / parameters[sd(i)];
      }
      for (const CorrelatedEffects& block : term.blocks.of(design_.blocks)) {
        const int first = block.effects.first;
        block_of(term, block, parameters)
            .pull_back_factor(
                [&](int i, int j) { return parameters[sd(first + i)] * slopes(term)[first + i][first + j]; },
                parameter_slopes + block.partials.first);
      }
    });
  }

 private:
  const RegressionDesign& design_;
  Real* roots_;
  Matrix<Real> by_parameter_;
  Real* diagonals_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
