// Tunes the step size to a mean acceptance by stochastic approximation.
#pragma once

#include "kernels/core/real.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class StepSize {
 public:
  [[nodiscard]] CALIBRANT_INLINE double value() const { return value_; }

  // Begins on the large side, because it falls faster than it rises. `largest` is a limit.
  CALIBRANT_HD void begin(double target_accept, double largest) {
    log_largest_ = log(largest);
    target_ = target_accept;
    log_value_ = smaller(log(2 * sqrt(1 - target_accept)), log_largest_);
    value_ = exp(log_value_);
    restart();
  }

  // After the metric has changed.
  CALIBRANT_HD void restart(double growth = 1) {
    log_value_ = smaller(log_value_ + log(growth), log_largest_);
    value_ = exp(log_value_);
    updates_ = 0;
    log_sum_ = 0;
  }

  CALIBRANT_HD void update(double accept_stat) {
    ++updates_;
    // Near a high target the acceptance responds less to the step size, so the gain is larger.
    const double gain = 0.6 / sqrt((1 - target_) * (updates_ + 4));
    log_value_ = smaller(log_value_ + larger(gain * (accept_stat - target_), -1.0), log_largest_);
    log_sum_ += log_value_;
    value_ = exp(log_value_);
  }

  // Settles on the mean since the last restart.
  CALIBRANT_HD void settle() {
    if (updates_ > 0) value_ = exp(log_sum_ / updates_);
  }

 private:
  double target_ = 0;
  double value_ = 0;
  double log_value_ = 0;
  double log_largest_ = 0;
  double log_sum_ = 0;
  int updates_ = 0;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
