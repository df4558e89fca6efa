"""Penalties, robust losses and curves, on arrays in memory, through the C interface."""

import ctypes
import tempfile
from collections.abc import Callable
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from typing import Any

import numpy as np
from harness import Array, Lines, Result, best_of, check_agreement, linear_data, rscript
from library import C, call, data_from

ABSOLUTE, HUBER = 0, 2


class PenaltyOptions(ctypes.Structure):
    _fields_ = (
        ("penalty", c_int),
        ("fixed_lambda", c_bool),
        ("strength", c_double),
        ("l1_ratio", c_double),
        ("no_standardize", c_bool),
        ("path", c_bool),
        ("one_se", c_bool),
        ("folds", c_int),
        ("defaults", c_void_p * 8),
    )


class RobustOptions(ctypes.Structure):
    _fields_ = (("loss", c_int), ("defaults", c_void_p * 9))


class CurveOptions(ctypes.Structure):
    _fields_ = (("start", c_char_p), ("defaults", c_void_p * 7))


class PathPoint(ctypes.Structure):
    _fields_ = (("figures", c_double * 3), ("nonzero", c_int64), ("estimates", POINTER(c_double)))


class Estimate(ctypes.Structure):
    _fields_ = (
        ("method", c_char_p),
        ("converged", c_bool),
        ("figures", c_double * 11),
        ("path", POINTER(PathPoint)),
        ("path_count", c_size_t),
    )


C.fitline_model_estimate.restype = POINTER(Estimate)


def read_estimates(model: c_void_p) -> Array:
    summary = C.fitline_model_summary(model, c_size_t(0)).contents
    return np.array([c.figures[0] for c in summary.coefficients[: summary.coefficient_count]])


def read_path(model: c_void_p) -> Array:
    """A row for each lambda: the lambda, then the coefficients."""
    estimate = C.fitline_model_estimate(model, c_size_t(0)).contents
    count = C.fitline_model_summary(model, c_size_t(0)).contents.coefficient_count
    points = estimate.path[: estimate.path_count]
    return np.array([np.append(p.figures[0], np.ctypeslib.as_array(p.estimates, (count,))) for p in points])


def fitter(
    function: Any,  # noqa: ANN401
    options: ctypes.Structure,
    x: Array,
    y: Array,
    formula: bytes | None = None,
) -> Callable[..., Array]:
    def fit(read: Callable[[c_void_p], Array] = lambda _: np.empty(0)) -> Array:
        data, model = data_from(x, y), c_void_p()
        call(function, formula, data, byref(options), byref(model))
        assert C.fitline_model_estimate(model, c_size_t(0)).contents.converged
        result = read(model)
        C.fitline_model_destroy(model)
        C.fitline_data_destroy(data)
        return result

    return fit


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


def validated_lasso_line(rows: int, predictors: int) -> Result:
    from sklearn.linear_model import LassoCV

    x, y = linear_data(rows, predictors)
    fit = fitter(C.fitline_fit_penalized, PenaltyOptions(no_standardize=True), x, y)
    peer = LassoCV(alphas=fit(read_path)[:, 0], cv=10, n_jobs=-1)
    seconds = best_of(lambda: peer.fit(x, y), 1)
    check_agreement(fit(read_estimates)[1:], peer.coef_, 1e-3)
    return Result(best_of(fit), "LassoCV", seconds, 50)


def wide_lasso_line(rows: int, predictors: int) -> Result:
    from skglm import Lasso

    random = np.random.default_rng(rows)
    x = random.standard_normal((predictors, rows)).T
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = x[:, :30] @ random.standard_normal(30) + random.standard_normal(rows)
    y -= y.mean()
    last = np.abs(x.T @ y).max() / rows / 100
    fit = fitter(C.fitline_fit_penalized, PenaltyOptions(fixed_lambda=True, strength=last, path=True), x, y)
    path = fit(read_path)
    lambdas, ours = path[:, 0], path[-1, 2:]
    glmnet = f"glmnet(x, y, lambda = c({','.join(map(str, lambdas))}), standardize = FALSE, thresh = 1e-13)"
    seconds, theirs = in_r(x, y, "glmnet", glmnet, "f$beta[, ncol(f$beta)]")
    check_agreement(ours, theirs, 1e-4)
    skglm = partial(Lasso(fit_intercept=False, tol=1e-6).path, x, y, lambdas)
    check_agreement(ours, skglm()[1][:, -1], 1e-4)
    times = {"glmnet": seconds, "skglm": best_of(skglm, 1)}
    fastest = min(times, key=times.__getitem__)
    return Result(best_of(fit), fastest, times[fastest], 2, f"slower peer {1e3 * max(times.values()):.0f} ms")


def robust_line(loss: int, rows: int, predictors: int) -> Result:
    x, y = linear_data(rows, predictors, 0)
    y += np.random.default_rng(rows).standard_t(3, rows)
    fit = fitter(C.fitline_fit_robust, RobustOptions(loss=loss), x, y)
    if loss == HUBER:
        name, target, package, peer = "MASS::rlm", 10, "MASS", "rlm(x1, y)"
    else:
        name, target, package, peer = "quantreg pfn", 5, "quantreg", "rq.fit.pfn(x1, y)"
    seconds, theirs = in_r(x, y, package, peer, "f$coefficients")
    check_agreement(fit(read_estimates), theirs, 1e-5)
    return Result(best_of(fit), name, seconds, target)


def curve_line(rows: int) -> Result:
    from scipy.optimize import curve_fit

    def decay(t: Array, a: float, b: float, c: float) -> Array:
        return a * np.exp(-b * t) + c

    random = np.random.default_rng(rows)
    t = random.uniform(0, 4, rows)
    y = decay(t, 2.5, 1.3, 0.5) + 0.2 * random.standard_normal(rows)
    options = CurveOptions(start=b"a=1,b=1,c=1")
    fit = fitter(C.fitline_fit_curve, options, t[:, None], y, b"y ~ a * exp(-b * x1) + c")
    check_agreement(fit(read_estimates), curve_fit(decay, t, y)[0], 1e-6)
    return Result(best_of(fit), "curve_fit", best_of(lambda: curve_fit(decay, t, y), 3), 5)


LINES: Lines = {
    "lasso 500k x 100, 100 lambdas, 10 folds": partial(validated_lasso_line, 500_000, 100),
    "wide path 500 x 20,000": partial(wide_lasso_line, 500, 20_000),
    "median 1M x 10": partial(robust_line, ABSOLUTE, 1_000_000, 10),
    "Huber 1M x 10": partial(robust_line, HUBER, 1_000_000, 10),
    "curve 1M": partial(curve_line, 1_000_000),
}
