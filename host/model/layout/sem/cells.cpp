// Lays out how the parameters set the cells.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "host/model/layout/sem/layout.hpp"
#include "host/model/sem/partition.hpp"
#include "host/support/error.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {
namespace {

void add_lkj_roots(const SemSpec& spec, const LkjBlock& block, SemRoots& found) {
  std::set<int> variables;
  for (const int cell : block.cells) variables.insert({spec.cells[cell].left, spec.cells[cell].right});
  for (const int cell : block.cells) {
    const auto after = std::distance(variables.find(std::min(spec.cells[cell].left, spec.cells[cell].right)),
                                     variables.end());
    found.roots[cell].parameter = static_cast<int>(found.parameters.size());
    found.parameters.push_back(lkj_partial(block.shape, after));
    found.scaled[cell] = found.partial[cell] = true;
  }
}

bool is_zero(const kernels::CellRoot& root) { return root.parameter < 0 && root.constant == 0; }

// Keeps the parameters that some cell uses, in the order of their first use.
void number_parameters(SemRoots& found) {
  std::vector<kernels::Parameter> used;
  std::map<int, int> numbers;
  for (kernels::CellRoot& root : found.roots) {
    if (root.parameter < 0) continue;
    const auto [number, is_new] = numbers.try_emplace(root.parameter, static_cast<int>(used.size()));
    if (is_new) used.push_back(found.parameters[root.parameter]);
    root.parameter = number->second;
  }
  number_coordinates(used);
  found.parameters = std::move(used);
}

class CellLayout {
 public:
  CellLayout(const SemSpec& spec, const SemRoots& roots)
      : spec_(&spec), roots_(&roots), visits_(spec.cells.size()) {
    for (const std::vector<int>& cells : roots.by_part) add_blocks(cells);
    for (int index = 0; const SemCell& cell : spec.cells) {
      if (cell.role == SemRole::threshold) thresholds_[{cell.group, cell.left, cell.right}] = index;
      ++index;
    }
    for (int cell = 0; cell < std::ssize(spec.cells); ++cell) derive(cell);
  }

  kernels::SemCells store(CompiledModel& model) && {
    std::vector<std::vector<int>> uses(roots_->parameters.size());
    for (int cell = 0; const kernels::CellRoot& root : roots_->roots) {
      if (root.parameter >= 0) uses[root.parameter].push_back(cell);
      ++cell;
    }
    PackedLists packed(uses);
    std::vector<kernels::Range> definitions;
    std::vector<kernels::Instruction> instructions;
    definitions.reserve(spec_->definitions.size());
    for (const SemDefinition& definition : spec_->definitions) {
      definitions.push_back(append(instructions, definition.expression));
    }
    return {.largest_block = largest_block_,
            .roots = keep(model, roots_->roots),
            .use_starts = keep(model, std::move(packed.starts)),
            .uses = keep(model, std::move(packed.items)),
            .blocks = keep(model, std::move(blocks_)),
            .variances = keep(model, std::move(variances_)),
            .pairs = keep(model, std::move(pairs_)),
            .derived = keep(model, std::move(derived_)),
            .terms = keep(model, std::move(terms_)),
            .orderings = keep(model, std::move(orderings_)),
            .definitions = keep(model, std::move(definitions)),
            .instructions = keep(model, std::move(instructions))};
  }

 private:
  enum class Visit : std::uint8_t { none, open, done };

  void add_blocks(const std::vector<int>& cells) {
    Partition joined(spec_->variables());
    std::map<int, int> variances;
    for (const int index : cells) {
      const SemCell& cell = spec_->cells[index];
      if (cell.role == SemRole::covariance) joined.join(cell.left, cell.right);
      if (cell.role == SemRole::variance) variances[cell.left] = index;
    }
    std::map<std::size_t, std::vector<int>> blocks;
    for (const int index : cells) {
      const SemCell& cell = spec_->cells[index];
      if (cell.role == SemRole::covariance) blocks[joined.first(cell.left)].push_back(index);
    }
    for (const auto& [first, covariances] : blocks) add_block(covariances, variances);
  }

