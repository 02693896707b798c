// examples/personality.toml. Missing cells hold their column's mean, so that one scatter matrix serves every
// row, and each incomplete row is corrected through the precision matrix, which Woodbury's identity gives.
// Rows that lack one cell or two are vectorised, and only the others need a factorisation.
data {
  int rows;
  vector[25] means;
  matrix[25, 25] scatter_factor;  // Cholesky factor of the centred cross-products
  int incomplete;
  matrix[25, incomplete] deviations;  // of the incomplete rows from the means
  // The missing cells: of rows with one; the first, then the second, of rows with two; the others, row by row.
  int cells;
  array[cells] int cell_row;
  array[cells] int cell_item;
  int singles;
  int pairs;
  int others;
  array[others] int lacks;  // how many cells
}
transformed data {
  array[25] int factor_of;
  vector[25] markers = rep_vector(0, 25);
  array[25] int loading_of;
  for (i in 1:25) {
    factor_of[i] = (i + 4) %/% 5;
    markers[i] = i % 5 == 1;
    loading_of[i] = max(1, i - factor_of[i]);
  }
  vector[25] free = 1 - markers;
  matrix[5, 5] identity = identity_matrix(5);
  matrix[25, 25] wide_identity = identity_matrix(25);
  int leading = singles + pairs;
  array[pairs] int first_item = cell_item[(singles + 1):leading];
  array[pairs] int second_item = cell_item[(leading + 1):(leading + pairs)];
  array[pairs] int pair_entry;
  for (i in 1:pairs) pair_entry[i] = first_item[i] + 25 * (second_item[i] - 1);
  vector[25] scatter_diagonal = rows_dot_self(scatter_factor);
}
parameters {
  vector[20] loading;
  vector<lower=0>[25] residual_sd;
  vector<lower=0>[5] factor_sd;
  cholesky_factor_corr[5] correlation_factor;
  vector[25] intercept;
}
model {
  vector[25] inverse_variance = inv(square(residual_sd));
  matrix[25, 5] common = diag_pre_multiply(markers + free .* loading[loading_of],
                                           diag_pre_multiply(factor_sd, correlation_factor)[factor_of]);
  matrix[5, 25] weighted = diag_pre_multiply(inverse_variance, common)';
  // No crossprod or add_diag: they would cost every matrix below its fast layout in memory.
  matrix[5, 5] L = cholesky_decompose(weighted * common + identity);
  // The precision matrix is diag(inverse_variance) - H' H.
  matrix[5, 25] H = inverse(L) * weighted;
  vector[25] gap = means - intercept;
  vector[5] gap_score = H * gap;
  target += -rows * (sum(log(residual_sd)) + sum(log(diagonal(L))))
            - 0.5 * (dot_product(inverse_variance, scatter_diagonal + rows * square(gap))
                     - sum(square(H * scatter_factor)) - rows * dot_self(gap_score));

  matrix[25, 25] precision = diag_pre_multiply(inverse_variance, wide_identity) - H' * H;
  vector[25] own = diagonal(precision);
  matrix[5, incomplete] row_scores = H * deviations;
  vector[cells] pull = (precision * gap)[cell_item] - columns_dot_product(H[:, cell_item], row_scores[:, cell_row])';
  vector[leading] pivot = own[cell_item[1:leading]];
  target += 0.5 * (sum(square(pull[1:leading]) ./ pivot) - sum(log(pivot)));

  vector[pairs] between = to_vector(precision)[pair_entry];
  vector[pairs] ratio = between ./ own[first_item];
  vector[pairs] second_pivot = own[second_item] - ratio .* between;
  vector[pairs] second_pull = pull[(leading + 1):(leading + pairs)] - ratio .* pull[(singles + 1):leading];
  target += 0.5 * (sum(square(second_pull) ./ second_pivot) - sum(log(second_pivot)));

  int done = leading + pairs;
  for (count in lacks) {
    array[count] int items = cell_item[(done + 1):(done + count)];
    matrix[count, count] root = cholesky_decompose(precision[items, items]);
    target += 0.5 * dot_self(inverse(root) * pull[(done + 1):(done + count)]) - sum(log(diagonal(root)));
    done += count;
  }

  loading ~ normal(1, 0.5);
  residual_sd ~ gamma(2, 2);
  factor_sd ~ gamma(2, 2);
  correlation_factor ~ lkj_corr_cholesky(1);
  intercept ~ normal(3.5, 1.5);
}
