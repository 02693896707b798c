# Writes brms_data.csv and brms_answers.csv: brms's parameter names and design matrices for each model.
# Run it in this folder with Rscript. Nothing is compiled.
suppressMessages(library(brms))
set.seed(1)
n <- 24
cells <- expand.grid(a = c("p", "q", "r-s"), b = c("u", "v"), c = c("high", "low"), stringsAsFactors = FALSE)
data <- data.frame(y = round(rnorm(n), 2), x = round(rnorm(n), 2), z = round(runif(n, 1, 9), 1), cells,
                   k = sample(rep(c(2, 10, 5), 8)), ok = sample(rep(c(TRUE, FALSE), 12)), g = sample(rep(1:4, 6)),
                   h = sample(rep(3:8, 4)), w1 = sample(1:4, n, TRUE), w2 = sample(0:3, n, TRUE),
                   count = rpois(n, 3) + 1, n = 12, rating = sample(rep(1:4, 6)), time = round(rexp(n) + 0.1, 2),
                   end = 9, how = sample(rep(c("left", "none", "right", "interval"), 6)),
                   my.m = round(rnorm(n), 2), my_y = round(rnorm(n), 2))
data$my.m[c(3, 8)] <- NA
data$my_y[5] <- NA
write.csv(data, "brms_data.csv", row.names = FALSE, quote = FALSE)

cases <- list(
  "y ~ x + z", "y ~ a * b", "y ~ a * b * c", "y ~ a:b", "y ~ 0 + a:b", "y ~ x:a", "y ~ x:a + a", "y ~ 0 + x + a + b",
  "y ~ x * a - 1", "y ~ 0 + x:a + b", "y ~ a / b", "y ~ (a + c) / x", "y ~ a + x %in% a", "y ~ (a + b + x)^2",
  "y ~ (b + c + x + z)^3 - b:c:x", "y ~ a * (x + z - z)", "y ~ b:c + a:b + x", "y ~ 0 + Intercept + a + x",
  "y ~ ok * x", "y ~ factor(k) * x", "y ~ relevel(factor(a), ref = 'q') + as.factor(g)",
  "y ~ factor(a, levels = c('r-s', 'p', 'q'))", "y ~ x + I(x^2) + I(x / 2 + z * 1e-5) + I(z * 100000 - 0.0010)",
  "y ~ log(z) + log(z + 1.0, 2) + sqrt(z) + exp(-x) + log1p(time) + abs(x)",
  "y ~ scale(z) * b + scale(x, scale = FALSE) + scale(time, center = FALSE)",
  "y ~ I(x > 0) + I(a == 'p') + as.numeric(z <= 4 & x != 1) + I(k %in% c(2, 5))",
  "y ~ I(z - mean(z)) + I(x / sd(x)) + ifelse(x > 0, x, 0) + pmin(z, 5) + as.numeric(factor(a))",
  "y ~ poly(z, 3)", "y ~ poly(z, 2, raw = TRUE) * b + poly(x, 1)", "y ~ poly(x, degree = 2):poly(z, 2)",
  "log(time) ~ x + offset(z) + offset(log(k))", "y ~ . - a - k - how - n - end - my.m - my_y - c - g - h",
  "y ~ x + (x | g)", "y ~ (1 | b) + x * b", "y ~ (1 + x + z || g) + (0 + a | h)", "y ~ (x * b | g)",
  "y ~ (1 | g / b / c)", "y ~ (x | c:g) + (1 | gr(h, cor = FALSE))", "y ~ (1 | g) + (0 + scale(z) | g)",
  "y ~ (poly(z, 2) | g)", "y ~ (1 | g + h)", "y ~ (x | mm(g, h))", "y ~ (1 | mm(g, h, weights = cbind(w1, w2)))",
  "y ~ (1 | mm(h, g, weights = cbind(w1, w2), scale = FALSE))",
  "bf(y ~ x + (x | p | g), sigma ~ 0 + b + (1 | p | g))", "y | se(time) + weights(w1) ~ 1 + (1 | g)",
  "y | se(time, sigma = TRUE) + weights(w1, scale = TRUE) ~ x",
  c("bf(y ~ x, sigma ~ z, nu ~ b)", "student"), c("bf(y ~ x, sigma = 1)", "skew_normal"),
  c("count | trials(n) ~ x + (1 | g)", "beta_binomial"), c("bf(count ~ x, zi ~ b)", "zero_inflated_negbinomial"),
  c("count | trunc(lb = 1, ub = n) ~ x", "poisson"), c("time | cens(how, end) ~ b", "weibull"),
  c("time | cens(1 - ok) ~ x", "shifted_lognormal"), c("ok ~ x", "bernoulli(probit)"),
  c("rating ~ x + b + (1 | g)", "cumulative"), c("a ~ x + (1 | p | g)", "categorical"),
  c("bf(k ~ x, mu10 ~ z + (1 | g))", "categorical(refcat = 5)"), c("y ~ x", "mixture(gaussian, nmix = 3)"),
  c("bf(y ~ 1, mu1 ~ x, sigma2 ~ z, theta2 ~ b)", "mixture(gaussian, student)"), "my_y | mi() ~ x",
  paste("bf(my_y | mi() ~ mi(my.m) * z + x + (1 | p | g), sigma ~ x + (1 | p | g)) + bf(my.m | mi() ~ z + (1 | g))",
        "+ set_rescor(FALSE)"),
  "bf(y ~ b * mi(my.m)) + bf(my.m | mi() ~ 1) + set_rescor(FALSE)"
)

