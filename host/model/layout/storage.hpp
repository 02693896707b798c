// What the layouts of all model kinds share.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "host/model/compiled.hpp"
#include "kernels/priors/catalogue.hpp"

namespace calibrant {

// Gives an array to the model, and returns the view of it that a description holds.
template <class T>
kernels::Span<T> keep(CompiledModel& model, std::vector<T> array) {
  const auto kept = std::make_shared<const std::vector<T>>(std::move(array));
  model.arrays.push_back(kept);
  return {kept->data(), std::ssize(*kept)};
}

// Gives each parameter that is not constant the next coordinate, and returns how many there are.
inline int number_coordinates(std::vector<kernels::Parameter>& parameters) {
  int next = 0;
  for (kernels::Parameter& parameter : parameters)
    parameter.coordinate = parameter.is_constant() ? -1 : next++;
  return next;
}

// Appends the items, and returns where they are.
template <class T>
kernels::Range append(std::vector<T>& array, const std::vector<T>& items) {
  const kernels::Range range{static_cast<int>(array.size()), static_cast<int>(items.size())};
  array.insert(array.end(), items.begin(), items.end());
  return range;
}

// Under LKJ the partial correlations are independent betas, flatter for each variable partialled out. This is
// the prior of one among `variables`.
inline kernels::Parameter lkj_partial(double lkj_shape, std::ptrdiff_t variables) {
  const double shape = lkj_shape + 0.5 * static_cast<double>(variables - 2);
  return kernels::make_parameter("beta", std::array{shape, shape}, kernels::PriorScale::correlation, -1, 1);
}

// Lists laid end to end.
struct PackedLists {
  std::vector<int> starts{0};  // of each list, then the end
  std::vector<int> items;

  explicit PackedLists(const std::vector<std::vector<int>>& lists) {
    for (const std::vector<int>& list : lists) {
      items.insert(items.end(), list.begin(), list.end());
      starts.push_back(static_cast<int>(items.size()));
    }
  }
};

}  // namespace calibrant
