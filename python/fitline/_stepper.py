"""Steps that the caller drives."""

import threading
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data, _options
from ._objective import Cost
from ._result import Array


class Stepper:
    """An update rule of torch.optim, and the point that it moves: gd, sgd, adagrad, rmsprop or adam."""

    __module__ = "fitline"

    def __init__(
        self,
        start: ArrayLike,
        *,
        rate: float,
        method: Literal["gd", "sgd", "adagrad", "rmsprop", "adam"] = "gd",
        momentum: float = 0,
        nesterov: bool = False,
        maximize: bool = False,
    ) -> None:
        options = _options.checked("descend", _options.given("descend", {**locals(), "start": None}))
        self._point = np.array(start, float).ravel()
        self._handle = _core.stepper_create(self._point.size, options)
        self._lock = threading.Lock()

    @property
    def point(self) -> Array:
        with self._lock:
            return self._point.copy()

    def set_rate(self, rate: float) -> None:
        """For schedules: later steps use this rate."""
        with self._lock:
            _core.stepper_set_rate(self._handle, rate)

    def step(self, gradient: ArrayLike) -> None:
        """Moves the point by one update. A gradient that is not finite is refused, and changes nothing."""
        slopes = np.array(gradient, float).ravel()
        if slopes.size != self._point.size:
            raise ValueError(f"the gradient has {slopes.size} values, but the point has {self._point.size}")
        with self._lock:
            _core.stepper_step(self._handle, self._point, slopes)

    def epoch(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        batch: int = 1,
        in_order: bool = False,
        cost: Cost = "mse",
        seed: int | None = None,
        threads: int | None = None,
    ) -> float:
        """One pass of mini-batches of a linear model, whose intercept comes first in the point.

        Returns the cost of the rows, each at the point that its batch met.
        """
        options = _options.checked("descend", _options.given("descend", locals()))
        if np.ma.is_masked(x) or np.ma.is_masked(y):
            raise ValueError("an epoch takes no missing values")
        _data.check_indexes([("x", x), ("y", y)])
        matrix, responses = _data.as_matrix(x), np.ravel(y)
        if matrix.shape != (len(responses), self._point.size - 1):
            raise ValueError(f"x needs the shape {len(responses), self._point.size - 1}, not {matrix.shape}")
        dtype = np.float32 if matrix.dtype == responses.dtype == np.float32 else np.float64
        rows = (
            np.require(matrix, dtype, ["A"] if matrix.flags.forc else ["A", "C"]),
            np.require(responses, dtype, ["A", "C"]),
        )
        with self._lock:
            return _core.stepper_epoch(self._handle, self._point, *rows, options)
