"""Whatever holds rows, as a table of the library."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _columns, _core, _lazy, _options, _versions

Data: TypeAlias = Any
Pairs: TypeAlias = list[tuple[str, Any]]  # names and values; None for a column that is not used
_Described: TypeAlias = tuple[tuple[tuple[str, int, object, object], ...], int]  # columns, and their rows
_Result = TypeVar("_Result")

_MOST_COPIED_ROWS, _FEWEST_COPIED_COLUMNS = 2048, 64
_WEIGHTS = "(weights)"
_PANDAS_INDEX = "__index_level_"  # how an Arrow table names an index that has no name
_ALL_COLUMNS = r"(?<![\w.])\.(?![\w.])"


class FileOptions(TypedDict, total=False):
    """Whatever is left out is read off the file."""

    delimiter: str | None
    decimal: str | None
    thousands: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    header: bool | None
    skip: int | None
    na: str | float | Sequence[str | float] | None
    encoding: str | None
    sheet: str | None


FILE_OPTIONS = FileOptions.__optional_keys__


class Table:
    """Closes at once if a call fails. The traceback would keep it, and so a database's stream, open."""

    def __init__(self, handle: _core.Handle) -> None:
        rows = _core.data_rows(handle)
        self.handle, self.rows = handle, rows if rows >= 0 else None  # unknown for files and streams

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            _core.data_close(self.handle)


def _open_files(paths: Sequence[bytes], reading: Mapping[str, Any], reread: bool) -> _core.Handle:
    if not isinstance(reading.get("header"), bool | None):  # to pandas, 0 means that there is one
        raise TypeError("header= takes True or False")
    missing = () if reading.get("na") is None else reading["na"]
    spellings = list(map(str, [missing] if _is_single(missing) else missing))
    options = _options.checked("read", {**reading, "na": spellings or None})
    return _core.data_from_files(tuple(paths), options, reread)


def paths_of(data: Data) -> Sequence[bytes]:
    paths = data if isinstance(data, list | tuple) else [data]
    are_paths = all(isinstance(path, str | bytes | os.PathLike) for path in paths)
    return list(map(_options.encoded, paths)) if are_paths else ()


def _is_pandas(data: Data, kind: str) -> bool:
    return isinstance(data, getattr(sys.modules.get("pandas"), kind, ()))


def is_pandas_row(data: Data) -> bool:
    """As frame.iloc[0] gives it: labelled by the columns' names, and not itself named as a column is."""
    return (
        _is_pandas(data, "Series") and data.index.inferred_type == "string" and not isinstance(data.name, str)
    )


def as_matrix(x: Data) -> NDArray[Any]:
    matrix = _columns.as_array(x)
    if matrix.ndim not in (1, 2):
        raise TypeError(
            "data is a path, a list of paths, a mapping of columns, a data frame, an Arrow stream or a "
            f"matrix; not {f'an array of {matrix.ndim} dimensions' if matrix.ndim else type(x).__name__}"
        )
    return matrix[:, None] if matrix.ndim == 1 else matrix


def check_indexes(named: Pairs) -> None:
    """Rows are paired by position, which is right only if pandas would pair them in the same way."""
    indexed = [pair for pair in named if _is_pandas(pair[1], "Series") or _is_pandas(pair[1], "DataFrame")]
    for name, values in indexed[1:]:
        if not values.index.equals(indexed[0][1].index):
            raise ValueError(
                f"{indexed[0][0]!r} and {name!r} have different indexes; align them with reindex(), "
                "or pair their rows by position with to_numpy()"
            )


def _short_frame_columns(frame: Data) -> Pairs:
    """Short columns of doubles are copied together far sooner than each is taken from its frame.

    The last stays as it is, so that a pandas index is still checked.
    """
    is_pandas = _is_pandas(frame, "DataFrame")
    double = np.dtype(float) if is_pandas else sys.modules["polars"].Float64
    places = [place for place, dtype in enumerate(list(frame.dtypes)[:-1]) if dtype == double]
    block = frame.iloc[:, places] if is_pandas else frame[:, places]
    copies = dict(zip(places, np.array(block.to_numpy().T, order="C"), strict=True)) if places else {}
    take = (lambda place: frame.iloc[:, place]) if is_pandas else frame.to_series
    return [
        (str(name), copies[place] if place in copies else take(place))
        for place, name in enumerate(list(frame.columns))
    ]


