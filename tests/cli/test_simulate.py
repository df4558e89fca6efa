"""fitline simulate: the truth that was asked for, and the same rows for a seed."""

import json
import statistics
from collections import Counter

import pytest
from pytest import approx

ROWS = 40000


def columns(fitline, *definitions):
    result = fitline.json("simulate", *definitions, "--rows", ROWS, "--seed", 1)
    return dict(zip(result["columns"], zip(*result["rows"], strict=True), strict=True))


def test_draws_have_their_distributions_and_are_independent(fitline):
    data = columns(fitline, "a = normal(3, 2)", "b = normal()", "u = uniform(-1, 3)", "c = choice(1, 5, 5)")
    assert (statistics.fmean(data["a"]), statistics.stdev(data["a"])) == approx((3, 2), abs=0.04)
    assert statistics.fmean(abs(b) > 1.96 for b in data["b"]) == approx(0.05, abs=0.005)
    assert statistics.quantiles(data["u"]) == approx([0, 1, 2], abs=0.04)
    assert Counter(data["c"])[5] / ROWS == approx(2 / 3, abs=0.01)
    assert statistics.correlation(data["a"], data["b"]) == approx(0, abs=0.02)
    assert statistics.correlation(data["b"][1:], data["b"][:-1]) == approx(0, abs=0.02)
    assert len(set(data["u"])) == ROWS


def test_a_column_can_depend_on_earlier_ones(fitline):
    data = columns(fitline, "g = choice('a', 'b')", "y = normal(sd = 1 + (g == 'b'), mean = 10 * (g != 'a'))")
    for level, truth in ("a", (0, 1)), ("b", (10, 2)):
        values = [y for g, y in zip(data["g"], data["y"], strict=True) if g == level]
        assert (statistics.fmean(values), statistics.stdev(values)) == approx(truth, abs=0.06)


def test_a_fit_recovers_the_truth(fitline):
    rows = fitline.run(
        "simulate", "x = normal(0, 1)", "y = 2.5 + 4*x + normal(0, 0.5)", "--rows", ROWS
    ).stdout
    model = fitline.json("fit", "-", stdin=rows)
    assert [c["estimate"] for c in model["coefficients"]] + [model["sigma"]] == approx(
        [2.5, 4, 0.5], abs=0.01
    )


def test_a_seed_fixes_the_rows_whatever_the_threads_the_count_and_later_columns(fitline):
    def first_column(*more, count=ROWS, seed=7):
        text = fitline.run("simulate", "x = normal(0, 1)", "--rows", count, "--seed", seed, *more).stdout
        return [line.split(",")[0] for line in text.splitlines()]

    rows = first_column("--threads", 1)
    for threads in range(2, 8):
        assert first_column("--threads", threads) == rows
    assert first_column("y = x + uniform() + normal()") == rows
    assert first_column(count=11) == rows[:12]
    assert first_column(seed=8)[1] != rows[1]


def test_what_is_written(fitline):
    done = fitline.run(
        "simulate", "`a,b` = row * 100000", "t = row / 3", "s = '=1+1'", "--rows", 2, "--digits", 3
    )
    assert done.stdout == "\"a,b\",t,s\n0,0,'=1+1\n100000,0.333,'=1+1\n"
    assert (
        fitline.run("simulate", "x = -row * 1e6", "y = 0.1", "--rows", 2).stdout
        == "x,y\n0,0.1\n-1000000,0.1\n"
    )
    assert fitline.run("simulate", "x = 1", "--rows", 0).stdout == "x\n"
    assert json.loads(fitline.run("simulate", "x = 1", "--rows", 0, "--json").stdout) == {
        "columns": ["x"],
        "rows": [],
    }


@pytest.mark.parametrize(
    ("definitions", "status", "reason"),
    [
        ([], 2, "definitions"),
        (["normal(0, 1)"], 2, "NAME = EXPRESSION"),
        (["y = x", "x = 1"], 2, "earlier column"),
        (["x = 1", "x = 2"], 2, "already defined"),
        (["x = normal(0, 1, 2)"], 2, "a mean and a standard deviation"),
        (["x = choice(1, 'a')"], 2, "all numbers or all text"),
        (["g = choice('a', 'b')", "y = 2 * g"], 2, "compared with text"),
        (["x = normal(0, -1)"], 1, "row 0"),
        (["x = log(5 - row)"], 1, "row 5"),
    ],
)
def test_a_bad_definition_is_refused(fitline, definitions, status, reason):
    assert reason in fitline.error("simulate", *definitions, status=status)
