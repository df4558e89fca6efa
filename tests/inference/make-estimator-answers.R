# Writes R's answers for quantile, Huber and curve fits of panel.csv. Run it in this folder; it needs quantreg,
# MASS and sandwich.
panel <- read.csv("panel.csv")
used <- panel[!is.na(panel$x), ]
new <- data.frame(x = c(0.5, 4), z = c(2, 0.1))
cases <- list()

# `slopes` has a row for each new row: the derivatives of its prediction by the coefficients.
add <- function(args, fit, covariance, slopes, df = nrow(used) - length(coef(fit))) {
  estimate <- unname(coef(fit))
  error <- unname(sqrt(diag(covariance)))
  contrast <- replace(numeric(length(estimate)), 2:3, c(1, 2))
  names <- names(coef(fit))
  predicted <- as.vector(predict(fit, new))
  margin <- qt(0.975, df) * sqrt(rowSums((slopes %*% covariance) * slopes))
  cases[[length(cases) + 1]] <<- list(
    args = c(args, "--covariance", "--test", sprintf("%s + 2 * %s = 1", names[2], names[3])),
    expect = list(
      coefficients = lapply(seq_along(estimate), function(k) list(
        estimate = estimate[k], std_error = error[k], conf_high = estimate[k] + qt(0.975, df) * error[k])),
      covariance = unname(covariance),
      sse = sum(used$weight * (used$y - as.vector(predict(fit, used)))^2),
      test = list(estimate = sum(contrast * estimate) - 1, std_error = sqrt(drop(contrast %*% covariance %*% contrast)))),
    predictions = unname(cbind(predicted, predicted - margin, predicted + margin)))
}

design <- cbind(1, new$x, new$z)
for (weighing in list(NULL, c("--weights", "w"))) {
  used$weight <- if (is.null(weighing)) 1 else used$w
  linear <- c("fit", "y ~ x + z", weighing, "--loss")
  for (tau in c(0.2, 0.5, 0.85)) {
    fit <- quantreg::rq(y ~ x + z, tau, used, weights = weight)
    add(c(linear, "quantile", "--tau", tau), fit, summary(fit, se = "ker", covariance = TRUE)$cov, design)
  }

  fit <- MASS::rlm(y ~ x + z, used, weights = weight, acc = 1e-14, maxit = 1000)
  add(c(linear, "huber"), fit, vcov(fit), design)

  fit <- nls(y ~ a + b * exp(k * x) - z, used, list(a = -9, b = 12, k = 0.1), weights = weight,
             control = list(tol = 1e-7, nDcentral = TRUE))
  p <- as.list(coef(fit))
  slopes <- cbind(1, exp(p$k * new$x), p$b * new$x * exp(p$k * new$x))
  curve <- c("curve", "y ~ a + b * exp(k * x) - z", "--start", "a=-9,b=12,k=0.1", weighing)
  add(curve, fit, vcov(fit), slopes)
  # The sandwich of a curve is that of the linear model on its Jacobian.
  jacobian <- cbind(1, exp(p$k * used$x), p$b * used$x * exp(p$k * used$x))
  tangent <- lm(I(used$y - as.vector(predict(fit, used))) ~ 0 + jacobian, weights = used$weight)
  add(c(curve, "--se", "hc3"), fit, sandwich::vcovHC(tangent, "HC3"), slopes)
  add(c(curve, "--cluster", "firm"), fit, sandwich::vcovCL(tangent, used$firm, type = "HC1"), slopes, 13)
}

used$weight <- 1
fit <- MASS::rlm(y ~ x + z, used, acc = 1e-14, maxit = 1000)
huber <- c("fit", "y ~ x + z", "--loss", "huber")
add(c(huber, "--se", "hc0"), fit, sandwich::sandwich(fit), design)
add(c(huber, "--cluster", "firm"), fit, sandwich::vcovCL(fit, used$firm, type = "HC1"), design, 13)

lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(11))
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "estimator-answers.json")
