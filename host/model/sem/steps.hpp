// The steps that make a spec, in the order they run. Each throws InputError.
#pragma once

#include <set>
#include <string>

#include "host/model/sem/draft.hpp"

namespace calibrant {

// The rows of a study that has `rows`, or `sample_cov`, in place of data.
Table planned_table(SemDraft& draft);
Table moments_table(SemDraft& draft);

// Fills the model's table, the groups and the clusters. Returns the covariates that must be modelled,
// because they have missing cells.
std::set<std::string> read_rows(SemDraft& draft, const PriorBook& book);
// Numbers the variables, and reads their values.
void read_variables(SemDraft& draft, const std::set<std::string>& incomplete);
// Refuses a response that other variables determine exactly.
void check_dependence(const SemDraft& draft);

// A slot for each statement and each of lavaan's defaults.
void make_slots(SemDraft& draft);
// Applies labels, group_equal, == and bounds.
void constrain_slots(SemDraft& draft);

void choose_priors(SemDraft& draft, PriorBook& book);
// Refuses a model whose data have no density.
void check_structure(const SemDraft& draft);
// Where nothing fixes a factor's sign, the posterior has mirror-image modes. Bounds one path at 0 for
// each way in which factors could flip.
void hold_signs(SemDraft& draft);

// Returns each slot's cell, or -1 if it is zero and left out.
std::vector<int> write_cells(SemDraft& draft);
void write_definitions(SemDraft& draft, const std::vector<int>& cells);
void write_missingness(SemDraft& draft);

}  // namespace calibrant
