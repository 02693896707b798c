// One study for each kind of model.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <string>

namespace calibrant {

inline constexpr double kMostFailedInAStudy = 0.01;

inline std::filesystem::path in_project(const std::filesystem::path& path) {
  return CALIBRANT_SOURCE_DIR / path;
}

// The stems of a folder's files of one type.
inline std::set<std::string> names_in(const std::filesystem::path& folder, const std::string& extension) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(in_project(folder))) {
    if (entry.path().extension() == extension) names.insert(entry.path().stem().string());
  }
  return names;
}

inline std::set<std::string> sem_study_names() {
  std::set<std::string> names = names_in("tests/validation/studies", ".toml");
  names.insert({"exam", "groups", "growth", "interaction", "mediation", "mixed", "ordinal", "personality",
                "teams", "twolevel"});
  return names;
}

inline std::set<std::string> regression_study_names() {
  return names_in("tests/validation/studies/regression", ".toml");
}

// Of an example, or of a study kept for validation.
inline std::filesystem::path study_file(const std::string& name) {
  for (const char* folder : {"examples", "tests/validation/studies"}) {
    if (std::filesystem::exists(in_project(folder) / (name + ".toml")))
      return in_project(folder) / (name + ".toml");
  }
  return in_project("tests/validation/studies/regression") / (name + ".toml");
}

// Names each case of a parameterised test for its study.
inline std::string named_for_study(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace calibrant
