# Writes R's effects and analyses of variance for panel.csv. Run it in this folder; it needs marginaleffects,
# car, sandwich, quantreg and jsonlite.
invisible(Sys.setlocale("LC_COLLATE", "C"))
options(marginaleffects_numDeriv = NULL, marginaleffects_safe = FALSE)
library(splines)
rows <- read.csv("panel.csv")
rows <- rows[!is.na(rows$x), ]

# marginaleffects takes differences, so its figures are good to about five digits.
effects <- function(args, fit, variables, ...) {
  found <- lapply(variables, function(variable)
    marginaleffects::avg_slopes(fit, variables = variable, newdata = rows, numderiv = "fdcenter", ...))
  list(args = args, estimate = I(unlist(lapply(found, `[[`, "estimate"))),
       std_error = I(unlist(lapply(found, `[[`, "std.error"))))
}

linear <- function(formula, variables, options = NULL, ...)
  effects(c("fit", formula, options), lm(as.formula(formula), rows), variables, ...)

cases <- list(
  linear("y ~ x * z + I(x^2) + log(w):kind", c("x", "z", "w", "kind")),
  linear("y ~ poly(x, 3) * kind + sqrt(z * w)", c("x", "kind", "z", "w"), c("--se", "hc3"), vcov = "HC3"),
  linear("y ~ factor(year) * z + poly(x, 2, raw = TRUE):w", c("year", "z", "x", "w"), c("--cluster", "firm"),
         vcov = ~firm),
  effects(c("fit", "y ~ ns(x, 3) * kind + bs(z, 4) + scale(w)"),
          lm(y ~ ns(x, 3) * kind + bs(z, 4) + scale(w), rows), c("x", "kind", "z", "w")),
  linear("y ~ kind + ifelse(kind == \"b\", x, z)", c("kind", "x", "z")),
  effects(c("fit", "y ~ x * kind", "--weights", "w"), lm(y ~ x * kind, rows, weights = w), c("x", "kind")),
  effects(c("fit", "y ~ x * z | firm"), lm(y ~ x * z + firm, rows), c("x", "z")),
  effects(c("fit", "y ~ x * z", "--loss", "huber"), MASS::rlm(y ~ x * z, rows, acc = 1e-13, maxit = 500), c("x", "z")),
  effects(c("curve", "y ~ a + b * exp(c * x) * log(w + 1)", "--start", "a=0,b=1,c=0.3"),
          nls(y ~ a + b * exp(c * x) * log(w + 1), rows, list(a = 0, b = 1, c = 0.3), nls.control(500, 1e-8)),
          c("x", "w")))

anova_of <- function(formula, type, weighted = FALSE) {
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(old))
  all_rows <- if ("x" %in% all.vars(as.formula(formula))) rows else read.csv("panel.csv")
  fit <- do.call(lm, list(as.formula(formula), all_rows, weights = if (weighted) all_rows$w))
  table <- suppressMessages(car::Anova(fit, type = type))[labels(terms(fit)), ]
  list(args = c(formula, "--anova-type", type, if (weighted) c("--weights", "w")),
       anova = data.frame(df = table$Df, sum_sq = table$`Sum Sq`, p_value = table$`Pr(>F)`))
}

# No row has the kind a in 2020, so a cell of kind by year is empty.
tables <- list(
  anova_of("y ~ kind * factor(year) + x", 2), anova_of("y ~ kind * x * z", 2, TRUE),
  anova_of("y ~ kind * factor(year) * x", 2), anova_of("y ~ poly(x, 2) * kind + z", 3),
  anova_of("y ~ kind * I(z > 0.7) * x", 3, TRUE), anova_of("y ~ kind + kind:I(z > 0.7) + x", 3),
  anova_of("y ~ 0 + kind * I(z > 0.7)", 3))

writeLines(jsonlite::toJSON(list(effects = cases, anova = tables), auto_unbox = TRUE, digits = I(12)),
           "result-answers.json")
