"""Fits of arrays in memory, through the C interface."""

from functools import partial
from typing import Literal

import library
import numpy as np
from harness import Lines, Result, bare_gram, best_of, check_agreement, linear_data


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
    check_agreement(library.fit(x, y), bare_gram(x.astype(float), y.astype(float)))
    ours = best_of(lambda: library.fit(x, y), 9)
    return Result(ours, "bare Gram", best_of(lambda: bare_gram(x, y)), target)


LINES: Lines = {
    "array 10M x 1": partial(array_line, 10_000_000, 1, 3),
    "array 2M x 20": partial(array_line, 2_000_000, 20, 4),
    "array 200k x 200": partial(array_line, 200_000, 200, 2),
    "array 30k x 1000": partial(array_line, 30_000, 1000, 1.2),
    "array 2M x 20, column-major": partial(array_line, 2_000_000, 20, 4, "F"),
    "array 200k x 200, column-major": partial(array_line, 200_000, 200, 2, "F"),
    "array 2M x 20, float": partial(array_line, 2_000_000, 20, 2, dtype="float32"),
    "array 5M x 7, mean 50": partial(array_line, 5_000_000, 7, 3, mean=50),
    "array 700k x 61, mean 50": partial(array_line, 700_000, 61, 2, mean=50),
    "array 200k x 200, nearly perfect": partial(array_line, 200_000, 200, 2, noise=1e-3),
}
