// A model's free parameters, and its cells as functions of them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/model/analysis/dual.hpp"
#include "host/model/analysis/equations.hpp"
#include "host/model/analysis/noise.hpp"

namespace calibrant {

// A parameter that is not constant, or one correlation of an LKJ block.
struct Unknown {
  std::vector<int> cells;
  bool near_zero = false;  // a cross-loading or a correlation with a small-variance prior around zero
};

class Unknowns {
 public:
  // `equations` go by group, and within it by level.
  Unknowns(const SemSpec& spec, std::span<const Equations> equations);

  [[nodiscard]] std::span<const Unknown> all() const { return unknowns_; }
  // Values in general position, of sizes that keep the implied moments well conditioned.
  [[nodiscard]] std::vector<double> random_point(Noise& noise) const;
  // With their derivatives in the unknown `moved`, which may be -1.
  [[nodiscard]] std::vector<Dual> cells_at(std::span<const double> point, int moved) const;

 private:
  struct Evaluation {
    std::span<const double> point;
    int moved;
    std::vector<std::optional<Dual>> cells;
  };

  [[nodiscard]] const Equations& equations_of(const SemCell& cell) const {
    return equations_[cell.group * spec_.levels() + cell.level];
  }
  [[nodiscard]] bool is_cross_loading(const SemCell& cell) const;
  [[nodiscard]] double random_value(const SemCell& cell, Noise& noise) const;
  Dual cell_at(int index, Evaluation& evaluation) const;

  const SemSpec& spec_;
  std::span<const Equations> equations_;
  std::vector<Unknown> unknowns_;
  std::vector<int> unknown_of_cell_;  // -1 for none
  std::vector<double> sizes_;         // of each variable: a covariate's root mean square, and otherwise 1
};

}  // namespace calibrant
