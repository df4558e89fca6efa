"""Fits of arrays in memory from Python, and the import."""

import compileall
import subprocess
import sys
from functools import partial
from typing import Literal

import numpy as np
from harness import Lines, Result, bare_gram, best_of, check_agreement, linear_data

import fitline

MOST_IMPORT_SECONDS = 0.03


def array_line(
    rows: int,
    predictors: int,
    target: float,
    order: Literal["C", "F"] = "C",
    dtype: str = "float64",
    noise: float = 1,
    mean: float = 0,
) -> Result:
    doubles, response = linear_data(rows, predictors, noise)
    x, y = np.asarray(doubles + mean, dtype, order), response.astype(dtype)
    check_agreement(fitline.fit(x, y).coef, bare_gram(x.astype(float), y.astype(float)))
    ours = best_of(lambda: fitline.fit(x, y).coef, 9)
    return Result(ours, "bare Gram", best_of(lambda: bare_gram(x, y)), target)


def call_line() -> Result:
    from sklearn.linear_model import LinearRegression

    x, y = linear_data(100, 1)
    check_agreement(fitline.fit(x, y).coef[1:], LinearRegression().fit(x, y).coef_)
    ours = best_of(lambda: fitline.fit(x, y).coef, 1000)
    return Result(ours, "scikit-learn", best_of(lambda: LinearRegression().fit(x, y), 1000), 5)


def import_line() -> Result:
    """From bytecode, which an installed package has."""
    compileall.compile_dir(fitline.__path__[0], quiet=1)
    script = (
        "import numpy, time; start = time.perf_counter(); import fitline; print(time.perf_counter() - start)"
    )
    seconds = min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(7))
    return Result(seconds, "allowed", MOST_IMPORT_SECONDS, 1, "after NumPy's")


# Rows, predictors, and the ratio wanted.
SHAPES = {
    "10M x 1": (10_000_000, 1, 3),
    "2M x 20": (2_000_000, 20, 4),
    "200k x 200": (200_000, 200, 2),
    "30k x 1000": (30_000, 1000, 1.2),
}

LINES: Lines = {
    **{f"array {name}": partial(array_line, *shape) for name, shape in SHAPES.items()},
    **{f"array {name}, column-major": partial(array_line, *shape, "F") for name, shape in SHAPES.items()},
    **{
        f"array {name}, float": partial(array_line, *shape, dtype="float32") for name, shape in SHAPES.items()
    },
    "array 10M x 2": partial(array_line, 10_000_000, 2, 6),
    "array 1.5M x 27": partial(array_line, 1_500_000, 27, 10),
    "array 250k x 170": partial(array_line, 250_000, 170, 3),
    "array 5M x 7, mean 50": partial(array_line, 5_000_000, 7, 3, mean=50),
    "array 700k x 61, mean 50": partial(array_line, 700_000, 61, 2, mean=50),
    "array 200k x 200, nearly perfect": partial(array_line, 200_000, 200, 2, noise=1e-3),
    "array 100 x 1, one call": call_line,
    "import fitline": import_line,
}
