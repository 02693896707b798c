#include "host/model/regression/scales.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/model/priors/resolve.hpp"
#include "host/model/regression/unclipped.hpp"

namespace calibrant {
namespace {

using kernels::LinkFunction;
using kernels::WorkingScale;

// The size on a probability's link scale of a unit of log odds, or 0 for a link of another kind.
double log_odds_unit(LinkFunction link) {
  if (link == LinkFunction::logit || link == LinkFunction::cauchit) return 1;
  return link == LinkFunction::probit || link == LinkFunction::cloglog ? 0.6 : 0;
}

double linked(LinkFunction link, WorkingScale scale, double natural) {
  return kernels::from_working_scale(link, scale,
                                     kernels::to_working_scale(LinkFunction::identity, scale, natural));
}

// The change in the linear predictor for a unit on the working scale, near this value of the parameter.
double link_slope(LinkFunction link, WorkingScale scale, double natural) {
  const double working = kernels::to_working_scale(LinkFunction::identity, scale, natural);
  const double step = 1e-4 * (scale == WorkingScale::real && working != 0 ? std::abs(working) : 1);
  return std::abs(kernels::from_working_scale(link, scale, working + step) -
                  kernels::from_working_scale(link, scale, working - step)) /
         (2 * step);
}

std::string lognormal_around(double median, double width) {
  return fmt::format("lognormal({}, {})", round_location(std::log(median), width), width);
}

bool has_parameter(const kernels::FamilyInfo& family, std::string_view name) {
  return std::ranges::count(family.parameters, name, &kernels::FamilyParameter::name) > 0;
}

// What is known of a row's response, on the working scale of mu and less `shift`.
ClippedValue clipped_value(const kernels::FamilyInfo& family, const RegressionResponse& response,
                           std::size_t row, double delay, double shift) {
  using kernels::kInfinity;
  const double trials = response.trials.empty() ? 1 : response.trials[row];
  // A limit at the edge of the support, or past it, is no limit.
  const auto limit = [&](double value, double beyond) {
    const bool is_edge = family.traits.discrete ? family.traits.has_trials && value >= trials
                                                : value == 0 && has_parameter(family, "hu");
    if (is_edge || !std::isfinite(value) || !family.allows(value - delay, trials)) return beyond;
    return family.rough(value - delay + (family.traits.discrete ? 0.5 : 0), trials) - shift;
  };
  const double value = response.values[row];
  const double code = response.censoring.empty() ? 0 : response.censoring[row];
  const double exact = family.rough(value - delay, trials) - shift;
  ClippedValue clipped{exact, exact};
  if (code == double{kLeftCensored}) {
    clipped = {-kInfinity, limit(value, kInfinity)};
  } else if (code != double{kNotCensored}) {
    clipped = {limit(value, -kInfinity),
               code == double{kRightCensored} ? kInfinity : limit(response.upper_ends[row], kInfinity)};
  }
  if (response.lower.empty()) return clipped;
  clipped.lower = limit(response.lower[row], -kInfinity);
  clipped.upper = limit(response.upper[row], kInfinity);
  return clipped;
}

// Moves the moments on both scales to those of the responses before they were clipped.
void unclip(std::span<const ClippedValue> values, WorkingScale scale, MeanAndSd& working,
            MeanAndSd& natural) {
  const auto is_clipped = [](const ClippedValue& value) {
    return value.least < value.most || std::isfinite(value.lower) || std::isfinite(value.upper);
  };
  if (!std::isnormal(working.sd) || std::ranges::none_of(values, is_clipped)) return;
  const MeanAndSd whole = unclipped_moments(values, working);
  const double shift = whole.mean - working.mean;
  natural.sd *= whole.sd / working.sd;
  working = whole;
  if (scale == WorkingScale::real) {
    natural.mean += shift;
  } else if (scale == WorkingScale::logit) {
    natural.mean /= natural.mean + ((1 - natural.mean) * std::exp(-shift));
  } else {
    natural = {natural.mean * std::exp(shift), natural.sd * std::exp(shift)};
  }
}

// The responses, with the middle of each interval, and NaN in rows that have no weight.
std::vector<double> typical_values(const RegressionResponse& response) {
  std::vector<double> values = response.values;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!response.censoring.empty() && response.censoring[row] == double{kIntervalCensored})
      values[row] = (values[row] + response.upper_ends[row]) / 2;
    if (!response.weights.empty() && response.weights[row] == 0) values[row] = NAN;
  }
  return values;
}

