// A quick penalised fit of any regression, by Newton steps on one predictor or parameter at a time. It gives
// the sampler its start, and a normal approximation of what the data say about each level. Both only affect
// speed: the posterior is the same whatever this finds.
#pragma once

#include "kernels/models/regression/labels.hpp"
#include "kernels/models/regression/rough_fit.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class RegressionPilot {
 public:
  CALIBRANT_HD RegressionPilot(Arena& arena, const RegressionDesign& design)
      : design_(design),
        rough_(arena, design),
        saved_(take_matrix<double>(arena, 2, design.shape.values)),
        slopes_(arena.take<double>(design.parameters.size)),
        noise_(arena.take_padded<double>(design.effects + design.cells)) {}

  // The data must have been prepared.
  CALIBRANT_OUTLINE void run(const Team& team, Responses data, const RowStatistics<double>& out) const {
    const PreparedData<const double> prepared(out.data.rows.data, design_);
    Random(0, 0, 0, Purpose::effects).fill_normal(team, noise_, design_.effects + design_.cells);
    const bool mixed = design_.components.size > design_.responses.size;
    int best = 0;
    double highest = -kInfinity;
    for (int split = 0; mixed && split < RoughFit<Team>::kSplits; ++split) {
      rough_.run(team, data, out, split);
      improve(team, prepared, out);
      const double height = likelihood(team, prepared) + sum(team, design_.parameters.count(), [&](int k) {
                              return log_prior_of(design_.parameters[k], fit()[k]).value;
                            });
      if (height > highest) best = split;
      highest = larger(height, highest);
    }
    rough_.run(team, data, out, best);
    improve(team, prepared, out);
    for (int predictor = 0; predictor < design_.predictors.count() && design_.terms.size > 0; ++predictor) {
      linearise(team, prepared, predictor);
    }
    rough_.backfit().describe_levels(team, out, fit());
    for_each(team, design_.parameters.count() + design_.cells, [&](int k) {
      out.estimates[k] = fit()[k < design_.parameters.count() ? k : k + design_.effects];
    });
  }

 private:
  using Wide = WideOf<Team>;

  [[nodiscard]] CALIBRANT_INLINE double* fit() const { return rough_.fit(); }
  [[nodiscard]] CALIBRANT_INLINE double* effects() const { return fit() + design_.parameters.size; }

  [[nodiscard]] CALIBRANT_HD double likelihood(const Team& team,
                                               const PreparedData<const double>& data) const {
    return rough_.likelihood().evaluate(team, data, fit(), slopes_);
  }

  // Effects and cells at their modes would fit the rows too well for the other parameters, which see them
  // `scattered`.
  CALIBRANT_OUTLINE void predict_all(const Team& team, const RowStatistics<double>& out,
                                     bool scattered) const {
    for_each(team, design_.effects + design_.cells, [&](int k) {
      const double width =
          k < design_.effects ? rough_.backfit().widths()[k] : cell_errors(out)[k - design_.effects];
      saved_[1][k] = effects()[k] + (scattered ? width * noise_[k] : 0);
    });
    rough_.predictors().complete(team, out.data.rows, saved_[1] + design_.effects);
    for (int predictor = 0; predictor < design_.predictors.count(); ++predictor)
      rough_.predict(team, predictor, saved_[1]);
  }

  [[nodiscard]] CALIBRANT_INLINE double* cell_errors(const RowStatistics<double>& out) const {
    return out.errors + design_.parameters.size;
  }

  // A response's cells are in different rows, so one nudge finds all their curvatures.
  CALIBRANT_OUTLINE void step_cells(const Team& team, const PreparedData<const double>& data,
                                    const ResponseModel& response, const RowStatistics<double>& out) const {
    constexpr double kNudge = 1e-3;
    constexpr double kLongest = 4;
    for (int pass = 0; pass < 2; ++pass) {
      predict_all(team, out, false);
      static_cast<void>(likelihood(team, data));
      rough_.predictors().differentiate(team, fit(), slopes_);
      for_each(team, response.gaps.count, [&](int gap) {
        const int cell = response.first_cell + gap;
        const double slope = rough_.predictors().cell_slopes()[cell];
        double& error = cell_errors(out)[cell];
        rough_.cells()[cell] += pass == 0 ? kNudge * error : 0;
        if (pass == 0) saved_[0][cell] = slope;
        const double curvature = (saved_[0][cell] - slope) / (kNudge * error);
        if (!(curvature > 0 && isfinite(curvature))) return;
        rough_.cells()[cell] += slope / larger(curvature, abs(slope) / (kLongest * error));
        error = 1 / sqrt(curvature);
      });
    }
  }

  // Ends with the predictors at the fit, and any mixture in order.
  CALIBRANT_OUTLINE void improve(const Team& team, const PreparedData<const double>& data,
                                 const RowStatistics<double>& out) const {
    constexpr int kRounds = 6;
    for (int round = 0; round < kRounds; ++round) {
      for (const ResponseModel& response : design_.responses) {
        if (response.imputed >= 0 && response.gaps.count > 0) step_cells(team, data, response, out);
      }
      predict_all(team, out, true);
      for (const FamilySlot& slot : design_.slots) {
        if (slot.parameter >= 0) step_parameter(team, data, slot.parameter, round == 0, out);
      }
      for (const ResponseModel& response : design_.responses) {
        for (int k = response.thresholds.first; k < response.thresholds.end() && round % 2 == 1; ++k) {
          step_parameter(team, data, k, false, out);
        }
      }
      predict_all(team, out, false);
      for (int predictor = 0; predictor < design_.predictors.count(); ++predictor)
        step_predictor(team, data, predictor, out);
    }
    once(team, [&] {
      for (const ResponseModel& response : design_.responses)
        ComponentLabels<double>{design_, response}.sort(fit());
    });
    predict_all(team, out, false);
  }

  // Sets the predictor's scores, and its weights from the change in those. Returns the log-likelihood.
  CALIBRANT_OUTLINE double linearise(const Team& team, const PreparedData<const double>& data,
                                     int predictor) const {
    const Predictors<double>& predictors = rough_.predictors();
    const int count = design_.shape.rows;
    double* eta = predictors.values()[predictor];
    const double* slopes = predictors.slopes()[predictor];
    double* scores = rough_.backfit().scores(predictor);
    double* weights = rough_.backfit().weights(predictor);
    const double height = likelihood(team, data);
    const double typical = sqrt(dot(team, slopes, slopes, count) / count);
    const double size =
        sum_strips(team, count,
                   [&](auto rows) { return rows.within(count, abs(rows.load(eta)), Wide(0.0)); }) /
        count;
    const double nudge = 1e-4 * smaller(1 / typical, 1 + size) + 1e-13 * size;
    predictors.each(team, [&](auto rows) {
      rows.store(scores, rows.load(slopes));
      rows.store(rough_.spare(), rows.load(eta));
      rows.store(eta, rows.load(eta) + nudge);
    });
    static_cast<void>(likelihood(team, data));
    predictors.each(team, [&](auto rows) {
      const Wide curvature = (rows.load(scores) - rows.load(slopes)) * (1 / nudge);
      const auto sound = abs(curvature) < Wide(kInfinity);
      rows.store(weights, select(sound, select(curvature > Wide(0.0), curvature, Wide(0.0)), Wide(0.0)));
      rows.store(scores, select(sound, rows.load(scores), Wide(0.0)));
      rows.store(eta, rows.load(rough_.spare()));
    });
    return height;
  }

  // The step is halved until the likelihood bends along it no more than about twice as much as was assumed.
  CALIBRANT_OUTLINE void step_predictor(const Team& team, const PreparedData<const double>& data,
                                        int predictor, const RowStatistics<double>& out) const {
    const int count = design_.shape.rows;
    const double before = linearise(team, data, predictor);
    double* slopes = rough_.predictors().slopes()[predictor];
    const double* eta = rough_.predictors().values()[predictor];
    copy_padded(team, rough_.backfit().scores(predictor), slopes, count);
    for_each(team, design_.shape.values, [&](int k) { saved_[0][k] = fit()[k]; });
    rough_.backfit().step(team, predictor, out, fit());
    rough_.predict(team, predictor, effects());
    Wide bends(0.0);
    double rise = sum_strips(team, count, [&](auto rows) {
      const Wide change = rows.within(count, rows.load(eta) - rows.load(rough_.spare()), Wide(0.0));
      bends += rows.load(rough_.backfit().weights(predictor)) * change * change;
      return rows.load(slopes) * change;
    });
    double bend = team.total(bends);
    constexpr int kHalvings = 12;
    for (int halving = 0; halving <= kHalvings; ++halving, rise /= 2, bend /= 4) {
      if (likelihood(team, data) > before + rise - 0.9 * bend - 0.5 || !isfinite(before)) return;
      for_each(team, design_.shape.values, [&](int k) {
        fit()[k] = halving < kHalvings ? 0.5 * (fit()[k] + saved_[0][k]) : saved_[0][k];
      });
      rough_.predict(team, predictor, effects());
    }
  }

  // The log posterior over the parameter's coordinate, with the parameter left there.
  CALIBRANT_OUTLINE Sloped<double> try_coordinate(const Team& team, const PreparedData<const double>& data,
                                                  int index, double coordinate) const {
    const Parameter& prior = design_.parameters[index];
    const Constrained<double> at = constrain(prior, coordinate, nullptr);
    once(team, [&] { fit()[index] = at.value; });
    const double of_data = likelihood(team, data);
    const Sloped<double> of_prior = log_prior_of(prior, at.value);
    return {of_data + of_prior.value + log(abs(at.slope)),
            (slopes_[index] + of_prior.slope) * at.slope + at.log_slope};
  }

  // The `first` step also looks to both sides, since a skew has no slope at zero.
  CALIBRANT_OUTLINE void step_parameter(const Team& team, const PreparedData<const double>& data, int index,
                                        bool first, const RowStatistics<double>& out) const {
    const Parameter& prior = design_.parameters[index];
    if (prior.is_constant()) return;
    const double longest = maps_by_identity(prior) ? smaller(prior.spread, 3.0) : 1.5;
    double place = unconstrain(prior, fit()[index], nullptr);
    Sloped<double> here = try_coordinate(team, data, index, place);
    const auto move = [&](double to) {
      const Sloped<double> there = try_coordinate(team, data, index, to);
      const bool higher = there.value > here.value || (isfinite(there.value) && !isfinite(here.value));
      if (higher) {
        here = there;
        place = to;
      }
      return higher;
    };
    for (int side = -1; first && side <= 1; side += 2) {
      for (int tries = 0; tries < 20 && move(place + side * longest);) ++tries;
    }
    constexpr double kNudge = 1e-4;
    const double curvature = (here.slope - try_coordinate(team, data, index, place + kNudge).slope) / kNudge;
    double step = here.slope / larger(curvature, abs(here.slope) / longest);
    for (int halving = 0; halving < 6 && abs(step * here.slope) > 0.02 && !move(place + step); ++halving)
      step /= 2;
    const Constrained<double> at = constrain(prior, place, nullptr);
    once(team, [&] {
      fit()[index] = at.value;
      out.errors[index] = abs(at.slope) / sqrt(larger(curvature, 1 / square(longest)));
    });
  }

  const RegressionDesign& design_;
  RoughFit<Team> rough_;
  Matrix<double> saved_;
  double* slopes_;
  double* noise_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
