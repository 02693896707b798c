// A regression's simulated data sets, and the files that hold them.
#pragma once

#include <string>
#include <vector>

#include "host/model/model.hpp"

namespace calibrant {

// Sets the model's `responses` and `categories`. A computed response or censoring code has a column of its
// own, named as the formula has it, and an upper end that the formula lacks has no name.
void name_simulated_columns(Model& model, const RegressionSpec& spec);

// Throws InputError if data cannot be simulated from the model, or not written to files where that is wanted.
// Returns what the user should know of its simulations. A SEM passes.
std::vector<std::string> require_generative(const Model& model, bool writes_files);

// `model.table` with the columns that a simulated data file has.
Table simulated_layout(const Model& model);

// Throws InputError unless `data`, read from `file`, could have been simulated from the regression.
void check_simulated(const Model& model, const RegressionSpec& spec, const Table& file,
                     std::span<const double> data);

}  // namespace calibrant
