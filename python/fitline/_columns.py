"""One column's values, in a form that the library reads. Arrays of numbers stay where they are."""

import datetime
import numbers
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core

# In the order of fitline_type.
_TYPES = ("f8", "f4", "text", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "M8[us]", "unreadable")
TEXT, TIME, UNREADABLE = map(_TYPES.index, ("text", "M8[us]", "unreadable"))
_NUMBERS = {np.dtype(name): code for code, name in enumerate(_TYPES[:TIME]) if code != TEXT}
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Column(NamedTuple):
    type: int
    values: NDArray[Any] | None = None
    texts: list[str | None] | None = None  # what the values of a text column point into


def label(level: object) -> str:
    """As the library spells a level."""
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def of_texts(texts: list[Any], codes: NDArray[Any] | None = None) -> Column:
    """A text for each row, or else for each code. The code -1 is missing."""
    texts = texts if codes is None else [*texts, None]
    addresses = np.frombuffer(_core.text_addresses(texts), np.uintp)
    return Column(TEXT, addresses if codes is None else addresses[codes], texts)


def _of_numbers(array: NDArray[Any]) -> Column:
    if array.dtype not in _NUMBERS:
        native = array.dtype.newbyteorder("=")
        array = array.astype(native if native in _NUMBERS else float)
    if array.ndim == 1 and (array.strides[0] == 0 or array.strides[0] % array.itemsize):
        array = array.copy()
    return Column(_NUMBERS[array.dtype], array)


def _is_missing(item: object) -> bool:
    # NaN and NaT differ from themselves; the NA of pandas will not say.
    return item is None or item is np.ma.masked or type(item).__name__ == "NAType" or bool(item != item)


def _without_zone(item: object) -> object:
    has_zone = isinstance(item, datetime.datetime) and item.tzinfo
    return np.datetime64(0, "us") + (item - _EPOCH) if has_zone else item  # type: ignore[operator]


def _of_objects(items: list[Any]) -> Column:
    try:
        if not set(map(type, items)) <= {int, float, type(None)}:
            return of_texts(items)
    except TypeError:
        items = [None if _is_missing(item) else item for item in items]
    kinds = set(map(type, items)) - {type(None)}

    def are_all(*wanted: type) -> bool:
        return all(issubclass(kind, wanted) for kind in kinds)

    if kinds and are_all(bool, np.bool_):
        if None in items:
            return of_texts([None if item is None else label(item) for item in items])
        return _of_numbers(np.array(items))
    if are_all(numbers.Number, np.bool_):
        return _of_numbers(np.array(items, np.int64 if _are_long_codes(items, kinds) else float))
    if are_all(datetime.date, np.datetime64):
        return _of_array(np.array(list(map(_without_zone, items)), "M8[us]"))
    if are_all(datetime.timedelta):
        return _of_array(np.array(items, "m8[us]"))
    return of_texts([item.decode() if isinstance(item, bytes) else item for item in items])


def _are_long_codes(items: list[Any], kinds: set[type]) -> bool:
    """Whole numbers that a double would round together."""
    return kinds == {int} and None not in items and 2**53 < max(map(abs, items)) < 2**63


def _of_array(array: NDArray[Any]) -> Column:
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray):
        if not np.ma.is_masked(array):
            return _of_array(array.data)
        if kind in "iuf":
            return _of_numbers(np.ma.filled(array.astype(float), np.nan))
        return (
            _of_array(array.filled(array.dtype.type("NaT"))) if kind in "mM" else _of_objects(array.tolist())
        )
    if kind in "biuf":
        return _of_numbers(array)
    if kind == "M":
        return Column(TIME, _of_numbers(array.astype("M8[us]", copy=False).view(np.int64)).values)
    if kind == "m":
        return _of_numbers(np.asarray(array / np.timedelta64(1, "D")))
    return _of_objects(array.tolist()) if kind in "OSTU" else Column(UNREADABLE)


def _convert(values: Any) -> Column:  # noqa: ANN401
    if type(values) is not np.ndarray and (pandas := sys.modules.get("pandas")):
        from . import _pandas

        if isinstance(values, _pandas.array_types(pandas)):
            return _pandas.column(pandas.Series(values, copy=False))
    array = np.asanyarray(values)
    if array.dtype.kind in "SU" and not isinstance(values, np.ndarray):
        array = np.array(values, object)  # else NumPy spells numbers and NaN as text
    is_column = array.ndim < 2 or array.shape[1:] == (1,)
    return _of_array(array.reshape(-1)) if is_column else Column(UNREADABLE)


def column(values: object) -> Column:
    """What cannot be read is an error only for a model that uses it."""
    try:
        return _convert(values)
    except (TypeError, ValueError, OverflowError):
        return Column(UNREADABLE)
