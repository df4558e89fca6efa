"""Poisson and gamma regression, with a log link and a ridge."""

from typing import ClassVar, Self

import numpy as np
from sklearn.metrics import d2_tweedie_score
from sklearn.utils import Tags

from .. import _core
from ._base import LinearModel, Solution
from ._inputs import Array, Input, doubles
from ._parameters import RULES, one_of


class LogLinearModel(LinearModel):
    _rules = RULES | {"solver": one_of("lbfgs", "newton-cholesky")}
    _family: ClassVar[str]
    _power: ClassVar[int]  # of the mean, in the variance

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "lbfgs",
        max_iter: int = 100,
        tol: float = 1e-4,
        warm_start: bool = False,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.verbose = verbose

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Fits these rows. X is never changed."""
        data = self._read(X, y, sample_weight)
        solution = Solution(
            *_core.linear_glm(
                data,
                family=self._family,
                alphas=doubles(self.alpha),
                most_steps=self.max_iter or 0,
                tolerance=self.tol,
                **self._start(1, data.x.shape[1]),
            )
        )
        solution.warn_if_short(0)
        self._adopt(solution, data, data.x.dtype)
        self.n_iter_ = int(solution.step_counts()[0])
        return self

    def predict(self, X: Input) -> Array:
        """The fitted mean for each row of X."""
        return np.exp(self._linear_predictor(X))

    def score(self, X: Input, y: Input, sample_weight: Input = None) -> float:
        """The share of the deviance that is explained."""
        return d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=self._power)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class PoissonRegressor(LogLinearModel):
    """Minimises deviance / 2n + alpha |coef|^2 / 2, as sklearn.linear_model.PoissonRegressor."""

    _family, _power = "poisson", 1


class GammaRegressor(LogLinearModel):
    """Minimises deviance / 2n + alpha |coef|^2 / 2, as sklearn.linear_model.GammaRegressor."""

    _family, _power = "gamma", 2