def _named_columns(data: Data) -> Pairs | None:
    """None for data whose columns have no names, or are not all in memory."""
    kind = type(data)
    is_polars = kind.__module__.startswith("polars") and hasattr(kind, "get_columns")
    is_frame = is_polars or _is_pandas(data, "DataFrame")
    if is_frame and data.shape[0] <= _MOST_COPIED_ROWS and data.shape[1] >= _FEWEST_COPIED_COLUMNS:
        return _short_frame_columns(data)
    if isinstance(data, Mapping) or _is_pandas(data, "DataFrame"):
        return [(str(name), np.nan if values is None else values) for name, values in data.items()]
    if is_polars:
        return list(zip(data.columns, data.get_columns(), strict=True))
    if kind.__module__.startswith("pyarrow") and hasattr(kind, "column_names"):
        pairs = zip(data.column_names, data.columns, strict=True)
        return [pair for pair in pairs if not pair[0].startswith(_PANDAS_INDEX)]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for row in data for name in row)
        return [(str(name), [row.get(name) for row in data]) for name in names]
    return None


def _index_levels(data: Data, wording: str | None, any_index: bool) -> Pairs:
    """Those of a pandas index that the call names, so that `.` takes no other. A column comes first."""
    if not _is_pandas(data, "DataFrame") or (wording is None and not any_index):
        return []
    return [
        (name, data.index.get_level_values(place).to_series(index=data.index))
        for place, name in enumerate(data.index.names)
        if isinstance(name, str)
        and name not in data.columns
        and (
            wording is None or re.search(rf"(?<![\w.]){re.escape(_folded(name))}(?![\w.])", _folded(wording))
        )
    ]


def _is_series(data: Data) -> bool:
    """One column of a data-frame library. An Arrow column of structs is a table."""
    if type(data).__module__.startswith("pyarrow"):
        return getattr(getattr(data, "type", None), "num_fields", None) == 0
    return type(data).__module__.startswith(("pandas", "polars")) and len(getattr(data, "shape", ())) == 1


def _width(y: Data) -> int:
    shape = () if _is_series(y) else np.shape(y)
    return shape[1] if len(shape) == 2 else 1


def _numbered(prefix: str, x: Data) -> Pairs:
    """Truth values are 0 and 1 here, so that each column has one coefficient of its own name."""
    if _is_series(x) and not str(getattr(x, "type", None) or x.dtype).lower().startswith("bool"):
        return [(f"{prefix}1", x)]
    matrix = as_matrix(x)
    columns = matrix.view(np.uint8).T if matrix.dtype == bool else matrix.T
    return [(f"{prefix}{i}", values) for i, values in enumerate(columns, 1)]


def _columns_of_pair(x: Data, y: Data) -> Pairs:
    columns = _named_columns(x) or _numbered("x", x)
    if y is None:
        return columns
    responses = [
        values for _, values in _named_columns(y) or (_numbered("y", y) if _width(y) > 1 else [("", y)])
    ]
    if len(responses) != 1:
        return columns + [(f"y{i}", values) for i, values in enumerate(responses, 1)]
    return [*columns, ("y_" if "y" in dict(columns) else "y", responses[0])]


def _is_plain_matrix(x: Data, y: Data) -> bool:
    if type(x) is not np.ndarray or x.ndim != 2 or x.dtype not in (np.float64, np.float32):
        return False
    if y is not None and (type(y) is not np.ndarray or (y.dtype, y.shape) != (x.dtype, x.shape[:1])):
        return False
    return all(array is None or (array.flags.forc and array.flags.aligned) for array in (x, y))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _without_unused(columns: Pairs, wording: str | None) -> Pairs:
    """Spares the conversion of columns that a call cannot mean. They keep their names, for messages."""
    if wording is None or re.search(_ALL_COLUMNS, wording):
        return columns
    folded = _folded(wording).replace("\\", "")
    kept = [(name, values if _folded(name).replace("\\", "") in folded else None) for name, values in columns]
    return kept if any(values is not None for _, values in kept) else columns


def _is_single(values: object) -> bool:
    return (
        isinstance(values, str | bytes) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0
    )


def _described(columns: Pairs) -> _Described:
    """A single value stands for every row."""
    lengths = {name: len(values) for name, values in columns if not _is_single(values)}
    rows = next(iter(lengths.values()), 1)
    for name, length in lengths.items():
        if length != rows:
            raise ValueError(f"column {name!r} has {length} rows, and {next(iter(lengths))!r} has {rows}")
    check_indexes(columns)

    def converted(values: object) -> _columns.Column:
        if values is None:
            return _columns.UNREADABLE
        return _columns.column(np.repeat(np.asanyarray(values), rows) if _is_single(values) else values)

    return tuple((name, *converted(values)) for name, values in columns), rows


