// The entries of a study's `categories`.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "host/language/source_text.hpp"

namespace calibrant {

inline constexpr std::size_t kMostCategories = 50;

// The variable, which is empty for all, and its codes. Throws InputError.
std::pair<std::string, std::vector<std::string>> parse_categories_entry(const SourceText& entry);

// The entry that gives a variable these codes.
std::string categories_entry(const std::string& name, const std::vector<std::string>& codes);

}  // namespace calibrant
