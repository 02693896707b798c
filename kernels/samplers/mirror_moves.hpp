// Metropolis moves to a mirror image of the position, between modes that no trajectory can join. An accepted
// move reflects the metric too, so it suits the new mode as it suited the old.
#pragma once

#include <cstdint>

#include "kernels/core/random.hpp"
#include "kernels/samplers/metric.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Warm-up tries one mirror per iteration. Afterwards every iteration tries each that ever came close to being
// accepted, which for most posteriors is none.
template <class Team>
class MirrorMoves {
 public:
  CALIBRANT_HD void plan_trial(const Target& target, int iteration) {
    const int count = smaller(target.mirrors.count(), +kMostMirrors);
    waiting_ = count == 0 ? 0 : bit(iteration % count) & ~hopeless_;
    learning_ = true;
  }

  // After the metric has changed: the chain may have moved far since a mirror was given up.
  CALIBRANT_HD void reconsider() { hopeless_ = 0; }

  CALIBRANT_HD void plan_promising() {
    waiting_ = promising_;
    learning_ = false;
  }

  // Emits the next planned proposal, if there is one.
  CALIBRANT_HD bool propose(const Team& team, const Metric<Team>& metric, const ChainPoint& point) {
    if (waiting_ == 0) return false;
    for (mirror_ = 0; (waiting_ & bit(mirror_)) == 0;) ++mirror_;
    waiting_ &= ~bit(mirror_);
    metric.emit(team, point.position);
    double* position = metric.target().position;
    const Span<int> coordinates = metric.target().mirrors[mirror_];
    for_each(team, coordinates.count(), [&](int index) { position[coordinates[index]] *= -1; });
    return true;
  }

  CALIBRANT_HD void decide(const Team& team, const Metric<Team>& metric, Density<double> density,
                           ChainPoint& point, Random& random) {
    const double log_ratio = density.log_density + density.log_support - point.density.log_density;
    if (learning_ && log_ratio > kPromisingLogRatio) promising_ |= bit(mirror_);
    if (log_ratio < kHopelessLogRatio) hopeless_ |= bit(mirror_);
    if (!(log(random.uniform()) < log_ratio)) return;
    metric.reflect(team, metric.target().mirrors[mirror_]);
    metric.read_gradient(team, point.gradient);
    point.density = density;
  }

 private:
  static constexpr int kMostMirrors = 64;
  static constexpr double kPromisingLogRatio = -10;
  static constexpr double kHopelessLogRatio = -150;

  CALIBRANT_INLINE static std::uint64_t bit(int mirror) {
    return std::uint64_t{1} << static_cast<unsigned>(mirror);
  }

  std::uint64_t promising_ = 0;
  std::uint64_t hopeless_ = 0;
  std::uint64_t waiting_ = 0;
  int mirror_ = 0;
  bool learning_ = false;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
