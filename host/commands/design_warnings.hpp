// What a regression's design alone shows to be amiss.
#pragma once

#include "host/commands/results.hpp"

namespace calibrant {

void record_design_faults(RunRecord& record, const RegressionSpec& spec);

}  // namespace calibrant
