// From lavaan syntax and its data to a factor model.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/data/variable.hpp"
#include "host/model/builders.hpp"
#include "host/model/factor/slot_priors.hpp"
#include "host/model/sem/partition.hpp"
#include "host/support/error.hpp"
#include "host/support/text.hpp"

namespace calibrant {
namespace {

std::vector<Moments> read_indicators(Model& model, const FactorStructure& structure, const SourceText& source,
                                     FactorSpec& spec) {
  const Table table = read_csv(model.frozen.data);
  model.responses = require_columns(table, std::span(structure.variables).first(structure.observed), source);
  require_complete(table, model.responses, "Missing data in a factor model are not supported yet.");
  model.table = complete_rows(table, model.responses, model.notes);
  spec.rows = static_cast<int>(model.table.rows());
  std::vector<Moments> indicators;
  for (Column& column : model.table.columns) {
    const std::vector<double> numbers = read_measurements(model.table, column);
    use_decimal_points(column, numbers);
    spec.data.insert(spec.data.end(), numbers.begin(), numbers.end());
    if (indicators.emplace_back(moments_of(numbers)).sd == 0) {
      throw InputError(fmt::format("{}: the indicator {} is the same in every row.", table.source,
                                   in_quotes(column.name())));
    }
  }
  return indicators;
}

class SpecWriter {
 public:
  SpecWriter(const FactorStructure& structure, std::vector<SlotPrior>& priors, const SourceText& source,
             FactorSpec& spec)
      : structure_(&structure), priors_(priors), source_(&source), spec_(&spec) {}

  void write() && {
    Partition joined(structure_->variables.size());
    std::vector<std::size_t> covariances;
    for (std::size_t index = 0; index < priors_.size(); ++index) {
      const Slot& slot = structure_->slots[index];
      if (slot.kind == SlotKind::loading) spec_->loadings.push_back(entry(index));
      if (slot.kind == SlotKind::variance) spec_->variances.push_back(entry(index));
      if (slot.kind == SlotKind::intercept) spec_->intercepts.push_back(entry(index));
      if (slot.kind != SlotKind::covariance || priors_[index].is_fixed_at_zero()) continue;
      covariances.push_back(index);
      joined.join(slot.left, slot.right);
    }
    std::map<std::size_t, std::vector<std::size_t>> blocks;
    for (const std::size_t index : covariances)
      blocks[joined.first(structure_->slots[index].left)].push_back(index);
    for (const auto& [first, pairs] : blocks) add_block(pairs);
  }

 private:
  SemEntry entry(std::size_t index, bool has_parameter = true) {
    const Slot& slot = structure_->slots[index];
    SemEntry result{slot.fixed ? "" : slot.name, slot.left, slot.right};
    if (!has_parameter) return result;
    const auto [place, is_new] =
        parameters_.try_emplace(slot.tie, static_cast<int>(spec_->parameters.size()));
    if (is_new) spec_->parameters.push_back(priors_[index].parameter());
    result.parameter = place->second;
    return result;
  }

  [[nodiscard]] bool has_family(std::size_t index, std::string_view family) const {
    const std::optional<Distribution>& written = priors_[index].written;
    return written && written->family == family;
  }

  void add_block(const std::vector<std::size_t>& pairs) {
    std::set<int> variables;
    for (const std::size_t index : pairs)
      variables.insert({structure_->slots[index].left, structure_->slots[index].right});
    const std::size_t size = variables.size();
    const auto joins_lkj = [&](std::size_t index) {
      const bool same = priors_[index].resolved.distribution == priors_[pairs[0]].resolved.distribution;
      return same && (has_family(index, "lkj") || (has_family(index, "beta") && !priors_[index].is_own));
    };
    const bool is_lkj =
        size > 2 && 2 * pairs.size() == size * (size - 1) && std::ranges::all_of(pairs, joins_lkj);
    SemBlock& block = spec_->blocks.emplace_back();
    if (is_lkj) block.lkj_shape = priors_[pairs[0]].parameter().arguments.first;
    for (const std::size_t index : pairs) {
      block.covariances.push_back(entry(index, !is_lkj));
      ResolvedPrior& prior = priors_[index].resolved;
      if (block.lkj_shape) {
        prior.remark = fmt::format("jointly, on the correlations of {} variables", size);
        if (has_family(index, "beta")) prior.add_remark("from rho = " + prior.distribution);
        prior.distribution = fmt::format("lkj({})", *block.lkj_shape);
      } else if (size > 2 && has_family(index, "lkj")) {
        const Slot& slot = structure_->slots[index];
        source_->fail(slot.offset,
                      fmt::format("{} cannot take lkj, which needs every correlation in its block to "
                                  "be free and to share it. Use beta(a, b).",
                                  slot.name));
      } else if (size > 2 && !prior.parameter.is_constant()) {
        prior.add_remark("cut to valid correlation matrices");
      }
    }
    if (size > 2) check_fixed_correlations(pairs, variables);
  }

