// examples/growth.toml, from the sufficient statistics of each missing-data pattern.
data {
  int patterns;
  array[patterns] int rows;
  array[patterns] int observed;    // how many waves
  array[patterns, 4] int waves;    // the observed ones first
  matrix[4, 7 * patterns] y;       // seven columns a pattern, with the same cross-products as its rows
  matrix[3, 7 * patterns] design;  // likewise: a constant and the covariates
}
transformed data {
  matrix[4, 2] basis = [[1, 0], [1, 1], [1, 2], [1, 3]];
}
parameters {
  vector[2] factor_mean;
  matrix[2, 2] slope;
  vector<lower=0>[4] residual_sd;
  vector<lower=0>[2] factor_sd;
  real<lower=-1, upper=1> correlation;
}
model {
  matrix[2, 2] root = [[factor_sd[1], 0], [correlation, sqrt(1 - square(correlation))] * factor_sd[2]];
  matrix[4, 4] covariance = add_diag(tcrossprod(basis * root), square(residual_sd));
  matrix[4, 7 * patterns] residual = y - basis * append_col(factor_mean, slope) * design;
  for (p in 1:patterns) {
    array[observed[p]] int seen = waves[p, 1:observed[p]];
    matrix[observed[p], observed[p]] L = cholesky_decompose(covariance[seen, seen]);
    target += -rows[p] * sum(log(diagonal(L)))
              - 0.5 * dot_self(to_vector(mdivide_left_tri_low(L, residual[seen, (7 * p - 6):(7 * p)])));
  }

  factor_mean ~ normal(0, 2);
  to_vector(slope) ~ normal(0, 1);
  residual_sd ~ gamma(2, 2);
  factor_sd ~ gamma(2, 2);
}
