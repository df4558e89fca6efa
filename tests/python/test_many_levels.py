"""A factor of many levels is eliminated as a block. Its dummies, written as columns, are the reference."""

import warnings

import numpy as np
import pytest
from pytest import approx

import fitline

LEVELS = 110
NAMES = [f"d{level}" for level in range(1, LEVELS)]
DUMMIES = " + ".join(NAMES)


def table(seed=0, rows=900):
    random = np.random.default_rng(seed)
    g = np.concatenate([np.tile(np.arange(LEVELS), 3), random.integers(LEVELS, size=rows - 3 * LEVELS)])
    x, z = random.normal(size=rows) + g / 40, random.exponential(size=rows)
    columns = {"g": g, "x": x, "z": z, "t": 1.7e9 + random.integers(1000, size=rows), "size": np.cos(g)}
    columns |= {"region": g // 30, "w": random.uniform(0.2, 3, rows), "c": random.integers(300, size=rows)}
    columns["y"] = 2 * x - z + np.sin(g) + random.standard_t(4, rows) * (1 + z)
    return columns | {name: 1.0 * (g == level) for level, name in enumerate(NAMES, 1)}


def both(formula, data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [fitline.fit(formula.format(term), data, **options) for term in ("factor(g)", DUMMIES)]


def numbers(fit):
    result = fit.to_dict()
    values = [row[key] for row in result["coefficients"] for key in ("estimate", "std_error")]
    return np.array(
        values + [result[key] for key in ("rank", "sse", "r_squared", "f_statistic", "aic")], float
    )


def assert_same(got, want, tolerance=1e-9):
    np.testing.assert_allclose(numbers(got), numbers(want), rtol=tolerance, atol=1e-12)


ERRORS = [{}, {"se": "hc1"}, {"se": "hc3"}, {"cluster": "c"}, {"se": "newey-west"}]


@pytest.mark.parametrize("errors", ERRORS, ids=str)
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + {} + t + x:z",
        "y ~ size + x + factor(region) + {}",  # these take the places of the last dummies that they depend on
        "y ~ {} + size + x",
    ],
)
def test_the_fit_and_its_predictions_are_those_of_the_dummies(formula, errors):
    data = table()
    got, want = both(formula, data, weights="w", covariance=True, test="x = 2", **errors)
    assert_same(got, want)
    np.testing.assert_allclose(
        *(np.array(fit.covariance, float) for fit in (got, want)), rtol=1e-6, atol=1e-9
    )
    assert got.to_dict()["test"] == approx(want.to_dict()["test"])
    np.testing.assert_allclose(
        *(fit.predict(data, interval="confidence") for fit in (got, want)), rtol=1e-8, atol=1e-9
    )


def test_with_no_intercept_every_level_has_a_dummy():
    data = table()
    data["d0"] = 1.0 * (data["g"] == 0)
    got = fitline.fit("y ~ 0 + factor(g) + x", data, se="hc1")
    assert_same(got, fitline.fit(f"y ~ 0 + d0 + {DUMMIES} + x", data, se="hc1"))


def test_a_lone_row_of_a_level_leaves_the_robust_f_a_value():
    data = table()
    keep = (data["g"] != 7) | (np.arange(len(data["g"])) == 7)
    assert_same(*both("y ~ x + {}", {name: values[keep] for name, values in data.items()}, se="hc1"), 1e-6)


def test_diagnostics_and_the_analysis_of_variance_are_those_of_the_dummies():
    got, want = (
        fit.to_dict() for fit in both("y ~ x + {} + z", table(), weights="w", diagnostics=True, anova=True)
    )
    ours, theirs = got["diagnostics"].pop("vif"), want["diagnostics"].pop("vif")
    assert got["diagnostics"] == approx(want["diagnostics"])
    assert [ours["x"], ours["z"]] == approx([theirs["x"], theirs["z"]])
    first, *dummies, last = (row["sum_sq"] for row in want["anova"])
    assert [row["sum_sq"] for row in got["anova"]] == approx([first, sum(dummies), last])

    data = table()
    correlations = np.corrcoef([data[name] for name in ["x", "z", *NAMES]])
    blocks = np.linalg.det(correlations[:2, :2]) * np.linalg.det(correlations[2:, 2:])
    vif = fitline.fit("y ~ x + factor(g) + z", data, diagnostics=True).to_dict()["diagnostics"]["vif"]
    assert vif["factor(g)"] == approx(blocks / np.linalg.det(correlations))


@pytest.mark.parametrize("errors", ERRORS[:2] + ERRORS[3:4], ids=str)
def test_a_saved_model_keeps_the_block(tmp_path, errors):
    data = table()
    model, _ = both("y ~ size + x + {}", data, **errors)
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert_same(loaded, model, 1e-14)
    np.testing.assert_array_equal(*(fit.predict(data, interval="confidence") for fit in (loaded, model)))


@pytest.mark.parametrize("errors", ERRORS[:2], ids=str)
@pytest.mark.parametrize("loss", [{"loss": "huber"}, {"loss": "quantile", "tau": 0.3}], ids=str)
def test_a_robust_loss_gives_the_fit_of_the_dummies(loss, errors):
    assert_same(*both("y ~ x + {} + z", table(), weights="w", **loss, **errors), 1e-7)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("tau", [0.5, 0.9])
def test_a_quantile_reaches_the_minimum_among_ties(seed, tau):
    data = table(seed)
    data |= {"y": np.maximum(np.round(data["y"] - 2), 0), "x": np.round(data["x"])}
    got, want = (fit.to_dict() for fit in both("y ~ x + {} + z", data, loss="quantile", tau=tau))
    assert got["converged"]
    assert got["objective"] == approx(want["objective"], rel=1e-11)


def test_descent_has_the_cost_of_the_dummies():
    data = table()
    point = np.linspace(-1, 1, LEVELS + 1)
    got, want = (
        fitline.cost(f"y ~ x + {term}", data, at=[point]).to_dict() for term in ("factor(g)", DUMMIES)
    )
    assert got["points"][0]["gradient"] == approx(want["points"][0]["gradient"])
