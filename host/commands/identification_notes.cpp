#include "host/commands/identification_notes.hpp"

#include <fmt/format.h>

#include "host/commands/run.hpp"

namespace calibrant {

std::string describe_indeterminacy(const Indeterminacy& set) {
  constexpr std::size_t kMostNamed = 24;
  if (set.parameters.size() == 1)
    return fmt::format("The data say nothing about {}. Fix it at a value.", set.parameters.front());
  return fmt::format(
      "{} can change together without changing the distribution of the data. It takes {} more {} on "
      "them, such as a fixed value or an equality.",
      some_of(set.parameters, kMostNamed), set.directions,
      set.directions == 1 ? "constraint" : "constraints");
}

void record_identification(RunRecord& record, const SemSpec& spec) {
  const Identification& found = record.identification.emplace(check_identification(spec));
  int directions = 0;
  for (const Indeterminacy& set : found.indeterminacies) {
    directions += set.directions;
    if (found.status == Identified::no)
      record.warnings.push_back("The model is not identified. " + describe_indeterminacy(set));
  }
  if (found.status == Identified::by_small_priors) {
    record.notes.push_back(fmt::format(
        "The small-variance priors on cross-loadings or correlations identify the model. The data alone "
        "leave {} of "
        "its {} dimensions open, so the results depend on those priors however many rows there are.",
        directions, found.free_parameters));
  } else if (found.status == Identified::unchecked) {
    record.notes.push_back(
        fmt::format("Identification was not checked: the model has {} free parameters, and the limit is {}.",
                    found.free_parameters, kMostCheckedParameters));
  }
}

}  // namespace calibrant
