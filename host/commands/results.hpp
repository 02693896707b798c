// What the commands hand back.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/diagnostics/calibration.hpp"
#include "host/diagnostics/summary.hpp"
#include "host/model/analysis/identification.hpp"
#include "host/model/analysis/predictions.hpp"
#include "host/model/model.hpp"
#include "kernels/engine.hpp"

namespace calibrant {

struct RunRecord {
  std::string command;
  std::string model;  // empty, like the rows and priors, where `rank` had no study
  int rows = 0;
  std::vector<PriorInForce> priors;
  std::uint64_t seed = 0;
  kernels::DeviceUsed device;
  std::vector<std::string> notes;     // what the user should know
  std::vector<std::string> warnings;  // checks that failed
  double seconds = 0;
  std::int64_t gradients = 0;
  std::optional<Identification> identification;  // of a SEM

  [[nodiscard]] bool unidentified() const {
    return identification && identification->status == Identified::no;
  }
};

// Of `sbc` and `rank`.
struct CalibrationResult {
  RunRecord run;
  std::optional<kernels::SamplerSettings> sampler;  // empty for an outside sampler
  kernels::FitLimits limits;
  Calibration calibration;
  std::string rerun;  // after an alarm in `sbc`, the shell command that follows it up

  [[nodiscard]] bool passed() const { return calibration.calibrated == true && !run.unidentified(); }
};

struct ParameterFit {
  std::string name;
  std::string column;  // its header in the chain files; empty if they leave it out
  bool constant = false;
  DrawSummary summary;
  int place = 0;  // within a draw
};

// One value of a SEM, with its places in the fit's lists, or -1.
struct SemLine {
  std::string name;
  std::string label;
  double fixed = 0;  // its value, if it is not a parameter
  int parameter = -1;
  int standardised = -1;
  int r_squared = -1;  // on the line of an outcome's residual variance
};

struct SemSection {
  std::string title;
  std::vector<SemLine> lines;
};

struct FitResult {
  RunRecord run;
  kernels::SamplerSettings sampler;  // of the run that was kept
  std::int64_t divergences = 0;
  std::int64_t max_depth_hits = 0;
  bool converged = true;  // whether the sampler passed its checks
  std::vector<ParameterFit> parameters;
  std::vector<ParameterFit> standardised;  // these three are a SEM's
  std::vector<ParameterFit> r_squared;
  std::vector<SemSection> sections;
  std::vector<kernels::ChainDraws> chains;

  // The numbers at one place of every draw, chain after chain.
  [[nodiscard]] std::vector<double> draws_at(int place) const;
  [[nodiscard]] bool passed() const { return run.warnings.empty(); }
};

struct PredictResult {
  RunRecord run;
  FitResult fit;
  int draws = 0;  // of the posterior, behind each prediction
  int imputations = 0;
  std::vector<int> lines;             // of each row in the data file
  std::vector<std::string> clusters;  // their names, which two groups may share
  std::vector<int> cluster_lines;     // of their first rows
  std::vector<PredictedVariable> scores;
  std::vector<PredictedVariable> cluster_scores;
  std::vector<PredictedVariable> missing;

  // Of a regression.
  std::string new_data;              // the file of the predicted rows, if they are not the fitted ones
  bool population = false;           // whether group effects were left out
  std::vector<int> predicted_lines;  // of those rows
  std::vector<PredictedVariable> expected;
  std::vector<PredictedVariable> predictive;
  std::vector<GroupCoefficients> groups;

  std::vector<std::filesystem::path> files;

  [[nodiscard]] bool of_regression() const { return !expected.empty(); }
  [[nodiscard]] bool passed() const { return run.warnings.empty(); }
};

struct SimulateResult {
  RunRecord run;
  std::filesystem::path folder;
  std::int64_t simulations = 0;
  std::int64_t unusable = 0;
  std::vector<std::string> parameters;  // the columns of truth.csv after `sim`
  std::vector<std::string> aliases;

  [[nodiscard]] bool passed() const { return run.warnings.empty(); }
};

}  // namespace calibrant
