#include "host/model/prediction/group_coefficients.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/prediction/summaries.hpp"
#include "host/support/parallel.hpp"

namespace calibrant {
namespace {

// A coefficient that an effect moves.
struct Moved {
  std::string name;
  std::vector<double> population;
  double direction = 1;
};

std::vector<Moved> moved_thresholds(const RegressionSpec& spec, int predictor, const Posterior& posterior) {
  std::vector<Moved> moved;
  for (const RegressionResponse& response : spec.responses) {
    if (response.components.front().parameters.front().predictor != predictor) continue;
    for (const NamedPrior& threshold : response.thresholds)
      moved.push_back({fmt::format("Intercept[{}]", moved.size() + 1), posterior.copy_of(threshold), -1});
  }
  return moved;
}

std::vector<Moved> moved_by(const GroupEffect& effect, const RegressionSpec& spec,
                            const Posterior& posterior) {
  const LinearPredictor& predictor = spec.predictors[effect.predictor];
  if (effect.column.empty()) {
    if (predictor.intercept) return {{effect.coefficient, posterior.copy_of(*predictor.intercept)}};
    std::vector<Moved> thresholds = moved_thresholds(spec, effect.predictor, posterior);
    if (!thresholds.empty()) return thresholds;
  }
  const auto is_one = [](double cell) { return cell == 1; };
  for (const Coefficient& coefficient : predictor.coefficients) {
    if (coefficient.imputed < 0 && coefficient.name.ends_with('_' + effect.coefficient) &&
        (effect.column.empty() ? std::ranges::all_of(coefficient.column, is_one)
                               : coefficient.column == effect.column))
      return {{effect.coefficient, posterior.copy_of(coefficient)}};
  }
  return {{effect.coefficient, std::vector<double>(posterior.draws())}};
}

}  // namespace

std::string group_name(const GroupEffect& effect) { return effect.prefix.substr(2); }

std::vector<GroupCoefficients> group_coefficients(const RegressionSpec& spec, const Posterior& posterior,
                                                  int threads) {
  std::vector<GroupCoefficients> groups;
  for (const GroupTerm& term : spec.terms) {
    for (const GroupEffect& effect : term.effects) {
      auto group = std::ranges::find(groups, group_name(effect), &GroupCoefficients::name);
      if (group == groups.end())
        group = groups.insert(group, {.name = group_name(effect), .levels = term.levels, .coefficients = {}});
      for (const Moved& moved : moved_by(effect, spec, posterior)) {
        std::vector<Prediction> by_level(term.levels.size());
        parallel_for(by_level.size(), threads, [&](std::size_t level) {
          std::vector<double> draws = moved.population;
          add_scaled(draws, moved.direction, posterior.at(effect, group->levels[level]));
          by_level[level] = summarise_prediction(static_cast<int>(level), draws);
        });
        group->coefficients.push_back({.name = moved.name, .codes = {}, .predictions = std::move(by_level)});
      }
    }
  }
  return groups;
}

}  // namespace calibrant
