// One transition of the multinomial no-U-turn sampler (Hoffman and Gelman 2014; Betancourt 2017), as a state
// machine that takes one gradient per call, so that chains with trees of any length share every gradient
// evaluation. It works in whitened coordinates, where momentum is velocity.
#pragma once

#include <bit>

#include "kernels/core/random.hpp"
#include "kernels/samplers/leapfrog.hpp"
#include "kernels/samplers/metric.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

template <class Team>
class Nuts {
 public:
  CALIBRANT_HD Nuts(Arena& arena, int dimension, int max_depth)
      : dimension_(dimension),
        max_depth_(max_depth),
        candidate_(arena, dimension),
        vectors_(take_matrix<double>(arena, kFixedVectors + kPerCheckpoint * max_depth, dimension)) {}

  [[nodiscard]] CALIBRANT_INLINE const Transition& transition() const { return transition_; }

  // The most gradients that a transition can take.
  [[nodiscard]] CALIBRANT_INLINE double longest() const {
    return (1U << static_cast<unsigned>(max_depth_)) - 1;
  }

  // Emits the first position.
  CALIBRANT_HD void begin(const Team& team, const Metric<Team>& metric, const ChainPoint& point,
                          double step_size, Random& random) {
    step_ = Leapfrog(step_size);
    double* momentum = momentum_sum();
    random.fill_normal(team, momentum, dimension_);
    const Edge back = edge(false);
    const Edge front = edge(true);
    for_strips(team, dimension_, [&](auto strip) {
      for (const Edge& end : {back, front}) {
        strip.store(end.position, strip.load(point.position));
        strip.store(end.gradient, strip.load(point.gradient));
        strip.store(end.momentum, strip.load(momentum));
      }
    });
    start_energy_ = 0.5 * dot(team, momentum, momentum, dimension_) - point.density.log_density;
    transition_ = {step_size, 0, start_energy_, 0, 0, false};
    start_support_ = point.density.log_support;
    tree_weight_ = 1;
    begin_subtree(random);
    drift(team, metric);
  }

  // Takes the density at the position last emitted. Returns true once `point` is the next draw, and
  // otherwise emits another position.
  CALIBRANT_HD bool advance(const Team& team, const Metric<Team>& metric, Density<double> density,
                            ChainPoint& point, Random& random) {
    const double energy = kick(team, metric) - density.log_density;
    ++transition_.leapfrogs;
    if (!(abs(energy) < kInfinity && energy - start_energy_ < kDivergence)) {
      transition_.divergent = true;
      return finish();
    }
    weigh_leaf(team, density, energy, random);
    if (subtree_turned(team)) return finish();
    if (++leaf_ == 1U << static_cast<unsigned>(transition_.depth)) {
      // Favouring the new half moves the chain further.
      if (subtree_weight_ >= tree_weight_ || random.uniform() * tree_weight_ < subtree_weight_) {
        exchange(point, candidate_);
        transition_.energy = candidate_energy_;
      }
      tree_weight_ += subtree_weight_;
      if (++transition_.depth == max_depth_ || tree_turned(team)) return finish();
      begin_subtree(random);
    }
    drift(team, metric);
    return false;
  }

 private:
  using Wide = WideOf<Team>;

  struct Edge {
    double* position;
    double* gradient;
    double* momentum;
  };

  // Kept for each leaf that opens a subtree which is still growing.
  struct Checkpoint {
    double* momentum;
    double* momentum_before;  // of the leaf before it
    double* sum_before;       // of all momenta before it
  };

  static constexpr int kFixedVectors = 8;
  static constexpr int kPerCheckpoint = 3;
  static constexpr double kLargestLogWeight = 600;

  [[nodiscard]] CALIBRANT_INLINE Edge edge(bool forwards) const {
    const int first = forwards ? 3 : 0;
    return {vectors_[first], vectors_[first + 1], vectors_[first + 2]};
  }
  [[nodiscard]] CALIBRANT_INLINE double* momentum_sum() const { return vectors_[6]; }
  [[nodiscard]] CALIBRANT_INLINE const double* zeros() const { return vectors_[7]; }
  [[nodiscard]] CALIBRANT_INLINE Checkpoint checkpoint(int slot) const {
    const int first = kFixedVectors + kPerCheckpoint * slot;
    return {vectors_[first], vectors_[first + 1], vectors_[first + 2]};
  }
  // An even leaf opens subtrees, and no leaf inside them has as few bits set, so they can share slots by
  // that.
  [[nodiscard]] CALIBRANT_INLINE int slot_of_leaf() const {
#ifdef __CUDA_ARCH__
    return __popc(leaf_);
#else
    return std::popcount(leaf_);
#endif
  }
  [[nodiscard]] CALIBRANT_INLINE double directed(double length) const { return forwards_ ? length : -length; }

  CALIBRANT_INLINE void begin_subtree(Random& random) {
    forwards_ = random.uniform() < 0.5;
    leaf_ = 0;
    subtree_weight_ = 0;
  }

  CALIBRANT_INLINE bool finish() {
    transition_.accept_stat /= transition_.leapfrogs;
    return true;
  }

