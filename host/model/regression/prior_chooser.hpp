// Finds the most specific prior for a regression's parameter, and records it.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "host/model/model.hpp"
#include "host/model/priors/book.hpp"
#include "host/model/priors/resolve.hpp"

namespace calibrant {

struct PriorRequest {
  std::string name;
  std::vector<std::string> classes;  // the most specific first
  std::string shown_class;
  std::vector<std::string> other_names{};
};

struct ChosenPrior {
  Distribution distribution;
  bool is_default = false;
};

// Methods throw InputError.
class PriorChooser {
 public:
  // A prior under one of `names` is that parameter's alone, even if a class is spelt the same.
  PriorChooser(Model& model, std::set<std::string> names)
      : model_(&model), book_(model.frozen), names_(std::move(names)) {}

  PriorBook& book() { return book_; }

  // The default is a normal, or its text; empty text means that the data give none.
  ChosenPrior choose(const PriorRequest& request, const DefaultPrior& fallback);
  ChosenPrior choose(const PriorRequest& request, const std::string& fallback);

  // A constant must lie strictly within `bounds`.
  kernels::Parameter resolve(const PriorRequest& request, const ChosenPrior& chosen, Domain domain,
                             std::string_view remark = {}, Bounds bounds = {});
  void record(const PriorRequest& request, const ChosenPrior& chosen, std::string remark = {});

 private:
  const Distribution* find(const PriorRequest& request);

  Model* model_;
  PriorBook book_;
  std::set<std::string> names_;
};

}  // namespace calibrant
