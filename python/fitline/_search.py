"""The three things done with an objective: evaluate points, search a grid, descend."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, TypeAlias, Unpack

import numpy as np

from . import _core, _data, _errors, _figures, _options
from ._model import Model, Score
from ._objective import OF_COST, Objective
from ._result import Array, Result

Axis: TypeAlias = tuple[float, float, float] | str


def several(items: Any) -> Sequence[Any]:  # noqa: ANN401
    """One point or axis, or a sequence of them, as a sequence."""
    if isinstance(items, str) or hasattr(items, "items") or np.isscalar(items):
        return [items]
    return [items] if len(items) == 0 or (np.isscalar(items[0]) and not isinstance(items[0], str)) else items


class Request:
    """The keywords of a call, with points and axes as text, and the library's options from them."""

    def __init__(self, command: str, keywords: dict[str, Any]) -> None:
        if "start" in keywords:
            keywords["start"] = _options.spelled(keywords["start"], ",")
        for name, mark in (("at", ","), ("grid", ":")):
            if name in keywords:
                keywords[name] = [_options.spelled(item, mark) for item in several(keywords[name])]
        self.command, self.keywords, self.handle = command, keywords, _options.checked(command, keywords)


class Search(Result):
    names: list[str]
    _objective: Objective | None = None  # a pickled result has its statistics alone
    _handle: _core.Handle

    def _live(self) -> Objective:
        if self._objective is None:
            raise ValueError("a result that was pickled or copied has lost its function; make it again")
        return self._objective

    def _draw(
        self,
        build: Callable[..., _core.Handle],
        subject: tuple[object, ...],
        path: _options.Path | None,
        options: Mapping[str, Any],
    ) -> _figures.Figure:
        with self._live().lock:
            return _figures.draw(build, subject, path, options, self._live().output)


class Graph(Search):
    """A function with no search on it, as search=False gives."""

    __module__ = "fitline"

    def __init__(self, objective: Objective, request: Request) -> None:
        self._objective, self._maximize = objective, request.keywords.get("maximize", False)
        self._written = "A function with no search on it; plot() draws it.\n", "{}"

    def plot(
        self, path: _options.Path | None = None, **options: Unpack[_figures.PlotOptions]
    ) -> _figures.Figure:
        """The function, saved to `path` if it is given."""
        return self._draw(_core.figure_of_objective, (self._live().handle, self._maximize), path, options)


class Points(Search):
    """The value and the gradient at each point of at=."""

    __module__ = "fitline"
    points: list[dict[str, Any]]

    def __init__(self, objective: Objective, request: Request) -> None:
        self._objective = objective
        self._points = request.handle, np.array([objective.point(point) for point in request.keywords["at"]])
        text, fields = (
            _core.objective_write(objective.handle, self._points, format)
            for format in (_options.TEXT, _options.JSON)
        )
        self._written = text.decode(), fields.decode()

    @property
    def values(self) -> Array:
        return np.array([point["value"] for point in self.points], float)

    @property
    def gradients(self) -> Array:
        return np.array([point["gradient"] for point in self.points], float)

    def plot(
        self, path: _options.Path | None = None, **options: Unpack[_figures.PlotOptions]
    ) -> _figures.Figure:
        """The points on their function, saved to `path` if it is given."""
        return self._draw(_core.figure_of_points, (self._live().handle, self._points), path, options)


class Grid(Search):
    """The best point of grid=, and each that was better than all before it."""

    __module__ = "fitline"
    best: dict[str, Any]

    def __init__(self, objective: Objective, request: Request) -> None:
        axes = np.array([_core.axis_read(axis) for axis in request.keywords["grid"]])
        self._objective, self._handle = objective, _core.grid_search(objective.handle, request.handle, axes)

    def _write(self, format: int) -> bytearray:
        with self._live().lock:
            return _core.grid_write(self._handle, format)

    def plot(
        self, path: _options.Path | None = None, **options: Unpack[_figures.PlotOptions]
    ) -> _figures.Figure:
        """The points on their function, saved to `path` if it is given."""
        self._live()
        return self._draw(_core.figure_of_grid, (self._handle,), path, options)


@cache
def _changeable(command: str) -> set[str]:
    """The options of a descent that leave its objective as it is."""
    fixed = OF_COST - {"seed", "threads"} | {"validate", "at", "grid", "explain", "search"}
    return _options.table(command).keys() - fixed - set(_data.FILE_OPTIONS)


