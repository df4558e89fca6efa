"""Fitting a formula."""

from typing import Any

from . import _core, _data, _options
from ._model import Model


def _is_dask(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__")


def fit(formula: str | None, data: _data.Data, **options: Any) -> Model:  # noqa: ANN401
    if _is_dask(data):
        from . import _dask  # type: ignore[attr-defined]

        return _dask.fit(formula, data, **options)
    table = _data.open_table(data, reread=True)
    return Model._fitted(_core.fit(formula, table.handle, _options.least_squares(**options)))
