"""Least squares on a Dask data frame: sums for each partition, merged in a tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.delayed import delayed

from . import _core, _data, _options
from ._groups import Groups
from ._model import Model

_FAN_IN = 8
_OF_PIECES = {"weights", "where", "by", "se", "cluster", "lags"}  # beside the options of a fit from moments


@dataclass
class _Message:
    sums: bytes
    fingerprint: int  # of the rows, in any order and partitions; 0 if there is only one pass


class _Sums(NamedTuple):
    """One kind of sums, which travel between workers as bytes."""

    to_bytes: Callable[[_core.Handle], bytearray]
    from_bytes: Callable[[bytes], _core.Handle]
    merge: Callable[[_core.Handle, _core.Handle], None]

    def merge_all(self, *messages: _Message) -> _Message:
        total = self.from_bytes(messages[0].sums)
        for other in messages[1:]:
            self.merge(total, self.from_bytes(other.sums))
        return _Message(bytes(self.to_bytes(total)), sum(message.fingerprint for message in messages) % 2**64)


_MOMENTS = _Sums(_core.moments_to_bytes, _core.moments_from_bytes, _core.moments_merge)
_SANDWICH = _Sums(_core.sandwich_to_bytes, _core.sandwich_from_bytes, _core.sandwich_merge)


def _moments_of(table: _core.Handle, formula: str | None, options: dict[str, Any]) -> bytearray:
    moments = _core.moments_create(formula, _options.checked("fit", options))
    _core.moments_add(moments, table, options["threads"])
    return _core.moments_to_bytes(moments)


def _sandwich_of(table: _core.Handle, model: bytes, options: dict[str, Any]) -> bytearray:
    checked = _options.checked("fit", options)
    return _core.sandwich_to_bytes(_core.sandwich_create(_core.model_from_bytes(model), table, checked))


def _sum_partition(
    partition: pd.DataFrame,
    start: object,
    sums_of: Callable[..., bytearray],
    is_checked: bool,
    partition_info: dict[str, Any],
) -> _Message:
    try:
        table = _data.open_table(partition).handle
        return _Message(bytes(sums_of(table, start)), _core.data_fingerprint(table, 1) if is_checked else 0)
    except ValueError as error:
        raise ValueError(f"partition {partition_info['number']}: {error}") from None


def _sum_frame(
    frame: _data.Data, sums_of: Callable[..., bytearray], start: object, kind: _Sums, is_checked: bool
) -> tuple[_core.Handle, int]:
    """The tree depends on the number of partitions alone, so no worker's fate changes a bit."""
    # map_partitions makes reading and summing one task, so that rows stay where they are read.
    sums = frame.map_partitions(
        _sum_partition, start, sums_of, is_checked, meta=(None, object), enforce_metadata=False
    )
    level = sums.to_delayed()
    merge = delayed(kind.merge_all)
    while len(level) > 1:
        level = [merge(*level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)]
    total = level[0].compute()
    return kind.from_bytes(total.sums), total.fingerprint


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
    if options.get("se") == "newey-west" and "lags" not in options:
        raise ValueError('on a Dask data frame, se="newey-west" needs lags=')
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
    frame = _with_named_columns(formula, frame, checked)
    is_robust = _core.options_need_rows(checked) and "penalty" not in options
    if is_robust and "by" in options:
        raise ValueError("on a Dask data frame, by= gives only classical errors")
    moments, first = _sum_frame(frame, partial(_moments_of, options=options), formula, _MOMENTS, is_robust)
    if not is_robust:
        return (Groups if "by" in options else Model)._fitted(_core.moments_solve(moments, checked))
    of_model: dict[str, Any] = {
        name: options[name] for name in ("test", "keep_singletons") if name in options
    }
    classical = _core.moments_solve(moments, _options.checked("merge", of_model))
    model = delayed(bytes(_core.model_to_bytes(classical)))
    sandwich, second = _sum_frame(frame, partial(_sandwich_of, options=options), model, _SANDWICH, True)
    if second != first:
        raise ValueError(
            "robust errors need a second pass over the frame, which then gave other rows; persist() it"
        )
    return Model._fitted(_core.sandwich_solve(sandwich, moments, checked))
