"""What the estimators share."""

import os
import threading
import warnings
import weakref
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import check_is_fitted

from .. import _core
from . import _inputs, _parameters
from ._inputs import Array, Data, Input, Matrix, doubles

_ROUNDING_GAP = 1e-10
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
    residuals: bytearray
    scale: float

    def warn_if_short(self, tol: float, words: str = "the solver did not converge") -> None:
        if not self.worst_gap <= max(tol, _ROUNDING_GAP):
            gap = f": its relative duality gap is {self.worst_gap:.3g}" if np.isfinite(self.worst_gap) else ""
            warnings.warn(words + gap, ConvergenceWarning, stacklevel=4)

    def step_counts(self) -> Array:
        return np.frombuffer(self.steps, np.int64)


def unpacked(raw: bytearray, dtype: np.dtype[Any]) -> Array:
    return np.frombuffer(raw).astype(dtype, copy=False)


def linear_predictor(x: Matrix, coefficients: Array, intercept: Input, threads: int) -> Array:
    """A value for each row of x, and for each row of the coefficients if they are a matrix."""
    dtype = np.float32 if x.dtype == coefficients.dtype == np.float32 else np.float64
    out = np.empty((x.shape[0], *coefficients.shape[:-1]), dtype)
    intercepts = np.empty(coefficients.shape[:-1] or 1)
    intercepts[:] = intercept
    _core.linear_predict(x, doubles(coefficients), intercepts, out, threads)
    return out


class LinearEstimator(BaseEstimator):
    _rules: ClassVar[Mapping[str, _parameters.Rule]] = _parameters.RULES

    fit_intercept: bool
    coef_: Any
    intercept_: Any

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_parameters(self) -> None:
        _parameters.check(
            type(self).__name__, vars(self), self._rules, type(self).__init__.__kwdefaults__ or {}
        )

    def _threads(self) -> int:
        jobs = vars(self).get("n_jobs") or 0
        return max(len(os.sched_getaffinity(0)) + 1 + jobs, 1) if jobs < 0 else jobs

    def _linear_predictor(self, X: Input) -> Array:
        if "coef_" not in vars(self):
            check_is_fitted(self, "coef_")
        x = _inputs.features(self, X)
        return linear_predictor(x, _inputs.dense(self.coef_), self.intercept_, self._threads())

    def _start(self, solutions: int, features: int) -> dict[str, Array]:
        """The extension's options for a warm start, if one is wanted."""
        if not vars(self).get("warm_start") or not hasattr(self, "coef_"):
            return {}
        start = doubles(_inputs.dense(self.coef_))
        if start.size != solutions * features:
            raise ValueError(f"warm_start needs the features and targets of a coef_ of shape {start.shape}")
        return {"start": start, "start_intercepts": np.zeros(solutions) + getattr(self, "intercept_", 0)}

    def _route(self, method: str, sample_weight: Input, params: dict[str, Input]) -> Input:
        """The parameters for each splitter and scorer; None without metadata routing."""
        if get_config()["enable_metadata_routing"]:
            weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
            return process_routing(self, method, **weighted, **params)
        if params:
            raise ValueError(
                f"{method} takes {sorted(params)}, which is only supported if enable_metadata_routing=True"
            )
        return None


class LinearModel(RegressorMixin, LinearEstimator):
    _has_many_targets: ClassVar[bool] = False

    def predict(self, X: Input) -> Array:
        """The fitted value for each row of X, and for each target if there are several."""
        return self._linear_predictor(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._has_many_targets
        return tags

    def _read(self, X: Input, y: Input, sample_weight: Input, reset: bool = True) -> Data:
        self._check_parameters()
        x, y = _inputs.examples(self, X, y, many=self._has_many_targets, reset=reset)
        return Data(x, y, _inputs.weights(sample_weight, len(y)), not self.fit_intercept, self._threads())

    def _adopt(self, solution: Solution, data: Data, dtype: np.dtype[Any]) -> None:
        self._set_coefficients(
            unpacked(solution.coefficients, dtype), unpacked(solution.intercepts, dtype), data
        )

    def _set_coefficients(self, coefficients: Array, intercepts: Array, data: Data) -> None:
        """A lone target has a vector of coefficients, even if it came as a column."""
        self.coef_ = coefficients.reshape(-1 if len(intercepts) == 1 else (len(intercepts), -1))
        self.intercept_ = 0.0 if data.no_intercept else intercepts if data.y.ndim == 2 else intercepts[0]


class MomentModel(LinearModel):
    """One that depends on its rows only through their moments, and so can take them in pieces."""

    _has_many_targets = True
    _moments: bytes | None
    # The moments are of the training data and far larger than the model, so those of a plain fit stay behind.
    _pickles_moments = True
    # A wider fit keeps no moments, which would dwarf the model.
    _most_remembered_features = 512

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Fits these rows, and forgets any earlier ones. X is never changed."""
        data = self._read(X, y, sample_weight)
        self._solve(data, keeps_moments=data.x.shape[1] <= self._most_remembered_features)
        self._pickles_moments = False
        return self

    def partial_fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Adds these rows to the earlier ones. The result is that of one fit to them all."""
        with _LOCKS.setdefault(self, threading.Lock()):
            self._add(X, y, sample_weight)
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state if self._pickles_moments else state | {"_moments": None}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy stays in this process, and so keeps the moments."""
        copy = memo[id(self)] = object.__new__(type(self))
        copy.__setstate__(deepcopy(super().__getstate__(), memo))
        return copy

    def _add(self, X: Input, y: Input, sample_weight: Input) -> None:
        is_first = not hasattr(self, "_moments")
        if not is_first and self._moments is None:
            raise ValueError(
                "this model has no sums of its earlier rows, as its fit was too wide to keep them or it was "
                "pickled after fit; give every piece, the first too, to partial_fit"
            )
        data = self._read(X, y, sample_weight, reset=is_first)
        self._solve(data, keeps_moments=True, is_partial=True, moments=None if is_first else self._moments)
        self._pickles_moments = True

    def _solve(self, data: Data, **options: object) -> None:
        raise NotImplementedError

    def _solve_with(self, data: Data, **options: object) -> Solution:
        solution = Solution(*_core.linear_fit(data, **options))
        self._adopt(solution, data, data.x.dtype)
        self._moments = solution.moments
        return solution
