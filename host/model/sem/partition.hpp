#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace calibrant {

// Indices joined into sets, each known by its smallest member.
class Partition {
 public:
  explicit Partition(std::size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), std::size_t{0});
  }

  std::size_t first(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(std::size_t one, std::size_t other) {
    const auto [smaller, larger] = std::minmax({first(one), first(other)});
    parents_[larger] = smaller;
  }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace calibrant