named <- function(...) paste(Filter(nzchar, c(...)), collapse = "_")

answer <- function(case) {
  family <- if (length(case) > 1) case[2] else "gaussian"
  chosen <- if (grepl("(", family, fixed = TRUE)) suppressMessages(eval(str2lang(family))) else family
  fit <- suppressMessages(brm(eval(str2lang(case[1])), data, chosen, empty = TRUE))
  stan <- standata(fit)
  if (!is.null(fit$family$refcat)) {  # Calibrant counts the categories from the reference
    stan$Y <- match(fit$family$cats[stan$Y], unique(c(fit$family$refcat, fit$family$cats)))
  }
  rows <- list(c("formula", case[1]), c("family", family))
  add <- function(name, values = NULL) {
    if (is.numeric(values)) values <- signif(as.vector(values), 9)
    rows[[length(rows) + 1]] <<- c(name, paste(values, collapse = " "))
  }
  for (key in grep("^X(_|$)", names(stan), value = TRUE)) {
    for (column in colnames(stan[[key]])) add(paste0(sub("X", "b", key), "_", column), stan[[key]][, column])
  }
  for (key in grep("^(Y|trials|se|weights|cens|lb|ub|offsets)(_|$)", names(stan), value = TRUE)) {
    if (!is.mvbrmsformula(fit$formula)) add(key, stan[[key]])
  }
  for (key in grep("^Jmi", names(stan), value = TRUE)) {
    for (row in stan[[key]]) add(sprintf("%s[%d]", sub("Jmi", "Ymi", key), row))
  }
  priors <- prior_summary(fit)
  for (i in seq_len(nrow(priors))) with(priors[i, ], {
    if (class == "b" && startsWith(coef, "mi") || grepl(":mi", coef)) add(named("bsp", dpar, resp, coef))
    if (class == "Intercept" && nzchar(coef)) add(sprintf("b_Intercept[%s]", coef))
    if (class == "theta") for (number in seq_along(fit$family$mix)) add(paste0("theta", number))
    if (!class %in% c("b", "Intercept", "sd", "L") && !startsWith(class, "theta")) add(named(class, resp))
  })
  for (name in names(fit$formula$pfix)) add(name)
  for (id in unique(fit$ranef$id)) {
    term <- fit$ranef[fit$ranef$id == id, ]
    group <- term$group[1]
    effects <- as.vector(brms:::get_rnames(term))
    for (i in seq_along(effects)) {
      dpar <- if (term$dpar[i] == "mu") "" else term$dpar[i]
      key <- named("Z", id, dpar, term$resp[i], term$cn[i], if (term$gtype[i] == "mm") "1")
      add(sprintf("sd_%s__%s", group, effects[i]), stan[[key]])
    }
    if (term$cor[1]) for (name in brms:::get_cornames(effects, paste0("cor_", group), FALSE)) add(name)
    keys <- grep(paste0("^J_", id, "(_|$)"), names(stan), value = TRUE)
    if (term$gtype[1] != "mm") keys <- keys[1]
    for (i in seq_along(keys)) {
      first <- sprintf("%s__%s %d", group, effects[1], i)
      add(paste("levels", first), attr(fit$ranef, "levels")[[group]][stan[[keys[i]]]])
      if (length(keys) > 1) add(paste("weights", first), stan[[sub("J", "W", keys[i])]])
    }
  }
  do.call(rbind, rows)
}

answers <- do.call(rbind, lapply(cases, answer))
colnames(answers) <- c("name", "values")
write.csv(answers, "brms_answers.csv", row.names = FALSE)
