"""Fits of many columns take short cuts. Moments, which hold all the products, are the reference."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.sparse import csr_array

import fitline

ROWS, COLUMNS = 37, 190
pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, COLUMNS))).add_prefix("x")
    return frame.assign(y=random.normal(size=ROWS))


CHANGES = {
    "plain": lambda t: t,
    "dependent columns": lambda t: t.assign(x1=0.0, x3=t.x0 - t.x2, x5=7.0, x150=0.0, x151=t.x0),
    "many empty columns": lambda t: t.assign(**{f"x{j}": 0.0 for j in range(0, 40, 2)}),
    "scales and timestamps": lambda t: t.assign(x0=1.7e9 + t.x0, x1=1e90 * t.x1, x99=1e-90 * t.x99),
    "factors": lambda t: t.assign(x2=np.resize(list("ab"), ROWS), x170=np.resize(list("abc"), ROWS)),
    "missing values": lambda t: t.assign(x180=t.x180.where(t.index > 3)),
    "repeated rows": lambda t: pd.concat([t, t[:3].assign(y=1.0)], ignore_index=True),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ 0 + ."])
def test_a_wide_fit_equals_the_fit_from_all_the_moments(formula, change):
    data = change(table())
    model, moments = fitline.fit(formula, data), fitline.Moments(formula)
    moments.add(data)
    expected = moments.solve()
    assert model.terms == expected.terms and model.warnings == expected.warnings
    assert np.asarray(model.coef) == approx(np.asarray(expected.coef), rel=1e-13, abs=0, nan_ok=True)
    new = pd.concat([data, data.assign(x160=data.x160 + 1e-3), data.assign(x4=0.0)])
    assert model.predict(new) == approx(expected.predict(new), rel=1e-9, nan_ok=True)


def test_a_wide_fit_of_a_file_predicts_only_mixtures_of_its_rows_once_it_is_saved(scratch):
    data = table()
    data.to_csv("wide.csv", index=False)
    fitline.fit("y ~ .", "wide.csv", weights="1 + x0^2").save("model.json")
    shares = np.random.default_rng(1).dirichlet(np.ones(ROWS), size=5)
    mixed = pd.DataFrame(shares @ data.to_numpy(), columns=data.columns)
    model = fitline.load("model.json")
    assert model.predict(mixed) == approx(mixed.y.to_numpy(), rel=1e-9)
    assert np.isnan(model.predict(mixed.assign(x189=0.0))).all()


def correlate(x):
    return x + 30 * x[:, :1]


def put(x, column):
    return np.c_[column * np.ones(len(x)), x[:, 1:]]


DESCENDED = {
    "plain": (lambda x: x, {}),
    "by columns": (np.asfortranarray, {"l1_ratio": 0.5}),
    "no intercept": (lambda x: x + 0.1, {"fit_intercept": False}),
    "positive": (lambda x: x, {"positive": True}),
    "a constant": (lambda x: put(x, 3), {}),
    "timestamps": (lambda x: put(x, 1.7e9 + x[:, 0]), {}),
    "a huge column": (lambda x: put(x, 1e200 * x[:, 0]), {}),
    "too correlated to descend": (correlate, {}),
}


@pytest.mark.parametrize("rows", [260, 700])
@pytest.mark.parametrize(("change", "options"), DESCENDED.values(), ids=DESCENDED)
def test_coordinate_descent_on_many_columns_ends_where_the_exact_moments_do(rows, change, options):
    random = np.random.default_rng(rows)
    x, weights = random.normal(size=(rows, 270)), random.uniform(size=rows).round(1)
    y = x[:, :100] @ random.normal(size=100) + random.normal(size=rows)
    options = {"alpha": 0.2, "l1_ratio": 1} | options
    found = fitline.ElasticNet(**options).fit(change(x), y, weights)
    exact = fitline.ElasticNet(**options).partial_fit(change(x), y, weights)
    assert found.coef_ == approx(exact.coef_, rel=1e-10, abs=1e-10)
    assert (found.coef_ == 0).tolist() == (exact.coef_ == 0).tolist()
    assert found.intercept_ == approx(exact.intercept_, rel=1e-9)


def test_a_lasso_of_many_columns_names_a_value_that_is_not_finite():
    x = np.random.default_rng(0).normal(size=(400, 270))
    x[5, 7] = np.inf
    with pytest.raises(ValueError, match="row 5 and column 7"):
        fitline.Lasso().fit(x, x[:, 0])


@pytest.mark.parametrize("ratio", [1, 0.5])
def test_a_path_of_many_active_columns_meets_the_conditions_of_a_minimum_at_each_alpha(ratio):
    random = np.random.default_rng(0)
    x = random.normal(size=(1600, 820))
    y = x @ random.normal(size=820)
    alphas, points, _ = fitline.enet_path(x, y, l1_ratio=ratio, alphas=np.geomspace(0.02, 0.01, 6))
    slopes = x.T @ (y[:, None] - x @ points) / len(y) / alphas - (1 - ratio) * points
    assert np.count_nonzero(points[:, 0]) > 770 and np.abs(slopes).max() < ratio + 1e-6
    assert slopes[points != 0] == approx(ratio * np.sign(points[points != 0]), abs=1e-6)


def test_a_sparse_ridge_of_very_unequal_columns_has_the_coefficients_of_the_dense_one():
    random = np.random.default_rng(0)
    x = random.normal(size=(150, 1800)) * (random.random((150, 1800)) < 0.01)
    x *= np.exp(4 * random.normal(size=1800))
    y = random.normal(size=150)
    assert fitline.Ridge().fit(csr_array(x), y).coef_ == approx(fitline.Ridge().fit(x, y).coef_, abs=1e-8)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_wide_frame_gives_the_fit_of_its_columns(library):
    columns = {name: values.to_numpy() for name, values in table().items()}
    columns |= {
        "x3": np.arange(ROWS) % 4,
        "x5": ["a", "b", "c"] * 12 + ["a"],
        "x7": [None, *columns["x7"][1:]],
    }
    model, expected = fitline.fit("y ~ .", library.DataFrame(columns)), fitline.fit("y ~ .", columns)
    assert model.to_dict() == expected.to_dict()


def test_weights_whose_index_is_not_that_of_a_wide_frame_are_refused():
    with pytest.raises(ValueError, match="different indexes"):
        fitline.fit("y ~ .", table(), weights=pd.Series(1.0, range(1, ROWS + 1)))