class Descent(Search):
    """Where the steps ended, and how. `status` is "converged", "stopped", "oscillating" or "diverged"."""

    __module__ = "fitline"
    value: float
    steps: int
    status: str
    _validations: bytearray | None = None

    def __init__(self, objective: Objective, request: Request, keep_path: bool) -> None:
        self._objective, self._request, self._keeps_path = objective, request, keep_path
        if "trace" in request.keywords:
            objective.output(request.keywords["trace"])
        with objective.lock:
            start = objective.point(request.keywords["start"]) if "start" in request.keywords else None
            self._handle = _core.minimize(objective.handle, request.handle, start, keep_path)
        shortfall, self._size, self._steps, self._validations = _core.descent_result(self._handle)
        if shortfall:
            _errors.warn([shortfall])

    def _write(self, format: int) -> bytearray:
        with self._live().lock:
            return _core.descent_write(self._handle, format)

    @property
    def point(self) -> Array:
        """After the last update."""
        return np.frombuffer(self._steps)[-2 * self._size : -self._size].copy()

    @property
    def gradient(self) -> Array:
        return np.frombuffer(self._steps)[-self._size :].copy()

    @property
    def path(self) -> dict[str, Any]:
        """Arrays of step, value, point, gradient and any validation cost: the first steps, then ever fewer,
        and the last.
        """
        rows = np.frombuffer(self._steps).reshape(-1, 2 + 2 * self._size).copy()
        points, gradients = np.hsplit(rows[:, 2:], 2)
        validations = np.frombuffer(self._validations or b"").copy()
        return {
            "step": rows[:, 0].astype(np.int64),
            "value": rows[:, 1],
            "point": points,
            "gradient": gradients,
            **({} if np.isnan(validations).all() else {"validation": validations}),
        }

    @cached_property
    def model(self) -> Model:
        """The model with the coefficients at which descend() ended. It predicts as a fitted one does."""
        objective = self._live()
        with objective.lock:
            handle = _core.descent_model(self._handle)
        quiet: dict[str, Any] = {**self._request.keywords, "trace": None, "log_every": None}
        command = self._request.command

        def solve() -> _core.Handle:
            start = objective.point(quiet["start"]) if "start" in quiet else None
            options = _options.checked(command, quiet)
            return _core.descent_model(_core.minimize(objective.remake(), options, start, False))

        model = Model(handle)
        model._source, model._solve = objective.source, solve
        model._wording = objective.source.wording if objective.source else None
        return model

    def predict(self, *arguments: Any, **options: Any) -> Array:  # noqa: ANN401
        """As Model.predict(), at the last point."""
        return self.model.predict(*arguments, **options)

    def score(self, *arguments: Any, **options: Any) -> Score:  # noqa: ANN401
        """As Model.score(), at the last point."""
        return self.model.score(*arguments, **options)

    def residuals(self, *arguments: Any, **options: Any) -> Array:  # noqa: ANN401
        """As Model.residuals(), at the last point."""
        return self.model.residuals(*arguments, **options)

    def save(self, path: _options.Path) -> None:
        """Saves the model at the last point, for load() and `fitline predict`."""
        self.model.save(path)

    def again(self, **changes: Any) -> "Descent":  # noqa: ANN401
        """Another descent of the same function with these options changed; None takes one away."""
        objective, keep_path = self._live(), changes.pop("keep_path", self._keeps_path)
        command, earlier = self._request.command, self._request.keywords
        _options.known("again", changes, _changeable(command))
        keywords = _options.given(command, {**earlier, "trace": None, "log_every": None, **changes})
        return Descent(objective, Request(command, keywords), keep_path)

    def plot(
        self,
        path: _options.Path | None = None,
        *,
        compare: Sequence["Descent"] = (),
        **options: Unpack[_figures.PlotOptions],
    ) -> _figures.Figure:
        """The steps, saved to `path` if it is given. `compare` adds descents that came from again()."""
        if not all(
            isinstance(other, Descent) and other._live() is self._live() for other in (self, *compare)
        ):
            raise ValueError("compare= takes descents that again() made from this one")
        handles = tuple(descent._handle for descent in (self, *compare))
        return self._draw(_core.figure_of_descents, (handles,), path, options)

    def __getstate__(self) -> dict[str, Any]:
        return {
            **super().__getstate__(),
            "_size": self._size,
            "_steps": self._steps,
            "_validations": self._validations,
        }
