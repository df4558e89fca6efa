"""The calls that make an objective and search it."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data, _objective, _options, _returns
from ._fit import Penalty
from ._objective import Cost, Function, Point
from ._search import Axis, Descent, Graph, Grid, Points, Request, several

Differences: TypeAlias = Literal["auto", "forward", "central"]
Schedule: TypeAlias = Literal["step", "exponential", "cosine"]
Method: TypeAlias = Literal[
    "gd", "sgd", "adagrad", "rmsprop", "adam", "lbfgs", "coordinate", "neighbours", "axes"
]


@_returns.of_cost
@_options.documented("cost")
def cost(
    formula: _data.Data,
    data: _data.Data = None,
    *,
    at: Point | Sequence[Point] | None = None,
    grid: Axis | Sequence[Axis] | None = None,
    explain: bool = False,
    search: bool = True,
    cost: Cost | None = None,
    where: str | Sequence[str] | None = None,
    weights: str | ArrayLike | None = None,
    penalty: Penalty | None = None,
    lambda_: float | None = None,
    l1_ratio: float | None = None,
    gradient: Differences | None = None,
    h: float | None = None,
    maximize: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    **reading: Unpack[_data.FileOptions],
) -> Points | Grid | Graph:
    """The cost of given coefficients, and its gradient. Takes data as fit() does.

    `at` is a point or several: values in the order of the terms, or a mapping by name; it gives Points.
    `grid` is (low, high, step) for each term; it gives a Grid.
    """
    keywords = _options.given("cost", locals())
    if at is None and grid is None and search:
        raise TypeError("cost() needs coefficients: at=[2, 3] (intercept first), or a grid= for each")
    objective = _objective.of_data("cost", formula, data, keywords, reading)
    request = Request("cost", keywords)
    if not search:
        return Graph(objective, request)
    return Grid(objective, request) if at is None else Points(objective, request)


@_options.documented("descend")
def descend(
    formula: _data.Data,
    data: _data.Data = None,
    *,
    cost: Cost | None = None,
    where: str | Sequence[str] | None = None,
    weights: str | ArrayLike | None = None,
    penalty: Penalty | None = None,
    lambda_: float | None = None,
    l1_ratio: float | None = None,
    standardize: bool = False,
    validate: _data.Data = None,
    holdout: float | None = None,
    method: Method | None = None,
    rate: float | None = None,
    schedule: Schedule | None = None,
    gamma: float | None = None,
    period: int | None = None,
    min_rate: float | None = None,
    momentum: float | None = None,
    nesterov: bool = False,
    probe: float | None = None,
    batch: int | None = None,
    in_order: bool = False,
    start: Point | None = None,
    starts: int | None = None,
    spread: float | None = None,
    steps: int | None = None,
    tolerance: float | None = None,
    trace: _options.Path | None = None,
    log_every: int | None = None,
    keep_path: bool = True,
    gradient: Differences | None = None,
    h: float | None = None,
    maximize: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    **reading: Unpack[_data.FileOptions],
) -> Descent:
    """Fits by steps. Takes data as fit() does. With no rate, it finds its own way to the minimum.

    keep_path=False keeps only the first and the last step, which is faster. `validate` is data as well.
    """
    keywords = _options.given("descend", locals())
    objective = _objective.of_data("descend", formula, data, keywords, reading)
    return Descent(objective, Request("descend", keywords), keep_path)


def _example_point(at: object, grid: object, start: Point | None) -> Any:  # noqa: ANN401
    """From which a function's variables are counted, and named."""
    if at is not None:
        return several(at)[0]
    if grid is not None:
        return np.zeros(len(several(grid)))
    if start is None:
        raise TypeError("a function needs start=, which tells how many variables it has")
    return start


@_returns.of_minimize
@_options.documented("minimize")
def minimize(
    function: str | Function,
    start: Point | None = None,
    *,
    at: Point | Sequence[Point] | None = None,
    grid: Axis | Sequence[Axis] | None = None,
    explain: bool = False,
    search: bool = True,
    method: Method | None = None,
    rate: float | None = None,
    schedule: Schedule | None = None,
    gamma: float | None = None,
    period: int | None = None,
    min_rate: float | None = None,
    momentum: float | None = None,
    nesterov: bool = False,
    probe: float | None = None,
    starts: int | None = None,
    spread: float | None = None,
    steps: int | None = None,
    tolerance: float | None = None,
    trace: _options.Path | None = None,
    log_every: int | None = None,
    keep_path: bool = True,
    gradient: Differences | Function | bool | None = None,
    h: float | None = None,
    maximize: bool = False,
    seed: int | None = None,
    threads: int | None = None,
) -> Descent | Points | Grid | Graph:
    """The steps of descend(), or the points or grid of cost(), on an expression or a Python function.

    A function takes its variables one by one, as f(x, y) does, or as one NumPy array. It returns a number, or
    NaN outside its domain. `gradient` is then a function too, or True if `function` returns (value,
    gradient); without it, differences take its place.
    """
    keywords = _options.given("minimize", locals())
    slopes = False if isinstance(gradient, str) else keywords.pop("gradient", False)
    request = Request("minimize", keywords)
    if callable(function):
        example = _objective.parameters_of(function) or _example_point(at, grid, start)
        objective = _objective.of_function(function, slopes, example)
    elif slopes:
        raise ValueError('an expression has its own gradient; gradient= takes "forward" or "central"')
    else:
        objective = _objective.Objective(_core.objective_from_expression(function))
    if not search:
        return Graph(objective, request)
    if at is not None:
        return Points(objective, request)
    return Descent(objective, request, keep_path) if grid is None else Grid(objective, request)
