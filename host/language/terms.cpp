// The right side of a formula.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>

#include "host/language/call.hpp"
#include "host/language/formula.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Kind = Expression::Kind;
using Terms = std::vector<Term>;

constexpr std::size_t kMostTerms = 2000;
constexpr int kHighestOrder = 20;

struct Unsupported {
  std::string_view function;
  std::string_view what;
};
constexpr auto kUnsupported = std::to_array<Unsupported>({
    {"s", "a smooth"},
    {"t2", "a smooth"},
    {"te", "a smooth"},
    {"ti", "a smooth"},
    {"bs", "a spline"},
    {"ns", "a spline"},
    {"gp", "a Gaussian process"},
    {"mo", "a monotonic effect"},
    {"me", "measurement error"},
    {"cs", "a category-specific effect"},
    {"cse", "a category-specific effect"},
    {"mmc", "a covariate for each membership"},
    {"ar", "autocorrelation"},
    {"ma", "autocorrelation"},
    {"arma", "autocorrelation"},
    {"cosy", "autocorrelation"},
    {"unstr", "autocorrelation"},
    {"fcor", "autocorrelation"},
    {"sar", "spatial correlation"},
    {"car", "spatial correlation"},
    {"ordered", "a factor with polynomial contrasts"},
});

bool is_bar(const Expression& node) { return node.is(Kind::binary, "|") || node.is(Kind::binary, "||"); }

[[noreturn]] void refuse_term(const Expression& node, const SourceText& source) {
  if (is_bar(node)) {
    source.fail(node.offset, "a group term is added on its own, in parentheses: y ~ x + (1 | group).");
  }
  const bool computes = node.kind == Kind::binary || node.kind == Kind::unary;
  source.fail(node.offset,
              fmt::format("{} cannot be a term here.{}", node.quoted(source),
                          computes || node.kind == Kind::number ? " Arithmetic goes in I()." : ""));
}

class TermReader {
 public:
  TermReader(const SourceText& source, std::span<const std::string> dot) : source_(&source), dot_(dot) {}

  RightSide read(const Expression& written) && {
    TermList& list = side_.population;
    read_summand(written, false, list.terms, true);
    if (const auto named = indices_.find("Intercept"); named != indices_.end() && !list.intercept) {
      list.intercept = side_.intercept_at_zero = std::erase(list.terms, Term{named->second}) > 0;
    }
    std::ranges::stable_sort(list.terms, {}, &Term::size);
    return std::move(side_);
  }

 private:
  int variable(const Expression& node) {
    const auto* const special = std::ranges::find(kUnsupported, node.text, &Unsupported::function);
    if (node.kind == Kind::call && special != kUnsupported.end())
      refuse_syntax(node, *source_, fmt::format("the function {}(), {},", node.text, special->what));
    if (node.is(Kind::call, "offset")) source_->fail(node.offset, "an offset is added on its own.");
    const auto [entry, is_new] = indices_.try_emplace(deparse(node), static_cast<int>(indices_.size()));
    if (is_new) side_.population.variables.push_back(node);
    return entry->second;
  }

  void add(Terms& terms, const Terms& more) const {
    std::set<Term> known(terms.begin(), terms.end());
    for (const Term& term : more) {
      if (known.insert(term).second) terms.push_back(term);
      check_count(terms.size());
    }
  }

  void check_count(std::size_t terms) const {
    if (terms > kMostTerms)
      source_->fail(0, fmt::format("the formula expands past the limit of {} terms.", kMostTerms));
  }

  [[nodiscard]] Terms interact(const Terms& left, const Terms& right) const {
    Terms products;
    std::set<Term> known;
    for (const Term& first : left) {
      for (const Term& second : right) {
        Term product;
        std::ranges::set_union(first, second, std::back_inserter(product));
        if (known.insert(product).second) products.push_back(std::move(product));
        check_count(products.size());
      }
    }
    return products;
  }

  static Terms all_in_one(const Terms& terms) {
    std::set<int> all;
    for (const Term& term : terms) all.insert(term.begin(), term.end());
    return {Term(all.begin(), all.end())};
  }

  Terms expand_dot(const Expression& dot) {
    if (dot_.empty()) source_->fail(dot.offset, "there is no other column for the dot to stand for.");
    check_count(dot_.size());
    side_.has_dot = true;
    Terms terms;
    Expression name = dot;
    for (const std::string& column : dot_) {
      name.text = column;
      terms.push_back({variable(name)});
    }
    return terms;
  }

