"""The command's options on files, each beside fread and the fastest R package that does the same."""

import json
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import samples
from files import PROGRAM
from harness import HOME, THREADS, Lines, Result, best_of, check_agreement, rscript

SHAPES = [(2_000_000, 8), (100_000, 60)]
OUTPUT = HOME / "output.csv"


def figure_of_x1(key: str) -> Callable[[Any], float]:
    return lambda fit: next(c[key] for c in fit["coefficients"] if c["term"] == "x1")


slope, error = figure_of_x1("estimate"), figure_of_x1("std_error")


class Job(NamedTuple):
    """In both, M stands for the formula of every predictor. In R, `d` is the table and `X(d)` the design."""

    arguments: list[str]
    figure: Callable[[Any], float]  # of the JSON
    peer: str
    code: str  # gives the same figure
    tolerance: float = 1e-6


JOBS = {
    "--weights": Job(
        ["fit", "M", "--weights", "w"], slope, "fixest", "coef(feols(M, d, weights = ~w))['x1']"
    ),
    "--where": Job(["fit", "M", "--where", "w > 1"], slope, "fixest", "coef(feols(M, d[w > 1]))['x1']"),
    "hc1": Job(["fit", "M", "--se", "hc1"], error, "fixest", "se(feols(M, d, 'hetero'))['x1']"),
    "newey-west": Job(
        ["fit", "M", "--se", "newey-west", "--lags", "10"],
        error,
        "fixest",
        "se(feols(M, d[, t := .I], NW(10) ~ t))['x1']",
        1e-3,  # fixest adjusts for the degrees of freedom
    ),
    "two-way clusters": Job(
        ["fit", "M", "--cluster", "g", "--cluster", "h"],
        error,
        "fixest",
        "se(feols(M, d, vcov_cluster(~g + h, ssc = ssc(G.df = 'conventional'), vcov_fix = FALSE)))['x1']",
    ),
    "two-way effects, clusters": Job(
        ["fit", "M + factor(h) | g", "--cluster", "g"], slope, "fixest", "coef(feols(M | g + h, d, ~g))['x1']"
    ),
    "1,000 dummies": Job(["fit", "M + factor(g)"], slope, "fixest", "coef(feols(M | g, d, 'iid'))['x1']"),
    "transforms": Job(
        ["fit", "M + log(w) + I(x2^2) + x2:x3"],
        slope,
        "fixest",
        "coef(feols(M + log(w) + I(x2^2) + x2:x3, d))['x1']",
    ),
    "--by, hc1": Job(
        ["fit", "M", "--by", "h", "--se", "hc1"],
        lambda fit: error(fit["groups"][0]),
        "fixest",
        "d[, se(feols(M, .SD, 'hetero'))['x1'], keyby = h]$V1[1]",
    ),
    "--diagnostics": Job(
        ["fit", "M", "--diagnostics"],
        lambda fit: fit["diagnostics"]["breusch_pagan"],
        "fixest",
        "{d$y <- resid(feols(M, d))^2; nrow(d) * r2(feols(M, d), 'r2')}",
    ),
    "--residuals": Job(
        ["fit", "M", "--residuals", str(OUTPUT)],
        slope,
        "fixest",
        f"{{f <- feols(M, d); e <- resid(f); v <- hatvalues(f); s <- e / sqrt(1 - v);"
        f"fwrite(list(seq_along(e), fitted(f), e, s, v, s^2 * v), '{OUTPUT}'); coef(f)['x1']}}",
    ),
    "--loss absolute": Job(
        ["fit", "M", "--loss", "absolute"], slope, "quantreg", "quantreg::rq.fit.pfn(X(d), d$y)$coef[2]", 1e-4
    ),
    "--loss huber": Job(
        ["fit", "M", "--loss", "huber"], slope, "MASS", "coef(MASS::rlm(X(d), d$y))[2]", 1e-4
    ),
    "lasso, one lambda": Job(
        ["fit", "M", "--penalty", "lasso", "--lambda", "0.01"],
        slope,
        "glmnet",
        "glmnet::glmnet(X(d)[, -1], d$y, lambda = 0.01)$beta[1]",
        1e-3,
    ),
    "descend --cost mae": Job(
        ["descend", "M", "--cost", "mae"],
        lambda descent: descent["point"][1],
        "quantreg",
        "quantreg::rq.fit.pfn(X(d), d$y)$coef[2]",
        1e-4,
    ),
    "curve": Job(
        ["curve", "y ~ a + b * tanh(c * x1) + e * x2", "--start", "a=0,b=1,c=1,e=0"],
        lambda fit: fit["sigma"],
        "nls",
        "sigma(nls(y ~ a + b * tanh(c * x1) + e * x2, d, list(a = 0, b = 1, c = 1, e = 0)))",
    ),
}


def table(rows: int, predictors: int) -> Path:
    def write(path: Path) -> None:
        random = np.random.default_rng(13)
        samples.frame(rows, predictors).with_columns(
            y=pl.col("y") + 5 * pl.col("x1").tanh(),
            w=random.uniform(0.5, 2, rows),
            g=random.integers(1000, size=rows),
            h=random.integers(50, size=rows),
        ).write_csv(path, float_precision=4)

    return samples.cached(f"{rows}x{predictors} with keys.csv", write)


def option_line(job: Job, rows: int, predictors: int) -> Result:
    path = table(rows, predictors)
    formula = "y ~ " + " + ".join(f"x{i + 1}" for i in range(predictors))
    name, model, *options = job.arguments
    command: list[str | Path] = [
        PROGRAM,
        name,
        model.replace("M", formula),
        path,
        *options,
        "--json",
        "--quiet",
    ]
    code = re.sub(r"\bM\b", formula, job.code)
    printed = rscript(f"""
        library(data.table); library(fixest); setDTthreads({THREADS}); setFixest_nthreads({THREADS})
        X <- function(d) cbind(1, as.matrix(d[, 1:{predictors}]))
        run <- function() {{ d <- fread("{path}"); {code} }}
        times <- replicate(2, system.time(figure <<- run())[["elapsed"]])
        cat(min(times), format(figure, digits = 15))""")
    seconds, theirs = map(float, printed.split())
    check_agreement(job.figure(json.loads(subprocess.check_output(command))) / theirs, 1, job.tolerance)
    return Result(best_of(lambda: subprocess.check_output(command), 3), f"fread + {job.peer}", seconds, 2)


LINES: Lines = {
    f"option: {name}, {rows:,} x {predictors}": partial(option_line, job, rows, predictors)
    for rows, predictors in SHAPES
    for name, job in JOBS.items()
}
