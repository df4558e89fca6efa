"""Columns of pandas. A frame's own Arrow stream needs PyArrow, holds the index and converts every column."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from . import _columns

Series: TypeAlias = Any


def array_types(pandas: ModuleType) -> tuple[type, ...]:
    return pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray


def _labels(series: Series) -> list[str]:
    categories = series.cat.categories
    return list(
        map(_columns.label, (categories.astype(str) if categories.dtype.kind == "M" else categories).tolist())
    )


def column(series: Series) -> _columns.Column:
    dtype = series.dtype
    if dtype.name == "category":
        return _columns.of_texts(_labels(series), series.array.codes)
    if isinstance(dtype, np.dtype):
        return _columns.column(series.to_numpy())
    if getattr(dtype, "tz", None):
        return _columns.column(series.dt.tz_convert(None).to_numpy())
    if dtype.name.startswith(("period", "interval")):
        return column(series.astype("category"))
    if dtype.kind in "biuf" and not series.hasnans:
        return _columns.column(np.asarray(series))
    if dtype.kind in "iuf":
        return _columns.column(series.to_numpy(float, na_value=np.nan))
    return _columns.column(series.to_numpy(object, na_value=None))


def _arrow_array(pandas: ModuleType, arrow: ModuleType, series: Series | None, rows: int) -> object:
    arrays = pandas.arrays
    if series is not None and series.dtype.name.startswith(("category", "period", "interval")):
        series = series.astype("category")
        codes = series.array.codes
        return arrow.DictionaryArray.from_arrays(codes, arrow.array(_labels(series), "string"), codes < 0)
    if series is not None and isinstance(
        series.array, arrays.ArrowExtensionArray | arrays.IntegerArray | arrays.BooleanArray
    ):
        return arrow.array(series.array)
    kind, values, texts = _columns.column(series) if series is not None else (None, None, None)
    if values is None:
        return arrow.StructArray.from_buffers(arrow.struct([]), rows, [None])  # unreadable, and of no size
    return arrow.array(values.view("M8[us]") if kind == _columns.TIME else texts or values)


def arrow_table(
    pandas: ModuleType, arrow: ModuleType, columns: Sequence[tuple[str, Series | None]]
) -> object:
    """For columns that NumPy cannot hold as they are. None stands for one that is not used."""
    rows = next(len(series) for _, series in columns if series is not None)
    arrays = [_arrow_array(pandas, arrow, series, rows) for _, series in columns]
    return arrow.Table.from_arrays(arrays, [name for name, _ in columns])
