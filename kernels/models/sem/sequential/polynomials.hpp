// Polynomials in t1 and t2, and the integral of one's exponential.
//
// A *form* has the terms 1, t1, t2, t1^2 and t1 t2. A *polynomial* has those of a product of two forms: t1^0
// to t1^4, then t2 times t1^0 to t1^3, then t2^2 times t1^0 to t1^2.
#pragma once

#include <array>
#include <utility>

#include "kernels/core/products.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

inline constexpr int kLinearTerms = 3;  // the first of a form's
inline constexpr int kFormTerms = 5;
inline constexpr int kPolynomialTerms = 12;

template <class Real>
using Form = std::array<Real, kFormTerms>;
template <class Real>
using Polynomial = std::array<Real, kPolynomialTerms>;

template <std::size_t Terms, class Strip>
CALIBRANT_INLINE std::array<typename Strip::Value, Terms> load_terms(Strip rows, Matrix<double> from) {
  std::array<typename Strip::Value, Terms> terms;
  for (std::size_t term = 0; term < Terms; ++term) terms[term] = rows.load(from[static_cast<int>(term)]);
  return terms;
}

template <std::size_t Terms, class Strip>
CALIBRANT_INLINE void store_terms(Strip rows, const std::array<typename Strip::Value, Terms>& terms,
                                  Matrix<double> to) {
  for (std::size_t term = 0; term < Terms; ++term) rows.store(to[static_cast<int>(term)], terms[term]);
}

// Where the product of two terms of a form is in a polynomial.
CALIBRANT_INLINE constexpr std::size_t place_of_product(std::size_t one, std::size_t other) {
  const auto first_power = [](std::size_t term) { return term == 3 ? 2U : term == 1 || term == 4 ? 1U : 0U; };
  const auto second_power = [](std::size_t term) { return term == 2 || term == 4 ? 1U : 0U; };
  const unsigned second = second_power(one) + second_power(other);
  return (second == 0 ? 0U : second == 1 ? 5U : 9U) + first_power(one) + first_power(other);
}

// Of two forms of the first degree, at most one of which has t2.
template <class Real>
CALIBRANT_INLINE Form<Real> times_linear(const Form<Real>& a, const Form<Real>& b) {
  return {a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[0] * b[2] + a[2] * b[0], a[1] * b[1],
          a[1] * b[2] + a[2] * b[1]};
}

template <class Real>
CALIBRANT_INLINE void add_product(const Form<Real>& a, const Form<Real>& b, Polynomial<Real>& total) {
  for (std::size_t i = 0; i < kFormTerms; ++i) {
    for (std::size_t j = 0; j < kFormTerms; ++j) total[place_of_product(i, j)] += a[i] * b[j];
  }
}

// The expectation of the form times each term, given those of a polynomial's terms.
template <class Real>
CALIBRANT_INLINE Form<Real> expect_times_terms(const Form<Real>& form, const Polynomial<Real>& moments) {
  Form<Real> expected = zero_terms<kFormTerms, Real>();
  for (std::size_t i = 0; i < kFormTerms; ++i) {
    for (std::size_t j = 0; j < kFormTerms; ++j) expected[i] += form[j] * moments[place_of_product(i, j)];
  }
  return expected;
}

template <class Real>
CALIBRANT_INLINE Real higher(Real one, Real other) {
  if constexpr (std::floating_point<Real>) {
    return larger(one, other);
  } else {
    return max(one, other);
  }
}

// exp(x) to within 1e-9 for x <= 0, as the 64th power of a short series, which needs no division.
template <class Real>
CALIBRANT_INLINE Real exp_of_fall(Real x) {
  const Real y = higher(Real(-1.0), x * (1.0 / 64));
  const Real root = 1.0 + y * (1.0 + y * (1.0 / 2 + y * (1.0 / 6 + y * (1.0 / 24 + y * (1.0 / 120)))));
  return square(square(square(square(square(square(root))))));
}

// The exponential of a polynomial at one t1, as a normal curve in t2.
template <class Real>
struct Slice {
  Real t;
  Real log_peak;
  Real mean;
  Real variance;
};

