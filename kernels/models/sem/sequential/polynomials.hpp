// Polynomials in t1 and t2, and the integral of one's exponential.
//
// A *form* has the terms 1, t1, t2, t1^2 and t1 t2. A *polynomial* has those of a product of two forms: t1^0
// to t1^4, then t2 times t1^0 to t1^3, then t2^2 times t1^0 to t1^2.
#pragma once

#include <array>

#include "kernels/core/matrix.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

inline constexpr int kFormTerms = 5;
inline constexpr int kPolynomialTerms = 12;

template <class Real>
using Form = std::array<Real, kFormTerms>;
template <class Real>
using Polynomial = std::array<Real, kPolynomialTerms>;

template <std::size_t Terms, class Real>
CALIBRANT_INLINE std::array<Real, Terms> zero_terms() {
  std::array<Real, Terms> terms;
  for (Real& term : terms) term = Real(0.0);
  return terms;
}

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

// The exponential of a polynomial at one t1, as a normal curve in t2.
template <class Real>
struct Slice {
  Real log_peak;
  Real mean;
  Real variance;

  CALIBRANT_INLINE Slice(const Polynomial<Real>& of, double t) {
    const Real tilt = of[5] + t * (of[6] + t * (of[7] + t * of[8]));
    variance = -0.5 / (of[9] + t * (of[10] + t * of[11]));
    mean = tilt * variance;
    log_peak = of[0] + t * (of[1] + t * (of[2] + t * (of[3] + t * of[4]))) + 0.5 * tilt * mean;
  }
};

// The nodes in t1 that matter to any lane whose `scale` is not zero.
template <class Real>
struct Nodes {
  static constexpr double kLeastReach = 4.5;
  static constexpr double kMostReach = 40;
  static constexpr double kNegligible = 15;  // as a fall in the logarithm
  static constexpr double kSafety = 0.8;     // because the bend changes from node to node

  double spacing;
  Real peak;
  std::array<int, 2> ends{};  // below zero and above
  bool too_coarse = false;

  // At a bend of b between nodes, the trapezoid rule's relative error is about exp(-2 pi^2 / b).
  CALIBRANT_INLINE Nodes(const Polynomial<Real>& of, double apart, Real scale)
      : spacing(apart), peak(Slice<Real>(of, 0).log_peak) {
    const Real middle = peak;
    for (std::size_t side = 0; side < 2 && spacing > 0; ++side) {
      const double step = side == 0 ? -spacing : spacing;
      Real before = Slice<Real>(of, -step).log_peak;
      Real height = middle;
      for (int node = 0; node * spacing < kMostReach; ++node) {
        const Real after = Slice<Real>(of, (node + 1) * step).log_peak;
        peak = select(after > peak, after, peak);
        const Real room = scale * (height - peak + kNegligible);
        const auto matters = room > Real(0.0);
        too_coarse |= any(select(matters, room * (2.0 * height - before - after), Real(0.0)) >
                          Real(kSafety * 2 * kPi * kPi));
        if (any(matters)) {
          ends[side] = node;
        } else if (node * spacing > kLeastReach && !any(scale * (after - height) > Real(0.0))) {
          break;
        }
        before = height;
        height = after;
      }
    }
  }
};

// Returns the logarithm of the integral of exp(polynomial) / (2 pi), and replaces each term by `scale`, which
// is 0 or 1, times its expectation. The spacing is narrowed where it must be. With none, t1 is an idle
// standard normal.
template <class Real>
CALIBRANT_INLINE Real integrate_exponential(Polynomial<Real>& terms, double spacing, Real scale) {
  constexpr double kFinestSpacing = 0.01;
  Real peak;
  std::array<int, 2> ends{};
  for (;; spacing *= 0.75) {
    const Nodes<Real> nodes(terms, spacing, scale);
    peak = nodes.peak;
    ends = nodes.ends;
    if (!nodes.too_coarse || spacing < kFinestSpacing) break;
  }
  Polynomial<Real> sums = zero_terms<kPolynomialTerms, Real>();
  for (int node = -ends[0]; node <= ends[1]; ++node) {
    const double t = node * spacing;
    const Slice<Real> slice(terms, t);
    const Real weight = exp(slice.log_peak - peak) * sqrt(slice.variance);
    const Real first = weight * slice.mean;
    const Real second = first * slice.mean + weight * slice.variance;
    double power = 1;
    for (std::size_t degree = 0; degree < 5; ++degree, power *= t) {
      sums[degree] += weight * power;
      if (degree < 4) sums[5 + degree] += first * power;
      if (degree < 3) sums[9 + degree] += second * power;
    }
  }
  // A padding row may have had no node that mattered.
  const Real total = select(scale > Real(0.0), sums[0], Real(1.0));
  const Real share = scale / total;
  for (std::size_t term = 0; term < kPolynomialTerms; ++term) terms[term] = sums[term] * share;
  return peak + log(spacing > 0 ? total * (spacing / sqrt(2 * kPi)) : total);
}

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
