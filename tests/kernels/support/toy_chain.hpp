// One chain on a density that the test writes down, with no model in between.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/core/block.hpp"
#include "kernels/samplers/chain.hpp"

namespace calibrant::testing {

struct Toy {
  int dimension;
  // Fills in the gradient.
  std::function<kernels::Density<double>(const double* position, double* gradient)> density;
  int dense = dimension;
  int noise = 0;
};

struct ToyRun {
  std::vector<std::vector<double>> draws;  // of each coordinate
  std::vector<kernels::Transition> transitions;
  std::vector<double> log_densities;
  std::int64_t gradients_before_draws = 0;
  std::int64_t gradients = 0;
};

// Starts the search for the mode at 0.5 in every coordinate.
inline ToyRun run_toy(const Toy& toy, kernels::Tuning tuning, int draws, int max_depth = 10) {
  using Chain = kernels::Chain<kernels::SerialTeam>;
  const auto size = static_cast<std::size_t>(kernels::padded(toy.dimension));
  std::vector<double> position(size);
  std::vector<double> gradient(size);
  std::vector<double> start(size, 0.5);
  std::vector<double> scale(size, 1);
  std::vector<double> doubt(size);
  const kernels::Target target{toy.dimension, toy.dense, position.data(), gradient.data(), {},
                               true,          toy.noise};
  const kernels::Block memory(kernels::bytes_of<Chain>(target, max_depth));
  kernels::Arena arena(memory.data());
  Chain chain(arena, target, max_depth);
  chain.begin({}, kernels::Random(1, 0, 0, kernels::Purpose::sampler), tuning,
              {start.data(), scale.data(), start.data(), doubt.data()});

  ToyRun run;
  run.draws.resize(static_cast<std::size_t>(toy.dimension));
  while (std::ssize(run.transitions) < draws) {
    ++run.gradients;
    const kernels::ChainEvent event = chain.advance({}, toy.density(position.data(), gradient.data()));
    if (event == kernels::ChainEvent::no_finite_density) break;
    if (event == kernels::ChainEvent::position) continue;
    if (run.transitions.empty()) run.gradients_before_draws = run.gradients - chain.transition().leapfrogs;
    run.transitions.push_back(chain.transition());
    run.log_densities.push_back(chain.log_density({}));
    for (std::size_t i = 0; i < run.draws.size(); ++i) run.draws[i].push_back(position[i]);
    chain.resume({});
  }
  return run;
}

}  // namespace calibrant::testing
