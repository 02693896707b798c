// A SEM's identification in plain words.
#pragma once

#include <string>

#include "host/commands/results.hpp"

namespace calibrant {

std::string describe_indeterminacy(const Indeterminacy& set);

// Adds a warning or a note about the record's `identification`, where there is something to say.
void report_identification(RunRecord& record);

}  // namespace calibrant
