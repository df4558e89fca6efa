"""Whatever holds rows, as a table of the library."""

import os
import re
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _columns, _core, _lazy, _options

Data: TypeAlias = Any
Pairs: TypeAlias = list[tuple[str, Any]]  # names and values; None for a column that is not used

_WEIGHTS = "(weights)"
_MARKS = {"tab": "\t", "\\t": "\t", "space": " "}
_ALL_COLUMNS = r"(?<![\w.])\.(?![\w.])"


class FileOptions(TypedDict, total=False):
    """Whatever is left out is read off the file."""

    delimiter: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    skip: int | None
    na: str | Sequence[str] | None
    encoding: str | None


FILE_OPTIONS = FileOptions.__optional_keys__


class Table(NamedTuple):
    handle: _core.Handle
    rows: int | None  # unknown for files and streams


def _character(name: str, mark: str | None) -> bytes:
    encoded = _MARKS.get(mark, mark).encode() if _options.text(name, mark) and mark else b"\0"
    if len(encoded) != 1 or mark == "":
        raise ValueError(f"{name}= takes one character")
    return encoded


def _open_files(paths: Sequence[bytes], reading: Mapping[str, Any], reread: bool) -> _core.Handle:
    missing, thousands = reading.get("na") or (), reading.get("thousands")
    return _core.data_from_files(
        tuple(paths),
        tuple(str(text).encode() for text in (missing if isinstance(missing, list | tuple) else [missing])),
        delimiter=_character("delimiter", reading.get("delimiter")),
        decimal=_character("decimal", reading.get("decimal")),
        thousands=" " if thousands == "space" else thousands,
        header=_header(reading.get("header")),
        skip=_options.whole("skip", reading.get("skip"), 0),
        encoding=reading.get("encoding"),
        reread=reread,
    )


def _header(header: bool | None) -> int:
    if header is not None and not isinstance(header, bool):  # to pandas, 0 means that there is one
        raise TypeError("header= takes True or False")
    return (None, True, False).index(header)


def _paths(data: Data) -> Sequence[bytes]:
    paths = data if isinstance(data, list | tuple) else [data]
    are_paths = all(isinstance(path, str | bytes | os.PathLike) for path in paths)
    return list(map(_options.encoded, paths)) if are_paths else ()


def _is_pandas(data: Data) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def is_pandas_row(data: Data) -> bool:
    """As frame.iloc[0] gives it: labelled by the columns' names, and not itself named as a column is."""
    is_series = "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].Series)
    return is_series and data.index.inferred_type == "string" and not isinstance(data.name, str)


def as_matrix(x: Data) -> NDArray[Any]:
    matrix: NDArray[Any] = np.asanyarray(x)
    if matrix.ndim not in (1, 2):
        raise TypeError(
            "data is a path, a list of paths, a mapping of columns, a data frame, an Arrow stream or a "
            f"matrix; not {f'an array of {matrix.ndim} dimensions' if matrix.ndim else type(x).__name__}"
        )
    return matrix[:, None] if matrix.ndim == 1 else matrix


def _numbered(prefix: str, matrix: NDArray[Any]) -> Pairs:
    columns = matrix.view(np.uint8).T if matrix.dtype == bool else matrix.T
    return [(f"{prefix}{i}", values) for i, values in enumerate(columns, 1)]


def _named_columns(data: Data) -> Pairs | None:
    if isinstance(data, Mapping) or _is_pandas(data):
        return [(str(name), np.nan if values is None else values) for name, values in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for row in data for name in row)
        return [(str(name), [row.get(name) for row in data]) for name in names]
    return None


def _columns_of_pair(x: Data, y: Data) -> Pairs:
    if hasattr(x, "iter_columns"):  # Polars
        x = {series.name: series for series in x.iter_columns()}
    columns = _named_columns(x) or _numbered("x", as_matrix(x))
    if y is None:
        return columns
    if np.ndim(y) == 2 and np.shape(y)[1] != 1:
        return columns + _numbered("y", as_matrix(y))
    return [*columns, ("y_" if "y" in dict(columns) else "y", y)]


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