  Terms expand_power(const Expression& node) {
    const Terms base = expand(node.operands[0]);
    const int order = read_count(node.operands[1], *source_, 1, kHighestOrder);
    if (base.size() == 1) {
      source_->fail(node.offset, fmt::format("in a formula, {} would mean no power at all. Put it in I().",
                                             node.quoted(*source_)));
    }
    Terms terms = base;
    for (int power = 1; power < order; ++power) terms = interact(base, terms);
    return terms;
  }

  Terms expand(const Expression& node) {
    if (node.is(Kind::name, ".")) return expand_dot(node);
    if (node.kind == Kind::name || node.kind == Kind::call) return {{variable(node)}};
    if (node.kind == Kind::parentheses) return expand(node.operands[0]);
    if (node.is(Kind::binary, "^")) return expand_power(node);
    Terms terms;
    if (node.is(Kind::binary, "+") || node.is(Kind::binary, "-")) {
      read_summand(node, false, terms, false);
      return terms;
    }
    const std::string& sign = node.text;
    if (node.kind != Kind::binary || (sign != "*" && sign != ":" && sign != "/" && sign != "%in%"))
      refuse_term(node, *source_);
    terms = expand(node.operands[0]);
    for (const Expression& operand : std::span(node.operands).subspan(1)) {
      const Terms next = expand(operand);
      const Terms products =
          interact(sign == "/" ? all_in_one(terms) : terms, sign == "%in%" ? all_in_one(next) : next);
      if (sign == ":" || sign == "%in%") terms.clear();
      if (sign == "*") add(terms, next);
      add(terms, products);
    }
    return terms;
  }

  // Only the outermost sum holds the intercept, offsets and group terms.
  void read_summand(const Expression& node, bool removed, Terms& terms, bool outermost) {
    const bool has_operator = node.kind == Kind::binary || node.kind == Kind::unary;
    const bool is_added = outermost && !removed;
    if (has_operator && (node.text == "+" || node.text == "-")) {
      for (const Expression& operand : node.operands) {
        const bool follows_minus = node.text == "-" && &operand == &node.operands.back();
        read_summand(operand, removed != follows_minus, terms, outermost);
      }
    } else if (outermost && node.kind == Kind::number && (node.number == 0 || node.number == 1)) {
      side_.population.intercept = (node.number == 1) != removed;
    } else if (is_added && node.kind == Kind::parentheses && is_bar(node.operands[0])) {
      read_group_term(node.operands[0]);
    } else if (is_added && node.is(Kind::call, "offset")) {
      const Expression& offset = *match_arguments(node, *source_, {"object"})[0];
      if (std::ranges::count(side_.offsets, deparse(offset), deparse) == 0) side_.offsets.push_back(offset);
    } else if (removed) {
      for (const Term& term : expand(node)) std::erase(terms, term);
    } else {
      add(terms, expand(node));
    }
  }

  void read_group_term(const Expression& bar) {
    GroupFormula group;
    group.offset = bar.offset;
    group.correlated = bar.text == "|";
    const Expression* written = bar.operands.data();
    if (is_bar(*written)) {
      const Expression& id = written->operands[1];
      if (written->text != "|" || !group.correlated || !id.operands.empty())
        source_->fail(bar.offset, "an ID stands between single bars, as in (x | p | group).");
      group.id = id.text;
      written = written->operands.data();
    }
    RightSide effects = TermReader(*source_, dot_).read(*written);
    if (!effects.groups.empty() || !effects.offsets.empty())
      source_->fail(bar.offset, "a group term cannot hold an offset or another group term.");
    group.effects = std::move(effects.population);
    side_.has_dot = side_.has_dot || effects.has_dot;
    if (!group.effects.intercept && group.effects.terms.empty())
      source_->fail(bar.offset, fmt::format("nothing varies in {}.", bar.quoted(*source_)));
    add_groups(bar.operands[1], *source_, std::move(group), side_.groups);
    check_count(side_.groups.size());
  }

  const SourceText* source_;
  std::span<const std::string> dot_;
  std::map<std::string, int> indices_;  // of the variables, by their text
  RightSide side_;
};

}  // namespace

RightSide parse_right_side(const Expression& written, const SourceText& source,
                           std::span<const std::string> dot) {
  return TermReader(source, dot).read(written);
}

}  // namespace calibrant
