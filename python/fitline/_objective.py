"""A function of a point: an expression, a Python function, or the cost of a linear model."""

import contextlib
import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data, _errors, _options
from ._result import Array

Point: TypeAlias = str | Mapping[str, float] | ArrayLike
Function: TypeAlias = Callable[..., Any]
Cost: TypeAlias = Literal["mse", "sse", "half-mse", "mae", "log-loss"]

# The keywords that make the objective, rather than search it.
OF_COST = {"cost", "where", "weights", "penalty", "lambda_", "l1_ratio", "holdout", "seed", "threads"}


class Objective:
    """`lock` is held by whoever uses the handle, or a handle that came from it. A cost has a `source`, and
    `remake` reads it again.
    """

    remake: Callable[[], _core.Handle]

    def __init__(self, handle: _core.Handle, source: _data.Source | None = None) -> None:
        self.handle, self.source, self.lock = handle, source, threading.RLock()
        self.output = source.output if source else _options.encoded

    def point(self, point: Point) -> Array:
        return np.frombuffer(_core.objective_read_point(self.handle, _options.spelled(point, ",")))


def _validation_source(
    rows: _data.Data, weights: object, reading: Mapping[str, Any], wording: str | None
) -> _data.Source:
    """An array of weights belongs to the training rows, so beside one the validation rows count alike."""
    reading = reading if _data.paths_of(rows) else {}
    source = _data.Source(rows, reading, wording)
    if weights is not None and not isinstance(weights, str):
        with _data.Source(rows, reading, wording).open() as table:
            source.take_weights(np.ones(table.rows or 1))
    return source


def of_data(
    command: str, formula: _data.Data, data: _data.Data, keywords: dict[str, Any], reading: Mapping[str, Any]
) -> Objective:
    """Leaves in `keywords` what the library takes: the name of the weights, and no rows to validate on."""
    _options.known(command, reading, _data.FILE_OPTIONS)
    formula, source = _data.formula_and_source(formula, data, {**keywords, **reading})
    weights, rows = keywords.get("weights"), keywords.pop("validate", None)
    if weights is not None:
        keywords["weights"] = source.take_weights(weights)
    validation = None if rows is None else _validation_source(rows, weights, reading, source.wording)
    options = _options.checked(command, _options.among(keywords, OF_COST))

    def make() -> _core.Handle:
        with contextlib.ExitStack() as stack:
            tables = [stack.enter_context(each.open()).handle for each in (source, validation) if each]
            return _core.objective_from_data(formula, tables[0], options, *tables[1:])

    objective = Objective(make(), source)
    objective.remake = make
    _errors.warn(_core.objective_warnings(objective.handle))
    return objective


def parameters_of(function: Function) -> list[str]:
    """The names of its variables if it takes them one by one, as f(x, y) does; none if it takes an array."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # some built-in functions have no signature
        return []
    by_position = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    names = [each.name for each in parameters if each.kind in by_position and each.default is each.empty]
    return names if len(names) > 1 else []


def _names(example: Point) -> Sequence[str]:
    parts = _options.spelled(example, ",").split(",")
    return [part.partition("=")[0].strip() if "=" in part else f"x{i}" for i, part in enumerate(parts, 1)]


def _on_arrays(function: Function) -> Function:
    return (lambda point: function(*point)) if parameters_of(function) else function


def of_function(function: Function, gradient: Function | bool, example: Point) -> Objective:
    """`gradient` is a function, True if `function` returns it beside the value, or False if there is none."""
    names = tuple(name.encode() for name in parameters_of(function) or _names(example))
    function = _on_arrays(function)
    gradient = _on_arrays(gradient) if callable(gradient) else gradient

    def evaluate(point: bytearray, room: bytearray | None) -> float:
        slopes = gradient(np.frombuffer(point).copy()) if callable(gradient) and room else None
        value = function(np.frombuffer(point))
        if gradient is True:
            value, slopes = value
        if room:
            given = np.asarray(slopes, float).tobytes()
            if slopes is None or len(given) != len(room):
                raise ValueError(
                    f"the gradient needs {len(np.frombuffer(room))} values, one for each variable"
                )
            room[:] = given
        return value if isinstance(value, float) else float(np.asarray(value).item())

    return Objective(_core.objective_from_function(evaluate, names, not gradient))
