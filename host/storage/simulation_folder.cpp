#include "host/storage/simulation_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "host/data/csv_writer.hpp"
#include "host/storage/output_file.hpp"
#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestStudyMib = 16;
constexpr std::string_view kFormatLine = "# calibrant simulation format 1";

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

[[noreturn]] void refuse(const fs::path& obstacle) {
  throw InputError(
      fmt::format("{} is already there, and these simulations would replace it or be mixed up with it. "
                  "Move it, or choose another --out.",
                  obstacle.string()));
}

}  // namespace

fs::path SimulationFolder::data_file(std::int64_t sim) const {
  return data_folder() / fmt::format("{}.csv", sim);
}

bool SimulationFolder::has_our_study() const {
  if (!fs::exists(study_file())) return false;
  const std::string text = read_text_file(study_file(), kLargestStudyMib);
  return trim(std::string_view(text).substr(0, text.find('\n'))) == kFormatLine;
}

void SimulationFolder::begin(const Model& model, std::int64_t simulations) {
  const bool ours = has_our_study();
  for (const fs::path& path : {draws_folder(), truth_file(), study_file(), design_file(), data_folder()}) {
    if (!ours && fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path))) refuse(path);
  }
  fs::create_directories(data_folder());
  fs::create_directories(draws_folder());
  std::vector<fs::path> earlier{truth_file()};
  bool fewer = false;
  for (const fs::path& file : fs::directory_iterator(data_folder())) {
    const std::int64_t sim = whole_number(file.stem().string()).value_or(0);
    if ((sim < 1 || file != data_file(sim)) && !is_partial_file(file)) {
      users_work_ = file;
      continue;
    }
    earlier.push_back(file);
    fewer = fewer || sim > simulations;
  }
  if (!fs::is_empty(draws_folder())) users_work_ = draws_folder();
  if (users_work_.empty()) {
    for (const fs::path& file : earlier) fs::remove(file);
  } else if (fewer || earlier.size() == 1) {  // with no data left, nothing shows that these are the same
    refuse(users_work_);
  }
  Study study = model.frozen;
  if (model.origin != RowOrigin::plan) {  // a plan's placeholders must not pass for data
    study.forget_observations();
    study.data = design_file();
  }
  write(study_file(), fmt::format("{}\n{}", kFormatLine, study_to_toml(study, root_)));
  write(design_file(), to_csv(model.table));
}

void SimulationFolder::write(const fs::path& file, std::string_view text) const {
  if (users_work_.empty() || !fs::exists(file)) {
    write_file(file, text);
  } else if (fs::file_size(file) != text.size() || read_text_file(file, 1 + (text.size() >> 20U)) != text) {
    refuse(users_work_);
  }
}

std::optional<Model> SimulationFolder::load_model() const {
  if (!fs::exists(study_file())) return std::nullopt;
  if (!has_our_study()) {
    throw InputError(
        fmt::format("{}, line 1: expected '{}'. Another version of Calibrant may have written it.",
                    study_file().string(), kFormatLine));
  }
  return build_model(load_study(study_file()));
}

std::map<std::int64_t, std::vector<fs::path>> SimulationFolder::draws_files() const {
  constexpr std::int64_t kOnlyChain = -1;
  std::map<std::int64_t, std::map<std::int64_t, fs::path>> found;
  if (fs::is_directory(draws_folder())) {
    for (const fs::path& file : fs::directory_iterator(draws_folder())) {
      const std::string stem = file.stem().string();
      const std::size_t dash = stem.find('-');
      const auto sim = whole_number(stem.substr(0, dash));
      const auto chain = dash == std::string::npos ? kOnlyChain : whole_number(stem.substr(dash + 1));
      if (file.extension() != ".csv" || !sim || !chain) continue;
      auto& chains = found[*sim];
      if (!chains.empty() &&
          (chain == kOnlyChain || chains.contains(kOnlyChain) || chains.contains(*chain))) {
        const fs::path& other = chains.contains(*chain) ? chains.at(*chain) : chains.begin()->second;
        throw InputError(fmt::format("{} and {} both hold draws for simulation {}. Remove the stale one.",
                                     std::min(file, other).string(), std::max(file, other).string(), *sim));
      }
      chains.emplace(*chain, file);
    }
  }
  if (found.empty()) {
    throw InputError(
        fmt::format("{} holds no draws. Save those for data/1.csv there as 1.csv, or as 1-CHAIN.csv.",
                    draws_folder().string()));
  }
  std::map<std::int64_t, std::vector<fs::path>> files;
  for (const auto& [sim, chains] : found) {
    for (const auto& [chain, file] : chains) files[sim].push_back(file);
  }
  return files;
}

}  // namespace calibrant
