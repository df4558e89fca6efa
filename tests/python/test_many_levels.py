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
JOINED = [{"cluster": "region"}, {"cluster": ["c", "t"]}, {"se": "newey-west", "lags": 7}]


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


@pytest.mark.parametrize("errors", JOINED, ids=str)
def test_errors_that_join_levels_are_those_of_the_dummies(errors):
    data = {name: values[np.argsort(table()["g"] // 5, kind="stable")] for name, values in table().items()}
    assert_same(*both("y ~ x + {} + z", data, **errors), 1e-8)


@pytest.mark.parametrize(
    ("formula", "errors"),
    [
        *(("y ~ z + x * ({})", errors) for errors in [{}, {"se": "hc2"}, {"cluster": "c"}, JOINED[2]]),
        ("y ~ t * ({}) + size", {"se": "hc1"}),
    ],
    ids=str,
)
def test_a_slope_for_each_level_gives_the_fit_of_the_dummies(formula, errors, tmp_path):
    data = table()
    got, want = both(formula, data, weights="w", **errors)
    assert_same(got, want, 1e-7)
    got.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert_same(loaded, got, 1e-12)
    np.testing.assert_allclose(
        *(fit.predict(data, interval="confidence") for fit in (loaded, want)), rtol=1e-7
    )


def test_a_level_of_one_row_has_no_slope_of_its_own():
    data = table()
    keep = (data["g"] != 7) | (np.arange(len(data["g"])) == 7)
    got, want = both("y ~ x * ({})", {name: values[keep] for name, values in data.items()})
    assert got.to_dict()["coefficients"][LEVELS + 7]["estimate"] is None
    assert_same(got, want)


def test_slopes_with_no_dummies_are_those_of_the_products():
    data = table()
    products = {f"p{level}": data["z"] * (data["g"] == level) for level in range(LEVELS)}
    want = fitline.fit(f"y ~ x + {' + '.join(products)}", data | products, se="hc1")
    assert_same(fitline.fit("y ~ x + z:factor(g)", data, se="hc1"), want, 1e-7)


def test_a_second_factor_whose_levels_meet_few_of_the_first_gives_the_fit_of_the_dummies():
    data = table()
    data["h"] = (data["g"] + np.arange(len(data["g"])) % 3) // 2
    assert_same(*both("y ~ x + {} + factor(h)", data, se="hc1"), 1e-8)


@pytest.mark.parametrize("errors", [{}, {"se": "hc1"}, {"cluster": "c"}], ids=str)
@pytest.mark.parametrize("others", ["", ", x", " = 0, x = 2"])
def test_a_test_of_the_factor_is_that_of_its_dummies(errors, others):
    got, want = both("y ~ x + {} + z", table(), **errors)
    ours, theirs = got.test("g" + others), want.test(", ".join(NAMES) + others)
    assert (ours.df, ours.f_value) == (theirs.df, approx(theirs.f_value))


@pytest.mark.parametrize(
    "formula", ["x * factor(g) + z", "0 + factor(g) + factor(g):x", "x * relevel(factor(g), ref=7)"]
)
def test_the_effects_of_levels_are_mean_differences_of_predictions_for_each_response(formula):
    data = table()
    fit = fitline.fit(f"cbind(w, y) ~ {formula}", data, effects=True, cluster="c").to_dict()
    effects = {row["term"]: row for row in fit["responses"][1]["effects"]}
    model, baseline = fitline.fit(f"y ~ {formula}", data, cluster="c"), 7 if "relevel" in formula else 0
    for level in (1, 8, LEVELS - 1):
        means = (model.predict(data | {"g": np.full_like(data["g"], g)}).mean() for g in (level, baseline))
        assert effects[f"g[{level}]"]["estimate"] == approx(np.subtract(*means))
    if formula.endswith("z"):
        test = model.test(f"factor(g)[8] + {data['x'].mean()} * x:factor(g)[8]")
        assert effects["g[8]"]["std_error"] == approx(test.std_error)


def sse_of(data, *columns):
    design = np.column_stack([np.ones(len(data["y"])), *columns])
    return np.sum((data["y"] - design @ np.linalg.lstsq(design, data["y"])[0]) ** 2)


def test_sums_of_squares_and_inflation_with_a_slope_for_each_level_compare_the_models():
    data = table()
    x, g = data["x"], np.column_stack([data[name] for name in NAMES])
    slopes = x[:, None] * g
    both_main, whole = sse_of(data, x, g), sse_of(data, x, g, slopes)
    wanted = {
        1: [sse_of(data) - sse_of(data, x), sse_of(data, x) - both_main, both_main - whole],
        2: [sse_of(data, g) - both_main, sse_of(data, x) - both_main, both_main - whole],
        3: [sse_of(data, x, slopes) - whole, both_main - whole],
    }
    for kind, sums in wanted.items():
        result = fitline.fit(
            "y ~ x * factor(g)", data, anova=True, anova_type=kind, diagnostics=True
        ).to_dict()
        assert [row["sum_sq"] for row in result["anova"]][-len(sums) :] == approx(sums)

    def log_det(*columns):
        return np.linalg.slogdet(np.corrcoef(np.column_stack(columns).T))[1]

    inflation = log_det(g) + log_det(x, slopes) - log_det(x, g, slopes)
    assert np.log(result["diagnostics"]["vif"]["factor(g)"]) == approx(inflation)


def test_a_factor_loses_the_degrees_of_freedom_of_a_term_that_depends_on_it():
    data = table()
    with pytest.warns(UserWarning, match="size"):
        row = fitline.fit("y ~ factor(g) + size + x", data, anova=True, anova_type=2).to_dict()["anova"][0]
    whole = sse_of(data, data["x"], *(data[name] for name in NAMES))
    assert (row["df"], row["sum_sq"]) == (LEVELS - 2, approx(sse_of(data, data["x"], data["size"]) - whole))


def test_one_row_that_rules_the_scores_of_its_level_leaves_the_others_their_digits():
    data = table()
    data["y"][5] += 1e6
    data["w"][np.flatnonzero(data["g"] == 5)[1:]] = 1e4
    got, want = both("y ~ x + {}", data, weights="w", se="hc1")
    assert_same(got, want, 1e-6)
    np.testing.assert_allclose(*(fit.predict(data, interval="confidence") for fit in (got, want)), rtol=1e-8)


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


@pytest.mark.parametrize("errors", ERRORS[:2] + ERRORS[3:], ids=str)
def test_a_saved_model_keeps_the_block(tmp_path, errors):
    data = table()
    model, _ = both("y ~ size + x + {}", data, **errors)
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert_same(loaded, model, 1e-14)
    np.testing.assert_array_equal(*(fit.predict(data, interval="confidence") for fit in (loaded, model)))


def small_table():
    rows = np.arange(404)
    return {"g": rows % 101, "c": rows // 2, "x": np.cos(rows), "y": np.sin(rows**2)}


@pytest.mark.filterwarnings("ignore")
def test_a_file_of_version_2_with_level_scores_opens_whole(root):
    saved = fitline.load(root / "tests/saved/levels-2.json")
    assert_same(saved, fitline.fit("y ~ x * factor(g)", small_table(), cluster="c"))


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


def outcomes(family, always_zero=()):
    """Each level has a success and a failure, but for those whose response is always zero."""
    data, random = table(rows=1500), np.random.default_rng(1)
    mean = np.exp(data["x"] / 3 - 0.5)
    y = random.poisson(mean) if family == "poisson" else random.random(len(mean)) < mean / (1 + mean)
    y = np.concatenate([np.repeat([0.0, 1.0], LEVELS), y[2 * LEVELS :]])
    return data | {"y": np.where(np.isin(data["g"], always_zero), 0, y)}


def assert_same_family_fit(got, want):
    def statistics(result):
        values = [row[key] for row in result["coefficients"] for key in ("estimate", "std_error")]
        return np.array(values + [result[key] for key in ("n", "rank", "deviance", "null_deviance")], float)

    np.testing.assert_allclose(statistics(got.to_dict()), statistics(want.to_dict()), rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    ("formula", "family", "always_zero", "errors"),
    [
        *(("y ~ x + {} + t + x:z", "binomial", [3, 50, LEVELS - 1], errors) for errors in ERRORS),
        ("y ~ x + {} + offset(z)", "poisson", [], {"cluster": "region"}),
        ("y ~ size + x + factor(region) + {}", "binomial", [], {}),
        ("y ~ size + x + factor(region) + {}", "poisson", [29, 40], {"se": "hc1"}),
        ("y ~ {} + size + x", "poisson", [7], {}),
        ("y ~ x + {}", "binomial", [0, 8], {}),  # without the baseline, no dummy has a finite estimate
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:no prediction")
def test_a_family_has_the_fit_and_predictions_of_the_dummies(formula, family, always_zero, errors, tmp_path):
    data = outcomes(family, always_zero)
    got, want = both(formula, data, family=family, weights="w" if family == "poisson" else None, **errors)
    assert_same_family_fit(got, want)
    got.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert_same_family_fit(loaded, got)
    np.testing.assert_allclose(
        *(fit.predict(data, interval="confidence") for fit in (loaded, want)), rtol=1e-6, atol=1e-9
    )


def test_the_deviance_of_a_factor_is_what_its_dummies_save():
    data = outcomes("poisson", [5])
    with pytest.warns(fitline.FitlineWarning, match="separation"):
        row = fitline.fit("y ~ x + factor(g)", data, family="poisson", anova=True).to_dict()["anova"][1]
        without, whole = (
            fitline.fit(f"y ~ {terms}", data, family="poisson") for terms in ("x", f"x + {DUMMIES}")
        )
    saved = without.to_dict()["deviance"] - whole.to_dict()["deviance"]
    assert (row["df"], row["deviance"]) == (LEVELS - 1, approx(saved))