// The largest delay that every row allows.
double least_response(const RegressionResponse& response) {
  double least = kernels::kInfinity;
  for (std::size_t row = 0; row < response.values.size(); ++row) {
    const double code = response.censoring.empty() ? 0 : response.censoring[row];
    if (code != double{kRightCensored})
      least = std::min(least,
                       code == double{kIntervalCensored} ? response.upper_ends[row] : response.values[row]);
  }
  return least;
}

}  // namespace

MeanAndSd moments_of_present(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values.empty() ? MeanAndSd{} : moments_of(values);
}

ResponseScales::ResponseScales(const ComponentChoice& component, const RegressionResponse& response,
                               std::span<const double> offset, bool has_intercept, bool is_planned)
    : component_(&component),
      family_(&component.info()),
      in_mixture_(response.components.size() > 1),
      has_intercept_(has_intercept) {
  if (family_->traits.kind != kernels::FamilyKind::plain) return;
  if (!offset.empty()) offset_ = moments_of(offset).mean;
  const WorkingScale scale = family_->parameters[0].scale;
  if (!is_planned) {
    summarise(response, offset);
  } else if (scale == WorkingScale::logit) {
    working_.sd = 0.6;
    natural_ = {0.5, 0.15};
  } else if (family_->traits.discrete) {
    natural_ = {std::numbers::e, std::numbers::e};
  }
}

void ResponseScales::summarise(const RegressionResponse& response, std::span<const double> offset) {
  const std::vector<double> values = typical_values(response);
  least_ = least_response(response);
  const kernels::FamilyParameter& mu = family_->parameters[0];
  const double delay = family_->traits.delay >= 0 ? least_ / 2 : 0;
  const bool offset_is_working = !offset.empty() && component_->links[0] == mu.link;
  std::vector<double> working;
  std::vector<double> natural;
  std::vector<ClippedValue> clipped;
  const bool is_clipped = !response.censoring.empty() || !response.lower.empty();
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double trials = response.trials.empty() ? 1 : response.trials[row];
    const double rough = std::isnan(values[row]) ? NAN : family_->rough(values[row] - delay, trials);
    const bool is_hurdle = values[row] == 0 && !family_->traits.discrete && has_parameter(*family_, "hu");
    if (!std::isfinite(rough) || trials == 0 || is_hurdle) continue;
    const double shift = offset_is_working ? offset[row] : 0;
    working.push_back(rough - shift);
    if (is_clipped) clipped.push_back(clipped_value(*family_, response, row, delay, shift));
    natural.push_back(mu.scale == WorkingScale::real ? rough : values[row] / trials);
  }
  const auto count = static_cast<double>(std::max<std::size_t>(natural.size(), 1));
  const auto positive =
      static_cast<double>(std::ranges::count_if(natural, [](double value) { return value > 0; }));
  working_ = moments_of_present(std::move(working));
  natural_ = moments_of_present(std::move(natural));
  unclip(clipped, mu.scale, working_, natural_);
  // An unknown delay hides how wide the rest of the distribution is.
  if (family_->traits.delay >= 0) working_.sd = std::hypot(working_.sd, 0.5);
  if (!family_->traits.discrete) return;
  // Half a count keeps the mean off the edge. Excess zeros put it between that of all and of the rest.
  const double edge =
      0.5 / (count * (response.trials.empty() ? 1 : std::max(moments_of(response.trials).mean, 1.0)));
  if (has_parameter(*family_, "zi") || has_parameter(*family_, "hu"))
    natural_.mean *= std::sqrt(count / std::max(positive, 1.0));
  natural_.mean = std::max(natural_.mean, edge);
  if (mu.scale == WorkingScale::logit) natural_.mean = std::min(natural_.mean, std::max(1 - edge, 0.5));
}

// With no intercept, the other terms must also carry the response's distance from 0.
double ResponseScales::linear_size() const {
  if (component_->links[0] != LinkFunction::identity) return natural_.sd;
  return has_intercept_ ? working_.sd : std::hypot(working_.mean, working_.sd);
}

PredictorScales ResponseScales::log_scales(double centre) const {
  const bool is_real = family_->parameters[0].scale == WorkingScale::real;
  double size = std::min(is_real ? natural_.sd / std::exp(centre + offset_) : working_.sd, 3.0);
  if (family_->traits.discrete) size = std::max(size, 1.0);
  return {.centre = centre,
          .intercept = std::min(2.5 * size, 1.5),
          .slope = std::min(2.5 * size, std::max(size, 1.0)),
          .spread = size,
          .reach = std::max(4.0, 2 * size)};
}

