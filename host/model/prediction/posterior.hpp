// A regression's posterior draws, by the names under which they are reported.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/model/analysis/dense.hpp"
#include "host/model/regression/spec.hpp"

namespace calibrant {

class Posterior {
 public:
  // `values` has a column for each draw, and `places` gives each name's row.
  Posterior(Dense values, std::map<std::string, int> places)
      : values_(std::move(values)), places_(std::move(places)) {}

  [[nodiscard]] int draws() const { return values_.columns(); }
  [[nodiscard]] std::span<const double> at(const std::string& name) const {
    return values_.row(places_.at(name));
  }
  [[nodiscard]] std::span<const double> at(const GroupEffect& effect, const std::string& level) const {
    return at(effect.prefix + '[' + level + ',' + effect.coefficient + ']');
  }
  // Also of a constant that is not reported.
  [[nodiscard]] std::vector<double> copy_of(const NamedPrior& unknown) const {
    if (unknown.name.empty()) return std::vector<double>(draws(), unknown.prior.centre);
    const std::span<const double> values = at(unknown.name);
    return {values.begin(), values.end()};
  }

 private:
  Dense values_;
  std::map<std::string, int> places_;
};

}  // namespace calibrant
