"""Fits on Dask data frames, against the same rows on one machine."""

import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import fitline

FORMULA = "y ~ poly(x, 2) + town * z + factor(year)"
ROWS = 3000
ON_LOOPBACK = {
    "n_workers": 3,
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


def make_rows():
    """Each town is in a few partitions, and each firm in most."""
    random = np.random.default_rng(4)
    rows = pd.DataFrame(
        {
            "x": random.normal(1e3, 1, ROWS),
            "z": random.normal(size=ROWS),
            "town": np.repeat(["Ulsan", "Seoul", "Daegu", "Busan"], ROWS // 4),
            "firm": random.integers(0, 60, ROWS).astype(str),
            "year": random.integers(2015, 2024, ROWS),
            "w": random.integers(0, 5, ROWS),
        }
    )
    rows["y"] = rows.x + rows.z * random.normal(size=ROWS)
    rows.loc[random.random(ROWS) < 0.03, "firm"] = None
    rows.loc[:99, "y"] = np.nan
    rows.loc[1000:1099, "town"] = None
    return rows


WHOLE = make_rows()
META = WHOLE.iloc[:0].astype({"town": "category"})
# Among them are partitions with no rows, with one, and with none that is complete.
CUTS = [0, 0, 100, 101, 103, 103, *range(200, ROWS + 1, 100)]
SLICES = [slice(first, end) for first, end in zip(CUTS, CUTS[1:], strict=False)]


def partition(rows):
    return WHOLE.iloc[rows].astype({"town": "category"})


def split(make=partition):
    return dd.from_map(make, SLICES, meta=META)


def assert_same(got, want):
    if isinstance(want, dict):
        assert got.keys() == want.keys()
        got, want = [got[key] for key in want], list(want.values())
    if isinstance(want, list):
        for one, other in zip(got, want, strict=True):
            assert_same(one, other)
    else:
        assert got == (pytest.approx(want, rel=1e-9, abs=1e-13) if isinstance(want, float) else want)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w", "where": "year > 2016", "anova": True, "test": "z = 0", "level": 0.9},
        {"se": "hc0"},
        {"se": "hc1", "covariance": True, "anova": True, "test": "z = 0"},
        {"se": "hc2", "weights": "w"},
        {"se": "hc3", "where": 'town != "Daegu"'},
        {"cluster": "firm", "weights": "w"},
        {"se": "newey-west", "lags": 7},
    ],
    ids=str,
)
def test_the_model_is_that_of_one_machine(options):
    assert_same(
        fitline.fit(FORMULA, split(), **options).to_dict(), fitline.fit(FORMULA, WHOLE, **options).to_dict()
    )


@pytest.mark.filterwarnings("ignore:F has no value")
@pytest.mark.parametrize("formula", [None, "cbind(y, x) ~ .", 'y ~ relevel(town, ref = "Seoul") + X'])
def test_two_way_clusters_span_partitions_and_stay_out_of_the_dot(formula):
    got, want = (fitline.fit(formula, data, cluster=["firm", "year"]) for data in (split(), WHOLE))
    assert_same(got.to_dict(), want.to_dict())


PANEL = WHOLE.assign(
    person=np.where(np.arange(ROWS) % 200 == 150, -np.arange(ROWS), np.arange(ROWS) % 97),
    region=np.arange(ROWS) % 97 // 5,
    price=WHOLE.z + WHOLE.w + np.cos(np.arange(ROWS)),
    wide=np.where(np.arange(ROWS) == 350, 99, np.arange(ROWS) % 31),
)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ poly(x, 2) + town * z | person", {"anova": True}),
        ("cbind(y, x) ~ z + factor(wide) | person", {"se": "hc3", "weights": "w"}),
        ("y ~ x * z | person", {"cluster": "region"}),
        ("y ~ x * z | person", {"cluster": "town", "keep_singletons": True}),
        ("y ~ x | person", {"cluster": ["firm", "region"], "weights": "w"}),
        ("y ~ x | town^year", {"se": "newey-west", "lags": 3}),
        ("y ~ x | person | price ~ z + w", {"cluster": "region"}),
    ],
    ids=str,
)
def test_an_absorbed_factor_gives_the_model_of_one_machine(formula, options):
    """Some people are singletons. Each lies in one region, but in one town only within a partition."""
    frame = dd.from_pandas(PANEL, npartitions=12)
    got, want = (fitline.fit(formula, data, **options) for data in (frame, PANEL))
    assert_same(got.to_dict(), want.to_dict())
    rows = PANEL.dropna().query("w > 0 and wide < 99")
    np.testing.assert_allclose(got.predict(rows), want.predict(rows), rtol=1e-12)


