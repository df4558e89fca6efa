"""Robust errors, absorbed factors and groups, from files. fitline is timed as a whole process."""

import io
import json
import subprocess
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import samples
import statsmodels.api as sm
from files import PROGRAM
from harness import THREADS, Array, Lines, Result, best_of, check_agreement, linear_data, rscript
from polars_ols import compute_least_squares

import fitline

ROWS, EFFECT_ROWS, LEVELS = 5_000_000, 2_000_000, 100_000
SLOPES = [f"x{i}" for i in range(1, 6)]
FORMULA = "y ~ " + " + ".join(SLOPES)


def errors(*arguments: str | Path) -> list[float]:
    output = subprocess.check_output([PROGRAM, "fit", *arguments, "--json"])
    return [coefficient["std_error"] for coefficient in json.loads(output)["coefficients"]]


def fixest_seconds(path: Path, formula: str, vcov: str, ours: list[float]) -> float:
    peer = rscript(f"""
        library(data.table); library(fixest); setDTthreads({THREADS}); setFixest_nthreads({THREADS})
        fit <- function() se(feols({formula}, fread("{path}"),
                                   vcov = {vcov}))
        times <- replicate(2, system.time(errors <<- fit())[["elapsed"]])
        cat(min(times), format(errors, digits = 15))""")
    seconds, *theirs = map(float, peer.split())
    check_agreement([a / b for a, b in zip(ours, theirs, strict=True)], 1.0, 1e-6)
    return seconds


def statsmodels_fit(path: Path, kind: str) -> None:
    table = pd.read_csv(path)
    options = {"groups": table["unit"]} if kind == "cluster" else None
    sm.OLS(table["y"], sm.add_constant(table[SLOPES])).fit(cov_type=kind, cov_kwds=options).bse.sum()


def errors_line(formula: str, options: list[str], vcov: str, kind: str = "", named: bool = False) -> Result:
    """statsmodels has a `kind` of errors to match, unless a factor is absorbed, which it cannot do."""
    path = samples.panel(ROWS, len(SLOPES), LEVELS, named)
    peers = {"fread + fixest": fixest_seconds(path, formula, vcov, errors(formula, path, *options))}
    if kind:
        peers["pandas + statsmodels"] = best_of(lambda: statsmodels_fit(path, kind), 1)
    return against_fastest(best_of(lambda: errors(formula, path, *options)), peers, 5)


def few_clusters_line() -> Result:
    path, formula = samples.panel(2_000_000, 7, 100, named=True), f"{FORMULA} + x6 + x7"
    ours = partial(errors, formula, path, "--cluster", "unit")
    return Result(best_of(ours), "fread + fixest", fixest_seconds(path, formula, "~unit", ours()), 15)


def responses_line() -> Result:
    """The peer solves for all the responses at once, and forms only the variances."""
    path, names = samples.panel(5000, 2000, 10, named=False), [f"x{i}" for i in range(2, 1002)]
    command: list[str | Path] = [
        PROGRAM,
        "fit",
        f"cbind({', '.join(names)}) ~ x1",
        path,
        "--se=hc1",
        "--json",
    ]

    def numpy_errors() -> Array:
        table = pl.read_csv(path, columns=["x1", *names])
        x, y = np.column_stack([np.ones(len(table)), table["x1"]]), table.select(names).to_numpy()
        hat = np.linalg.solve(x.T @ x, x.T)
        return np.asarray(np.sqrt(hat**2 @ (y - x @ (hat @ y)) ** 2 * len(x) / (len(x) - 2)))

    responses = json.loads(subprocess.check_output(command))["responses"]
    check_agreement([response["coefficients"][1]["std_error"] for response in responses], numpy_errors()[1])
    return Result(
        best_of(lambda: subprocess.check_output(command)), "Polars + NumPy", best_of(numpy_errors), 1
    )


def array_line(rows: int, predictors: int, predicts: bool) -> Result:
    """HC1 errors with the fit, or else the intervals of a fitted model. The peer already has its constant."""
    x, y = linear_data(rows, predictors)
    design, model = np.column_stack([np.ones(rows), x]), fitline.fit(x, y)
    known = np.linalg.inv(design.T @ design)
    estimates = known @ (design.T @ y)

    def sandwich() -> Array:
        bread = np.linalg.inv(design.T @ design)
        scores = design * (y - design @ (bread @ (design.T @ y)))[:, None]
        return np.asarray(np.sqrt(np.diag(bread @ (scores.T @ scores) @ bread) * rows / (rows - len(bread))))

    def intervals() -> tuple[Array, Array]:
        return design @ estimates, np.sqrt(np.einsum("ij,ij->i", design @ known, design))

    if predicts:
        _, lower, upper = np.asarray(model.predict(x, interval="confidence")).T
        check_agreement((upper - lower) / intervals()[1], (upper - lower)[0] / intervals()[1][0])
        return Result(
            best_of(lambda: model.predict(x, interval="confidence")), "NumPy", best_of(intervals), 2
        )
    check_agreement(fitline.fit(x, y, se="hc1").std_errors, sandwich())
    return Result(best_of(lambda: fitline.fit(x, y, se="hc1")), "NumPy", best_of(sandwich), 2)


