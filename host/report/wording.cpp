#include "host/report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "host/commands/identification_notes.hpp"

namespace calibrant {

namespace {

using Row = std::vector<std::string>;

Row prior_row(std::string label, const PriorInForce& prior) {
  return {std::move(label), prior.distribution, prior.is_default ? "default" : "study", prior.remark};
}

// Class by class. A prior that most of a class has takes one row, after the exceptions.
std::vector<Row> grouped_prior_rows(std::span<const PriorInForce> priors) {
  std::vector<Row> rows;
  std::set<std::string_view> done;
  for (const PriorInForce& first : priors) {
    if (!done.insert(first.prior_class).second) continue;
    auto members = std::views::filter(
        priors, [&](const PriorInForce& prior) { return prior.prior_class == first.prior_class; });
    const std::ptrdiff_t size = std::ranges::distance(members);
    std::map<Row, std::ptrdiff_t> counts;
    for (const PriorInForce& prior : members) ++counts[prior_row("", prior)];
    const PriorInForce* shared = nullptr;
    std::ptrdiff_t sharing = 0;
    for (const PriorInForce& prior : members) {
      if (size > 1 && 2 * counts[prior_row("", prior)] > size) {
        shared = &prior;
        ++sharing;
      } else {
        rows.push_back(prior_row(prior.parameter, prior));
      }
    }
    if (shared == nullptr) continue;
    rows.push_back(prior_row(
        fmt::format("{} ({} {})", first.prior_class, sharing == size ? "all" : "the other", sharing),
        *shared));
  }
  return rows;
}

}  // namespace

std::string decimals(double value, int places) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, places) : "-";
}

std::string percent(double share) { return std::isfinite(share) ? fmt::format("{:.0f}%", 100 * share) : "-"; }

std::string significant(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "-";
}

std::string to_scale(double value, double scale) {
  if (!(scale > 1e-7 && scale < 1e9)) return significant(value, 6);
  return decimals(value, std::max(0, 2 - static_cast<int>(std::floor(std::log10(scale)))));
}

std::string_view diagnosis_key(Diagnosis diagnosis) {
  constexpr std::array<std::string_view, 6> kKeys{"none",       "biased_up", "biased_down",
                                                  "too_narrow", "too_wide",  "irregular"};
  return kKeys.at(static_cast<std::size_t>(diagnosis));
}

std::string_view recovery_key(Recovery recovery) {
  constexpr std::array<std::string_view, 5> kKeys{"unknown", "hardly", "weakly", "moderately", "well"};
  return kKeys.at(static_cast<std::size_t>(recovery));
}

std::string diagnosis_text(const QuantityCalibration& quantity) {
  // Past these sizes nearly every rank is at one end, and ranks cannot tell how far off the draws are.
  const auto [shift, width] = quantity.finding.size;
  const std::string by = std::abs(shift) > 3 ? "over 3 SD" : fmt::format("about {:.2g} SD", std::abs(shift));
  switch (quantity.finding.diagnosis) {
    case Diagnosis::biased_up:
      return "biased up by " + by;
    case Diagnosis::biased_down:
      return "biased down by " + by;
    case Diagnosis::too_narrow:
      return "too narrow by " + (width < 0.1 ? "over 90%" : "about " + percent(1 - width));
    case Diagnosis::too_wide:
      return "too wide by " + (width > 5 ? "over 400%" : "about " + percent(width - 1));
    case Diagnosis::irregular:
      return "irregular: neither a shift nor a wrong width";
    case Diagnosis::none:
      break;
  }
  return "";
}

Document start_document(const RunRecord& run) {
  Document document{
      .title = fmt::format("Calibrant {}{}{}", run.command, run.model.empty() ? "" : ": ", run.model),
      .blocks = {}};
  if (run.identification && run.unidentified()) {
    document.add(
        Style::bad_news,
        "The data cannot identify this model. The posterior of these parameters rests on their priors:");
    for (const Indeterminacy& set : run.identification->indeterminacies)
      document.say(describe_indeterminacy(set));
  }
  return document;
}

void add_sampler_verdict(Document& document, const FitResult& result) {
  document.add(result.converged ? Style::good_news : Style::bad_news,
               result.converged
                   ? "The sampler passed its checks of R-hat, ESS and divergences."
                   : "The sampler failed a check. Read the warnings before using these numbers.");
  document.say(
      fmt::format("{} chains of {} draws after {} of warm-up, at target acceptance {}; {} divergences.",
                  result.sampler.chains, result.sampler.draws, result.sampler.warmup,
                  result.sampler.target_accept, result.divergences));
}

void finish_document(Document& document, const RunRecord& run, Medium medium) {
  if (medium == Medium::page && run.warnings.size() + run.notes.size() > 0) {
    document.add(Style::heading, "Warnings and notes");
    for (const std::string& warning : run.warnings) document.say("Warning: " + warning);
    for (const std::string& note : run.notes) document.say(note);
  }
  if (!run.priors.empty()) {
    document.add(Style::heading, "Priors");
    Grid grid{.alignment = "llll", .rows = {{"parameter", "prior", "from", ""}}};
    if (medium == Medium::terminal) {
      std::ranges::move(grouped_prior_rows(run.priors), std::back_inserter(grid.rows));
    } else {
      for (const PriorInForce& prior : run.priors) grid.rows.push_back(prior_row(prior.parameter, prior));
    }
    document.add(std::move(grid), most_rows(medium));
  }
  document.add(Style::heading, "Run");
  if (!run.model.empty()) document.say(fmt::format("{}; {} rows.", run.model, run.rows));
  document.say(fmt::format("Calibrant {}, seed {}, {:.3f} s on {}{}.", CALIBRANT_VERSION, run.seed,
                           run.seconds, run.device.device,
                           run.device.detail.empty() ? "" : " (" + run.device.detail + ")"));
}

}  // namespace calibrant
