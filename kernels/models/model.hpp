// What a model provides to the tasks. It is its description plus these functions, templated on the team:
//
//   draw_prior(team, random, values, scratch)             false if the prior yields nothing valid
//   simulate(team, random, values, data, scratch)
//   summarise(team, data, statistics, scratch)            all that the functions below need of the data;
//                                                         false if rounding has wiped out its noise
//   mirrors()
//   start(team, statistics, start, scratch)
//   log_density(team, statistics, position, gradient, scratch)    for any `Real`
//   report(team, statistics, position, effects, values, scratch)  `effects` is a stream, or null to skip them
//   log_likelihood(team, statistics, values, scratch)     the same number that `log_density` gives
//   pointwise(team, data, values, out, scratch)
//   hide(team, seed, replication, data, values)           takes cells out of simulated data
//
// Scratch holds junk on entry. `Work<Real>` lays it out for `log_density`, and `Setup` for the rest.
#pragma once

#include "kernels/core/matrix.hpp"
#include "kernels/models/description.hpp"
#include "kernels/priors/prior.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Noise smaller than this share of the data has too few digits left to be the noise that was simulated.
inline constexpr double kFinestNoise = 1e-12;

// The responses, one padded row of the matrix for each.
using Responses = Matrix<double>;

CALIBRANT_INLINE bool is_gap(double cell) { return std::isnan(cell); }

template <class M>
concept BatchModel = requires(const M model, Arena arena, SerialTeam team, const double* in, double* out) {
  { model.shape } -> std::convertible_to<ModelShape>;
  { model.statistics_size() } -> std::same_as<int>;
  { model.density_statistics_size() } -> std::same_as<int>;  // the leading ones, which `log_density` reads
  typename M::template Work<float>;
  typename M::Setup;
  { model.log_density(team, in, in, out, arena) } -> std::same_as<Density<double>>;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