class Source:
    """Data with the way to read it. Each call opens a table of its own, so threads share nothing.

    Data is files, a stream, or columns in memory. Columns are taken from their container once, and so a later
    change to it is not seen. `wording` is every text of the call that may name a column; None if not known.
    `any_index` then offers every level of a pandas index as a column.
    """

    def __init__(
        self, data: Data, reading: Mapping[str, Any], wording: str | None = None, any_index: bool = False
    ) -> None:
        _versions.check(data)
        self._data, self._reading, self.wording = data, reading, wording
        self._paths, self._levels = paths_of(data), _index_levels(data, wording, any_index)
        if query := _lazy.query_type(data):
            used = _without_unused([(name, True) for name in query.column_names(data)], wording)
            self._data = query(data, [name for name, is_used in used if is_used])
        self._weights: Pairs = []
        self._columns: Pairs = []  # holding a Series makes pandas copy it before a change in place
        self._description: _Described | None = None
        self._is_spent = False
        if not self._paths:
            for name, value in reading.items():
                if value is not None:
                    raise ValueError(f"{name}= applies only to files")

    def take_weights(self, weights: Any) -> str | None:  # noqa: ANN401
        """The name of their column, which is added if they are an array."""
        if weights is None or isinstance(weights, str):
            return weights
        if not self._weights:
            if self._paths or self._is_stream() or _is_single(weights):
                raise TypeError("weights= takes a column's name, or an array beside data that is in memory")
            self._weights = [(_WEIGHTS, weights)]
            self.wording = self.wording and f"{self.wording} {_WEIGHTS}"
        return _WEIGHTS

    def _pair(self) -> tuple[Data, Data]:
        return self._data if isinstance(self._data, tuple) and len(self._data) == 2 else (self._data, None)

    def _is_stream(self) -> bool:
        data = self._data
        is_frame = type(data).__module__.startswith(("polars", "pyarrow")) and hasattr(type(data), "shape")
        is_in_memory = is_frame or _is_pandas(data, "DataFrame") or _is_series(data)
        return hasattr(data, "__arrow_c_stream__") and not is_in_memory

    def _open_stream(self, reread: bool) -> _core.Handle:
        """A query runs again for each pass; a reader cannot."""
        if self._is_spent:
            raise ValueError("the fit used up its Arrow reader; give the rows again as data=")
        is_reader = self._is_spent = hasattr(self._data, "__next__")
        return _core.data_from_arrow(self._data, is_reader and reread, not is_reader)

    def _open_columns(self) -> _core.Handle:
        if self._description is None:
            columns = _named_columns(self._data)
            columns = (
                self._weights
                + self._levels
                + (_columns_of_pair(*self._pair()) if columns is None else columns)
            )
            self._columns = _without_unused([pair for pair in columns if pair[0]], self.wording)
            self._description = _described(self._columns)
        return _core.data_from_columns(*self._description)

    def open(self, reread: bool = False) -> Table:
        """`reread` keeps a pipe or an Arrow reader, for several calls of the library."""
        if self._paths:
            return Table(_open_files(self._paths, self._reading, reread))
        if _is_plain_matrix(*self._pair()) and not self._weights:
            return Table(_core.data_from_matrix(*self._pair()))
        return Table(self._open_stream(reread) if self._is_stream() else self._open_columns())

    def read_in_order(
        self,
        read: Callable[[Table], _Result],
        *,
        trial: Callable[[Table], object] | None = None,
        reread: bool = False,
    ) -> _Result:
        """For a result by row. A query that may give its rows in any order is read twice, and the library
        fails if they then come in another. `trial` stands in for the first `read`, if that has effects.
        """
        query, is_sure = self._data.in_order() if isinstance(self._data, _lazy.Query) else (None, True)
        with Table(_core.data_from_arrow(query, False, True)) if query else self.open(reread) as table:
            if not is_sure:
                (trial or read)(table)
            return read(table)

    def output(self, path: _options.Path) -> bytes:
        """A path to write to, unless it is an input."""
        name = _options.encoded(path)
        if os.path.isfile(name) and any(os.path.exists(p) and os.path.samefile(p, name) for p in self._paths):
            raise ValueError(
                f"{os.fsdecode(path)} is an input, and would be overwritten; choose another name"
            )
        return name


def open_table(data: Data, *, reread: bool = False) -> Table:
    return Source(data, {}).open(reread)


def formula_and_source(formula: Any, data: Data, options: Mapping[str, Any]) -> tuple[str | None, Source]:  # noqa: ANN401
    """Sorts out the three ways to call: (formula, data), (data) and (X, y)."""
    if data is None:
        if formula is None or (
            isinstance(formula, str) and "~" in formula[1:] and not os.path.exists(formula)
        ):
            raise TypeError("the formula needs data")
        formula, data = None, formula
    elif formula is not None and not isinstance(formula, str):
        if isinstance(data, str):
            raise TypeError("the formula comes first, and then the data")
        count = _width(data)
        responses = ", ".join(f"y{i + 1}" for i in range(count))
        formula, data = f"cbind({responses}) ~ ." if count > 1 else None, (formula, data)
    named = [options.get(key) for key in ("weights", "where", "cluster", "by", "panel", "fold_column")]
    texts = [text for item in named for text in (item if isinstance(item, list | tuple) else [item])]
    wording = formula and " ".join([formula, *(text for text in texts if isinstance(text, str))])
    return formula, Source(data, _options.among(options, FILE_OPTIONS), wording)
