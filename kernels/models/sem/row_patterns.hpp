// Sorts rows into those that agree in some small whole numbers: which cells they lack, or their categories.
#pragma once

#include <cstdint>

#include "kernels/core/arena.hpp"
#include "kernels/core/team.hpp"

namespace calibrant::kernels::inline CALIBRANT_ISA {

class RowPatterns {
 public:
  CALIBRANT_HD RowPatterns(Arena& arena, int most_rows)
      : slots_(arena.take<int>(2 * static_cast<std::ptrdiff_t>(most_rows))),
        patterns_(arena.take<int>(most_rows)),
        starts_(arena.take<int>(most_rows + 1)),
        order_(arena.take<int>(most_rows)) {}

  // By key(row, column). Returns how many patterns there are. They keep the order of their first rows.
  template <class Team, class Key>
  CALIBRANT_HD int find(const Team& team, int rows, int columns, Key key) const {
    return static_cast<int>(sum(team, 1, [&](int) {
      const int count = number_rows(rows, columns, key);
      sort(rows, count);
      return static_cast<double>(count);
    }));
  }

  // The rows, pattern after pattern.
  [[nodiscard]] CALIBRANT_INLINE int row(int place) const { return order_[place]; }
  [[nodiscard]] CALIBRANT_INLINE int start(int pattern) const { return starts_[pattern]; }
  [[nodiscard]] CALIBRANT_INLINE int size(int pattern) const {
    return starts_[pattern + 1] - starts_[pattern];
  }

 private:
  template <class Key>
  CALIBRANT_HD int number_rows(int rows, int columns, Key key) const {
    constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
    const std::uint64_t slots = 2 * static_cast<std::uint64_t>(rows);
    for (std::uint64_t slot = 0; slot < slots; ++slot) slots_[slot] = -1;
    const auto agree = [&](int first, int second) {
      int column = 0;
      while (column < columns && key(first, column) == key(second, column)) ++column;
      return column == columns;
    };
    int count = 0;
    for (int row = 0; row < rows; ++row) {
      std::uint64_t hash = 0;
      for (int column = 0; column < columns; ++column) {
        hash = (hash ^ (hash >> 29U) ^ static_cast<std::uint64_t>(key(row, column) + 1)) * kMixer;
      }
      std::uint64_t slot = (hash >> 32U) * slots >> 32U;
      while (slots_[slot] >= 0 && !agree(slots_[slot], row)) slot = slot + 1 == slots ? 0 : slot + 1;
      if (slots_[slot] < 0) slots_[slot] = row;
      patterns_[row] = slots_[slot] == row ? count++ : patterns_[slots_[slot]];
    }
    return count;
  }

  CALIBRANT_HD void sort(int rows, int count) const {
    for (int pattern = 0; pattern <= count; ++pattern) starts_[pattern] = 0;
    for (int row = 0; row < rows; ++row) ++starts_[patterns_[row]];
    for (int pattern = 0; pattern < count; ++pattern) starts_[pattern + 1] += starts_[pattern];
    for (int row = rows - 1; row >= 0; --row) order_[--starts_[patterns_[row]]] = row;
  }

  int* slots_;  // a hash table of each pattern's first row
  int* patterns_;
  int* starts_;
  int* order_;
};

}  // namespace calibrant::kernels::inline CALIBRANT_ISA
