# Writes values/NAME.csv for likelihood_test.cpp: three parameter vectors a study, and the log-likelihood of each.
# The first is lavaan's estimate, rounded, and the others are scattered around it.
# usage, from the project's root: Rscript tests/host/sem_checks/make_values.R [NAME...]
suppressPackageStartupMessages(library(lavaan))

# A study's keys, which are written as JSON would write them, and its model.
read_study <- function(name) {
  file <- Filter(file.exists, file.path(c("examples", "tests/validation/studies"), paste0(name, ".toml")))
  text <- sub("(?s)\n\\[.*", "", readChar(file, file.size(file)), perl = TRUE)
  lines <- grep('^[a-z_]+ = (?!""")', strsplit(text, "\n")[[1]], value = TRUE, perl = TRUE)
  study <- setNames(lapply(sub("^\\w+ = ", "", lines), jsonlite::fromJSON), sub(" .*", "", lines))
  if (is.null(study$sem)) study$sem <- strsplit(text, '"""')[[1]][2]
  study$sem <- gsub('prior\\("[^"]*"\\)\\*', "", study$sem)
  for (name in study$auxiliary) {  # regressed on every indicator
    study$sem <- paste0(study$sem, "\n", name, " ~ ", sub(".*=~", "", study$sem))
  }
  beside <- function(name) read.csv(file.path(dirname(file), name))
  if (is.null(study$sample_cov)) {
    study$table <- if (is.null(study$data)) read.csv("examples/data/cfa.csv") else beside(study$data)
  } else {
    study$sample_cov <- as.matrix(beside(study$sample_cov))
  }
  study
}

run_lavaan <- function(study, model = study$sem, ...) {
  suppressWarnings((if (isTRUE(study$growth)) growth else sem)(
    model, study$table, group = study[["group"]], group.equal = c(study$group_equal, character()),
    sample.cov = study$sample_cov, sample.mean = study$sample_mean, sample.nobs = study$sample_nobs,
    orthogonal = isTRUE(study$orthogonal), cluster = study$cluster,
    ordered = study$ordered, std.lv = isTRUE(study$std_lv), meanstructure = TRUE,
    parameterization = if (is.null(study$ordered)) "default" else "theta",
    missing = if (anyNA(study$table)) "ml" else "listwise", se = "none", ...))
}

# Parameters that are held equal stay equal.
scatter <- function(table) {
  free <- table$free > 0
  value <- table$est[free]
  spread <- runif(length(value), -1, 1)[match(value, value)]
  variance <- (table$op == "~~" & table$lhs == table$rhs)[free]
  table$est[free] <- round(value * ifelse(variance, 1.3 + 0.3 * spread, 1 + 0.2 * spread), 3)
  table
}

# lavaan's own log-likelihood, with every parameter fixed.
by_lavaan <- function(study, table) {
  table <- table[!table$op %in% c("==", ":="), ]
  table$ustart <- table$start <- table$est
  table$free <- 0L
  study$group_equal <- NULL
  as.numeric(logLik(run_lavaan(study, table, optim.force.converged = TRUE)))
}

# The sum over a fine grid of every factor's residual. A product is that of the first two factors.
by_integration <- function(study, table) {
  group_of <- if (is.null(study[["group"]])) 1 else study$table[[study[["group"]]]]
  sum(sapply(setdiff(unique(table$group), 0), function(group) {
    own <- table[table$group == group, ]
    cell <- function(lhs, op, rhs) own$est[own$lhs %in% lhs & own$op == op & own$rhs %in% rhs]
    factors <- unique(own$lhs[own$op == "=~"])
    count <- length(factors)
    axis <- seq(-7, 7, length.out = c(561, 141, 71)[count])
    z <- as.matrix(expand.grid(rep(list(axis), count)))
    log_weight <- rowSums(dnorm(z, log = TRUE)) + count * log(axis[2] - axis[1])
    covariance <- outer(factors, factors, Vectorize(function(f, g) max(-Inf, cell(f, "~~", g), cell(g, "~~", f))))
    scores <- z %*% chol(ifelse(is.finite(covariance), covariance, 0))
    colnames(scores) <- factors
    for (f in factors) {
      scores[, f] <- scores[, f] + cell(f, "~1", "")
      for (path in which(own$op == "~" & own$lhs == f)) {
        terms <- lapply(strsplit(own$rhs[path], ":")[[1]], function(name) scores[, name])
        scores[, f] <- scores[, f] + own$est[path] * Reduce(`*`, terms)
      }
    }
    items <- unique(own$rhs[own$op == "=~"])
    means <- lapply(setNames(nm = items), function(item) {
      cell(item, "~1", "") + drop(scores %*% sapply(factors, function(f) sum(cell(f, "=~", item))))
    })
    sum(sapply(which(rep_len(group_of == group, nrow(study$table))), function(row) {
      terms <- log_weight
      for (item in items) {
        y <- study$table[row, item]
        sd <- sqrt(cell(item, "~~", item))
        terms <- terms + if (item %in% study$ordered) {
          cuts <- c(-Inf, cell(item, "|", own$rhs), Inf)[match(y, sort(unique(study$table[[item]]))) + 0:1]
          log(pnorm(cuts[2], means[[item]], sd) - pnorm(cuts[1], means[[item]], sd))
        } else {
          dnorm(y, means[[item]], sd, log = TRUE)
        }
      }
      log(sum(exp(terms)))
    }))
  }))
}

estimates <- function(study) {
  product <- regmatches(study$sem, regexec("(\\w+) ~ .* \\+ (\\w+:\\w+)", study$sem, perl = TRUE))[[1]]
  model <- if (length(product)) sub(paste0(" + ", product[3]), "", study$sem, fixed = TRUE) else study$sem
  table <- parTable(run_lavaan(study, model))
  if (length(product)) {  # lavaan fits the model without it
    added <- table[table$op == "~", ][1, ]
    added[c("lhs", "rhs", "est")] <- list(product[2], product[3], -0.3)
    table <- rbind(table, added)
  }
  free <- table$free > 0
  variance <- table$op == "~~" & table$lhs == table$rhs
  table$est[free] <- round(ifelse(variance, pmax(table$est, 0.01), table$est), 4)[free]
  table
}

write_values <- function(name) {
  set.seed(1)
  study <- read_study(name)
  table <- estimates(study)
  integrated <- !is.null(study$ordered) || any(table$op == "~" & grepl(":", table$rhs))
  points <- list(table, scatter(table), scatter(table))
  log_lik <- sapply(points, if (integrated) by_integration else by_lavaan, study = study)
  suffix <- if (is.null(study$cluster)) ifelse(table$group > 1, ".g2", "") else ifelse(table$level > 1, ".l2", "")
  free <- table$free > 0
  values <- rbind(sapply(points, function(point) point$est[free]), round(log_lik, 7))
  names <- c(paste0(table$lhs, table$op, table$rhs, suffix)[free], "log_lik")
  write.csv(setNames(data.frame(names, values), c("name", "estimate", "second", "third")),
            file.path("tests/host/sem_checks/values", paste0(name, ".csv")), quote = FALSE, row.names = FALSE)
  cat(name, log_lik, "\n")
}

studies <- c(
  "path", "nonrecursive", "mediation", "higher_order", "bifactor", "std_lv", "cross_loadings",
  "residual_covariances", "groups", "growth", "personality", "twolevel", "teams",
  "auxiliary", "covariance_input",
  "exam", "ordinal", "ordinal_groups", "ordinal_factors", "mixed", "interaction")
for (name in if (length(commandArgs(TRUE))) commandArgs(TRUE) else studies) write_values(name)
