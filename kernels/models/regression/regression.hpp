// What all regressions share, however their density is computed: the prior, the simulator and the rows.
#pragma once

#include "kernels/models/regression/likelihood.hpp"
#include "kernels/models/regression/reporting.hpp"
#include "kernels/models/regression/simulator.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// The scratch for working from values.
struct RegressionSetup {
  TermRoots<double> roots;
  RowLikelihood<double> likelihood;
  double* parameters;
  double* slopes;
  double* cells;
  double* noise;  // one for each row or effect
  double* prepared;

  CALIBRANT_HD RegressionSetup(Arena& arena, const RegressionDesign& design)
      : roots(arena, design),
        likelihood(arena, design),
        parameters(arena.take<double>(design.parameters.size)),
        slopes(arena.take<double>(design.parameters.size)),
        cells(arena.take<double>(design.cells)),
        noise(arena.take_padded<double>(
            larger(design.shape.rows, design.effects + kPadding * design.largest_term))),
        prepared(arena.take<double>(PreparedData<double>::size(design))) {}
};

// Calls body(cell, logarithmic) for each imputed cell that is among the values.
template <class Team, class Body>
CALIBRANT_INLINE void each_cell(const Team& team, const RegressionDesign& design, Body body) {
  for (const ResponseModel& response : design.responses) {
    if (response.imputed < 0) continue;
    for_each(team, response.gaps.count, [&](int gap) {
      body(response.first_cell + gap, design.component(response).traits.logarithmic);
    });
  }
}

template <class Team>
CALIBRANT_OUTLINE double likelihood_of_values(const Team& team, const RegressionDesign& design,
                                              const RegressionSetup& setup,
                                              const PreparedData<const double>& data, const double* values,
                                              double* pointwise) {
  const Predictors<double>& predictors = setup.likelihood.predictors();
  const double* effects = values + design.parameters.size;
  to_parameters(team, design, setup.roots, values, setup.parameters);
  each_cell(team, design, [&](int cell, bool logarithmic) {
    setup.cells[cell] = logarithmic ? log(effects[design.effects + cell]) : effects[design.effects + cell];
  });
  predictors.complete(team, data.rows, setup.cells);
  predictors.set_all(team, setup.parameters);
  for (const TermModel& term : design.terms) predictors.add_effects(team, term, effects);
  return setup.likelihood.evaluate(team, data, setup.parameters, setup.slopes, pointwise);
}

// Whether thresholds and components are in order. Thresholds that share a prior are put in order first.
CALIBRANT_HD inline bool put_in_order(const RegressionDesign& design, double* parameters) {
  bool ordered = true;
  for (const ResponseModel& response : design.responses) {
    double* thresholds = parameters + response.thresholds.first;
    for (int k = 1; k < response.thresholds.count; ++k) {
      const double held = thresholds[k];
      int place = k;
      for (; place > 0 && thresholds[place - 1] > held; --place) thresholds[place] = thresholds[place - 1];
      thresholds[place] = held;
      ordered = ordered && (place == k || response.like_thresholds);
    }
    ordered = ordered && ComponentLabels<double>{design, response}.disorder(parameters) == 0;
  }
  return ordered;
}

template <class Team>
CALIBRANT_OUTLINE bool draw_regression_prior(const Team& team, const RegressionDesign& design, Random& random,
                                             double* values, const RegressionSetup& setup) {
  for (int tries = 100'000;; --tries) {
    if (tries == 0) return false;
    draw_parameters(team, design.parameters, random, values);
    if (sum(team, 1, [&](int) { return put_in_order(design, values) ? 1.0 : 0.0; }) > 0) break;
  }
  setup.roots.set(team, values);
  random.fill_normal(team, setup.noise, design.effects);
  double* effects = values + design.parameters.size;
  for (const TermModel& term : design.terms) {
    for_each(team, term.levels.count, [&](int level) {
      for (int i = 0; i < term.size(); ++i) {
        effects[term.place(i, level)] = series(0, i + 1, [&](int j) {
          return setup.roots.root(term)[i][j] * setup.noise[term.place(j, level)];
        });
      }
    });
  }
  for_each(team, design.gaps.count(), [&](int cell) { effects[design.effects + cell] = 0; });
  to_values(team, design, setup.roots, values);
  return true;
}

template <class Description>
struct Regression : Description {
  [[nodiscard]] CALIBRANT_INLINE static Mirrors mirrors() { return {}; }

  template <class Team>
  CALIBRANT_HD bool draw_prior(const Team& team, Random& random, double* values, Arena scratch) const {
    return draw_regression_prior(team, *this, random, values, RegressionSetup(scratch, *this));
  }

  template <class Team>
  CALIBRANT_OUTLINE void simulate(const Team& team, Random& random, const double* values, Responses data,
                                  Arena scratch) const {
    const RegressionSetup setup(scratch, *this);
    to_parameters(team, *this, setup.roots, values, setup.parameters);
    RegressionSimulator<Team>(team, *this, setup.likelihood.slots(), setup.parameters, setup.noise)
        .draw(random, values + this->parameters.size, data);
  }

  // Simulated data lack the cells that the study's do.
  template <class Team>
  CALIBRANT_HD void hide(const Team& team, std::uint64_t /*seed*/, std::int64_t /*replication*/,
                         Responses data, double* values) const {
    double* hidden = values + this->parameters.size + this->effects;
    for (const ResponseModel& response : this->responses) {
      for_each(team, response.gaps.count, [&](int gap) {
        double& cell = data[response.data_column][response.gaps.of(this->gaps)[gap]];
        hidden[response.first_cell + gap] = cell;
        cell = kNaN;
      });
    }
  }

  template <class Team>
  CALIBRANT_OUTLINE void pointwise(const Team& team, Responses data, const double* values, double* out,
                                   Arena scratch) const {
    const RegressionSetup setup(scratch, *this);
    prepare_data(team, *this, data, {setup.prepared, *this});
    for_each(team, this->shape.rows, [&](int row) { out[row] = 0; });
    likelihood_of_values(team, *this, setup, {setup.prepared, *this}, values, out);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
