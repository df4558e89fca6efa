"""Splines, scales, cuts and lags: what a formula takes from rows other than its own."""

import csv
import io
import json
import random
import statistics

import pytest
from test_inference import FOLDER, column, expect_within

UNITS, NEW = FOLDER / "units.csv", FOLDER / "new-units.csv"
ANSWERS = json.loads((FOLDER / "transform-answers.json").read_text())
LEARNT = "y ~ ns(x, 3) + scale(z) + cut(tied, 2)"


def fits(fitline, *arguments, **options):
    return [row["fit"] for row in fitline.json("predict", *arguments, **options)["predictions"]]


def learnt_by(fitline, formula, table, *options):
    fitline.run("fit", formula, table, "--save", "m.json", *options)
    content = json.loads((fitline.folder / "m.json").read_text())["content"]
    return [item["values"] for item in content["learnt"]]


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: " ".join(case["args"]))
def test_fits_and_predictions_are_those_of_r(fitline, case):
    formula, *options = case["args"]
    fit = fitline.json("fit", formula, UNITS, *options, "--save", "m.json")
    assert fit["n"] == case["n"]
    for key in ("estimate", "std_error"):
        expect_within(column(fit, key), case[key])
    if "predictions" in case:
        expect_within(fits(fitline, "m.json", NEW), case["predictions"])


def test_columns_are_named_for_their_calls_and_intervals_keep_their_order(fitline):
    fit = fitline.json("fit", "y ~ ns(z, 2) + cut(x*200, c(-Inf, 300, 1000, 1001, Inf)) + lag(w, 1:2)", UNITS)
    cut = "cut(x * 200, c(-Inf, 300, 1000, 1001, Inf))"
    cuts = [f"{cut}[(300,1000]]", f"{cut}[(1001,Inf]]"]
    assert column(fit, "term")[1:] == ["ns(z, 2)[1]", "ns(z, 2)[2]", *cuts, "lag(w, 1)", "lag(w, 2)"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.gauss(0, 1),
        lambda r: 1.7e9 + r.randrange(100_000),
        lambda r: r.choice([-1, 1]) * 10 ** r.uniform(-100, 100),
        lambda r: r.choice([0, 1, 1 + 2**-52, 2]) if r.random() < 0.99 else r.gauss(0, 1e6),
    ],
    ids=["normal", "times", "any size", "ties"],
)
def test_learnt_statistics_are_exact_and_the_same_on_any_threads(fitline, draw):
    source = random.Random(1)
    values = [float(draw(source)) for _ in range(40_001)]
    table = fitline.write("t.csv", "x,y\n" + "".join(f"{x!r},{i % 7}\n" for i, x in enumerate(values)))
    formula = "y ~ I(x - mean(x)) + cut(y, c(-Inf, quantile(x, c(0.125, 0.75)), Inf))"
    moments, quantiles = learnt_by(fitline, formula, table, "--threads", 1)
    assert quantiles == sorted(values)[5000::25_000]
    expect_within(moments[1:], [statistics.stdev(values), len(values)], 1e-14)
    assert moments[0] == pytest.approx(statistics.fmean(values), abs=1e-14 * moments[1], rel=1e-15)
    assert learnt_by(fitline, formula, table, "--threads", 3) == [moments, quantiles]


@pytest.mark.parametrize("options", [[], ["--loss", "huber"], ["--penalty", "ridge", "--lambda", "0.1"]])
def test_each_group_learns_from_its_own_rows(fitline, options):
    groups = fitline.json("fit", LEARNT, UNITS, "--by", "half", "--save", "all.json", *options)["groups"]
    for group in groups:
        only = ("--where", f'half == "{group["group"]}"')
        alone = fitline.json("fit", LEARNT, UNITS, *only, "--save", "one.json", *options)
        assert column(group, "term") == column(alone, "term")
        expect_within(column(group, "estimate"), column(alone, "estimate"))
    expect_within(fits(fitline, "all.json", NEW), fits(fitline, "one.json", NEW))


def test_groups_are_scored_on_their_own_scales_and_give_residuals(fitline):
    options = ("--by", "half", "--save", "m.json", "--residuals", "r.csv")
    groups = fitline.json("fit", "scale(y) ~ cut(scale(x), c(-1, 0, 1))", UNITS, *options)["groups"]
    score = fitline.json("score", "m.json", UNITS)
    assert score["n"] == sum(group["n"] for group in groups) < 100
    assert score["n"] + sum(group["n_dropped"] for group in groups) == 105
    assert score["n"] * score["rmse"] ** 2 == pytest.approx(sum(group["sse"] for group in groups))
    assert len((fitline.folder / "r.csv").read_text().splitlines()) == 1 + score["n"]


