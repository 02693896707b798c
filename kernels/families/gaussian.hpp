#pragma once

#include "kernels/core/log_normal_tail.hpp"
#include "kernels/families/family.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

struct Gaussian : RealFamily {
  static constexpr std::string_view kName = "gaussian";
  static constexpr FamilyParameters kParameters{kRealMean, kSigmaParameter};
  static constexpr FamilyTraits kTraits{
      .has_tails = true, .shifts = true, .normal = true, .takes_errors = true};

  template <class Real>
  struct Prepared {
    Real log_sigma;
    Real inverse_sigma;
  };

  template <class Real>
  CALIBRANT_INLINE static Prepared<Real> prepare(const Point<Real>& at) {
    return {at[1], shared_exp(-at[1])};
  }

  template <class Real>
  CALIBRANT_INLINE static Graded<Real> term(Working<Real> y, Real mu, const Prepared<Real>& with) {
    const Real z = (y.first - mu) * with.inverse_sigma;
    return graded(lift<Real>(-0.5) * z * z - with.log_sigma, z * with.inverse_sigma, z * z - 1);
  }

  template <class Real>
  CALIBRANT_OUTLINE static Graded<Real> log_odds(Real y, Real /*trials*/, const Point<Real>& at) {
    const Graded<Real> z = standardised(y, at);
    return z.through(normal_odds(z.value));
  }

  CALIBRANT_HD static double draw(const Point<double>& at, double /*trials*/, Random& random) {
    return at[0] + exp(at[1]) * random.normal();
  }

  // (y - mu) / sigma
  template <class Real>
  CALIBRANT_INLINE static Graded<Real> standardised(Real y, const Point<Real>& at) {
    const Real inverse_sigma = shared_exp(-at[1]);
    const Real z = (y - at[0]) * inverse_sigma;
    return graded(z, -inverse_sigma, -z);
  }
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
