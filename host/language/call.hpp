// Calls and their arguments, as R reads and prints them.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "host/language/expression.hpp"

namespace calibrant {

// The argument for each of `names`, by keyword and then by position, or null. Throws InputError at any other
// argument, and if one of the first `required` is absent.
std::vector<const Expression*> match_arguments(const Expression& call, const SourceText& source,
                                               std::initializer_list<std::string_view> names,
                                               std::size_t required = 1);

// TRUE or FALSE, or `fallback` for null. Throws InputError.
bool read_flag(const Expression* argument, const SourceText& source, bool fallback);

// Throws InputError unless it is a whole number in this range.
int read_count(const Expression& argument, const SourceText& source, int least, int most);

// The cells of 3, "a", 0:4 or c(...) of these. Throws InputError.
std::vector<std::string> read_values(const Expression& written, const SourceText& source);

// As R prints the expression, without spaces or backticks.
std::string deparse(const Expression& expression);

// Throws InputError, saying that `what` is not supported.
[[noreturn]] void refuse_syntax(const Expression& node, const SourceText& source, std::string_view what,
                                std::string_view advice = {});

}  // namespace calibrant
