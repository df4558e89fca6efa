"""Penalised and array fits keep their digits where some rows dwarf those that decide the answer."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fitline

# Exact sums, rounded sums in many tasks, and more columns than rows.
SHAPES = [(40, 3), (4500, 12), (12, 130)]
LIGHT = 2.0**-100
ALPHA = 0.25


def solve_exactly(matrix, right):
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for j, pivot in enumerate(rows):
        pivot[:] = [value / pivot[j] for value in pivot]
        for row in rows:
            if row is not pivot:
                row[:] = [value - row[j] * other for value, other in zip(row, pivot, strict=True)]
    return np.array([row[-1] for row in rows])


def exact_ridge(x, y, weights):
    """The intercept and slopes that minimise the weighted mean squared error plus ALPHA |b|^2.

    The data are whole numbers, and so are the weights over LIGHT.
    """
    whole = np.vectorize(int, otypes=[object])
    x, y, weights = whole(x), whole(y), whole(weights / LIGHT)
    total = weights.sum()
    x_sums, y_sum = weights @ x, weights @ y
    x, y = x * total - x_sums, y * total - y_sum
    ridge = Fraction(ALPHA) * total**3
    if x.shape[1] < len(x):
        slopes = solve_exactly(
            x.T * weights @ x + ridge * np.eye(x.shape[1], dtype=object), x.T * weights @ y
        )
    else:
        slopes = x.T @ solve_exactly(x @ x.T + np.diag(ridge / weights), y)
    return np.array([(y_sum - x_sums @ slopes) / total, *slopes], float)


def ordinary_rows(shape):
    random = np.random.default_rng(shape)
    x = random.integers(-50, 50, shape).astype(float)
    return x, 7 + x[:, :3] @ [3, -2, 5] + random.integers(-40, 40, len(x)), np.ones(len(x))


def light_rows(shape, place):
    """A quarter of the rows are huge, and weigh next to nothing."""
    x, y, weights = ordinary_rows(shape)
    rows = {"first": slice(len(x) // 4), "last": slice(-len(x) // 4, None), "mixed": slice(None, None, 4)}[
        place
    ]
    x[rows] += 1e12
    y[rows] -= 1e12
    weights[rows] = LIGHT
    return x, y, weights


def large_group(shape, place):
    """Each of two groups has its own slope, and one has values 1e9 times as large."""
    x, y, weights = ordinary_rows(shape)
    order = np.arange(len(x))
    is_large = {"first": order < len(x) / 2, "last": order >= len(x) / 2, "mixed": order % 2 == 0}[place]
    x[:, 0] = np.where(is_large, 1e9 * (x[:, 0] + 100), 0)
    x[:, 1] *= ~is_large
    return x, y, weights


def by_ridge(x, y, weights):
    fit = fitline.Ridge(alpha=ALPHA * weights.sum()).fit(x, y, weights)
    return np.r_[fit.intercept_, fit.coef_]


def by_elastic_net(x, y, weights):
    fit = fitline.ElasticNet(alpha=ALPHA, l1_ratio=1e-300).fit(x, y, weights)
    return np.r_[fit.intercept_, fit.coef_]


def by_formula(x, y, weights):
    columns = {f"x{j}": column for j, column in enumerate(x.T)}
    formula = "y ~ " + " + ".join(columns)
    options = {"penalty": "ridge", "lambda_": ALPHA, "standardize": False}
    model = fitline.fit(formula, columns | {"y": y, "w": weights}, weights="w", **options)
    return model.coef


@pytest.mark.parametrize("fit", [by_ridge, by_elastic_net, by_formula])
@pytest.mark.parametrize("place", ["first", "last", "mixed"])
@pytest.mark.parametrize("make", [light_rows, large_group])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_ridge_agrees_with_exact_fractions(shape, make, place, fit):
    x, y, weights = make(shape, place)
    deviations = np.r_[1, np.sqrt(np.cov(x.T, aweights=weights).diagonal())]
    wanted = exact_ridge(x, y, weights) * deviations
    assert_allclose(fit(x, y, weights) * deviations, wanted, rtol=0, atol=1e-10 * abs(wanted).max())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fit", [by_elastic_net, by_formula])
def test_one_huge_column_among_too_many_for_their_products_leaves_the_ridge_exact(fit):
    x, y, weights = large_group((6, 8300), "mixed")
    wanted = exact_ridge(x, y, weights) * np.r_[1, x.std(axis=0)]
    if fit is by_formula:
        found = fitline.fit(x, y, penalty="ridge", lambda_=ALPHA, standardize=False).coef
    else:
        found = fit(x, y, weights)
    assert_allclose(found * np.r_[1, x.std(axis=0)], wanted, rtol=0, atol=1e-10 * abs(wanted).max())


@pytest.mark.parametrize("penalty", ["lasso", "ridge"])
def test_validating_many_columns_from_their_rows_gives_the_errors_of_their_moments(penalty):
    """Several responses go by the moments of the folds. One column is constant outside a fold."""
    random = np.random.default_rng(0)
    x = random.standard_normal((1200, 512)) + 5
    x[:, 7] = np.arange(len(x)) == 3
    columns = {f"x{j}": column for j, column in enumerate(x.T)}
    y = x[:, :20].sum(axis=1) + random.standard_normal(len(x))
    data = columns | {"y": y, "z": y, "w": random.uniform(0.5, 2, len(x))}
    options = {"penalty": penalty, "folds": 2, "weights": "w"}
    held = fitline.fit("y ~ . - z", data, **options).to_dict()
    summed = fitline.fit("cbind(y, z) ~ .", data, **options).to_dict()["responses"][0]
    for part, figure in [("path", "cv_error"), ("coefficients", "estimate")]:
        assert_allclose(
            *([row[figure] for row in fit[part]] for fit in (held, summed)), rtol=1e-7, atol=1e-10
        )
