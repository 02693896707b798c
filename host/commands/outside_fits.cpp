#include "host/commands/outside_fits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <set>
#include <unordered_map>

#include "host/commands/run.hpp"
#include "host/model/regression/design.hpp"
#include "host/storage/names.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

using Spellings = std::vector<std::string>;

// Draws files can have tens of thousands of columns, too many to search once for each name.
class ColumnIndex {
 public:
  explicit ColumnIndex(const Table& table) : table_(&table) {
    for (const Column& column : table.columns) columns_.emplace(column.name(), &column);
  }

  [[nodiscard]] const Column* find(const Spellings& spellings) const {
    for (const std::string& spelling : spellings) {
      if (const auto found = columns_.find(spelling); found != columns_.end()) return found->second;
    }
    return nullptr;
  }

  [[nodiscard]] const Column& at(const Spellings& spellings) const {
    if (const Column* column = find(spellings)) return *column;
    Spellings quoted(spellings.size());
    std::ranges::transform(spellings, quoted.begin(), in_quotes);
    throw InputError(fmt::format("{}: the header has no column {}.{}", table_->source,
                                 fmt::join(quoted, " or "),
                                 suggest_names(spellings.front(), table_->names())));
  }

 private:
  const Table* table_;
  std::unordered_map<std::string_view, const Column*> columns_;
};

std::vector<Spellings> spellings_of(const std::vector<std::string>& names) {
  const std::vector<std::string> aliases = plain_aliases(names);
  std::vector<Spellings> all;
  for (std::size_t index = 0; index < names.size(); ++index) {
    Spellings& spellings =
        all.emplace_back(Spellings{names[index], dotted_name(names[index]), aliases[index]});
    spellings.erase(std::ranges::unique(spellings).begin(), spellings.end());
  }
  return all;
}

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

// A whole value vector. Cells that are free but not reported are not in the files, so they stay at their
// priors' centres in the truth and the draws alike, which leaves log_lik a valid quantity to rank.
std::vector<double> unreported_values(const Model& model) {
  std::vector<double> values = model.compiled.fixed_values;
  for (std::size_t index = 0; model.sem && index < model.sem->cells.size(); ++index) {
    const SemCell& cell = model.sem->cells[index];
    if (cell.reported || cell.parameter < 0) continue;
    values[index] =
        std::pow(model.sem->parameters[cell.parameter].centre, cell.role == SemRole::variance ? 2 : 1);
  }
  return values;
}

kernels::RankedFit failed(kernels::FitFailure failure) {
  return {.fit = {.failure = failure}, .quantities = {}};
}

}  // namespace

OutsideFits::OutsideFits(SimulationFolder folder, const RunOptions& options)
    : folder_(std::move(folder)),
      seed_(options.seed),
      execution_{.device = kernels::Device::cpu, .threads = 1, .simd = options.execution.simd},
      model_(folder_.load_model()) {
  const Table truth = read_csv(folder_.truth_file(), CsvKind::draws);
  files_ = folder_.draws_files();
  read_sims(truth);
  if (model_) {
    choose_from_model(*model_, truth, options.group_effects);
  } else {
    choose_from_truth(truth);
  }
}

void OutsideFits::read_sims(const Table& truth) {
  const Column& column = truth.at("sim");
  std::set<std::int64_t> seen;
  for (const double number : read_numbers(truth, column, CsvKind::draws)) {
    const bool is_count = number >= 1 && number < 1e15 && number == std::floor(number);
    if (!is_count || !seen.insert(std::llround(number)).second) {
      throw InputError(truth.place(column, sims_.size()) +
                       ": each simulation needs its own whole number, from 1 up.");
    }
    sims_.push_back(std::llround(number));
  }
  for (const auto& [sim, files] : files_) {
    if (!seen.contains(sim)) {
      throw InputError(fmt::format("{}: {} has no simulation {}. Are these the draws of another run?",
                                   files.front().string(), truth.source, sim));
    }
  }
}

