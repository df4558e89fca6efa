"""Fits from Parquet, workbooks and Stata files, timed as in files.py."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet
import pyreadstat
import samples
from files import estimates, peak_megabytes
from harness import Array, Lines, Result, bare_gram, best_of, check_agreement

WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "polars.parquet": lambda table, path: table.write_parquet(path),
    "pyarrow.parquet": lambda table, path: pyarrow.parquet.write_table(table.to_arrow(), path),
    "xlsx": lambda table, path: table.write_excel(path),
    "dta": lambda table, path: pyreadstat.write_dta(table, str(path)),
}
PEERS: dict[str, tuple[str, Callable[[Path], pl.DataFrame]]] = {
    "parquet": ("Polars + bare Gram", pl.read_parquet),
    "xlsx": ("calamine + bare Gram", pl.read_excel),
    "dta": ("pyreadstat + bare Gram", lambda path: pyreadstat.read_dta(path, output_format="polars")[0]),
}


def line(rows: int, predictors: int, form: str, target: float) -> Result:
    write = WRITERS[form]
    path = samples.cached(
        f"{rows}x{predictors}.{form}", lambda to: write(samples.frame(rows, predictors), to)
    )
    peer, read = PEERS[form.split(".")[-1]]

    def theirs() -> Array:
        table = read(path)
        return bare_gram(table.drop("y").to_numpy(), table["y"].to_numpy())

    check_agreement(estimates(path), theirs())
    note = f"peak memory {peak_megabytes(path):.0f} MB"
    return Result(best_of(lambda: estimates(path)), peer, best_of(theirs, 3), target, note)


LINES: Lines = {
    "Parquet 2M x 20, from Polars": partial(line, 2_000_000, 20, "polars.parquet", 2),
    "Parquet 2M x 20, from PyArrow": partial(line, 2_000_000, 20, "pyarrow.parquet", 2),
    "xlsx 200k x 10": partial(line, 200_000, 10, "xlsx", 1),
    "Stata 500k x 10": partial(line, 500_000, 10, "dta", 2),
}
