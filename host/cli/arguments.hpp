// The command line, as the library's options.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/commands/predict.hpp"
#include "host/commands/sbc.hpp"
#include "host/study/study.hpp"

namespace calibrant {

struct Arguments {
  std::string command;
  std::optional<std::filesystem::path> study;
  std::vector<StudyFlag> study_flags;
  std::vector<std::string> priors;
  std::filesystem::path folder;  // of `rank`

  RunOptions run;
  SbcOptions sbc;  // its `simulations` and `alpha` also serve `simulate` and `rank`
  FitOptions fit;
  PredictOptions predict;  // without its `fit`, which is the one above
  bool json = false;
  bool strict = false;
};

// Empty once it has printed the help or the version. Throws InputError.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace calibrant
