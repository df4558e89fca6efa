"""Factors of many levels, quantiles with many ties, and a lasso of many columns, in processor time."""

import resource
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import samples
from files import estimates
from harness import Lines, Result

ROWS = 100_000


def sample(levels: int) -> Path:
    def write(path: Path) -> None:
        random = np.random.default_rng(levels)
        g, x, z = random.integers(levels, size=ROWS), *random.standard_normal((2, ROWS))
        y = x + np.sin(g) + random.standard_normal(ROWS)
        spending = (random.random(ROWS) > 0.7) * random.exponential(size=ROWS)
        pl.DataFrame({"g": g, "x": x, "z": z, "y": y, "spending": spending}).write_csv(
            path, float_precision=4
        )

    return samples.cached(f"{ROWS} rows in {levels} levels.csv", write)


def processor_seconds(*arguments: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    estimates(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def line(levels: int, allowed: float, *options: str, formula: str = "y ~ x + factor(g)") -> Result:
    seconds = min(processor_seconds(formula, sample(levels), *options) for _ in range(3))
    return Result(seconds, "allowed", allowed, 1)


def lasso_line(rows: int, predictors: int, allowed: float) -> Result:
    def write(path: Path) -> None:
        random = np.random.default_rng(rows)
        x = random.standard_normal((rows, predictors))
        y = x[:, :30].sum(axis=1) + random.standard_normal(rows)
        pl.DataFrame(x).with_columns(y=y).write_csv(path, float_precision=4)

    path = samples.cached(f"{rows} x {predictors}, 30 that matter.csv", write)
    return Result(processor_seconds("y ~ .", path, "--penalty", "lasso"), "allowed", allowed, 1)


LINES: Lines = {
    "cross-validated lasso, a file of 5,000 x 2,000": partial(lasso_line, 5000, 2000, 3),
    "levels: 8,000": partial(line, 8000, 1),
    "levels: 8,000, hc1": partial(line, 8000, 2, "--se", "hc1"),
    "levels: 8,000, clustered by level": partial(line, 8000, 2, "--cluster", "g"),
    "levels: 8,000, Newey-West": partial(line, 8000, 2, "--se", "newey-west"),
    "levels: 8,000, test and type 2": partial(line, 8000, 1, "--test", "g", "--anova", "--anova-type", "2"),
    "levels: 8,000, effects": partial(line, 8000, 2, "--effects"),
    "levels: 8,000, a slope for each": partial(line, 8000, 2, formula="y ~ x * factor(g)"),
    "levels: 8,000, logistic": partial(
        line, 8000, 1, "--family", "binomial", formula="I(y > 0) ~ x + factor(g)"
    ),
    "levels: 800, diagnostics": partial(line, 800, 0.3, "--diagnostics"),
    "levels: 800, median": partial(line, 800, 0.3, "--loss", "absolute"),
    "levels: none, median of 70% zeros": partial(
        line, 800, 0.25, "--loss", "absolute", formula="spending ~ x + z"
    ),
}
