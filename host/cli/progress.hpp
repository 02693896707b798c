#pragma once

#include <cstdint>
#include <functional>

namespace calibrant {

// Draws a bar with the time left on standard error. Empty unless that is a terminal.
std::function<void(std::int64_t done, std::int64_t total)> terminal_progress();

// The same for work whose length is unknown: it shows the time taken.
std::function<void(double seconds, bool finished)> terminal_clock();

// Clears a bar that an error left behind.
void erase_progress();

}  // namespace calibrant
