# Writes lavaan_answers.inc: lavaan's free parameters, their count and the degrees of freedom for each model.
# Run it in this folder with Rscript. The answers depend on the columns' kinds, which sem_fixture.hpp matches.
suppressMessages(library(lavaan))
set.seed(1)
n <- 600
data <- data.frame(id = rep(1:60, each = 10), site = rep(c("north", "east"), each = n / 2),
                   wave = rep(1:3, each = n / 3))
common <- rnorm(n) + rnorm(60)[data$id]
for (name in c(paste0("y", 1:9), paste0("x", 1:3))) data[[name]] <- common + rnorm(n)
for (name in c("w1", "w2")) data[[name]] <- rnorm(60)[data$id]
for (name in paste0("u", 1:4)) data[[name]] <- cut(common + rnorm(n), c(-Inf, -1, 0, 1, Inf), labels = FALSE)
for (name in c("b1", "b2")) data[[name]] <- as.integer(common + rnorm(n) > 0)

three <- "f =~ y1 + y2 + y3; g =~ y4 + y5 + y6; h =~ y7 + y8 + y9"
two <- "f =~ y1 + y2 + y3; g =~ y4 + y5 + y6"
curve <- "i =~ 1*y1 + 1*y2 + 1*y3 + 1*y4; s =~ 0*y1 + 1*y2 + 2*y3 + 3*y4"
items <- "f =~ u1 + u2 + u3 + b1 + y1"
ordinal <- c("u1", "u2", "u3", "b1")
levels <- "level: 1; f =~ y1 + y2 + y3; level: 2; g =~ y1 + y2 + y3"
cases <- list(
  list(three),
  list(three, std_lv = TRUE),
  list(three, orthogonal = TRUE),
  list(paste(three, "; top =~ f + g + h")),
  list(paste(three, "; all =~ y1 + y2 + y3 + y4 + y5 + y6 + y7 + y8 + y9"), std_lv = TRUE, orthogonal = TRUE),
  list(paste(two, "; f =~ y5; y6 ~~ y1; y2 ~~ y4 + y3")),
  list("f =~ NA*y1 + y2 + y3; f ~~ 1*f; g =~ y4; h =~ y5; y5 ~~ 0.3*y5; g ~ f"),
  list("f =~ y1 + a*y2 + b*y3; g =~ y4 + a*y5 + b*y6; g ~ p*f + x1; y1 ~~ r*y4; y2 ~~ r*y5; twice := 2*p"),
  list("f =~ y1 + y2 + equal('f=~y2')*y3 + y4; y1 ~~ v*y1; y2 ~~ w*y2; v == w"),
  list("f =~ NA*y1 + a*y1 + b*y2 + c*y3; y1 ~ i*1; y2 ~ j*1; y3 ~ k*1; f ~ 1; a == 3 - b - c; i + j + k == 0"),
  list("y1 ~ a*x1 + x2; y2 ~ b*y1 + x1; indirect := a*b"),
  list("y1 + y2 + y3 ~ x1 + x2"),
  list("y1 ~ x1; y2 ~ x1; y3 ~ y1 + y2; y4 ~ y1"),
  list("y1 ~ y2 + x1; y2 ~ y1 + x2; y1 ~~ y2"),
  list("y1 ~ x1 + x2 + x1:x2"),
  list("y1 ~ x1 + x2 + x3; x1 ~~ x2"),
  list(paste(two, "; f + g ~ x1 + x2; y7 ~ f; y8 ~ g; y2 ~ x1")),
  list(paste(two, "; x1 ~~ f; y7 ~ f; g ~ f")),
  list("f =~ y1 + y2 + y3; p =~ 0; p ~ 1*x1 + x2; p ~~ 0*p; f ~ p"),
  list(curve, growth = TRUE),
  list(paste(curve, "; i + s ~ x1 + x2; y2 ~ x3"), growth = TRUE),
  list(paste(curve, "; y1 ~~ e*y1; y2 ~~ e*y2; y3 ~~ e*y3; y4 ~~ e*y4"), growth = TRUE, group = "site"),
  list(two, group = "site"),
  list(two, group = "wave", group_equal = "loadings"),
  list(two, group = "site", group_equal = c("loadings", "intercepts")),
  list(two, group = "wave", group_equal = c("loadings", "intercepts", "residuals"), std_lv = TRUE),
  list(two, group = "site", group_equal = c("loadings", "intercepts"), group_partial = c("f =~ y2", "y5~1")),
  list(two, group = "site", group_equal = c("loadings", "lv.variances"), std_lv = TRUE),
  list(two, group = "site", group_equal = "loadings", group_partial = "f=~y1"),
  list(paste(two, "; y1 ~~ y4"), group = "site",
       group_equal = c("loadings", "intercepts", "means", "residual.covariances", "lv.covariances")),
  list(paste(two, "; g ~ f + x1; y7 ~ g"), group = "site", group_equal = c("regressions", "intercepts")),
  list("f =~ y1 + c(a, a, b)*y2 + c(0.5, NA, NA)*y3 + d*y4; y1 ~ c(0, 0, 0)*1; f ~ 1", group = "wave"),
  list("f =~ y1 + c(a, b)*y2 + y3", group = "site", group_equal = "loadings"),
  list("group: 1; f =~ y1 + a*y2 + y3 + y4; group: 2; f =~ y1 + a*y2; g =~ y3 + y4", group = "site"),
  list(items, ordered = ordinal),
  list("f =~ u1 + u2 + u3 + u4; g =~ b1 + b2; g ~ f", ordered = TRUE, std_lv = TRUE),
  list(paste(items, "; f ~ x1 + x2; u1 | a*t1 + 0*t2; u2 | a*t1"), ordered = ordinal),
  list("u1 ~ x1 + x2; y1 ~ u1 + x1", ordered = "u1"),
  list(items, ordered = ordinal, group = "site", group_equal = "loadings"),
  list(items, ordered = ordinal, group = "site", group_equal = c("loadings", "thresholds")),
  list(items, ordered = ordinal, group = "site", group_equal = c("loadings", "thresholds", "intercepts")),
  list(items, ordered = ordinal, group = "site", group_equal = c("thresholds", "residuals")),
  list(levels, cluster = "id"),
  list("level: 1; f =~ y1 + a*y2 + b*y3; f ~ x1 + x2; y4 ~ x1; level: 2; f =~ y1 + a*y2 + b*y3; f ~ w1; w2 ~ f",
       cluster = "id"),
  list("level: 1; y1 ~ x1 + x2; level: 2; y1 ~ x1 + w1", cluster = "id"),
  list("level: 1; y1 ~ x1; y2 ~ y1 + x1; level: 2; y1 ~ w1; y2 ~ y1 + w1", cluster = "id"),
  list(paste("group: 1;", levels, "; group: 2;", levels), cluster = "id", group = "site", group_equal = "loadings"),
  list(three, meanstructure = FALSE)
)

