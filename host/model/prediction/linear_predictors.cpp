#include "host/model/prediction/linear_predictors.hpp"

#include "host/model/prediction/streams.hpp"

namespace calibrant {
namespace {

double or_one(const std::vector<double>& by_row, int row) { return by_row.empty() ? 1 : by_row[row]; }

std::vector<Dense> covariance_roots(const GroupTerm& term, const Posterior& posterior) {
  const int size = static_cast<int>(term.effects.size());
  std::vector<Dense> roots(posterior.draws(), Dense::identity(size));
  auto name = term.correlation_names.begin();
  for (int later = 1; name != term.correlation_names.end(); ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      const std::span<const double> correlations = posterior.at(*name++);
      for (std::size_t draw = 0; draw < roots.size(); ++draw)
        roots[draw](later, earlier) = roots[draw](earlier, later) = correlations[draw];
    }
  }
  for (Dense& root : roots) root = lower_root(root);
  for (int effect = 0; effect < size; ++effect) {
    const std::vector<double> sds = posterior.copy_of(term.effects[effect].sd);
    for (std::size_t draw = 0; draw < roots.size(); ++draw) {
      for (double& cell : roots[draw].row(effect)) cell *= sds[draw];
    }
  }
  return roots;
}

}  // namespace

LinearPredictors::LinearPredictors(const RegressionSpec& rows, const Posterior& posterior, std::uint64_t seed)
    : rows_(rows),
      posterior_(posterior),
      seed_(seed),
      intercepts_(static_cast<int>(rows.predictors.size()), posterior.draws()) {
  for (int index = 0; index < intercepts_.rows(); ++index) {
    const LinearPredictor& predictor = rows.predictors[index];
    if (predictor.intercept) add_scaled(intercepts_.row(index), 1, posterior.copy_of(*predictor.intercept));
    for (const Coefficient& coefficient : predictor.coefficients)
      slopes_.push_back({index, &coefficient, posterior.at(coefficient.name)});
  }
}

void LinearPredictors::include(const GroupTerm& term, int fitted_levels) {
  Term& added = terms_.emplace_back();
  added.spec = &term;
  for (const std::string& level : std::span(term.levels).first(fitted_levels)) {
    for (const GroupEffect& effect : term.effects) added.fitted.push_back(posterior_.at(effect, level));
  }
  if (std::ssize(term.levels) > fitted_levels) added.roots = covariance_roots(term, posterior_);
}

// Each row of the level draws the same numbers again, so that none are kept.
Dense LinearPredictors::new_effects(std::size_t term, int level) const {
  const std::vector<Dense>& roots = terms_[term].roots;
  Noise noise = noise_for(seed_, NoiseUse::new_level, level, term);
  Dense effects(roots.front().rows(), posterior_.draws());
  for (int draw = 0; draw < effects.columns(); ++draw) {
    for (int source = 0; source < effects.rows(); ++source) {
      const double normal = noise.normal();
      for (int effect = source; effect < effects.rows(); ++effect)
        effects(effect, draw) += roots[draw](effect, source) * normal;
    }
  }
  return effects;
}

void LinearPredictors::add_effects(std::size_t term, const Membership& membership, int row,
                                   Dense& sums) const {
  const std::vector<GroupEffect>& effects = terms_[term].spec->effects;
  const auto& fitted = terms_[term].fitted;
  const int level = membership.row_levels[row];
  const std::size_t first = level * effects.size();
  const Dense drawn = first < fitted.size() ? Dense() : new_effects(term, level);
  for (int index = 0; index < std::ssize(effects); ++index) {
    add_scaled(sums.row(effects[index].predictor),
               or_one(membership.weights, row) * or_one(effects[index].column, row),
               first < fitted.size() ? fitted[first + index] : drawn.row(index));
  }
}

void LinearPredictors::evaluate(int row, Dense& sums) const {
  sums = intercepts_;
  for (int index = 0; index < sums.rows(); ++index) {
    const std::vector<double>& offset = rows_.predictors[index].offset;
    if (offset.empty()) continue;
    for (double& sum : sums.row(index)) sum += offset[row];
  }
  for (const auto& [predictor, coefficient, draws] : slopes_) {
    if (coefficient->imputed >= 0 || or_one(coefficient->column, row) == 0) continue;
    add_scaled(sums.row(predictor), or_one(coefficient->column, row), draws);
  }
  for (std::size_t term = 0; term < terms_.size(); ++term) {
    for (const Membership& membership : terms_[term].spec->memberships)
      add_effects(term, membership, row, sums);
  }
}

void LinearPredictors::add_imputed(int row, int response, std::span<const double> values, Dense& sums) const {
  for (const auto& [predictor, coefficient, draws] : slopes_) {
    if (coefficient->imputed != response) continue;
    const double multiplier = or_one(coefficient->column, row);
    for (int draw = 0; draw < sums.columns(); ++draw)
      sums(predictor, draw) += draws[draw] * multiplier * values[draw];
  }
}

}  // namespace calibrant
