// A structural equation model. Its `Method` is how the likelihood is computed, and has three classes, each
// carved from an arena:
//   Summary.write(team, data, statistics)               false if the data do not suit the description
//   Likelihood<Real>.evaluate(team, statistics, values, slopes)    sets the derivative in every cell
//   Pointwise.write(team, data, values, out)
// With kSamplesCells, `evaluate` also takes the cells' coordinates and their gradient, and includes their
// prior.
#pragma once

#include "kernels/models/sem/cells.hpp"
#include "kernels/models/sem/grid/method.hpp"
#include "kernels/models/sem/missingness.hpp"
#include "kernels/models/sem/normal/method.hpp"
#include "kernels/models/sem/pilot/pilot.hpp"
#include "kernels/models/sem/sequential/method.hpp"
#include "kernels/models/sem/simulator.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Method>
struct SemModel : SemDescription {
  // Statistics: whether the data suit the description, each parameter's knee, the likelihood's, then each
  // parameter's rough estimate and its error.
  [[nodiscard]] CALIBRANT_HD int likelihood_place() const { return 1 + parameters.count(); }
  [[nodiscard]] CALIBRANT_HD int density_statistics_size() const {
    return likelihood_place() + likelihood_statistics + kPadding;
  }
  [[nodiscard]] CALIBRANT_HD int statistics_size() const {
    return density_statistics_size() + 2 * parameters.count();
  }
  [[nodiscard]] CALIBRANT_HD Mirrors mirrors() const { return {mirror_starts, mirror_coordinates}; }

  template <class Real>
  struct Work {
    CellValues<Real> cells;
    Method::template Likelihood<Real> likelihood;
    Real* slopes;  // of each parameter in its coordinate
    Real* values;
    Real* cell_slopes;

    CALIBRANT_INLINE Work(Arena& arena, const SemDescription& model)
        : cells(arena, model),
          likelihood(arena, model),
          slopes(arena.take<Real>(model.parameters.size)),
          values(arena.take<Real>(model.cells.roots.size)),
          cell_slopes(arena.take<Real>(model.cells.roots.size)) {}
  };

  // The functions below take turns with the scratch.
  struct Setup {
    CALIBRANT_HD Setup(Arena& arena, const SemDescription& model) {
      const std::size_t most =
          larger(larger(bytes_of<Work<double>>(model), bytes_of<typename Method::Pointwise>(model)),
                 larger(larger(bytes_of<SemSimulator>(model), bytes_of<SemPilot>(model)),
                        bytes_of<typename Method::Summary>(model)));
      arena.take<std::byte>(static_cast<std::ptrdiff_t>(most));
    }
  };

  template <class Team>
  CALIBRANT_OUTLINE bool draw_prior(const Team& team, Random& random, double* values, Arena scratch) const {
    constexpr int kTries = 10'000;
    const CellValues<double> trial(scratch, *this);
    for (int attempt = 0; attempt < kTries; ++attempt) {
      draw_parameters(team, parameters, random, trial.parameters());
      trial.set_with_definitions(team, values);
      if (trial.support(team, values) == 0) return true;
    }
    return false;
  }

  template <class Team>
  CALIBRANT_HD void simulate(const Team& team, Random& random, const double* values, Responses data,
                             Arena scratch) const {
    SemSimulator(scratch, *this).draw(team, random, values, data);
  }

  template <class Team>
  CALIBRANT_HD void hide(const Team& team, std::uint64_t seed, std::int64_t replication, Responses data,
                         double* /*values*/) const {
    hide_cells(team, *this, seed, replication, data);
  }

  template <class Team>
  CALIBRANT_OUTLINE bool summarise(const Team& team, Responses data, double* statistics,
                                   Arena scratch) const {
    Arena pilot_scratch = scratch;
    const bool suited =
        typename Method::Summary(scratch, *this).write(team, data, statistics + likelihood_place());
    once(team, [&] { statistics[0] = suited ? 1 : 0; });
    double* estimates = statistics + density_statistics_size();
    return SemPilot(pilot_scratch, *this)
               .run(team, data, {statistics + 1, estimates, estimates + parameters.size}) &&
           suited;
  }

