// A structural equation model on its way from a study to a spec. Its slots are lavaan's parameter table.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/model/model.hpp"
#include "host/model/priors/book.hpp"
#include "host/model/priors/resolve.hpp"
#include "host/model/sem/linear_form.hpp"
#include "host/model/sem/outline.hpp"

namespace calibrant {

struct SlotPrior {
  Distribution written;
  ResolvedPrior resolved;
  bool is_default = false;
  bool is_own = false;  // given for this parameter, not for its class
};

// A cell of the model's matrices, with all that the syntax and the defaults say of it.
struct Slot {
  SemCell cell;            // its name, place and start
  std::size_t offset = 0;  // in the syntax
  bool stated = false;
  bool freed = false;
  // Free but not reported, and deaf to class priors: part of a saturated model for what the syntax leaves
  // out.
  bool background = false;
  std::vector<Mention> labels;
  std::vector<Mention> equal_to;
  std::optional<Distribution> given_prior;  // from prior("...")
  Bounds bounds;                            // on the value that is reported
  std::string prior_class;

  // Equal slots have one holder. They are all fixed, or all solved, or else the holder has a prior.
  std::size_t holder = 0;
  std::optional<double> fixed;
  std::optional<LinearForm> solved;  // in other holders, by a constraint
  std::optional<SlotPrior> prior;

  [[nodiscard]] bool is(SemRole role) const { return cell.role == role; }
  // Whether its parameter is its value, and not an SD, a correlation or a log gap.
  [[nodiscard]] bool is_plain() const {
    return cell.is_path() || is(SemRole::intercept) || (is(SemRole::threshold) && cell.right == 0);
  }
  // Whether, if the two are equal, they can have one parameter. If not, one copies the other's value.
  [[nodiscard]] bool can_share(const Slot& other) const {
    return (is_plain() && other.is_plain()) || (is(SemRole::variance) && other.is(SemRole::variance));
  }
};

struct SemDraft {
  Model* model = nullptr;
  Outline outline;
  SemSpec spec;

  std::vector<const WrittenBlock*> blocks;   // by group, then level
  std::vector<Mention> variables;            // as the spec numbers them
  std::map<std::string, int> numbers;        // of those; a product under each of its spellings
  std::map<std::string, MeanAndSd> moments;  // of the observed variables, on a unit scale if they are ordinal
  std::vector<std::string> auxiliary;
  std::set<std::string> between_auxiliary;      // those that do not vary within a cluster
  std::vector<Slot> slots;                      // in the order they are reported
  std::map<std::string, std::size_t> labelled;  // slots, by the prior_key of their names and labels

  [[nodiscard]] const Study& study() const { return model->frozen; }
  [[nodiscard]] bool is_response(int variable) const { return variable < spec.first_factor(); }
  [[nodiscard]] bool is_factor(int variable) const {
    return !is_response(variable) && variable < spec.first_covariate();
  }
  [[nodiscard]] bool is_product(int variable) const { return variable >= spec.first_product(); }
  [[nodiscard]] bool is_ordinal(int variable) const {
    return is_response(variable) && spec.responses[variable].categories > 0;
  }
  [[nodiscard]] bool is_between_only(const std::string& name) const {
    return between_auxiliary.contains(name) || (outline.is_observed(name) && !outline.is_on_level(name, 0));
  }
  [[nodiscard]] int block_of(const Slot& slot) const {
    return (slot.cell.group * outline.levels) + slot.cell.level;
  }
  // A variable of one block, as an index below `nodes()`.
  [[nodiscard]] std::size_t node(int block, int variable) const {
    return (block * variables.size()) + variable;
  }
  [[nodiscard]] std::size_t nodes() const { return blocks.size() * variables.size(); }

  // The parameter behind a slot or its holder, once priors are chosen; null if it is fixed or solved.
  [[nodiscard]] const kernels::Parameter* parameter(const Slot& slot) const;
  // The value that the syntax or a constant() prior gives: a covariance from the latter is a correlation.
  [[nodiscard]] std::optional<double> constant(const Slot& slot) const;
  [[nodiscard]] bool is_zero(const Slot& slot) const { return constant(slot) == 0.0; }

  // These throw InputError. The first starts its message with the slot's name.
  [[noreturn]] void fail(const Slot& slot, std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const;
  void note(std::string text) const { model->notes.push_back(std::move(text)); }
};

// The slots around each node of a draft.
struct SlotGraph {
  struct Node {
    const Slot* variance = nullptr;
    const Slot* intercept = nullptr;
    std::vector<const Slot*> incoming;  // paths
    std::vector<const Slot*> outgoing;
  };

  explicit SlotGraph(const SemDraft& draft);
  [[nodiscard]] const Node& at(int block, int variable) const {
    return nodes_[draft_->node(block, variable)];
  }
  // By variable: whether paths that are not zero, and products, lead there from `start`.
  [[nodiscard]] std::vector<bool> reached_from(int block, int start) const;

 private:
  const SemDraft* draft_;
  std::vector<Node> nodes_;
};

}  // namespace calibrant
