// The integrator that every trajectory shares, and what a transition reports.
#pragma once

#include "kernels/core/real.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Transition {
  double step_size = 0;
  double accept_stat = 0;
  double energy = 0;
  int depth = 0;
  int leapfrogs = 0;
  bool divergent = false;
};

// A rise in energy that ends a trajectory as divergent.
inline constexpr double kDivergence = 1000;

template <class T>
CALIBRANT_INLINE void exchange(T& first, T& second) {
  const T held = first;
  first = second;
  second = held;
}

// A kick, a drift and a kick, whose lengths make the step exact on a normal posterior of unit scale, wherever
// its centre: a rotation by `angle` is these three shears. Energy errors then come only from what the metric
// misses, so they do not grow with the number of coordinates that it fits.
struct Leapfrog {
  double kick = 0;
  double drift = 0;

  Leapfrog() = default;
  CALIBRANT_INLINE explicit Leapfrog(double angle)
      : kick(std::tan(angle / 2)), drift(2 * kick / (1 + square(kick))) {}
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
