// Every likelihood family. A new one is a file (see family.hpp) and a line here.
#pragma once

#include "kernels/core/type_table.hpp"
#include "kernels/families/bernoulli.hpp"
#include "kernels/families/beta.hpp"
#include "kernels/families/beta_binomial.hpp"
#include "kernels/families/binomial.hpp"
#include "kernels/families/categorical.hpp"
#include "kernels/families/cumulative.hpp"
#include "kernels/families/exgaussian.hpp"
#include "kernels/families/exponential.hpp"
#include "kernels/families/extra_zeros.hpp"
#include "kernels/families/gamma.hpp"
#include "kernels/families/gaussian.hpp"
#include "kernels/families/lognormal.hpp"
#include "kernels/families/negbinomial.hpp"
#include "kernels/families/poisson.hpp"
#include "kernels/families/shifted_lognormal.hpp"
#include "kernels/families/skew_normal.hpp"
#include "kernels/families/student.hpp"
#include "kernels/families/weibull.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

using FamilyTable = TypeTable<Gaussian,                 //
                              Lognormal,                //
                              Bernoulli,                //
                              Student,                  //
                              SkewNormal,               //
                              ShiftedLognormal,         //
                              Exgaussian,               //
                              GammaFamily,              //
                              ExponentialFamily,        //
                              Weibull,                  //
                              BetaFamily,               //
                              Binomial,                 //
                              BetaBinomial,             //
                              Poisson,                  //
                              Negbinomial,              //
                              ZeroInflatedPoisson,      //
                              ZeroInflatedNegbinomial,  //
                              ZeroInflatedBinomial,     //
                              HurdlePoisson,            //
                              HurdleNegbinomial,        //
                              HurdleLognormal,          //
                              HurdleGamma,              //
                              Cumulative,               //
                              Categorical>;

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
