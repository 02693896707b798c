#include "host/model/analysis/row_chain.hpp"

#include <algorithm>
#include <cmath>

namespace calibrant {
namespace {

constexpr int kStartingRounds = 20;

// Takes all the variables' deviations to those of the known ones from their centres.
Dense centring(const ReducedForm& form, std::span<const int> known) {
  Dense weights(static_cast<int>(known.size()), form.means.rows());
  for (int place = 0; place < weights.rows(); ++place) {
    weights(place, known[place]) = 1;
    for (const int given : form.given) weights(place, given) = -form.effects(known[place], given);
  }
  return weights;
}

}  // namespace

RowChain::RowChain(const Equations& equations, std::span<const double> values, const ReducedForm& form,
                   const Conditional& conditional, std::span<const int> known, int fixed)
    : spec_(equations.spec()),
      means_(form.means.cells()),
      deviations_(spec_.variables()),
      moved_(index_range(spec_.first_product() - 1, spec_.variables())),
      before_(moved_.size()),
      pulls_(moved_.size()) {
  const Dense centred = centring(form, known);
  precision_ = transposed(centred) * (conditional.precision() * centred);
  double slowness = 1;
  const Dense& root = conditional.known_root;
  for (int place = fixed; place < root.rows(); ++place) {
    const int variable = known[place];

    Site& site = sites_.emplace_back();
    site.variable = variable;
    site.multiplied = std::ranges::any_of(spec_.products, [&](const SemProduct& product) {
      return product.first == variable || product.second == variable;
    });
    const std::span<const double> unexplained = root.row(place).subspan(fixed);
    const double variance = dot(unexplained, unexplained);
    site.sd = std::sqrt(site.multiplied ? variance : 1 / precision_(variable, variable));
    slowness = std::max(slowness, variance * precision_(variable, variable));
    if (variable >= spec_.first_factor() || spec_.responses[variable].categories == 0) continue;
    site.cuts = {-kernels::kInfinity};
    for (const int cell : equations.threshold_cells(variable)) site.cuts.push_back(values[cell]);
    site.cuts.push_back(kernels::kInfinity);
  }
  // Single-site steps need about as many sweeps as the other sites divide a site's variance by.
  sweeps_ = static_cast<int>(std::clamp(std::ceil(1.5 * slowness), 3.0, 100.0));
}

void RowChain::multiply() {
  const auto value = [&](int variable) { return means_[variable] + deviations_[variable]; };
  int variable = spec_.first_product();
  for (const SemProduct& product : spec_.products)
    deviations_[variable++] = value(product.first) * value(product.second);
}

void RowChain::set(int variable, double value) {
  deviations_[variable] = value;
  multiply();
}

// The thresholds have moved since the row was last visited.
void RowChain::enter_row(int row) {
  for (Site& site : sites_) {
    const double category = site.cuts.empty() ? kernels::kNaN : column_of(spec_, site.variable)[row];
    const bool bounded = !std::isnan(category);
    site.lowest =
        bounded ? site.cuts[static_cast<int>(category)] - means_[site.variable] : -kernels::kInfinity;
    site.highest =
        bounded ? site.cuts[static_cast<int>(category) + 1] - means_[site.variable] : kernels::kInfinity;
    deviations_[site.variable] = std::clamp(deviations_[site.variable], site.lowest, site.highest);
  }
  multiply();
}

void RowChain::draw_linear(const Site& site, Noise& noise) {
  double& deviation = deviations_[site.variable];
  const double centre = deviation - site.sd * site.sd * dot(precision_.row(site.variable), deviations_);
  deviation = centre + site.sd * noise.normal_between((site.lowest - centre) / site.sd,
                                                      (site.highest - centre) / site.sd);
}

// A slice step (Neal 2003), from a range wide enough to reach the other root of a square.
void RowChain::draw_multiplied(const Site& site, Noise& noise) {
  moved_.front() = site.variable;
  for (std::size_t place = 0; place < moved_.size(); ++place) {
    before_[place] = deviations_[moved_[place]];
    pulls_[place] = dot(precision_.row(moved_[place]), deviations_);
  }
  const auto step = [&](std::size_t place) { return deviations_[moved_[place]] - before_[place]; };
  const auto loss = [&] {
    double sum = 0;
    for (std::size_t place = 0; place < moved_.size(); ++place) {
      double pull = pulls_[place];
      for (std::size_t other = 0; other < moved_.size(); ++other)
        pull += 0.5 * precision_(moved_[place], moved_[other]) * step(other);
      sum += pull * step(place);
    }
    return sum;
  };
  const double allowed = -std::log(noise.uniform());
  const double start = before_.front();
  const double width = 10 * site.sd;
  const double edge = start - width * noise.uniform();
  double lowest = std::max(edge, site.lowest);
  double highest = std::min(edge + width, site.highest);
  for (;;) {
    const double trial = noise.between(lowest, highest);
    set(site.variable, trial);
    if (!(loss() > allowed)) return;
    (trial < start ? lowest : highest) = trial;
  }
}

void RowChain::advance(Dense& variables, std::span<const int> rows, bool starting, Noise& noise) {
  for (int column = 0; column < variables.columns(); ++column) {
    for (int variable = 0; variable < variables.rows(); ++variable)
      deviations_[variable] = variables(variable, column) - means_[variable];
    if (starting) {
      for (const Site& site : sites_) deviations_[site.variable] = 0;
    }
    enter_row(rows[column]);
    for (int sweep = 0; sweep < (starting ? kStartingRounds : 1) * sweeps_; ++sweep) {
      for (const Site& site : sites_)
        site.multiplied ? draw_multiplied(site, noise) : draw_linear(site, noise);
    }
    const auto keep = [&](int variable) {
      variables(variable, column) = means_[variable] + deviations_[variable];
    };
    for (const Site& site : sites_) keep(site.variable);

    for (int product = spec_.first_product(); product < variables.rows(); ++product) keep(product);
  }
}

}  // namespace calibrant
