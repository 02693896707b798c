// The study's `ordered` and `categories`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/model/sem/draft.hpp"

namespace calibrant {

inline constexpr std::size_t kMostCategories = 50;

// The ordinal responses, each with the codes that the study gives it, if any. Throws InputError.
std::map<std::string, std::vector<std::string>> ordinal_responses(const SemDraft& draft);

// An entry of `categories` that gives a variable these codes.
std::string categories_entry(const std::string& name, const std::vector<std::string>& codes);

}  // namespace calibrant