  template <class Team>
  CALIBRANT_OUTLINE void start(const Team& team, const double* statistics, Start out,
                               Arena /*scratch*/) const {
    const double* estimates = statistics + density_statistics_size();
    for_each(team, shape.dimension, [&](int index) {
      if (index >= parameters.count()) {
        out.position[index] = out.rival[index] = out.doubt[index] = 0;
        out.scale[index] = 1;
        return;
      }
      const Parameter& parameter = parameters[index];
      const double* knee = statistics + 1 + index;
      set_start(out, parameter, estimates[index], estimates[parameters.size + index], knee);
      // A bounded loading, like a free one, may be against its prior because its factor is reversed.
      const bool bounded = isfinite(parameter.lower) || isfinite(parameter.upper);
      if (bounded && estimates[index] * parameter.centre < 0) out.doubt[index] = 1;
      if (given_starts[index] > parameter.lower && given_starts[index] < parameter.upper) {
        out.rival[index] = unconstrain(parameter, given_starts[index], knee);
        out.doubt[index] = 1;
      }
    });
  }

  template <class Real, class Team>
  CALIBRANT_OUTLINE Density<Real> log_density(const Team& team, const Real* statistics, const Real* position,
                                              Real* gradient, Arena scratch) const {
    if (as_count(statistics[0]) == 0) return {lift<Real>(kNaN), lift<Real>(kNaN)};
    Work<Real> work(scratch, *this);
    const Real log_prior = evaluate_priors(team, parameters, position, work.cells.parameters(), work.slopes,
                                           gradient, {statistics + 1});
    work.cells.set(team, work.values);
    const Real log_support = work.cells.support(team, work.values);
    statistics += likelihood_place();
    Real of_data = lift<Real>(0);
    if constexpr (Method::kSamplesCells) {
      of_data = work.likelihood.evaluate(team, statistics, work.values, work.cell_slopes,
                                         position + parameters.size, gradient + parameters.size);
    } else {
      of_data = work.likelihood.evaluate(team, statistics, work.values, work.cell_slopes);
    }
    work.cells.pull_back(team, work.cell_slopes);
    for_each(team, parameters.count(), [&](int index) {
      gradient[index] += work.slopes[index] * work.cells.slope_in(index, work.cell_slopes);
    });
    return {log_prior + of_data, shape.dimension == parameters.count() ? of_data : lift<Real>(kNaN),
            log_support};
  }

  template <class Team>
  CALIBRANT_OUTLINE void report(const Team& team, const double* statistics, const double* position,
                                Random* /*effects*/, double* values, Arena scratch) const {
    const CellValues<double> reported(scratch, *this);
    parameter_values(team, parameters, position, reported.parameters(), {statistics + 1});
    reported.set_with_definitions(team, values);
  }

  template <class Team>
  CALIBRANT_OUTLINE double log_likelihood(const Team& team, const double* statistics, const double* values,
                                          Arena scratch) const {
    if (statistics[0] == 0) return kNaN;
    Work<double> work(scratch, *this);
    statistics += likelihood_place();
    if constexpr (Method::kSamplesCells) {
      double total = 0;
      work.likelihood.integrate(team, statistics, values, RowPoints::rough,
                                [&](int /*first*/, int count, const double* logarithms) {
                                  total += sum(team, count, [&](int row) { return logarithms[row]; });
                                });
      return total;
    } else {
      return work.likelihood.evaluate(team, statistics, values, work.cell_slopes);
    }
  }

  template <class Team>
  CALIBRANT_HD void pointwise(const Team& team, Responses data, const double* values, double* out,
                              Arena scratch) const {
    typename Method::Pointwise(scratch, *this).write(team, data, values, out);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
