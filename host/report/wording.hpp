// Words and sections that the reports share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "host/commands/results.hpp"
#include "host/report/document.hpp"

namespace calibrant {

inline constexpr std::size_t kMostFigures = 100;
constexpr std::size_t most_rows(Medium medium) { return medium == Medium::terminal ? 200 : 5000; }

// Each gives "-" for a number that is undefined.
std::string decimals(double value, int places);
std::string percent(double share);
std::string significant(double value, int digits);
// To three significant digits of `scale`, so that a mean shows as many places as its SD.
std::string to_scale(double value, double scale);

std::string_view diagnosis_key(Diagnosis diagnosis);
std::string_view recovery_key(Recovery recovery);
// The diagnosis with its size; empty for a quantity that was not flagged.
std::string diagnosis_text(const QuantityCalibration& quantity);

// It opens with the parameters that the data cannot identify, if there are any.
Document start_document(const RunRecord& run);
void add_sampler_verdict(Document& document, const FitResult& result);
// The priors, and what it takes to repeat the run. A page also gets what went to standard error.
void finish_document(Document& document, const RunRecord& run, Medium medium);

}  // namespace calibrant