void OutsideFits::choose_from_model(const Model& model, const Table& truth, bool group_effects) {
  const CompiledModel& compiled = model.compiled;
  const std::vector<Quantity> quantities =
      varying_quantities(compiled, group_effects || likelihood_reads_effects(compiled));
  const ColumnIndex columns(truth);
  // Version 0.1.0 could name an interaction's variables in another order than brms does.
  std::vector<std::string> names = names_of(quantities);
  for (std::string& name : names) {
    const Column* other =
        columns.find({name}) == nullptr ? columns.find(reordered_names(name, "b_")) : nullptr;
    if (other != nullptr) name = other->name();
  }
  const std::vector<Spellings> spellings = spellings_of(names);
  if (group_effects && !compiled.group_effects.empty() && columns.find(spellings.back()) == nullptr) {
    throw InputError(truth.source + " has no group effects to rank. Run simulate with --group-effects too.");
  }
  for (std::size_t index = 0; index < quantities.size(); ++index) {
    variables_.push_back({.spellings = spellings[index],
                          .value = quantities[index].value,
                          .truths = read_numbers(truth, columns.at(spellings[index]), CsvKind::draws)});
  }
  ranked_ = varying_quantities(compiled, group_effects).size();
  if (variables_.size() > ranked_ && !draws_have_any(std::span(variables_).subspan(ranked_))) {
    notes_.push_back(
        fmt::format("The draws have no group effects, such as {}, so log_lik takes them as zero in the truth "
                    "and the draws "
                    "alike. It still depends on the data, and the test is still valid.",
                    variables_[ranked_].spellings.front()));
    variables_.resize(ranked_);
  }
}

void OutsideFits::choose_from_truth(const Table& truth) {
  std::vector<std::string> names = truth.names();
  std::erase(names, "sim");
  std::ranges::stable_partition(names, [](const std::string& name) { return name != kLogLikelihoodName; });
  const ColumnIndex columns(truth);
  std::vector<std::string> constants;
  for (const Spellings& spellings : spellings_of(names)) {
    Variable variable{.spellings = spellings,
                      .truths = read_numbers(truth, columns.at(spellings), CsvKind::draws)};
    std::vector<double> known = variable.truths;
    std::erase_if(known, [](double value) { return std::isnan(value); });
    std::ranges::sort(known);
    const bool is_constant = known.size() > 1 && known.front() == known.back();
    variable.is_discrete =
        std::ranges::adjacent_find(known) != known.end() &&
        std::ranges::all_of(known, [](double value) { return value == std::floor(value); });
    if (is_constant) {
      constants.push_back(spellings.front());
    } else if (spellings.front() != kLogLikelihoodName || draws_have_any({&variable, 1})) {
      variables_.push_back(std::move(variable));
    }
  }
  if (variables_.empty())
    throw InputError(truth.source + ": no column but 'sim' varies, so there is nothing to rank.");
  ranked_ = variables_.size();
  if (!constants.empty()) {
    notes_.push_back(fmt::format("Left out as constant in truth.csv: {}.", fmt::join(constants, ", ")));
  }
  if (variables_.back().spellings.front() != kLogLikelihoodName) {
    notes_.emplace_back(
        "The folder has no study, and truth.csv and the draws do not both have a log_lik column, so only the "
        "parameters are ranked. That cannot catch a sampler that ignores some or all of the data.");
  }
}

bool OutsideFits::draws_have_any(std::span<const Variable> variables) const {
  for (const auto& [sim, files] : files_) {
    const DrawsFile file(files.front());
    if (file.draws() == 0) continue;
    const ColumnIndex columns(file.table());
    return std::ranges::any_of(variables,
                               [&](const Variable& each) { return columns.find(each.spellings) != nullptr; });
  }
  return false;
}

std::vector<std::string> OutsideFits::ranked_names() const {
  std::vector<std::string> names;
  for (const Variable& variable : std::span(variables_).first(ranked_))
    names.push_back(variable.spellings.front());
  if (model_) names.emplace_back(kLogLikelihoodName);
  return names;
}

