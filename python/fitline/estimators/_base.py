"""What the estimators share."""

import os
import threading
import warnings
import weakref
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _core
from . import _inputs, _parameters
from ._inputs import Array, Data, Input, doubles

_ROUNDING_GAP = 1e-10
_MOST_STREAMED_FEATURES = 2048
# A wider fit keeps no moments, which would dwarf the model.
_MOST_REMEMBERED_FEATURES = 512
# A lock for each estimator that takes pieces. As an attribute it would stop pickling and copying.
_LOCKS: "weakref.WeakKeyDictionary[MomentModel, threading.Lock]" = weakref.WeakKeyDictionary()


class Solution(NamedTuple):
    """The library's fitline_linear, with its arrays as bytes."""

    coefficients: bytearray
    intercepts: bytearray
    gaps: bytearray
    steps: bytearray
    worst_gap: float
    rank: int
    alphas: bytearray
    errors: bytearray
    best: int
    moments: bytes | None

    def warn_if_short(self, tol: float) -> None:
        if not self.worst_gap <= max(tol, _ROUNDING_GAP):
            message = f"the solver did not converge: its relative duality gap is {self.worst_gap:.3g}"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)


def figures(raw: bytearray, dtype: np.dtype[Any]) -> Array:
    return np.frombuffer(raw).astype(dtype, copy=False)


class LinearModel(RegressorMixin, BaseEstimator):
    _rules: ClassVar[Mapping[str, _parameters.Rule]] = _parameters.RULES
    _has_many_targets: ClassVar[bool] = False

    fit_intercept: bool
    coef_: Array
    intercept_: Any

    def predict(self, X: Input) -> Array:
        """The fitted value for each row of X, and for each target if there are several."""
        if "coef_" not in vars(self):
            check_is_fitted(self, "coef_")
        x = _inputs.features(self, X)
        coefficients = np.asarray(self.coef_)
        dtype = np.float32 if x.dtype == coefficients.dtype == np.float32 else np.float64
        out = np.empty((x.shape[0], *coefficients.shape[:-1]), dtype)
        intercepts = np.empty(coefficients.shape[:-1] or 1)
        intercepts[:] = self.intercept_
        terms = doubles(coefficients), intercepts
        if issparse(x):
            for block in _inputs.blocks(x):
                _core.linear_predict(x[block].toarray(), *terms, out[block], self._threads())
        else:
            _core.linear_predict(x, *terms, out, self._threads())
        return out

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._has_many_targets
        return tags

    def _threads(self) -> int:
        jobs = vars(self).get("n_jobs") or 0
        return max(len(os.sched_getaffinity(0)) + 1 + jobs, 1) if jobs < 0 else jobs

    def _streams(self, sparse: Input) -> bool:
        """Whether to fit it a block at a time."""
        return False

    def _read(self, X: Input, y: Input, sample_weight: Input, reset: bool = True) -> Data:
        _parameters.check(type(self).__name__, vars(self), self._rules)
        x, y = _inputs.examples(self, X, y, many=self._has_many_targets, reset=reset)
        if issparse(x) and not self._streams(x):
            x = _inputs.dense(x)
        return Data(x, y, _inputs.weights(sample_weight, len(y)), not self.fit_intercept, self._threads())

    def _adopt(self, solution: Solution, data: Data, dtype: np.dtype[Any]) -> None:
        """A lone target has a vector of coefficients, even if it came as a column."""
        coefficients, intercepts = figures(solution.coefficients, dtype), figures(solution.intercepts, dtype)
        self.coef_ = coefficients if len(intercepts) == 1 else coefficients.reshape(len(intercepts), -1)
        self.intercept_ = 0.0 if data.no_intercept else intercepts if data.y.ndim == 2 else intercepts[0]


def _fit_blocks(data: Data, options: dict[str, object]) -> Solution:
    x: Input = data.x
    weights = np.ones(len(data.y)) if data.weights is None else data.weights
    blocks = _inputs.blocks(x)
    for block in [block for block in blocks if weights[block].any()] or blocks:
        own = None if data.weights is None else weights[block]
        piece = data._replace(x=x[block].toarray(), y=data.y[block], weights=own)
        solution = Solution(*_core.linear_fit(piece, **options | {"keeps_moments": True, "is_partial": True}))
        options["moments"] = solution.moments
    return solution


class MomentModel(LinearModel):
    """One that depends on its rows only through their moments, and so can take them in pieces."""

    _has_many_targets = True
    _moments: bytes | None

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Fits these rows, and forgets any earlier ones. X is never changed."""
        data = self._read(X, y, sample_weight)
        self._solve(data, keeps_moments=data.x.shape[1] <= _MOST_REMEMBERED_FEATURES)
        return self

    def partial_fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Adds these rows to the earlier ones. The result is that of one fit to them all."""
        with _LOCKS.setdefault(self, threading.Lock()):
            self._add(X, y, sample_weight)
        return self

    def _add(self, X: Input, y: Input, sample_weight: Input) -> None:
        is_first = not hasattr(self, "_moments")
        if not is_first and self._moments is None:
            raise ValueError("this fit was too wide to keep its moments; give every piece to partial_fit")
        data = self._read(X, y, sample_weight, reset=is_first)
        self._solve(data, keeps_moments=True, is_partial=True, moments=None if is_first else self._moments)

    def _solve(self, data: Data, **options: object) -> None:
        raise NotImplementedError

    def _streams(self, sparse: Input) -> bool:
        return sparse.shape[1] <= _MOST_STREAMED_FEATURES and len(_inputs.blocks(sparse)) > 1

    def _solve_with(self, data: Data, **options: object) -> Solution:
        solution = (
            _fit_blocks(data, options) if issparse(data.x) else Solution(*_core.linear_fit(data, **options))
        )
        self._adopt(solution, data, data.x.dtype)
        self._moments = solution.moments
        return solution
