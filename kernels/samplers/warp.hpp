// Bends whitened coordinates, each on its own, so that a skewed posterior looks normal to the sampler. A
// variance near zero, or the threshold of an empty category, has a wall on one side and a long tail on the
// other: unbent, the wall sets the step size and the tail the mixing.
//
// With v = shift + scale * bent, the straight coordinate is v + lean * sqrt(v^2 + knee^2), a hyperbola.
#pragma once

#include "kernels/core/matrix.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

inline constexpr double kWarpKnee = 1.6;

// A point of the hyperbola.
template <class Real>
struct Bend {
  Real slope;
  Real log_slope;  // the derivative of the slope's logarithm

  CALIBRANT_INLINE Bend(Real lean, Real v, Real radius) {
    const Real rise = radius + lean * v;
    const Real reciprocal = 1.0 / (radius * radius * rise);
    slope = radius * rise * rise * reciprocal;
    log_slope = square(kWarpKnee) * lean * reciprocal;
  }
};

template <class Real>
CALIBRANT_INLINE Real radius_at(Real v) {
  return sqrt(v * v + square(kWarpKnee));
}

// The v at which the hyperbola is `straight`.
template <class Real>
CALIBRANT_INLINE Real unbend(double lean, Real straight) {
  const double flatness = 1 - square(lean);
  return (straight - lean * sqrt(straight * straight + flatness * square(kWarpKnee))) * (1 / flatness);
}

template <class Team>
class Warp {
 public:
  CALIBRANT_HD Warp(Arena& arena, int dense)
      : dense_(dense), rows_(take_matrix<double>(arena, kRows, dense)) {}

  // Makes it the identity.
  CALIBRANT_HD void reset(const Team& team) const {
    clear(team, rows_, kRows);
    for_each(team, rows_.stride, [&](int i) { rows_[kScale][i] = 1; });
  }

  [[nodiscard]] CALIBRANT_INLINE const double* straight() const { return rows_[kStraight]; }

  // Sets `straight()`, and remembers what the two functions after it need.
  CALIBRANT_INLINE void apply(const Team& team, const double* bent) const {
    for_strips(team, dense_, [&](auto strip) {
      const Wide lean = strip.load(rows_[kLean]);
      const Wide scale = strip.load(rows_[kScale]);
      const Wide v = strip.load(rows_[kShift]) + scale * strip.load(bent);
      const Wide radius = radius_at(v);
      strip.store(rows_[kStraight], strip.load(rows_[kOffset]) + v + lean * radius);
      const Bend<Wide> bend(lean, v, radius);
      strip.store(rows_[kSlope], scale * bend.slope);
      strip.store(rows_[kLogSlope], scale * bend.log_slope);
    });
  }

  // A strip of the gradient in the bent coordinates, with the Jacobian's share.
  template <class Strip>
  [[nodiscard]] CALIBRANT_INLINE Strip::Value pull_back(Strip strip, Strip::Value gradient) const {
    return gradient * strip.load(rows_[kSlope]) + strip.load(rows_[kLogSlope]);
  }

  [[nodiscard]] CALIBRANT_INLINE double log_jacobian(const Team& team) const {
    constexpr int kFactorsInRange = 100;
    LogOfProduct<Wide, kFactorsInRange> product;
    for_strips(team, dense_, [&](auto strip) { product.multiply(strip.load(rows_[kSlope])); });
    return team.total(product.logarithm());
  }

  // Bends coordinate i as far as brings these draws and their gradients closest to a standard normal, in
  // Fisher divergence. Returns where the straight coordinate's zero then lies. By the calling member alone.
  [[nodiscard]] CALIBRANT_OUTLINE double fit(int i, const double* draws, const double* gradients,
                                             int count) const {
    const Sample sample{draws, gradients, count, series(0, count, [&](int k) { return draws[k]; }) / count};
    Candidate best = sample.judge(0);
    double step = kFirstLean;
    for (int round = 0; round < kRounds; ++round, step /= 2) {
      const double around = best.lean;
      for (int side = -1; side <= 1; side += 2) {
        const Candidate other = sample.judge(around + side * step);
        if (other.divergence < best.divergence - kLeastGain) best = other;
      }
    }
    if (!isfinite(best.divergence)) return 0;
    rows_[kLean][i] = best.lean;
    rows_[kScale][i] = best.scale;
    rows_[kShift][i] = best.shift;
    rows_[kOffset][i] = best.offset;
    return (unbend(best.lean, -best.offset) - best.shift) / best.scale;
  }

  // From a gradient in the straight coordinates at the point last applied.
  CALIBRANT_HD void pull_back(const Team& team, double* gradient) const {
    for_strips(team, dense_,
               [&](auto strip) { strip.store(gradient, pull_back(strip, strip.load(gradient))); });
  }

 private:
  using Wide = WideOf<Team>;

  enum Row : std::uint8_t { kLean, kScale, kShift, kOffset, kStraight, kSlope, kLogSlope, kRows };

  // The search halves its step, so a lean stays under twice the first.
  static constexpr double kFirstLean = 0.46;
  static constexpr int kRounds = 4;
  static constexpr double kLeastGain = 1e-4;
  static constexpr double kPriorDraws = 2;

  struct Candidate {
    double lean;
    double offset;
    double shift;
    double scale;
    double divergence;
  };

  struct Sample {
    const double* draws;
    const double* gradients;
    int count;
    double mean;

    // With the knee at the mean, and the best shift and scale for this lean.
    [[nodiscard]] CALIBRANT_OUTLINE Candidate judge(double lean) const {
      const typename Team::Solo solo;
      const double offset = mean - lean * kWarpKnee;
      Wide places(0.0);
      Wide pulls(0.0);
      Wide squares(0.0);
      Wide squared_pulls(0.0);
      Wide products(0.0);
      for_strips(solo, count, [&](auto strip) {
        const Wide v = strip.within(count, unbend(lean, strip.load(draws) - offset), Wide(0.0));
        const Bend<Wide> bend(Wide(lean), v, radius_at(v));
        const Wide pull = strip.within(count, strip.load(gradients) * bend.slope + bend.log_slope, Wide(0.0));
        places += v;
        pulls += pull;
        squares += v * v;
        squared_pulls += pull * pull;
        products += v * pull;
      });
      const double place = solo.total(places) / count;
      const double pull = solo.total(pulls) / count;
      const double spread = larger(solo.total(squares) / count - square(place), 0.0);
      const double pull_spread = larger(solo.total(squared_pulls) / count - square(pull), 0.0);
      // A chain that hardly moved keeps the scale that it had.
      const double prior = kPriorDraws / count;
      return {lean, offset, place, sqrt(sqrt((spread + prior) / (pull_spread + prior))),
              sqrt(spread * pull_spread) + solo.total(products) / count - place * pull};
    }
  };

  int dense_;
  Matrix<double> rows_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
