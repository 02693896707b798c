// The likelihood of a collapsed regression's strata, with its derivatives.
#pragma once

#include "kernels/models/regression/small_matrices.hpp"
#include "kernels/models/regression/term_roots.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class T>
struct StrataStatistics {
  T* constant;
  T* within_remainder;
  T* projections;  // by line
  T* remainders;   // a matrix for each stratum
  T* levels;       // each one's unit; not read by the density

  CALIBRANT_INLINE StrataStatistics(T* start, const CollapsedRegressionDescription& model)
      : constant(start),
        within_remainder(start + 1),
        projections(start + 2),
        remainders(projections + model.line_starts.size),
        levels(start + size_before_levels(model)) {}

  CALIBRANT_INLINE static int size_before_levels(const CollapsedRegressionDescription& model) {
    return 2 + model.line_starts.count() + model.strata.count() * square(model.size);
  }
};

template <class Real>
class StrataLikelihood {
 public:
  CALIBRANT_INLINE StrataLikelihood(Arena& arena, const CollapsedRegressionDescription& model)
      : model_(model),
        roots_(arena, model),
        residuals_(arena.take<Real>(model.line_starts.size)),
        matrices_(arena.take<Real>(2 * model.strata.size * square(model.size))),
        room_(Squares<Real, 0>::take(arena, model.size)) {}

  [[nodiscard]] CALIBRANT_INLINE const TermRoots<Real>& roots() const { return roots_; }
  [[nodiscard]] CALIBRANT_INLINE Real sigma(const Real* parameters) const {
    return model_.sigma < 0 ? lift<Real>(1) : parameters[model_.sigma];
  }
  // As last evaluated: a unit's loadings on the standardised effects, and the inverse of its covariance.
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> loadings(int stratum) const { return matrix(2 * stratum); }
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> precision(int stratum) const { return matrix(2 * stratum + 1); }
  [[nodiscard]] CALIBRANT_INLINE Matrix<const double> design(int stratum) const {
    return {model_.stratum_designs.data + offset(stratum, square(model_.size)), model_.size};
  }
  [[nodiscard]] CALIBRANT_INLINE const double* line(int index) const {
    return model_.line_designs.data + offset(index, model_.predictors[0].columns.count);
  }

  template <class Team>
  CALIBRANT_INLINE Real within_squares(const Team& team, const StrataStatistics<const Real>& data,
                                       const Real* parameters) const {
    const int columns = model_.predictors[0].columns.count;
    for_each(team, model_.line_starts.count(), [&](int index) {
      const double* x = line(index);
      residuals_[index] =
          data.projections[index] - short_sum<Real>(model_.line_starts[index], columns,
                                                    [&](int k) { return lift<Real>(x[k]) * parameters[k]; });
    });
    return *data.within_remainder +
           sum(team, model_.within.axes, [&](int axis) { return square(residuals_[axis]); });
  }

  template <class Team>
  CALIBRANT_OUTLINE Real evaluate(const Team& team, const StrataStatistics<const Real>& data,
                                  const Real* parameters, Real* slopes) const {
    const Real variance = square(sigma(parameters));
    const Real weight = lift<Real>(1) / variance;
    const Real degrees = lift<Real>(model_.shape.rows - model_.effects);
    const Real misfit = within_squares(team, data, parameters) * weight;
    for_each(team, model_.within.axes, [&](int axis) { residuals_[axis] *= weight; });
    // Minus twice the log-likelihood, and twice its derivative in the variance.
    Sloped<Real> deviance{degrees * log(variance) + misfit, (misfit - degrees) * weight};
    if (model_.size > 0) {
      roots_.set(team, parameters);
      const Sloped<Real> between = with_squares(team, room_, model_.size, [&](auto squares) {
        return this->evaluate_strata(team, squares, data, variance);
      });
      deviance = {deviance.value + between.value, deviance.slope + between.slope};
      roots_.pull_back(team, parameters, slopes);
    }
    for_each(team, model_.parameters.count(), [&](int k) {
      if (k == model_.sigma) slopes[k] = sigma(parameters) * deviance.slope;
      if (k >= model_.predictors[0].columns.count) return;
      slopes[k] = series(0, model_.line_starts.count(),
                         [&](int index) { return lift<Real>(line(index)[k]) * residuals_[index]; });
    });
    return *data.constant - lift<Real>(0.5) * deviance.value;
  }

