"""Splines and lags from a file. fitline is timed as a whole process, and R after its imports."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import samples
from files import estimates
from harness import THREADS, Lines, Result, best_of, check_agreement, rscript

UNITS, YEARS = 100_000, 20


def firm_years() -> Path:
    """Each firm in each year, in random order."""

    def write(path: Path) -> None:
        cell = np.random.default_rng(13).permutation(UNITS * YEARS)
        keys = {"firm": pl.Series(cell // YEARS), "year": pl.Series(2000 + cell % YEARS)}
        samples.frame(len(cell), 3).with_columns(**keys).write_csv(path, float_precision=4)

    return samples.cached("firm years.csv", write)


def line(formula: str, options: list[str], peer: str, call: str) -> Result:
    path = firm_years()
    output = rscript(f"""
        library(data.table); library(fixest); library(splines)
        setDTthreads({THREADS}); setFixest_nthreads({THREADS}); setFixest_notes(FALSE)
        fit <- function() {{ rows <- fread("{path}"); coef({call}) }}
        times <- replicate(2, system.time(estimates <<- fit())[["elapsed"]])
        cat(min(times), format(estimates, digits = 15))""")
    seconds, *theirs = map(float, output.split())
    check_agreement(estimates(formula, path, *options), theirs, 1e-6)
    return Result(best_of(lambda: estimates(formula, path, *options), 7), f"fread + {peer}", seconds, 5)


SPLINES = "y ~ ns(x1, 5) + bs(x2, 6) + x3"

LINES: Lines = {
    "transforms: two splines, 2M": partial(line, SPLINES, [], "lm", f"lm({SPLINES}, rows)"),
    "transforms: lags in a panel, 2M": partial(
        line,
        "y ~ lag(x1, 1:2) + diff(x2) + x3",
        ["--panel", "firm,year"],
        "fixest",
        'feols(y ~ l(x1, 1:2) + d(x2) + x3, rows, panel.id = ~firm + year, vcov = "iid")',
    ),
}
