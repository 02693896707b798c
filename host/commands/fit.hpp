// The posterior for the study's own data.
#pragma once

#include "host/commands/options.hpp"
#include "host/commands/results.hpp"

namespace calibrant {

struct FitOptions {
  RunOptions run;
  kernels::SamplerSettings sampler{.chains = 4, .warmup = 300, .draws = 1000};
  bool raise_target_accept = true;  // after divergences, to 0.98 and then 0.995
  bool log_lik = false;             // adds each row's or cluster's log-likelihood to the chain files
  bool standardised = false;        // adds a SEM's standardised values and R-squared to the chain files
};

// Writes the chain files to the output folder, if there is one.
FitResult run_fit(const Model& model, const FitOptions& options);

// The parameters alone, with no files, for `command`. For a SEM or `predict`, a draw holds every value.
FitResult sample_posterior(std::string_view command, const Model& model, const FitOptions& options);

}  // namespace calibrant
