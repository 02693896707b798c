// One transition that runs for a set time and wastes no gradient: it draws a ceiling on the energy, and stops
// at the n-th step that is under it (the sequential proposals of Park and Atchade 2020). From there the n-th
// such step backwards is the start, so the move is reversible. Like NUTS, it takes one gradient per call.
#pragma once

#include "kernels/core/random.hpp"
#include "kernels/samplers/leapfrog.hpp"
#include "kernels/samplers/metric.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class Sprint {
 public:
  CALIBRANT_HD Sprint(Arena& arena, int dimension)
      : end_(arena, dimension),
        momentum_(arena.take_padded<double>(dimension)),
        carried_(arena.take_padded<double>(dimension)) {}

  [[nodiscard]] CALIBRANT_INLINE const Transition& transition() const { return transition_; }

  // The most gradients that a transition can take.
  CALIBRANT_INLINE static double longest(double step_size) {
    return (kMissesPerStep + 1) * (kTime * (1 + kJitter) / step_size + 1) + 1;
  }

  // Before a chain's first transition.
  CALIBRANT_HD void restart(const Team& team, int dimension, Random& random) const {
    random.fill_normal(team, carried_, dimension);
  }

  // Emits the first position. The time is cut into equal steps of at most `step_size`.
  CALIBRANT_HD void begin(const Team& team, const Metric<Team>& metric, const ChainPoint& point,
                          double step_size, Random& random) {
    const double time = kTime * (1 + kJitter * (2 * random.uniform() - 1));
    steps_ = static_cast<int>(time / step_size) + 1;
    step_ = Leapfrog(time / steps_);
    hits_ = 0;
    start_energy_ = refresh(team, metric.dimension(), random) - point.density.log_density;
    ceiling_ = start_energy_ - point.density.log_support - log(random.uniform());
    transition_ = {step_size, 0, start_energy_, 0, 0, false};
    drift(team, metric, point);
  }

  // Takes the density at the position last emitted. Returns true once `point` is the next draw, and
  // otherwise emits another position.
  CALIBRANT_HD bool advance(const Team& team, const Metric<Team>& metric, Density<double> density,
                            ChainPoint& point) {
    const double energy = kick(team, metric) - density.log_density;
    ++transition_.leapfrogs;
    if (!(abs(energy) < kInfinity && energy - ceiling_ < kDivergence)) {
      transition_.divergent = true;
      return true;
    }
    if (transition_.leapfrogs <= steps_) {
      transition_.accept_stat += (energy < start_energy_ ? 1 : exp(start_energy_ - energy)) / steps_;
    }
    if (energy - density.log_support < ceiling_ && ++hits_ == steps_) {
      end_.density = density;
      transition_.energy = energy;
      exchange(point, end_);
      exchange(carried_, momentum_);
      return true;
    }
    if (transition_.leapfrogs - hits_ > kMissesPerStep * steps_ + 1) return true;
    drift(team, metric, end_);
    return false;
  }

 private:
  using Wide = WideOf<Team>;

  // A quarter turn gives a normal posterior independent draws. A little more helps the directions that are
  // wider than the metric says, at a small cost to the mixing of squares.
  static constexpr double kTime = 1.95;
  static constexpr double kJitter = 0.2;
  // Keeping some momentum carries the chain on along those directions too, at no cost in gradients.
  static constexpr double kPersistence = 0.35;
  static constexpr int kMissesPerStep = 2;

  // Returns the kinetic energy. A transition that stays put must reverse the momentum it carries on.
  CALIBRANT_INLINE double refresh(const Team& team, int dimension, Random& random) const {
    random.fill_normal(team, momentum_, dimension);
    const double fresh = sqrt(1 - square(kPersistence));
    Wide squares(0.0);
    for_strips(team, dimension, [&](auto strip) {
      const Wide momentum = +kPersistence * strip.load(carried_) + fresh * strip.load(momentum_);
      strip.store(momentum_, momentum);
      strip.store(carried_, -momentum);
      squares += momentum * momentum;
    });
    return 0.5 * team.total(squares);
  }

  // The part of a step before its gradient.
  CALIBRANT_INLINE void drift(const Team& team, const Metric<Team>& metric, const ChainPoint& from) const {
    const Leapfrog step = step_;
    for_strips(team, metric.dimension(), [&](auto strip) {
      const Wide momentum = strip.load(momentum_) + step.kick * strip.load(from.gradient);
      strip.store(momentum_, momentum);
      strip.store(end_.position, strip.load(from.position) + step.drift * momentum);
    });
    metric.emit(team, end_.position);
  }

  // The part after it. Returns the kinetic energy.
  [[nodiscard]] CALIBRANT_INLINE double kick(const Team& team, const Metric<Team>& metric) const {
    metric.read_gradient(team, end_.gradient);
    const double push = step_.kick;
    Wide squares(0.0);
    for_strips(team, metric.dimension(), [&](auto strip) {
      const Wide momentum = strip.load(momentum_) + push * strip.load(end_.gradient);
      strip.store(momentum_, momentum);
      squares += momentum * momentum;
    });
    return 0.5 * team.total(squares);
  }

  ChainPoint end_;
  double* momentum_;
  double* carried_;  // the momentum that the last transition left
  Transition transition_;
  Leapfrog step_;
  double start_energy_ = 0;
  double ceiling_ = 0;
  int steps_ = 0;
  int hits_ = 0;  // steps under the ceiling
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
