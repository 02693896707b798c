// The prior table as the host sees it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/priors/parameter.hpp"

namespace calibrant::kernels {

// Names of the distributions, as Stan spells them.
std::vector<std::string_view> prior_family_names();

// A parameter with the prior `family(arguments)` on `scale`, cut to values in [lower, upper].
// Throws std::invalid_argument, with a cause fit for the user, for an unknown family, a wrong
// count of arguments, an argument out of range, or a prior with almost no mass inside the bounds.
Parameter make_parameter(std::string_view family, std::span<const double> arguments,
                         PriorScale scale = PriorScale::plain, double lower = -kInfinity,
                         double upper = kInfinity);

Parameter constant_parameter(double value);

// Draws from its prior. Each (seed, stream) has its own random numbers.
void draw_values(const Parameter& parameter, std::uint64_t seed, std::int64_t stream, std::span<double> out);

}  // namespace calibrant::kernels
