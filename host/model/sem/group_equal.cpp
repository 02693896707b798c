#include "host/model/sem/group_equal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "host/support/text.hpp"

namespace calibrant {
namespace {

std::string kind_of(const SemDraft& draft, const SemCell& cell) {
  const bool latent = draft.is_factor(cell.left);
  switch (cell.role) {
    case SemRole::loading:
      return "loadings";
    case SemRole::regression:
      return "regressions";
    case SemRole::variance:
      return latent ? "lv.variances" : "residuals";
    case SemRole::covariance:
      return latent ? "lv.covariances" : "residual.covariances";
    case SemRole::intercept:
      return latent ? "means" : "intercepts";
    case SemRole::threshold:
      break;
  }
  return "thresholds";
}

// The slot's name as it would be in the first group.
std::string name_in_first_group(const SemCell& cell) {
  std::string name = cell.name;
  const std::string suffix = fmt::format(".g{}", cell.group + 1);
  return cell.group == 0 ? name : name.erase(name.rfind(suffix), suffix.size());
}

}  // namespace

std::set<std::string> equal_kinds(const Study& study) {
  const std::vector<std::string> known{
      "loadings",  "intercepts",           "means",        "thresholds",    "regressions",
      "residuals", "residual.covariances", "lv.variances", "lv.covariances"};
  std::set<std::string> kinds;
  for (const SourceText& entry : study.group_equal) {
    std::string kind = entry.text;
    std::ranges::replace(kind, '_', '.');
    if (kind == "all") {
      kinds.insert(known.begin(), known.end());
    } else if (std::ranges::count(known, kind) > 0) {
      kinds.insert(kind);
    } else if (kind != "none") {
      entry.fail(0, fmt::format("group_equal does not take {}.{}", in_quotes(entry.text),
                                suggest_names(kind, known)));
    }
  }
  return kinds;
}

std::vector<std::size_t> group_partners(const SemDraft& draft) {
  const std::set<std::string> kinds = equal_kinds(draft.study());
  std::map<std::string, bool> exempt;  // and whether a slot has that name
  for (const SourceText& entry : draft.study().group_partial) exempt[prior_key(entry.text)] = false;
  std::map<std::string, std::size_t> firsts;
  std::vector<std::size_t> partners;
  for (const Slot& slot : draft.slots) {
    std::size_t& partner = partners.emplace_back(partners.size());
    if (slot.background || kinds.size() + exempt.size() == 0) continue;
    const std::string key = prior_key(name_in_first_group(slot.cell));
    // As in lavaan, a name with no level is on both.
    bool is_exempt = false;
    for (const std::string& spelling : {key, slot.cell.level == 0 ? key : key.substr(0, key.rfind(".l2"))}) {
      if (exempt.contains(spelling)) is_exempt = exempt[spelling] = true;
    }
    // A label takes the place of group_equal.
    if (is_exempt || !slot.labels.empty() || !slot.equal_to.empty() ||
        !kinds.contains(kind_of(draft, slot.cell)))
      continue;
    partner = firsts.try_emplace(key, partner).first->second;
  }
  for (const SourceText& entry : draft.study().group_partial) {
    if (exempt.at(prior_key(entry.text))) continue;
    std::vector<std::string> names;
    for (const Slot& slot : draft.slots) {
      if (slot.cell.group == 0 && !slot.background) names.push_back(slot.cell.name);
    }
    entry.fail(0, fmt::format("no parameter is named {}.{}", in_quotes(entry.text),
                              suggest_names(entry.text, names)));
  }
  return partners;
}

}  // namespace calibrant
