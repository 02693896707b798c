// Sampled group effects.
//
// A level's coordinates are its effects' distance from their conditional mean, whitened by their conditional
// covariance, under the pilot's normal approximation to its rows. That is the non-centred form where a level
// has little data and the centred one where it has much, at every value of the covariance, so there is no
// funnel to choose against. Each term is conditioned on those before it.
#pragma once

#include "kernels/models/regression/predictors.hpp"
#include "kernels/models/regression/small_matrices.hpp"
#include "kernels/models/regression/term_roots.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Near the pilot fit, with nested terms integrated out, a level's log-likelihood in its effects u is
//   u' (pulls + its rows' sum of couplings * the predictor so far) - u' information u / 2.
template <class T>
struct RowStatistics {
  PreparedData<T> data;
  Matrix<T> couplings;  // a row for each effect column
  T* pulls;             // by effect
  T* information;
  T* sigmas;     // by term, where it has one
  T* estimates;  // by parameter, then by imputed cell; these two are not read by the density
  T* errors;

  CALIBRANT_INLINE RowStatistics(T* start, const RegressionDesign& design)
      : data(start, design),
        couplings{start + PreparedData<T>::size(design), design.stride()},
        pulls(couplings[design.effect_columns.count()]),
        information(pulls + design.effects),
        sigmas(information + design.squares),
        estimates(sigmas + design.terms.size),
        errors(estimates + design.parameters.size + design.cells) {}

  CALIBRANT_INLINE static int size_before_estimates(const RegressionDesign& design) {
    return PreparedData<T>::size(design) + design.effect_columns.count() * design.stride() + design.effects +
           design.squares + design.terms.count();
  }
  [[nodiscard]] CALIBRANT_INLINE Matrix<T> information_of(const TermModel& term, int level, int size) const {
    return {information + term.first_square + offset(level, size * size), size};
  }
};

// Factorises I + weight * root' H root into `out`, and leaves H root in `product`. Returns 1 / its
// determinant.
template <class Real, class T>
CALIBRANT_INLINE Real factor_conditional(Matrix<T> information, Matrix<Real> root, Real weight,
                                         Matrix<Real> product, SmallRoot<Real> out) {
  times_lower(information, root, out.size, product);
  for (int i = 0; i < out.size; ++i) {
    for (int j = 0; j <= i; ++j) {
      out.lower[i][j] =
          weight * short_sum<Real>(i, out.size, [&](int k) { return root[k][i] * product[k][j]; });
    }
    out.lower[i][i] += lift<Real>(1);
  }
  return out.factorise();
}

template <class Real>
class SampledEffects {
 public:
  CALIBRANT_INLINE SampledEffects(Arena& arena, const RegressionDesign& design)
      : design_(design),
        roots_(arena, design),
        by_effect_{arena.take<Real>(4 * static_cast<std::ptrdiff_t>(design.effects)), design.effects},
        factors_(arena.take<Real>(design.squares)),
        room_(Squares<Real, 0>::take(arena, design.largest_term)) {}

  [[nodiscard]] CALIBRANT_INLINE const TermRoots<Real>& roots() const { return roots_; }
  [[nodiscard]] CALIBRANT_INLINE Real* effects() const { return by_effect_[0]; }

  // Sets the effects and adds them to the predictors. Returns their log density over their coordinates.
  template <class Team>
  CALIBRANT_OUTLINE Real place(const Team& team, const RowStatistics<const Real>& pilot,
                               const Predictors<Real>& predictors, const Real* parameters,
                               const Real* coordinates) const {
    Real log_density = lift<Real>(0);
    if (design_.terms.size > 0) roots_.set(team, parameters);
    for (int index = 0; index < design_.terms.count(); ++index) {
      const TermModel& term = design_.terms[index];
      for (int i = 0; i < term.size(); ++i) {
        const Real* so_far = predictors.values()[design_.effect(term, i).predictor];
        const Real* couplings = pilot.couplings[term.effects.first + i];
        for_each(team, term.levels.count, [&](int level) {
          pulls()[term.place(i, level)] =
              pilot.pulls[term.place(i, level)] + predictors.collect(term, level, so_far, couplings, true);
        });
      }
      log_density += with_squares(team, room_, term.size(), [&](auto room) {
        return this->place_levels(team, room, term, pilot, weight_of(index, pilot, parameters), coordinates);
      });
      predictors.add_effects(team, term, effects());
    }
    return log_density;
  }

  // From the predictors' slopes, which come to include what a predictor does through the effects. Sets the
  // derivatives in the coordinates and the covariances' parameters, and adds to sigma's.
  template <class Team>
  CALIBRANT_OUTLINE void pull_back(const Team& team, const RowStatistics<const Real>& pilot,
                                   const Predictors<Real>& predictors, const Real* parameters,
                                   const Real* coordinates, Real* gradient, Real* parameter_slopes) const {
    for (int index = design_.terms.count() - 1; index >= 0; --index) {
      const TermModel& term = design_.terms[index];
      for (int i = 0; i < term.size(); ++i) {
        const EffectColumn& effect = design_.effect(term, i);
        const Real* slopes = predictors.slopes()[effect.predictor];
        for_each(team, term.levels.count, [&](int level) {
          effects()[term.place(i, level)] =
              predictors.collect(term, level, slopes, predictors.column_of(effect), false);
        });
      }
      const Real in_log_weight = with_squares(team, room_, term.size(), [&](auto room) {
        return this->undo_levels(team, room, term, pilot, weight_of(index, pilot, parameters), coordinates,
                                 gradient);
      });
      if (term.sigma >= 0) {
        once(team,
             [&] { parameter_slopes[term.sigma] -= lift<Real>(2) * in_log_weight / parameters[term.sigma]; });
      }
      for (int i = 0; i < term.size(); ++i) {
        predictors.spread(team, term, pulls() + term.place(i), pilot.couplings[term.effects.first + i], true,
                          predictors.slopes()[design_.effect(term, i).predictor]);
      }
    }
    if (design_.terms.size > 0) roots_.pull_back(team, parameters, parameter_slopes);
  }

