# Writes units.csv, and R's fits of splines, cuts, scales and lags to it. Run it in this folder; it needs
# R 4.3 or later (which moves learnt knots off the boundary), fixest and jsonlite.
library(splines)
invisible(Sys.setlocale("LC_COLLATE", "C"))
set.seed(1)
rows <- expand.grid(unit = paste0("u", 1:8), year = seq(2000, 2028, 2), stringsAsFactors = FALSE)
rows <- rows[sample(nrow(rows), 105), ]
n <- nrow(rows)
rows <- within(rows, {
  x <- round(runif(n, 1, 9), 1)
  z <- round(rnorm(n), 3)
  tied <- pmax(round(rnorm(n), 2), 0)
  g <- sample(c("a", "A", "b", "B", "c"), n, TRUE)
  half <- sample(c("p", "q"), n, TRUE)
  w <- sample(1:4, n, TRUE)
  y <- round(sin(x) + z + tied + rnorm(n, 0, 0.3), 3)
})
rows$y[c(5, 40, 41)] <- NA
write.csv(rows, "units.csv", row.names = FALSE, quote = FALSE)
kept <- rows[!is.na(rows$y), ]
new <- data.frame(x = c(0.2, 1, 4.4, 9, 11), z = c(-4, 0, 1, 2, 4), tied = 0:4, half = "q")
write.csv(new, "new-units.csv", row.names = FALSE, quote = FALSE)

case <- function(args, fit, predicts = FALSE) {
  table <- if (inherits(fit, "fixest")) fixest::coeftable(fit) else coef(summary(fit))
  answer <- list(args = I(args), n = nobs(fit), estimate = I(unname(table[, 1])), std_error = I(unname(table[, 2])))
  if (predicts) answer$predictions <- I(unname(suppressWarnings(predict(fit, new))))
  answer
}
learnt <- function(formula, predicts = TRUE) case(formula, lm(as.formula(formula), kept), predicts)
back <- function(x, k = 1) if (k >= 0) c(rep(NA, k), head(x, length(x) - k)) else c(tail(x, k), rep(NA, -k))
in_order <- function(formula, theirs) case(formula, lm(theirs, rows))
in_panel <- function(formula, theirs)
  case(c(formula, "--panel", "unit,year"), fixest::feols(theirs, rows, panel.id = ~ unit + year, vcov = "iid"))

cases <- c(
  lapply(c("y ~ ns(x, 1)", "y ~ ns(x, 2)", "y ~ ns(x, df = 6) + z", "y ~ ns(log(x), 3) * half",
           "y ~ ns(x, 2) * bs(z, 3)", "y ~ 0 + ns(x, 4, intercept = TRUE)", "y ~ ns(x, knots = c(6, 3))",
           "y ~ ns(x, 3, Boundary.knots = c(2, 8))", "y ~ ns(x, knots = quantile(x, c(0.1, 0.7)))",
           "y ~ ns(tied, 4)", "y ~ bs(x)", "y ~ bs(x, 7)", "y ~ bs(x, degree = 1, knots = 3:5)",
           "y ~ 0 + bs(x, 6, degree = 2, intercept = TRUE)", "y ~ bs(x, knots = c(4, 4, 6), Boundary.knots = c(0, 10))",
           "y ~ scale(log(x)) * scale(z, scale = FALSE)", "y ~ scale(x, center = FALSE) + scale(z, center = 1)",
           "y ~ cut(x, c(0, 3, 5.5, Inf))", "y ~ cut(x, seq(1, 9, by = 2), right = FALSE, include.lowest = TRUE)",
           "y ~ z * cut(x, c(2, 5, 8), labels = c(\"low\", \"high\"))", "y ~ cut(x, 1:9, labels = FALSE)",
           "y ~ asinh(z) + sign(z) + I(round(x) %in% c(1, 4:6))"), learnt),
  lapply(c("scale(y) ~ ns(scale(x), 3)", "y ~ I((x - mean(x))^2/sd(z)) + I(z > median(z))", "y ~ cut(x, 4)",
           "y ~ cut(scale(x), c(-1, 0, 1))", "y ~ poly(scale(x), 2) + tolower(g)", "y ~ I(tolower(g) == \"a\")",
           "y ~ relevel(cut(x, c(0, 3, 6, 9)), ref = \"(3,6]\")",
           "y ~ cut(x, quantile(x), include.lowest = TRUE)"), learnt, FALSE),
  list(case(c("y ~ ns(x, 3)", "--weights", "w/mean(w)"), lm(y ~ ns(x, 3), kept, weights = w / mean(w)), TRUE),
       case(c("y ~ ns(x, 3)", "--weights", "w - 1", "--where", "z < 1"),
            lm(y ~ ns(x, 3), kept[kept$w > 1 & kept$z < 1, ], weights = w - 1), TRUE),
       case(c("y ~ ns(x, 3) | unit"), fixest::feols(y ~ ns(x, 3) | unit, kept, vcov = "iid")),
       in_order("y ~ lag(y) + lag(log(x), 0:2) + lead(z)", y ~ back(y) + log(x) + back(log(x)) + back(log(x), 2) + back(z, -1)),
       in_order("diff(y) ~ lag(diff(y), 2) + diff(x, 3)", I(y - back(y)) ~ back(y - back(y), 2) + I(x - back(x, 3))),
       in_order("y ~ lag(half) * x + I(lag(g, 2) == \"c\")", y ~ back(half) * x + I(back(g, 2) == "c")),
       in_panel("y ~ lag(x, 1:2) + lead(z)", y ~ l(x, 1:2) + f(z)),
       in_panel("diff(y) ~ diff(x) + lag(y, 2) | unit", d(y) ~ d(x) + l(y, 2) | unit)))
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(15), na = "null")
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "transform-answers.json")
