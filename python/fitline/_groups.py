"""One fit for each group."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _columns, _core, _errors
from ._model import COEFFICIENT_FIGURES, Coefficients
from ._result import Array, Result

_FIGURES = (*COEFFICIENT_FIGURES, "n", "sigma", "r_squared")


class Group(Coefficients):
    """The figures of one group, as a Model has them. It does not predict."""

    __module__ = "fitline"

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._cached_fields())

    def __repr__(self) -> str:
        return f"Group({self.group!r}, {dict(zip(self.terms, self.coef.T.tolist(), strict=True))})"

    def _parts(self) -> list[list[dict[str, Any]]]:
        fields = self._cached_fields()
        return [part["coefficients"] for part in fields.get("responses", [fields])]

    def _cube(self) -> Array:
        rows = [[[row[name] for name in COEFFICIENT_FIGURES] for row in part] for part in self._parts()]
        return np.array(rows, float).reshape(len(rows), -1, len(COEFFICIENT_FIGURES))

    @property
    def terms(self) -> list[str]:
        return [row["term"] for row in self._parts()[0]]


class Groups(Result, Mapping[str, Group]):
    """What fit() returns under by=: a mapping from each level's text to its Group, in level order."""

    __module__ = "fitline"
    _members: dict[str, Group] | None = None
    _table: dict[str, NDArray[Any]] | None = None

    def __init__(self, handle: _core.Handle, threads: int) -> None:
        self._handle, self._threads = handle, threads
        self._names = _core.groups_names(handle)
        _errors.warn(_core.groups_warnings(handle))

    def _write(self, format: int) -> bytearray:
        return _core.groups_write(self._handle, format, self._threads)

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, level: object) -> Group:
        if self._members is None:
            self._members = {fields["group"]: Group(fields) for fields in self.groups}
        return self._members[_columns.label(level)]

    def table(self) -> dict[str, NDArray[Any]]:
        """Columns with a row for each coefficient of each group, which any data frame takes."""
        if self._table is not None:
            return {name: column.copy() for name, column in self._table.items()}
        responses, terms, packed = _core.groups_table(self._handle)
        *figures, group, response = np.frombuffer(packed).reshape(len(terms), len(_FIGURES) + 2).T.copy()
        table = {"group": np.array(self._names, object)[group.astype(np.intp)]}
        if len(responses) > 1:
            table["response"] = np.array(responses, object)[response.astype(np.intp)]
        table |= {"term": np.array(terms, object), **dict(zip(_FIGURES, figures, strict=True))}
        return table | {"n": table["n"].astype(np.int64)}

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_names": self._names, "_table": self.table()}
