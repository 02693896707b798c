// Rough estimates of one part's cells: a one-factor fit to each factor's own indicators, which also stand in
// for it in the regressions. They give the sampler its start and the mappings their knees.
#pragma once

#include "kernels/models/sem/pilot/guesses.hpp"
#include "kernels/models/sem/pilot/moments.hpp"
#include "kernels/models/sem/pilot/orientation.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Runs on one thread.
class PartPilot {
 public:
  // `standardised` is scratch, one for each variable.
  CALIBRANT_HD PartPilot(const SemDescription& model, const RoughMoments& moments, const CellGuesses& guesses,
                         double* standardised)
      : model_(model), moments_(moments), guesses_(guesses), standardised_(standardised) {}

  CALIBRANT_OUTLINE void run(int group, int level) const {
    const Span<PilotVariable> variables =
        model_.part(group, level).pilot_variables.of(model_.pilot_variables);
    for (const PilotVariable& variable : variables) {
      if (is_ordinal(variable)) scale_ordinal(variable, group);
    }
    for (const PilotVariable& variable : variables) {
      if (!is_response(variable)) fit_factor(variable);
    }
    for (int round = 0; round < 10; ++round) {
      for (const PilotVariable& variable : variables) {
        if (!is_response(variable) && is_open(variable.intercept)) locate(variable, variables);
      }
    }
    for (int index = variables.count() - 1; index >= 0; --index) {
      regress(variables[index]);
      set_residual(variables[index]);
      set_intercept(variables[index]);
    }
  }

 private:
  static constexpr double kRough = 0.15;  // the relative error assumed for these estimates
  static constexpr double kWeakest = 0.3;
  static constexpr double kStrongest = 0.95;
  // Sampling speed is flat within a factor of two around these.
  static constexpr double kVarianceKnee = 0.7;
  static constexpr double kLoadingKnee = 0.6;

  [[nodiscard]] CALIBRANT_INLINE Matrix<double> covariance() const { return moments_.covariance(); }
  [[nodiscard]] CALIBRANT_INLINE double variance(int v) const { return covariance()[v][v]; }
  [[nodiscard]] CALIBRANT_INLINE double sd(int v) const { return sqrt(variance(v)); }
  [[nodiscard]] CALIBRANT_INLINE Span<Link> links(Range range) const { return range.of(model_.paths.links); }
  [[nodiscard]] CALIBRANT_INLINE Span<Link> inputs(const PilotVariable& of) const {
    return links({of.loadings.first, of.loadings.count + of.regressions.count});
  }
  [[nodiscard]] CALIBRANT_INLINE bool is_response(const PilotVariable& of) const {
    return of.variable < model_.paths.visible.count() && model_.paths.visible[of.variable].response >= 0;
  }
  [[nodiscard]] CALIBRANT_INLINE bool is_ordinal(const PilotVariable& of) const {
    return is_response(of) && model_.paths.visible[of.variable].categories > 0;
  }
  [[nodiscard]] CALIBRANT_INLINE bool is_open(int cell) const { return guesses_.is_open(cell); }
  [[nodiscard]] CALIBRANT_INLINE double guess(int cell) const { return guesses_(cell); }

  // Gives the latent response the variance that its residual's implies.
  CALIBRANT_HD void scale_ordinal(const PilotVariable& of, int group) const {
    const int v = of.variable;
    const double left = inputs(of).count() == 0 ? 1 : larger(0.85 * moments_.unexplained()[v], 0.05);
    const double scale = sqrt(guess(of.variance) / left);
    for (int w = 0; w < moments_.size(); ++w) covariance()[v][w] *= scale;
    for (int w = 0; w < moments_.size(); ++w) covariance()[w][v] *= scale;
    moments_.unexplained()[v] = guess(of.variance);
    const VisibleVariable& variable = model_.paths.visible[v];
    const int* cells = model_.thresholds(group, variable);
    const double* cuts = moments_.cuts(variable);
    moments_.means()[v] = is_open(cells[0]) ? guess(of.intercept) : guess(cells[0]) - scale * cuts[0];
    guesses_.settle(cells[0], moments_.means()[v] + scale * cuts[0], kRough * scale);
    for (int k = 1; k + 1 < variable.categories; ++k)
      guesses_.settle(cells[k], log(scale * (cuts[k] - cuts[k - 1])), kRough);
  }

