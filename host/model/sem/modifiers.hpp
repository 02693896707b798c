// What multiplies a variable in lavaan's syntax.
#pragma once

#include "host/model/sem/draft.hpp"

namespace calibrant {

// Applies a relation's modifiers to its slot in one group. Throws InputError.
void apply_modifiers(const SemDraft& draft, const Relation& relation, Slot& slot);

// Throws InputError if the slot cannot have the value, or is fixed at another.
void fix_slot(const SemDraft& draft, Slot& slot, double value);

}  // namespace calibrant
