// From lavaan syntax and its data to a structural equation model.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/model/builders.hpp"
#include "host/model/sem/counts.hpp"
#include "host/model/sem/steps.hpp"

namespace calibrant {
namespace {

void report_priors(const SemDraft& draft) {
  for (const Slot& slot : draft.slots) {
    const Slot& holder = draft.slots[slot.holder];
    if (slot.fixed || !holder.prior) continue;
    ResolvedPrior prior = holder.prior->resolved;
    if (&slot != &holder) prior.add_remark("equal to " + holder.cell.name);
    if (slot.background) prior.add_remark("not reported");
    draft.model->priors.push_back(
        {slot.cell.name, slot.prior_class, prior.distribution, prior.remark, holder.prior->is_default});
  }
}

std::string title_of(const SemDraft& draft) {
  const SemSpec& spec = draft.spec;
  const auto counted = [](std::ptrdiff_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const bool has_regression = std::ranges::any_of(
      draft.outline.blocks, [](const WrittenBlock& block) { return !block.outcomes.empty(); });
  const bool is_factor_model = !has_regression && !spec.factors.empty();
  std::string title = fmt::format(
      "{} model with {}",
      is_factor_model ? "Factor" : (spec.factors.empty() ? "Path" : "Structural equation"),
      counted(std::ssize(draft.outline.observed), is_factor_model ? "indicator" : "observed variable"));
  if (!spec.factors.empty()) title += " and " + counted(std::ssize(spec.factors), "factor");
  if (spec.levels() > 1) title += " in " + counted(std::ranges::max(spec.row_clusters) + 1, "cluster");
  if (spec.groups > 1) title += " in " + counted(spec.groups, "group");
  const SemCounts counts = count_sem(spec);
  title += ": " + counted(counts.free_parameters, "free parameter");
  if (counts.degrees_of_freedom)
    title += ", " + counted(*counts.degrees_of_freedom, "degree") + " of freedom";
  return title;
}

}  // namespace

const SemSpec& build_sem(Model& model) {
  SemDraft draft;
  draft.model = &model;
  draft.outline = read_outline(model.frozen.sem.value_or(SourceText{}));
  PriorBook book(model.frozen);
  read_variables(draft, read_rows(draft, book));
  check_dependence(draft);
  make_slots(draft);
  constrain_slots(draft);
  choose_priors(draft, book);
  check_structure(draft);
  hold_signs(draft);
  write_definitions(draft, write_cells(draft));
  write_missingness(draft);
  report_priors(draft);
  model.title = title_of(draft);
  return model.sem.emplace(std::move(draft.spec));
}

}  // namespace calibrant
