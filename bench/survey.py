"""Plain fits over a grid of shapes and kinds of data that nothing was tuned to."""

import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from files import estimates
from harness import HOME, Array, Lines, Result, bare_gram, best_of, check_agreement, linear_data, rscript
from sklearn.linear_model import LinearRegression

import fitline

# Ten million rows of 60 or 500 predictors would not fit the peers' memory.
SHAPES = [
    *product((100, 100_000), (1, 8, 60, 500)),
    (10_000_000, 1),
    (10_000_000, 8),
    (1_000_000, 60),
]
FEW_ROWS, UNUSED_COLUMNS = 100, 40

warnings.simplefilter("ignore", fitline.FitlineWarning)


def integers(rows: int, predictors: int) -> tuple[Array, Array]:
    x, y = linear_data(rows, predictors)
    return np.round(300 + 100 * x), np.round(100 * y)


def mixed_widths(rows: int, predictors: int) -> tuple[Array, Array]:
    x, y = linear_data(rows, predictors)
    for column in range(predictors):
        x[:, column] = np.round((1 + x[:, column]) * 10.0 ** (column * 3 % 8 - 1), column * 5 % 7 + 1)
    return x, np.round(1e4 * y, 2)


def correlated(rows: int, predictors: int) -> tuple[Array, Array]:
    """Every pair of predictors has a correlation of 0.9999."""
    x, y = linear_data(rows, predictors)
    return np.round(x + 100 * np.random.default_rng(3).standard_normal((rows, 1)), 4), np.round(y, 4)


def nearly_perfect(rows: int, predictors: int) -> tuple[Array, Array]:
    x, y = linear_data(rows, predictors, noise=1e-6)
    return np.round(x, 6), np.round(y, 6)


def dependent(rows: int, predictors: int) -> tuple[Array, Array]:
    x, y = integers(rows, predictors)
    x[:, -1] = x[:, 0] + x[:, 1]
    return x, y


Kind = Callable[[int, int], tuple[Array, Array]]
KINDS: dict[str, Kind] = {
    "integers": integers,
    "mixed widths": mixed_widths,
    "correlated": correlated,
    "nearly perfect": nearly_perfect,
    "dependent": dependent,
}


def peer_fit(x: Array, y: Array) -> None:
    """Bare Gram fails, or is silently wrong, where there is a dependent column. It is timed all the same."""
    with suppress(np.linalg.LinAlgError):
        bare_gram(x, y)


def check_fit(coefficients: Array, x: Array, y: Array) -> None:
    """By the predictions, which are settled even where the coefficients are not."""
    kept = ~np.isnan(coefficients[1:])
    ours, theirs = coefficients[np.r_[True, kept]], bare_gram(x[:, kept], y)
    head = np.c_[np.ones(50), x[:50, kept]] / y.std()
    check_agreement(head @ ours, head @ theirs, 1e-5)


def array_line(kind: Kind, rows: int, predictors: int) -> Result:
    x, y = kind(rows, predictors)
    runs = 200 if rows * predictors < 1e4 else 20 if rows * predictors < 1e6 else 3
    check_fit(fitline.fit(x, y).coef, x, y)
    ours = best_of(lambda: fitline.fit(x, y).coef, runs)
    gram = best_of(lambda: peer_fit(x, y), runs)
    if rows > FEW_ROWS:
        return Result(ours, "bare Gram", gram, 2)
    # So small a fit is mostly its checks and statistics, so its peer is a whole call too.
    whole = best_of(lambda: LinearRegression().fit(x, y), runs)
    return Result(ours, "scikit-learn", whole, 2, f"bare Gram {1e3 * gram:.3g}")


def write_table(path: Path, x: Array, y: Array, unused: int) -> list[str]:
    names = [f"x{i}" for i in range(x.shape[1])]
    table = pl.DataFrame(x, names).with_columns(y=y)
    if (x == np.round(x)).all():
        table = table.cast(pl.Int64)
    spare = [pl.col("y").cast(pl.Int16, strict=False), pl.lit("some text")]
    table.with_columns(spare[i % 2].alias(f"u{i}") for i in range(unused)).write_csv(path)
    return names


def file_line(kind: Kind, rows: int, predictors: int, unused: int = 0) -> Result:
    x, y = kind(rows, predictors)
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        path = Path(folder) / "table.csv"
        names = write_table(path, x, y, unused)
        formula = "y ~ " + " + ".join(names)
        check_fit(np.array(estimates(formula, path, "--quiet"), dtype=float), x, y)
        ours = best_of(lambda: estimates(formula, path, "--quiet"), 3)

        def polars() -> None:
            table = pl.read_csv(path, columns=[*names, "y"])
            peer_fit(table.drop("y").cast(pl.Float64).to_numpy(), table["y"].cast(pl.Float64).to_numpy())

        if rows > FEW_ROWS:
            return Result(ours, "Polars + bare Gram", best_of(polars, 2), 2)
        # Starting a process is most of a small job, so its peer is a process too.
        code = f'summary(lm({formula}, read.csv("{path}")))'
        return Result(ours, "Rscript with lm", best_of(lambda: rscript(code), 1), 2)


LINES: Lines = {
    f"survey, {source}: {rows:,} x {predictors}, {name}": partial(line, kind, rows, predictors)
    for source, line in (("array", array_line), ("file", file_line))
    for rows, predictors in SHAPES
    for name, kind in KINDS.items()
    if predictors > 1 or kind not in (correlated, dependent)
} | {
    f"survey, file: {rows:,} x {predictors}, unused columns": partial(
        file_line, mixed_widths, rows, predictors, UNUSED_COLUMNS
    )
    for rows, predictors in product((100_000, 2_000_000), (1, 8, 60))
}