template <class Real>
CALIBRANT_INLINE Slice<Real> slice_at(const Polynomial<Real>& of, Real t) {
  const Real tilt = of[5] + t * (of[6] + t * (of[7] + t * of[8]));
  const Real variance = -0.5 / (of[9] + t * (of[10] + t * of[11]));
  const Real mean = tilt * variance;
  return {t, of[0] + t * (of[1] + t * (of[2] + t * (of[3] + t * of[4]))) + 0.5 * tilt * mean, mean, variance};
}

// The trapezoid rule in t1 for a polynomial's exponential times each term. It takes a fixed number of nodes
// at a time, in short loops, so that the processor can overlap them and foresee the branches.
template <class Real>
class Trapezoid {
 public:
  // `scale` is 1 in the lanes that choose the nodes, and 0 in the others.
  CALIBRANT_INLINE Trapezoid(const Polynomial<Real>& of, Real scale) : of_(of), scale_(scale) {}

  // The sums are of exp(polynomial - peak).
  [[nodiscard]] CALIBRANT_INLINE const Polynomial<Real>& sums() const { return sums_; }
  [[nodiscard]] CALIBRANT_INLINE Real peak() const { return peak_; }

  CALIBRANT_INLINE void take_middle_only() {
    const Slice<Real> middle = slice_at(of_, Real(0.0));
    peak_ = middle.log_peak;
    sums_ = zero_terms<kPolynomialTerms, Real>();
    add(middle, Real(1.0));
  }

