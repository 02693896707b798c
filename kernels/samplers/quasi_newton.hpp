// Limited-memory BFGS (Nocedal 1980): turns a gradient into a step uphill, by the curvature seen along the
// last few steps.
#pragma once

#include <array>

#include "kernels/core/matrix.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class QuasiNewton {
 public:
  CALIBRANT_HD QuasiNewton(Arena& arena, int dimension)
      : dimension_(dimension),
        steps_(take_matrix<double>(arena, kMemory, dimension)),
        changes_(take_matrix<double>(arena, kMemory, dimension)) {}

  // Goes back to a curvature of one in every direction.
  CALIBRANT_HD void forget() {
    count_ = 0;
    scale_ = 1;
  }

  CALIBRANT_OUTLINE void observe(const Team& team, const double* step, const double* gradient_before,
                                 const double* gradient_after) {
    const auto change = [&](auto strip) { return strip.load(gradient_before) - strip.load(gradient_after); };
    const double bend =
        sum_strips(team, dimension_, [&](auto strip) { return strip.load(step) * change(strip); });
    // Where the density curves upwards there is nothing to learn but that longer steps are in order.
    if (!(bend > 0)) {
      scale_ *= 3;
      return;
    }
    const int slot = count_++ % kMemory;
    copy_padded(team, step, steps_[slot], dimension_);
    for_strips(team, dimension_, [&](auto strip) { strip.store(changes_[slot], change(strip)); });
    reciprocals_[slot] = 1 / bend;
    scale_ = bend / dot(team, changes_[slot], changes_[slot], dimension_);
  }

  CALIBRANT_OUTLINE void find_step(const Team& team, const double* gradient, double* step) const {
    const auto add = [&](double factor, const double* vector) {
      for_strips(team, dimension_,
                 [&](auto strip) { strip.store(step, strip.load(step) + factor * strip.load(vector)); });
    };
    const int oldest = larger(count_ - kMemory, 0);
    std::array<double, kMemory> shares{};
    copy_padded(team, gradient, step, dimension_);
    for (int pair = count_ - 1; pair >= oldest; --pair) {
      const int slot = pair % kMemory;
      shares[slot] = reciprocals_[slot] * dot(team, steps_[slot], step, dimension_);
      add(-shares[slot], changes_[slot]);
    }
    for_strips(team, dimension_, [&](auto strip) { strip.store(step, scale_ * strip.load(step)); });
    for (int pair = oldest; pair < count_; ++pair) {
      const int slot = pair % kMemory;
      add(shares[slot] - reciprocals_[slot] * dot(team, changes_[slot], step, dimension_), steps_[slot]);
    }
  }

 private:
  static constexpr int kMemory = 6;

  int dimension_;
  Matrix<double> steps_;
  Matrix<double> changes_;                     // how the gradient fell along each
  std::array<double, kMemory> reciprocals_{};  // of their products
  double scale_ = 1;
  int count_ = 0;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
