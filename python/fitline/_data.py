"""Whatever holds rows, as a table of the library."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core

Data: TypeAlias = Any


class Table(NamedTuple):
    handle: _core.Handle
    rows: int | None  # unknown for files and streams


def _open_files(paths: Sequence[Any], reread: bool) -> Table:
    return Table(_core.data_from_files(tuple(map(os.fsencode, paths)), (), reread=reread), None)


def _open_columns(columns: Mapping[str, Any]) -> Table:
    described, owners = [], []
    for name, values in columns.items():
        array = np.asarray(values)
        if array.dtype.kind in "OU":
            owners.append(array.tolist())
            described.append((name, 2, np.frombuffer(_core.text_addresses(owners[-1]), np.uintp)))
        else:
            described.append((name, 0, np.ascontiguousarray(array, float)))
    rows = len(described[0][2])
    return Table(_core.data_from_columns(tuple(described), rows, owners), rows)


def open_table(data: Data, *, reread: bool = False) -> Table:
    """`data` is a path, a list of paths, a mapping of columns, or a pair (X, y) whose y may be None."""
    if isinstance(data, str | os.PathLike):
        return _open_files([data], reread)
    if isinstance(data, list):
        return _open_files(data, reread)
    if isinstance(data, tuple):
        return Table(_core.data_from_matrix(*data), len(data[0]))
    return _open_columns(data)
