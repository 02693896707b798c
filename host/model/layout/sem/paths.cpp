// Lays out each part's paths.
#include <algorithm>
#include <set>

#include "host/model/layout/depth_first.hpp"
#include "host/model/layout/sem/layout.hpp"

namespace calibrant {
namespace {

using kernels::Link;

// The arrays that the parts share.
struct PathArrays {
  std::vector<int> sources;
  std::vector<Link> links;
  std::vector<kernels::PilotVariable> pilot_variables;
};

class PartLayout {
 public:
  PartLayout(const SemSpec& spec, const SemOrder& order, const std::vector<int>& cells, PathArrays& arrays)
      : spec_(&spec),
        order_(&order),
        cells_(&cells),
        arrays_(&arrays),
        source_numbers_(order.variables.size(), -1) {}

  kernels::SemPart lay_out() {
    kernels::SemPart part;
    part.sources = append(arrays_->sources, number_sources());
    std::vector<std::vector<int>> successors(part.sources.count);
    for (const int index : *cells_) add_link(index);
    for (const Link& link : inner_paths_) successors[link.from].push_back(link.to);
    DepthFirst search(std::move(successors));
    for (int source = 0; source < part.sources.count; ++source) search.visit(source);
    std::ranges::stable_sort(inner_paths_, {},
                             [&](const Link& link) { return std::ranges::find(search.order(), link.from); });
    part.cyclic = search.cyclic();
    part.leaf_paths = append(arrays_->links, leaf_paths_);
    part.inner_paths = append(arrays_->links, inner_paths_);
    part.drives = append(arrays_->links, drives_);
    part.leaf_shifts = append(arrays_->links, leaf_shifts_);
    part.leaf_moments = append(arrays_->links, leaf_moments_);
    return part;
  }

 private:
  [[nodiscard]] bool is_column(int variable) const { return variable >= spec_->first_covariate(); }
  [[nodiscard]] int source_of(int variable) const { return source_numbers_[order_->places[variable]]; }

  std::vector<int> number_sources() {
    std::set<int> sources;
    const auto is_source = [&](int variable) { return sources.contains(order_->places[variable]); };
    for (std::size_t known = 0;; known = sources.size()) {
      for (const int index : *cells_) {
        const SemCell& cell = spec_->cells[index];
        if (cell.role == SemRole::threshold) continue;
        const bool joined =
            cell.role == SemRole::covariance && (is_source(cell.left) || is_source(cell.right));
        for (const int variable : {cell.left, cell.right}) {
          const bool predicts = cell.is_path() && cell.predictor() == variable;
          if (!is_column(variable) && (joined || predicts || variable >= spec_->first_factor())) {
            sources.insert(order_->places[variable]);
          }
        }
      }
      if (sources.size() == known) break;
    }
    for (int number = 0; const int place : sources) source_numbers_[place] = number++;
    return {sources.begin(), sources.end()};
  }

  void add_link(int index) {
    const SemCell& cell = spec_->cells[index];
    if (cell.role == SemRole::threshold) return;
    const int end = cell.outcome();
    const bool to_leaf = source_of(end) < 0;
    const int to = to_leaf ? order_->places[end] : source_of(end);
    if (cell.role == SemRole::intercept || (cell.is_path() && is_column(cell.predictor()))) {
      const int column = cell.is_path() ? order_->places[cell.predictor()] : 0;
      (to_leaf ? leaf_shifts_ : drives_).push_back({column, to, index});
    } else if (cell.is_path()) {
      (to_leaf ? leaf_paths_ : inner_paths_).push_back({source_of(cell.predictor()), to, index});
    } else if (to_leaf) {
      const int other = order_->places[cell.right];
      leaf_moments_.push_back({std::max(to, other), std::min(to, other), index});
    } else {
      const int columns = 1 + spec_->variables() - spec_->first_covariate();
      drives_.push_back(
          {columns + std::max(to, source_of(cell.right)), std::min(to, source_of(cell.right)), index});
    }
  }

  const SemSpec* spec_;
  const SemOrder* order_;
  const std::vector<int>* cells_;
  PathArrays* arrays_;
  std::vector<int> source_numbers_;  // by place
  std::vector<Link> leaf_paths_;
  std::vector<Link> inner_paths_;
  std::vector<Link> drives_;
  std::vector<Link> leaf_shifts_;
  std::vector<Link> leaf_moments_;
};

}  // namespace

void lay_out_paths(const SemSpec& spec, const SemOrder& order, SemRoots& roots, CompiledModel& model,
                   kernels::SemDescription& description) {
  PathArrays arrays;
  std::vector<kernels::SemPart> parts;
  int most_sources = 0;
  for (const std::vector<int>& cells : roots.by_part) {
    kernels::SemPart& part = parts.emplace_back(PartLayout(spec, order, cells, arrays).lay_out());
    part.pilot_variables =
        append(arrays.pilot_variables, plan_pilot(spec, order, cells, roots, arrays.links));
    most_sources = std::max(most_sources, part.sources.count);
  }
  std::vector<int> thresholds(kernels::offset(spec.groups, order.group_thresholds));
  for (int index = 0; const SemCell& cell : spec.cells) {
    if (cell.role == SemRole::threshold) {
      thresholds[kernels::offset(cell.group, order.group_thresholds) +
                 order.visible[order.places[cell.left]].first_threshold + cell.right] = index;
    }
    ++index;
  }
  description.pilot_variables = keep(model, std::move(arrays.pilot_variables));
  description.paths = {.variables = static_cast<int>(order.variables.size()),
                       .within = order.within,
                       .covariates = static_cast<int>(spec.covariates.size()),
                       .columns = 1 + spec.variables() - spec.first_covariate(),
                       .most_sources = most_sources,
                       .group_thresholds = order.group_thresholds,
                       .sampled = order.sampled,
                       .walked = order.walked,
                       .upstream = order.upstream,
                       .grid_factor = order.grid_factor,
                       .normal_factor = order.normal_factor,
                       .parts = keep(model, std::move(parts)),
                       .sources = keep(model, std::move(arrays.sources)),
                       .links = keep(model, std::move(arrays.links)),
                       .visible = keep(model, order.visible),
                       .thresholds = keep(model, std::move(thresholds)),
                       .products = keep(model, order.products)};
}

}  // namespace calibrant