def _open_columns(columns: Pairs) -> _core.Handle:
    """A single value stands for every row."""
    lengths = {name: len(values) for name, values in columns if not _is_single(values)}
    rows = next(iter(lengths.values()), 1)
    described, owners = [], []
    for name, values in columns:
        if lengths.get(name, rows) != rows:
            raise ValueError(
                f"column {name!r} has {lengths[name]} rows, and {next(iter(lengths))!r} has {rows}"
            )
        kind, array, texts = (
            _columns.column(values) if values is not None else _columns.Column(_columns.UNREADABLE)
        )
        described.append((name, kind, array if array is None or len(array) == rows else array.repeat(rows)))
        owners.append(texts)
    return _core.data_from_columns(tuple(described), rows, owners)


def _open_frame(columns: Pairs) -> _core.Handle:
    arrow = sys.modules.get("pyarrow")  # pandas imports it if it is installed
    if not arrow or all(series is None or isinstance(series.dtype, np.dtype) for _, series in columns):
        return _open_columns(columns)
    from . import _pandas

    return _core.data_from_arrow(_pandas.arrow_table(sys.modules["pandas"], arrow, columns), True, False)


class Source:
    """Data with the way to read it. Each call opens a table of its own, so threads share nothing.

    `wording` is every text of the call that may name a column; None if that is not known.
    """

    def __init__(self, data: Data, reading: Mapping[str, Any], wording: str | None = None) -> None:
        self._data, self._reading, self.wording = data, reading, wording
        self._paths = _paths(data)
        if names := _lazy.column_names(data):
            used = _without_unused([(name, True) for name in names], wording)
            self._data = _lazy.Query(data, [name for name, is_used in used if is_used])
        self._added: Pairs = []
        self._is_spent = False
        if not self._paths:
            for name, value in reading.items():
                if value is not None:
                    raise ValueError(f"{name}= applies only to files")

    def take_weights(self, weights: Any) -> str | None:  # noqa: ANN401
        """The name of their column, which is added if they are an array."""
        if weights is None or isinstance(weights, str):
            return weights
        if self._columns() is None or _is_single(weights):
            raise TypeError("weights= takes a column's name, or an array beside arrays or a pandas frame")
        self._added = [(_WEIGHTS, weights)]
        self.wording = self.wording and f"{self.wording} {_WEIGHTS}"
        return _WEIGHTS

    def _pair(self) -> tuple[Data, Data]:
        return self._data if isinstance(self._data, tuple) and len(self._data) == 2 else (self._data, None)

    def _columns(self) -> Pairs | None:
        columns = _named_columns(self._data)
        is_stream = hasattr(self._data, "__arrow_c_stream__") and type(self._data).__name__ != "Series"
        if columns is not None or self._paths or is_stream:
            return columns
        return _columns_of_pair(*self._pair())

    def _open_stream(self, reread: bool) -> _core.Handle:
        """A frame is held, as it is in memory anyway. A query runs again for each pass; a reader cannot."""
        if self._is_spent:
            raise ValueError("the fit used up its Arrow reader; give the rows again as data=")
        stream = self._data
        is_frame = type(stream).__module__.startswith(("polars", "pyarrow")) and hasattr(stream, "__len__")
        is_reader = self._is_spent = hasattr(stream, "__next__")
        return _core.data_from_arrow(stream, is_frame or (is_reader and reread), not is_reader)

    def _open(self, reread: bool) -> _core.Handle:
        if self._paths:
            return _open_files(self._paths, self._reading, reread)
        if _is_plain_matrix(*self._pair()) and not self._added:
            return _core.data_from_matrix(*self._pair())
        columns = self._columns()
        if columns is None:
            return self._open_stream(reread)
        columns = _without_unused([pair for pair in self._added + columns if pair[0]], self.wording)
        return _open_frame(columns) if _is_pandas(self._data) and not self._added else _open_columns(columns)

    def open(self, reread: bool = False) -> Table:
        """`reread` keeps a pipe or an Arrow reader, for a call that needs several passes."""
        handle = self._open(reread)
        rows = _core.data_rows(handle)
        return Table(handle, rows if rows >= 0 else None)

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
        count = np.shape(data)[1] if np.ndim(data) == 2 else 1
        responses = ", ".join(f"y{i + 1}" for i in range(count))
        formula, data = f"cbind({responses}) ~ ." if count > 1 else None, (formula, data)
    named = [options.get(key) for key in ("weights", "where", "cluster", "by", "fold_column")]
    texts = [text for item in named for text in (item if isinstance(item, list | tuple) else [item])]
    wording = formula and " ".join([formula, *(text for text in texts if isinstance(text, str))])
    return formula, Source(data, _options.among(options, FILE_OPTIONS), wording)
