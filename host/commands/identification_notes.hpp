// A SEM's identification in plain words.
#pragma once

#include <string>

#include "host/commands/results.hpp"

namespace calibrant {

std::string describe_indeterminacy(const Indeterminacy& set);

// Checks the model, and adds what it finds to the record, with a warning or a note if it needs one.
void record_identification(RunRecord& record, const SemSpec& spec);

}  // namespace calibrant
