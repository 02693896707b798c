// The steps that lay a structural equation model out for the kernels.
#pragma once

#include <vector>

#include "host/model/layout/storage.hpp"

namespace calibrant {

// Where the kernels put the spec's variables.
struct SemOrder {
  std::vector<int> variables;  // the spec's numbers, the visible ones first
  std::vector<int> places;     // by the spec's number: its place there, or its column
  std::vector<kernels::VisibleVariable> visible;
  std::vector<kernels::Product> products;
  int within = 0;
  int sampled = 0;
  int walked = 0;
  int upstream = 0;
  int grid_factor = -1;
  int normal_factor = -1;
  int group_thresholds = 0;
};

SemOrder order_variables(const SemSpec& spec);

// The cells with constants folded in, and only the parameters that matter.
struct SemRoots {
  std::vector<kernels::Parameter> parameters;
  std::vector<kernels::CellRoot> roots;
  std::vector<bool> scaled;               // by cell: a covariance made from a correlation
  std::vector<bool> partial;              // and from a partial one
  std::vector<std::vector<int>> by_part;  // the cells that can be other than zero, and every variance
};

SemRoots find_roots(const SemSpec& spec);

inline int part_of(const SemSpec& spec, const SemCell& cell) {
  return cell.group * spec.levels() + cell.level;
}

kernels::SemCells lay_out_cells(const SemSpec& spec, const SemRoots& roots, CompiledModel& model);

// For the part with these cells. Adds to the links, and chooses the mappings whose knees it will estimate.
std::vector<kernels::PilotVariable> plan_pilot(const SemSpec& spec, const SemOrder& order,
                                               const std::vector<int>& cells, SemRoots& roots,
                                               std::vector<kernels::Link>& links);

// Sets the description's paths and pilot variables.
void lay_out_paths(const SemSpec& spec, const SemOrder& order, SemRoots& roots, CompiledModel& model,
                   kernels::SemDescription& description);

kernels::SemRows lay_out_rows(const SemSpec& spec, CompiledModel& model);

// The most numbers that the statistics of continuous data can take.
std::ptrdiff_t room_for_normal_records(const SemSpec& spec, const kernels::SemDescription& description);

// For each set of factors that can only be reversed together, the coordinates that then change sign.
std::vector<std::vector<int>> find_mirrors(const SemSpec& spec, const SemRoots& roots);

}  // namespace calibrant
