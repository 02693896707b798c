// examples/interaction.toml, with every factor integrated out. Given the predictors' indicators and the first
// factor, the rest is normal, which leaves one Gauss-Hermite integral a row, over the outcome's Bartlett score.
data {
  int rows;
  matrix[rows, 10] table;     // the nine indicators and a constant
  matrix[10, 10] table_root;  // its columns have the table's cross-products
  int nodes;
  row_vector[nodes] node;
  vector[nodes] weight;
}
transformed data {
  array[6] int factor_of = {1, 1, 1, 2, 2, 2};
  matrix[rows, 7] x = append_col(table[:, 1:6], table[:, 10]);
  matrix[7, 10] x_root = append_row(table_root[1:6], table_root[10]);
  matrix[4, 10] y_root = table_root[7:10];
  matrix[6, 2] measures = identity_matrix(2)[factor_of];
  vector[6] markers = [1, 0, 0, 1, 0, 0]';
  matrix[6, 4] others = identity_matrix(6)[:, {2, 3, 5, 6}];
  matrix[10, 7] from_x = identity_matrix(10)[:, {1, 2, 3, 4, 5, 6, 10}];
  matrix[10, 4] from_y = identity_matrix(10)[:, 7:10];
  row_vector[nodes] ones = ones_row_vector(nodes);
  matrix[7, nodes] constant = one_hot_vector(7, 7) * ones;
  matrix[7, nodes] at_nodes = one_hot_vector(7, 7) * node;
}
parameters {
  vector[6] loading;
  vector[3] path;  // of each factor, then of their product
  vector<lower=0>[9] residual_sd;
  vector<lower=0>[3] factor_sd;
  real<lower=-1, upper=1> correlation;
  vector[9] intercept;
}
model {
  matrix[2, 2] root = [[factor_sd[1], 0], [correlation, sqrt(1 - square(correlation))] * factor_sd[2]];
  matrix[6, 2] common = diag_pre_multiply([1, loading[1], loading[2], 1, loading[3], loading[4]]', root[factor_of]);
  matrix[6, 6] L = cholesky_decompose(add_diag(tcrossprod(common), square(residual_sd[1:6])));
  matrix[6, 7] whiten = mdivide_left_tri_low(L, append_col(identity_matrix(6), -intercept[1:6]));
  target += -rows * sum(log(diagonal(L))) - 0.5 * dot_self(to_vector(whiten * x_root));

  // What the outcome's indicators say besides its score.
  vector[3] scaled = [1, loading[5], loading[6]]' ./ residual_sd[7:9];
  real information = dot_self(scaled);
  matrix[3, 4] standardise = diag_pre_multiply(inv(residual_sd[7:9]), append_col(identity_matrix(3), -intercept[7:9]));
  vector[4] bartlett = standardise' * scaled / information;
  target += -rows * (sum(log(residual_sd[7:9])) + 0.5 * log(information))
            - 0.5 * (dot_self(to_vector(standardise * y_root)) - information * dot_self(bartlett' * y_root));

  matrix[6, 2] shared = whiten[:, 1:6] * common * root';
  matrix[2, 2] spread = cholesky_decompose(tcrossprod(root) - crossprod(shared));
  // From `loading` as a whole, and not from `shared`, so that the matrices below get the fast layout in memory.
  matrix[7, 2] gain = whiten' * whiten[:, 1:6] * diag_pre_multiply(markers + others * loading[1:4], measures)
                      * tcrossprod(root);
  // Each factor's conditional mean at each node, as coefficients of `x`.
  matrix[7, nodes] first = gain[:, 1] * ones + spread[1, 1] * at_nodes;
  matrix[7, nodes] second = gain[:, 2] * ones + spread[2, 1] * at_nodes;
  matrix[rows, nodes] slope = x * (path[2] * constant + path[3] * first);
  matrix[rows, nodes] precision_root = inv_sqrt(square(spread[2, 2]) * square(slope)
                                                + (square(factor_sd[3]) + inv(information)));
  matrix[rows, nodes] gap = table * (from_y * bartlett * ones - path[1] * (from_x * first)) - slope .* (x * second);
  target += sum(log((precision_root .* exp(-0.5 * square(gap .* precision_root))) * weight));

  loading ~ normal(1, 0.5);
  path[1:2] ~ normal(0, 1);
  path[3] ~ normal(0, 0.5);
  residual_sd ~ gamma(2, 2);
  factor_sd ~ gamma(2, 2);
  intercept ~ normal(4, 2);
}
