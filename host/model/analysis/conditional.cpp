#include "host/model/analysis/conditional.hpp"

#include <utility>

namespace calibrant {

Conditional::Conditional(const Dense& covariance, std::span<const int> known, std::span<const int> unknown) {
  std::vector<int> both(known.begin(), known.end());
  both.insert(both.end(), unknown.begin(), unknown.end());
  const Dense joint = lower_root(select(covariance, both, both));
  const std::vector<int> head = index_range(0, static_cast<int>(known.size()));
  const std::vector<int> tail = index_range(static_cast<int>(known.size()), joint.rows());
  known_root = select(joint, head, head);
  gain = divide_by_root(select(joint, tail, head), known_root);
  root = select(joint, tail, tail);
}

Dense Conditional::precision() const {
  const Dense whitening = divide_by_root(Dense::identity(known_root.rows()), known_root);
  return transposed(whitening) * whitening;
}

Drawn draw_around(Dense means, const Dense& root, Noise& noise) {
  Dense normals(root.columns(), means.columns());
  for (double& normal : normals.cells()) normal = noise.normal();
  std::vector<double> variances(root.rows());
  for (int variable = 0; variable < root.rows(); ++variable)
    variances[variable] = dot(root.row(variable), root.row(variable));
  Dense values = root * normals + means;
  return {std::move(values), std::move(means), std::move(variances)};
}

}  // namespace calibrant
