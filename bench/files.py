"""Fits and predictions from files. fitline is timed as a whole process, and a peer after its imports."""

import json
import os
import subprocess
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import samples
from harness import BUILD, HOME, THREADS, Array, Lines, Result, bare_gram, best_of, check_agreement, rscript

PROGRAM = BUILD / "fitline"
CLEAN = (2_000_000, 20)


def estimates(*arguments: str | Path, instructions: str = "") -> list[float]:
    environment = os.environ | {"FITLINE_INSTRUCTIONS": instructions}
    output = subprocess.check_output([PROGRAM, "fit", *arguments, "--json"], env=environment)
    return [coefficient["estimate"] for coefficient in json.loads(output)["coefficients"]]


def polars_fit(path: Path, separator: str = ",") -> Array:
    table = pl.read_csv(path, separator=separator, decimal_comma=separator == ";").drop_nulls()
    return bare_gram(table.drop("y").to_numpy(), table["y"].to_numpy())


def numeric_line(
    rows: int, predictors: int, target: float, style: str = "clean", instructions: str = ""
) -> Result:
    path = samples.numbers(rows, predictors, style)
    check_agreement(estimates(path, instructions=instructions), polars_fit(path))
    ours = best_of(lambda: estimates(path, instructions=instructions), 7)
    return Result(ours, "Polars + bare Gram", best_of(lambda: polars_fit(path), 3), target)


def style_line(style: str) -> Result:
    """The peer is fitline on the clean file, scaled to the same number of bytes."""
    clean, path = samples.numbers(*CLEAN), samples.numbers(*CLEAN, style)
    check_agreement(estimates(path), polars_fit(path, ";" if style == "decimal commas" else ","))
    ours, plain = best_of(lambda: estimates(path), 7), best_of(lambda: estimates(clean), 7)
    return Result(ours, "clean file, per byte", plain * path.stat().st_size / clean.stat().st_size, 1 / 1.5)


def spelled_line(style: str) -> Result:
    """The same peer, for predictors that are money or dates."""
    clean, (path, twin) = samples.numbers(*CLEAN), samples.spelled(500_000, 20, style)
    check_agreement(estimates(path), polars_fit(twin), 1e-6)
    ours, plain = best_of(lambda: estimates(path), 7), best_of(lambda: estimates(clean), 7)
    return Result(ours, "clean file, per byte", plain * path.stat().st_size / clean.stat().st_size, 1 / 2)


def factor_line() -> Result:
    path = samples.factors(3_000_000)
    slopes = "y ~ x1 + x2 + x3 + x4 + x5"
    peer = rscript(f"""
        library(data.table); library(fixest); setDTthreads({THREADS}); setFixest_nthreads({THREADS})
        fit <- function() coef(feols({slopes} | shop + region, fread("{path}", drop = "note"), vcov = "iid"))
        times <- replicate(2, system.time(estimates <<- fit())[["elapsed"]])
        cat(min(times), format(estimates, digits = 15))""")
    seconds, *theirs = map(float, peer.split())
    formula = f"{slopes} + shop + region"
    check_agreement(estimates(formula, path)[1:6], theirs, 1e-6)
    return Result(best_of(lambda: estimates(formula, path), 7), "fread + fixest", seconds, 10)


def small_line() -> Result:
    path = samples.numbers(50, 1)
    code = f'cat(format(coef(summary(lm(y ~ x1, read.csv("{path}"))))[, 1], digits = 15))'
    check_agreement(estimates(path), [float(word) for word in rscript(code).split()])
    return Result(best_of(lambda: estimates(path), 20), "Rscript with lm", best_of(lambda: rscript(code)), 20)


def gzip_line() -> Result:
    plain = samples.numbers(500_000, 20)
    path = samples.gzipped(plain)

    def decompress() -> None:
        stream = zlib.decompressobj(wbits=31)
        with path.open("rb") as source:
            while stored := source.read(1 << 16):
                stream.decompress(stored)

    check_agreement(estimates(path), estimates(plain), 0)
    return Result(best_of(lambda: estimates(path)), "zlib, inflating only", best_of(decompress, 3), 1 / 1.2)


def predict_line(rows: int, predictors: int) -> Result:
    path, model = samples.numbers(rows, predictors), HOME / "model.json"
    intercept, *slopes = estimates(path, "--save", model)
    our_output, their_output = HOME / "ours.csv", HOME / "theirs.csv"
    fit = pl.sum_horizontal(pl.col(f"x{i + 1}") * slope for i, slope in enumerate(slopes)) + intercept

    def ours() -> None:
        our_output.unlink(missing_ok=True)
        with our_output.open("wb") as out:
            subprocess.run([PROGRAM, "predict", model, path], stdout=out, check=True)

    def theirs() -> None:
        their_output.unlink(missing_ok=True)
        pl.scan_csv(path).select(fit=fit).sink_csv(their_output)

    result = Result(best_of(ours), "Polars, streaming", best_of(theirs, 3), 3)
    check_agreement(pl.read_csv(our_output).to_numpy(), pl.read_csv(their_output).to_numpy())
    return result


def peak_megabytes(path: Path) -> float:
    # A child of this process would start out with this process's peak.
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", PROGRAM, "fit", path], capture_output=True, check=True
    )
    return int(done.stderr) / 1024


def long_line(rows: int, predictors: int, times: int) -> Result:
    """The peer is fitline on one copy of the rows, times the number of copies."""
    short = samples.numbers(rows, predictors)
    path = samples.repeated(short, times)
    check_agreement(estimates(path), np.array(estimates(short)), 1e-13)
    note = f"{path.stat().st_size / 1e9:.1f} GB, peak memory {peak_megabytes(path):.1f} MB"
    ours, once = best_of(lambda: estimates(path), 3), best_of(lambda: estimates(short))
    return Result(ours, "linear time", times * once, 0.9, note)


LINES: Lines = {
    "CSV 2M x 20": partial(numeric_line, *CLEAN, 12),
    "CSV 20M x 1": partial(numeric_line, 20_000_000, 1, 6),
    "CSV 1M x 20, 17 digits": partial(numeric_line, 1_000_000, 20, 7, "17 digits"),
    "CSV 3M x 5, factors of 200 and 5": factor_line,
    "CSV 50 rows": small_line,
    "CSV 5M x 7": partial(numeric_line, 5_000_000, 7, 12),
    "CSV 300k x 100": partial(numeric_line, 300_000, 100, 2),
    "AVX2 2M x 20": partial(numeric_line, *CLEAN, 2, instructions="avx2"),
    "AVX2 20M x 1": partial(numeric_line, 20_000_000, 1, 2, instructions="avx2"),
    "AVX2 1M x 20, 17 digits": partial(numeric_line, 1_000_000, 20, 2, "17 digits", "avx2"),
    **{
        f"style: {style}": partial(style_line, style)
        for style in ("quoted", "CRLF", "decimal commas", "5% missing", "exponents")
    },
    **{f"style: {style}": partial(spelled_line, style) for style in ("money", "dates", "times")},
    "gzip 500k x 20": gzip_line,
    "predict 2M x 20": partial(predict_line, *CLEAN),
    "predict 20M x 1": partial(predict_line, 20_000_000, 1),
    "long file, 20M x 20": partial(long_line, *CLEAN, 10),
    "long file, 3.9M x 100": partial(long_line, 300_000, 100, 13),
}