 private:
  // On the way back, `effects` and `pulls` come to hold the derivatives in them.
  [[nodiscard]] CALIBRANT_INLINE Real* pulls() const { return by_effect_[1]; }
  [[nodiscard]] CALIBRANT_INLINE Real* means() const { return by_effect_[2]; }  // whitened
  [[nodiscard]] CALIBRANT_INLINE Real* standardised() const { return by_effect_[3]; }

  [[nodiscard]] CALIBRANT_INLINE Real weight_of(int term, const RowStatistics<const Real>& pilot,
                                                const Real* parameters) const {
    const int sigma = design_.terms[term].sigma;
    return sigma < 0 ? lift<Real>(1) : square(pilot.sigmas[term] / parameters[sigma]);
  }
  [[nodiscard]] CALIBRANT_INLINE SmallRoot<Real> factor_of(const TermModel& term, int level, int size) const {
    return {{factors_ + term.first_square + offset(level, size * size), size}, size};
  }

  // With U the factor: mean = U^-1 weight root' pull, standardised = U^-T (mean + coordinate), and
  // effect = root standardised.
  template <class Team, class Room>
  CALIBRANT_OUTLINE Real place_levels(const Team& team, Room room, const TermModel term,
                                      const RowStatistics<const Real>& pilot, Real weight,
                                      const Real* coordinates) const {
    const int size = room.size();
    const Matrix<Real> root{roots_.root(term).data, size};
    Real squares = lift<Real>(0);
    LogOfProduct<Real> jacobian;
    for_each(team, term.levels.count, [&](int level) {
      const SmallRoot<Real> factor = factor_of(term, level, size);
      const Real volume =
          factor_conditional(pilot.information_of(term, level, size), root, weight, room[0], factor);
      jacobian.multiply(volume);
      Real* x = room[1].data;
      for (int i = 0; i < size; ++i) {
        x[i] = weight *
               short_sum<Real>(i, size, [&](int k) { return root[k][i] * pulls()[term.place(k, level)]; });
      }
      factor.solve(x);
      for (int i = 0; i < size; ++i) {
        means()[term.place(i, level)] = x[i];
        x[i] += coordinates[term.place(i, level)];
      }
      factor.solve_transposed(x);
      for (int i = 0; i < size; ++i) {
        standardised()[term.place(i, level)] = x[i];
        effects()[term.place(i, level)] = inner<Real>(root[i], x, i + 1);
        squares += x[i] * x[i];
      }
    });
    return team.total(jacobian.logarithm() - lift<Real>(0.5) * squares);
  }

  // Returns the derivative in the logarithm of the weight.
  template <class Team, class Room>
  CALIBRANT_OUTLINE Real undo_levels(const Team& team, Room room, const TermModel term,
                                     const RowStatistics<const Real>& pilot, Real weight,
                                     const Real* coordinates, Real* gradient) const {
    const int size = room.size();
    const Matrix<Real> root{roots_.root(term).data, size};
    // The derivatives in the root: through the effects, the mean and the factor.
    const Matrix<Real> direct = room.zeroed(0);
    const Matrix<Real> by_mean = room.zeroed(1);
    const Matrix<Real> by_factor = room.zeroed(2);
    for_each(team, term.levels.count, [&](int level) {
      const SmallRoot<Real> factor = factor_of(term, level, size);
      const auto at = [&](const Real* by_effect, int i) { return by_effect[term.place(i, level)]; };
      Real* x = room[3].data;
      for (int i = 0; i < size; ++i) {
        x[i] = short_sum<Real>(i, size, [&](int k) { return root[k][i] * at(effects(), k); }) -
               at(standardised(), i);
        for (int j = 0; j <= i; ++j) direct[i][j] += at(effects(), i) * at(standardised(), j);
      }
      factor.solve(x);
      // Twice the derivative in the factorised matrix is U^-T bend U^-1.
      const Matrix<Real> bend = room[4];
      for (int i = 0; i < size; ++i) {
        gradient[term.place(i, level)] = x[i];
        for (int j = 0; j <= i; ++j) {
          bend[j][i] = bend[i][j] = lift<Real>(i == j ? -1 : 0) -
                                    (at(means(), i) + at(coordinates, i)) * x[j] - x[i] * at(means(), j);
        }
      }
      for (int i = 0; i < size; ++i) factor.solve_transposed(bend[i]);
      for (int j = 0; j < size; ++j) factor.solve_transposed(bend.data + j, size);
      factor.solve_transposed(x);
      const Matrix<Real> product = room[5];
      times_lower(pilot.information_of(term, level, size), root, size, product);
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j <= i; ++j) {
          by_mean[i][j] += at(pulls(), i) * x[j];
          by_factor[i][j] += inner<Real>(product[i], bend[j], size);
        }
        pulls()[term.place(i, level)] = weight * inner<Real>(root[i], x, i + 1);
      }
    });
    Real in_log_weight = lift<Real>(0);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        direct[i][j] += weight * (by_mean[i][j] + by_factor[i][j]);
        in_log_weight += weight * root[i][j] * (by_mean[i][j] + lift<Real>(0.5) * by_factor[i][j]);
      }
    }
    total_lower(team, direct, size, roots_.slopes(term));
    return team.total(in_log_weight);
  }

  const RegressionDesign& design_;
  TermRoots<Real> roots_;
  Matrix<Real> by_effect_;
  Real* factors_;
  Real* room_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
