"""The elastic net and the lasso, at a given alpha."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.metadata_routing import UNUSED

from ._base import MomentModel, unpacked
from ._inputs import Data, Input, doubles
from ._paths import enet_path


class ElasticNet(MomentModel):
    """Minimises SSE / 2n + alpha (l1_ratio |coef|_1 + (1 - l1_ratio) |coef|^2 / 2), as scikit-learn's does.

    It goes on to the minimum, in at most `max_iter` steps, and warns if the duality gap is then above `tol`.
    """

    __metadata_request__fit = {"check_input": UNUSED}  # noqa: RUF012
    path = staticmethod(enet_path)

    # A wider fit is often found sooner than its moments are summed.
    _most_remembered_features = 256

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Input = False,
        max_iter: int | None = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    def fit(self, X: Input, y: Input, sample_weight: Input = None, check_input: bool = True) -> Self:
        """Fits these rows, and forgets any earlier ones. They are always checked, as that costs nothing."""
        return super().fit(X, y, sample_weight)

    @property
    def sparse_coef_(self) -> csr_array:
        return csr_array(np.atleast_2d(self.coef_))

    def _solve(self, data: Data, **options: object) -> None:
        solution = self._solve_with(
            data,
            alphas=doubles(self.alpha),
            l1_ratios=doubles(self.l1_ratio),
            positive=self.positive,
            most_steps=self.max_iter or 0,
            **self._start(data.y[0].size, data.x.shape[1]),
            **options,
        )
        solution.warn_if_short(self.tol)
        gaps, steps = unpacked(solution.gaps, data.x.dtype), solution.step_counts().tolist()
        self.dual_gap_ = gaps[0] if len(gaps) == 1 else gaps
        self.n_iter_ = steps[0] if len(steps) == 1 else steps


class Lasso(ElasticNet):
    """Minimises SSE / 2n + alpha |coef|_1, as sklearn.linear_model.Lasso. See ElasticNet."""

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Input = False,
        copy_X: bool = True,
        max_iter: int | None = 1000,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            copy_X=copy_X,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