OUTCOMES = WHOLE.assign(
    yes=np.where(WHOLE.y > WHOLE.x + WHOLE.z / 4, "yes", "no"),
    count=np.where(WHOLE.town == "Daegu", 0, np.floor(np.abs(WHOLE.y - WHOLE.x) * 3)),
    kind=np.select(
        [WHOLE.index > 2900, WHOLE.y > WHOLE.x + WHOLE.z, WHOLE.w > 2], ["late", "high", "heavy"], "plain"
    ),
)


@pytest.mark.filterwarnings("ignore:separation")
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (
            "yes ~ poly(x, 2) + town * z",
            {"family": "binomial", "weights": "w", "cluster": "firm", "ratios": True},
        ),
        ("cbind(w, 4 - w) ~ z", {"family": "quasibinomial", "link": "probit", "se": "hc3", "anova": True}),
        ("count ~ z + town + offset(log(w + 1))", {"family": "poisson", "se": "hc1"}),
        ("abs(z) ~ x", {"family": "gamma", "where": "year > 2016"}),
        ("kind ~ x + z", {"family": "multinomial", "cluster": "firm"}),
        ("kind ~ x + z", {"family": "multinomial", "penalty": "lasso", "lambda_": 0.01}),
    ],
    ids=str,
)
def test_a_family_gives_the_model_of_one_machine(formula, options):
    """No one in Daegu has a count, which is separation, and one kind is only in the last partition."""
    frame = dd.from_map(
        lambda rows: OUTCOMES.iloc[rows], [slice(0, 0), slice(0, 100), slice(100, 2000), slice(2000, None)]
    )
    got, want = (fitline.fit(formula, data, **options).to_dict() for data in (frame, OUTCOMES))
    assert_same(without_iterations(got), without_iterations(want))


def without_iterations(figures):
    if isinstance(figures, dict):
        return {key: without_iterations(value) for key, value in figures.items() if key != "iterations"}
    return [without_iterations(value) for value in figures] if isinstance(figures, list) else figures


@pytest.mark.filterwarnings("ignore:group", "ignore:rows left out")
@pytest.mark.parametrize(
    "options",
    [{"cluster": "firm", "weights": "w", "where": "year > 2015"}, {"se": "newey-west", "lags": 700}],
    ids=str,
)
def test_groups_have_the_robust_errors_of_one_machine(options):
    """Some towns have fewer rows than the lags, and so no fit."""
    got, want = (fitline.fit("y ~ x + z", data, by="town", **options) for data in (split(), WHOLE))
    assert_same(got.to_dict(), want.to_dict())


def test_a_singleton_with_a_level_of_its_own_has_no_effect():
    frame = dd.from_pandas(PANEL, npartitions=3)
    got, want = (fitline.fit("y ~ factor(wide) | person", data).fixed_effects() for data in (frame, PANEL))
    assert got["person"] == pytest.approx(want["person"], rel=1e-12, nan_ok=True)
    assert np.isnan(got["person"]["-350"])


def test_a_row_of_leverage_one_gives_the_same_warning():
    formula = f"y ~ I(x == {float(WHOLE.x[2500])!r})"
    with pytest.warns(fitline.FitlineWarning, match="1 of the rows has leverage 1"):
        fitline.fit(formula, split(), se="hc3")


def test_only_the_named_columns_are_read():
    asked = []

    def read(rows, columns=None):
        asked.append(columns)
        return partition(rows)[columns]

    fitline.fit("y ~ x", split(read), weights="w", cluster="firm")
    assert len(asked) == 2 * len(SLICES)
    assert {frozenset(columns) for columns in asked} == {frozenset(["x", "y", "w", "firm"])}


