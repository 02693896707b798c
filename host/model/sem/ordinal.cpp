#include "host/model/sem/ordinal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/support/text.hpp"

namespace calibrant {

std::map<std::string, std::vector<std::string>> ordinal_responses(const SemDraft& draft) {
  const Outline& outline = draft.outline;
  const auto is_listed = [&](std::string_view name) {
    return std::ranges::count(draft.study().ordered, name, &SourceText::text) > 0;
  };
  std::map<std::string, std::vector<std::string>> ordinal;
  for (const Mention& variable : outline.observed) {
    if (outline.covariates.contains(variable.name)) continue;
    if (!is_listed("true") && !is_listed(variable.name) && !outline.thresholded.contains(variable.name))
      continue;
    if (outline.levels > 1) {
      outline.source.fail(
          variable.offset,
          fmt::format("{} is ordered, and ordered variables are not supported in a two-level model.",
                      in_quotes(variable.name)));
    }
    ordinal[variable.name] = {};
  }
  std::set<std::string> given;
  for (const SourceText& entry : draft.study().categories) {
    const auto [name, codes] = parse_categories_entry(entry);
    if (!given.insert(name).second)
      entry.fail(0, "an earlier entry of categories covers the same variables.");
    if (name.empty() ? ordinal.empty() : !ordinal.contains(name))
      entry.fail(0, "categories are for the responses that are listed in ordered.");
    for (auto& [variable, own] : ordinal) {
      if (variable == name || (name.empty() && own.empty())) own = codes;
    }
  }
  return ordinal;
}

}  // namespace calibrant
