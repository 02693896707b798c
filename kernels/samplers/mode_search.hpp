// Finds the mode, and leaves the chain at a draw from the normal approximation there. Each round takes a
// Hessian from differences of gradients and makes it the metric, so that the next is well scaled and the
// Newton step is simply the whitened gradient. Quasi-Newton steps then climb on from there, at one gradient
// each.
#pragma once

#include <cstdint>

#include "kernels/core/random.hpp"
#include "kernels/samplers/metric.hpp"
#include "kernels/samplers/quasi_newton.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class ModeSearch {
 public:
  enum class Status : std::uint8_t { searching, found, no_finite_density };

  // What the search works on, lent by the chain at each step.
  struct Context {
    const Team& team;
    const Metric<Team>& metric;
    const MetricScratch& scratch;
    ChainPoint& point;
    Random& random;
  };

  CALIBRANT_HD ModeSearch(Arena& arena, const Target& target)
      : climber_(arena, target.dimension - target.noise),
        direction_(arena.take_padded<double>(target.dimension)),
        trial_gradient_(arena.take_padded<double>(target.dimension)) {}

  // The log density at the mode that was found.
  [[nodiscard]] CALIBRANT_INLINE double peak() const { return peak_; }

  // Emits the metric's origin.
  CALIBRANT_HD void begin(const Context& at) {
    stage_ = Stage::origin;
    rounds_ = 0;
    peak_ = -kInfinity;
    clear_padded(at.team, at.point.position, at.metric.dimension());
    at.metric.emit(at.team, at.point.position);
  }

  // Takes the density at the position last emitted. While it is searching, it emits another.
  CALIBRANT_OUTLINE Status advance(const Context& at, Density<double> density) {
    const int dimension = at.metric.dimension();
    at.metric.read_gradient(at.team, trial_gradient_);
    const bool finite =
        isfinite(density.log_density + dot(at.team, trial_gradient_, trial_gradient_, dimension));
    if (stage_ != Stage::scatter) clear_noise(at, trial_gradient_);
    if (stage_ == Stage::probe) return record_probe(at, finite);
    const bool allowed = finite && isfinite(density.log_support);
    if (stage_ == Stage::origin && !allowed) return Status::no_finite_density;

    // A draw may fall below the mode by about what a normal posterior's would.
    const double least_gain = stage_ == Stage::scatter ? -dimension - 10.0 : kShareOfSlope * length_ * slope_;
    const double gain = density.log_density - at.point.density.log_density;
    if (stage_ == Stage::origin || (allowed && gain > least_gain)) {
      if (stage_ == Stage::climb)
        climber_.observe(at.team, at.point.position, at.point.gradient, trial_gradient_);
      at.metric.move_origin(at.team, at.point.position);
      copy_padded(at.team, trial_gradient_, at.point.gradient, dimension);
      at.point.density = density;
      if (stage_ == Stage::scatter) return Status::found;
      if (stage_ == Stage::origin) return begin_probes(at);
      const bool blocked = length_ < 1 && gain < kNegligibleGain;
      return blocked || ++climbed_ == at.metric.dense() + kExtraClimbs ? begin_probes(at) : climb(at);
    }
    length_ /= 3;
    if (length_ > kShortestStep) return emit_step(at);
    clear_padded(at.team, at.point.position, dimension);
    return stage_ == Stage::scatter ? Status::found : begin_probes(at);
  }

 private:
  enum class Stage : std::uint8_t { origin, probe, climb, scatter };

  static constexpr int kMostRounds = 30;
  // A round may take as many steps as its Hessian took gradients, and this many more.
  static constexpr int kExtraClimbs = 20;
  static constexpr double kShareOfSlope = 0.01;  // that a step must gain
  static constexpr double kProbeLength = 0.01;
  static constexpr double kShortestStep = 1e-9;
  static constexpr double kNegligibleGain = 0.05;

  CALIBRANT_HD static void clear_noise(const Context& at, double* vector) {
    for_each(at.team, at.metric.target().noise, [&](int i) { vector[at.metric.searched() + i] = 0; });
  }

  CALIBRANT_HD Status begin_climb(const Context& at) {
    climber_.forget();
    climbed_ = 0;
    return climb(at);
  }

  CALIBRANT_HD Status climb(const Context& at) {
    climber_.find_step(at.team, at.point.gradient, direction_);
    slope_ = dot(at.team, at.point.gradient, direction_, at.metric.dimension());
    return slope_ > kNegligibleGain ? begin_steps(at, Stage::climb) : begin_probes(at);
  }

  CALIBRANT_HD Status begin_probes(const Context& at) {
    probe_ = 0;
    return emit_probe(at);
  }

  CALIBRANT_HD Status emit_probe(const Context& at) {
    stage_ = Stage::probe;
    for_each(at.team, at.metric.dimension(),
             [&](int i) { at.point.position[i] = i == probe_ && i < at.metric.dense() ? kProbeLength : 0; });
    at.metric.emit(at.team, at.point.position);
    return Status::searching;
  }

  CALIBRANT_HD Status record_probe(const Context& at, bool finite) {
    const int dense = at.metric.dense();
    for_each(at.team, dense, [&](int i) {
      const double curvature = (at.point.gradient[i] - trial_gradient_[i]) / kProbeLength;
      at.scratch.first[probe_][i] = finite ? curvature : static_cast<double>(i == probe_);
    });
    if (++probe_ < smaller(dense, at.metric.searched())) return emit_probe(at);

    adopt_hessian(at);
    const bool stalled = at.point.density.log_density - peak_ < kNegligibleGain;
    peak_ = at.point.density.log_density;
    const double decrement = dot(at.team, at.point.gradient, at.point.gradient, at.metric.dimension());
    ++rounds_;
    if (stalled || !at.metric.target().has_mode || rounds_ == kMostRounds || (rounds_ > 1 && decrement < 1))
      return scatter(at);
    return begin_climb(at);
  }

  // Away from the mode the Hessian may not be definite. It gets the least damping that makes it so, and as
  // much again, to keep clear of singular.
  CALIBRANT_HD void adopt_hessian(const Context& at) const {
    const int dense = at.metric.dense();
    const MetricScratch& scratch = at.scratch;
    const auto factors_with = [&](double damping) {
      for_each(at.team, dense, [&](int i) {
        for (int j = 0; j <= i; ++j) {
          scratch.second[i][j] = i < at.metric.searched() ? 0.5 * (scratch.first[i][j] + scratch.first[j][i])
                                                          : static_cast<double>(i == j);
        }
        scratch.second[i][i] += damping;
      });
      return factor_backwards(at.team, scratch.second, dense);
    };
    constexpr double kLeastDamping = 1e-3;
    double damping = kLeastDamping;
    while (damping < 1e12 && !factors_with(damping)) damping *= 4;
    if (damping > kLeastDamping && !factors_with(2 * damping)) return;
    at.metric.refine(at.team, scratch.second, at.point.gradient);
  }

  CALIBRANT_HD Status scatter(const Context& at) {
    at.random.fill_normal(at.team, direction_, at.metric.dimension());
    clear_noise(at, direction_);
    return begin_steps(at, Stage::scatter);
  }

  CALIBRANT_HD Status begin_steps(const Context& at, Stage stage) {
    stage_ = stage;
    length_ = 1;
    return emit_step(at);
  }

  [[nodiscard]] CALIBRANT_HD Status emit_step(const Context& at) const {
    for_each(at.team, at.metric.dimension(), [&](int i) { at.point.position[i] = length_ * direction_[i]; });
    at.metric.emit(at.team, at.point.position);
    return Status::searching;
  }

  QuasiNewton<Team> climber_;
  double* direction_;
  double* trial_gradient_;
  double length_ = 1;
  double slope_ = 0;  // along the direction
  double peak_ = 0;
  int rounds_ = 0;
  int climbed_ = 0;  // steps in this round
  int probe_ = 0;
  Stage stage_ = Stage::origin;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
