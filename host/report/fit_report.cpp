#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/report/plots.hpp"
#include "host/report/reports.hpp"
#include "host/report/wording.hpp"

namespace calibrant {
namespace {

using Row = std::vector<std::string>;

Grid summary_grid(std::string first_heading) {
  return {.alignment = "lrrrrrrrrr",
          .rows = {{std::move(first_heading), "mean", "sd", "5%", "50%", "95%", "mcse", "R-hat", "bulk ESS",
                    "tail ESS"}}};
}

Row summary_row(std::string name, const DrawSummary& summary) {
  Row row{std::move(name)};
  for (const double value :
       {summary.mean, summary.sd, summary.q05, summary.q50, summary.q95, summary.mcse_mean})
    row.push_back(to_scale(value, summary.sd));
  row.insert(row.end(), {decimals(summary.convergence.rhat, 3), decimals(summary.convergence.ess_bulk, 0),
                         decimals(summary.convergence.ess_tail, 0)});
  return row;
}

void add_table(Document& document, std::string title, std::string first_heading,
               std::span<const ParameterFit> parameters, Medium medium) {
  if (parameters.empty()) return;
  document.add(Style::heading, std::move(title));
  Grid grid = summary_grid(std::move(first_heading));
  for (const ParameterFit& parameter : parameters)
    grid.rows.push_back(summary_row(parameter.name, parameter.summary));
  document.add(std::move(grid), most_rows(medium));
}

void add_section(Document& document, const FitResult& result, const SemSection& section, Medium medium) {
  const bool explained =
      std::ranges::any_of(section.lines, [](const SemLine& line) { return line.r_squared >= 0; });
  Grid grid = summary_grid("parameter");
  const std::size_t width = grid.alignment.size();
  grid.rows[0].emplace_back("std");
  if (explained) grid.rows[0].emplace_back("R²");
  for (const SemLine& line : section.lines) {
    const std::string name = line.label.empty() ? line.name : fmt::format("{} ({})", line.name, line.label);
    Row& row = grid.rows.emplace_back(line.parameter < 0
                                          ? Row{name, significant(line.fixed, 6), "fixed"}
                                          : summary_row(name, result.parameters[line.parameter].summary));
    row.resize(width);
    const auto mean_in = [](std::span<const ParameterFit> list, int index) {
      return index < 0 ? "" : decimals(list[index].summary.mean, 3);
    };
    row.push_back(mean_in(result.standardised, line.standardised));
    if (explained) row.push_back(mean_in(result.r_squared, line.r_squared));
  }
  // A terminal has no room for the median and the Monte Carlo error as well.
  for (Row& row : grid.rows) {
    if (medium == Medium::page) break;
    row.erase(row.begin() + 6);
    row.erase(row.begin() + 4);
  }
  grid.alignment.resize(grid.rows[0].size(), 'r');
  document.add(Style::heading, section.title);
  document.add(std::move(grid), most_rows(medium));
}

std::vector<Figure> figures_of(const FitResult& result) {
  std::vector<Figure> figures;
  for (const ParameterFit& parameter : result.parameters) {
    if (!(parameter.summary.sd > 0) || figures.size() >= kMostFigures) continue;
    const std::vector<double> draws = result.draws_at(parameter.place);
    figures.push_back({.caption = parameter.name,
                       .plots = {posterior_histogram_plot(draws), trace_plot(draws, result.sampler.chains)}});
  }
  return figures;
}

}  // namespace

Document describe(const FitResult& result, Medium medium) {
  Document document = start_document(result.run);
  add_sampler_verdict(document, result);
  if (result.sections.empty()) {
    add_table(document, "Posterior", "parameter", result.parameters, medium);
  } else {
    document.say(
        "std is the posterior mean of the standardised value, with every variable scaled to variance 1.");
    for (const SemSection& section : result.sections) add_section(document, result, section, medium);
  }
  if (medium == Medium::page) {
    add_table(document, "Standardised values", "parameter", result.standardised, medium);
    add_table(document, "R²", "variable", result.r_squared, medium);
    if (!result.sections.empty()) document.add(Style::heading, "Draws");
    document.blocks.emplace_back(figures_of(result));
  }
  finish_document(document, result.run, medium);
  return document;
}

}  // namespace calibrant
