"""A fit of a Dask data frame. In each round, every partition answers the library's question."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from dask.delayed import delayed

from . import _core, _data, _options
from ._groups import Groups
from ._model import Model

_FAN_IN = 8
# Beside the options of a fit from moments.
_OF_PIECES = {"weights", "where", "by", "se", "cluster", "lags", "family", "link", "ratios"}


@dataclass
class _Answer:
    message: bytes
    fingerprint: int  # of the rows, in any order and partitions; 0 if there is only one round


def _merge(*answers: _Answer) -> _Answer:
    message = _core.answers_merge(*(answer.message for answer in answers))
    return _Answer(bytes(message), sum(answer.fingerprint for answer in answers) % 2**64)


def _answer(
    partition: pd.DataFrame, question: bytes, threads: int, is_checked: bool, partition_info: dict[str, Any]
) -> _Answer:
    try:
        table = _data.open_table(partition).handle
        message = _core.piece_answer(question, table, threads)
        return _Answer(bytes(message), _core.data_fingerprint(table, threads) if is_checked else 0)
    except ValueError as error:
        raise ValueError(f"partition {partition_info['number']}: {error}") from None


@dataclass
class _Partitions:
    frame: _data.Data
    threads: int
    is_checked: bool  # that every round finds the same rows
    fingerprint: int | None = None

    def ask(self, question: bytes) -> bytes:
        """The tree depends on the number of partitions alone, so no worker's fate changes a bit."""
        # map_partitions makes reading and summing one task, so that rows stay where they are read.
        level = self.frame.map_partitions(
            _answer,
            delayed(question),
            self.threads,
            self.is_checked,
            meta=(None, object),
            enforce_metadata=False,
        ).to_delayed()
        while len(level) > 1:
            level = [
                delayed(_merge)(*level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)
            ]
        total: _Answer = level[0].compute()
        if self.fingerprint not in (None, total.fingerprint):
            raise ValueError(
                "this fit needs a second pass over the frame, which then gave other rows; persist() it"
            )
        self.fingerprint = total.fingerprint
        return total.message


def _with_named_columns(formula: str | None, frame: _data.Data, options: _core.Handle) -> _data.Data:
    """Selecting them lets Dask leave the others unread."""
    labels = {str(label): label for label in frame.columns if str(label)}
    no_rows = _data.open_table(dict.fromkeys(labels, np.empty(0)))
    flags = _core.fit_columns(formula, no_rows.handle, len(labels), options)
    return frame[list(compress(labels.values(), flags))]


def _check_supported(options: dict[str, Any]) -> None:
    for name, value in options.items():
        is_given = value is not None and value is not False
        if is_given and name not in _OF_PIECES and name not in _options.table("merge"):
            raise ValueError(f"{name}= is not supported on a Dask data frame")
    if "penalty" in options and isinstance(options.get("lambda_", "cv"), str):
        raise ValueError("on a Dask data frame, penalty= needs a number for lambda_=")


def fit(formula: str | None, frame: _data.Data, **options: Any) -> Model | Groups:  # noqa: ANN401
    if not hasattr(frame, "columns"):
        raise TypeError(
            f"of Dask's collections only a data frame can be fitted, not a {type(frame).__name__}"
        )
    _check_supported(options)
    options = {"threads": 1} | _options.given("fit", options)  # Dask runs a task on each core
    checked = _options.checked("fit", options)
    reads_again = "family" in options or (_core.options_need_rows(checked) and "penalty" not in options)
    threads = _options.thread_count(options["threads"])
    partitions = _Partitions(_with_named_columns(formula, frame, checked), threads, reads_again)
    return (Groups if "by" in options else Model)._fitted(_core.fit_pieces(formula, partitions.ask, checked))
