#include "host/model/regression/prior_chooser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/priors/catalogue.hpp"

namespace calibrant {

const Distribution* PriorChooser::find(const PriorRequest& request) {
  const Distribution* given = book_.find(request.name);
  for (const std::string& name : request.other_names) {
    if (!book_.has(name) || names_.contains(name)) continue;
    const Distribution* other = book_.find(name);
    if (given != nullptr) other->source.fail(0, fmt::format("{} already has a prior.", request.name));
    given = other;
  }
  for (const std::string& name : request.classes) {
    const Distribution* of_class = names_.contains(name) ? nullptr : book_.find(name);
    if (given == nullptr) given = of_class;
  }
  return given;
}

ChosenPrior PriorChooser::choose(const PriorRequest& request, const DefaultPrior& fallback) {
  if (const Distribution* given = find(request)) return {*given, false};
  return {book_.freeze(request.name, fallback), true};
}

ChosenPrior PriorChooser::choose(const PriorRequest& request, const std::string& fallback) {
  if (fallback.empty()) return choose(request, DefaultPrior{});
  if (const Distribution* given = find(request)) return {*given, false};
  return {book_.freeze(request.name, fallback), true};
}

kernels::Parameter PriorChooser::resolve(const PriorRequest& request, const ChosenPrior& chosen,
                                         Domain domain, std::string_view remark, Bounds bounds) {
  const Distribution& written = chosen.distribution;
  const bool is_constant = written.family == "constant";
  ResolvedPrior prior = resolve_prior(written, domain, request.name, is_constant ? Bounds{} : bounds);
  const std::string range = std::isfinite(bounds.upper) ? fmt::format("{} and {}", bounds.lower, bounds.upper)
                                                        : fmt::format("{}", bounds.lower);
  if (is_constant && !(prior.parameter.centre > bounds.lower && prior.parameter.centre < bounds.upper)) {
    written.source.fail(
        0, fmt::format("{} cannot be {}: it must be {} {}.", request.name, prior.parameter.centre,
                       std::isfinite(bounds.upper) ? "between" : "above", range));
  }
  if (!is_constant && std::isfinite(bounds.lower)) {
    const kernels::Parameter whole = resolve_prior(written, Domain::real, request.name).parameter;
    const bool stays_positive =
        written.family == "between" && domain == Domain::positive && bounds.lower == 0;
    if (!stays_positive && (whole.lower < bounds.lower || whole.upper > bounds.upper))
      prior.add_remark("truncated at " + range);
  }
  if (!remark.empty()) prior.add_remark(remark);
  record(request, chosen, prior.remark);
  return prior.parameter;
}

void PriorChooser::record(const PriorRequest& request, const ChosenPrior& chosen, std::string remark) {
  model_->priors.push_back(
      {request.name, request.shown_class, chosen.distribution.text(), std::move(remark), chosen.is_default});
}

}  // namespace calibrant