PredictorScales ResponseScales::mean_scales() const {
  const LinkFunction link = component_->links[0];
  const WorkingScale scale = family_->parameters[0].scale;
  const double unit = log_odds_unit(link);
  if (family_->traits.kind != kernels::FamilyKind::plain || (unit > 0 && is_binary(*family_))) {
    const double size = unit > 0 ? unit : 1;
    return {.intercept = 2.5 * size, .slope = 1.5 * size, .spread = 1.5 * size, .covers_centre = true};
  }
  if (family_->traits.delay >= 0 && link == LinkFunction::identity) {
    // A response rounds to its delay once mu is far below the delay's logarithm.
    const double size = working_.sd;
    return {working_.mean, 2 * size, size, size, std::max(4.0, 2 * size)};
  }
  if (scale == WorkingScale::real && link == LinkFunction::identity) {
    const double size = linear_size();
    return {.centre = working_.mean,
            .intercept = 2.5 * size,
            .slope = 2.5 * size,
            .spread = size,
            .covers_centre = true};
  }
  double mean = natural_.mean;
  if (!std::isfinite(linked(link, scale, mean))) mean = natural_.sd;  // the link wants a positive one
  const double centre = linked(link, scale, mean) - offset_;
  if (link == LinkFunction::log) return log_scales(centre);
  if (unit > 0 && family_->traits.discrete)
    return {.centre = centre, .intercept = 2.5 * unit, .slope = 1.5 * unit, .spread = 1.5 * unit};
  if (unit > 0) {
    // Proportions round to 1 once their mean is close to it.
    const double size = std::min(working_.sd, 3.0);
    return {centre, unit * std::min(2.5 * size, 0.5), unit * size, unit * size,
            unit * std::max(1.0, 1.5 * size)};
  }
  const double slope = link_slope(link, scale, mean) / link_slope(LinkFunction::identity, scale, mean);
  const double size = slope * natural_.sd;
  const double room = slope * (scale == WorkingScale::logit ? std::min(mean, 1 - mean) : std::abs(mean));
  if (link == LinkFunction::softplus) return {centre, 2.5 * size, 2.5 * size, size};
  return {centre, std::min(2.5 * size, room / 3), size, size / 2, room / 2};
}

ResponseScales::Guess ResponseScales::guess(int parameter) const {
  const kernels::FamilyParameter& own = family_->parameters[parameter];
  const bool discrete = family_->traits.discrete;
  const auto around = [](double median, double width) {
    return Guess{std::isnormal(median) ? lognormal_around(median, width) : "", median, width};
  };
  if (own.name == "sigma" || own.name == "beta") {
    const double size = linear_size();
    if (!std::isnormal(size)) return {"", NAN, 1};
    // A component that may shrink onto one point gives the posterior a spike for each row.
    if (in_mixture_) return around(size / 2, 0.75);
    if (has_parameter(*family_, "beta"))
      return {fmt::format("gamma(3, {})", round_scale(4 / size)), size / 2, 1};
    return {fmt::format("normal(0, {})", round_scale(size)), size / 2, 1};
  }
  if (parameter == family_->traits.delay)
    return {std::isnormal(least_) ? fmt::format("uniform(0, {})", least_) : "", least_ / 2, 0.5};
  if (own.name == "nu") return {"gamma(2, 0.1)", 15, 0.75};
  if (own.scale == WorkingScale::real) return {"normal(0, 4)", 0, 4};
  if (own.scale == WorkingScale::logit) return {"beta(1, 1)", 0.3, 1.5};
  if (discrete) return around(own.name == "phi" ? 10 : 4, 1.5);
  // Predictors explain some of the variance, so these lie above what all of it implies.
  const double variance = natural_.sd * natural_.sd;
  if (own.name == "phi")
    return around(3 * std::max((natural_.mean * (1 - natural_.mean) / variance) - 1, 1.0), 0.8);
  if (family_->name == "weibull") return around(1.6 / std::min(working_.sd, 3.0), 0.6);
  return around(2 * std::max(natural_.mean * natural_.mean / variance, 0.5), 1);
}

std::string ResponseScales::prior(int parameter) const { return guess(parameter).prior; }

PredictorScales ResponseScales::predictor(int parameter) const {
  if (parameter < 0) return {.intercept = 1, .slope = 1, .spread = 0.75, .reach = 3};
  if (parameter == 0 || family_->traits.kind != kernels::FamilyKind::plain) return mean_scales();
  const Guess own = guess(parameter);
  const LinkFunction link = component_->links[parameter];
  const WorkingScale scale = family_->parameters[parameter].scale;
  const bool can_leave_range = link == LinkFunction::identity && scale != WorkingScale::real;
  const double width = link_slope(link, scale, own.typical) * (can_leave_range ? 0.5 : own.width);
  return {linked(link, scale, own.typical), width, width / 2, width / 2, 1.5 * width};
}

}  // namespace calibrant