  void add_block(const std::vector<int>& covariances, const std::map<int, int>& variance_cells) {
    std::map<int, int> places;
    for (const int cell : covariances)
      places.insert({{spec_->cells[cell].left, 0}, {spec_->cells[cell].right, 0}});
    std::vector<int> variances;
    for (auto& [variable, place] : places) {
      place = static_cast<int>(variances.size());
      variances.push_back(variance_cells.at(variable));
    }
    std::vector<kernels::BlockPair> pairs;
    for (const int cell : covariances) {
      const auto [first, second] =
          std::minmax(places[spec_->cells[cell].left], places[spec_->cells[cell].right]);
      pairs.push_back({cell, first, second, roots_->scaled[cell]});
    }
    std::ranges::sort(pairs, {},
                      [](const kernels::BlockPair& pair) { return std::pair(pair.second, pair.first); });
    const bool partial = roots_->partial[pairs[0].cell];
    const auto is_fixed = [&](int cell) {
      return roots_->roots[cell].parameter < 0 && spec_->cells[cell].terms.empty();
    };
    // A fixed block has been checked once, and may be singular.
    const bool fixed = std::ranges::all_of(covariances, is_fixed) && std::ranges::all_of(variances, is_fixed);
    const bool checked = !partial && !fixed && (pairs.size() > 1 || !pairs[0].scaled);
    blocks_.push_back({append(variances_, variances), append(pairs_, pairs), partial, checked});
    if (checked) largest_block_ = std::max(largest_block_, static_cast<int>(variances.size()));
  }

  // Lists a cell after the cells that it is made from.
  void derive(int index) {
    const SemCell& cell = spec_->cells[index];
    if (visits_[index] == Visit::done) return;
    if (visits_[index] == Visit::open) {
      throw InputError(cell.name +
                       " is constrained to a later threshold of its own variable, which is not supported.");
    }
    visits_[index] = Visit::open;
    std::vector<kernels::CellTerm> terms;
    terms.reserve(cell.terms.size() + 1);
    for (const SemTerm& term : cell.terms) terms.push_back({term.cell, term.weight});
    const bool later_threshold = cell.role == SemRole::threshold && cell.right > 0;
    const bool gap = later_threshold && cell.parameter >= 0;
    if (later_threshold) {
      const int previous = thresholds_.at({cell.group, cell.left, cell.right - 1});
      if (gap) terms.push_back({previous, 1});
      if (!gap) orderings_.push_back({previous, index});
    }
    for (const kernels::CellTerm& term : terms) derive(term.cell);
    if (!terms.empty()) derived_.push_back({index, gap, append(terms_, terms)});
    visits_[index] = Visit::done;
  }

  const SemSpec* spec_;
  const SemRoots* roots_;
  std::vector<Visit> visits_;
  std::map<std::array<int, 3>, int> thresholds_;  // by group, variable and number
  int largest_block_ = 0;
  std::vector<kernels::CovarianceBlock> blocks_;
  std::vector<int> variances_;
  std::vector<kernels::BlockPair> pairs_;
  std::vector<kernels::DerivedCell> derived_;
  std::vector<kernels::CellTerm> terms_;
  std::vector<kernels::OrderedCells> orderings_;
};

}  // namespace

SemRoots find_roots(const SemSpec& spec) {
  SemRoots found;
  found.parameters = spec.parameters;
  found.partial.resize(spec.cells.size());
  found.by_part.resize(kernels::offset(spec.groups, spec.levels()));
  std::set<std::pair<int, int>> varying;  // parts and variables
  for (const SemCell& cell : spec.cells) {
    const bool squared = cell.role == SemRole::variance;
    kernels::CellRoot root{cell.parameter, squared, squared ? std::sqrt(cell.constant) : cell.constant};
    if (cell.parameter >= 0 && spec.parameters[cell.parameter].is_constant()) {
      root = {-1, squared, spec.parameters[cell.parameter].centre};
    }
    found.roots.push_back(root);
    found.scaled.push_back(cell.role == SemRole::covariance && cell.parameter >= 0);
    if (squared && !is_zero(root)) varying.emplace(part_of(spec, cell), cell.left);
  }
  for (const LkjBlock& block : spec.lkj_blocks) add_lkj_roots(spec, block, found);
  for (int index = 0; const SemCell& cell : spec.cells) {
    const int part = part_of(spec, cell);
    kernels::CellRoot& root = found.roots[index];
    if (found.scaled[index] && !found.partial[index] &&
        !(varying.contains({part, cell.left}) && varying.contains({part, cell.right}))) {
      root = {};
    }
    if (!is_zero(root) || !cell.terms.empty() || root.squared || cell.role == SemRole::threshold) {
      found.by_part[part].push_back(index);
    }
    ++index;
  }
  number_parameters(found);
  return found;
}

kernels::SemCells lay_out_cells(const SemSpec& spec, const SemRoots& roots, CompiledModel& model) {
  return CellLayout(spec, roots).store(model);
}

}  // namespace calibrant
