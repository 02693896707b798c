// Integrates one or two multiplied factors out of each row.
//
// The walk takes the responses as if there were no products, and this corrects each row's weight. Given the
// responses upstream of the products, the factors are normal: let t1 and t2 be their standardised deviations.
// The correction's exponent is a polynomial in those, and only quadratic in t2, so t2 is integrated in closed
// form and t1 by the trapezoid rule. A gradient is an expectation over the same nodes.
#pragma once

#include "kernels/models/sem/sequential/polynomials.hpp"
#include "kernels/models/sem/sequential/walk.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

// Its *quantities* are the two factors' standardised residuals in the walk's order, then the products. The
// root gains a row for each product: its effects on the standardised residuals.
class Moderation {
 public:
  CALIBRANT_INLINE Moderation(Arena& arena, const SemDescription& model)
      : paths_(model.paths),
        visible_(paths_.visible.count()),
        count_(paths_.walked < visible_ ? 2 + paths_.products.count() : 0),
        gram_(take_matrix<double>(arena, count_, count_)),
        sums_(take_matrix<double>(arena, count_, count_)),
        forms_(take_matrix<double>(arena, kFormTerms * count_, kRowsInRun)),
        expected_(take_matrix<double>(arena, kFormTerms * count_, kRowsInRun)),
        polynomials_(take_matrix<double>(arena, count_ > 0 ? kPolynomialTerms + 2 : 0, kRowsInRun)) {}

  [[nodiscard]] CALIBRANT_INLINE bool is_needed() const { return count_ > 0; }

  template <class Team>
  CALIBRANT_OUTLINE void begin_group(const Team& team, const SequentialMoments& at) {
    for_each(team, paths_.products.count(), [&](int product) {
      double* effects = at.root[visible_ + product];
      for (int v = 0; v < visible_; ++v) {
        effects[v] =
            (at.means[1 + paths_.covariates + product][v] - inner(at.root[v], effects, v)) / at.root[v][v];
      }
    });
    for_each(team, count_, [&](int i) {
      for (int j = 0; j <= i; ++j) {
        sums_[i][j] = sums_[j][i] = 0;
        const double* effects = at.root[visible_ + larger(i, 2) - 2];
        gram_[i][j] = gram_[j][i] = i < 2            ? static_cast<double>(i == j)
                                    : j >= 2         ? inner(effects, at.root[visible_ + j - 2], visible_)
                                    : factor(j) >= 0 ? -effects[factor(j)]
                                                     : 0;
      }
    });
    given_all_ = spread_given(at.root, paths_.walked);
    given_upstream_ = spread_given(at.root, paths_.upstream);
    rows_ = 0;
  }

  // Leaves the posterior moments in `polynomials_`.
  template <class Team>
  CALIBRANT_OUTLINE void correct(const Team& team, const RowWalk& walk, const RowRun& run,
                                 const SequentialMoments& at) const {
    using Wide = WideOf<Team>;
    for (int v = paths_.walked; v < paths_.outputs(); ++v)
      walk.predict(team, run, at, v, paths_.walked, walk.term_of(v));
    for (int index = 0; index < 2; ++index) {
      if (factor(index) >= 0) walk.predict(team, run, at, factor(index), paths_.upstream, centres(index));
    }
    const double steepness = sum_strips(team, run.count, [&](auto rows) {
      write_forms(walk, rows);
      return rows.load(walk.present()) * write_exponent(walk, rows);
    });
    const double spacing = larger(kSpacing / sqrt(steepness / run.present), +kFinestSpacing);
    const double volume =
        log(given_upstream_.first * given_upstream_.second / (given_all_.first * given_all_.second));
    for_strips(team, run.count, [&](auto rows) {
      Polynomial<Wide> terms = load_terms<kPolynomialTerms>(rows, polynomials_);
      const Wide present = rows.load(walk.present());
      const Wide log_integral = integrate_exponential(terms, factor(0) < 0 ? 0 : spacing, present);
      store_terms(rows, terms, polynomials_);
      rows.store(walk.log_weights(), rows.load(walk.log_weights()) + present * (log_integral + volume));
    });
  }

