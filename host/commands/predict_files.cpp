#include "host/commands/predict_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "host/data/cells.hpp"
#include "host/data/csv_writer.hpp"
#include "host/storage/output_file.hpp"
#include "host/storage/output_folder.hpp"
#include "host/support/error.hpp"
#include "host/support/parallel.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

namespace fs = std::filesystem;

// In a column of numbers from a file that has decimal commas.
void replace_decimal_commas(Column& column) {
  Column pointed(column.name());
  for (std::size_t row = 0; row < column.size(); ++row) {
    std::string cell(column[row]);
    if (!is_missing(cell) && !parse_cell_number(cell)) return;
    std::ranges::replace(cell, ',', '.');
    pointed.push_back(cell);
  }
  column = std::move(pointed);
}

// The model's table has a cluster's value in all its rows, where the file may have it in only one.
void copy_cluster_values(Table& data, const Table& used) {
  for (Column& column : data.columns) {
    const Column* source = used.find(column.name());
    if (source == nullptr) continue;
    Column filled(column.name());
    for (std::size_t row = 0, place = 0; row < column.size(); ++row) {
      const bool is_used = place < used.rows() && used.lines[place] == data.lines[row];
      filled.push_back(is_used && is_missing(column[row]) ? (*source)[place] : column[row]);
      if (is_used) ++place;
    }
    column = std::move(filled);
  }
}

void append_value(std::string& text, const PredictedVariable& variable, double value) {
  if (std::isnan(value)) {
    text += "NA";
  } else if (variable.codes.empty()) {
    append_number(text, value);
  } else {
    text += csv_field(variable.codes[static_cast<std::size_t>(value)]);
  }
}

template <class UnitName>
void write_summary(OutputFile& file, std::span<const PredictedVariable> variables, UnitName unit_name) {
  std::string line;
  for (const PredictedVariable& variable : variables) {
    const std::string name = csv_field(variable.name);
    for (const Prediction& prediction : variable.predictions) {
      line = unit_name(prediction.unit) + ',' + name;
      for (const double moment : {prediction.mean, prediction.sd})
        line += ',' + (std::isnan(moment) ? "NA" : number_text(moment));
      for (const double quantile : {prediction.q05, prediction.q50, prediction.q95})
        append_value(line += ',', variable, quantile);
      file.write(line += '\n');
    }
  }
}

}  // namespace

PredictionFiles::PredictionFiles(const Model& model, const PredictOptions& options)
    : folder_(options.fit.run.out) {
  if (fs::is_directory(folder_)) {
    for (const fs::path& file : prediction_files_in(folder_)) {
      if (fs::exists(file) && fs::equivalent(file, model.frozen.data))
        throw InputError(file.string() + " is the study's data and would be lost. Choose another --out.");
      if (fs::exists(file) && fs::exists(options.new_data) && fs::equivalent(file, options.new_data))
        throw InputError(file.string() + " is the --new-data and would be lost. Choose another --out.");
    }
  }
  if (options.imputations == 0) return;
  data_ = read_csv(model.frozen.data);
  if (!std::ranges::includes(data_.lines, model.table.lines))
    throw InputError(data_.source + ": the file changed while it was read.");
  // Data that were themselves completed get new ones of these.
  std::erase_if(data_.columns, [](const Column& column) {
    return column.name() == ".imputation" || column.name() == ".line";
  });
  if (model.sem) {
    copy_cluster_values(data_, model.table);
    two_valued_ = two_valued_covariates(model, *model.sem);
  }
  if (data_.marks.comma) std::ranges::for_each(data_.columns, replace_decimal_commas);
}

std::string PredictionFiles::completed_data(const PredictResult& result, int imputation) const {
  struct Gaps {
    const PredictedVariable* variable = nullptr;
    std::span<const Prediction> left;
  };
  std::vector<Gaps> gaps;
  std::string text(kImputationMark);
  for (const Column& column : data_.columns) {
    text += csv_field(column.name()) + ',';
    const auto found = std::ranges::find(result.missing, column.name(), &PredictedVariable::name);
    gaps.push_back(found == result.missing.end() ? Gaps{} : Gaps{&*found, found->predictions});
  }
  for (std::size_t row = 0; row < data_.rows(); ++row) {
    text.back() = '\n';
    text += fmt::format("{},{},", imputation + 1, data_.lines[row]);
    for (std::size_t column = 0; column < gaps.size(); ++column) {
      auto& [variable, left] = gaps[column];
      if (!left.empty() && result.lines[left.front().unit] == data_.lines[row]) {
        const double draw = left.front().imputations[imputation];
        if (const auto two = two_valued_.find(variable->name); two != two_valued_.end()) {
          text += csv_field(two->second.round(draw));
        } else {
          append_value(text, *variable, draw);
        }
        left = left.subspan(1);
      } else {
        text += csv_field(data_.columns[column][row]);
      }
      text += ',';
    }
  }
  text.back() = '\n';
  return text;
}

std::vector<fs::path> PredictionFiles::write(const PredictResult& result, int threads) const {
  std::vector<fs::path> paths;
  std::vector<std::unique_ptr<OutputFile>> files;
  const auto start = [&](const SummaryFile& kind) -> OutputFile& {
    files.push_back(std::make_unique<OutputFile>(paths.emplace_back(folder_ / kind.name)));
    files.back()->write(kind.header);
    return *files.back();
  };
  const auto summarise = [&](const SummaryFile& kind, std::span<const PredictedVariable> variables,
                             auto unit_name) {
    if (!variables.empty()) write_summary(start(kind), variables, unit_name);
  };
  const auto line_of = [&](int row) { return std::to_string(result.lines[row]); };
  const auto predicted_line_of = [&](int row) { return std::to_string(result.predicted_lines[row]); };
  summarise(kScoresFile, result.scores, line_of);
  summarise(kClusterScoresFile, result.cluster_scores, [&](int cluster) {
    return fmt::format("{},{}", csv_field(result.clusters[cluster]), result.cluster_lines[cluster]);
  });
  summarise(kExpectedFile, result.expected, predicted_line_of);
  summarise(kPredictiveFile, result.predictive, predicted_line_of);
  if (!result.groups.empty()) start(kCoefficientsFile);
  for (const GroupCoefficients& group : result.groups) {
    write_summary(*files.back(), group.coefficients,
                  [&](int level) { return csv_field(group.name) + ',' + csv_field(group.levels[level]); });
  }
  summarise(kMissingFile, result.missing, line_of);
  for (const auto& file : files) file->close();

  const std::size_t summaries = files.size();
  for (int number = 1; number <= result.imputations; ++number) paths.push_back(imputed_file(folder_, number));
  files.resize(paths.size());
  parallel_for(result.imputations, threads, [&](std::size_t imputation) {
    const auto& file = files[summaries + imputation] =
        std::make_unique<OutputFile>(paths[summaries + imputation]);
    file->write(completed_data(result, static_cast<int>(imputation)));
    file->close();
  });
  prepare_output_folder(folder_, result.run.command);  // again, since a run can be long
  for (const fs::path& stale : prediction_files_in(folder_)) fs::remove(stale);
  for (const auto& file : files) file->commit();
  return paths;
}

}  // namespace calibrant
