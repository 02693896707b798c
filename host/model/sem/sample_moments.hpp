// A study's sample_cov and sample_mean.
#pragma once

#include <string>
#include <vector>

#include "host/model/analysis/dense.hpp"
#include "host/model/sem/draft.hpp"

namespace calibrant {

// Of one group, for the model's observed variables in order.
struct SampleMoments {
  Dense root;                 // the Cholesky factor of the covariance matrix
  std::vector<double> means;  // zeros if the study gives none
};

// Throws InputError.
SampleMoments read_sample_moments(const SemDraft& draft, std::size_t group);

}  // namespace calibrant