  CALIBRANT_OUTLINE void fit_factor(const PilotVariable& factor) const {
    const Span<Link> loadings = links(factor.indicators);
    fit_alone(loadings);
    bool anchored = false;
    double factor_sd = sqrt(guess(factor.variance));
    const bool scaled_by_variance = !is_open(factor.variance) && factor_sd > 0 && inputs(factor).count() == 0;
    for (const Link& link : loadings) {
      if (scaled_by_variance || is_open(link.cell) || !(sd(link.to) > 0)) continue;
      const Anchor anchor = anchor_of(link, loadings);
      if (anchor.known == 0) continue;
      factor_sd = larger(abs(anchor.measured), kWeakest * sd(link.to)) / abs(anchor.known);
      anchored = true;
      break;
    }
    if (!(factor_sd > 0)) factor_sd = 1;
    orient(factor, factor_sd, anchored);
    for (const Link& link : loadings) {
      const double unit = sd(link.to) / factor_sd;
      guesses_.settle(link.cell, standardised_[link.to] * unit, kRough * unit, kLoadingKnee * unit);
    }
    relate(factor.variable, factor_sd, loadings);
    moments_.means()[factor.variable] = guess(factor.intercept);

    if (!factor.independent) return;
    // What is left is for the other factors of the same indicators.
    for (const Link& one : loadings) {
      for (const Link& other : loadings) {
        if (one.to == other.to) continue;
        covariance()[one.to][other.to] -=
            standardised_[one.to] * sd(one.to) * standardised_[other.to] * sd(other.to);
      }
    }
  }

  // Measured as if the factor's SD were 1.
  [[nodiscard]] CALIBRANT_HD Anchor anchor_of(const Link& loading, Span<Link> loadings) const {
    const auto measure = [&](int cell) {
      for (const Link& link : loadings) {
        if (link.cell == cell) return standardised_[link.to] * sd(link.to);
      }
      return kNaN;
    };
    return guesses_.anchor(loading.cell, measure(loading.cell), measure);
  }

  // Least squares on the correlations, one loading at a time, beginning with the signs the priors expect.
  CALIBRANT_HD void fit_alone(Span<Link> loadings) const {
    const double first = loadings.count() == 1 ? 0.9 : 0.6;
    for (const Link& link : loadings) {
      const double margin = is_open(link.cell) ? guesses_.prior(link.cell).spread : 0;
      standardised_[link.to] = guess(link.cell) < -margin ? -first : first;
    }
    for (int round = 0; round < 10; ++round) {
      for (const Link& link : loadings) {
        double products = 0;
        double squares = 0;
        for (const Link& other : loadings) {
          const double variances = variance(link.to) * variance(other.to);
          if (other.to == link.to || !(variances > 0)) continue;
          products += covariance()[link.to][other.to] / sqrt(variances) * standardised_[other.to];
          squares += square(standardised_[other.to]);
        }
        if (squares > 0)
          standardised_[link.to] = larger(smaller(products / squares, +kStrongest), -kStrongest);
      }
    }
  }

  // The log odds against its mirror image, from its correlations with the variables that it is tied to.
  [[nodiscard]] CALIBRANT_HD double vote_of_ties(const PilotVariable& factor) const {
    double log_odds = 0;
    for (const Link& tie : links(factor.ties)) {
      double sum = 0;
      for (const Link& link : links(factor.indicators)) {
        const double sds = sd(link.to) * sd(tie.from);
        if (sds > 0) sum += standardised_[link.to] * covariance()[link.to][tie.from] / sds;
      }
      const double correlation = sum / larger(factor.indicators.count, 1);
      log_odds += moments_.count() * (guess(tie.cell) > 0 ? correlation : -correlation) * abs(correlation);
    }
    return log_odds;
  }

  CALIBRANT_OUTLINE void orient(const PilotVariable& factor, double factor_sd, bool sd_is_free) const {
    const Span<Link> loadings = links(factor.indicators);
    constexpr double kEfficiency = 0.8;  // of a loading's estimate, since the factor is not observed
    const auto each = [&](auto visit) {
      for (const Link& link : loadings) {
        if (!(sd(link.to) > 0)) continue;
        const Anchor anchor = anchor_of(link, loadings);
        const double error =
            sd(link.to) * sqrt((1 - square(standardised_[link.to])) / (kEfficiency * moments_.count()));
        visit(LoadingEvidence{anchor.measured, error,
                              is_open(link.cell) ? &guesses_.prior(link.cell) : nullptr, anchor.known});
      }
    };
    if (!mirror_is_better(each, factor_sd, sd_is_free, vote_of_ties(factor))) return;
    for (const Link& link : loadings) standardised_[link.to] *= -1;
  }