  // Gives the walk the derivatives in what it predicted.
  template <class Team>
  CALIBRANT_OUTLINE void differentiate(const Team& team, const RowWalk& walk, const RowRun& run) {
    using Wide = WideOf<Team>;
    for_strips(team, run.count, [&](auto rows) {
      const Polynomial<Wide> moments = load_terms<kPolynomialTerms>(rows, polynomials_);
      std::array<Wide, 2> pulls{Wide(0.0), Wide(0.0)};
      for (int j = 0; j < count_; ++j) {
        const Form<Wide> expected = expect_times_terms(load_form(rows, j), moments);
        store_terms(rows, expected, expected_.from_row(kFormTerms * j));
        pulls[0] += gram_[0][j] * expected[0];
        pulls[1] += gram_[1][j] * expected[0];
        if (j >= 2) rows.store(walk.mean_slopes(visible_ + j - 2), expected[0]);
      }
      pulls[1] *= 1 / given_all_.second;
      pulls[0] = (pulls[0] - given_all_.cross * pulls[1]) * (1 / given_all_.first);
      if (factor(0) >= 0) rows.store(walk.mean_slopes(factor(0)), pulls[0]);
      if (factor(1) >= 0) rows.store(walk.mean_slopes(factor(1)), pulls[1]);
    });
    for_each(team, count_, [&](int i) {
      for (int j = 0; j <= i; ++j) {
        sums_[j][i] = sums_[i][j] += series(0, kFormTerms, [&](int term) {
          return inner_strips(typename Team::Solo{}, forms_[kFormTerms * i + term],
                              expected_[kFormTerms * j + term], run.count);
        });
      }
    });
    rows_ += run.present;
  }

  // Completes the derivatives in the root and the means. `inverse` is the root's.
  template <class Team>
  CALIBRANT_OUTLINE void end_group(const Team& team, const SequentialMoments& at, Matrix<double> inverse,
                                   const SequentialMoments& slopes) const {
    const int products = paths_.products.count();
    for_each(team, products, [&](int product) {
      double* effect_slopes = slopes.root[visible_ + product];
      for (int v = 0; v < visible_; ++v) {
        effect_slopes[v] -=
            series(0, products, [&](int l) { return sums_[2 + product][2 + l] * at.root[visible_ + l][v]; });
      }
      for (int index = 0; index < 2; ++index) {
        if (factor(index) >= 0) effect_slopes[factor(index)] += sums_[index][2 + product];
      }
      for (int v = 0; v < visible_; ++v) {
        slopes.means[1 + paths_.covariates + product][v] =
            series(v, visible_, [&](int w) { return inverse[w][v] * effect_slopes[w]; });
      }
    });
    for_each(team, visible_, [&](int v) {
      for (int product = 0; product < products; ++product) {
        const double slope = slopes.means[1 + paths_.covariates + product][v];
        for (int w = 0; w <= v; ++w) slopes.root[v][w] -= slope * at.root[visible_ + product][w];
      }
    });
    once(team, [&] {
      const auto misfit = [&](int i, int j) { return inner(gram_[i], sums_[j], count_); };
      const double cross = misfit(1, 0) / given_all_.second;
      const int first = factor(0);
      const int second = factor(1);
      if (first >= 0)
        slopes.root[first][first] += (misfit(0, 0) - given_all_.cross * cross - rows_) / given_all_.first;
      if (second >= 0) slopes.root[second][second] += (misfit(1, 1) - rows_) / given_all_.second;
      if (first >= 0 && second >= 0) slopes.root[second][first] += cross;
    });
  }

 private:
  static constexpr double kSpacing = 0.93;  // in SDs of a typical row's posterior of t1
  static constexpr double kFinestSpacing = 0.01;
  static constexpr double kSquaredReach = 6;  // of the t1 and t2 at which that SD is judged

  // The Cholesky factor of the two factors' covariance. An absent one is an idle standard normal.
  struct Spread {
    double first = 1;
    double cross = 0;
    double second = 1;
  };

  [[nodiscard]] CALIBRANT_INLINE int factor(int index) const {
    return index == 0 ? paths_.grid_factor : paths_.normal_factor;
  }
  [[nodiscard]] CALIBRANT_INLINE double* centres(int index) const {
    return polynomials_[kPolynomialTerms + index];
  }

