#include "host/storage/output_folder.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

#include "host/storage/output_file.hpp"
#include "host/support/error.hpp"

namespace calibrant {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResultFile = "result.json";
constexpr std::string_view kReportFile = "report.html";
constexpr std::array kReports{std::pair(kResultFile, kResultFormat), std::pair(kReportFile, kReportMark)};
constexpr std::string_view kImputedPrefix = "imputed-";
constexpr std::array kSummaryFiles{kScoresFile,   kClusterScoresFile, kMissingFile,
                                   kExpectedFile, kPredictiveFile,    kCoefficientsFile};

std::vector<fs::path> numbered_files_in(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    const std::string stem = file.stem().string();
    if (file.extension() == ".csv" && stem.starts_with(prefix) && stem != prefix &&
        stem.find_first_not_of("0123456789", prefix.size()) == std::string::npos) {
      files.push_back(file);
    }
  }
  return files;
}

bool starts_around(const fs::path& file, std::string_view mark) {
  std::string start(256, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(mark) != std::string::npos;
}

void require_ours(const fs::path& file, std::string_view mark) {
  if (fs::exists(file) && !(fs::is_regular_file(file) && starts_around(file, mark))) {
    throw InputError(
        fmt::format("{} was not written by Calibrant and would be lost. Move it, or choose another --out.",
                    file.string()));
  }
}

// The command whose result is in the folder.
std::optional<std::string_view> last_command(const fs::path& folder) {
  for (const std::string_view command : {"sbc", "fit", "predict", "simulate", "rank"}) {
    if (starts_around(folder / kResultFile, fmt::format(R"("command": "{}")", command))) return command;
  }
  return std::nullopt;
}

fs::path set_aside(const fs::path& folder, std::string_view command, std::string_view name) {
  return folder / fmt::format("{}-{}", command, name);
}

void require_replaceable(const fs::path& folder, std::string_view command) {
  const std::string_view last = last_command(folder).value_or(command);
  for (const auto& [name, mark] : kReports) {
    require_ours(folder / name, mark);
    if (last != command) require_ours(set_aside(folder, last, name), mark);
  }
  if (command == "sbc" || command == "rank") require_ours(ranks_file(folder, command), kRanksHeader);
  if (command == "fit") {
    for (const fs::path& file : chain_files_in(folder)) require_ours(file, kChainMark);
  }
  if (command == "predict") {
    for (const SummaryFile& summary : kSummaryFiles) require_ours(folder / summary.name, summary.header);
    for (const fs::path& file : numbered_files_in(folder, kImputedPrefix))
      require_ours(file, kImputationMark);
  }
}

}  // namespace

fs::path ranks_file(const fs::path& folder, std::string_view command) {
  return folder / (command == "rank" ? "outside-ranks.csv" : "ranks.csv");
}

fs::path chain_file(const fs::path& folder, int chain) { return folder / fmt::format("chain-{}.csv", chain); }

std::vector<fs::path> chain_files_in(const fs::path& folder) { return numbered_files_in(folder, "chain-"); }

fs::path imputed_file(const fs::path& folder, int imputation) {
  return folder / fmt::format("{}{}.csv", kImputedPrefix, imputation);
}

std::vector<fs::path> prediction_files_in(const fs::path& folder) {
  std::vector<fs::path> files = numbered_files_in(folder, kImputedPrefix);
  for (const SummaryFile& summary : kSummaryFiles) {
    if (fs::exists(folder / summary.name)) files.push_back(folder / summary.name);
  }
  return files;
}

void prepare_output_folder(const fs::path& folder, std::string_view command) {
  try {
    fs::create_directories(folder);
    require_replaceable(folder, command);
    const OutputFile trial(folder / kResultFile);
  } catch (const std::system_error& error) {
    throw InputError(
        fmt::format("cannot write to the folder {}: {}", folder.string(), error.code().message()));
  }
}

void write_reports(const fs::path& folder, std::string_view command, std::string_view json,
                   std::string_view html) {
  require_replaceable(folder, command);  // again, since a run can be long
  OutputFile result(folder / kResultFile);
  OutputFile report(folder / kReportFile);
  result.write(json);
  result.close();
  report.write(html);
  report.close();
  const std::string_view last = last_command(folder).value_or(command);
  for (const auto& [name, mark] : kReports) {
    if (last != command && fs::exists(folder / name))
      fs::rename(folder / name, set_aside(folder, last, name));
    if (const fs::path stale = set_aside(folder, command, name); starts_around(stale, mark))
      fs::remove(stale);
  }
  result.commit();
  report.commit();
}

}  // namespace calibrant
