// A response's family, as the study spells it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/language/source_text.hpp"
#include "kernels/families/catalogue.hpp"

namespace calibrant {

struct ComponentChoice {
  int family = 0;
  std::vector<kernels::LinkFunction> links;  // one for each of its parameters

  [[nodiscard]] const kernels::FamilyInfo& info() const { return kernels::likelihood_families()[family]; }
};

struct FamilyChoice {
  SourceText source;
  std::vector<ComponentChoice> components;  // in a mixture, they all allow the same responses
  bool ordered = false;
  std::optional<std::string> reference;  // categorical(refcat = )
  std::string title;

  [[nodiscard]] const kernels::FamilyInfo& info() const { return components[0].info(); }
  [[nodiscard]] bool is_mixture() const { return components.size() > 1; }
};

// Throws InputError.
FamilyChoice parse_family(const SourceText& source);

// Whether its responses are just 0 and 1.
bool is_binary(const kernels::FamilyInfo& family);

}  // namespace calibrant
