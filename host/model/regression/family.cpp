#include "host/model/regression/family.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "host/language/call.hpp"
#include "host/model/regression/spec.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using kernels::FamilyInfo;
using kernels::FamilyKind;
using kernels::LinkFunction;

bool is_word(const Expression& node) { return node.kind == Kind::name || node.kind == Kind::string; }

int find_family(const Expression& call, const SourceText& source) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::string_view> names;
  for (const FamilyInfo& family : kernels::likelihood_families()) {
    if ((is_word(call) || call.kind == Kind::call) &&
        std::ranges::equal(family.name, call.text, {}, lower, lower))
      return static_cast<int>(names.size());
    names.push_back(family.name);
  }
  source.fail(call.offset, fmt::format("the family {} is not supported. The families are {}, and mixture().",
                                       call.quoted(source), fmt::join(names, ", ")));
}

std::vector<LinkFunction> links_of(const FamilyInfo& family, std::size_t place) {
  if (place == 0) return family.links;
  const kernels::FamilyParameter& parameter = family.parameters[place];
  std::vector links{parameter.link};
  if (parameter.link == LinkFunction::log)
    links.insert(links.end(), {LinkFunction::softplus, LinkFunction::identity});
  if (parameter.link == LinkFunction::logit)
    links.insert(links.end(), {LinkFunction::probit, LinkFunction::identity});
  return links;
}

LinkFunction read_link(const Expression& word, const SourceText& source, const FamilyInfo& family,
                       std::size_t place) {
  std::vector<std::string_view> names;
  for (const LinkFunction link : links_of(family, place)) {
    names.push_back(kernels::link_name(link));
    if (is_word(word) && word.text == names.back()) return link;
  }
  source.fail(word.offset, fmt::format("the link {} is not supported for the {} of {}, which takes {}.",
                                       word.quoted(source), family.parameters[place].name, family.name,
                                       fmt::join(names, ", ")));
}

void add_component(const Expression& call, FamilyChoice& choice) {
  const SourceText& source = choice.source;
  ComponentChoice component{find_family(call, source), {}};
  const FamilyInfo& family = component.info();
  std::vector<std::string> keywords;
  for (const kernels::FamilyParameter& parameter : family.parameters) {
    keywords.push_back(keywords.empty() ? "link" : fmt::format("link_{}", parameter.name));
    component.links.push_back(parameter.link);
  }
  std::vector<bool> given(keywords.size());
  for (const Expression& argument : call.operands) {
    const std::string& keyword = argument.keyword;
    const auto place =
        static_cast<std::size_t>(keyword.empty() ? std::ranges::find(given, false) - given.begin()
                                                 : std::ranges::find(keywords, keyword) - keywords.begin());
    if (place < keywords.size() && !given[place]) {
      component.links[place] = read_link(argument, source, family, place);
      given[place] = true;
    } else if (keyword == "refcat" && family.traits.kind == FamilyKind::categorical &&
               !argument.is(Kind::name, "NA")) {
      const std::vector<std::string> values = read_values(argument, source);
      if (values.size() > 1) source.fail(argument.offset, "refcat is one category.");
      choice.reference = values[0];
    } else if (keyword != "threshold" || family.traits.kind != FamilyKind::cumulative ||
               argument.text != "flexible") {
      refuse_syntax(argument, source,
                    fmt::format("this {} of {}", keyword.empty() ? "argument" : keyword, family.name));
    }
  }
  choice.components.push_back(std::move(component));
}

bool read_order(const Expression* order, const FamilyChoice& choice) {
  if (order == nullptr) {
    return std::ranges::count(choice.components, choice.components[0].family, &ComponentChoice::family) ==
           std::ssize(choice.components);
  }
  if (order->kind != Kind::string) return read_flag(order, choice.source, false);
  if (order->text != "mu" && order->text != "none")
    choice.source.fail(order->offset, "order is 'mu' or 'none'.");
  return order->text == "mu";
}

void read_mixture(const Expression& call, FamilyChoice& choice) {
  const SourceText& source = choice.source;
  Expression options = call;
  std::erase_if(options.operands, [](const Expression& argument) { return argument.keyword.empty(); });
  const auto matched = match_arguments(options, source, {"nmix", "order"}, 0);
  const std::size_t families = call.operands.size() - options.operands.size();
  std::span<const Expression> repeats;
  if (const Expression* nmix = matched[0])
    repeats = nmix->is(Kind::call, "c") ? nmix->operands : std::span(nmix, 1);
  if (repeats.size() > 1 && repeats.size() != families)
    source.fail(repeats[0].offset, "nmix is one number, or one for each family.");
  std::size_t place = 0;
  for (const Expression& argument : call.operands) {
    if (!argument.keyword.empty()) continue;
    const int count =
        repeats.empty() ? 1 : read_count(repeats[place++ % repeats.size()], source, 1, kMostComponents);
    for (int copy = 0; copy < count; ++copy) add_component(argument, choice);
    const FamilyInfo& family = choice.components.back().info();
    if (family.traits.kind != FamilyKind::plain) refuse_syntax(argument, source, "a mixture of this family");
    if (family.support != choice.info().support || family.traits.discrete != choice.info().traits.discrete) {
      source.fail(
          argument.offset,
          fmt::format(
              "a mixture's families must allow the same responses, but {} allows {} and {} allows {}.",
              choice.info().name, choice.info().support, family.name, family.support));
    }
  }
  if (choice.components.size() < 2 || choice.components.size() > kMostComponents)
    source.fail(call.offset, fmt::format("a mixture has from 2 to {} components.", kMostComponents));
  choice.ordered = read_order(matched[1], choice);
}

}  // namespace

FamilyChoice parse_family(const SourceText& source) {
  FamilyChoice choice;
  choice.source = source;
  const Expression call = parse_expression(source);
  if (call.text == "mixture") {
    read_mixture(call, choice);
  } else {
    add_component(call, choice);
  }
  std::vector<std::string> titles;
  for (const ComponentChoice& component : choice.components) {
    std::string& title = titles.emplace_back(component.info().name);
    if (component.links[0] != component.info().parameters[0].link)
      title += fmt::format("({})", kernels::link_name(component.links[0]));
  }
  choice.title = choice.is_mixture() ? fmt::format("mixture({})", fmt::join(titles, ", ")) : titles[0];
  return choice;
}

bool is_binary(const kernels::FamilyInfo& family) {
  const kernels::FamilyTraits& traits = family.traits;
  return traits.kind == FamilyKind::plain && traits.discrete && !traits.has_trials && !family.allows(2, 1);
}

}  // namespace calibrant