 private:
  [[nodiscard]] CALIBRANT_INLINE Matrix<Real> matrix(int index) const {
    return {matrices_ + offset(index, square(model_.size)), model_.size};
  }

  // Weights the residuals by their precisions, and leaves the derivatives in the root.
  template <class Team, class Room>
  CALIBRANT_OUTLINE Sloped<Real> evaluate_strata(const Team& team, Room room,
                                                 const StrataStatistics<const Real>& data,
                                                 Real variance) const {
    const int size = room.size();
    const Matrix<Real> root{roots_.root(model_.terms[0]).data, size};
    const Matrix<Real> root_slopes = room.zeroed(0);
    Real deviance = lift<Real>(0);
    Real trace = lift<Real>(0);
    LogOfProduct<Real> volumes;
    for_each(team, model_.strata.count(), [&](int index) {
      const Stratum& stratum = model_.strata[index];
      const Matrix<const double> x{design(index).data, size};
      const Matrix<Real> b{loadings(index).data, size};
      const Matrix<Real> p{precision(index).data, size};
      const Matrix<Real> first = room[1];
      const Matrix<Real> second = room[2];
      times_lower(x, root, size, b);
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j <= i; ++j) first[i][j] = inner(b[i], b[j], size);
        first[i][i] += variance;
      }
      const SmallRoot<Real> factor{first, size};
      const Real volume = factor.factorise();
      if (stratum.units == 1 && size <= 2) {
        volumes.multiply(volume);
      } else {
        deviance -= lift<Real>(2 * stratum.units) * log(volume);
      }
      factor.invert_into(p);
      deviance += weigh_scatter(room, stratum, data.remainders + offset(index, size * size), p, second);
      for (int i = 0; i < size; ++i) {
        trace += second[i][i];
        for (int j = 0; j < size; ++j)
          first[i][j] = short_sum<Real>(0, size, [&](int k) { return second[i][k] * b[k][j]; });
      }
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j <= i; ++j) {
          root_slopes[i][j] +=
              short_sum<Real>(0, size, [&](int k) { return lift<Real>(x[k][i]) * first[k][j]; });
        }
      }
    });
    total_lower(team, root_slopes, size, roots_.slopes(model_.terms[0]));
    return {team.total(deviance - lift<Real>(2) * volumes.logarithm()), team.total(trace)};
  }

  // With scatter S, returns tr(P S) and sets `out` to P S P - units * P.
  template <class Room>
  CALIBRANT_INLINE Real weigh_scatter(Room& room, const Stratum& stratum, const Real* remainder,
                                      Matrix<Real> p, Matrix<Real> out) const {
    const int size = room.size();
    const Matrix<Real> scatter = room[3];
    const Matrix<Real> product = room[4];
    for (int i = 0; i < size * size; ++i) scatter.data[i] = remainder[i];
    for (int axis = 0; axis < stratum.axes; ++axis) {
      Real* residual = residuals_ + stratum.first_line + offset(axis, size);
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j) scatter[i][j] += residual[i] * residual[j];
        product[0][i] = inner<Real>(p[i], residual, size);
      }
      for (int i = 0; i < size; ++i) residual[i] = product[0][i];
    }
    Real misfit = lift<Real>(0);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) product[i][j] = inner<Real>(p[i], scatter[j], size);
      misfit += product[i][i];
      product[i][i] -= lift<Real>(stratum.units);
      for (int j = 0; j < size; ++j) out[i][j] = inner<Real>(product[i], p[j], size);
    }
    return misfit;
  }

  const CollapsedRegressionDescription& model_;
  TermRoots<Real> roots_;
  Real* residuals_;  // by line
  Real* matrices_;
  Real* room_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
