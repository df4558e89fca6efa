"""The `path` methods: sklearn.linear_model.enet_path and lasso_path, for one target."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_X_y

from .. import _core
from ._base import Solution, figures
from ._inputs import CHECKS, Data, Input, dense, doubles
from ._parameters import RULES, check


def grid(alphas: Input, eps: float) -> dict[str, Any]:
    """The extension's options for a count or a list of alphas."""
    return {"alphas": doubles(alphas)} if np.ndim(alphas) else {"alpha_count": alphas, "depth": eps}


def enet_path(
    X: Input,
    y: Input,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    alphas: Input = 100,
    precompute: bool | str = "auto",
    copy_X: bool = True,
    coef_init: Input = None,
    verbose: int = False,
    return_n_iter: bool = False,
    positive: bool = False,
    tol: float = 1e-4,
    max_iter: int | None = 1000,
) -> tuple[Any, ...]:
    """The falling alphas, a column of coefficients for each, and the duality gaps. There is no intercept."""
    check("path", locals(), RULES)
    X, y = check_X_y(X, y, y_numeric=True, ensure_all_finite=False, **CHECKS)
    start = None if coef_init is None else doubles(coef_init).reshape(X.shape[1])
    solution = Solution(
        *_core.linear_path(
            Data(dense(X), dense(y), None, no_intercept=True, threads=0),
            l1_ratios=doubles(l1_ratio),
            positive=positive,
            most_steps=max_iter or 0,
            start=start,
            **grid(alphas, eps),
        )
    )
    solution.warn_if_short(tol)
    coefficients = figures(solution.coefficients, X.dtype).reshape(-1, X.shape[1]).T
    path = np.frombuffer(solution.alphas), coefficients, np.frombuffer(solution.gaps)
    return (*path, np.frombuffer(solution.steps, np.int64).tolist()) if return_n_iter else path


def lasso_path(X: Input, y: Input, **options: Input) -> tuple[Any, ...]:
    """enet_path with an l1_ratio of 1."""
    return enet_path(X, y, l1_ratio=1.0, **options)