  // Its covariance with anything else, from its indicators'.
  CALIBRANT_HD void relate(int factor, double factor_sd, Span<Link> loadings) const {
    for (int v = 0; v < moments_.size(); ++v) {
      double products = 0;
      double squares = 0;
      double own = 0;
      for (const Link& link : loadings) {
        const double loading = standardised_[link.to];
        if (link.to == v) own = loading * sd(v);
        if (link.to == v || !(variance(link.to) > 0)) continue;
        products += loading / (1 - square(loading)) * covariance()[link.to][v] / sd(link.to);
        squares += square(loading) / (1 - square(loading));
      }
      const double found = own != 0 || squares == 0 ? own : products / squares;
      covariance()[factor][v] = covariance()[v][factor] =
          factor_sd * larger(smaller(found, kStrongest * sd(v)), -kStrongest * sd(v));
    }
    covariance()[factor][factor] = square(factor_sd);
    moments_.unexplained()[factor] = 0.4 * square(factor_sd);
  }

  // Moves its mean to suit the indicators whose intercepts are known, alone or in a sum.
  CALIBRANT_HD void locate(const PilotVariable& factor, Span<PilotVariable> variables) const {
    const auto intercept_of = [&](const PilotVariable& of) {
      return moments_.means()[of.variable] - predicted(of);
    };
    const auto loading_of = [&](const PilotVariable& of) {
      double total = 0;
      for (const Link& link : links(of.loadings))
        total += link.from == factor.variable ? guess(link.cell) : 0;
      return total;
    };
    const auto anchor_by = [&](const PilotVariable& indicator, auto measure) {
      return guesses_.anchor(indicator.intercept, measure(indicator), [&](int cell) {
        for (const PilotVariable& other : variables) {
          if (other.intercept == cell) return measure(other);
        }
        return kNaN;
      });
    };
    double products = 0;
    double squares = 0;
    for (const Link& link : links(factor.indicators)) {
      const PilotVariable* indicator = variables.begin();
      while (indicator->variable != link.to) ++indicator;
      if (is_open(indicator->intercept) || !(variance(link.to) > 0)) continue;
      const double loading = anchor_by(*indicator, loading_of).measured;
      const Anchor intercept = anchor_by(*indicator, intercept_of);
      products += loading * (intercept.measured - intercept.known) / variance(link.to);
      squares += square(loading) / variance(link.to);
    }
    if (squares > 0) moments_.means()[factor.variable] += products / squares;
  }

  [[nodiscard]] CALIBRANT_HD double predicted(const PilotVariable& of) const {
    double mean = 0;
    for (const Link& link : inputs(of)) mean += guess(link.cell) * moments_.means()[link.from];
    return mean;
  }

  // What the paths into a variable make its covariance with `other`.
  [[nodiscard]] CALIBRANT_HD double through_paths(const PilotVariable& of, int other) const {
    double total = 0;
    for (const Link& link : inputs(of)) total += guess(link.cell) * covariance()[link.from][other];
    return total;
  }

  // Least squares, one slope at a time, with the priors as a ridge.
  CALIBRANT_HD void regress(const PilotVariable& of) const {
    const double noise = 0.5 * variance(of.variable) / moments_.count();
    for (int round = 0; round < 20; ++round) {
      for (const Link& link : links(of.regressions)) {
        if (!is_open(link.cell) || !(variance(link.from) > 0)) continue;
        const Parameter& prior = guesses_.prior(link.cell);
        const double ridge = noise / square(prior.spread);
        double& slope = guesses_.trial(link.cell);
        slope += (covariance()[link.from][of.variable] - through_paths(of, link.from) -
                  ridge * (slope - prior.centre)) /
                 (variance(link.from) + ridge);
      }
    }
    for (const Link& link : links(of.regressions)) {
      guesses_.settle(link.cell, guess(link.cell), sqrt(4 * noise / variance(link.from)));
    }
  }

  // A variance's knee is the sampling error of what the other variables leave unexplained.
  CALIBRANT_HD void set_residual(const PilotVariable& of) const {
    const int v = of.variable;
    double left = variance(v);
    for (const Link& link : inputs(of)) {
      left += guess(link.cell) * (through_paths(of, link.from) - 2 * covariance()[link.from][v]);
    }
    const double unexplained = moments_.unexplained()[v];
    const double most = is_response(of) && of.loadings.count > 0 ? unexplained : variance(v);
    const double residual_sd = sqrt(smaller(larger(left, 0.25 * unexplained), most));
    guesses_.settle(of.variance, residual_sd, kRough * residual_sd,
                    sqrt(kVarianceKnee * unexplained * sqrt(2 / moments_.count())));
  }

  CALIBRANT_HD void set_intercept(const PilotVariable& of) const {
    double& mean = moments_.means()[of.variable];
    if (is_open(of.intercept)) {
      guesses_.settle(of.intercept, mean - predicted(of), sd(of.variable) / sqrt(moments_.count()));
    } else if (!is_response(of)) {
      mean = guess(of.intercept) + predicted(of);
    }
  }

  const SemDescription& model_;
  const RoughMoments& moments_;
  const CellGuesses& guesses_;
  double* standardised_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
