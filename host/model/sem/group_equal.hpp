// The study's `group_equal` and `group_partial`.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "host/model/sem/draft.hpp"

namespace calibrant {

// The kinds of parameter that the study holds equal, as lavaan names them. Throws InputError.
std::set<std::string> equal_kinds(const Study& study);

// By slot, the first that group_equal holds it equal to, which may be itself. Throws InputError.
std::vector<std::size_t> group_partners(const SemDraft& draft);

}  // namespace calibrant
