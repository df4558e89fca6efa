"""Columns of pandas. A frame's own Arrow stream needs PyArrow, holds the index and converts every column."""

import datetime
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from . import _columns

Series: TypeAlias = Any


def array_types(pandas: ModuleType) -> tuple[type, ...]:
    return pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray


def _of_categorical(series: Series, is_declared: bool) -> _columns.Column:
    categories = series.array.categories
    is_typed = categories.dtype.kind in "biufmM" and not hasattr(categories.array, "__arrow_array__")
    items = categories if is_typed else categories.tolist()  # a dictionary is one chunk; these may be several
    are_spans = not is_typed and _columns.are_spans(set(map(type, items)))
    entries = _columns.UNREADABLE if are_spans else _columns.column(items)
    if entries is _columns.UNREADABLE:  # or of mixed kinds, or tuples
        entries = _columns.of_texts(list(map(_columns.label, categories)))
    return _columns.of_categories(series.array.codes, entries, is_declared)


def _of_zoned(series: Series) -> _columns.Column:
    zone, instants = series.dtype.tz, series.array.tz_convert(None).to_numpy()
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # of zoneinfo, or of pytz
    if name or zone is datetime.UTC:
        return _columns.of_times(instants, name or "")
    return _columns.of_times_with_offsets(instants, series.array.tz_localize(None).to_numpy() - instants)


def column(series: Series) -> _columns.Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _columns.column(series.to_numpy())
    if dtype.name == "category":
        return _of_categorical(series, is_declared=True)
    if dtype.name.startswith(("period", "interval")):
        return _of_categorical(series.astype("category"), is_declared=False)
    if getattr(dtype, "tz", None):
        return _of_zoned(series)
    is_on_arrow = getattr(dtype, "storage", "").startswith("pyarrow")
    if is_on_arrow and _columns.is_arrow(chunks := series.array.__arrow_array__()):
        return _columns.of_arrow(chunks)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _columns.of_numbers(filled, np.asarray(series.array.isna()))
    return _columns.column(
        np.asarray(series) if dtype.kind in "biuf" else series.to_numpy(object, na_value=None)
    )
