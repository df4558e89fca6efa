"""Penalties, robust losses, curves and the scikit-learn estimators, on arrays in memory."""

import tempfile
import warnings
from functools import partial
from typing import Any, Literal

import numpy as np
from arrays import SHAPES
from harness import Array, Lines, Result, bare_gram, best_of, check_agreement, linear_data, rscript
from sklearn import linear_model

import fitline
from fitline._fit import Loss

Order = Literal["C", "F"]


def in_r(x: Array, y: Array, package: str, fit: str, answer: str) -> tuple[float, Array]:
    """Seconds for `fit`, and the numbers of `answer`, in which `f` is its result."""
    with tempfile.NamedTemporaryFile() as file:
        np.column_stack([y, x]).T.tofile(file.name)
        printed = rscript(
            f"suppressMessages(library({package})); n <- {len(y)};"
            f"d <- matrix(readBin('{file.name}', 'double', {y.size + x.size}), n);"
            "y <- d[, 1]; x <- d[, -1]; x1 <- cbind(1, x);"
            f"time <- min(replicate(2, system.time(f <<- {fit})[[3]]));"
            f"cat(sprintf('%.17g', c(time, {answer})))"
        )
    numbers = np.array(printed.split(), float)
    return numbers[0], numbers[1:]


def laid_out(rows: int, predictors: int, order: Order, dtype: str) -> tuple[Array, Array]:
    x, y = linear_data(rows, predictors)
    return np.asarray(x, dtype, order), y.astype(dtype)


def validated_lasso_line(rows: int, predictors: int, order: Order, dtype: str) -> Result:
    x, y = laid_out(rows, predictors, order, dtype)
    ours, peer = fitline.LassoCV(cv=10), linear_model.LassoCV(cv=10, n_jobs=-1)
    seconds = best_of(lambda: peer.fit(x, y), 1)
    check_agreement(ours.fit(x, y).coef_, peer.coef_, 1e-3)
    return Result(best_of(lambda: ours.fit(x, y)), "LassoCV", seconds, 50)


def least_squares_line(rows: int, predictors: int, target: float, order: Order, dtype: str) -> Result:
    x, y = laid_out(rows, predictors, order, dtype)
    fit = partial(fitline.LinearRegression().fit, x, y)
    check_agreement(fit().coef_, bare_gram(x.astype(float), y.astype(float))[1:], 1e-6)
    return Result(best_of(fit, 9), "bare Gram", best_of(lambda: bare_gram(x, y)), target)


