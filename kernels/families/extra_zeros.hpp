// Families that give zero with some probability, their last parameter, and otherwise draw from a base family.
#pragma once

#include "kernels/families/binomial.hpp"
#include "kernels/families/gamma.hpp"
#include "kernels/families/lognormal.hpp"
#include "kernels/families/negbinomial.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

constexpr FamilyParameters with_probability(FamilyParameters parameters, std::string_view name) {
  parameters[count_named(parameters)] = {name, WorkingScale::logit, LinkFunction::logit};
  return parameters;
}

template <class Base>
struct ExtraZeros : Base {
  static constexpr int kZeros = kParameterCount<Base>;
  static constexpr FamilyTraits kTraits{
      .discrete = Base::kTraits.discrete, .has_trials = Base::kTraits.has_trials, .has_tails = true};

  template <class Real>
  struct Prepared {
    typename Base::template Prepared<Real> base;
    Chance<Real> zero;
  };

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    return {Base::prepare(at), chance_of(at[kZeros])};
  }

 protected:
  template <class Real>
  CALIBRANT_OUTLINE static Graded<Real> base_term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    return Base::term(y, mu, with.base);
  }

  // The log odds of Y <= y, from those of the other draws.
  template <class Real>
  CALIBRANT_INLINE static Graded<Real> with_zeros(const Graded<Real>& odds, const Point<Real>& at) {
    const Chance<Real> below = chance_of(odds.value);
    const Chance<Real> extra = chance_of(at[kZeros] - below.log_yes);  // among the draws up to y
    const Real log_both =
        select(extra.yes > extra.no, at[kZeros] - extra.log_yes, below.log_yes - extra.log_no);
    Graded<Real> result = odds.through({log_both - below.log_no, extra.no * below.no + below.yes});
    result = select(odds.value > lift<Real>(-kInfinity), result, Graded<Real>::constant(result.value));
    result.slopes[kZeros] = extra.yes;
    return result;
  }

  CALIBRANT_HD static bool draws_zero(const Point<double>& at, Random& random) {
    return random.uniform() < chance_of(at[kZeros]).yes;
  }
};

// The base family's own zeros add to the extra ones.
template <class Base>
struct ZeroInflated : ExtraZeros<Base> {
  using Parent = ExtraZeros<Base>;
  static constexpr FamilyParameters kParameters = with_probability(Base::kParameters, "zi");

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu,
                                            const typename Parent::template Prepared<Real>& with) {
    const Graded<Real> base = Parent::base_term(y, mu, with);
    const Real log_drawn = base.value + with.zero.log_no;
    const Real log_extra = select(y.first == lift<Real>(0), with.zero.log_yes, lift<Real>(-kInfinity));
    const Chance<Real> extra =
        chance_of(select(log_extra > lift<Real>(-kInfinity), log_extra - log_drawn, log_extra));
    Graded<Real> result = base.through(
        {select(extra.yes > extra.no, log_extra - extra.log_yes, log_drawn - extra.log_no), extra.no});
    result.slopes[Parent::kZeros] = extra.yes - with.zero.yes;
    return result;
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real trials, const Point<Real>& at) {
    return Parent::with_zeros(Base::log_odds(y, trials, at), at);
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double trials) {
    return chance_of(at[Parent::kZeros]).no * Base::mean(at, trials);
  }
  CALIBRANT_HD static double draw(const Point<double>& at, double trials, Random& random) {
    return Parent::draws_zero(at, random) ? 0 : Base::draw(at, trials, random);
  }
};

// All zeros are extra: a base family of counts is cut off below 1.
template <class Base>
struct Hurdle : ExtraZeros<Base> {
  using Parent = ExtraZeros<Base>;
  static constexpr bool kCounts = Base::kTraits.discrete;
  static constexpr Support kSupport = kCounts ? Support::count : Support::not_negative;
  static constexpr FamilyParameters kParameters = with_probability(Base::kParameters, "hu");
  static constexpr bool kSecond = true;

