"""Models side by side."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, Unpack

from . import _core, _figures, _options
from ._model import Predictor, TableFormat
from ._result import Summary, for_notebook


class Table(Summary):
    """What table() returns: its text, which a notebook shows as a table unless it has another format."""

    __module__ = "fitline"
    _handles: tuple[_core.Handle, ...]
    _keywords: dict[str, Any]

    @classmethod
    def _of(cls, handles: tuple[_core.Handle, ...], keywords: dict[str, Any]) -> Self:
        made = cls(_core.models_write(handles, _options.checked("table", keywords)).decode())
        made._handles, made._keywords = handles, keywords
        return made

    def __reduce__(self) -> tuple[type[Summary], tuple[str]]:
        return Summary, (str(self),)

    def plot(
        self, path: _options.Path | None = None, **options: Unpack[_figures.PlotOptions]
    ) -> _figures.Figure:
        """The coefficient plot of the same terms, saved to `path` if it is given."""
        subject = self._handles, _options.checked("table", self._keywords)
        return _figures.draw(_core.figure_of_models, subject, path, options)

    def _repr_html_(self) -> str | None:
        if self._keywords.get("format", "text").lower() not in ("text", "html"):
            return None
        return for_notebook(Table._of(self._handles, self._keywords | {"format": "html"}))


@_options.documented("table")
def table(
    *models: Predictor | Sequence[Predictor] | Mapping[str, Predictor],
    format: TableFormat | None = None,
    digits: int | None = None,
    stars: bool = False,
    star_levels: float | Sequence[float] | None = None,
    effects: bool = False,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    rename: str | Sequence[str] | Mapping[str, str] | None = None,
    name: str | Sequence[str] | None = None,
    threads: int | None = None,
) -> Table:
    """A regression table: table(m1, m2), table([m1, m2]), or table({"Short": m1, "Long": m2})."""
    if isinstance(rename, Mapping):
        rename = [f"{old}={new}" for old, new in rename.items()] or None
    keywords = _options.given("table", locals())
    listed: Any = models[0] if len(models) == 1 and not isinstance(models[0], Predictor) else models
    if isinstance(listed, Mapping):
        keywords.setdefault("name", list(map(str, listed)))
        listed = listed.values()
    listed = list(listed)
    for model in listed:
        if not isinstance(model, Predictor):
            raise TypeError(f"table() takes fitted models, not {type(model).__name__}")
    return Table._of(tuple(model._handle for model in listed), keywords)
