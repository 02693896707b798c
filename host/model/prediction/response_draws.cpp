#include "host/model/prediction/response_draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/model/prediction/streams.hpp"
#include "host/model/prediction/truncated.hpp"

namespace calibrant {
namespace {

using kernels::FamilyKind;
using kernels::LinkFunction;
using kernels::WorkingScale;

// Evenly spread quantiles in a random order, which give steadier intervals than independent draws.
std::vector<double> stratified_normals(int count, Noise noise) {
  std::vector<double> normals(count);
  for (int index = 0; index < count; ++index) {
    const double log_odds = std::log((index + 0.5) / (count - index - 0.5));
    normals[index] = kernels::from_working_scale(LinkFunction::probit, WorkingScale::logit, log_odds);
    std::swap(normals[index], normals[static_cast<std::size_t>(noise.uniform() * (index + 1))]);
  }
  return normals;
}

// Each column, from the logarithms of weights to shares that sum to 1.
Dense softmax(Dense weights) {
  for (int draw = 0; draw < weights.columns(); ++draw) {
    double largest = -kernels::kInfinity;
    for (int part = 0; part < weights.rows(); ++part) largest = std::max(largest, weights(part, draw));
    double total = 0;
    for (int part = 0; part < weights.rows(); ++part) {
      weights(part, draw) = std::exp(weights(part, draw) - largest);
      total += weights(part, draw);
    }
    for (int part = 0; part < weights.rows(); ++part) weights(part, draw) /= total;
  }
  return weights;
}

std::vector<int> choose_parts(const Dense& shares, Noise& noise) {
  std::vector<int> chosen(shares.columns());
  if (shares.rows() == 1) return chosen;
  for (int draw = 0; draw < shares.columns(); ++draw) {
    double left = noise.uniform() - shares(0, draw);
    while (left > 0 && chosen[draw] + 1 < shares.rows()) left -= shares(++chosen[draw], draw);
  }
  return chosen;
}

}  // namespace

std::vector<double> ResponseDraws::Parameter::working_values(const Dense& sums) const {
  if (spec->predictor < 0) return working;
  const std::span<const double> own = sums.row(spec->predictor);
  std::vector<double> found(own.begin(), own.end());
  if (spec->link == LinkFunction::identity && scale == WorkingScale::real) return found;
  for (double& value : found) value = kernels::to_working_scale(spec->link, scale, value);
  return found;
}

std::vector<double> ResponseDraws::Parameter::natural_values(const Dense& sums) const {
  if (spec->predictor < 0) return values;
  std::vector<double> found = working_values(sums);
  for (double& value : found) value = std::exp(value);
  return found;
}

ResponseDraws::ResponseDraws(const RegressionResponse& response, int index, const Posterior& posterior,
                             std::uint64_t seed)
    : response_(response),
      index_(index),
      seed_(seed),
      traits_(kernels::likelihood_families()[response.components.front().family].traits) {
  const auto resolve = [&](const DistributionalParameter& spec, WorkingScale scale) {
    Parameter parameter{.spec = &spec, .scale = scale, .values = {}, .working = {}};
    if (spec.predictor < 0) parameter.values = posterior.copy_of(spec.unknown);
    for (const double value : parameter.values)
      parameter.working.push_back(kernels::to_working_scale(LinkFunction::identity, scale, value));
    return parameter;
  };
  for (const NamedPrior& threshold : response.thresholds) thresholds_.push_back(posterior.at(threshold.name));
  if (traits_.kind != FamilyKind::plain) return;
  for (const Component& component : response.components) {
    Part& part = parts_.emplace_back();
    part.family = component.family;
    const auto& listed = kernels::likelihood_families()[component.family].parameters;
    for (std::size_t place = 0; place < listed.size(); ++place)
      part.parameters.push_back(resolve(component.parameters[place], listed[place].scale));
    if (response.components.size() > 1) part.share = resolve(component.share, WorkingScale::log);
  }
  if (parts_.size() == 1 && traits_.normal && !traits_.logarithmic && response.lower.empty())
    residuals_ = stratified_normals(posterior.draws(), noise_for(seed, NoiseUse::residuals, index));
}

int ResponseDraws::categories() const {
  if (traits_.kind == FamilyKind::plain) return 0;
  return 1 + static_cast<int>(traits_.kind == FamilyKind::cumulative
                                  ? thresholds_.size()
                                  : response_.components.front().parameters.size());
}

Dense ResponseDraws::cumulative_probabilities(const Dense& sums) const {
  const DistributionalParameter& mu = response_.components.front().parameters.front();
  Dense found(categories(), sums.columns());
  for (int draw = 0; draw < sums.columns(); ++draw) {
    double below = 0;
    double above = 1;
    for (int category = 0; category < std::ssize(thresholds_); ++category) {
      const double gap = thresholds_[category][draw] - sums(mu.predictor, draw);
      const double odds = std::exp(kernels::to_working_scale(mu.link, WorkingScale::logit, gap));
      const double next_below = 1 / (1 + 1 / odds);
      const double next_above = 1 / (1 + odds);
      found(category, draw) = below < 0.5 ? next_below - below : above - next_above;
      below = next_below;
      above = next_above;
    }
    found(found.rows() - 1, draw) = above;
  }
  return found;
}

Dense ResponseDraws::probabilities(const Dense& sums) const {
  if (traits_.kind == FamilyKind::cumulative) return cumulative_probabilities(sums);
  Dense weights(categories(), sums.columns());
  int category = 0;
  for (const DistributionalParameter& mu : response_.components.front().parameters)
    std::ranges::copy(sums.row(mu.predictor), weights.row(++category).begin());
  return softmax(std::move(weights));
}

// With the row's known error.
std::vector<double> ResponseDraws::sigmas(const Part& part, int row, const Dense& sums) const {
  std::vector<double> found = part.parameters[1].natural_values(sums);
  if (response_.errors.empty()) return found;
  for (double& sigma : found) sigma = std::hypot(sigma, response_.errors[row]);
  return found;
}

Dense ResponseDraws::shares(const Dense& sums) const {
  Dense weights(static_cast<int>(parts_.size()), sums.columns());
  if (parts_.size() == 1) {
    std::ranges::fill(weights.cells(), 1);
    return weights;
  }
  for (int part = 0; part < weights.rows(); ++part)
    std::ranges::copy(parts_[part].share.working_values(sums), weights.row(part).begin());
  return softmax(std::move(weights));
}

ResponseOutcomes ResponseDraws::normal_outcomes(int row, const Dense& sums) const {
  const Part& part = parts_.front();
  ResponseOutcomes found{.expected = part.parameters[0].working_values(sums),
                         .simulated = sigmas(part, row, sums)};
  for (std::size_t draw = 0; draw < residuals_.size(); ++draw)
    found.simulated[draw] = found.expected[draw] + found.simulated[draw] * residuals_[draw];
  return found;
}

double ResponseDraws::mean_of(const kernels::RowDistribution& whole, int row) const {
  if (response_.lower.empty()) return whole.mean();
  return Truncated(whole, response_.lower[row], response_.upper[row]).mean();
}

// Within bounds, a few tries cost less than one inversion.
double ResponseDraws::draw_from(const kernels::RowDistribution& whole, int row, int substream,
                                Noise& noise) const {
  std::array<double, 8> tries{};
  whole.draw(seed_, row, substream, std::span(tries).first(response_.lower.empty() ? 1 : tries.size()));
  if (response_.lower.empty()) return tries.front();
  for (const double value : tries) {
    if (value > response_.lower[row] && value <= response_.upper[row]) return value;
  }
  return Truncated(whole, response_.lower[row], response_.upper[row]).quantile(noise.uniform());
}

ResponseOutcomes ResponseDraws::outcomes(int row, const Dense& sums, Noise& noise) const {
  if (!residuals_.empty()) return normal_outcomes(row, sums);
  const int draws = sums.columns();
  const Dense weights = shares(sums);
  const std::vector<int> chosen = choose_parts(weights, noise);
  ResponseOutcomes found{.expected = std::vector<double>(draws),
                         .simulated = std::vector<double>(draws, kernels::kNaN)};
  for (int index = 0; index < weights.rows(); ++index) {
    const Part& part = parts_[index];
    std::vector<std::vector<double>> working;
    working.reserve(part.parameters.size());
    for (const Parameter& parameter : part.parameters) working.push_back(parameter.working_values(sums));
    if (!response_.errors.empty())
      std::ranges::transform(sigmas(part, row, sums), working[1].begin(),
                             [](double sd) { return std::log(sd); });

    std::vector<double> parameters(working.size());
    const kernels::RowDistribution whole{.family = part.family,
                                         .parameters = parameters,
                                         .trials = response_.trials.empty() ? 1 : response_.trials[row]};
    for (int draw = 0; draw < draws; ++draw) {
      for (std::size_t place = 0; place < working.size(); ++place) parameters[place] = working[place][draw];
      const bool valid = std::ranges::none_of(parameters, [](double value) { return std::isnan(value); });
      found.expected[draw] += valid ? weights(index, draw) * mean_of(whole, row) : kernels::kNaN;
      if (valid && chosen[draw] == index)
        found.simulated[draw] = draw_from(whole, row, index_ * draws + draw, noise);
    }
  }
  return found;
}

}  // namespace calibrant
