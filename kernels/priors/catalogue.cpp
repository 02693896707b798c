#include "kernels/priors/catalogue.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/priors/prior.hpp"

namespace calibrant::kernels {
namespace {

void check_arguments(std::string_view family, const ArgumentNames& names, std::span<const double> arguments) {
  std::string listed;
  std::size_t count = 0;
  for (; count < names.size() && !names[count].empty(); ++count) {
    const bool positive = names[count].starts_with('+');
    const std::string name(names[count].substr(positive ? 1 : 0));
    listed += (count == 0 ? "" : ", ") + name;
    if (count < arguments.size() &&
        !(std::isfinite(arguments[count]) && (!positive || arguments[count] > 0))) {
      throw std::invalid_argument("the " + name + " of " + std::string(family) + " must be a " +
                                  (positive ? "positive" : "finite") + " number");
    }
  }
  if (arguments.size() != count) {
    throw std::invalid_argument(std::string(family) + " takes " + std::to_string(count) + " argument" +
                                (count == 1 ? "" : "s") + " (" + listed + "), not " +
                                std::to_string(arguments.size()));
  }
}

void restrict_to(Parameter& parameter, PriorRange support) {
  if (!(support.lower < support.upper))
    throw std::invalid_argument("the lower bound must be below the upper");
  if (parameter.scale != PriorScale::plain) support.lower = std::max(support.lower, 0.0);
  double lower = value_from_scale(parameter.scale, support.lower);
  double upper = value_from_scale(parameter.scale, support.upper);
  if (parameter.scale == PriorScale::precision) std::swap(lower, upper);
  parameter.lower = std::max(parameter.lower, lower);
  parameter.upper = std::min(parameter.upper, upper);
}

// By simulation, so that a distribution need not know its quantiles, truncated or not.
void find_centre_and_spread(Parameter& parameter) {
  constexpr std::size_t kDraws = 200;
  constexpr int kTries = 200'000;
  Random random(0, 0, 0, Purpose::prior);
  std::vector<double> draws;
  for (int attempt = 0; attempt < kTries && draws.size() < kDraws; ++attempt) {
    const double value = draw_untruncated(parameter, random);
    if (!is_cut_off(parameter, value)) draws.push_back(value);
  }
  if (draws.size() < kDraws || !(parameter.lower < parameter.upper)) {
    throw std::invalid_argument("it puts less than 0.1% of its mass on values that this parameter can take");
  }
  std::ranges::sort(draws);
  constexpr double kNormalQuartileRange = 1.349;
  constexpr double kHuge = 1e100;  // priors like gamma(0.001, 0.001) have quartiles past any double
  const auto quartile = [&](std::size_t number) {
    return std::clamp(draws[number * kDraws / 4], -kHuge, kHuge);
  };
  parameter.centre = quartile(2);
  parameter.spread = (quartile(3) - quartile(1)) / kNormalQuartileRange;
}

}  // namespace

std::vector<std::string_view> prior_family_names() {
  std::vector<std::string_view> names;
  PriorTable::each([&](auto prior) { names.push_back(decltype(prior)::kName); });
  return names;
}

Parameter make_parameter(std::string_view family, std::span<const double> arguments, PriorScale scale,
                         double lower, double upper) {
  const std::vector<std::string_view> names = prior_family_names();
  const auto found = std::ranges::find(names, family);
  if (found == names.end()) throw std::invalid_argument("there is no prior called " + std::string(family));

  Parameter parameter;
  parameter.family = static_cast<int>(found - names.begin());
  parameter.scale = scale;
  parameter.lower = lower;
  parameter.upper = upper;
  const auto argument = [&](std::size_t index) { return index < arguments.size() ? arguments[index] : 0; };
  parameter.arguments = {argument(0), argument(1), argument(2)};
  PriorTable::pick(parameter.family, [&](auto prior) {
    using Prior = decltype(prior);
    check_arguments(family, Prior::kArguments, arguments);
    restrict_to(parameter, Prior::support(parameter.arguments));
  });
  find_centre_and_spread(parameter);
  return parameter;
}

Parameter constant_parameter(double value) {
  Parameter parameter;
  parameter.centre = value;
  return parameter;
}

void draw_values(const Parameter& parameter, std::uint64_t seed, std::int64_t stream, std::span<double> out) {
  Random random(seed, stream, 0, Purpose::data);
  for (double& value : out) value = draw_parameter(parameter, random);
}

}  // namespace calibrant::kernels
