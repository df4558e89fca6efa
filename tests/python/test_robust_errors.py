"""Robust errors that take short cuts, against the sandwich written out in NumPy."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import fitline

ROWS = 40_000


def clustered_errors(design, y, clusters, weights):
    roots = np.sqrt(weights)
    q, r = np.linalg.qr(design * roots[:, None])
    residuals = y * roots - q @ (q.T @ (y * roots))
    sums = np.array([np.bincount(clusters, column * residuals) for column in q.T])
    count, (rows, rank) = len(set(clusters)), design.shape
    correction = count / (count - 1) * (rows - 1) / (rows - rank)
    return np.linalg.norm(np.linalg.solve(r, sums), axis=1) * np.sqrt(correction)


def clustered_table(clusters, noise=1.0, scale=1.0):
    random = np.random.default_rng(3)
    x, z, e = random.normal(size=(3, ROWS))
    y = x + 0.5 * z + noise * (e + np.sin(clusters))
    w = random.uniform(0.2, 3, ROWS)
    return {"x": (x + 30) * scale, "z": z, "y": y, "w": w, "c": clusters}


@pytest.mark.parametrize(
    ("clusters", "options"),
    [
        pytest.param(np.arange(ROWS) % 90, {}, id="few"),
        pytest.param(np.arange(ROWS) // 800, {}, id="few, in order"),
        pytest.param(np.arange(ROWS) % 9000, {}, id="many from the start"),
        pytest.param(np.maximum(np.arange(ROWS) % 50, np.arange(ROWS) - 37_000), {}, id="many at the end"),
        pytest.param(np.arange(ROWS) % 90, {"noise": 1e-5}, id="moments that cancel"),
        pytest.param(np.arange(ROWS) % 90, {"scale": 1e120}, id="huge values"),
    ],
)
def test_clusters_give_the_sandwich_in_one_pass_or_two(clusters, options):
    data = clustered_table(clusters, **options)
    design = np.column_stack([np.ones(ROWS), data["x"], data["z"], data["x"] * data["z"]])
    fit = fitline.fit("y ~ x * z", data, cluster="c", weights="w")
    assert_allclose(fit.std_errors, clustered_errors(design, data["y"], clusters, data["w"]), rtol=1e-9)


def test_few_clusters_of_a_file_give_the_same_bits_on_any_threads(tmp_path):
    clusters = np.arange(ROWS) % 70
    data = clustered_table(clusters)
    pl.DataFrame(data).with_columns(c=pl.format("town{}", "c")).write_csv(tmp_path / "towns.csv")
    one, three = (
        fitline.fit("y ~ x + z", tmp_path / "towns.csv", cluster="c", threads=threads) for threads in (1, 3)
    )
    assert one.to_dict() == three.to_dict()
    design = np.column_stack([np.ones(ROWS), data["x"], data["z"]])
    assert_allclose(one.std_errors, clustered_errors(design, data["y"], clusters, np.ones(ROWS)), rtol=1e-11)


@pytest.mark.parametrize("term", ["z", "factor(g)"])
@pytest.mark.parametrize(
    "options",
    [
        {"se": "hc1"},
        {"se": "hc3"},
        {"cluster": ["c", "h"]},
        {"se": "newey-west"},
        {"diagnostics": True, "effects": True},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore")
def test_several_responses_in_one_pass_give_what_each_gives_alone(term, options):
    random, rows = np.random.default_rng(8), np.arange(700)
    x, z, e, f = random.normal(size=(4, len(rows)))
    data = {"x": x, "z": z, "g": rows % 103, "c": rows % 151, "h": rows // 4, "w": np.exp(f), "flat": 0 * x}
    data |= {"a": x + e, "b": np.cumsum(f), "uneven": e * np.where(z > 2.5, 1e7, 1)}
    responses = ["flat", "a", "uneven", "b"]
    together = fitline.fit(f"cbind({', '.join(responses)}) ~ x + {term}", data, weights="w", **options)
    for response, got in zip(responses, together.to_dict()["responses"], strict=True):
        want = fitline.fit(f"{response} ~ x + {term}", data, weights="w", **options).to_dict()
        assert_allclose(statistics_of(got), statistics_of(want), rtol=1e-9, atol=1e-15)


def statistics_of(result):
    errors = [row["std_error"] for row in result["coefficients"]]
    tests = [value for key, value in result.get("diagnostics", {}).items() if key != "vif"]
    tests += [row[key] for row in result.get("effects", []) for key in ("estimate", "std_error")]
    return np.array([*errors, *tests, result["f_statistic"], result.get("lags")], float)


@pytest.mark.parametrize("se", ["classical", "hc0"])
@pytest.mark.parametrize("origin", [0, 1.7e9], ids=["in doubles", "timestamps, which cancel"])
def test_intervals_of_many_rows_are_those_of_the_centred_design(origin, se):
    random, groups = np.random.default_rng(4), np.arange(300) % 3
    x, z, y = random.integers(-99, 99, size=(3, len(groups))).astype(float)
    data = {"x": x + origin, "z": z, "g": groups, "y": y}
    q = np.linalg.qr(np.column_stack([np.ones_like(x), x, z, groups == 1, groups == 2]))[0]
    residuals = y - q @ (q.T @ y)
    variances = residuals**2 if se == "hc0" else np.full_like(y, residuals @ residuals / (len(y) - 5))
    fit, lower, _ = np.asarray(
        fitline.fit("y ~ x + z + factor(g)", data, se=se).predict(data, interval="confidence")
    ).T
    assert_allclose(
        fit - lower, stats.t.ppf(0.975, len(y) - 5) * np.sqrt((q @ q.T) ** 2 @ variances), rtol=1e-11
    )


def test_a_wide_design_with_a_factor_and_a_timestamp_gives_the_sandwich():
    random, clusters = np.random.default_rng(6), np.arange(603) % 67
    x, y, w = random.normal(size=(603, 21)), random.normal(size=603), random.uniform(1, 2, 603)
    x[:, 9] = random.integers(999, size=603)
    data = {f"x{j}": column + 1.7e9 * (j == 9) for j, column in enumerate(x.T)}
    fit = fitline.fit(
        f"y ~ factor(g) + {' + '.join(data)}",
        data | {"g": clusters % 2, "c": clusters, "y": y, "w": w},
        cluster="c",
        weights="w",
    )
    design = np.column_stack([np.ones(603), clusters % 2, x])
    assert_allclose(fit.std_errors[1:], clustered_errors(design, y, clusters, w)[1:], rtol=1e-11)
