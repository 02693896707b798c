// Rough estimates of every parameter.
#pragma once

#include "kernels/models/sem/pilot/estimates.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class SemPilot {
 public:
  CALIBRANT_HD SemPilot(Arena& arena, const SemDescription& model)
      : model_(model),
        moments_(arena, model),
        guesses_(arena, model),
        standardised_(arena.take<double>(model.paths.variables)) {}

  // False if rounding has wiped out the noise in the data.
  template <class Team>
  CALIBRANT_OUTLINE bool run(const Team& team, Responses data, RoughEstimates out) {
    const Span<Parameter> parameters = model_.parameters;
    guesses_.begin(team, out);
    bool sound = true;
    for (int group = 0; group < model_.rows.groups.count(); ++group) {
      for (int level = 0; level < model_.rows.levels; ++level) {
        sound = moments_.measure(team, data, model_.rows.groups[group], level) && sound;
        once(team, [&] { PartPilot(model_, moments_, guesses_, standardised_).run(group, level); });
      }
    }
    // Correlations start at zero, where their matrices are valid.
    once(team, [&] {
      constexpr double kCorrelationError = 0.15;
      for (const BlockPair& pair : model_.cells.pairs) {
        const int parameter = model_.cells.roots[pair.cell].parameter;
        if (parameter < 0) continue;
        out.values[parameter] = 0;
        out.errors[parameter] = kCorrelationError;
      }
    });
    for_each(team, parameters.count(), [&](int index) {
      if (std::isnan(out.errors[index])) out.errors[index] = parameters[index].spread;
    });
    return sound;
  }

 private:
  const SemDescription& model_;
  RoughMoments moments_;
  CellGuesses guesses_;
  double* standardised_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
