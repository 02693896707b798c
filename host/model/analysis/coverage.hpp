// What one group's rows observe, whatever the values in them.
#pragma once

#include <vector>

#include "host/model/analysis/equations.hpp"

namespace calibrant {

struct ResponsePair {
  int first = 0;
  int second = 0;  // no later than the first
};

struct Coverage {
  std::vector<ResponsePair> in_one_row;
  std::vector<ResponsePair> across_a_cluster;  // in two of its rows
  // For each response, a basis by rows of the (1, covariates) of the rows that have it.
  std::vector<Dense> designs;
};

Coverage coverage_of(const SemSpec& spec, int group);

}  // namespace calibrant
