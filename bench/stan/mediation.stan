// examples/mediation.toml, from sufficient statistics: no work per row.
data {
  int rows;
  vector[11] means;
  matrix[11, 11] scatter_factor;  // Cholesky factor of the centred cross-products
}
transformed data {
  real root_rows = sqrt(rows);
  array[11] int factor_of = {1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
  array[11] int loading_of = {1, 2, 3, 1, 4, 5, 6, 1, 4, 5, 6};
}
parameters {
  vector[5] loading;
  vector[3] path;  // a, b, c
  vector<lower=0>[11] residual_sd;
  vector<lower=0>[3] factor_sd;
  vector<lower=-1, upper=1>[4] correlation;
  vector[11] intercept;
}
model {
  matrix[3, 3] effects = [[1, 0, 0], [path[1], 1, 0], [path[1] * path[2] + path[3], path[2], 1]];
  matrix[11, 3] common = diag_pre_multiply(append_row(1, loading)[loading_of],
                                           diag_post_multiply(effects, factor_sd)[factor_of]);
  matrix[11, 11] covariance = add_diag(tcrossprod(common), square(residual_sd));
  for (i in 1:4) {
    real entry = covariance[i + 7, i + 3] + correlation[i] * residual_sd[i + 3] * residual_sd[i + 7];
    covariance[i + 7, i + 3] = entry;
    covariance[i + 3, i + 7] = entry;
  }
  matrix[11, 11] L = cholesky_decompose(covariance);
  matrix[11, 12] whitened = mdivide_left_tri_low(L, append_col(scatter_factor, root_rows * (means - intercept)));
  target += -rows * sum(log(diagonal(L))) - 0.5 * dot_self(to_vector(whitened));

  loading ~ normal(1, 0.5);
  path ~ normal(0, 1);
  residual_sd ~ gamma(2, 2);
  factor_sd ~ gamma(2, 2);
  intercept ~ normal(4, 2);
}
