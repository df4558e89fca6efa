"""Large row-major arrays are read where they lie, and must give what the same columns give."""

import numpy as np
import pytest

import fitline

ROWS = 70_003  # enough to be sampled first, and no whole number of vectors


def draw(columns, family="binomial"):
    random = np.random.default_rng(columns)
    x = random.standard_normal((ROWS, columns))
    link = 0.2 + x @ random.standard_normal(columns) / columns
    y = random.poisson(np.exp(link)) if family == "poisson" else random.logistic(size=ROWS) < link
    return x, y.astype(float)


def assert_same_as_columns(x, y, **options):
    by_rows, by_columns = (fitline.fit(a, y, **options).to_dict() for a in (x, np.asfortranarray(x)))
    assert by_rows["converged"] and by_rows["n"] == by_columns["n"]
    for name in "estimate", "std_error":
        found, wanted = ([c[name] for c in model["coefficients"]] for model in (by_rows, by_columns))
        assert found == pytest.approx(wanted, rel=1e-7, abs=1e-10)


@pytest.mark.parametrize("columns", [8, 13, 41])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_rows_give_the_fit_of_columns(columns, family):
    assert_same_as_columns(*draw(columns, family), family=family)


def test_floats_slices_weights_and_far_or_huge_columns_do_too():
    x, y = draw(12)
    assert_same_as_columns(x.astype(np.float32), y, family="binomial")
    assert_same_as_columns(x[::-1], y[::-1], family="binomial")
    assert_same_as_columns(x[:, 1:10], y, family="binomial", link="probit")
    assert_same_as_columns(x, y, family="binomial", weights=1 + np.arange(ROWS) % 3)
    assert_same_as_columns(x + 1e9, y, family="binomial")
    assert_same_as_columns(x * 1e100, y, family="binomial")


@pytest.mark.parametrize("column", [0, 8, 9])
def test_a_missing_value_outside_the_sample_costs_only_its_row(column):
    x, y = draw(9)
    (x[:, column] if column < 9 else y)[ROWS - 2] = np.nan
    assert fitline.fit(x, y, family="binomial").to_dict()["n"] == ROWS - 1
    assert_same_as_columns(x, y, family="binomial")


@pytest.mark.parametrize(("family", "strength"), [("binomial", 1), ("binomial", 6), ("poisson", 2)])
@pytest.mark.parametrize(("rows", "last_column_from"), [(2001, 0), (9001, 0), (9001, 8800)])
def test_a_wide_fit_that_reuses_its_information_ends_at_the_maximum(family, strength, rows, last_column_from):
    """The longer tables start from the cross-products of a sample, which may lack the last column."""
    random = np.random.default_rng(strength)
    x = np.column_stack([np.ones(rows), random.standard_normal((rows, 110))])
    x[:last_column_from, -1] = 0
    link = strength * x[:, 1:].sum(axis=1) / np.sqrt(110)
    y = random.poisson(np.exp(link)) if family == "poisson" else random.logistic(size=len(x)) < link
    found = fitline.fit(x[:, 1:], y.astype(float), family=family).to_dict()["coefficients"]
    link = x @ [c["estimate"] for c in found]
    mean = np.exp(link) if family == "poisson" else 1 / (1 + np.exp(-link))
    covariance = np.linalg.inv(x.T * (mean if family == "poisson" else mean * (1 - mean)) @ x)
    assert covariance @ x.T @ (y - mean) == pytest.approx(np.zeros(111), abs=1e-11)
    assert [c["std_error"] for c in found] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-7)


def test_an_infinite_value_is_named():
    x, y = draw(9)
    x[ROWS - 2, 4] = np.inf
    with pytest.raises(ValueError, match=f"row {ROWS - 2}.*x5"):
        fitline.fit(x, y, family="binomial")


def test_threads_change_no_bit():
    x, y = draw(9)
    one, three = (fitline.fit(x, y, family="binomial", threads=threads).coef for threads in (1, 3))
    assert one.tobytes() == three.tobytes()
