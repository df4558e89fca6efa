# Writes panel.csv and R's answers for it. Run it in this folder; it needs sandwich, car, lmtest and fixest.
invisible(Sys.setlocale("LC_COLLATE", "C"))
set.seed(6)
n <- 150
firm <- sample(14, n, replace = TRUE)
panel <- data.frame(firm = sprintf("f%02d", firm), year = sample(2019:2023, n, replace = TRUE),
                    kind = sample(c("a", "b", "c"), n, replace = TRUE), size = firm %% 5 + 0.1,
                    x = round(rnorm(n) + firm / 5, 3), z = round(rexp(n), 3), w = round(runif(n, 0.2, 4), 2))
noise <- as.numeric(stats::filter(rnorm(n), 0.5, "recursive")) * (1 + panel$z)
panel$y <- round(1 + 2 * panel$x - panel$z + sin(firm) * 3 + panel$year %% 3 + noise, 3)
panel$x[c(7, 90)] <- NA
panel$kind[panel$year == 2020 & panel$kind == "a"] <- "b"
write.csv(panel, "panel.csv", row.names = FALSE, quote = FALSE)
panel <- read.csv("panel.csv")
used <- panel[!is.na(panel$x), ]

figures <- function(fit, covariance, df = fit$df.residual, kept = names(coef(fit))) {
  estimate <- coef(fit)[kept]
  error <- sqrt(diag(covariance))[kept]
  lapply(kept, function(k) list(estimate = estimate[[k]], std_error = error[[k]],
                                p_value = 2 * pt(-abs(estimate[[k]] / error[[k]]), df)))
}

wald <- function(fit, hypothesis, covariance) car::linearHypothesis(fit, hypothesis, vcov. = covariance)$F[2]

anova_rows <- function(fit) {
  rows <- head(anova(fit), -1)
  lapply(seq_len(nrow(rows)), function(i) list(df = rows$Df[i], sum_sq = rows$`Sum Sq`[i], p_value = rows$`Pr(>F)`[i]))
}

errors <- list(
  "--se classical" = vcov,
  "--se hc0" = function(fit) sandwich::vcovHC(fit, "HC0"),
  "--se hc1" = function(fit) sandwich::vcovHC(fit, "HC1"),
  "--se hc2" = function(fit) sandwich::vcovHC(fit, "HC2"),
  "--se hc3" = function(fit) sandwich::vcovHC(fit, "HC3"),
  "--se newey-west --lags 3" = function(fit) sandwich::NeweyWest(fit, lag = 3, prewhite = FALSE),
  "--se newey-west" = function(fit) sandwich::NeweyWest(fit, prewhite = FALSE),
  "--cluster firm" = function(fit) sandwich::vcovCL(fit, used$firm, type = "HC1"),
  "--cluster firm --se hc0" = function(fit) sandwich::vcovCL(fit, used$firm, type = "HC0"),
  "--cluster firm --cluster year" = function(fit) sandwich::vcovCL(fit, used[c("firm", "year")], type = "HC1"))
df_of <- function(option, fit) if (grepl("year", option)) 4 else if (grepl("firm", option)) 13 else fit$df.residual

cases <- list()
add <- function(formula, options, expect, more = NULL)
  cases[[length(cases) + 1]] <<- list(args = c(formula, strsplit(trimws(options), " +")[[1]], more), expect = expect)

influence <- list()
new <- data.frame(x = c(0.5, 4), z = c(2, 0.1), firm = c("f03", "f11"), year = c(2021, 2019))
predictions <- list()
for (weighing in c("", "--weights w")) {
  used$weight <- if (nzchar(weighing)) used$w else 1
  plain <- lm(y ~ x + z, used, weights = weight)
  dummies <- lm(y ~ firm + x + z + factor(year), used, weights = weight)
  slopes <- tail(names(coef(dummies)), 6)
  stopifnot(all.equal(unname(coef(fixest::feols(y ~ x + z + factor(year) | firm, used, weights = ~weight))),
                      unname(coef(dummies)[slopes])))
  for (option in names(errors)) {
    covariance <- errors[[option]](plain)
    add("y ~ x + z", paste(option, weighing, "--covariance"), more = c("--test", "x + 2*z = 1, (Intercept) = z/4"),
        list(coefficients = figures(plain, covariance, df_of(option, plain)), covariance = unname(covariance),
             f_statistic = wald(plain, c("x", "z"), covariance),
             test = list(df = 2, f_value = wald(plain, c("x + 2*z = 1", "(Intercept) = 0.25*z"), covariance))))
    if (option %in% c("--se newey-west", "--cluster firm --cluster year")) next
    # The firms are nested in their own clusters, and count as one level there.
    nested <- if (option == "--cluster firm") dummies$df.residual / (nobs(dummies) - length(slopes) - 1) else 1
    add("y ~ x + z + factor(year) | firm", paste(option, weighing, "--anova"),
        list(coefficients = figures(dummies, nested * errors[[option]](dummies), df_of(option, dummies), slopes),
             df_residual = dummies$df.residual, r_squared = summary(dummies)$r.squared, aic = AIC(dummies),
             anova = anova_rows(dummies)))
  }
  for (option in c("--se classical", "--se hc3"))
    add("y ~ poly(z, 2) + kind + x", paste(option, weighing, "--by year"),
        list(groups = unname(lapply(split(panel, panel$year), function(part) {
          part$weight <- if (nzchar(weighing)) part$w else 1
          fit <- lm(y ~ poly(z, 2) + kind + x, part[!is.na(part$x), ], weights = weight)
          list(group = as.character(part$year[1]), n_dropped = sum(is.na(part$x)),
               coefficients = figures(fit, errors[[option]](fit)))
        }))))
  fit <- lm(y ~ x + z + kind, used, weights = weight)
  e <- weighted.residuals(fit)
  moment <- function(k) mean((e - mean(e))^k)
  add("y ~ x + z + kind", paste("--diagnostics", weighing), list(diagnostics = list(
    durbin_watson = sum(diff(e)^2) / sum(e^2),
    breusch_pagan = length(e) * summary(lm(e^2 ~ x + z + kind, used))$r.squared,
    jarque_bera = length(e) * (moment(3)^2 / moment(2)^3 / 6 + (moment(4) / moment(2)^2 - 3)^2 / 24),
    vif = as.list(car::vif(fit)[, "GVIF"]))))
  for (model in list(list("y ~ x + z", plain), list("y ~ x + z + factor(year) | firm", dummies))) {
    fit <- model[[2]]
    args <- c(model[[1]], strsplit(weighing, " ")[[1]])
    rows <- cbind(as.integer(rownames(used)), fitted(fit), residuals(fit), rstudent(fit), hatvalues(fit), cooks.distance(fit))
    influence[[length(influence) + 1]] <- list(args = I(args), rows = unname(rows[seq(1, nrow(rows), 21), ]))
    predictions[[length(predictions) + 1]] <- list(args = I(args), rows = unname(predict(fit, new, interval = "confidence")))
  }
}
lines <- function(items) paste0("[\n", paste(vapply(items, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(13)), collapse = ",\n"), "\n]")
writeLines(sprintf('{"fits": %s,\n"influence": %s,\n"predictions": %s}', lines(cases), lines(influence), lines(predictions)), "answers.json")
