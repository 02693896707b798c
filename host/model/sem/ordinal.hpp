// The study's `ordered` and `categories`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/model/sem/draft.hpp"
#include "host/study/categories.hpp"

namespace calibrant {

// The ordinal responses, each with the codes that the study gives it, if any. Throws InputError.
std::map<std::string, std::vector<std::string>> ordinal_responses(const SemDraft& draft);

}  // namespace calibrant
