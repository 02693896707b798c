#include "host/model/sem/column_names.hpp"

#include <fmt/format.h>

#include "host/model/builders.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

void note_labels(const SemDraft& draft, const Relation& relation, const std::set<std::string>& columns,
                 std::set<std::string>& noted) {
  for (const Expression& label : relation.modifiers) {
    if (label.kind != Expression::Kind::name || !columns.contains(label.text) ||
        !noted.insert(label.text).second)
      continue;
    std::string text = fmt::format("{}: {} is a label here, not the column of that name.",
                                   draft.outline.source.place(label.offset), in_quotes(label.text));
    if (relation.operation == "~" && relation.multiplied.empty())
      text += fmt::format(" For an interaction, write {0} + {1} + {0}:{1}.", label.text, relation.right);
    draft.note(std::move(text));
  }
}

}  // namespace

std::vector<std::string> require_observed(const Outline& outline, const Table& table) {
  std::vector<std::string> names = table.names();
  for (const Mention& factor : outline.factors) names.push_back(factor.name);
  const std::set<std::string> known(names.begin(), names.end());
  for (const Mention& variable : outline.observed) {
    if (known.contains(variable.name)) continue;
    outline.source.fail(variable.offset,
                        fmt::format("{} has no column {}.{}", table.source, in_quotes(variable.name),
                                    suggest_names(variable.name, names)));
  }
  return require_columns(table, outline.observed, outline.source);
}

void note_shadowed_columns(const SemDraft& draft, const Table& table) {
  const std::vector<std::string> names = table.names();
  const std::set<std::string> columns(names.begin(), names.end());
  for (const Mention& factor : draft.outline.factors) {
    if (!columns.contains(factor.name)) continue;
    draft.note(fmt::format(
        "{}: =~ makes {} a factor, so the column of that name is not used. To regress on the column, use ~.",
        draft.outline.source.place(factor.offset), in_quotes(factor.name)));
  }
  std::set<std::string> noted;
  for (const WrittenBlock& block : draft.outline.blocks) {
    for (const Relation& relation : block.relations) note_labels(draft, relation, columns, noted);
  }
}

}  // namespace calibrant
