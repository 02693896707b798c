#include "host/commands/sem_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "host/model/analysis/standardiser.hpp"
#include "host/model/priors/book.hpp"
#include "host/storage/names.hpp"
#include "host/support/parallel.hpp"

namespace calibrant {
namespace {

void lengthen_draws(FitResult& result, const Standardiser& standardiser, std::size_t values, int threads) {
  const std::size_t width = kernels::kSamplerColumns + values;
  const std::size_t new_width = width + values + standardiser.outcomes().size();
  parallel_for(result.chains.size(), threads, [&](std::size_t chain) {
    std::vector<double>& draws = result.chains[chain].draws;
    std::vector<double> longer(new_width * result.sampler.draws);
    for (int index = 0; index < result.sampler.draws; ++index) {
      const std::span<double> draw = std::span(longer).subspan(index * new_width, new_width);
      std::ranges::copy(std::span(draws).subspan(index * width, width), draw.begin());
      standardiser.standardise(draw.subspan(kernels::kSamplerColumns, values), draw.subspan(width));
    }
    draws = std::move(longer);
  });
}

// A marker's standardised loading may be 1 but for rounding, which is no variation to summarise.
void summarise(std::vector<ParameterFit>& list, const FitResult& result, int threads) {
  parallel_for(list.size(), threads, [&](std::size_t index) {
    ParameterFit& entry = list[index];
    std::vector<double> draws = result.draws_at(entry.place);
    const double first = draws.front();
    entry.constant = std::ranges::none_of(
        draws, [&](double draw) { return std::abs(draw - first) > 1e-12 * std::abs(first); });
    if (entry.constant) std::ranges::fill(draws, first);
    entry.summary = summarise_draws(draws, result.sampler.chains);
  });
}

std::string outcome_name(const SemSpec& spec, const Outcome& outcome) {
  return variable_name(spec, outcome.variable) +
         (outcome.group > 0 ? fmt::format(".g{}", outcome.group + 1) : "") + (outcome.level > 0 ? ".l2" : "");
}

// A standardised loading that is far from 0 in every draw, but on both sides, shows both mirror images.
bool has_two_sides(const std::vector<double>& draws) {
  constexpr double kClear = 3;  // SDs of its size
  constexpr double kSmallestShare = 0.005;
  std::vector<double> sizes(draws.size());
  std::ranges::transform(draws, sizes.begin(), [](double draw) { return std::abs(draw); });
  const MeanAndSd size = moments_of(sizes);
  const auto is_common = [&](double side) {
    const auto count = std::ranges::count_if(draws, [&](double draw) { return side * draw > size.mean / 2; });
    return static_cast<double>(count) > kSmallestShare * static_cast<double>(draws.size());
  };
  return size.mean > kClear * size.sd && is_common(1) && is_common(-1);
}

// The standardised cells begin at `first_place` in a draw.
void warn_of_mirrored_factors(FitResult& result, const SemSpec& spec, int first_place) {
  std::set<std::string> warned;
  for (int index = 0; index < std::ssize(spec.cells); ++index) {
    const SemCell& cell = spec.cells[index];
    if (cell.role != SemRole::loading || !has_two_sides(result.draws_at(first_place + index))) continue;
    const std::string factor = outcome_name(spec, {cell.group, cell.level, cell.left});
    if (!warned.insert(factor).second) continue;
    result.run.warnings.push_back(fmt::format(
        "The draws of factor {} point both ways, so the summaries of its loadings and paths mix two mirror "
        "images. "
        "The loading that sets its sign is too weak: list a stronger indicator first, such as {}.",
        factor, variable_name(spec, cell.right)));
  }
}

// The dot keeps each apart from every parameter, and becomes an underscore.
void name_columns(FitResult& result) {
  std::vector<std::string> names;
  names.reserve(result.parameters.size() + result.standardised.size() + result.r_squared.size());
  for (const ParameterFit& entry : result.parameters) names.push_back(entry.name);
  for (const ParameterFit& entry : result.standardised) names.push_back("std." + entry.name);
  for (const ParameterFit& entry : result.r_squared) names.push_back("r2." + entry.name);
  const std::vector<std::string> columns = chain_columns(names);
  std::size_t next = result.parameters.size();
  for (auto* list : {&result.standardised, &result.r_squared}) {
    for (ParameterFit& entry : *list) entry.column = columns[next++];
  }
}

std::string section_title(const SemSpec& spec, std::span<const std::string> group_labels,
                          const SemCell& cell) {
  constexpr std::array kRoles{"Loadings",    "Regressions", "Variances",
                              "Covariances", "Intercepts",  "Thresholds"};

  std::string title = kRoles.at(static_cast<std::size_t>(cell.role));
  if (spec.levels() == 2) title += cell.level == 0 ? ", within clusters" : ", between clusters";
  if (spec.groups == 1) return title;

  return fmt::format("{}, group {} ({})", title, cell.group + 1, group_labels[cell.group]);
}

// `lines` has one for each value.
std::vector<SemSection> sections_of(const SemSpec& spec, std::span<const std::string> group_labels,
                                    std::span<const SemLine> lines) {
  std::map<std::tuple<int, int, SemRole>, SemSection> by_place;
  for (std::size_t value = 0; value < spec.cells.size(); ++value) {
    if (lines[value].standardised < 0) continue;
    const SemCell& cell = spec.cells[value];
    SemSection& section = by_place[{cell.group, cell.level, cell.role}];
    if (section.lines.empty()) section.title = section_title(spec, group_labels, cell);
    section.lines.push_back(lines[value]);
  }
  std::vector<SemSection> sections;
  sections.reserve(by_place.size() + 1);
  for (auto& [place, section] : by_place) sections.push_back(std::move(section));
  const std::span<const SemLine> defined = lines.subspan(spec.cells.size());
  if (!defined.empty()) sections.push_back({"Defined parameters", {defined.begin(), defined.end()}});
  return sections;
}

}  // namespace

void add_standardised(FitResult& result, const SemSpec& spec, std::span<const std::string> group_labels,
                      const FitOptions& options) {
  const int threads = options.run.execution.threads;
  const int values = static_cast<int>(spec.cells.size() + spec.definitions.size());
  const int first_place = kernels::kSamplerColumns + values;
  const Standardiser standardiser(spec);
  lengthen_draws(result, standardiser, values, threads);
  warn_of_mirrored_factors(result, spec, first_place);

  std::vector<SemLine> lines(values);
  for (int value = 0; value < values; ++value) {
    if (value < std::ssize(spec.cells)) {
      if (is_background(spec.cells[value])) continue;
      lines[value].name = spec.cells[value].name;
      lines[value].label = spec.cells[value].label;
    } else {
      lines[value].name = spec.definitions[value - spec.cells.size()].name;
    }
    lines[value].fixed = result.chains.front().draws[kernels::kSamplerColumns + value];
    result.standardised.push_back(
        {.name = lines[value].name, .column = {}, .summary = {}, .place = first_place + value});
  }
  for (int index = 0; index < std::ssize(result.parameters); ++index)
    lines[result.parameters[index].place - kernels::kSamplerColumns].parameter = index;
  summarise(result.standardised, result, threads);
  std::erase_if(result.standardised, [&](const ParameterFit& entry) {
    return entry.constant && lines[entry.place - first_place].parameter < 0;
  });
  for (int index = 0; index < std::ssize(result.standardised); ++index)
    lines[result.standardised[index].place - first_place].standardised = index;

  for (const Outcome& outcome : standardiser.outcomes()) {
    const int index = static_cast<int>(result.r_squared.size());
    result.r_squared.push_back({.name = outcome_name(spec, outcome),
                                .column = {},
                                .summary = {},
                                .place = first_place + values + index});
    if (outcome.variance_cell >= 0) lines[outcome.variance_cell].r_squared = index;
  }
  summarise(result.r_squared, result, threads);
  if (options.standardised) name_columns(result);
  result.sections = sections_of(spec, group_labels, lines);
}

}  // namespace calibrant