  // The part of a leapfrog step before its gradient.
  CALIBRANT_HD void drift(const Team& team, const Metric<Team>& metric) const {
    const Edge end = edge(forwards_);
    const Checkpoint opened = checkpoint(slot_of_leaf());
    const double* total = momentum_sum();
    const bool opens = leaf_ % 2 == 0;
    const double push = directed(step_.kick);
    const double move = directed(step_.drift);
    for_strips(team, dimension_, [&](auto strip) {
      const Wide before = strip.load(end.momentum);
      if (opens) {
        strip.store(opened.momentum_before, before);
        strip.store(opened.sum_before, strip.load(total));
      }
      const Wide momentum = before + push * strip.load(end.gradient);
      strip.store(end.momentum, momentum);
      strip.store(end.position, strip.load(end.position) + move * momentum);
    });
    metric.emit(team, end.position);
  }

  // The part after it. Returns the kinetic energy.
  [[nodiscard]] CALIBRANT_INLINE double kick(const Team& team, const Metric<Team>& metric) const {
    const Edge end = edge(forwards_);
    const Checkpoint opened = checkpoint(slot_of_leaf());
    double* total = momentum_sum();
    const bool opens = leaf_ % 2 == 0;
    const double push = directed(step_.kick);
    metric.read_gradient(team, end.gradient);
    Wide squares(0.0);
    for_strips(team, dimension_, [&](auto strip) {
      const Wide momentum = strip.load(end.momentum) + push * strip.load(end.gradient);
      strip.store(end.momentum, momentum);
      strip.store(total, strip.load(total) + momentum);
      if (opens) strip.store(opened.momentum, momentum);
      squares += momentum * momentum;
    });
    return 0.5 * team.total(squares);
  }

  // Keeps one leaf of the subtree, chosen in proportion to the weights.
  CALIBRANT_INLINE void weigh_leaf(const Team& team, Density<double> density, double energy, Random& random) {
    const double ratio = exp(smaller(start_energy_ - energy, +kLargestLogWeight));
    transition_.accept_stat += smaller(ratio, 1.0);
    const double step = density.log_support - start_support_;
    const double weight = step == 0        ? ratio
                          : isfinite(step) ? exp(smaller(start_energy_ - energy + step, +kLargestLogWeight))
                                           : 0;
    subtree_weight_ += weight;
    if (leaf_ > 0 && random.uniform() * subtree_weight_ >= weight) return;
    const Edge end = edge(forwards_);
    copy_padded(team, end.position, candidate_.position, dimension_);
    copy_padded(team, end.gradient, candidate_.gradient, dimension_);
    candidate_.density = density;
    candidate_energy_ = energy;
  }

  // Checks every subtree that the newest leaf completes.
  [[nodiscard]] CALIBRANT_INLINE bool subtree_turned(const Team& team) const {
    if (leaf_ % 2 == 0) return false;
    int slot = slot_of_leaf() - 1;
    if (pair_turned(team, checkpoint(slot).momentum)) return true;
    for (unsigned higher = leaf_ >> 1U; higher % 2 == 1; higher >>= 1U) {
      const Checkpoint opening = checkpoint(--slot);
      if (halves_turned(team, opening.momentum, opening.sum_before, checkpoint(slot + 1))) return true;
    }
    return false;
  }

  [[nodiscard]] CALIBRANT_INLINE bool tree_turned(const Team& team) const {
    const double* first = edge(!forwards_).momentum;
    return transition_.depth == 1 ? pair_turned(team, first)
                                  : halves_turned(team, first, zeros(), checkpoint(0));
  }

  [[nodiscard]] CALIBRANT_HD bool pair_turned(const Team& team, const double* first_momentum) const {
    const double* last_momentum = edge(forwards_).momentum;
    Wide at_first(0.0);
    Wide at_last(0.0);
    for_strips(team, dimension_, [&](auto strip) {
      const Wide span = strip.load(first_momentum) + strip.load(last_momentum);
      at_first += span * strip.load(first_momentum);
      at_last += span * strip.load(last_momentum);
    });
    return smaller(team.total(at_first), team.total(at_last)) <= 0;
  }

  // Checks the whole span, and each half with the nearest leaf of the other: a nearly normal posterior can
  // turn full circle unseen between two checks of the whole.
  [[nodiscard]] CALIBRANT_HD bool halves_turned(const Team& team, const double* first_momentum,
                                                const double* sum_before, const Checkpoint& middle) const {
    const double* last_momentum = edge(forwards_).momentum;
    const double* total = momentum_sum();
    std::array<Wide, 6> products;
    for (Wide& product : products) product = Wide(0.0);
    for_strips(team, dimension_, [&](auto strip) {
      const Wide first = strip.load(first_momentum);
      const Wide last = strip.load(last_momentum);
      const Wide left_end = strip.load(middle.momentum_before);
      const Wide right_start = strip.load(middle.momentum);
      const Wide left = strip.load(middle.sum_before) - strip.load(sum_before);
      const Wide right = strip.load(total) - strip.load(middle.sum_before);
      products[0] += (left + right) * first;
      products[1] += (left + right) * last;
      products[2] += (left + right_start) * first;
      products[3] += (left + right_start) * right_start;
      products[4] += (left_end + right) * left_end;
      products[5] += (left_end + right) * last;
    });
    double least = kInfinity;
    for (const Wide& product : products) least = smaller(team.total(product), least);
    return least <= 0;
  }

  int dimension_;
  int max_depth_;
  ChainPoint candidate_;
  Matrix<double> vectors_;
  Transition transition_;
  Leapfrog step_;
  double start_energy_ = 0;
  double start_support_ = 0;
  double candidate_energy_ = 0;
  double tree_weight_ = 0;
  double subtree_weight_ = 0;
  unsigned leaf_ = 0;
  bool forwards_ = true;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
