// The expressions of := and of constraints, over labelled parameters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/model/sem/draft.hpp"

namespace calibrant {

// The model's := statements, each after those that it uses. Throws InputError.
std::vector<const Equation*> ordered_definitions(const SemDraft& draft);

// The slot with this label or name. Throws InputError if there is none.
std::size_t find_slot(const SemDraft& draft, const Mention& label);

// Reads expressions as linear forms in slots. Throws InputError.
class Linearizer {
 public:
  explicit Linearizer(const SemDraft& draft);

  // Empty if the expression is not linear.
  [[nodiscard]] std::optional<LinearForm> read(const Expression& expression) const;

 private:
  const SemDraft* draft_;
  std::map<std::string, std::optional<LinearForm>> definitions_;
};

}  // namespace calibrant
