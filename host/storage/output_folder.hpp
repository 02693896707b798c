// The folder given to --out: what is in it, and what may be replaced.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace calibrant {

// Of result.json and of the files beside it.
inline constexpr int kResultFormatVersion = 1;

// Near the start of each kind of file, these tell ours from a user's file of the same name.
inline constexpr std::string_view kResultFormat = "calibrant-result";
inline constexpr std::string_view kReportMark = R"(<meta name="generator" content="Calibrant">)";
inline constexpr std::string_view kRanksHeader = "sim,quantity,rank,draws,bin,truth,mean,sd,failure\n";
inline constexpr std::string_view kChainMark = "# calibrant_format = ";
inline constexpr std::string_view kImputationMark = ".imputation,.line,";

struct SummaryFile {
  std::string_view name;
  std::string_view header;
};
inline constexpr SummaryFile kScoresFile{"scores.csv", "line,factor,mean,sd,q05,q50,q95\n"};
inline constexpr SummaryFile kClusterScoresFile{"cluster-scores.csv",
                                                "cluster,line,factor,mean,sd,q05,q50,q95\n"};
inline constexpr SummaryFile kMissingFile{"missing.csv", "line,variable,mean,sd,q05,q50,q95\n"};
inline constexpr SummaryFile kExpectedFile{"expected.csv", "line,quantity,mean,sd,q05,q50,q95\n"};
inline constexpr SummaryFile kPredictiveFile{"predictive.csv", "line,response,mean,sd,q05,q50,q95\n"};
inline constexpr SummaryFile kCoefficientsFile{"coefficients.csv",
                                               "group,level,coefficient,mean,sd,q05,q50,q95\n"};

std::filesystem::path ranks_file(const std::filesystem::path& folder, std::string_view command);

// Chains count from 1.
std::filesystem::path chain_file(const std::filesystem::path& folder, int chain);
std::vector<std::filesystem::path> chain_files_in(const std::filesystem::path& folder);

// Imputations count from 1.
std::filesystem::path imputed_file(const std::filesystem::path& folder, int imputation);
// The summaries and imputations that are there.
std::vector<std::filesystem::path> prediction_files_in(const std::filesystem::path& folder);

// Makes the folder, before any long work. Throws InputError if it cannot be written, or if `command` would
// replace anything there but its own earlier results.
void prepare_output_folder(const std::filesystem::path& folder, std::string_view command);

// Writes result.json and report.html. Another command's stay, as sbc-result.json and sbc-report.html.
void write_reports(const std::filesystem::path& folder, std::string_view command, std::string_view json,
                   std::string_view html);

}  // namespace calibrant