@pytest.mark.parametrize("formula", [LEARNT, "y ~ lag(x) + diff(z) + lag(half)"])
def test_a_pipe_gives_what_a_file_does(fitline, formula):
    piped = fitline.json("fit", formula, "-", "--se", "hc3", stdin=UNITS.read_text())
    assert piped == fitline.json("fit", formula, UNITS, "--se", "hc3")


def test_curves_descent_and_figures_take_them(fitline):
    formula = "y ~ scale(x) + lag(z)"
    want = column(fitline.json("fit", formula, UNITS, "--plot", "f.json"), "estimate")
    curve = fitline.json("curve", "y ~ a + b * scale(x) + c * lag(z)", UNITS)
    expect_within(column(curve, "estimate"), want, 1e-7)
    descent = fitline.json("descend", formula, UNITS)
    expect_within(descent["point"], want, 1e-5)
    for one in ("ns(x, 3)", "lag(x)", "cut(x, 3)", "tolower(g)"):
        fitline.run("fit", f"y ~ {one}", UNITS, "--plot", "f.json")


def test_the_effect_of_a_spline_is_the_mean_slope_of_its_predictions(fitline):
    fit = fitline.json("fit", "y ~ poly(z, 2) * ns(log(x), 3)", UNITS, "--effects", "--save", "m.json")
    rows = [row for row in csv.DictReader(io.StringIO(UNITS.read_text())) if row["y"] != "NA"]
    moved = (
        "x,z\n" + "".join(f"{float(row['x']) + step},{row['z']}\n" for row in rows) for step in (-1e-5, 1e-5)
    )
    below, above = (statistics.fmean(fits(fitline, "m.json", "-", stdin=text)) for text in moved)
    assert fit["effects"][1]["estimate"] == pytest.approx((above - below) / 2e-5, rel=1e-6)


def lags_of(fitline, table, *options):
    """What lag(x) is on each row, found as the prediction of a model that is just that."""
    fitline.run("fit", "y ~ offset(lag(x))", "-", "--save", "m.json", *options, stdin=table)
    predicted = fits(fitline, "m.json", "-", stdin=table)
    least = min(value for value in predicted if value is not None)
    return [None if value is None else round(value - least) + 1 for value in predicted]


@pytest.mark.parametrize(
    ("times", "lags"),
    [
        ("1990 1995 2005 2010", [None, 1, None, 3]),
        ("2024-01-31 2024-02-29 2024-04-30 2024-05-31", [None, 1, None, 3]),
        ("2024-03-07 2024-03-08 2024-03-11 2024-03-12", [None, 1, 2, 3]),
        ("0.5 0.75 NA 2", [None, 1, None, 2]),
        ("T1 T3 T2 T4", [None, 3, 1, 2]),
        ("1 2 9000000000 9000000001", [None, 1, None, 3]),
    ],
)
def test_periods_follow_from_the_times(fitline, times, lags):
    table = "t,x,y\n" + "".join(f"{time},{i + 1},{i * i}\n" for i, time in enumerate(times.split()))
    assert lags_of(fitline, table, "--panel", "t") == lags


def test_a_lag_stays_within_its_group_and_is_taken_before_the_condition(fitline):
    table = "g,x,y\n" + "".join(f"{'ab'[i % 2]},{i * i},{(i - 2) ** 2 * (1 + i % 2)}\n" for i in range(12))
    groups = fitline.json("fit", "y ~ lag(x)", "-", "--by", "g", "--where", "x > 4", stdin=table)["groups"]
    assert [(group["n"], group["n_dropped"]) for group in groups] == [(4, 0), (5, 0)]
    expect_within([column(group, "estimate")[1] for group in groups], [1, 2])


def test_predictions_with_lags_keep_their_rows_and_a_forecast_can_give_the_lag(fitline):
    fitline.run("fit", "y ~ lag(x)", "-", "--save", "m.json", stdin="x,y\n1,0\n2,2\n4,4\n3,8\n")
    done = fitline.run("predict", "m.json", "-", "--keep", stdin="note,x\na,5\n\nb,6\nc,7\n")
    rows = list(csv.reader(io.StringIO(done.stdout)))[1:]
    assert [row[0] for row in rows] == ["a", "", "b", "c"]
    expect_within([float(row[2]) for row in rows[2:]], [10, 12])
    expect_within(fits(fitline, "m.json", "-", stdin='"lag(x, 1)"\n21\n'), [42])


