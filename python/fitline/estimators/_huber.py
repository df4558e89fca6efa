"""Huber's regression, with its scale fitted too."""

from typing import Self

import numpy as np

from .. import _core
from ._base import LinearModel, Solution, linear_predictor
from ._inputs import Input, doubles
from ._parameters import RULES, WHOLE


class HuberRegressor(LinearModel):
    """Minimises the sum of scale (1 + H(residual / scale)), plus alpha |coef|^2, over the scale too.

    H(z) is z^2 within `epsilon` of 0, and linear beyond, as in sklearn.linear_model.HuberRegressor.
    """

    _rules = RULES | {"max_iter": WHOLE}

    def __init__(
        self,
        *,
        epsilon: float = 1.35,
        max_iter: int = 100,
        alpha: float = 0.0001,
        warm_start: bool = False,
        fit_intercept: bool = True,
        tol: float = 1e-05,
    ) -> None:
        self.epsilon = epsilon
        self.max_iter = max_iter
        self.alpha = alpha
        self.warm_start = warm_start
        self.fit_intercept = fit_intercept
        self.tol = tol

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Fits these rows. X is never changed."""
        data = self._read(X, y, sample_weight)
        start = self._start(1, data.x.shape[1])
        solution = Solution(
            *_core.linear_huber(
                data,
                alphas=doubles(self.alpha),
                epsilon=self.epsilon,
                most_steps=max(self.max_iter, 1),
                tolerance=self.tol,
                start_scale=getattr(self, "scale_", 0) if start else 0,
                **start,
            )
        )
        solution.warn_if_short(0)
        self._adopt(solution, data, np.dtype(np.float64))
        self.scale_ = np.float64(solution.scale)
        self.n_iter_ = int(solution.step_counts()[0])
        residuals = data.y - linear_predictor(data.x, self.coef_, self.intercept_, data.threads)
        self.outliers_ = np.abs(residuals) > self.epsilon * self.scale_
        return self