answer <- function(case) {
  options <- case[-1]
  arguments <- modifyList(list(model = gsub(" *; *", "\n", case[[1]]), data = data, do.fit = FALSE,
                               meanstructure = TRUE), setNames(options, gsub("_", ".", names(options))))
  arguments$growth <- NULL
  if (!is.null(options$ordered)) arguments$parameterization <- "theta"
  table <- parTable(suppressWarnings(do.call(if (isTRUE(options$growth)) "growth" else "sem", arguments)))
  free <- table[table$free > 0, ]
  group <- if (is.null(free$group)) 1 else as.integer(free$group)
  level <- if (is.null(free$level)) 1 else as.integer(free$level)
  names <- paste0(free$lhs, free$op, free$rhs, ifelse(group > 1, paste0(".g", group), ""),
                  ifelse(level > 1, ".l2", ""))
  equalities <- sum(table$op == "==")
  flags <- unlist(lapply(names(options), function(key) {
    value <- options[[key]]
    sprintf('{"%s", "%s"}', key, if (is.logical(value)) tolower(value) else value)
  }))
  sprintf('{"%s",\n {%s},\n "%s",\n %d, %d},', case[[1]], paste(flags, collapse = ", "),
          paste(names, collapse = " "), lav_partable_npar(table) - equalities, lav_partable_df(table) + equalities)
}

writeLines(c(sprintf("// Written by lavaan_answers.R, with lavaan %s.", packageVersion("lavaan")),
             vapply(cases, answer, "")), "lavaan_answers.inc")
