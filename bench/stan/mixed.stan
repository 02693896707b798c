// examples/mixed.toml, with both factors integrated out. The continuous indicators use sufficient statistics.
// Given them, each factor's answers are expanded in Hermite polynomials by quadrature, and Mehler's formula
// joins the two expansions: two integrals a row in one dimension, not one in two.
data {
  int rows;
  vector[4] means;
  matrix[4, 4] scatter_factor;  // Cholesky factor of the centred cross-products
  matrix[rows, 5] x;            // the continuous indicators and a constant
  // The answers, by row within factor within item. Those in a middle category need a second normal integral.
  array[6 * rows] int item;
  array[6 * rows] int upper_threshold;  // for the highest category, its lower one
  vector[6 * rows] sign;                // -1 for the highest category
  int middles;
  array[middles] int middle_cell;
  array[middles] int lower_threshold;
  array[6 * rows] int middle_of;  // any valid place for an answer at an end
  int nodes;
  row_vector[nodes] node;
  matrix[nodes, nodes] project;  // from values at the nodes to coefficients of the orthonormal polynomials
}
transformed data {
  real root_rows = sqrt(rows);
  array[4] int factor_of = {1, 1, 2, 2};
  matrix[2, 6] measures = [[1, 0, 1, 0, 1, 0], [0, 1, 0, 1, 0, 1]] / sqrt2();
  row_vector[nodes] ones = ones_row_vector(nodes);
  matrix[6 * rows, nodes] is_middle = rep_matrix(0, 6 * rows, nodes);
  is_middle[middle_cell] = rep_matrix(1, middles, nodes);
  // Products with these replace append_row, which would cost the thresholds their fast layout in memory.
  matrix[18, 6] each = append_row(append_row(identity_matrix(6), identity_matrix(6)), identity_matrix(6)) / sqrt2();
  matrix[18, 12] earlier = rep_matrix(0, 18, 12);
  earlier[7:18, 1:6] = each[1:12];
  earlier[13:18, 7:12] = each[1:6];
}
parameters {
  vector[2] loading;
  vector[6] item_loading;
  vector<lower=0>[4] residual_sd;
  vector<lower=0>[2] factor_sd;
  real<lower=-1, upper=1> correlation;
  vector[4] intercept;
  vector[18] step;  // the first thresholds, then the logarithms of the gaps
}
model {
  matrix[2, 2] root = [[factor_sd[1], 0], [correlation, sqrt(1 - square(correlation))] * factor_sd[2]];
  matrix[4, 2] common = diag_pre_multiply([1, loading[1], 1, loading[2]]', root[factor_of]);
  matrix[4, 4] L = cholesky_decompose(add_diag(tcrossprod(common), square(residual_sd)));
  matrix[4, 4] whiten = mdivide_left_tri_low(L, identity_matrix(4));
  target += -rows * sum(log(diagonal(L)))
            - 0.5 * dot_self(to_vector(whiten * append_col(scatter_factor, root_rows * (means - intercept))));

  matrix[4, 2] shared = whiten * common * root';
  matrix[4, 2] gain = whiten' * shared;
  matrix[5, 2] predict = append_row(gain, -intercept' * gain);
  matrix[2, 2] spread = tcrossprod(root) - crossprod(shared);
  vector[2] spread_sd = sqrt(diagonal(spread));
  vector[nodes] powers = ones';
  for (k in 2:nodes) powers[k] = powers[k - 1] * spread[1, 2] / (spread_sd[1] * spread_sd[2]);

  matrix[2, 6] weight = diag_post_multiply(measures, item_loading);
  vector[18] threshold = each * step[1:6] + earlier * exp(step[7:18]);
  vector[6 * rows] location = to_vector(x * (predict * weight));
  vector[6 * rows] slope = (weight' * spread_sd)[item];
  matrix[middles, nodes] below = erfc((location[middle_cell] - threshold[lower_threshold]) * ones
                                      + slope[middle_cell] * node);
  matrix[6 * rows, nodes] chance = erfc((sign .* (location - threshold[upper_threshold])) * ones + (sign .* slope) * node)
                                   - is_middle .* below[middle_of];
  matrix[2 * rows, nodes] expansion = (chance[1:(2 * rows)] .* chance[(2 * rows + 1):(4 * rows)]
                                       .* chance[(4 * rows + 1):(6 * rows)]) * project;
  target += sum(log((expansion[1:rows] .* expansion[(rows + 1):(2 * rows)]) * powers));

  loading ~ normal(1, 0.5);
  item_loading ~ normal(1, 0.5);
  residual_sd ~ gamma(2, 2);
  factor_sd ~ gamma(2, 2);
  intercept ~ normal(4, 2);
  step ~ normal(0, 1.5);
}
