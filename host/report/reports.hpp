// Results as people and programs read them.
#pragma once

#include <filesystem>
#include <string>

#include "host/commands/results.hpp"
#include "host/report/document.hpp"
#include "host/storage/output_folder.hpp"

namespace calibrant {

Document describe(const CalibrationResult& result, Medium medium);
Document describe(const FitResult& result, Medium medium);
Document describe(const PredictResult& result, Medium medium);
Document describe(const SimulateResult& result, Medium medium);

std::string to_json(const CalibrationResult& result);
std::string to_json(const FitResult& result);
std::string to_json(const PredictResult& result);
std::string to_json(const SimulateResult& result);

// Into the folder that the command was given as `out`.
template <class Result>
void save_reports(const Result& result, const std::filesystem::path& folder) {
  write_reports(folder, result.run.command, to_json(result), to_html(describe(result, Medium::page)));
}

}  // namespace calibrant