std::optional<OutsideFits::Draws> OutsideFits::read_draws(std::int64_t sim) const {
  const auto found = files_.find(sim);
  if (found == files_.end()) return std::nullopt;
  Draws draws;
  for (const std::filesystem::path& path : found->second) {
    const DrawsFile file(path);
    if (draws.chains == 0) {
      draws.count = file.draws() * found->second.size();
      draws.values.resize(draws.count * variables_.size());
    }
    if (file.draws() == 0 || file.draws() * found->second.size() != draws.count) return std::nullopt;
    const ColumnIndex columns(file.table());
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      std::ranges::copy(file.numbers(columns.at(variables_[index].spellings)),
                        &draws.values[index * draws.count + draws.chains * file.draws()]);
    }
    if (const Column* divergent = columns.find({"divergent__"})) {
      draws.divergences += static_cast<int>(std::ranges::count(file.numbers(*divergent), 1.0));
    }
    ++draws.chains;
  }
  return draws;
}

std::vector<double> OutsideFits::log_likelihoods(const Model& model, std::size_t row,
                                                 const Draws& draws) const {
  std::vector<double> values;
  std::vector<double> point = unreported_values(model);
  for (std::size_t draw = 0; draw <= draws.count; ++draw) {
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      const Variable& variable = variables_[index];
      point[variable.value] =
          draw < draws.count ? draws.values[index * draws.count + draw] : variable.truths[row];
    }
    values.insert(values.end(), point.begin(), point.end());
  }
  return kernels::log_likelihoods(model.compiled.description,
                                  read_responses(model, folder_.data_file(sim(row))), values, execution_);
}

// The data can leave no doubt about a discrete quantity. Its equal draws then have no ESS, but are no
// sign of a stuck chain, so they are ranked as noise with the truth among them or to one side.
kernels::RankedFit OutsideFits::rank_draws(Draws& draws, std::vector<double> truths, std::size_t parameters,
                                           const kernels::FitLimits& limits, std::int64_t sim) const {
  std::map<std::size_t, kernels::QuantityRecord> certain;
  std::seed_seq key{seed_, seed_ >> 32U, static_cast<std::uint64_t>(sim)};
  std::mt19937 random(key);
  for (std::size_t index = 0; index < ranked_; ++index) {
    const std::span<double> values = std::span(draws.values).subspan(index * draws.count, draws.count);
    const double value = values.front();
    if (!variables_[index].is_discrete || std::ranges::count(values, value) < std::ssize(values)) continue;
    certain[index] = {.truth = truths[index], .mean = value};
    std::ranges::generate(values, std::ref(random));
    truths[index] =
        truths[index] == value ? static_cast<double>(random()) : std::copysign(1e10, truths[index] - value);
  }
  kernels::RankedFit ranked = kernels::rank_fit(draws.values, draws.chains, truths,
                                                static_cast<int>(parameters), limits, seed_, sim - 1);
  for (auto& [index, record] : certain) {
    record.rank = ranked.quantities[index].rank;
    record.bin = ranked.quantities[index].bin;
    ranked.quantities[index] = record;
  }
  return ranked;
}

kernels::RankedFit OutsideFits::rank(std::size_t row, const kernels::FitLimits& limits) const {
  std::vector<double> truths(variables_.size());
  std::ranges::transform(variables_, truths.begin(),
                         [&](const Variable& variable) { return variable.truths[row]; });
  if (!all_finite(truths)) return failed(kernels::FitFailure::simulation);
  std::optional<Draws> draws = read_draws(sim(row));
  if (!draws || !all_finite(draws->values)) return failed(kernels::FitFailure::start);

  std::size_t parameters = ranked_;
  if (model_) {
    const std::vector<double> log_lik = log_likelihoods(*model_, row, *draws);
    if (!all_finite(log_lik)) return failed(kernels::FitFailure::start);
    truths.resize(ranked_);
    truths.push_back(log_lik.back());
    draws->values.resize(ranked_ * draws->count);
    draws->values.insert(draws->values.end(), log_lik.begin(), log_lik.end() - 1);
  } else if (variables_.back().spellings.front() == kLogLikelihoodName) {
    --parameters;
  }
  kernels::RankedFit ranked = rank_draws(*draws, truths, parameters, limits, sim(row));
  ranked.fit.divergences = draws->divergences;
  if (draws->divergences > limits.max_divergent_share * static_cast<double>(draws->count)) {
    ranked.fit.failure = kernels::FitFailure::divergences;
  }
  return ranked;
}

}  // namespace calibrant
