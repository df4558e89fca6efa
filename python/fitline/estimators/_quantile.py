"""Quantile regression."""

from typing import Any, Self

import numpy as np

from .. import _core
from ._base import LinearModel, Solution
from ._inputs import Input
from ._parameters import RULES, one_of


class QuantileRegressor(LinearModel):
    """Minimises the mean pinball loss plus alpha |coef|_1, as sklearn.linear_model.QuantileRegressor.

    It ends on an exact vertex of the linear programme, as each of the HiGHS solvers does.
    """

    _rules = RULES | {"solver": one_of("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex")}

    def __init__(
        self,
        *,
        quantile: float = 0.5,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "highs",
        solver_options: dict[str, Any] | None = None,
    ) -> None:
        self.quantile = quantile
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.solver_options = solver_options

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Fits these rows. X is never changed."""
        data = self._read(X, y, sample_weight)
        solution = Solution(*_core.linear_quantile(data, self.quantile, self.alpha))
        solution.warn_if_short(0)
        self._adopt(solution, data, np.dtype(np.float64))
        self.n_iter_ = int(solution.step_counts()[0])
        return self