  // A continuous response has no use for `second`, which then tells whether it is positive.
  CALIBRANT_HD static Working<double> working(double y, double trials) {
    if (y == 0) return {0, 0};
    const Working<double> base = Base::working(y, trials);
    return {base.first, kCounts ? base.second : 1};
  }
  CALIBRANT_HD static double log_constant(double y, double trials) {
    return y == 0 ? 0 : Base::log_constant(y, trials);
  }
  CALIBRANT_HD static double rough(double y, double trials) { return y == 0 ? 0 : Base::rough(y, trials); }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu,
                                            const typename Parent::template Prepared<Real>& with) {
    Graded<Real> result = Parent::base_term(y, mu, with) + with.zero.log_no;
    const auto zero = (kCounts ? y.first : y.second) == lift<Real>(0) && !is_nan(result.value);
    if constexpr (kCounts) result = result - log_positive(mu, with);
    result = select(zero, Graded<Real>::constant(with.zero.log_yes), result);
    result.slopes[Parent::kZeros] = select(zero, with.zero.no, -with.zero.yes);
    return result;
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_odds(Real y, Real trials, const Point<Real>& at) {
    const Real zero = lift<Real>(0);
    Graded<Real> odds = Base::log_odds(select(y > zero, y, lift<Real>(1)), trials, at);
    if constexpr (kCounts) {
      const Graded<Real> at_zero = Base::log_odds(zero, trials, at);
      const Graded<Real> gap = at_zero - odds;
      // With a huge mean the two odds round to one number, and the share of zeros is nothing.
      const Graded<Real> kept =
          select(gap.value < zero, gap.through(log_complement(gap.value)), Graded<Real>::constant(zero));
      odds = odds + kept - at_zero.through(softplus_of(at_zero.value));
    }
    return select(y > zero, Parent::with_zeros(odds, at), parameter_of(at, Parent::kZeros));
  }

  CALIBRANT_HD static double mean(const Point<double>& at, double trials) {
    const auto with = Parent::prepare(at);
    if constexpr (kCounts) {
      return with.zero.no * exp(at[0] - log_positive(at[0], with).value);
    } else {
      return with.zero.no * Base::mean(at, trials);
    }
  }
  CALIBRANT_HD static double draw(const Point<double>& at, [[maybe_unused]] double trials, Random& random) {
    if (Parent::draws_zero(at, random)) return 0;
    if constexpr (kCounts) {
      return Base::draw_positive(at, random);
    } else {
      return Base::draw(at, trials, random);
    }
  }

 private:
  // The base family's chance of a positive count, which is its mean where that would underflow.
  template <class Real>
  CALIBRANT_INLINE static Graded<Real> log_positive(Real mu,
                                                    const typename Parent::template Prepared<Real>& with) {
    const Graded<Real> none = Parent::base_term({lift<Real>(0), lift<Real>(0)}, mu, with);
    return select(mu < by_precision<Real>(-300, -40), graded(mu, lift<Real>(1)),
                  none.through(log_complement(none.value)));
  }
};

struct ZeroInflatedPoisson : ZeroInflated<Poisson> {
  static constexpr std::string_view kName = "zero_inflated_poisson";
};

struct ZeroInflatedNegbinomial : ZeroInflated<Negbinomial> {
  static constexpr std::string_view kName = "zero_inflated_negbinomial";
};

struct ZeroInflatedBinomial : ZeroInflated<Binomial> {
  static constexpr std::string_view kName = "zero_inflated_binomial";
};

struct HurdlePoisson : Hurdle<Poisson> {
  static constexpr std::string_view kName = "hurdle_poisson";
};

struct HurdleNegbinomial : Hurdle<Negbinomial> {
  static constexpr std::string_view kName = "hurdle_negbinomial";
};

struct HurdleLognormal : Hurdle<Lognormal> {
  static constexpr std::string_view kName = "hurdle_lognormal";
};

struct HurdleGamma : Hurdle<GammaFamily> {
  static constexpr std::string_view kName = "hurdle_gamma";
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
