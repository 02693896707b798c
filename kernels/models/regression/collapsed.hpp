// A normal regression with its group effects integrated out. The density does not touch the rows.
//
// A stratum's scatter is that of its lines' residuals, projections - line_designs * coefficients, plus a
// remainder that no coefficient can change. Unlike the normal equations, this form loses no digits to
// collinearity.
#pragma once

#include "kernels/models/regression/collapsed_start.hpp"
#include "kernels/models/regression/collapsed_summary.hpp"
#include "kernels/models/regression/regression.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct CollapsedRegression : Regression<CollapsedRegressionDescription> {
  [[nodiscard]] CALIBRANT_HD int density_statistics_size() const {
    return StrataStatistics<double>::size_before_levels(*this);
  }
  [[nodiscard]] CALIBRANT_HD int statistics_size() const { return density_statistics_size() + effects; }

  template <class Real>
  struct Work {
    Real* values;
    Real* slopes;
    Real* parameter_slopes;
    StrataLikelihood<Real> likelihood;

    CALIBRANT_INLINE Work(Arena& arena, const CollapsedRegression& model)
        : values(arena.take<Real>(model.parameters.size)),
          slopes(arena.take<Real>(model.parameters.size)),
          parameter_slopes(arena.take<Real>(model.parameters.size)),
          likelihood(arena, model) {}
  };

  struct Setup : RegressionSetup {
    Work<double> work;
    CollapsedStart start;
    double* errors;

    CALIBRANT_HD Setup(Arena& arena, const CollapsedRegression& model)
        : RegressionSetup(arena, model),
          work(arena, model),
          start(arena, model),
          errors(arena.take_padded<double>(model.effects)) {}
  };

  template <class Team>
  CALIBRANT_OUTLINE bool summarise(const Team& team, Responses data, double* statistics,
                                   Arena scratch) const {
    const Setup setup(scratch, *this);
    return summarise_strata(team, *this, data[0], setup.noise, {statistics, *this});
  }

  template <class Team>
  CALIBRANT_OUTLINE void start(const Team& team, const double* statistics, Start out, Arena scratch) const {
    const Setup setup(scratch, *this);
    setup.start.find(team, {statistics, *this}, setup.work.likelihood, out);
  }

  template <class Real, class Team>
  CALIBRANT_OUTLINE Density<Real> log_density(const Team& team, const Real* statistics, const Real* position,
                                              Real* gradient, Arena scratch) const {
    const Work<Real> work(scratch, *this);
    const Real log_prior = evaluate_priors(team, parameters, position, work.values, work.slopes, gradient);
    const Real of_data =
        work.likelihood.evaluate(team, {statistics, *this}, work.values, work.parameter_slopes);
    for_each(team, parameters.count(), [&](int index) {
      add_gradient(parameters[index], work.slopes[index], work.parameter_slopes[index], gradient);
    });
    return {log_prior + of_data, of_data};
  }

  template <class Team>
  CALIBRANT_OUTLINE void report(const Team& team, const double* statistics, const double* position,
                                Random* random, double* values, Arena scratch) const {
    parameter_values(team, parameters, position, values);
    if (random != nullptr && size > 0) draw_effects(team, {statistics, *this}, *random, values, scratch);
    const TermRoots<double> term_roots(scratch, *this);
    if (blocks.size > 0) term_roots.set(team, values);
    to_values(team, *this, term_roots, values);
  }

  template <class Team>
  CALIBRANT_OUTLINE double log_likelihood(const Team& team, const double* statistics, const double* values,
                                          Arena scratch) const {
    const Work<double> work(scratch, *this);
    to_parameters(team, *this, work.likelihood.roots(), values, work.values);
    return work.likelihood.evaluate(team, {statistics, *this}, work.values, work.parameter_slopes);
  }

 private:
  // From their normal distribution given the parameters: a draw from the prior, moved by the regression on
  // the gap between the data and data simulated from it.
  template <class Team>
  CALIBRANT_OUTLINE void draw_effects(const Team& team, const StrataStatistics<const double>& data,
                                      Random& random, double* values, Arena scratch) const {
    const Setup setup(scratch, *this);
    const StrataLikelihood<double>& likelihood = setup.work.likelihood;
    likelihood.evaluate(team, data, values, setup.work.parameter_slopes);
    random.fill_normal(team, setup.noise, effects);
    random.fill_normal(team, setup.errors, effects);
    const int columns = predictors[0].columns.count;
    const Matrix<double> root = likelihood.roots().root(terms[0]);
    for_each(team, strata.count(), [&](int index) {
      const Matrix<double> loadings = likelihood.loadings(index);
      for (int unit = 0; unit < strata[index].units; ++unit) {
        const int level = stratum_levels[strata[index].first_unit + unit];
        double* standard = setup.noise + offset(level, size);
        double* gaps_left = setup.errors + offset(level, size);
        for (int i = 0; i < size; ++i) {
          gaps_left[i] = data.levels[level * size + i] - likelihood.sigma(values) * gaps_left[i] -
                         inner(level_designs.data + offset(level * size + i, columns), values, columns) -
                         inner(loadings[i], standard, size);
        }
        for (int i = 0; i < size; ++i) {
          const double pull = inner(likelihood.precision(index)[i], gaps_left, size);
          for (int j = 0; j < size; ++j) standard[j] += pull * loadings[i][j];
        }
        for (int i = 0; i < size; ++i)
          values[parameters.size + terms[0].place(i, level)] = inner(root[i], standard, i + 1);
      }
    });
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