  template <class Strip>
  [[nodiscard]] CALIBRANT_INLINE Form<typename Strip::Value> load_form(Strip rows, int quantity) const {
    return load_terms<kFormTerms>(rows, forms_.from_row(kFormTerms * quantity));
  }

  [[nodiscard]] CALIBRANT_HD Spread spread_given(Matrix<double> root, int known) const {
    const auto covariance = [&](int earlier, int later) {
      return inner(root[earlier] + known, root[later] + known, earlier + 1 - known);
    };
    Spread spread;
    if (factor(0) >= 0) spread.first = sqrt(covariance(factor(0), factor(0)));
    if (factor(0) >= 0 && factor(1) >= 0) spread.cross = covariance(factor(0), factor(1)) / spread.first;
    if (factor(1) >= 0) spread.second = sqrt(covariance(factor(1), factor(1)) - square(spread.cross));
    return spread;
  }

  template <class Strip>
  CALIBRANT_INLINE void write_forms(const RowWalk& walk, Strip rows) const {
    using Wide = Strip::Value;
    const Wide zero(0.0);
    const auto centre = [&](int index) { return factor(index) < 0 ? zero : rows.load(centres(index)); };
    const auto mean = [&](int index) {
      return factor(index) < 0 ? zero : rows.load(walk.term_of(factor(index)));
    };
    const Form<Wide> first{centre(0), Wide(given_upstream_.first), zero, zero, zero};
    const Form<Wide> second{centre(1), Wide(given_upstream_.cross), Wide(given_upstream_.second), zero, zero};
    Form<Wide> one = first;
    Form<Wide> other = second;
    one[0] -= mean(0);
    other[0] -= mean(1);
    for (std::size_t term = 0; term < kLinearTerms; ++term) {
      one[term] *= 1 / given_all_.first;
      other[term] = (other[term] - given_all_.cross * one[term]) * (1 / given_all_.second);
    }
    store_terms(rows, one, forms_);
    store_terms(rows, other, forms_.from_row(kFormTerms));
    const auto form_of = [&](int term) {
      if (term == factor(0)) return first;
      return term == factor(1) ? second : Form<Wide>{rows.load(walk.operand(term)), zero, zero, zero, zero};
    };
    for (int j = 2; j < count_; ++j) {
      const Product& product = paths_.products[j - 2];
      store_terms(rows, times_linear(form_of(product.first), form_of(product.second)),
                  forms_.from_row(kFormTerms * j));
    }
  }

  // Returns about the greatest curvature in t1 that matters.
  template <class Strip>
  CALIBRANT_INLINE Strip::Value write_exponent(const RowWalk& walk, Strip rows) const {
    using Wide = Strip::Value;
    Polynomial<Wide> exponent = zero_terms<kPolynomialTerms, Wide>();
    Wide curvature(0.0);
    for (int i = 0; i < count_; ++i) {
      const Form<Wide> own = load_form(rows, i);
      Form<Wide> partner = own;
      for (Wide& term : partner) term *= -0.5 * gram_[i][i];
      if (i >= 2) partner[0] += rows.load(walk.term_of(visible_ + i - 2));
      for (int j = 0; i >= 2 && j < i; ++j) {  // the factors' residuals are orthogonal
        const Form<Wide> other = load_form(rows, j);
        for (std::size_t term = 0; term < kFormTerms; ++term) partner[term] -= gram_[i][j] * other[term];
      }
      add_product(own, partner, exponent);
      curvature -=
          2.0 * (own[1] * partner[1] + kSquaredReach * (4.0 * own[3] * partner[3] + own[4] * partner[4]));
    }
    store_terms(rows, exponent, polynomials_);
    return curvature;
  }

  const SemPaths& paths_;
  int visible_;
  int count_;
  Matrix<double> gram_;  // of the quantities' effects on the standardised residuals
  Matrix<double> sums_;  // of the expected products of the quantities
  Matrix<double> forms_;
  Matrix<double> expected_;  // each quantity times each term of a form
  Matrix<double> polynomials_;
  Spread given_all_;
  Spread given_upstream_;
  double rows_ = 0;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
