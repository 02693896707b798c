// Default priors in the data's units.
#pragma once

#include <optional>
#include <vector>

#include "host/model/sem/draft.hpp"

namespace calibrant {

// Gives a default to every holder that is free and has no prior, and freezes it. Throws InputError.
void take_default_priors(SemDraft& draft, PriorBook& book);

// Gives a holder the prior, cut to its bounds and, if `side` says so, to one side of 0. Throws InputError.
void assign_prior(Slot& holder, SlotPrior prior, std::optional<Domain> side = {});

// How far from 0 a path or an intercept plausibly is, once it has a prior.
double reach(const SemDraft& draft, const Slot& slot);

}  // namespace calibrant