def estimator_line(name: str, rows: int, predictors: int, target: float = 2) -> Result:
    """Beside scikit-learn at its own tolerance, which is why the answers are only near."""
    x, y = linear_data(rows, predictors)
    if predictors > rows:
        y = x[:, :30].sum(axis=1) + np.random.default_rng(rows).standard_normal(rows)
    kind = "Ridge" if name == "predict" else name
    ours, peer = (getattr(m, kind)(**OPTIONS[name]).fit(x, y) for m in (fitline, linear_model))
    if name.endswith("CV"):
        check_agreement(ours.mse_path_.mean(1) / y.var(), peer.mse_path_.mean(1) / y.var(), 0.02)
    else:
        check_agreement(ours.predict(x) / y.std(), peer.predict(x) / y.std(), 0.02)
    runs = max(10**6 // (x.size * (100 if name in SLOW else 1) + 10**4), 2)
    calls = [partial(e.predict, x) if name == "predict" else partial(e.fit, x, y) for e in (ours, peer)]
    return Result(best_of(calls[0], runs + 3), "scikit-learn", best_of(calls[1], runs), target)


def converged_line(name: str, rows: int, predictors: int) -> Result:
    """Beside scikit-learn at the loosest tolerance that gives it 6 digits."""
    x, y = linear_data(rows, predictors)
    if predictors > rows:
        y = x[:, :30].sum(axis=1) + np.random.default_rng(rows).standard_normal(rows)
    ours = getattr(fitline, name)(**OPTIONS[name]).fit(x, y)
    for digits in range(4, 13):
        peer = getattr(linear_model, name)(**OPTIONS[name], tol=10.0**-digits, max_iter=10**5).fit(x, y)
        if np.abs(peer.coef_ - ours.coef_).max() <= 1e-6 * np.abs(ours.coef_).max():
            break
    check_agreement(ours.coef_, peer.coef_, 1e-4)
    times = [best_of(partial(estimator.fit, x, y), 9) for estimator in (ours, peer)]
    return Result(times[0], "scikit-learn", times[1], 2, f"its tol {peer.tol:g}")


def wide_fit_line(rows: int, predictors: int) -> Result:
    """fitline drops the dependent columns, where the peer finds the shortest solution. Both fit every row."""
    x, y = linear_data(rows, predictors)
    with warnings.catch_warnings(action="ignore"):
        check_agreement(np.c_[np.ones(rows), x] @ np.nan_to_num(fitline.fit(x, y).coef), y, 1e-6)
        seconds = best_of(lambda: fitline.fit(x, y), 7)
    return Result(seconds, "scikit-learn", best_of(lambda: linear_model.LinearRegression().fit(x, y), 7), 2)


def wide_lasso_line(rows: int, predictors: int) -> Result:
    from skglm import Lasso

    random = np.random.default_rng(rows)
    x = random.standard_normal((predictors, rows)).T
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = x[:, :30] @ random.standard_normal(30) + random.standard_normal(rows)
    y -= y.mean()
    last = np.abs(x.T @ y).max() / rows / 100
    fit = partial(fitline.fit, x, y, penalty="lasso", lambda_=last, path=True)
    lambdas, ours = np.array([point["lambda"] for point in fit().to_dict()["path"]]), fit().coef[1:]
    glmnet = f"glmnet(x, y, lambda = c({','.join(map(str, lambdas))}), standardize = FALSE, thresh = 1e-13)"
    seconds, theirs = in_r(x, y, "glmnet", glmnet, "f$beta[, ncol(f$beta)]")
    check_agreement(ours, theirs, 1e-4)
    skglm = partial(Lasso(fit_intercept=False, tol=1e-6).path, x, y, lambdas)
    check_agreement(ours, skglm()[1][:, -1], 1e-4)
    times = {"glmnet": seconds, "skglm": best_of(skglm, 1)}
    fastest = min(times, key=times.__getitem__)
    return Result(best_of(fit), fastest, times[fastest], 2, f"slower peer {1e3 * max(times.values()):.0f} ms")


def robust_line(loss: Loss, rows: int, predictors: int) -> Result:
    x, y = linear_data(rows, predictors, 0)
    y += np.random.default_rng(rows).standard_t(3, rows)
    fit = partial(fitline.fit, x, y, loss=loss)
    if loss == "huber":
        name, target, package, peer = "MASS::rlm", 10, "MASS", "rlm(x1, y)"
    else:
        name, target, package, peer = "quantreg pfn", 5, "quantreg", "rq.fit.pfn(x1, y)"
    seconds, theirs = in_r(x, y, package, peer, "f$coefficients")
    check_agreement(fit().coef, theirs, 1e-5)
    return Result(best_of(fit), name, seconds, target)


def curve_line(rows: int) -> Result:
    from scipy.optimize import curve_fit

    def decay(t: Array, a: float, b: float, c: float) -> Array:
        return a * np.exp(-b * t) + c

    random = np.random.default_rng(rows)
    t = random.uniform(0, 4, rows)
    y = decay(t, 2.5, 1.3, 0.5) + 0.2 * random.standard_normal(rows)
    fit = partial(fitline.curve, "y ~ a * exp(-b * t) + c", {"t": t, "y": y})
    check_agreement(fit().coef, curve_fit(decay, t, y)[0], 1e-6)
    return Result(best_of(fit), "curve_fit", best_of(lambda: curve_fit(decay, t, y), 3), 5)


OPTIONS: dict[str, dict[str, Any]] = {
    "LinearRegression": {},
    "Ridge": {},
    "Lasso": {"alpha": 0.1},
    "ElasticNet": {"alpha": 0.1},
    "LassoCV": {},
    "ElasticNetCV": {},
    "QuantileRegressor": {"alpha": 0.01},
    "predict": {},
}
# The most rows, and cells, on which scikit-learn ends within seconds.
SLOW = {"LassoCV": (10**5, 10**7), "ElasticNetCV": (10**5, 10**7), "QuantileRegressor": (2000, 10**5)}
GRID = [
    *((rows, predictors) for rows in (100, 100_000) for predictors in (1, 8, 60, 500)),
    *((2000, 8), (2000, 500), (3_000_000, 1), (3_000_000, 8), (1_000_000, 60), (200, 5000), (500, 30_000)),
]
LAYOUTS: dict[str, tuple[Order, str]] = {
    "": ("C", "float64"),
    ", column-major": ("F", "float64"),
    ", float": ("C", "float32"),
}

LINES: Lines = {
    **{
        f"lasso 500k x 100, 10 folds{words}": partial(validated_lasso_line, 500_000, 100, *layout)
        for words, layout in LAYOUTS.items()
    },
    **{
        f"LinearRegression {name}{words}": partial(least_squares_line, *shape, *layout)
        for words, layout in LAYOUTS.items()
        for name, shape in SHAPES.items()
    },
    "LinearRegression 100 x 1, one call": partial(estimator_line, "LinearRegression", 100, 1, 5),
    **{
        f"estimator {name} {rows:,} x {predictors:,}": partial(estimator_line, name, rows, predictors)
        for name in OPTIONS
        for rows, predictors in GRID
        if name not in SLOW or (rows <= SLOW[name][0] and rows * predictors <= SLOW[name][1])
    },
    **{
        f"6 digits, {name} {rows:,} x {predictors:,}": partial(converged_line, name, rows, predictors)
        for name in ("Lasso", "ElasticNet")
        for rows, predictors in ((2000, 500), (2000, 1000), (1000, 2000), (100, 500), (200, 5000))
    },
    **{
        f"more columns than rows, {rows:,} x {predictors:,}": partial(wide_fit_line, rows, predictors)
        for rows, predictors in ((50, 60), (100, 500), (200, 5000), (1000, 2000))
    },
    "wide path 500 x 20,000": partial(wide_lasso_line, 500, 20_000),
    "median 1M x 10": partial(robust_line, "absolute", 1_000_000, 10),
    "Huber 1M x 10": partial(robust_line, "huber", 1_000_000, 10),
    "curve 1M": partial(curve_line, 1_000_000),
}
