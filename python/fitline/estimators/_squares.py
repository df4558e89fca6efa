"""Least squares, plain and with a ridge."""

import numpy as np
from sklearn import linear_model

from .. import _core
from ._base import MomentModel
from ._inputs import Array, Data, Input, Sparse, doubles
from ._parameters import LIST, RULES, SIZE, either, one_of


# RANSACRegressor needs no min_samples only for an instance of scikit-learn's class, which lends nothing else.
class LinearRegression(MomentModel, linear_model.LinearRegression):
    """Least squares, as sklearn.linear_model.LinearRegression. Of many solutions it gives the shortest.

    A column counts as dependent if the earlier ones leave less than `tol` of it, whatever their scales.
    `n_jobs` limits the threads; None uses every core.
    """

    _shape: tuple[int, int]  # of all the rows so far

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive

    @property
    def singular_(self) -> Array:
        """The singular values of the centred X. They take longer than the fit, so they are found now."""
        if "rank_" not in vars(self) or self._moments is None:
            raise AttributeError(
                "singular_ needs a dense fit with positive=False, and is not pickled after fit"
            )
        values = np.empty(min(self._shape))
        _core.linear_singular_values(self._moments, values)
        return values.astype(self.coef_.dtype)

    def _solve(self, data: Data, **options: object) -> None:
        if not self.positive:
            options["keeps_moments"] = True
        solution = self._solve_with(data, positive=self.positive, tolerance=self.tol, **options)
        solution.warn_if_short(self.tol)
        rows, features = data.x.shape
        self._shape = (rows + self._shape[0] if options.get("moments") else rows), features
        if data.y.ndim == 2:
            self.coef_ = self.coef_.reshape(-1, features)
        self.rank_ = solution.rank
        if self.positive or (isinstance(data.x, Sparse) and solution.moments is None):
            del self.rank_


class Ridge(MomentModel):
    """Minimises SSE + alpha |coef|^2, as sklearn.linear_model.Ridge. `alpha` may list one for each target.

    Every `solver` gives the same minimum. Only `positive=True` and a wide sparse X are solved by iteration.
    """

    _rules = RULES | {
        "alpha": either(SIZE, LIST),
        "solver": one_of("auto", "cholesky", "svd", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"),
    }

    def __init__(
        self,
        alpha: Input = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state

    def _solve(self, data: Data, **options: object) -> None:
        solution = self._solve_with(
            data,
            alphas=doubles(self.alpha),
            sums_errors=True,
            positive=self.positive,
            most_steps=self.max_iter or 0,
            **options,
        )
        solution.warn_if_short(self.tol)
        self.n_iter_ = solution.step_counts()
        is_direct = self.n_iter_[0] == 1
        route = "active-set" if self.positive else "cholesky" if is_direct else "sparse_cg"
        self.solver_ = route if self.solver == "auto" else self.solver