  // Takes all the nodes that matter, or returns false if they must be closer.
  [[nodiscard]] CALIBRANT_INLINE bool take_all(double spacing) {
    constexpr int kHalf = kMiddleNodes / 2;
    Stretch<kMiddleNodes> middle;
    peak_ = scan(-kHalf, spacing, middle);
    if (is_too_coarse(middle, spacing)) return false;
    sums_ = zero_terms<kPolynomialTerms, Real>();
    add(middle);
    least_reach_ = kLeastReach;
    std::array<Tail, 2> tails{Tail{-spacing, goes_on(middle[1], middle[0])},
                              Tail{spacing, goes_on(middle[kMiddleNodes], middle.back())}};
    for (std::size_t side = 0; is_open(tails[0]) || is_open(tails[1]); side = 1 - side) {
      if (is_open(tails[side]) && !extend(tails[side])) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t kMiddleNodes = 13;  // enough for most rows
  static constexpr std::size_t kTailNodes = 4;
  static constexpr double kFinestSpacing = 0.01;
  static constexpr double kLeastReach = 4.5;
  static constexpr double kMostReach = 40;
  static constexpr double kNegligible = 15;  // as a fall in the logarithm
  static constexpr double kSafety = 0.8;     // because the bend changes from node to node

  // Consecutive nodes, with a neighbour at each end that is not summed.
  template <std::size_t Nodes>
  using Stretch = std::array<Slice<Real>, Nodes + 2>;

  struct Tail {
    double step;
    bool matters;  // whether its next node does, or is higher than the last
    int next = kMiddleNodes / 2 + 1;
  };

  [[nodiscard]] CALIBRANT_INLINE bool is_open(const Tail& tail) const {
    const double reach = tail.next * abs(tail.step);
    return reach < kMostReach && (tail.matters || reach <= least_reach_);
  }

  // A peak far out may have a twin across a valley, as far out on the other side, where a square has its
  // other root.
  [[nodiscard]] CALIBRANT_INLINE bool extend(Tail& tail) {
    Stretch<kTailNodes> nodes;
    const Real height = scan(tail.next, tail.step, nodes);
    tail.next += int{kTailNodes};
    if (any(scale_ * (height - peak_) > Real(0.0)))
      least_reach_ = sqrt(square(tail.next * tail.step) + 2 * kNegligible);
    raise_peak(height);
    if (is_too_coarse(nodes, abs(tail.step))) return false;
    add(nodes);
    tail.matters = goes_on(nodes[kTailNodes], nodes.back());
    return true;
  }

  // Returns the greatest of the nodes' `log_peak`.
  template <std::size_t Size>
  CALIBRANT_INLINE Real scan(int first, double step, std::array<Slice<Real>, Size>& slices) const {
    Real node(first - 1.0);
    for (Slice<Real>& slice : slices) {
      slice = slice_at(of_, node * step);
      node += 1.0;
    }
    Real highest = slices[1].log_peak;
    for (std::size_t k = 2; k + 1 < Size; ++k) highest = higher(highest, slices[k].log_peak);
    return highest;
  }

  CALIBRANT_INLINE void raise_peak(Real height) {
    if (!any(height > peak_)) return;
    const Real raised = higher(peak_, height);
    const Real shrinkage = exp_of_fall(peak_ - raised);
    for (Real& sum : sums_) sum *= shrinkage;
    peak_ = raised;
  }

  // How far a node is above those that do not matter.
  [[nodiscard]] CALIBRANT_INLINE Real room(const Slice<Real>& slice) const {
    return higher(slice.log_peak - (peak_ - kNegligible), Real(0.0));
  }

  // At a bend of b between nodes, the trapezoid rule's relative error is about exp(-2 pi^2 / b).
  template <std::size_t Size>
  [[nodiscard]] CALIBRANT_INLINE bool is_too_coarse(const std::array<Slice<Real>, Size>& slices,
                                                    double spacing) const {
    Real worst(0.0);
    for (std::size_t k = 1; k + 1 < Size; ++k) {
      const Real bend = 2.0 * slices[k].log_peak - slices[k - 1].log_peak - slices[k + 1].log_peak;
      worst = higher(worst, room(slices[k]) * bend);
    }
    return spacing >= kFinestSpacing && any(scale_ * worst > Real(kSafety * 2 * kPi * kPi));
  }

  [[nodiscard]] CALIBRANT_INLINE bool goes_on(const Slice<Real>& last, const Slice<Real>& next) const {
    return any(scale_ * higher(room(next), next.log_peak - last.log_peak) > Real(0.0));
  }

  template <std::size_t Size>
  CALIBRANT_INLINE void add(const std::array<Slice<Real>, Size>& slices) {
    std::array<Real, Size - 2> heights;
    for (std::size_t k = 0; k + 2 < Size; ++k) heights[k] = exp_of_fall(slices[k + 1].log_peak - peak_);
    for (std::size_t k = 0; k + 2 < Size; ++k) add(slices[k + 1], heights[k]);
  }

  CALIBRANT_INLINE void add(const Slice<Real>& slice, Real height) {
    const Real weight = height * sqrt(slice.variance);
    const Real first = weight * slice.mean;
    const Real second = weight * (slice.mean * slice.mean + slice.variance);
    Real power(1.0);
    for (std::size_t degree = 0; degree < 5; ++degree, power *= slice.t) {
      sums_[degree] += weight * power;
      if (degree < 4) sums_[5 + degree] += first * power;
      if (degree < 3) sums_[9 + degree] += second * power;
    }
  }

  const Polynomial<Real>& of_;
  Real scale_;
  Real peak_{0.0};
  double least_reach_ = kLeastReach;
  Polynomial<Real> sums_ = zero_terms<kPolynomialTerms, Real>();
};

// Returns the logarithm of the integral of exp(polynomial) / (2 pi), and replaces each term by `scale`, which
// is 0 or 1, times its expectation. The spacing is narrowed where it must be. With none, t1 is an idle
// standard normal.
template <class Real>
CALIBRANT_INLINE Real integrate_exponential(Polynomial<Real>& terms, double spacing, Real scale) {
  Trapezoid<Real> rule(terms, scale);
  if (spacing > 0) {
    while (!rule.take_all(spacing)) spacing *= 0.75;
  } else {
    rule.take_middle_only();
  }
  const Real total = rule.sums()[0];
  const Real share = scale / total;
  for (std::size_t term = 0; term < kPolynomialTerms; ++term) terms[term] = rule.sums()[term] * share;
  return rule.peak() + log(spacing > 0 ? total * (spacing / sqrt(2 * kPi)) : total);
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
