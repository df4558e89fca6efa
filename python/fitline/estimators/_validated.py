"""The elastic net and the lasso, with alpha chosen by cross-validation."""

from numbers import Integral
from typing import Self

import numpy as np
from sklearn.model_selection import KFold, check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from .. import _core
from ._base import LinearModel, Solution, unpacked
from ._inputs import Array, Input, doubles
from ._parameters import LIST, RULES, SHARE, check_alphas, either
from ._paths import enet_path, grid, lasso_path

_USUAL_FOLDS = 5


class ValidatedNet(LinearModel):
    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: Input = 100,
        fit_intercept: bool = True,
        precompute: Input = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        cv: Input = None,
        verbose: int = False,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
    ) -> None:
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.tol = tol
        self.copy_X = copy_X
        self.cv = cv
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.positive = positive
        self.random_state = random_state
        self.selection = selection

    def fit(self, X: Input, y: Input, sample_weight: Input = None, **params: Input) -> Self:
        """Chooses alpha and fits all the rows at it. With metadata routing, `params` go to the splitter."""
        data = self._read(X, y, sample_weight)
        check_alphas(self.alphas)
        routed = self._route("fit", sample_weight, params)
        folds, rows = self._split(X, data.y, routed.splitter.split if routed else {})
        ratios = doubles(getattr(self, "l1_ratio", 1))
        solution = Solution(
            *_core.linear_validate(
                data,
                l1_ratios=ratios,
                positive=self.positive,
                most_steps=self.max_iter or 0,
                split_count=folds,
                splits=np.array([(r.ctypes.data, len(r)) for r in rows], np.uintp) if rows else None,
                **grid(self.alphas, self.eps),
            )
        )
        solution.warn_if_short(self.tol)
        self._adopt(solution, data, data.x.dtype)
        alphas = np.frombuffer(solution.alphas).reshape(len(ratios), -1)
        errors = unpacked(solution.errors, data.x.dtype).reshape(len(ratios), folds, -1)
        self.alpha_ = alphas.flat[solution.best]
        self.alphas_ = alphas[0] if len(ratios) == 1 or np.ndim(self.alphas) else alphas
        self.mse_path_ = errors.swapaxes(1, 2).squeeze()
        self.dual_gap_ = unpacked(solution.gaps, data.x.dtype)[0]
        self.n_iter_ = int(solution.step_counts()[0])
        if hasattr(self, "l1_ratio"):
            self.l1_ratio_ = ratios[solution.best // alphas.shape[1]]
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(
            splitter=check_cv(self.cv), method_mapping=MethodMapping().add(caller="fit", callee="split")
        )

    def _split(self, X: Input, y: Array, params: dict[str, Input]) -> tuple[int, list[Array]]:
        """The count of splits; and each one's training and tested rows, unless they are plain folds."""
        cv: Input = _USUAL_FOLDS if self.cv is None else self.cv
        folds = cv.n_splits if type(cv) is KFold and not cv.shuffle else cv
        if isinstance(folds, Integral) and 2 <= int(folds) <= len(y):
            return int(folds), []
        every = np.arange(len(y), dtype=np.int64)
        rows = [every[part] for train, test in check_cv(cv).split(X, y, **params) for part in (train, test)]
        if not rows or not all(part.ndim == 1 and len(part) for part in rows):
            raise ValueError("cv must give a split at least, and each needs rows to train on and to test")
        return len(rows) // 2, rows


class LassoCV(ValidatedNet):
    """Lasso at the alpha with the least cross-validated error, as sklearn.linear_model.LassoCV.

    `n_jobs` limits the threads; None uses every core.
    """

    path = staticmethod(lasso_path)


class ElasticNetCV(ValidatedNet):
    """The same for ElasticNet, as sklearn.linear_model.ElasticNetCV. `l1_ratio` may list several to try."""

    _rules = RULES | {"l1_ratio": either(SHARE, LIST)}
    path = staticmethod(enet_path)

    def __init__(
        self,
        *,
        l1_ratio: Input = 0.5,
        eps: float = 1e-3,
        alphas: Input = 100,
        fit_intercept: bool = True,
        precompute: Input = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        cv: Input = None,
        copy_X: bool = True,
        verbose: int = 0,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
    ) -> None:
        super().__init__(
            eps=eps,
            alphas=alphas,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            tol=tol,
            copy_X=copy_X,
            cv=cv,
            verbose=verbose,
            n_jobs=n_jobs,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
        self.l1_ratio = l1_ratio
