// Orders the visible variables so that a row can be walked through them.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <stdexcept>

#include "host/model/layout/sem/layout.hpp"

namespace calibrant {
namespace {

// How many products lie one after another on the way to each variable.
std::vector<int> product_depths(const SemSpec& spec) {
  std::vector<int> depths(spec.variables());
  for (bool changed = !spec.products.empty(); changed;) {
    changed = false;
    const auto raise = [&](int variable, int depth) {
      if (depth > std::ssize(spec.products)) throw std::invalid_argument("a product leads back to its terms");
      changed = changed || depth > depths[variable];
      depths[variable] = std::max(depths[variable], depth);
    };
    for (int index = 0; const SemProduct& product : spec.products) {
      raise(spec.first_product() + index++, 1 + std::max(depths[product.first], depths[product.second]));
    }
    for (const SemCell& cell : spec.cells) {
      if (cell.is_path()) raise(cell.outcome(), depths[cell.predictor()]);
    }
  }
  return depths;
}

// What tells most about the others comes first, so that little is left for later ones to tell about a
// coordinate.
enum class Standing : std::uint8_t {
  complete,
  incomplete,
  ordinal,
  multiplied_factor,
  between_only,
  grid_factor,
  normal_factor,
  hidden
};

std::vector<Standing> standings_of(const SemSpec& spec) {
  std::vector<Standing> standings(spec.first_covariate(), Standing::hidden);
  for (const SemProduct& product : spec.products) {
    for (const int term : {product.first, product.second}) {
      if (term < spec.first_covariate()) standings[term] = Standing::multiplied_factor;
    }
  }
  std::fill_n(standings.begin(), spec.first_factor(),
              spec.levels() == 2 ? Standing::between_only : Standing::complete);
  for (const SemCell& cell : spec.cells) {
    if (cell.role == SemRole::variance && cell.level == 0 && cell.left < spec.first_factor()) {
      standings[cell.left] = Standing::complete;
    }
  }
  for (int response = 0; response < spec.first_factor(); ++response) {
    const auto column = std::span(spec.data).subspan(kernels::offset(response, spec.rows), spec.rows);
    const bool gaps = std::ranges::any_of(column, [](double cell) { return std::isnan(cell); }) ||
                      std::ranges::count(spec.missingness, response, &kernels::MissingnessRule::response) > 0;
    if (gaps && standings[response] == Standing::complete) standings[response] = Standing::incomplete;
    if (spec.responses[response].categories > 0) standings[response] = Standing::ordinal;
  }
  return standings;
}

// The kernels can integrate out up to two factors, one of them in no square, where all other terms are data
// and no product feeds another.
void integrate_factors(const SemSpec& spec, const std::vector<int>& depths,
                       std::vector<Standing>& standings) {
  std::set<int> factors;
  std::set<int> squared;
  for (const SemProduct& product : spec.products) {
    for (const int term : {product.first, product.second}) {
      if (depths[term] > 0) return;
      if (term >= spec.first_covariate() || standings[term] == Standing::complete) continue;
      if (standings[term] != Standing::multiplied_factor) return;
      factors.insert(term);
      if (product.first == product.second) squared.insert(term);
    }
  }
  if (factors.size() > 2 || squared.size() > 1) return;
  for (const int factor : factors) {
    const bool on_grid = squared.empty() ? factor != *factors.rbegin() : squared.contains(factor);
    standings[factor] = on_grid ? Standing::grid_factor : Standing::normal_factor;
  }
}

void add_products(const SemSpec& spec, const std::vector<int>& depths, SemOrder& order) {
  std::vector<int> products(spec.products.size());
  std::iota(products.begin(), products.end(), spec.first_product());
  std::ranges::stable_sort(products, {}, [&](int product) { return depths[product]; });
  const auto visible = std::span(order.variables).first(order.visible.size());
  const auto term = [&](int variable) {
    return order.places[variable] +
           (variable < spec.first_covariate() ? 0 : static_cast<int>(visible.size()));
  };
  for (const int variable : products) {
    order.places[variable] = static_cast<int>(1 + spec.covariates.size() + order.products.size());
    const SemProduct& product = spec.products[variable - spec.first_product()];
    const auto earlier =
        std::ranges::count_if(visible, [&](int other) { return depths[other] < depths[variable]; });
    order.products.push_back(
        {term(product.first), term(product.second),
         static_cast<int>(order.walked < std::ssize(visible) ? std::ssize(visible) : earlier)});
  }
}

}  // namespace

SemOrder order_variables(const SemSpec& spec) {
  const std::vector<int> depths = product_depths(spec);
  std::vector<Standing> standings = standings_of(spec);
  integrate_factors(spec, depths, standings);
  SemOrder order;
  order.variables.resize(standings.size());
  std::iota(order.variables.begin(), order.variables.end(), 0);
  std::ranges::stable_sort(order.variables, {}, [&](int variable) {
    return std::tuple(std::max(standings[variable], Standing::between_only), depths[variable],
                      standings[variable]);
  });
  order.places.resize(spec.variables());
  std::iota(order.places.begin() + spec.first_covariate(), order.places.end(), 1);
  const auto visible = std::ssize(standings) - std::ranges::count(standings, Standing::hidden);
  for (int place = 0; const int variable : order.variables) {
    order.places[variable] = place++;
    if (standings[variable] == Standing::hidden) continue;
    kernels::VisibleVariable& added = order.visible.emplace_back();
    added.first_threshold = order.group_thresholds;
    if (variable < spec.first_factor()) {
      added.response = variable;
      added.categories = spec.responses[variable].categories;
      order.group_thresholds += std::max(added.categories - 1, 0);
    }
    if (standings[variable] != Standing::between_only) ++order.within;
    if (standings[variable] == Standing::grid_factor) order.grid_factor = place - 1;
    if (standings[variable] == Standing::normal_factor) order.normal_factor = place - 1;
    if (standings[variable] >= Standing::grid_factor) continue;
    ++order.walked;
    if (depths[variable] == 0) ++order.upstream;
    // Nothing depends on where the last one falls.
    if (standings[variable] != Standing::complete && place < visible) added.sampled = order.sampled++;
  }
  add_products(spec, depths, order);
  return order;
}

}  // namespace calibrant
