# usage: Rscript peer_brms.R REQUEST.json
# Has brms write a model's Stan program, and its data for each table. Prints brms's version, and the
# parameter that each column of CmdStan's output holds, as JSON.
suppressPackageStartupMessages(library(brms))

request <- jsonlite::read_json(commandArgs(trailingOnly = TRUE), simplifyVector = TRUE)
formula <- as.formula(request$formula)
family <- brmsfamily(request$family)
response <- all.vars(formula)[1]
categories <- sort(unique(read.csv(request$tables[1])[[response]]))

# A simulated table may lack a category.
ordinal <- family$family == "cumulative"
if (ordinal) formula <- as.formula(sub("~", sprintf("| thres(%d) ~", length(categories) - 1), request$formula))

read_table <- function(file) {
  table <- read.csv(file)
  if (ordinal) table[[response]] <- match(table[[response]], categories)
  table
}

# A class, b_COEFFICIENT or sd_GROUP__COEFFICIENT.
prior_for <- function(target, distribution) {
  if (startsWith(target, "b_")) return(set_prior(distribution, "b", coef = substring(target, 3)))
  if (!startsWith(target, "sd_")) return(set_prior(distribution, target))
  parts <- strsplit(substring(target, 4), "__")[[1]]
  set_prior(distribution, "sd", group = parts[1], coef = parts[2])
}

priors <- do.call(c, unname(Map(prior_for, names(request$priors), request$priors)))
model <- brm(formula, read_table(request$tables[1]), family, priors, empty = TRUE)
writeLines(stancode(model), request$program)

for (index in seq_along(request$tables)) {
  data <- standata(formula, read_table(request$tables[index]), family, priors, drop_unused_levels = FALSE)
  plain <- lapply(data, function(value) if (is.null(dim(value))) jsonlite::unbox(value) else unclass(value))
  jsonlite::write_json(plain, request$data[index], digits = NA)
}

numbered <- function(variable, names) setNames(as.list(names), paste0(variable, ".", seq_along(names)))
same <- function(names) setNames(as.list(names), names)

columns <- c(
  numbered("b", paste0("b_", setdiff(colnames(data$X), "Intercept"))),
  same(intersect(family$dpars, names(request$priors))),
  if (is.null(data$nthres)) same("b_Intercept")
  else numbered("b_Intercept", sprintf("b_Intercept[%d]", seq_len(data$nthres)))
)
for (id in unique(model$ranef$id)) {
  term <- model$ranef[model$ranef$id == id, ]
  columns <- c(columns, numbered(paste0("sd_", id), paste0("sd_", term$group, "__", term$coef)))
  if (nrow(term) == 1 || !term$cor[1]) next
  pairs <- outer(term$coef, term$coef, paste, sep = "__")
  columns <- c(columns, numbered(paste0("cor_", id), paste0("cor_", term$group[1], "__", pairs[upper.tri(pairs)])))
}
cat(jsonlite::toJSON(list(version = format(packageVersion("brms")), columns = columns), auto_unbox = TRUE))
