#include "host/model/sem/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/support/text.hpp"

namespace calibrant {
namespace {

constexpr std::size_t kMostVariables = 250;

bool has(const std::vector<Mention>& list, const std::string& name) {
  return std::ranges::find(list, name, &Mention::name) != list.end();
}

bool has(const std::vector<std::string>& list, const std::string& name) {
  return std::ranges::find(list, name) != list.end();
}

// The variables on the right of a relation.
std::vector<Mention> targets(const Relation& relation) {
  if (!relation.multiplied.empty()) return relation.multiplied;
  if (relation.right.empty() || relation.operation == "|") return {};
  return {{relation.right, relation.right_offset}};
}

void refuse_unsupported(const Relation& relation, const Outline& outline) {
  const auto refuse = [&](bool found, std::string_view cause) {
    if (found) outline.source.fail(relation.left_offset, cause);
  };
  refuse(relation.operation == "<~", "a composite (<~) is not supported.");
  refuse(relation.operation == "~*~",
         "a scaling factor (~*~) is not supported. Ordinal variables have the theta parameterisation, so "
         "give a residual variance with ~~.");
  refuse(!relation.multiplied.empty() && outline.levels > 1,
         "an interaction (:) is not supported in a two-level model. For two covariates, put their product "
         "in a column.");
  refuse(relation.left == relation.right && (relation.operation == "~" || relation.operation == "=~"),
         fmt::format("{} cannot have a path to itself.", in_quotes(relation.left)));
}

// Sorts the relations by the group and level of the headings above them.
class BlockSplitter {
 public:
  explicit BlockSplitter(Outline& outline) : outline_(&outline) {}

  void split(SemSyntax& syntax) && {
    if (syntax.relations.empty()) fail(0, "the model is empty. Write a line such as f =~ x1 + x2 + x3.");
    if (!syntax.headings.empty() && syntax.headings[0].first_relation > 0)
      fail(syntax.relations[0].left_offset,
           "this comes before the first group: or level: heading. Put it under one.");
    for (const BlockHeading& heading : syntax.headings) {
      if (heading.kind == "level") outline_->levels = 2;
    }
    auto heading = syntax.headings.begin();
    for (std::size_t index = 0; index <= syntax.relations.size(); ++index) {
      for (; heading != syntax.headings.end() && heading->first_relation == index; ++heading) open(*heading);
      if (index < syntax.relations.size()) add(std::move(syntax.relations[index]));
    }
    const std::size_t groups = std::max<std::size_t>(outline_->group_headings.size(), 1);
    for (std::size_t group = 0; group < groups; ++group) {
      for (int level = 0; level < outline_->levels; ++level) {
        if (!blocks_.contains({group, level})) {
          fail(outline_->group_headings.empty() ? syntax.headings[0].offset
                                                : outline_->group_headings[group].offset,
               outline_->levels == 1 ? "this group has no statements."
                                     : fmt::format("there are no statements for level {}.", level + 1));
        }
        outline_->blocks.push_back(std::move(blocks_.at({group, level})));
      }
    }
  }

 private:
  [[noreturn]] void fail(std::size_t offset, std::string_view cause) const {
    outline_->source.fail(offset, cause);
  }

  void open(const BlockHeading& heading) {
    std::vector<Mention>& groups = outline_->group_headings;
    if (heading.kind == "level") {
      level_ = level_of(heading);
    } else if (heading.kind == "group") {
      if (groups.empty() && level_ >= 0) fail(heading.offset, "levels go within groups: put group: first.");
      group_ =
          static_cast<std::size_t>(std::ranges::find(groups, heading.label, &Mention::name) - groups.begin());
      if (group_ == groups.size()) groups.push_back({heading.label, heading.offset});
      level_ = -1;
    } else {
      fail(heading.offset, fmt::format("a {}: block is not supported.", heading.kind));
    }
  }

  int level_of(const BlockHeading& heading) {
    if (!has(level_labels_, heading.label)) level_labels_.push_back(heading.label);
    if (heading.label == "1" || heading.label == "within") return 0;
    if (heading.label == "2" || heading.label == "between") return 1;
    const auto place = std::ranges::find(level_labels_, heading.label) - level_labels_.begin();
    if (place > 1 || parse_number(heading.label))
      fail(heading.offset, "a model has at most two levels, 1 and 2.");
    return static_cast<int>(place);
  }

