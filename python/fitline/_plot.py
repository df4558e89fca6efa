"""The data alone."""

from collections.abc import Sequence
from typing import Unpack

from . import _core, _data, _figures, _options
from ._model import RowOptions


def plot(
    formula: _data.Data,
    data: _data.Data = None,
    path: _options.Path | None = None,
    *,
    where: str | Sequence[str] | None = None,
    **options: Unpack[RowOptions],
) -> _figures.Figure:
    """The response against the predictors, with no line, saved to `path` if it is given.

    Takes data as fit() does, and the options of Model.plot().
    """
    formula, source = _data.formula_and_source(formula, data, {"where": where, **options})
    rows = _options.checked("plot", {"where": where})
    drawing = _options.among(options, options.keys() - _data.FILE_OPTIONS)
    with source.open() as table:
        return _figures.draw(
            _core.figure_of_data, (formula, table.handle, rows), path, drawing, source.output
        )
