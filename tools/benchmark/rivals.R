# Prints CPU seconds for one study or resample. Usage: Rscript rivals.R JOB COUNT TABLE.csv
# The table's outcome is y, and any follow-up is in time.
args <- commandArgs(trailingOnly = TRUE)
job <- args[1]
count <- as.integer(args[2])
table <- read.csv(args[3], stringsAsFactors = TRUE)
terms <- setdiff(names(table), c("y", "time"))
is_cox <- "time" %in% names(table)
full <- reformulate(terms, if (is_cox) quote(Surv(time, y)) else "y")
x <- data.matrix(table[terms])
n <- nrow(x)
p <- ncol(x)
resample <- function() sample.int(n, replace = TRUE)
each <- function(once) function() for (i in seq_len(count)) once()

work <- switch(job,
  # regsubsets returns the whole path. Applying a stopping rule to it is left out, in R's favour.
  simulate = each(function() {
    leaps::regsubsets(matrix(rnorm(n * p), n), rnorm(n), method = "backward", nvmax = p, really.big = TRUE)
  }),
  linear = each(function() {
    rows <- resample()
    leaps::regsubsets(x[rows, ], table$y[rows], method = "forward", nvmax = p)
  }),
  logistic = each(function() {
    drawn <- table[resample(), ]
    # This penalty makes step() a likelihood-ratio test at 0.05.
    step(glm(y ~ 1, binomial, drawn), full, direction = "forward", k = qchisq(0.95, 1), trace = 0)
  }),
  cox = each(function() {
    drawn <<- table[resample(), ] # step() looks for it where the formula was made
    step(coxph(full, drawn), direction = "backward", trace = 0)
  }),
  validate = function() {
    capture.output(validate(fit, B = count, bw = TRUE, rule = "p", sls = 0.05, type = "individual"))
  }
)
if (is_cox) library(survival)
if (job == "validate") {
  suppressMessages(library(rms))
  fit <- (if (is_cox) cph else lrm)(full, table, x = TRUE, y = TRUE)
}

set.seed(1)
cat(min(replicate(3, sum(system.time(suppressWarnings(work()))[1:2]))) / count)
