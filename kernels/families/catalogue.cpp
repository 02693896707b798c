#include "kernels/families/catalogue.hpp"

#include <algorithm>
#include <array>

#include "kernels/families/passes.hpp"

namespace calibrant::kernels {
namespace {

// In the order of LinkFunction.
constexpr std::array<std::string_view, 10> kLinkNames{"identity", "log",     "logit", "probit",   "cloglog",
                                                      "cauchit",  "inverse", "sqrt",  "softplus", "logm1"};

constexpr Share<double> kOneRow{0, 1, 1, 1};

std::string_view in_words(Support support) {
  switch (support) {
    case Support::real:
      return "finite numbers";
    case Support::positive:
      return "positive numbers";
    case Support::not_negative:
      return "zero and positive numbers";
    case Support::unit:
      return "numbers strictly between 0 and 1";
    case Support::binary:
      return "0 and 1";
    case Support::count:
      return "whole numbers from 0";
    case Support::successes:
      return "whole numbers from 0 to the number of trials";
    case Support::category:
      return "categories";
  }
  return {};
}

// The default comes first.
std::vector<LinkFunction> links_for(FamilyKind kind, Support support, WorkingScale scale) {
  using enum LinkFunction;
  if (kind == FamilyKind::categorical) return {logit};
  if (kind == FamilyKind::cumulative) return {logit, probit, cloglog, cauchit};
  if (scale == WorkingScale::logit) return {logit, probit, cloglog, cauchit, identity, log};
  if (support == Support::count) return {log, identity, sqrt, softplus};
  if (scale == WorkingScale::log) return {log, identity, inverse, softplus};
  if (support == Support::real) return {identity, log, inverse, softplus, logit, probit, cloglog, cauchit};
  return {identity, inverse};
}

template <class F>
int row_of() {
  static const int kRow = [] {
    int row = 0;
    while (likelihood_families()[row].name != F::kName) ++row;
    return row;
  }();
  return kRow;
}

template <class F>
FamilyInfo describe() {
  return {F::kName,
          in_words(F::kSupport),
          {F::kParameters.begin(), F::kParameters.begin() + kParameterCount<F>},
          links_for(F::kTraits.kind, F::kSupport, F::kParameters[0].scale),
          F::kTraits,
          [](double y, double trials) { return allows(row_of<F>(), y, trials); },
          [](double y, double trials) { return rough_predictor(row_of<F>(), y, trials); },
          F::kSecond};
}

Arguments<double> arguments_of(const RowDistribution& row) {
  const Point<double> at = point_of(row.family, row.parameters.data());
  return {{{.constant = at[0]}, {.constant = at[1]}, {.constant = at[2]}}};
}

}  // namespace

const std::vector<FamilyInfo>& likelihood_families() {
  static const std::vector<FamilyInfo> kFamilies = [] {
    std::vector<FamilyInfo> families;
    FamilyTable::each([&]<class F>(F) { families.push_back(describe<F>()); });
    return families;
  }();
  return kFamilies;
}

std::string_view link_name(LinkFunction link) { return kLinkNames.at(static_cast<std::size_t>(link)); }

std::optional<LinkFunction> find_link(std::string_view name) {
  const auto* found = std::ranges::find(kLinkNames, name);
  if (found == kLinkNames.end()) return std::nullopt;
  return static_cast<LinkFunction>(found - kLinkNames.begin());
}

double to_working_scale(LinkFunction link, WorkingScale scale, double predictor) {
  return apply_link(link, scale, predictor).value;
}

double from_working_scale(LinkFunction link, WorkingScale scale, double working) {
  return undo_link(link, scale, working);
}

double RowDistribution::mean() const {
  const Point<double> at = point_of(family, parameters.data());
  return FamilyTable::pick(family, [&]<class F>(F) -> double {
    if constexpr (kIsPlain<F>) {
      return F::mean(at, trials);
    } else {
      return kNaN;
    }
  });
}

double RowDistribution::log_density(double response) const {
  if (!allows(family, response, trials)) return is_nan(response) ? kNaN : -kInfinity;
  const Working<double> y = working_response(family, response, trials);
  return density_pass(family, kOneRow, {&y.first, &y.second}, arguments_of(*this), nullptr).log_density +
         log_constant(family, response, trials);
}

double RowDistribution::log_odds_below(double response) const {
  return odds_below(family, response, trials, point_of(family, parameters.data())).value;
}

void RowDistribution::draw(std::uint64_t seed, std::int64_t stream, int substream,
                           std::span<double> out) const {
  Random random(seed, stream, substream, Purpose::data);
  for (double& value : out) value = draw_response(family, parameters.data(), trials, random);
}

}  // namespace calibrant::kernels
