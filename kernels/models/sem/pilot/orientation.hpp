// Chooses between a factor's rough fit and its mirror image, which the correlations cannot tell apart.
#pragma once

#include "kernels/priors/prior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// What the data say of a loading times its factor's SD, and what the model says of the loading.
struct LoadingEvidence {
  double measured;
  double error;
  const Parameter* prior;  // null for an anchor
  double known;            // an anchor's value

  // Minus the log posterior at the best loading, for a factor whose SD is `scale`, or its mirror image's if
  // that is negative.
  [[nodiscard]] CALIBRANT_OUTLINE double cost(double scale) const {
    const auto misfit = [&](double loading) { return 0.5 * square((measured - scale * loading) / error); };
    if (prior == nullptr) return misfit(known);
    const auto cost_near = [&](double any) {
      const double margin = 0.01 * prior->spread;
      const double loading = larger(smaller(any, prior->upper - margin), prior->lower + margin);
      const Sloped<double> density = log_prior_of(*prior, loading);
      return misfit(loading) - density.value;
    };
    // A normal prior pulls the loading from where the data put it. One with heavy tails may let go.
    const double alone = measured / scale;
    const double pull = 1 / (1 + square(scale * prior->spread / error));
    return smaller(cost_near(alone), cost_near(alone + pull * (prior->centre - alone)));
  }

  // The log odds against the mirror image, if the loading can have only one sign.
  [[nodiscard]] CALIBRANT_INLINE double vote() const {
    const double expected =
        prior == nullptr ? known : (prior->lower < 0 && prior->upper > 0 ? 0 : prior->centre);
    if (expected == 0) return 0;
    return 0.5 * (expected > 0 ? measured : -measured) * abs(measured) / square(error);
  }
};

// Compares the two at their best loadings, and at their best SDs around `factor_sd` if that is free.
// each(visit) visits every loading's evidence, and `log_odds` is any other against the mirror image.
template <class Each>
CALIBRANT_HD bool mirror_is_better(Each each, double factor_sd, bool sd_is_free, double log_odds) {
  constexpr double kStep = 1.3;
  constexpr int kStepsDown = 12;
  constexpr int kStepsUp = 7;
  // The chain also searches from the priors' side, so a close call goes to the anchors' side.
  constexpr double kLargestLean = 6;
  const auto least_cost = [&](double scale) {
    const int down = sd_is_free ? +kStepsDown : 0;
    const int up = sd_is_free ? +kStepsUp : 0;
    for (int step = 0; step < up; ++step) scale *= kStep;
    double least = kInfinity;
    for (int step = -down; step <= up; ++step, scale /= kStep) {
      double total = 0;
      each([&](const LoadingEvidence& loading) { total += loading.cost(scale); });
      least = smaller(total, least);
    }
    return least;
  };
  double votes = 0;
  each([&](const LoadingEvidence& loading) { votes += loading.vote(); });
  return least_cost(-factor_sd) + log_odds + larger(smaller(votes, +kLargestLean), -kLargestLean) <
         least_cost(factor_sd);
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
