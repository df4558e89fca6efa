"""The calls that make an objective and search it."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, overload

import numpy as np

from . import _core, _data, _objective, _options
from ._objective import Function, Point
from ._search import Axis, Descent, Grid, Points, StepOptions, ValueOptions, several


class CostOptions(ValueOptions, _data.FileOptions, total=False):
    cost: str
    where: str | None
    gradient: str | None


class DescendOptions(CostOptions, StepOptions, total=False):
    start: Point | None


class MinimizeOptions(ValueOptions, StepOptions, total=False):
    gradient: str | Function | bool | None


def _check_mode(at: object, grid: object, explain: bool, options: Mapping[str, Any]) -> None:
    if at is not None and grid is not None:
        raise ValueError("give at= or grid=, not both")
    if at is not None or grid is not None:
        message = f"{'grid' if at is None else 'at'}= takes no steps, and so no {{}}"
        _options.refuse(message, **_options.among(options, {*StepOptions.__optional_keys__, "start"}))
    if explain and at is None:
        raise ValueError("explain= needs a point: add at=")


@overload
def cost(
    formula: _data.Data,
    data: _data.Data = None,
    *,
    at: Point | Sequence[Point],
    explain: bool = False,
    **options: Unpack[CostOptions],
) -> Points: ...
@overload
def cost(
    formula: _data.Data,
    data: _data.Data = None,
    *,
    grid: Axis | Sequence[Axis],
    **options: Unpack[CostOptions],
) -> Grid: ...
def cost(
    formula: _data.Data,
    data: _data.Data = None,
    *,
    at: Point | Sequence[Point] | None = None,
    grid: Axis | Sequence[Axis] | None = None,
    explain: bool = False,
    **options: Unpack[CostOptions],
) -> Points | Grid:
    """The cost of given coefficients, and its gradient. Takes data as fit() does.

    `at` is a point or several: values in the order of the terms, or a mapping by name. `grid` is
    (low, high, step) for each term. The options are cost, where, gradient, h, maximize, threads and those
    for files.
    """
    _options.known("cost", options, CostOptions.__optional_keys__)
    _check_mode(at, grid, explain, options)
    if at is None and grid is None:
        raise TypeError("cost() needs coefficients: at=[2, 3] (intercept first), or a grid= for each")
    objective = _objective.of_data(formula, data, options)
    return Grid(objective, grid, options) if at is None else Points(objective, at, explain, options)


def descend(formula: _data.Data, data: _data.Data = None, **options: Unpack[DescendOptions]) -> Descent:
    """Fits by steps. Takes data as fit() does. With no rate, it reaches the minimum unaided.

    The options are those of `fitline descend`:

    the cost   cost, where, maximize, gradient, h
    the rule   method, rate, momentum, nesterov, probe, batch, in_order, seed
    the ends   start, starts, spread, steps, tolerance
    records    trace, log_every, keep_path
    others     threads, and those for files
    """
    _options.known("descend", options, DescendOptions.__optional_keys__)
    return Descent(_objective.of_data(formula, data, options), options)


def _example_point(at: object, grid: object, start: Point | None) -> Any:  # noqa: ANN401
    """From which a function's variables are counted, and named."""
    if at is not None:
        return several(at)[0]
    if grid is not None:
        return np.zeros(len(several(grid)))
    if start is None:
        raise TypeError("a function needs start=, which tells how many variables it has")
    return start


@overload
def minimize(
    function: str | Function,
    *,
    at: Point | Sequence[Point],
    explain: bool = False,
    **options: Unpack[MinimizeOptions],
) -> Points: ...
@overload
def minimize(
    function: str | Function, *, grid: Axis | Sequence[Axis], **options: Unpack[MinimizeOptions]
) -> Grid: ...
@overload
def minimize(
    function: str | Function, start: Point | None = None, **options: Unpack[MinimizeOptions]
) -> Descent: ...
def minimize(
    function: str | Function,
    start: Point | None = None,
    *,
    at: Point | Sequence[Point] | None = None,
    grid: Axis | Sequence[Axis] | None = None,
    explain: bool = False,
    **options: Any,
) -> Descent | Points | Grid:
    """The steps of descend(), or the points or grid of cost(), on an expression or a Python function.

    A function takes a NumPy array and returns a number, or NaN outside its domain. `gradient` is then a
    function too, or True if `function` returns (value, gradient); without it, differences take its place.
    """
    _options.known("minimize", options, MinimizeOptions.__optional_keys__)
    options["start"] = start
    _check_mode(at, grid, explain, options)
    gradient = False if isinstance(options.get("gradient"), str) else options.pop("gradient", None) or False
    if callable(function):
        objective = _objective.of_function(function, gradient, _example_point(at, grid, start))
    elif gradient:
        raise ValueError('an expression has its own gradient; gradient= takes "forward" or "central"')
    else:
        objective = _objective.Objective(_core.objective_from_expression(function))
    if at is not None:
        return Points(objective, at, explain, options)
    return Descent(objective, options) if grid is None else Grid(objective, grid, options)