def test_a_fault_under_a_lag_names_its_line_however_far_down(fitline):
    rows = [f"{i},{i % 5 + 1},{i % 3}\n" for i in range(90_000)]
    rows[80_000] = "80000,0,1\n"
    table = fitline.write("t.csv", "t,x,y\n\n" + "".join(rows) + "7,1,1\n")
    assert "t.csv:80004: log(lag(x)) has no finite" in fitline.error("fit", "y ~ log(lag(x))", table)
    assert "t.csv:90003: an earlier row has the same time" in fitline.error(
        "fit", "y ~ lag(x)", table, "--panel", "t"
    )


def test_moments_merge_only_where_nothing_is_learnt(fitline):
    given = "y ~ ns(x, knots = c(3, 6), Boundary.knots = c(1, 9)) + scale(z, 1, 2) + cut(w, c(0, 2, 10))"
    for half in "pq":
        fitline.run("fit", given, UNITS, "--where", f'half == "{half}"', "--save-moments", half)
    merged, whole = fitline.json("merge", "p", "q"), fitline.json("fit", given, UNITS)
    expect_within(merged["coefficients"], whole["coefficients"])
    for term in ("ns(x, knots = 5)", "scale(x)", "lag(x)"):
        assert "could not be merged" in fitline.error(
            "fit", f"y ~ {term}", UNITS, "--save-moments", "m", status=2
        )


def test_hours_and_quarters_go_by_the_clock(fitline):
    times = [f"2024-{1 + hour // 2:02}-01T{hour:02}:00:00+09:00" for hour in range(24)]
    table = "t,y\n" + "".join(f"{time},{hour + 100 * (1 + hour // 6)}\n" for hour, time in enumerate(times))
    fit = fitline.json("fit", "y ~ 0 + hour(t) + quarter(t)", "-", stdin=table)
    expect_within(column(fit, "estimate"), [1, 100])


def test_a_saved_model_of_splines_and_lags_still_opens(fitline):
    formula = "y ~ ns(x, 3) + scale(lag(z)) + cut(tied, 2)"
    fitline.run("fit", formula, UNITS, "--panel", "unit,year", "--save", "m.json")
    saved = fitline.root / "tests/saved/transforms-2.json"
    expect_within(fits(fitline, saved, UNITS), fits(fitline, "m.json", UNITS))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["y ~ bs(x, 2)"], 2, "df must be a whole number from 3"),
        (["y ~ ns(x, 3, knots = 5)"], 2, "these knots make df 2"),
        (["y ~ ns(x, knots = 50)"], 1, "not between its boundary knots"),
        (["y ~ ns(0 * x, 1)"], 1, "needs a range of values"),
        (["y ~ scale(0 * x)"], 1, "cannot be scaled"),
        (["y ~ scale(log(tied))"], 1, "no finite value where column 'tied' is 0"),
        (["y ~ scale(log(z))"], 1, "no finite value where column 'z' is -"),
        (["y ~ cut(x, c(1, 5, 5))"], 1, "the break 5 twice"),
        (["y ~ cut(x, c(1, z))"], 2, "a number is needed"),
        (["y ~ cut(x, 3, labels = c('a'))"], 2, "each of the 3 intervals"),
        (["y ~ cut(x, 1:5000)"], 2, "limit of 1000"),
        (["y ~ lag(x, 0.5)"], 2, "whole number"),
        (["y ~ log(lag(x, 1:2))"], 2, "a term of their own"),
        (["y ~ " + "diff(" * 60 + "x" + ")" * 60], 2, "more steps than the limit"),
        (["y ~ x", "--where", "x > mean(x)"], 2, "cannot choose them"),
        (["y ~ x", "--panel", "unit,year"], 2, "there is neither"),
        (["y ~ lag(x)", "--panel", "unit,yaer"], 1, "did you mean 'year'"),
        (["y ~ ns(x, 2)", "--where", "x > 99"], 1, "no rows"),
    ],
)
def test_mistakes_are_explained(fitline, arguments, status, words):
    assert words in fitline.error("fit", arguments[0], UNITS, *arguments[1:], status=status)
