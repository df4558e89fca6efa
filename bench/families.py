"""Generalised linear models. fitline's times include standard errors."""

import subprocess
import tempfile
from functools import partial

import numpy as np
import polars as pl
from estimators import in_r
from harness import BUILD, THREADS, Array, Lines, Result, best_of, check_agreement, rscript
from sklearn import linear_model

import fitline
from fitline._fit import Family

TOLERANCE = 1e-8
RARE_INTERCEPT = -7.4  # about one success in 1,000


def family_data(rows: int, predictors: int, family: str, intercept: float = 0.2) -> tuple[Array, Array]:
    """Columns that share a common part, and a linear predictor of variance near 1."""
    random = np.random.default_rng([rows, predictors])
    x = random.standard_normal((rows, predictors)) + 0.7 * random.standard_normal((rows, 1))
    links = x @ random.standard_normal((predictors, 8 if family == "multinomial" else 1))
    links = intercept + links / links.std(axis=0)
    if family == "multinomial":
        return x, (links + random.gumbel(size=links.shape)).argmax(axis=1).astype(float)
    if family == "poisson":
        return x, random.poisson(np.exp(links[:, 0] / 2)).astype(float)
    return x, (random.logistic(size=rows) < links[:, 0]).astype(float)


def logistic_line(x: Array, y: Array, family: Family, target: float) -> Result:
    from sklearnex.linear_model import LogisticRegression

    peer = LogisticRegression(C=1e300, tol=TOLERANCE, max_iter=1000)
    seconds = best_of(lambda: peer.fit(x, y), 2)
    fit = partial(fitline.fit, x, y, family=family)
    slopes = peer.coef_[1:] - peer.coef_[0] if family == "multinomial" else peer.coef_[0]
    check_agreement(fit().coef[..., 1:], slopes, 1e-3)
    return Result(best_of(fit), "scikit-learn-intelex", seconds, target)


def array_line(rows: int, predictors: int, family: Family, target: float) -> Result:
    return logistic_line(*family_data(rows, predictors, family), family, target)


def neighbours_line(rows: int, predictors: int, correlation: float) -> Result:
    """Columns whose correlation falls with their distance, on which first-order methods are slower."""
    random = np.random.default_rng([rows, predictors])
    distances = np.abs(np.subtract.outer(np.arange(predictors), np.arange(predictors)))
    x = random.standard_normal((rows, predictors)) @ np.linalg.cholesky(correlation**distances).T
    link = x @ random.standard_normal(predictors)
    y = random.logistic(size=rows) < link / link.std()
    return logistic_line(x, y.astype(float), "binomial", 4)


def rare_line() -> Result:
    return logistic_line(*family_data(2_000_000, 20, "binomial", RARE_INTERCEPT), "binomial", 2)


def sorted_line() -> Result:
    x, y = family_data(2_000_000, 20, "binomial")
    order = np.lexsort((x[:, 0], y))
    return logistic_line(x[order], y[order], "binomial", 2)


def poisson_line() -> Result:
    x, y = family_data(2_000_000, 20, "poisson")
    peer = linear_model.PoissonRegressor(alpha=0, tol=TOLERANCE, max_iter=1000)
    seconds = best_of(lambda: peer.fit(x, y), 2)
    fit = partial(fitline.fit, x, y, family="poisson")
    check_agreement(fit().coef[1:], peer.coef_, 1e-5)
    return Result(best_of(fit), "scikit-learn", seconds, 8)


def file_line(levels: int, peer_formula: str, target: float) -> Result:
    x, y = family_data(2_000_000, 4, "binomial")
    groups = np.random.default_rng(levels).integers(levels, size=len(y))
    frame = pl.DataFrame(x.round(6), schema=list("abcd")).with_columns(y=y.astype(int), g=groups)
    formula = "y ~ a + b + c + d + g"
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        frame.with_columns(g=pl.format("g{}", "g")).write_csv(file.name)
        printed = rscript(
            f"library(data.table); library(fixest); setDTthreads({THREADS}); setFixest_nthreads({THREADS});"
            f"time <- system.time(f <- feglm({peer_formula}, fread('{file.name}'), binomial, vcov = 'iid'));"
            "cat(sprintf('%.17g', c(time[[3]], coef(f)[letters[1:4]])))"
        )
        seconds, *slopes = map(float, printed.split())
        check_agreement(fitline.fit(formula, file.name, family="binomial").coef[1:5], slopes, 1e-6)
        command = [str(BUILD / "fitline"), "fit", formula, file.name, "--family", "binomial"]
        ours = best_of(lambda: subprocess.run(command, check=True, capture_output=True))
    return Result(ours, "fread + fixest", seconds, target)


def validated_lasso_line() -> Result:
    x, y = family_data(100_000, 100, "binomial")
    seconds, least = in_r(x, y, "glmnet", "cv.glmnet(x, y, family = 'binomial')", "min(f$cvm)")
    fit = partial(fitline.fit, x, y, family="binomial", penalty="lasso")
    check_agreement(min(point["cv_error"] for point in fit().to_dict()["path"]), least[0], 1e-3)
    return Result(best_of(fit, 2), "cv.glmnet", seconds, 5)


LINES: Lines = {
    "GLM, logistic, 2M x 20": partial(array_line, 2_000_000, 20, "binomial", 6),
    "GLM, logistic, 200k x 200": partial(array_line, 200_000, 200, "binomial", 4),
    "GLM, logistic, 200k x 200, neighbours at 0.9": partial(neighbours_line, 200_000, 200, 0.9),
    "GLM, Poisson, 2M x 20": poisson_line,
    "GLM, 8 classes, 500k x 20": partial(array_line, 500_000, 20, "multinomial", 3),
    "GLM, 1 success in 1,000, 2M x 20": rare_line,
    "GLM, sorted rows, 2M x 20": sorted_line,
    "GLM, CSV, 2M x 4 and a factor of 10": partial(file_line, 10, "y ~ a + b + c + d + g", 12),
    "GLM, CSV, 2M x 4 and a factor of 1,000": partial(file_line, 1000, "y ~ a + b + c + d | g", 2),
    "GLM, cross-validated lasso, 100k x 100": validated_lasso_line,
}
