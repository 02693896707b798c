#include "host/model/prediction/truncated.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/core/portable.hpp"

namespace calibrant {
namespace {

using kernels::kInfinity;
using kernels::kNaN;

constexpr double kNegligible = 1e-12;  // as a share of the mass

double log_probability(double log_odds) {
  return std::min(log_odds, 0.0) - std::log1p(std::exp(-std::abs(log_odds)));
}

// F(b) - F(a) = F(b) (1 - F(a)) (1 - odds(a) / odds(b)), which keeps its digits in both tails.
double log_mass_between(double low_odds, double high_odds) {
  if (!(low_odds < high_odds)) return -kInfinity;
  return log_probability(high_odds) + log_probability(-low_odds) +
         std::log(-std::expm1(low_odds - high_odds));
}

double least_response(const kernels::RowDistribution& whole) {
  const kernels::FamilyInfo& family = kernels::likelihood_families()[whole.family];
  const int delay = family.traits.delay;
  if (delay >= 0) {
    return kernels::from_working_scale(kernels::LinkFunction::identity, family.parameters[delay].scale,
                                       whole.parameters[delay]);
  }
  if (family.traits.discrete) return -1;
  return family.allows(-1, whole.trials) ? -kInfinity : 0;
}

double most_response(const kernels::RowDistribution& whole) {
  const kernels::FamilyInfo& family = kernels::likelihood_families()[whole.family];
  if (family.traits.has_trials) return whole.trials;
  return family.allows(2, whole.trials) ? kInfinity : 1;
}

struct Node {
  double place;
  double weight;
};

// The trapezoid rule on the half line after x = exp(sinh t), which reaches over 14 orders of magnitude.
const std::vector<Node>& half_line_rule() {
  static const std::vector<Node> kNodes = [] {
    constexpr double kStep = 0.25;
    std::vector<Node> nodes;
    for (int index = -14; index <= 14; ++index) {
      const double place = std::exp(std::sinh(index * kStep));
      nodes.push_back({place, kStep * std::cosh(index * kStep) * place});
    }
    return nodes;
  }();
  return kNodes;
}

}  // namespace

Truncated::Truncated(const kernels::RowDistribution& whole, double lower, double upper)
    : whole_(whole),
      traits_(kernels::likelihood_families()[whole.family].traits),
      least_(least_response(whole)),
      most_(most_response(whole)),
      lower_(std::max(traits_.discrete ? std::floor(lower) : lower, least_)),
      upper_(std::min(traits_.discrete ? std::floor(upper) : upper, most_)),
      lower_odds_(log_odds_below(lower_)),
      upper_odds_(log_odds_below(upper_)),
      log_mass_(log_mass_between(lower_odds_, upper_odds_)),
      whole_mean_(whole.mean()),
      centre_(std::isfinite(whole_mean_) ? whole_mean_ : 0) {
  centre_ = std::min(traits_.discrete ? std::max(std::round(centre_), lower_ + 1) : std::max(centre_, lower_),
                     upper_);
}

double Truncated::log_odds_below(double value) const {
  if (value <= least_) return -kInfinity;
  return value >= most_ ? kInfinity : whole_.log_odds_below(value);
}

double Truncated::share_between(double low_odds, double high_odds) const {
  return std::exp(log_mass_between(low_odds, high_odds) - log_mass_);
}

double Truncated::density(double value) const {
  return value > least_ && value < most_ ? std::exp(whole_.log_density(value) - log_mass_) : 0;
}

double Truncated::width() const {
  if (traits_.discrete) return 1;
  const double inverse = 1 / density(centre_);
  return std::min(std::isnormal(inverse) ? inverse : 1 + std::abs(centre_), upper_ - lower_);
}

// Count by count near the centre, and in growing blocks farther out.
double Truncated::summed_moment(double end) const {
  constexpr double kGrowth = 1.0 / 64;
  const bool rises = end >= centre_;
  double moment = 0;
  double near = centre_;
  double near_odds = log_odds_below(near);
  while (near != end && (rises ? share_between(near_odds, upper_odds_)
                               : share_between(lower_odds_, near_odds)) > kNegligible) {
    const double stride = std::ceil(kGrowth * std::max({std::abs(near - centre_), 1.0, kNegligible * near}));
    const double far = rises ? std::min(near + stride, end) : std::max(near - stride, end);
    const double far_odds = log_odds_below(far);
    moment += (0.5 * (near + far + 1) - centre_) *
              (rises ? share_between(near_odds, far_odds) : share_between(far_odds, near_odds));
    near = far;
    near_odds = far_odds;
  }
  return moment;
}

double Truncated::integrated_moment(double end) const {
  const double length = std::abs(end - centre_);
  if (length == 0) return 0;
  const double scale = std::min(width(), length);
  // The density may have a pole at the end. The moment about that point does not see it.
  const double pivot = length < 10 * scale ? end : centre_;
  double moment = 0;
  for (const auto& [place, weight] : half_line_rule()) {
    const double squeeze = 1 / (1 + scale * place / length);
    const double value = centre_ + std::copysign(scale * place * squeeze, end - centre_);
    moment += scale * weight * squeeze * squeeze * (value - pivot) * density(value);
  }
  if (pivot == centre_) return moment;
  const double odds = log_odds_below(centre_);
  return moment + (pivot - centre_) *
                      (end > centre_ ? share_between(odds, upper_odds_) : share_between(lower_odds_, odds));
}

double Truncated::mean() const {
  if (!std::isfinite(log_mass_)) return kNaN;
  if (!std::isfinite(whole_mean_) && std::isinf(upper_ - lower_)) return whole_mean_;
  if (traits_.normal && !traits_.logarithmic)
    return whole_mean_ + std::exp(2 * whole_.parameters[1]) * (density(lower_) - density(upper_));
  if (traits_.discrete) return centre_ + summed_moment(lower_) + summed_moment(upper_);
  return centre_ + integrated_moment(lower_) + integrated_moment(upper_);
}

double Truncated::quantile(double probability) const {
  if (!std::isfinite(log_mass_)) return kNaN;
  const auto reaches = [&](double value) {
    return !(share_between(lower_odds_, log_odds_below(value)) < probability);
  };
  double low = centre_;
  double high = centre_;
  double step = width();
  while (low > lower_ && reaches(low)) {
    high = low;
    low = std::max(low - step, lower_);
    step *= 2;
  }
  while (high < upper_ && !reaches(high)) {
    low = high;
    high = std::min(high + step, upper_);
    step *= 2;
  }
  constexpr int kHalvings = 30;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double middle = traits_.discrete ? std::floor(0.5 * (low + high)) : 0.5 * (low + high);
    if (middle <= low) break;
    (reaches(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace calibrant
