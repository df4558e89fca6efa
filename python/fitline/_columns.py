"""One column's values, in a form that the library reads, whatever container they came in.

Plain NumPy arrays and Arrow columns stay where they are. Anything else takes the Arrow type that says what it
is, so that the library alone decides what a value means and how a level is spelled.
"""

import datetime
import numbers
import struct
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _versions

# In the order of fitline_type, with Arrow's formats.
_TYPES = (
    "f8",
    "f4",
    "text",
    "i1",
    "i2",
    "i4",
    "i8",
    "u1",
    "u2",
    "u4",
    "u8",
    "?",
    "time",
    "unreadable",
    "arrow",
)
_FORMATS = "gf csilCSILb"
_TEXT, _UNREADABLE, _ARROW = map(_TYPES.index, ("text", "unreadable", "arrow"))
_NUMBERS = {np.dtype(_TYPES[code]): code for code, format in enumerate(_FORMATS) if code != _TEXT}
_LONG = 2**53  # from here on, a double cannot tell neighbouring integers apart
_WIDE_DIGITS, _WIDE_BYTES = 76, 32  # of Arrow's widest decimal

Mask = NDArray[np.bool_] | None  # true where a value is missing


class Column(NamedTuple):
    type: int
    values: Any = None  # an array, or the handle of an Arrow column
    texts: Any = None  # the list that the values of a text column point into


UNREADABLE = Column(_UNREADABLE)


def label(level: object) -> str:
    """As the library spells a level."""
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return str(level).removesuffix(".0") if isinstance(level, float | np.floating) else str(level)


def _bits(truths: NDArray[Any]) -> NDArray[np.uint8]:
    return np.packbits(truths, bitorder="little")


def _validity(missing: Mask) -> NDArray[np.uint8] | None:
    return _bits(~missing) if missing is not None and missing.any() else None


def _arrow(format: str, values: NDArray[Any], missing: Mask = None, **parts: Any) -> Column:  # noqa: ANN401
    buffer = _bits(values) if values.dtype == bool else np.ascontiguousarray(values)
    return Column(_ARROW, _core.arrow_build(format, len(values), (_validity(missing), buffer), **parts))


def _arrow_handle(column: Column) -> _core.Handle:
    if column.type == _TEXT:
        texts = [(text or "").encode() for text in column.texts]
        ends = np.cumsum([0, *map(len, texts)], dtype=np.int64)
        return _core.arrow_build("U", len(texts), (None, ends, np.frombuffer(b"".join(texts), np.uint8)))
    handle: _core.Handle = (
        column if column.type == _ARROW else _arrow(_FORMATS[column.type], column.values)
    ).values
    return handle


def of_categories(codes: NDArray[Any], categories: Column, is_ordered: bool) -> Column:
    """A negative code is missing."""
    if categories.type == _UNREADABLE:
        return UNREADABLE
    format = _FORMATS[_NUMBERS[codes.dtype]]
    return _arrow(format, codes, codes < 0, dictionary=_arrow_handle(categories), is_ordered=is_ordered)


def of_texts(texts: list[Any]) -> Column:
    return Column(_TEXT, np.frombuffer(_core.text_addresses(texts), np.uintp), texts)


def of_numbers(array: NDArray[Any], missing: Mask = None) -> Column:
    """Or of truth values."""
    if array.dtype not in _NUMBERS:
        native = array.dtype.newbyteorder("=")
        if native == np.float16:
            return _arrow("e", array.astype(native, copy=False), missing)
        array = array.astype(native if native in _NUMBERS else float)
    if missing is not None and missing.any():
        return _arrow(_FORMATS[_NUMBERS[array.dtype]], array, missing)
    if array.strides[0] == 0 or array.strides[0] % array.itemsize:
        array = array.copy()
    return Column(_NUMBERS[array.dtype], array)


def of_times(instants: NDArray[Any], zone: str = "") -> Column:
    """`zone` is a name, or an offset such as +09:00."""
    unit = np.datetime_data(instants.dtype)[0]
    unit = "ns" if unit in ("ps", "fs", "as") else unit if unit in ("ms", "us", "ns") else "s"
    instants = instants.astype(f"M8[{unit}]", copy=False)
    return _arrow(f"ts{unit[0]}:{zone}", instants.view(np.int64), np.isnat(instants))


def of_times_with_offsets(instants: NDArray[Any], offsets: NDArray[Any]) -> Column:
    """For times whose zone has no name, or that are not all in one zone."""
    missing = np.isnat(instants)
    minutes = np.where(missing, 0, offsets / np.timedelta64(1, "m")).round().astype(np.int16)
    key, name = b"ARROW:extension:name", b"arrow.timestamp_with_offset"
    metadata = struct.pack(f"=ii{len(key)}si{len(name)}s", 1, len(key), key, len(name), name)
    children = of_times(instants, "UTC").values, _arrow("s", minutes).values
    return Column(
        _ARROW,
        _core.arrow_build("+s", len(instants), (_validity(missing),), children=children, metadata=metadata),
    )


def _is_missing(item: object) -> bool:
    # NaN and NaT differ from themselves; the NA of pandas will not say.
    return item is None or item is np.ma.masked or type(item).__name__ == "NAType" or bool(item != item)


