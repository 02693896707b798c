// Markov steps for the parts of a row that are not normal given its data: the latent responses behind its
// categories, and the variables that are multiplied. Everything else is integrated out.
#pragma once

#include <span>
#include <vector>

#include "host/model/analysis/conditional.hpp"
#include "host/model/analysis/equations.hpp"

namespace calibrant {

// For one posterior draw and one pattern of missing cells.
class RowChain {
 public:
  // Of `known`, the first `fixed` are continuous data and the rest are sampled. They have a joint density.
  RowChain(const Equations& equations, std::span<const double> values, const ReducedForm& form,
           const Conditional& conditional, std::span<const int> known, int fixed);

  // Moves `variables`, a column for each of `rows`, far enough to forget the last posterior draw, or the
  // start.
  void advance(Dense& variables, std::span<const int> rows, bool starting, Noise& noise);

 private:
  struct Site {
    int variable = 0;
    bool multiplied = false;
    std::vector<double> cuts;  // of an ordinal response, with an infinity at each end
    double sd = 0;             // given the other sites; if it is multiplied, given only the data
    double lowest = 0;         // in the current row
    double highest = 0;
  };

  void enter_row(int row);
  void set(int variable, double value);
  void multiply();
  void draw_linear(const Site& site, Noise& noise);
  void draw_multiplied(const Site& site, Noise& noise);

  const SemSpec& spec_;
  std::span<const double> means_;
  Dense precision_;  // of all the variables' deviations, products included
  std::vector<Site> sites_;

  int sweeps_ = 0;

  std::vector<double> deviations_;  // of the current row from `means_`
  std::vector<int> moved_;          // by a step on a multiplied site: itself and the products
  std::vector<double> before_;
  std::vector<double> pulls_;
};

}  // namespace calibrant
