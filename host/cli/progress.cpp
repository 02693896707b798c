#include "host/cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>

namespace calibrant {

std::function<void(std::int64_t, std::int64_t)> terminal_progress() {
  using Clock = std::chrono::steady_clock;
  if (isatty(STDERR_FILENO) == 0) return {};
  return [start = Clock::now(), drawn = Clock::now()](std::int64_t done, std::int64_t total) mutable {
    constexpr int kWidth = 30;
    const Clock::time_point now = Clock::now();
    if (done == total) erase_progress();
    if (done == total || now - drawn < std::chrono::milliseconds(200)) return;
    drawn = now;
    const double share = static_cast<double>(done) / static_cast<double>(total);
    const std::int64_t left =
        std::llround(std::chrono::duration<double>(now - start).count() * (1 - share) / share);
    fmt::print(stderr, "\r[{:<{}}] {}/{}, {}:{:02} left\x1b[K", std::string(kWidth * done / total, '='),
               kWidth, done, total, left / 60, left % 60);
  };
}

std::function<void(double, bool)> terminal_clock() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [](double seconds, bool finished) {
    const std::int64_t taken = std::llround(seconds);
    finished ? erase_progress()
             : fmt::print(stderr, "\rSampling, {}:{:02} so far\x1b[K", taken / 60, taken % 60);
  };
}

void erase_progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\x1b[K", stderr);
}

}  // namespace calibrant
