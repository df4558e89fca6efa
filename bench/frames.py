"""Data frames and Arrow streams from Python, and the messages of a fit on Dask."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import statsmodels.formula.api as smf
from harness import Lines, Result, bare_gram, best_of, check_agreement, linear_data

import fitline
from fitline import _core, _dask, _data, _options

TEXT_FORMULA = "y ~ x1 + x2 + x3 + town"


def numeric_columns(rows: int, predictors: int) -> dict[str, Any]:
    x, y = linear_data(rows, predictors)
    return {f"x{j + 1}": x[:, j].copy() for j in range(predictors)} | {"y": y}


def in_batches(batch_rows: int, columns: dict[str, Any]) -> pa.Table:
    return pa.Table.from_batches(pa.table(columns).to_batches(batch_rows))


def frame_line(make_frame: Callable[[dict[str, Any]], object], rows: int, predictors: int) -> Result:
    """A frame may take 1.5 times as long as the same numbers in a matrix, its own export included."""
    x, y = linear_data(rows, predictors)
    x, frame = np.asfortranarray(x), make_frame(numeric_columns(rows, predictors))
    check_agreement(fitline.fit("y ~ .", frame).coef, fitline.fit(x, y).coef)
    ours = best_of(lambda: fitline.fit("y ~ .", frame), 9)
    return Result(ours, "fitline on the array", best_of(lambda: fitline.fit(x, y), 9), 1 / 1.5)


def text_columns(rows: int = 1_000_000) -> dict[str, Any]:
    towns = np.array([f"town number {i:02}" for i in range(30)])
    return numeric_columns(rows, 3) | {"town": towns[np.random.default_rng(1).integers(0, 30, rows)]}


def pandas_text_line(dtype: str) -> Result:
    frame = pd.DataFrame(text_columns()).astype({"town": dtype})
    check_agreement(
        fitline.fit(TEXT_FORMULA, frame).coef[1:4], smf.ols(TEXT_FORMULA, frame).fit().params[-3:]
    )
    ours = best_of(lambda: fitline.fit(TEXT_FORMULA, frame), 9)
    return Result(ours, "statsmodels", best_of(lambda: smf.ols(TEXT_FORMULA, frame).fit(), 1), 2)


def polars_text_line(dtype: type[pl.DataType]) -> Result:
    frame = pl.DataFrame(text_columns()).cast({"town": dtype})

    def peer() -> Any:  # noqa: ANN401
        design = frame.drop("y").to_dummies("town", drop_first=True)
        return bare_gram(design.to_numpy(), frame["y"].to_numpy())

    check_agreement(fitline.fit(TEXT_FORMULA, frame).coef[1:4], peer()[1:4])
    return Result(
        best_of(lambda: fitline.fit(TEXT_FORMULA, frame), 9), "Polars, bare Gram", best_of(peer, 3), 2
    )


LINES: Lines = {
    "frame, Polars, 2M x 20": partial(frame_line, pl.DataFrame, 2_000_000, 20),
    "frame, pandas, 2M x 20": partial(frame_line, pd.DataFrame, 2_000_000, 20),
    "frame, Polars, 10M x 1": partial(frame_line, pl.DataFrame, 10_000_000, 1),
    "frame, Polars, 200k x 200": partial(frame_line, pl.DataFrame, 200_000, 200),
    "frame, batches of 2048, 2M x 20": partial(frame_line, partial(in_batches, 2048), 2_000_000, 20),
    "frame, pandas strings, 1M": partial(pandas_text_line, "str"),
    "frame, pandas categories, 1M": partial(pandas_text_line, "category"),
    "frame, Polars strings, 1M": partial(polars_text_line, pl.String),
    "frame, Polars categories, 1M": partial(polars_text_line, pl.Categorical),
}


def print_messages(name: str, columns: dict[str, Any], **keywords: Any) -> None:  # noqa: ANN401
    """The answer in the last round of a fit: the moments, or under robust errors the sandwich."""
    table, answers = _data.open_table(columns).handle, []

    def ask(question: bytes) -> bytes:
        answers.append(bytes(_core.piece_answer(question, table, 1)))
        return answers[-1]

    _core.fit_pieces("y ~ .", ask, _options.checked("fit", keywords))
    start = time.perf_counter()
    _core.answers_merge(*[answers[-1]] * _dask._FAN_IN)
    seconds, name = time.perf_counter() - start, f"{'sandwich' if keywords else 'moments'}, {name}"
    print(f"{name:46}{len(answers[-1]) / 1e3:12.4g}{1e3 * seconds:12.3g}", flush=True)


if __name__ == "__main__":
    print(f"{'message':46}{'kB':>12}{'merge, ms':>12}")
    for count in (10, 100, 1000):
        print_messages(f"{count} predictors", numeric_columns(5000, count))
        print_messages(f"{count} predictors", numeric_columns(5000, count), se="hc1")
    for count in (1000, 100_000):
        firms = np.arange(200_000) % count
        print_messages(
            f"10 predictors, {count} clusters", numeric_columns(len(firms), 10) | {"g": firms}, cluster="g"
        )
    print_messages(
        "10 predictors, 1000 levels", numeric_columns(5000, 10) | {"g": [f"g{i % 1000}" for i in range(5000)]}
    )
