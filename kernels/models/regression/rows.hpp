// A regression of any family, evaluated row by row. Its coordinates are the parameters', the group effects',
// then the imputed cells in their families' working form.
#pragma once

#include "kernels/models/regression/coordinates.hpp"
#include "kernels/models/regression/pilot.hpp"
#include "kernels/models/regression/regression.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct RowRegression : Regression<RowRegressionDescription> {
  [[nodiscard]] CALIBRANT_HD int density_statistics_size() const {
    return RowStatistics<double>::size_before_estimates(*this);
  }
  [[nodiscard]] CALIBRANT_HD int statistics_size() const {
    return density_statistics_size() + 2 * (parameters.count() + cells);
  }

  template <class Real>
  struct Work {
    Real* values;
    Real* slopes;
    Real* parameter_slopes;
    FreeCoordinates<Real> coordinates;
    SampledEffects<Real> sampled;
    RowLikelihood<Real> likelihood;

    CALIBRANT_INLINE Work(Arena& arena, const RowRegression& model)
        : values(arena.take<Real>(model.parameters.size)),
          slopes(arena.take<Real>(model.parameters.size)),
          parameter_slopes(arena.take<Real>(model.parameters.size)),
          coordinates(arena, model),
          sampled(arena, model),
          likelihood(arena, model) {}
  };

  struct Reporting : Work<double> {
    Matrix<double> spares;

    CALIBRANT_INLINE Reporting(Arena& arena, const RowRegression& model)
        : Work(arena, model), spares(take_rows<double>(arena, 2, model)) {}
  };

  // The functions below take turns with the scratch.
  struct Setup {
    CALIBRANT_HD Setup(Arena& arena, const RowRegression& model) {
      arena.take<std::byte>(static_cast<std::ptrdiff_t>(
          larger(bytes_of<Reporting>(model),
                 larger(bytes_of<RegressionSetup>(model), bytes_of<RegressionPilot<SerialTeam>>(model)))));
    }
  };

  template <class Team>
  CALIBRANT_OUTLINE bool summarise(const Team& team, Responses data, double* statistics,
                                   Arena scratch) const {
    const RowStatistics<double> out(statistics, *this);
    prepare_data(team, *this, data, out.data);
    RegressionPilot<Team>(scratch, *this).run(team, data, out);
    bool resolved = true;
    for (int index = 0; index < responses.count(); ++index) {
      const ResponseModel& response = responses[index];
      // From here on it is the capped parameter's ceiling.
      if (response.capped >= 0) {
        once(team,
             [&] { out.data.least[index] = ceiling_of(parameters[response.capped], out.data.least[index]); });
      }
      const ComponentModel& first = component(response);
      if (!first.traits.shifts || response.errors >= 0 || slot(first, 1).parameter < 0) continue;
      const double* y = out.data.rows[first.first];
      const double size = dot(team, y, y, shape.rows);
      resolved =
          resolved && shape.rows * square(out.estimates[slot(first, 1).parameter] / kFinestNoise) > size;
    }
    return resolved;
  }

  template <class Team>
  CALIBRANT_OUTLINE void start(const Team& team, const double* statistics, Start out,
                               Arena /*scratch*/) const {
    const RowStatistics<const double> pilot(statistics, *this);
    for_each(team, parameters.count(),
             [&](int k) { set_start(out, parameters[k], pilot.estimates[k], pilot.errors[k]); });
    for_each(team, effects + cells, [&](int index) {
      const int i = free_parameters + index;
      const int cell = parameters.count() + index - effects;
      out.position[i] = out.rival[i] = index < effects ? 0 : pilot.estimates[cell];
      out.scale[i] = index < effects ? 1 : pilot.errors[cell];
      out.doubt[i] = 0;
    });
    once(team, [&] { free_start(*this, pilot.data.least, out); });
  }

  template <class Real, class Team>
  CALIBRANT_OUTLINE Density<Real> log_density(const Team& team, const Real* statistics, const Real* position,
                                              Real* gradient, Arena scratch) const {
    const Work<Real> work(scratch, *this);
    const RowStatistics<const Real> pilot(statistics, *this);
    const Predictors<Real>& linear = work.likelihood.predictors();
    Real log_prior = work.coordinates.set(team, position, pilot.data.least);
    log_prior +=
        evaluate_priors(team, parameters, work.coordinates.plain(), work.values, work.slopes, gradient);
    log_prior += place_effects(team, pilot, position, work);
    const Real of_data = work.likelihood.evaluate(team, pilot.data, work.values, work.parameter_slopes);

    work.sampled.pull_back(team, pilot, linear, work.values, position + free_parameters,
                           gradient + free_parameters, work.parameter_slopes);
    linear.differentiate(team, work.values, work.parameter_slopes);
    for_each(team, cells,
             [&](int cell) { gradient[free_parameters + effects + cell] = linear.cell_slopes()[cell]; });
    for_each(team, parameters.count(),
             [&](int k) { add_gradient(parameters[k], work.slopes[k], work.parameter_slopes[k], gradient); });
    work.coordinates.pull_back(team, gradient);
    Real log_support = lift<Real>(0);
    for (const ResponseModel& response : responses) {
      if (response.ordered) log_support += ComponentLabels<Real>{*this, response}.log_step(work.values);
    }
    team.sync();
    return {log_prior + of_data, of_data, log_support};
  }

  template <class Team>
  CALIBRANT_OUTLINE void report(const Team& team, const double* statistics, const double* position,
                                Random* random, double* values, Arena scratch) const {
    const Reporting work(scratch, *this);
    const RowStatistics<const double> pilot(statistics, *this);
    work.coordinates.set(team, position, pilot.data.least);
    parameter_values(team, parameters, work.coordinates.plain(), values);
    if (random != nullptr) {
      for_each(team, parameters.count(), [&](int k) { work.values[k] = values[k]; });
      place_effects(team, pilot, position, work);
      double* unknowns = values + parameters.size;
      for_each(team, effects, [&](int index) { unknowns[index] = work.sampled.effects()[index]; });
      each_cell(team, *this, [&](int cell, bool logarithmic) {
        const double working = position[free_parameters + effects + cell];
        unknowns[effects + cell] = logarithmic ? exp(working) : working;
      });
      RegressionSimulator<Team>(team, *this, work.likelihood.slots(), work.values, work.spares[0])
          .fill_gaps(*random, work.spares[1], unknowns + effects);
    } else if (blocks.size > 0) {
      work.sampled.roots().set(team, values);
    }
    to_values(team, *this, work.sampled.roots(), values);
  }

  template <class Team>
  CALIBRANT_HD double log_likelihood(const Team& team, const double* statistics, const double* values,
                                     Arena scratch) const {
    return likelihood_of_values(team, *this, RegressionSetup(scratch, *this), {statistics, *this}, values,
                                nullptr);
  }

 private:
  // Sets the predictors too.
  template <class Real, class Team>
  CALIBRANT_INLINE Real place_effects(const Team& team, const RowStatistics<const Real>& pilot,
                                      const Real* position, const Work<Real>& work) const {
    const Predictors<Real>& linear = work.likelihood.predictors();
    if (imputed_responses > 0) linear.complete(team, pilot.data.rows, position + free_parameters + effects);
    linear.set_all(team, work.values);
    return work.sampled.place(team, pilot, linear, work.values, position + free_parameters);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