def test_a_model_predicts_for_each_partition():
    frame = dd.from_pandas(WHOLE, npartitions=4)
    model = fitline.fit("y ~ x + town", frame)
    predicted = frame.map_partitions(
        lambda rows: rows.assign(fit=model.predict(rows)), meta=frame.dtypes.to_dict() | {"fit": float}
    )
    np.testing.assert_array_equal(predicted["fit"].compute(), model.predict(WHOLE))


def test_parquet_files_are_fitted(tmp_path):
    dd.from_pandas(WHOLE, npartitions=12).to_parquet(tmp_path)
    got, want = (fitline.fit("y ~ x + town", data, se="hc1") for data in (dd.read_parquet(tmp_path), WHOLE))
    assert_same(got.to_dict(), want.to_dict())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"penalty": "lasso"}, "penalty= needs a number for lambda_="),
        ("y ~ x", {"diagnostics": True}, "diagnostics= is not supported on a Dask"),
        ("w ~ x", {"family": "poisson", "by": "town"}, "each group of a family"),
        ("w ~ x | firm", {"family": "poisson"}, "add it as a term"),
        ("z ~ x", {"family": "poisson"}, r"partition \d+: row \d+.*'z'"),
        ("I(z > 0) ~ z", {"family": "binomial", "where": "abs(z) > 1"}, "complete separation"),
        ("y ~ x", {"se": "newey-west"}, "needs lags="),
        ("y ~ x | firm + year", {}, "only one factor: the effects of several"),
        ("y ~ x | firm", {"by": "town"}, "by group cannot also absorb"),
        ("y ~ twon", {}, "did you mean 'town'"),
        ("y ~ x", {"where": "year < 0"}, "no rows"),
        ("y ~ log(w)", {}, r"partition \d+: row \d+ .*log\(w\) has no finite value"),
    ],
)
def test_what_cannot_be_done_is_named(formula, options, message):
    with pytest.raises(ValueError, match=message):
        fitline.fit(formula, split(), **options)


def test_rows_that_change_between_the_passes_are_an_error():
    reads = []

    def shrinking(rows):
        reads.append(rows)
        return partition(rows).iloc[int(len(reads) > len(SLICES)) :]

    with pytest.raises(ValueError, match="second pass.*other rows"):
        fitline.fit("y ~ x", split(shrinking), se="hc1")


def test_workers_that_are_killed_midway_change_no_bit(tmp_path, monkeypatch):
    pieces = [partition(rows) for rows in SLICES]
    options = {"cluster": ["firm", "year"], "weights": "w"}
    undisturbed = fitline.fit("y ~ x + town", split(), **options).to_dict()
    fit_pieces, dooms = fitline._core.fit_pieces, iter(["doomed-12", "doomed-25"])

    def doom_one_in_each_round(formula, ask, options):
        return fit_pieces(
            formula, lambda question: (tmp_path / next(dooms)).touch() or ask(question), options
        )

    def read_or_die(number):
        doom = tmp_path / f"doomed-{number}"
        if doom.exists():
            doom.rename(tmp_path / f"killed-{number}")
            os.kill(os.getpid(), signal.SIGKILL)
        return pieces[number]

    monkeypatch.setattr(fitline._core, "fit_pieces", doom_one_in_each_round)
    frame = dd.from_map(read_or_die, range(len(pieces)), meta=META)
    with LocalCluster(**ON_LOOPBACK, local_directory=tmp_path) as cluster, Client(cluster):
        got = fitline.fit("y ~ x + town", frame, **options).to_dict()
    assert sorted(path.name for path in tmp_path.glob("killed-*")) == ["killed-12", "killed-25"]
    assert got == undisturbed
    assert_same(got, fitline.fit("y ~ x + town", WHOLE, **options).to_dict())


def test_groups_are_those_of_one_machine_and_what_is_learnt_is_refused():
    frame = dd.from_pandas(WHOLE, npartitions=4)
    pieces, whole = (fitline.fit("y ~ x + z", rows, by="year") for rows in (frame, WHOLE))
    assert list(pieces) == list(whole)
    np.testing.assert_allclose(pieces.table()["estimate"], whole.table()["estimate"], rtol=1e-10)
    with pytest.raises(ValueError, match="could not be merged"):
        fitline.fit("y ~ scale(x)", frame)
