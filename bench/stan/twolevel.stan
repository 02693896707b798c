// examples/twolevel.toml, from the scatter within clusters and the moments of each cluster size's means.
// One eigendecomposition diagonalises both levels, so no size needs a factorisation of its own.
data {
  int rows;
  matrix[4, 4] scatter_factor;  // Cholesky factor of the cross-products within clusters
  int sizes;
  row_vector[sizes] size_of;
  vector[sizes] clusters;
  int columns;
  matrix[4, columns] means;      // at most five columns a size, with the cross-products of its clusters' means
  row_vector[columns] constant;  // likewise, for a column of ones
  array[columns] int size_index;
}
transformed data {
  matrix[4, sizes] sampling_variance = rep_matrix(inv(size_of), 4);
}
parameters {
  vector[3] within_loading;
  vector[3] between_loading;
  vector<lower=0>[4] within_sd;
  vector<lower=0>[4] between_sd;
  vector<lower=0>[2] factor_sd;
  vector[4] intercept;
}
model {
  vector[4] common = factor_sd[1] * append_row(1, within_loading);
  matrix[4, 4] L = cholesky_decompose(add_diag(common * common', square(within_sd)));
  matrix[4, 4] whiten = mdivide_left_tri_low(L, identity_matrix(4));
  target += -rows * sum(log(diagonal(L))) - 0.5 * dot_self(to_vector(whiten * scatter_factor));

  matrix[4, 5] between = append_col(factor_sd[2] * append_row(1, between_loading), diag_matrix(between_sd));
  tuple(matrix[4, 4], vector[4]) axes = eigendecompose_sym(tcrossprod(whiten * between));
  matrix[4, 4] rotate = axes.1' * whiten;
  matrix[4, sizes] variances = rep_matrix(axes.2, sizes) + sampling_variance;
  matrix[4, columns] rotated = append_col(rotate, -rotate * intercept) * append_row(means, constant);
  target += -0.5 * (sum(log(variances) * clusters) + sum(square(rotated) ./ variances[:, size_index]));

  within_loading ~ normal(1, 0.5);
  between_loading ~ normal(1, 0.5);
  within_sd ~ gamma(2, 2);
  between_sd ~ gamma(2, 2);
  factor_sd ~ gamma(2, 2);
  intercept ~ normal(3, 2);
}