def _of_number_objects(items: list[Any]) -> Column:
    """Whole numbers that a double would round together keep their digits."""
    doubles = np.array(items, float)
    missing = np.isnan(doubles)
    if _LONG <= np.abs(doubles[~missing]).max(initial=0) < 10.0**_WIDE_DIGITS:
        exact = [0 if gap else item for item, gap in zip(items, missing.tolist(), strict=True)]
        if all(item == int(item) for item in exact):
            packed = b"".join(int(item).to_bytes(_WIDE_BYTES, "little", signed=True) for item in exact)
            return _arrow(f"d:{_WIDE_DIGITS},0,256", np.frombuffer(packed, f"V{_WIDE_BYTES}"), missing)
    return of_numbers(doubles)


def _instant(item: Any, offset: datetime.timedelta | None) -> object:  # noqa: ANN401
    if hasattr(item, "to_datetime64"):  # a Timestamp of pandas, which may have nanoseconds
        return item.to_datetime64()
    return item if offset is None else np.datetime64(item.replace(tzinfo=None)) - np.timedelta64(offset)


def _of_time_objects(items: list[Any]) -> Column:
    offsets = [item.utcoffset() if isinstance(item, datetime.datetime) else None for item in items]
    instants = np.array(list(map(_instant, items, offsets)), "M8")
    if not any(offsets):
        return of_times(instants)
    return of_times_with_offsets(instants, np.array([offset or 0 for offset in offsets], "m8[us]"))


def _since_midnight(time: datetime.time) -> datetime.timedelta:
    return datetime.datetime.combine(datetime.date.min, time, None) - datetime.datetime.min


def are_spans(kinds: set[type]) -> bool:
    """The periods and intervals of pandas."""
    return {kind.__name__ for kind in kinds} <= {"Period", "Interval"}


def _of_spans(items: list[Any]) -> Column:
    """As categories, since the name of a period may read as a number or a date."""
    places: dict[str, int] = {}
    codes = [-1 if item is None else places.setdefault(str(item), len(places)) for item in items]
    return of_categories(np.array(codes, np.int64), of_texts(list(places)), is_ordered=False)


def _of_objects(items: list[Any]) -> Column:
    try:
        if not set(map(type, items)) <= {int, float, type(None)}:
            return of_texts(items)
    except TypeError:
        items = [None if _is_missing(item) else item for item in items]
    kinds = set(map(type, items)) - {type(None)}

    def are_all(*wanted: type) -> bool:
        return bool(kinds) and all(issubclass(kind, wanted) for kind in kinds)

    if are_all(bool, np.bool_):
        return of_numbers(np.array(items, bool), np.array([item is None for item in items]))
    if are_all(np.float32):
        return of_numbers(np.array(items, np.float32))
    if are_all(datetime.timedelta, np.timedelta64):
        return _of_array(np.array(items, "m8[us]"))
    if are_all(numbers.Number, np.bool_) or not kinds:
        return _of_number_objects(items)
    if are_all(datetime.date, np.datetime64):
        return _of_time_objects(items)
    if are_all(datetime.time):
        return _of_objects([item and _since_midnight(item) for item in items])
    if are_spans(kinds):
        return _of_spans(items)
    return of_texts([item.decode() if isinstance(item, bytes) else item for item in items])


def _of_array(array: NDArray[Any]) -> Column:
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray):
        if kind in "biuf":
            return of_numbers(array.data, np.ma.getmaskarray(array))
        if kind in "mM":
            return _of_array(array.filled(array.dtype.type("NaT")))
    if kind in "biuf":
        return of_numbers(array)
    if kind == "M":
        return of_times(array)
    if kind == "m":
        return of_numbers(np.asarray(array / np.timedelta64(1, "D")))
    return _of_objects(array.tolist()) if kind in "OSTU" else UNREADABLE


def as_array(values: object) -> NDArray[Any]:
    """A list's items stay objects where NumPy would spell numbers as text, or round long integers."""
    array = np.asanyarray(values)
    kind = array.dtype.kind
    if isinstance(values, list | tuple) and (
        kind in "SU" or (kind == "f" and (np.abs(array) >= _LONG).any())
    ):
        return np.array(values, object)
    return array


def is_arrow(values: object) -> bool:
    return hasattr(type(values), "__arrow_c_stream__") or hasattr(type(values), "__arrow_c_array__")


def of_arrow(values: Any) -> Column:  # noqa: ANN401
    """Many releases of Polars fail to export a Series of times, decimals or categories, but not its frame."""
    as_frame = type(values).__module__.startswith("polars") and hasattr(values, "to_frame")
    return Column(_ARROW, _core.arrow_import(values.to_frame() if as_frame else values, as_frame))


def _convert(values: Any) -> Column:  # noqa: ANN401
    if type(values) is np.ndarray and values.ndim == 1:
        return _of_array(values)
    if type(values) is not np.ndarray and (pandas := sys.modules.get("pandas")):
        from . import _pandas

        if isinstance(values, _pandas.array_types(pandas)):
            return _pandas.column(values if isinstance(values, pandas.Series) else pandas.Series(values))
    if is_arrow(values) and len(getattr(values, "shape", ())) < 2:
        return of_arrow(values)
    array = as_array(values)
    is_column = array.ndim < 2 or array.shape[1:] == (1,)
    return _of_array(array.reshape(-1)) if is_column else UNREADABLE


def column(values: object) -> Column:
    """What cannot be read is an error only for a model that uses it."""
    _versions.check(values)
    try:
        return _convert(values)
    except (TypeError, ValueError, OverflowError):
        return UNREADABLE
