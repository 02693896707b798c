// examples/groups.toml, from each group's sufficient statistics.
data {
  array[2] int rows;
  array[2] vector[9] means;
  array[2] matrix[9, 9] scatter_factor;  // Cholesky factors of the centred cross-products
}
transformed data {
  array[9] int factor_of = {1, 1, 1, 2, 2, 2, 3, 3, 3};
  array[9] int loading_of = {1, 2, 3, 1, 4, 5, 1, 6, 7};
}
parameters {
  vector[6] loading;
  vector[9] intercept;
  vector[3] factor_mean;  // in the second group
  array[2] vector<lower=0>[9] residual_sd;
  array[2] vector<lower=0>[3] factor_sd;
  array[2] cholesky_factor_corr[3] correlation_factor;
}
model {
  vector[9] weight = append_row(1, loading)[loading_of];
  for (g in 1:2) {
    vector[9] gap = means[g] - intercept;
    if (g == 2) gap -= weight .* factor_mean[factor_of];
    matrix[9, 3] common = diag_pre_multiply(weight .* factor_sd[g][factor_of], correlation_factor[g][factor_of]);
    matrix[9, 9] L = cholesky_decompose(add_diag(tcrossprod(common), square(residual_sd[g])));
    matrix[9, 10] whitened = mdivide_left_tri_low(L, append_col(scatter_factor[g], sqrt(rows[g]) * gap));
    target += -rows[g] * sum(log(diagonal(L))) - 0.5 * dot_self(to_vector(whitened));

    residual_sd[g] ~ gamma(2, 2);
    factor_sd[g] ~ gamma(2, 2);
    correlation_factor[g] ~ lkj_corr_cholesky(1);
  }
  loading ~ normal(1, 0.5);
  intercept ~ normal(4, 2);
  factor_mean ~ normal(0, 1);
}
