"""A function of a point: an expression, a Python function, or the cost of a linear model."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data, _errors, _options
from ._result import Array

Point: TypeAlias = str | Mapping[str, float] | ArrayLike
Function: TypeAlias = Callable[[Array], Any]
Cost: TypeAlias = Literal["mse", "sse", "half-mse", "mae"]


class Objective:
    """`lock` is held by whoever uses the handle, or a handle that came from it."""

    def __init__(
        self, handle: _core.Handle, output: Callable[[_options.Path], bytes] = _options.encoded
    ) -> None:
        self.handle, self.output, self.lock = handle, output, threading.RLock()

    def point(self, point: Point) -> Array:
        return np.frombuffer(_core.objective_read_point(self.handle, _options.spelled(point, ",")))


def of_data(
    formula: _data.Data, data: _data.Data, keywords: Mapping[str, Any], options: _core.Handle
) -> Objective:
    formula, source = _data.formula_and_source(formula, data, keywords)
    with source.open() as table:
        handle = _core.objective_from_data(formula, table.handle, options)
    _errors.warn(_core.objective_warnings(handle))
    return Objective(handle, source.output)


def _names(example: Point) -> Sequence[str]:
    parts = _options.spelled(example, ",").split(",")
    return [part.partition("=")[0].strip() if "=" in part else f"x{i}" for i, part in enumerate(parts, 1)]


def of_function(function: Function, gradient: Function | bool, example: Point) -> Objective:
    """`gradient` is a function, True if `function` returns it beside the value, or False if there is none."""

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

    names = tuple(name.encode() for name in _names(example))
    return Objective(_core.objective_from_function(evaluate, names, not gradient))