  void add(Relation relation) {
    refuse_unsupported(relation, *outline_);
    if (outline_->levels > 1 && level_ < 0)
      fail(relation.left_offset, "this needs a level: heading above it.");
    blocks_[{group_, std::max(level_, 0)}].relations.push_back(std::move(relation));
  }

  Outline* outline_;
  std::map<std::pair<std::size_t, int>, WrittenBlock> blocks_;
  std::vector<std::string> level_labels_;
  std::size_t group_ = 0;
  int level_ = -1;
};

void enlist(const Outline& outline, const Mention& variable, std::vector<std::string>& of_block,
            std::vector<Mention>& of_model) {
  if (has(of_block, variable.name)) return;
  of_block.push_back(variable.name);
  if (!has(of_model, variable.name)) of_model.push_back(variable);
  if (of_model.size() > kMostVariables) {
    outline.source.fail(
        variable.offset,
        fmt::format("more than the limit of {} observed variables or factors.", kMostVariables));
  }
}

void find_observed(Outline& outline, WrittenBlock& block) {
  // lavaan lists indicators, outcomes, predictors and then the rest.
  std::vector<Mention> indicators;
  std::vector<Mention> outcomes;
  std::vector<Mention> predictors;
  std::vector<Mention> others;
  for (const Relation& relation : block.relations) {
    const bool is_loading = relation.operation == "=~";
    const bool is_regression = relation.operation == "~";
    if (!is_loading) (is_regression ? outcomes : others).push_back({relation.left, relation.left_offset});
    if (relation.operation == "|") outline.thresholded.insert(relation.left);
    std::vector<Mention>& list = is_loading ? indicators : (is_regression ? predictors : others);
    for (const Mention& target : targets(relation)) list.push_back(target);
  }
  for (const Mention& variable : indicators) block.indicators.insert(variable.name);
  for (const Mention& variable : outcomes) block.outcomes.insert(variable.name);
  for (const Mention& variable : predictors) block.predictors.insert(variable.name);
  block.exogenous = block.predictors;
  for (const std::vector<Mention>* list : {&indicators, &outcomes, &predictors, &others}) {
    for (const Mention& variable : *list) {
      const bool is_factor = has(block.factors, variable.name);
      if (is_factor || list != &predictors) block.exogenous.erase(variable.name);
      if (is_factor) continue;
      if (outline.is_factor(variable.name)) {
        outline.source.fail(
            variable.offset,
            fmt::format("{} is a factor of another block. Define it in this one too, with =~.",
                        in_quotes(variable.name)));
      }
      enlist(outline, variable, block.observed, outline.observed);
    }
  }
}

}  // namespace

bool Outline::is_factor(const std::string& name) const { return has(factors, name); }

bool Outline::is_observed(const std::string& name) const { return has(observed, name); }

bool Outline::is_on_level(const std::string& name, int level) const {
  for (std::size_t block = level; block < blocks.size(); block += levels) {
    if (has(blocks[block].observed, name)) return true;
  }
  return false;
}

Outline read_outline(const SourceText& source) {
  Outline outline;
  outline.source = source;
  SemSyntax syntax = parse_lavaan(source);
  BlockSplitter(outline).split(syntax);
  outline.equations = std::move(syntax.equations);
  for (WrittenBlock& block : outline.blocks) {
    for (const Relation& relation : block.relations) {
      if (relation.operation == "=~")
        enlist(outline, {relation.left, relation.left_offset}, block.factors, outline.factors);
    }
  }
  for (WrittenBlock& block : outline.blocks) find_observed(outline, block);
  for (const Mention& variable : outline.observed) {
    const auto explains = [&](const WrittenBlock& block) {
      return has(block.observed, variable.name) && !block.exogenous.contains(variable.name);
    };
    const bool is_split =
        outline.levels > 1 && outline.is_on_level(variable.name, 0) && outline.is_on_level(variable.name, 1);
    if (!is_split && std::ranges::none_of(outline.blocks, explains)) outline.covariates.insert(variable.name);
  }
  if (outline.observed.size() == outline.covariates.size())
    source.fail(0, "the model explains no observed variable.");
  return outline;
}

}  // namespace calibrant
