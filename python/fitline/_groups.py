"""One fit for each group."""

import copy
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np

from . import _columns, _core, _options
from ._model import COEFFICIENT_STATISTICS, Columns, Model, Predictor, tabulate
from ._result import Array

_STATISTICS = (*COEFFICIENT_STATISTICS, "n", "sigma", "r_squared")


_NO_MODELS = "this was pickled without its models; fit it again"


class Group(Model):
    """The model of one group. If the group has no fit, its statistics are NaN and it does not predict."""

    __module__ = "fitline"
    _place: tuple[_core.Handle, int] | None = None  # among the groups

    def __init__(
        self, fields: dict[str, Any], place: tuple[_core.Handle, int] | None, wording: str | None
    ) -> None:
        self._fields, self._place, self._wording = fields, place, wording

    @cached_property
    def _handle(self) -> _core.Handle:  # type: ignore[override]
        if self._place is None:
            raise ValueError(_NO_MODELS if self._has_fit else f"group {self.group!r} has no fit")
        return _core.groups_model(*self._place)

    @property
    def _has_fit(self) -> bool:
        return not np.isnan(self.coef).all()

    def __getstate__(self) -> dict[str, Any]:
        has_model = self._has_fit and (self._place is not None or "_handle" in vars(self))
        return {**(super().__getstate__() if has_model else {}), "_fields": self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "saved" in state:
            super().__setstate__(state)
        self._fields = state["_fields"]

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._cached_fields())

    def __repr__(self) -> str:
        return f"Group({self.group!r}, {dict(zip(self.terms, self.coef.T.tolist(), strict=True))})"

    __str__ = __repr__
    _repr_html_ = Predictor._repr_html_

    def _parts(self) -> list[list[dict[str, Any]]]:
        fields = self._cached_fields()
        return [part["coefficients"] for part in fields.get("responses", [fields])]

    def _cube(self) -> Array:
        rows = [[[row[name] for name in COEFFICIENT_STATISTICS] for row in part] for part in self._parts()]
        return np.array(rows, float).reshape(len(rows), -1, len(COEFFICIENT_STATISTICS))

    @property
    def terms(self) -> list[str]:
        return [row["term"] for row in self._parts()[0]]


class Groups(Predictor, Mapping[str, Group]):
    """What fit() returns under by=: a mapping from each level's text to its Group, in level order.

    It predicts, scores and draws as a Model does, with the model of each row's group.
    """

    __module__ = "fitline"
    _members: dict[str, Group] | None = None
    _table: Columns | None = None

    @cached_property
    def _handle(self) -> _core.Handle:  # type: ignore[override]
        """Only a pickle of fitline 0.2 is left without one of its own."""
        raise ValueError(_NO_MODELS)

    @cached_property
    def _names(self) -> list[str]:
        return _core.groups_names(self._handle)

    def _estimates(self) -> Array:
        table = self.table()
        return np.stack([table["estimate"], table["std_error"]])

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, level: object) -> Group:
        if self._members is None:
            handle = vars(self).get("_handle")
            self._members = {
                fields["group"]: Group(fields, None if handle is None else (handle, index), self._wording)
                for index, fields in enumerate(self.groups)
            }
        return self._members[_columns.label(level)]

    def table(self, of: Literal["coefficients", "effects", "anova"] = "coefficients") -> Columns:
        """Columns with a row for each coefficient, effect or term of each group, for any data frame."""
        if of != "coefficients":
            return tabulate(self.groups, of)
        if self._table is not None:
            return {name: column.copy() for name, column in self._table.items()}
        responses, terms, packed = _core.groups_table(self._handle)
        *statistics, group, response = (
            np.frombuffer(packed).reshape(len(terms), len(_STATISTICS) + 2).T.copy()
        )
        table = {"group": np.array(self._names, object)[group.astype(np.intp)]}
        if len(responses) > 1:
            table["response"] = np.array(responses, object)[response.astype(np.intp)]
        table |= {"term": np.array(terms, object), **dict(zip(_STATISTICS, statistics, strict=True))}
        return table | {"n": table["n"].astype(np.int64)}

    def __getstate__(self) -> dict[str, Any]:
        if "_handle" not in vars(self):
            return vars(self)
        return {**super().__getstate__(), "_table": self.table()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "saved" in state:
            super().__setstate__(state)
            self._table = state["_table"]
        else:
            vars(self).update(state)


def load(path: _options.Path) -> Model | Any:  # noqa: ANN401
    """Opens what save() or the command saved: a Model, or Groups."""
    handle = _core.model_load(_options.encoded(path))
    return Groups(handle) if _core.model_has_groups(handle) else Model(handle)
