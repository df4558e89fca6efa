"""The three things done with an objective: evaluate points, search a grid, descend."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from . import _core, _errors, _figures, _options
from ._objective import Objective
from ._options import above_zero, whole
from ._result import Array, Result

Axis: TypeAlias = tuple[float, float, float] | str

_DIFFERENCES = ("auto", "forward", "central")  # in the order of fitline_differences


class ValueOptions(TypedDict, total=False):
    h: float | None
    maximize: bool
    seed: int | None
    threads: int | None


class StepOptions(TypedDict, total=False):
    method: str | None
    rate: float | None
    momentum: float | None
    nesterov: bool
    probe: float | None
    starts: int | None
    spread: float | None
    steps: int | None
    tolerance: float | None
    batch: int | None
    in_order: bool
    trace: _options.Path | None
    log_every: int | None
    keep_path: bool


_DESCENT_OPTIONS = StepOptions.__optional_keys__ | ValueOptions.__optional_keys__ | {"gradient", "start"}


def rule(options: Mapping[str, Any]) -> tuple[Any, ...]:
    """The form of fitline_rule that the extension reads."""
    get = options.get
    method, rate = _options.text("method", get("method")), above_zero("rate", get("rate"))
    return method, rate, get("momentum") or 0, get("nesterov"), get("maximize")


def _differences(options: Mapping[str, Any]) -> dict[str, Any]:
    kind = _options.choice("gradient", options.get("gradient") or "auto", _DIFFERENCES)
    return {"differences": kind, "h": above_zero("h", options.get("h"))}


def several(items: Any) -> Sequence[Any]:  # noqa: ANN401
    """One point or axis, or a sequence of them, as a sequence."""
    if isinstance(items, str) or hasattr(items, "items") or np.isscalar(items):
        return [items]
    return [items] if len(items) == 0 or (np.isscalar(items[0]) and not isinstance(items[0], str)) else items


class Search(Result):
    names: list[str]
    _objective: Objective | None = None  # a pickled result has its figures alone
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


class Points(Search):
    """The value and the gradient at each point of at=."""

    __module__ = "fitline"
    points: list[dict[str, Any]]

    def __init__(self, objective: Objective, at: Any, explain: bool, options: Mapping[str, Any]) -> None:  # noqa: ANN401
        values = np.array([objective.point(point) for point in several(at)])
        self._objective = objective
        self._points = {"values": values, "count": len(values), **_differences(options)}
        self._points |= {"maximize": options.get("maximize"), "explain": explain}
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

    def __init__(self, objective: Objective, grid: Any, options: Mapping[str, Any]) -> None:  # noqa: ANN401
        axes = np.array([_core.axis_read(_options.spelled(axis, ":")) for axis in several(grid)])
        threads = _options.thread_count(options.get("threads"))
        self._objective = objective
        self._handle = _core.grid_search(objective.handle, threads, axes, bool(options.get("maximize")))

    def _write(self, format: int) -> bytearray:
        with self._live().lock:
            return _core.grid_write(self._handle, format)

    def plot(
        self, path: _options.Path | None = None, **options: Unpack[_figures.PlotOptions]
    ) -> _figures.Figure:
        """The improving points on their function, saved to `path` if it is given."""
        self._live()
        return self._draw(_core.figure_of_grid, (self._handle,), path, options)


def _descent_options(objective: Objective, options: Mapping[str, Any]) -> dict[str, Any]:
    get = options.get
    if get("starts") is None and get("spread") is not None:
        raise ValueError("spread= goes with starts=")
    checked = {
        "rule": rule(options),
        "start": None if get("start") is None else objective.point(options["start"]),
        "probe": above_zero("probe", get("probe")),
        "batch": whole("batch", get("batch"), 1),
        "in_order": get("in_order"),
        "steps": whole("steps", get("steps"), 0),
        "tolerance": above_zero("tolerance", get("tolerance")),
        "starts": whole("starts", get("starts") or 0, 0),
        "spread": above_zero("spread", get("spread")),
        "seed": _options.random_seed(get("seed")),
        "without_path": not get("keep_path", True),
        "log_every": whole("log_every", get("log_every"), 1),
        "threads": _options.thread_count(get("threads")),
        **_differences(options),
    }
    return checked if get("trace") is None else checked | {"trace": objective.output(options["trace"])}


class Descent(Search):
    """Where the steps ended, and how. `status` is "converged", "stopped", "oscillating" or "diverged"."""

    __module__ = "fitline"
    value: float
    steps: int
    status: str

    def __init__(self, objective: Objective, options: Mapping[str, Any]) -> None:
        self._objective, self._options = objective, options
        with objective.lock:
            self._handle = _core.minimize(objective.handle, _descent_options(objective, options))
        shortfall, self._size, self._steps = _core.descent_result(self._handle)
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
        """Arrays of step, value, point and gradient: the first steps, then ever fewer, and the last."""
        rows = np.frombuffer(self._steps).reshape(-1, 2 + 2 * self._size).copy()
        points, gradients = np.hsplit(rows[:, 2:], 2)
        return {
            "step": rows[:, 0].astype(np.int64),
            "value": rows[:, 1],
            "point": points,
            "gradient": gradients,
        }

    def again(self, **changes: Any) -> "Descent":  # noqa: ANN401
        """Another descent of the same function with these options changed; None takes one away."""
        _options.known("again", changes, _DESCENT_OPTIONS)
        return Descent(self._live(), {**self._options, "trace": None, "log_every": None, **changes})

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
        return {**super().__getstate__(), "_size": self._size, "_steps": self._steps}
