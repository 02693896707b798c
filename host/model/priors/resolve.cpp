#include "host/model/priors/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host/support/text.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

using kernels::kInfinity;
using kernels::PriorScale;

constexpr double kNormal975 = 1.959963984540054;

bool is_spread(Domain domain) { return domain == Domain::sd || domain == Domain::variance; }

void expect_arguments(const Distribution& prior, std::size_t count) {
  if (prior.arguments.size() == count) return;
  throw std::invalid_argument(fmt::format("{} takes {} argument{}, not {}", prior.family, count,
                                          count == 1 ? "" : "s", prior.arguments.size()));
}

PriorScale scale_of(const Distribution& prior, Domain domain) {
  if (!prior.suffix.empty() && !is_spread(domain)) {
    throw std::invalid_argument(fmt::format("[{}] is for variances and standard deviations", prior.suffix));
  }
  if (prior.suffix == "var") return PriorScale::variance;
  if (prior.suffix == "prec") return PriorScale::precision;
  return domain == Domain::correlation && prior.family == "beta" ? PriorScale::correlation
                                                                 : PriorScale::plain;
}

kernels::Parameter fixed_parameter(const Distribution& prior, Domain domain) {
  expect_arguments(prior, 1);
  const double value = prior.arguments[0];
  const PriorScale scale = scale_of(prior, domain);
  const bool may_be_zero = domain == Domain::variance && scale != PriorScale::precision;
  if (is_spread(domain) && (value < 0 || (value == 0 && !may_be_zero))) {
    throw std::invalid_argument(may_be_zero ? "it cannot be negative" : "it must be positive");
  }
  if (domain == Domain::correlation && std::abs(value) >= 1) {
    throw std::invalid_argument("a correlation lies between -1 and 1");
  }
  if (scale == PriorScale::plain) return kernels::constant_parameter(value);
  return kernels::constant_parameter(scale == PriorScale::variance ? std::sqrt(value) : 1 / std::sqrt(value));
}

// The distribution with 95% of its mass in the range.
Distribution from_range(Distribution prior, Domain domain) {
  expect_arguments(prior, 2);
  const double low = prior.arguments[0];
  const double high = prior.arguments[1];
  if (low >= high) throw std::invalid_argument("the lower end of the range must come first");
  if (low < 0 && is_spread(domain)) throw std::invalid_argument("the range cannot start below 0");
  if (domain == Domain::correlation)
    throw std::invalid_argument("a correlation takes beta(a, b) or lkj(eta)");
  const bool positive = is_spread(domain) || domain == Domain::positive;
  prior.family = positive && low > 0 ? "lognormal" : "normal";
  if (prior.family == "lognormal") {
    prior.arguments = {(std::log(low) + std::log(high)) / 2,
                       (std::log(high) - std::log(low)) / (2 * kNormal975)};
  } else if (positive && low == 0) {
    prior.arguments = {0, high / kNormal975};
  } else {
    prior.arguments = {(low + high) / 2, (high - low) / (2 * kNormal975)};
  }
  return prior;
}

ResolvedPrior resolve(Distribution prior, Domain domain, Bounds bounds) {
  ResolvedPrior resolved;
  if (domain == Domain::variance && prior.suffix.empty()) {
    // Ranges and constants are not blavaan's, and describe the variance that is printed.
    prior.suffix = prior.family == "constant" || prior.family == "between" ? "var" : "prec";
  }
  resolved.distribution = prior.text();
  if (prior.family == "constant") {
    resolved.parameter = fixed_parameter(prior, domain);
    if (resolved.parameter.centre < bounds.lower || resolved.parameter.centre > bounds.upper)
      throw std::invalid_argument("it is outside the bounds that the model sets");
    return resolved;
  }
  if (prior.family == "between") {
    prior = from_range(prior, domain);
    resolved.remark =
        fmt::format("about {}({}, {})", prior.family, round_location(prior.arguments[0], prior.arguments[1]),
                    round_scale(prior.arguments[1]));
  } else if (prior.family == "dirichlet") {
    throw std::invalid_argument("dirichlet is for the shares of a mixture, theta");
  } else if (prior.family == "lkj") {
    if (domain != Domain::correlation) throw std::invalid_argument("lkj is for correlations");
    expect_arguments(prior, 1);
    if (prior.arguments[0] <= 0) throw std::invalid_argument("the shape of lkj must be a positive number");
    prior.family = "beta";  // which is what LKJ is for two variables
    prior.arguments.push_back(prior.arguments[0]);
  }
  const PriorScale scale = scale_of(prior, domain);
  double lower = is_spread(domain) || domain == Domain::positive ? 0 : -kInfinity;
  double upper = domain == Domain::negative ? 0 : kInfinity;
  if (domain == Domain::correlation) {
    lower = -1;
    upper = 1;
  }
  resolved.parameter = kernels::make_parameter(prior.family, prior.arguments, scale,
                                               std::max(lower, bounds.lower), std::min(upper, bounds.upper));
  if (is_spread(domain) && kernels::make_parameter(prior.family, prior.arguments).lower < 0) {
    resolved.add_remark("truncated at 0");
  }
  if (domain == Domain::correlation) {
    resolved.add_remark(scale == PriorScale::correlation ? "on (correlation + 1) / 2"
                                                         : "on the correlation, within -1 and 1");
  }
  return resolved;
}

}  // namespace

void ResolvedPrior::add_remark(std::string_view more) {
  remark.append(remark.empty() ? "" : "; ").append(more);
}

void check_family(const Distribution& written) {
  std::vector<std::string> names{"between", "constant", "lkj", "dirichlet"};
  for (const std::string_view name : kernels::prior_family_names()) names.emplace_back(name);
  if (std::ranges::find(names, written.family) != names.end()) return;
  written.source.fail(0, fmt::format("there is no prior called {}.{}", in_quotes(written.family),
                                     suggest_names(written.family, names)));
}

ResolvedPrior resolve_prior(const Distribution& written, Domain domain, std::string_view name,
                            Bounds bounds) {
  check_family(written);
  try {
    return resolve(written, domain, bounds);
  } catch (const std::invalid_argument& error) {
    written.source.fail(0,
                        fmt::format("{} cannot be the prior of {}: {}.", written.text(), name, error.what()));
  }
}

double round_scale(double scale) { return parse_number(fmt::format("{:.3g}", scale)).value_or(scale); }

double round_location(double location, double scale) {
  const double last_place = std::floor(std::log10(scale)) - 2;
  const double digits = std::floor(std::log10(std::abs(location))) - last_place + 1;
  if (!(digits >= 1)) return 0;
  return parse_number(fmt::format("{:.{}g}", location, static_cast<int>(std::min(digits, 17.0))))
      .value_or(location);
}

}  // namespace calibrant
