// A study file's contents as text, before the keys are given meaning.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/study/study.hpp"

namespace calibrant {

struct Setting {
  std::string key;
  std::string place;
  std::vector<SourceText> values;
};

struct StudyFile {
  std::vector<Setting> settings;
  std::vector<PriorSetting> priors;
  std::vector<DesignEntry> design;
};

// Throws InputError.
StudyFile read_study_file(const std::filesystem::path& file);

}  // namespace calibrant
