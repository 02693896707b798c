#include "host/commands/fit_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "host/storage/chain_file.hpp"
#include "host/storage/output_file.hpp"
#include "host/storage/output_folder.hpp"
#include "host/support/parallel.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

void append_fields(std::string& line, std::span<const double> numbers) {
  for (const double number : numbers) {
    append_number(line, number);
    line += ',';
  }
}

std::vector<const ParameterFit*> written_columns(const FitResult& result) {
  std::vector<const ParameterFit*> written;
  for (const auto* list : {&result.parameters, &result.standardised, &result.r_squared}) {
    for (const ParameterFit& parameter : *list) {
      if (!parameter.column.empty()) written.push_back(&parameter);
    }
  }
  return written;
}

// With `log_lik`, each draw holds the model's whole value vector after the sampler's columns.
void write_draws(OutputFile& file, const FitResult& result, std::span<const double> draws,
                 const CompiledModel& model, const FitOptions& options) {
  const kernels::Execution one_core{
      .device = kernels::Device::cpu, .threads = 1, .simd = options.run.execution.simd};
  const std::size_t width = draws.size() / result.sampler.draws;
  const kernels::ModelShape shape = kernels::shape_of(model.description);
  const std::size_t points = options.log_lik ? shape.points() : 0;
  const std::vector<const ParameterFit*> written = written_columns(result);
  // Pointwise values are made a block at a time, so memory does not grow as draws times points.
  const std::size_t block_size = width * (1 + (1 << 20) / (points + width));
  std::string line;
  for (std::size_t start = 0; start < draws.size(); start += block_size) {
    const std::span<const double> block = draws.subspan(start, std::min(block_size, draws.size() - start));
    std::vector<double> pointwise;
    if (options.log_lik) {
      std::vector<double> values;
      for (std::size_t index = kernels::kSamplerColumns; index < block.size(); index += width)
        std::ranges::copy(block.subspan(index, shape.values), std::back_inserter(values));
      pointwise = kernels::pointwise_log_likelihoods(model.description, model.data, values, one_core);
    }
    for (std::size_t index = 0; index < block.size() / width; ++index) {
      const std::span<const double> draw = block.subspan(index * width, width);
      line.clear();
      append_fields(line, draw.first(kernels::kSamplerColumns));
      for (const ParameterFit* parameter : written) append_fields(line, draw.subspan(parameter->place, 1));
      append_fields(line, std::span(pointwise).subspan(index * points, points));
      line.back() = '\n';
      file.write(line);
    }
  }
}

}  // namespace

void write_chains(const FitResult& result, const CompiledModel& model, const FitOptions& options) {
  std::vector<std::string> columns;
  std::ranges::transform(written_columns(result), std::back_inserter(columns), &ParameterFit::column);
  for (int point = 1; options.log_lik && point <= kernels::shape_of(model.description).points(); ++point) {
    columns.push_back(fmt::format("{}.{}", kLogLikelihoodName, point));
  }
  std::vector<std::unique_ptr<OutputFile>> files(result.chains.size());
  parallel_for(files.size(), options.run.execution.threads, [&](std::size_t index) {
    const int chain = static_cast<int>(index) + 1;
    const std::vector<double>& draws = result.chains[index].draws;
    files[index] = std::make_unique<OutputFile>(chain_file(options.run.out, chain));
    OutputFile& file = *files[index];
    file.write(chain_header(result.sampler, options.run.seed, chain, draws[kernels::kStepSize], columns));
    write_draws(file, result, draws, model, options);
    file.write(kChainFooter);
    file.close();
  });
  // An earlier run may have had more chains. Its files go only now that the new ones are whole.
  for (const std::filesystem::path& stale : chain_files_in(options.run.out)) std::filesystem::remove(stale);
  for (const auto& file : files) file->commit();
}

}  // namespace calibrant
