// examples/ordinal.toml, with the factor integrated on a grid, once for each distinct pattern of answers.
data {
  int patterns;
  matrix[patterns, 24] chosen;  // 1 where the pattern has that category: by category, then by item
  vector[patterns] counts;
}
transformed data {
  int nodes = 21;
  row_vector[nodes] node = linspaced_row_vector(nodes, -5, 5);
  vector[nodes] weight = softmax(-0.5 * square(node'));
  // From the 18 cumulative probabilities, doubled, to the 24 categories'.
  matrix[24, 18] difference = 0.5 * (append_row(identity_matrix(18), rep_matrix(0, 6, 18))
                                     - append_row(rep_matrix(0, 6, 18), identity_matrix(18)));
  // The small number keeps a category that underflows at a far node from having no logarithm.
  matrix[24, nodes] rest = rep_matrix(append_row(rep_vector(1e-30, 18), rep_vector(1 + 1e-15, 6)), nodes);
  // Products with these replace append_row, which would cost every matrix below its fast layout in memory.
  matrix[18, 6] each = append_row(append_row(identity_matrix(6), identity_matrix(6)), identity_matrix(6)) / sqrt2();
  matrix[18, 12] earlier = rep_matrix(0, 18, 12);
  earlier[7:18, 1:6] = each[1:12];
  earlier[13:18, 7:12] = each[1:6];
  vector[18] marker = each[:, 1];
  matrix[18, 5] others = each[:, 2:6];
}
parameters {
  vector[5] loading;
  real<lower=0> factor_sd;
  vector[18] step;  // the first thresholds, then the logarithms of the gaps
}
model {
  vector[18] threshold = each * step[1:6] + earlier * exp(step[7:18]);
  vector[18] slope = factor_sd * (marker + others * loading);
  matrix[18, nodes] below = erfc(slope * node - rep_matrix(threshold, nodes));
  matrix[24, nodes] log_chance = log(difference * below + rest);
  target += dot_product(counts, log(exp(chosen * log_chance) * weight));

  loading ~ normal(1, 0.5);
  factor_sd ~ gamma(2, 2);
  step ~ normal(0, 1.5);
}