def against_fastest(ours: float, peers: dict[str, float], target: float) -> Result:
    fastest = min(peers, key=lambda name: peers[name])
    others = ", ".join(f"{name} {1e3 * seconds:.0f}" for name, seconds in peers.items() if name != fastest)
    return Result(ours, fastest, peers[fastest], target, others)


def groups_line(named: bool) -> Result:
    """The peers give only each group's line; fitline also gives errors, tests and intervals, as CSV.

    The peers leave their result in memory, so fitline's goes to the null device.
    """
    path = samples.panel(ROWS, 1, LEVELS, named)
    slope = pl.cov("x1", "y") / pl.var("x1")
    query = f"select unit, regr_slope(y, x1), regr_intercept(y, x1) from '{path}' group by unit order by unit"
    duckdb.sql(f"set threads = {THREADS}")
    command: list[str | Path] = [PROGRAM, "fit", "y ~ x1", path, "--by", "unit", "--csv"]

    def polars() -> pl.DataFrame:
        lines = pl.scan_csv(path).group_by("unit").agg(slope=slope, x=pl.mean("x1"), y=pl.mean("y"))
        return (
            lines.with_columns(intercept=pl.col("y") - pl.col("slope") * pl.col("x")).sort("unit").collect()
        )

    def polars_ols() -> pl.DataFrame:
        fit = compute_least_squares("y", "x1", add_intercept=True, mode="coefficients")
        return pl.scan_csv(path).group_by("unit").agg(fit).collect()

    table = pl.read_csv(io.BytesIO(subprocess.check_output(command)))
    check_agreement(table.filter(term="x1")["estimate"], polars()["slope"])
    peers = {
        "Polars": best_of(polars),
        "DuckDB": best_of(lambda: duckdb.execute(query).fetchnumpy(), 3),
        "polars-ols": best_of(polars_ols, 1),
    }
    ours = best_of(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))
    return against_fastest(ours, peers, 3)


def effects_line() -> Result:
    """marginaleffects takes differences, so it agrees to fewer digits."""
    path, formula = samples.factors(EFFECT_ROWS), "y ~ x1 * x2 + I(x1^2) + region"
    command: list[str | Path] = [PROGRAM, "fit", formula, path, "--effects", "--json"]
    peer = rscript(f"""
        library(data.table); library(fixest); setDTthreads({THREADS}); setFixest_nthreads({THREADS})
        invisible(loadNamespace("marginaleffects"))
        seconds <- system.time({{
            rows <- fread("{path}", select = c("y", "x1", "x2", "region"), stringsAsFactors = TRUE)
            found <- marginaleffects::avg_slopes(feols({formula}, rows), newdata = rows)
        }})[["elapsed"]]
        cat(seconds, format(sort(found$estimate), digits = 15))""")
    seconds, *theirs = map(float, peer.split())
    effects = json.loads(subprocess.check_output(command))["effects"]
    check_agreement(sorted(effect["estimate"] for effect in effects), theirs, 1e-5)
    return Result(best_of(lambda: subprocess.check_output(command)), "marginaleffects", seconds, 5)


clusters_line = partial(errors_line, FORMULA, ["--cluster", "unit"], "~unit", "cluster")
absorbed_line = partial(errors_line, FORMULA + " | unit", [], '"iid"')

LINES: Lines = {
    "inference: HC3, 5M x 5": partial(errors_line, FORMULA, ["--se", "hc3"], '"hc3"', "HC3"),
    "inference: 100 named clusters, 2M x 7": few_clusters_line,
    "inference: HC1 of 1,000 responses, 5,000 x 1": responses_line,
    "inference: 100k clusters, 5M x 5": clusters_line,
    "inference: 100k named clusters, 5M x 5": partial(clusters_line, named=True),
    "inference: 100k absorbed levels, 5M x 5": absorbed_line,
    "inference: 100k named absorbed levels, 5M x 5": partial(absorbed_line, named=True),
    "inference: HC1 of an array, 500k x 12": partial(array_line, 500_000, 12, predicts=False),
    "inference: HC1 of an array, 40k x 150": partial(array_line, 40_000, 150, predicts=False),
    "inference: intervals of an array, 500k x 12": partial(array_line, 500_000, 12, predicts=True),
    "inference: intervals of an array, 40k x 150": partial(array_line, 40_000, 150, predicts=True),
    "inference: marginal effects, 2M rows": effects_line,
    "inference: 100k groups, 5M x 1": partial(groups_line, named=False),
    "inference: 100k named groups, 5M x 1": partial(groups_line, named=True),
}
