// Turns the study's [missingness] into rules for the simulator.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/model/sem/steps.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr double kNever = -700;  // as log odds
constexpr double kStrongest = 10;

// The log odds at which a standard normal driver hides this share of the cells.
double log_odds_for(double rate, double slope) {
  if (rate == 0) return kNever;
  const auto share_at = [&](double log_odds) {
    constexpr int kSteps = 160;
    double hidden = 0;
    double total = 0;
    for (int step = -kSteps; step <= kSteps; ++step) {
      const double driver = 8.0 * step / kSteps;
      const double weight = std::exp(-driver * driver / 2);
      hidden += weight / (1 + std::exp(-log_odds - (slope * driver)));
      total += weight;
    }
    return hidden / total;
  };
  double low = kNever;
  double high = -kNever;
  while (high - low > 1e-10) {
    const double middle = (low + high) / 2;
    (share_at(middle) < rate ? low : high) = middle;
  }
  return low;
}

int find_variable(const SemDraft& draft, const SourceText& name) {
  const auto found = draft.numbers.find(name.text);
  if (found != draft.numbers.end() && !draft.is_factor(found->second) && !draft.is_product(found->second))
    return found->second;
  name.fail(0, fmt::format("the model has no observed variable {}.{}", in_quotes(name.text),
                           suggest_names(name.text, draft.model->table.names())));
}

std::vector<int> hidden_responses(const SemDraft& draft, int driver) {
  std::vector<int> responses;
  for (const SourceText& name : draft.study().missingness.variables) {
    const int variable = find_variable(draft, name);
    const auto refuse = [&](bool faulty, std::string_view cause) {
      if (faulty) name.fail(0, fmt::format("{} {}.", in_quotes(name.text), cause));
    };
    refuse(!draft.is_response(variable),
           "is a fixed covariate, which is not simulated. To model it, give it a variance with ~~");
    refuse(draft.is_between_only(name.text),
           "is only on level 2, where simulated missingness is not supported");
    refuse(variable == driver,
           "is what missingness depends on, so it must stay observed for the rest to be missing at random");
    refuse(std::ranges::count(responses, variable) > 0, "is listed twice");
    responses.push_back(variable);
  }
  if (!responses.empty()) return responses;
  for (const Mention& variable : draft.outline.observed) {
    if (draft.outline.covariates.contains(variable.name) || draft.is_between_only(variable.name)) continue;
    if (const int response = draft.numbers.at(variable.name); response != driver)
      responses.push_back(response);
  }
  return responses;
}

}  // namespace

void write_missingness(SemDraft& draft) {
  const MissingnessPlan& plan = draft.study().missingness;
  const bool is_driven = plan.depends_on || plan.dropout;
  if (!plan.rate) {
    if (is_driven || plan.strength || !plan.variables.empty()) draft.fail("[missingness] needs a rate");
    return;
  }
  if (plan.strength && !is_driven) draft.fail("the strength of [missingness] needs depends_on or dropout");
  const double slope = is_driven ? plan.strength.value_or(1) : 0;
  if (std::abs(slope) > kStrongest)
    draft.fail(fmt::format("the strength of [missingness] lies between -{0} and {0}", kStrongest));
  const int driver = plan.depends_on ? find_variable(draft, *plan.depends_on) : -1;
  const std::vector<int> responses = hidden_responses(draft, driver);
  if (responses.size() < (plan.dropout ? 2U : 1U))
    draft.fail("[missingness] has no variable to hide, or only one wave");

  kernels::MissingnessRule rule{.log_odds = log_odds_for(*plan.rate, slope), .slope = slope};
  if (plan.depends_on && draft.is_response(driver)) rule.driver_response = driver;
  if (plan.depends_on && !draft.is_response(driver))
    rule.driver_covariate = driver - draft.spec.first_covariate();
  std::vector<kernels::MissingnessRule>& rules = draft.spec.missingness;
  for (std::size_t place = plan.dropout ? 1 : 0; place < responses.size(); ++place) {
    rule.response = responses[place];
    if (plan.dropout && plan.depends_on) {
      rules.push_back({.response = rule.response,
                       .driver_response = responses[place - 1],
                       .log_odds = kNever,
                       .dropout = true});
    } else if (plan.dropout) {
      rule.driver_response = responses[place - 1];
      rule.dropout = true;
    }
    rules.push_back(rule);
  }
}

}  // namespace calibrant