  // Sampling starts with the free correlations near 0, so the fixed ones must be valid by themselves.
  void check_fixed_correlations(const std::vector<std::size_t>& pairs, const std::set<int>& variables) const {
    const std::size_t size = variables.size();
    const auto place = [&](int variable) {
      return std::distance(variables.begin(), variables.find(variable));
    };
    std::vector<std::vector<double>> matrix(size, std::vector<double>(size));
    for (std::size_t i = 0; i < size; ++i) matrix[i][i] = 1;
    for (const std::size_t index : pairs) {
      const Slot& slot = structure_->slots[index];
      const kernels::Parameter& parameter = priors_[index].parameter();
      if (parameter.is_constant()) matrix[place(slot.left)][place(slot.right)] = parameter.centre;
    }
    for (std::size_t pivot = 0; pivot < size; ++pivot) {
      if (matrix[pivot][pivot] <= 0) {
        source_->fail(
            structure_->slots[pairs[0]].offset,
            "the fixed correlations of this block, with its free ones at 0, are not a valid matrix.");
      }
      for (std::size_t i = pivot + 1; i < size; ++i) {
        for (std::size_t j = i; j < size; ++j)
          matrix[i][j] -= matrix[pivot][i] * matrix[pivot][j] / matrix[pivot][pivot];
      }
    }
  }

  const FactorStructure* structure_;
  std::span<SlotPrior> priors_;
  const SourceText* source_;
  FactorSpec* spec_;
  std::map<std::size_t, int> parameters_;  // by tie
};

// Indicators with no residual each need a factor of their own, or the data have no density.
void check_exact_indicators(const FactorStructure& structure, std::span<const SlotPrior> priors,
                            const SourceText& source) {
  std::vector<bool> exact(structure.variables.size());
  for (std::size_t index = 0; index < priors.size(); ++index) {
    const Slot& slot = structure.slots[index];
    if (slot.kind == SlotKind::variance) exact[slot.left] = priors[index].is_fixed_at_zero();
  }
  std::vector<std::vector<int>> factors(structure.observed);
  for (std::size_t index = 0; index < priors.size(); ++index) {
    const Slot& slot = structure.slots[index];
    if (slot.kind == SlotKind::loading && !exact[slot.left] && !priors[index].is_fixed_at_zero()) {
      factors[slot.right].push_back(slot.left);
    }
  }
  std::map<int, int> owners;
  const auto claim = [&](const auto& self, int indicator, std::set<int>& tried) -> bool {
    return std::ranges::any_of(factors[indicator], [&](int factor) {
      if (!tried.insert(factor).second || (owners.contains(factor) && !self(self, owners[factor], tried)))
        return false;
      owners[factor] = indicator;
      return true;
    });
  };
  for (int indicator = 0; indicator < structure.observed; ++indicator) {
    if (std::set<int> tried; !exact[indicator] || claim(claim, indicator, tried)) continue;
    const Mention& variable = structure.variables[indicator];
    source.fail(variable.offset,
                fmt::format("{} has no residual variance and no factor to itself, so the model's "
                            "covariance matrix is singular.",
                            in_quotes(variable.name)));
  }
}

void report_priors(Model& model, const FactorStructure& structure, std::span<const SlotPrior> priors) {
  for (std::size_t index = 0; index < priors.size(); ++index) {
    const Slot& slot = structure.slots[index];
    if (slot.fixed) continue;
    ResolvedPrior prior = priors[index].resolved;
    if (slot.tie != index) prior.add_remark("equal to " + structure.slots[slot.tie].name);
    model.priors.push_back({slot.name, prior_class(structure, slot), prior.distribution, prior.remark,
                            priors[index].is_default});
  }
}

// One set of class priors often serves several models, as in blavaan, so a spare one is only noted.
void note_spare_classes(Model& model, const FactorStructure& structure, PriorBook& book) {
  for (const std::string name : {"nu", "alpha", "lambda", "theta", "psi", "rho"}) {
    const auto is_member = [&](const Slot& slot) {
      return !slot.fixed && prior_class(structure, slot) == name;
    };
    if (book.find(name) != nullptr && std::ranges::none_of(structure.slots, is_member)) {
      model.notes.push_back(
          fmt::format("The prior for {} is not used: no parameter of that class is free.", name));
    }
  }
}

}  // namespace

void build_factor_model(Model& model) {
  const SourceText source = model.frozen.sem.value_or(SourceText{});
  const FactorStructure structure = factor_structure(source, model.frozen.std_lv);
  PriorBook book(model.frozen);
  FactorSpec spec;
  spec.observed = structure.observed;
  spec.factors = static_cast<int>(structure.variables.size()) - spec.observed;
  std::vector<SlotPrior> priors =
      slot_priors(structure, read_indicators(model, structure, source, spec), book, source);
  note_spare_classes(model, structure, book);
  book.check_all_found();
  check_exact_indicators(structure, priors, source);
  hold_signs(structure, priors);
  SpecWriter(structure, priors, source, spec).write();
  report_priors(model, structure, priors);
  model.title = fmt::format("Factor model with {} indicator{} and {} factor{}", spec.observed,
                            spec.observed == 1 ? "" : "s", spec.factors, spec.factors == 1 ? "" : "s");
  model.compiled = compile(spec);
}

}  // namespace calibrant
