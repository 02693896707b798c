// Options of lavaan and blavaan that a study has no key for.
#pragma once

#include <string_view>

namespace calibrant {

// What to do in place of such an option, as a sentence. Empty for any other name.
std::string_view lavaan_option_advice(std::string_view name);

}  // namespace calibrant
