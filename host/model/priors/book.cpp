#include "host/model/priors/book.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "host/model/priors/resolve.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {

PriorBook::PriorBook(Study& frozen) : frozen_(&frozen) {
  for (const PriorSetting& setting : frozen.priors) {
    const Entry entry{setting.target, parse_distribution(setting.distribution)};
    check_family(entry.distribution);
    if (!given_.emplace(prior_key(setting.target), entry).second) {
      setting.distribution.fail(0, fmt::format("{} already has a prior.", in_quotes(setting.target)));
    }
  }
}

const Distribution* PriorBook::find(const std::string& target) {
  const std::string key = prior_key(target);
  sought_.emplace(key, target);
  const auto found = given_.find(key);
  return found == given_.end() ? nullptr : &found->second.distribution;
}

Distribution PriorBook::freeze(const std::string& target, const DefaultPrior& prior) {
  if (!std::isnormal(prior.scale)) {
    throw InputError(
        fmt::format("{}: the data do not vary, so there is no default prior for {}. Give it one.",
                    frozen_->data.empty() ? frozen_->source : frozen_->data.string(), target));
  }
  if (prior.shape == DefaultPrior::Shape::spread) {
    return freeze(target, fmt::format("gamma(2, {})[sd]", round_scale(2 / prior.scale)));
  }
  return freeze(target, fmt::format("normal({}, {})", round_location(prior.location, prior.scale),
                                    round_scale(prior.scale)));
}

Distribution PriorBook::freeze(const std::string& target, std::string text) {
  frozen_->priors.push_back({target, {std::move(text), "the default prior"}});
  return parse_distribution(frozen_->priors.back().distribution);
}

void PriorBook::check_all_found() const {
  for (const auto& [key, entry] : given_) {
    if (sought_.contains(key)) continue;
    std::vector<std::string> names;
    names.reserve(sought_.size());
    for (const auto& [sought_key, name] : sought_) names.push_back(name);
    entry.distribution.source.fail(
        0, fmt::format("the prior for {} matches no free parameter of this model.{}", in_quotes(entry.target),
                       suggest_names(entry.target, names)));
  }
}

MeanAndSd moments_of(std::span<const double> values) {
  if (std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end()) return {values[0], 0};
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1))};
}

}  // namespace calibrant
