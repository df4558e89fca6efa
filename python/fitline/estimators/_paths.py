"""sklearn.linear_model.enet_path and lasso_path."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_X_y

from .. import _core
from ._base import Solution, unpacked
from ._inputs import CHECKS, Data, Input, as_matrix, dense, doubles
from ._parameters import RULES, check

_USUAL_ALPHAS = 100


def grid(alphas: Input, eps: float) -> dict[str, Any]:
    """The extension's options for a count or a list of alphas."""
    return {"alphas": doubles(alphas)} if np.ndim(alphas) else {"alpha_count": alphas, "depth": eps}


def enet_path(
    X: Input,
    y: Input,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    n_alphas: int = _USUAL_ALPHAS,
    alphas: Input = None,
    precompute: Input = "auto",
    Xy: Input = None,
    copy_X: bool = True,
    coef_init: Input = None,
    verbose: int = False,
    return_n_iter: bool = False,
    positive: bool = False,
    check_input: bool = True,
    tol: float = 1e-4,
    max_iter: int | None = 1000,
    random_state: int | np.random.RandomState | None = None,
    selection: str = "cyclic",
) -> tuple[Any, ...]:
    """The falling alphas, a column of coefficients for each, and the duality gaps.

    There is one target, and no intercept. `alphas` is a list or a count.
    """
    alphas = n_alphas if alphas is None else alphas
    check("enet_path", locals(), RULES, {})
    if np.ndim(y) == 2 and np.shape(y)[1] > 1:
        raise ValueError(
            "a path of several targets is that of a multi-task lasso, which fitline does not fit"
        )
    X, y = check_X_y(X, y, y_numeric=True, ensure_all_finite=False, **CHECKS)
    solution = Solution(
        *_core.linear_path(
            Data(as_matrix(X), dense(y), None, no_intercept=True, threads=0),
            l1_ratios=doubles(l1_ratio),
            positive=positive,
            most_steps=max_iter or 0,
            start=None if coef_init is None else doubles(coef_init).reshape(X.shape[1]),
            **grid(alphas, eps),
        )
    )
    solution.warn_if_short(tol)
    coefficients = unpacked(solution.coefficients, X.dtype).reshape(-1, X.shape[1]).T
    path = np.frombuffer(solution.alphas), coefficients, np.frombuffer(solution.gaps)
    return (*path, solution.step_counts().tolist()) if return_n_iter else path


def lasso_path(X: Input, y: Input, **options: Input) -> tuple[Any, ...]:
    """enet_path with an l1_ratio of 1."""
    return enet_path(X, y, l1_ratio=1.0, **options)
