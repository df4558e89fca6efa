# Writes glm.csv and glm-answers.json. Run it in this folder; it needs sandwich, glmnet, nnet and marginaleffects.
set.seed(1)
n <- 120
d <- data.frame(x = round(rnorm(n), 3), z = round(runif(n, 1, 3), 3), g = sample(letters[1:3], n, TRUE),
                firm = sample(15, n, TRUE), trials = sample(2:9, n, TRUE))
d$yes <- ifelse(runif(n) < plogis(d$x), "yes", "no")
d$hits <- rbinom(n, d$trials, plogis(0.5 * d$x))
d$count <- rpois(n, d$z * exp(0.4 * d$x))
d$amount <- round(rgamma(n, 4, 4 / exp(1 + 0.2 * d$x)), 4)
d$cut <- ifelse(d$g == "c", 0, d$count)
d$fold <- rep(1:4, n / 4)
write.csv(d, "glm.csv", row.names = FALSE, quote = FALSE)
d$yes <- factor(d$yes)

numbers <- function(x) paste0("[", paste(sprintf("%.15g", x), collapse = ", "), "]")
answer <- function(formula, family, link, rows = d) {
  make <- get(if (family == "gamma") "Gamma" else family)
  control <- glm.control(1e-15, 100)
  f <- suppressWarnings(glm(as.formula(formula), make(link = link), rows, control = control))
  for (i in 1:10) f <- suppressWarnings(update(f, start = coef(f)))
  errors <- function(v) numbers(sqrt(diag(v)))
  members <- c(estimate = numbers(coef(f)), classical = errors(vcov(f)), hc3 = errors(sandwich::vcovHC(f)),
               clustered = errors(sandwich::vcovCL(f, rows$firm, type = "HC1")),
               deviances = numbers(c(deviance(f), f$null.deviance)), anova = numbers(anova(f)$Deviance[-1]),
               aic = numbers(na.omit(AIC(f))), deviance_residual = numbers(residuals(f)[1:3]),
               pearson_residual = numbers(residuals(f, "pearson")[1:3]), studentized = numbers(rstudent(f)[1:3]),
               cooks_distance = numbers(cooks.distance(f)[1:3]))
  sprintf('"%s; %s; %s": {%s}', formula, family, link,
          paste0('"', names(members), '": ', members, collapse = ", "))
}
# The effects are on every class but the baseline. An interval is of the logit of a class's probability.
classes_answer <- function(errors, find_covariance) {
  f <- nnet::multinom(g ~ x * yes + log(z), d, Hess = TRUE, reltol = 1e-16, maxit = 1000, trace = FALSE)
  v <- find_covariance(f)
  effects <- marginaleffects::avg_slopes(f, vcov = v, numderiv = "richardson")
  effects <- effects[order(effects$group), ][-(1:3), ]
  p <- marginaleffects::predictions(f, d[1, ], vcov = v, numderiv = "richardson")
  margin <- qnorm(0.975) * p$std.error / (p$estimate * (1 - p$estimate))
  sprintf('"multinomial %s": {"std_error": %s, "effects": %s, "lower": %s, "upper": %s}', errors,
          numbers(sqrt(diag(v))), numbers(rbind(effects$estimate, effects$std.error)),
          numbers(plogis(qlogis(p$estimate) - margin)), numbers(plogis(qlogis(p$estimate) + margin)))
}
x <- model.matrix(~ x + z + g, d)[, -1]
classes <- glmnet::glmnet(x[, 1:2], d$g, "multinomial", alpha = 0.5, lambda = c(0.1, 0.01), thresh = 1e-20)
each <- sapply(coef(classes, s = 0.01), as.numeric)
entries <- c(answer("yes ~ x + g", "binomial", "logit"), answer("yes ~ x + g", "binomial", "probit"),
             answer("cbind(hits, trials - hits) ~ x + z", "binomial", "cloglog"),
             answer("count ~ x + g + offset(log(z))", "poisson", "log"),
             answer("count ~ x * g", "quasipoisson", "log"), answer("amount ~ x + z", "gamma", "inverse"),
             answer("amount ~ x + z", "gamma", "identity"),
             answer("cut ~ x + g", "poisson", "log", d[d$g != "c", ]),
             classes_answer("--se=classical", vcov),
             classes_answer("--se=hc1", function(f) sandwich::sandwich(f, adjust = TRUE)),
             classes_answer("--cluster=firm", function(f) sandwich::vcovCL(f, d$firm, type = "HC1")),
             sprintf('"multinomial net": %s', numbers(each[, -1] - each[, 1])))
writeLines(c("{", paste(entries, collapse = ",\n"), "}"), "glm-answers.json")
