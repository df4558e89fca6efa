"""The files that the benchmark reads, each made once."""

import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness import HOME, linear_data


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = HOME / "data" / name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_suffix(".part")
        write(unfinished)
        unfinished.rename(path)
    return path


def frame(rows: int, predictors: int) -> pl.DataFrame:
    x, y = linear_data(rows, predictors)
    return pl.DataFrame({f"x{i + 1}": x[:, i] for i in range(predictors)} | {"y": y})


def numbers(rows: int, predictors: int, style: str = "clean") -> Path:
    four = {"float_precision": 4}
    styles: dict[str, dict[str, Any]] = {
        "clean": four,
        "17 digits": {},
        "quoted": four | {"quote_style": "always"},
        "CRLF": four | {"line_terminator": "\r\n"},
        "decimal commas": four | {"separator": ";", "decimal_comma": True},
        "exponents": four | {"float_scientific": True},
        "5% missing": four,
    }

    def write(path: Path) -> None:
        table = frame(rows, predictors)
        if style == "5% missing":
            random = np.random.default_rng(5)
            table = pl.DataFrame([c.scatter(np.flatnonzero(random.random(rows) < 0.05), None) for c in table])
        table.write_csv(path, **styles[style])

    return cached(f"{rows}x{predictors} {style}.csv", write)


def spelled(rows: int, predictors: int, style: str) -> tuple[Path, Path]:
    """A file whose predictors are money or dates, and its twin of plain numbers."""

    def spell(name: str) -> pl.Expr:
        whole = pl.col(name)
        if style == "money":
            dollars = (whole // 100).cast(pl.String).str.replace(r"(\d)(\d{3})$", "${1},${2}")
            return pl.format("${}.{}", dollars, (whole % 100).cast(pl.String).str.zfill(2)).alias(name)
        if style == "dates":
            return whole.cast(pl.Date).dt.strftime("%-m/%-d/%Y")
        return pl.from_epoch(whole, "s").dt.strftime("%Y-%m-%d %H:%M:%S")

    def write(is_plain: bool, path: Path) -> None:
        spread, unit = {"money": (2e6, 100), "dates": (4e3, 1), "times": (3e8, 86400)}[style]
        table = frame(rows, predictors).with_columns((pl.exclude("y").abs() * spread).cast(pl.Int64))
        if is_plain:
            table.with_columns(pl.exclude("y") / unit, pl.col("y").round(4)).write_csv(path)
        else:
            table.with_columns(*map(spell, table.columns[:-1]), pl.col("y").round(4)).write_csv(path)

    name = f"{rows}x{predictors} {style}"
    return cached(f"{name}.csv", partial(write, False)), cached(f"{name}, plain.csv", partial(write, True))


def factors(rows: int) -> Path:
    def write(path: Path) -> None:
        random = np.random.default_rng(7)
        shop, region = random.integers(200, size=rows), random.integers(5, size=rows)
        table = frame(rows, 5).with_columns(
            shop=pl.Series([f"s{i:03}" for i in range(200)]).gather(shop),
            region=pl.Series(["north", "south", "east", "west", "centre"]).gather(region),
            note=pl.Series(["ok, paid", 'said "no"', "late, again"]).gather(random.integers(3, size=rows)),
            y=pl.col("y") + pl.Series(shop % 7 + region / 2),
        )
        table.write_csv(path, float_precision=4)

    return cached(f"{rows} factors.csv", write)


def gzipped(plain: Path) -> Path:
    def write(path: Path) -> None:
        with path.open("wb") as out:
            subprocess.run(["gzip", "-c", "-4", plain], stdout=out, check=True)

    return cached(plain.name + ".gz", write)


def repeated(plain: Path, times: int) -> Path:
    def write(path: Path) -> None:
        with path.open("wb") as out:
            for copy in range(times):
                with plain.open("rb") as source:
                    if copy:
                        source.readline()
                    shutil.copyfileobj(source, out)

    return cached(f"{times} of {plain.name}", write)


def panel(rows: int, predictors: int, levels: int, named: bool) -> Path:
    """Rows in random order, each with one of so many identifiers: whole numbers, or names."""

    def write(path: Path) -> None:
        unit = np.random.default_rng(11).integers(levels, size=rows)
        table = frame(rows, predictors).with_columns(
            unit=pl.Series(unit), y=pl.col("y") + pl.Series(unit % 7)
        )
        if named:
            table = table.with_columns(unit=pl.format("firm{}", "unit"))
        table.write_csv(path, float_precision=4)

    return cached(f"{rows}x{predictors} in {levels}{' named' * named}.csv", write)
