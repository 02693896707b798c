// Puts the layout together, and chooses how the likelihood is computed.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host/model/layout/sem/layout.hpp"
#include "host/support/error.hpp"
#include "kernels/core/block.hpp"
#include "kernels/models/sem/cells.hpp"

namespace calibrant {
namespace {

constexpr std::ptrdiff_t kMostSampledCells = 5'000'000;
constexpr std::ptrdiff_t kMostStatistics = 500'000'000;

// The values with each parameter a little way from its prior's centre, differently for each `point`.
std::vector<double> values_near_centre(const kernels::SemDescription& description, int point) {
  using Cells = kernels::CellValues<double>;
  const kernels::Block memory(kernels::bytes_of<Cells>(description));
  kernels::Arena arena(memory.data());
  const Cells cells(arena, description);
  for (int index = 0; const kernels::Parameter& prior : description.parameters) {
    const double room = std::min({prior.spread, prior.centre - prior.lower, prior.upper - prior.centre});
    cells.parameters()[index] = prior.centre + 0.9 * room * std::sin(point * (index + 1.0) * (index + 1.5));
    ++index;
  }
  std::vector<double> values(description.shape.values);
  cells.set_with_definitions(kernels::SerialTeam{}, values.data());
  return values;
}

// Constraints can fix a value in ways that only trying shows, as with a difference of equal parameters.
void name_values(const SemSpec& spec, const kernels::SemDescription& description, CompiledModel& model) {
  constexpr int kPoints = 8;
  constexpr double kRounding = 1e-14;
  model.fixed_values = values_near_centre(description, 0);
  std::vector<bool> constant(model.fixed_values.size(), true);
  for (int point = 1; point <= kPoints; ++point) {
    const std::vector<double> values = values_near_centre(description, point);
    for (std::size_t value = 0; value < values.size(); ++value) {
      if (!(std::abs(values[value] - model.fixed_values[value]) <= kRounding * std::abs(values[value]))) {
        constant[value] = false;
      }
    }
  }
  for (int value = 0; value < description.shape.values; ++value) {
    if (!constant[value]) model.fixed_values[value] = 0;
    if (value >= std::ssize(spec.cells)) {
      model.parameters.push_back({spec.definitions[value - spec.cells.size()].name, value, constant[value]});
    } else if (spec.cells[value].reported) {
      model.parameters.push_back({spec.cells[value].name, value, constant[value]});
    }
  }
}

// On the parameters' scales. A covariance or a gap is measured against its neighbours' starts or priors.
std::vector<double> given_starts(const SemSpec& spec, const kernels::SemDescription& description) {
  std::vector<double> starts(description.parameters.size, kernels::kNaN);
  std::vector<double> values = values_near_centre(description, 0);
  for (std::size_t cell = 0; cell < spec.cells.size(); ++cell)
    values[cell] = spec.cells[cell].start.value_or(values[cell]);
  const auto set = [&](int cell, double start) {
    const int parameter = description.cells.roots[cell].parameter;
    if (parameter >= 0 && spec.cells[cell].start) starts[parameter] = start;
  };
  for (int cell = 0; cell < std::ssize(spec.cells); ++cell) {
    set(cell, description.cells.roots[cell].squared ? std::sqrt(values[cell]) : values[cell]);
  }
  const kernels::SemCells& cells = description.cells;
  for (const kernels::CovarianceBlock& block : cells.blocks) {
    const kernels::Span<int> variances = block.variances.of(cells.variances);
    for (const kernels::BlockPair& pair : block.pairs.of(cells.pairs)) {
      set(pair.cell,
          values[pair.cell] / std::sqrt(values[variances[pair.first]] * values[variances[pair.second]]));
    }
  }
  for (const kernels::DerivedCell& gap : cells.derived) {
    set(gap.cell, std::log(values[gap.cell] - values[cells.terms[gap.terms.first].cell]));
  }
  return starts;
}

std::vector<double> roots_of_primes(int count) {
  std::vector<double> primes;
  for (int candidate = 2; std::ssize(primes) < count; ++candidate) {
    if (std::ranges::none_of(primes, [&](double prime) { return std::fmod(candidate, prime) == 0; })) {
      primes.push_back(candidate);
    }
  }
  for (double& prime : primes) prime = std::fmod(std::sqrt(prime), 1);
  return primes;
}

bool suits_grid(const kernels::SemDescription& description) {
  constexpr double kMostLogPatterns = 300;  // so that a row's chance is far from underflow
  const kernels::SemPaths& paths = description.paths;
  double log_patterns = 0;
  for (const kernels::VisibleVariable& variable : paths.visible) {
    if (variable.categories == 0) return false;
    log_patterns += std::log(variable.categories);
  }
  const auto varies = [&](const kernels::Link& variance) {
    return description.cells.roots[variance.cell].parameter >= 0 ||
           description.cells.roots[variance.cell].constant > 0;
  };
  return paths.columns == 1 && log_patterns < kMostLogPatterns &&
         std::ranges::all_of(
             paths.parts,
             [&](const kernels::SemPart& part) {
               const auto is_variance = [&](const kernels::Link& link) {
                 return link.from == 1 && varies(link);
               };
               return part.sources.count == 1 && paths.sources[part.sources.first] >= paths.visible.count() &&
                      part.inner_paths.count == 0 &&
                      std::ranges::any_of(part.drives.of(paths.links), is_variance) &&
                      part.leaf_moments.count == paths.visible.count() &&
                      std::ranges::all_of(part.leaf_moments.of(paths.links), varies);
             });
}

void make_room(kernels::SemDescription& description, std::ptrdiff_t statistics) {
  if (statistics > kMostStatistics) {
    throw InputError(fmt::format("the model needs {} numbers of its data at each step, and the limit is {}.",
                                 statistics, kMostStatistics));
  }
  description.likelihood_statistics = static_cast<int>(statistics);
}

kernels::ModelDescription choose_method(const SemSpec& spec, kernels::SemDescription description,
                                        CompiledModel& model) {
  const kernels::SemPaths& paths = description.paths;
  kernels::ModelShape& shape = description.shape;
  if (paths.group_thresholds == 0 && paths.products.size == 0) {
    shape.ragged = !spec.missingness.empty();
    make_room(description, room_for_normal_records(spec, description));
    return kernels::NormalSemDescription{description};
  }
  if (spec.levels() == 2) throw std::invalid_argument("a two-level model must be linear and continuous");
  shape.walks_rows = shape.ragged = true;
  if (suits_grid(description)) {
    make_room(description, spec.groups + kernels::offset(spec.rows, 1 + shape.responses));
    return kernels::GridSemDescription{description};
  }
  const std::ptrdiff_t cells = kernels::offset(paths.sampled, description.rows.padded_rows);
  if (cells > kMostSampledCells) {
    throw InputError(
        fmt::format("the model has {} ordinal, incomplete or multiplied cells, and the limit is {}.", cells,
                    kMostSampledCells));
  }
  shape.noise = static_cast<int>(cells);
  shape.dimension += shape.noise;
  make_room(description, kernels::offset(paths.visible.count(), description.rows.padded_rows));
  description.lattice_steps = keep(model, roots_of_primes(paths.sampled));
  return kernels::SequentialSemDescription{description};
}

}  // namespace

CompiledModel compile(const SemSpec& spec) {
  CompiledModel model;
  model.data = spec.data;
  SemRoots roots = find_roots(spec);
  kernels::SemDescription description;
  description.cells = lay_out_cells(spec, roots, model);
  lay_out_paths(spec, order_variables(spec), roots, model, description);
  description.rows = lay_out_rows(spec, model);
  PackedLists mirrors(find_mirrors(spec, roots));
  description.mirror_starts = keep(model, std::move(mirrors.starts));
  description.mirror_coordinates = keep(model, std::move(mirrors.items));
  description.parameters = keep(model, std::move(roots.parameters));
  description.shape = {.rows = spec.rows,
                       .responses = spec.first_factor(),
                       .values = static_cast<int>(spec.cells.size() + spec.definitions.size()),
                       .dimension = description.parameters.count(),
                       .coupled_dimension = description.parameters.count(),
                       .clusters = description.rows.clusters.count()};
  description.given_starts = keep(model, given_starts(spec, description));
  name_values(spec, description, model);
  model.description = choose_method(spec, description, model);
  return model;
}

}  // namespace calibrant
