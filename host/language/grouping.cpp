// What follows the bar of a group term.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "host/language/call.hpp"
#include "host/language/formula.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using Crossing = std::vector<Mention>;

constexpr std::size_t kMostMemberships = 32;

// One for each level of a nesting.
std::vector<Crossing> expand_crossings(const Expression& node, const SourceText& source) {
  if (node.kind == Kind::name) return {{{node.text, node.offset}}};
  if (node.kind == Kind::parentheses) return expand_crossings(node.operands[0], source);
  if (node.kind == Kind::call) refuse_syntax(node, source, fmt::format("{}() as a group", node.text));
  if (!node.is(Kind::binary, ":") && !node.is(Kind::binary, "/") && !node.is(Kind::binary, "+")) {
    source.fail(node.offset, fmt::format("{} cannot be a group. Write g, a:b or a/b.", node.quoted(source)));
  }
  std::vector<Crossing> crossings = expand_crossings(node.operands[0], source);
  for (const Expression& operand : std::span(node.operands).subspan(1)) {
    const std::vector<Crossing> inner = expand_crossings(operand, source);
    Crossing outer;
    const auto join = [](Crossing& joined, const Crossing& more) {
      for (const Mention& column : more) {
        if (std::ranges::count(joined, column.name, &Mention::name) == 0) joined.push_back(column);
      }
    };
    for (std::size_t index = 0; node.text != "+" && index < crossings.size(); ++index)
      join(outer, crossings[index]);
    if (node.text == ":") {
      if (crossings.size() > 1 || inner.size() > 1)
        refuse_syntax(node, source, "a nesting inside an interaction");
      crossings.clear();
    }
    for (const Crossing& crossing : inner) join(crossings.emplace_back(outer), crossing);
  }
  return crossings;
}

// `call` is gr() or mm(), with only its keywords left to read.
void read_group_options(const Expression& call, const SourceText& source, GroupFormula& group) {
  for (const Expression& argument : call.operands) {
    const std::string& keyword = argument.keyword;
    if (keyword.empty() || (keyword == "dist" && argument.is(Kind::string, "gaussian"))) continue;
    if (keyword == "cor") {
      group.correlated = read_flag(&argument, source, true) && group.correlated;
    } else if (keyword == "id" && argument.operands.empty()) {
      group.id = argument.text;
    } else if (keyword == "scale" && call.text == "mm") {
      group.grouping.scales_weights = read_flag(&argument, source, true);
    } else if (keyword == "weights" && call.text == "mm") {
      if (!argument.is(Kind::call, "cbind") || argument.operands.size() != group.grouping.memberships.size())
        source.fail(argument.offset, "the weights are cbind() of one column for each group in mm().");
      group.grouping.weights = argument.operands;
    } else {
      refuse_syntax(call, source, fmt::format("the argument {} of {}()", keyword, call.text));
    }
  }
}

}  // namespace

void add_groups(const Expression& node, const SourceText& source, GroupFormula group,
                std::vector<GroupFormula>& groups) {
  if (node.is(Kind::call, "mm")) {
    group.grouping.name = "mm";
    for (const Expression& argument : node.operands) {
      if (!argument.keyword.empty()) continue;
      if (argument.kind != Kind::name) source.fail(argument.offset, "each group in mm() is a column's name.");
      group.grouping.name += argument.text;
      group.grouping.memberships.push_back({{argument.text, argument.offset}});
    }
    if (group.grouping.memberships.size() < 2 || group.grouping.memberships.size() > kMostMemberships)
      source.fail(node.offset, fmt::format("mm() takes from 2 to {} columns.", kMostMemberships));
    read_group_options(node, source, group);
    groups.push_back(std::move(group));
    return;
  }
  const Expression* columns = &node;
  if (node.is(Kind::call, "gr")) {
    if (std::ranges::count(node.operands, "", &Expression::keyword) != 1)
      source.fail(node.offset, "gr() takes one group, and its other arguments by name.");
    columns = &*std::ranges::find(node.operands, "", &Expression::keyword);
    read_group_options(node, source, group);
  }
  for (const Crossing& crossing : expand_crossings(*columns, source)) {
    group.grouping.name.clear();
    for (const Mention& column : crossing)
      group.grouping.name += (&column == crossing.data() ? "" : ":") + column.name;
    group.grouping.memberships = {crossing};
    groups.push_back(group);
  }
}

std::string Grouping::key() const {
  std::vector<std::string> parts;
  for (const Crossing& crossing : memberships) {
    std::set<std::string> names;
    for (const Mention& column : crossing) names.insert(column.name);
    parts.push_back(fmt::format("`{}`", fmt::join(names, "`:`")));
  }
  for (const Expression& weight : weights) parts.push_back(deparse(weight) + (scales_weights ? "/" : ""));
  return fmt::to_string(fmt::join(parts, ","));
}

}  // namespace calibrant
