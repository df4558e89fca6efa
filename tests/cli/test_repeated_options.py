"""No option that was given is ignored."""

import pytest

ROWS = "x,z,g,y\n" + "".join(f"{i},{i * i % 7},{'ab'[i % 2]},{i + i * i % 5}\n" for i in range(30))
CONDITIONS = ["x < 5 | x > 14", "g == 'a' | x == 15", "x != 20"]


@pytest.mark.parametrize("call", [["fit", "y ~ x"], ["curve", "y ~ a * x"], ["cost", "y ~ x", "--at=1,2"]])
def test_rows_must_meet_every_condition(fitline, call):
    fitline.write("all.csv", ROWS)
    lines = ROWS.splitlines(keepends=True)
    fitline.write("kept.csv", lines[0] + "".join(lines[1 + x] for x in (0, 2, 4, 15, 16, 18, 22, 24, 26, 28)))
    got = fitline.json(*call, "all.csv", *(f"--where={condition}" for condition in CONDITIONS))
    want = fitline.json(*call, "kept.csv")
    key = "points" if call[0] == "cost" else "sse"
    assert got[key] == want[key]


def test_conditions_may_outnumber_the_limit_on_nesting(fitline):
    conditions = [f"--where=x != {x}" for x in range(25, 175)]
    assert fitline.json("fit", "y ~ x", "-", *conditions, stdin=ROWS)["n"] == 25


def test_repeated_tests_are_one_joint_test(fitline):
    call = ["fit", "y ~ x + z", fitline.write("t.csv", ROWS)]
    assert fitline.json(*call, "--test", "x = 1", "--test=z = 0") == fitline.json(
        *call, "--test=x = 1, z = 0"
    )


@pytest.mark.parametrize("option", ["--by=g", "--se=hc1", "--level=0.9", "--threads=1", "--delimiter=,"])
def test_an_option_of_one_value_may_not_repeat(fitline, option):
    said = fitline.error("fit", "y ~ x", fitline.write("t.csv", ROWS), option, option, status=2)
    assert option.split("=")[0] + " is given twice" in said


def test_flags_and_lists_may_repeat(fitline):
    options = ["--quiet", "--quiet", "--na=-1", "--na=-2", "--cluster=g", "--cluster=z"]
    assert fitline.json("fit", "y ~ x", "-", *options, stdin=ROWS)["n"] == 30


@pytest.mark.parametrize(
    "command, options",
    [
        ("fit", ["--se", "HC1"]),
        ("fit", ["--penalty", "Lasso", "--lambda", "CV", "--folds", "3"]),
        ("descend", ["--method", "Adam", "--cost", "SSE", "--rate", "0.1", "--steps", "3"]),
    ],
)
def test_a_choice_may_be_in_any_letter_case(fitline, command, options):
    call = [command, "y ~ x", fitline.write("t.csv", ROWS)]
    assert fitline.json(*call, *options) == fitline.json(*call, *map(str.lower, options))


def test_moments_are_saved_beside_a_fit_that_reads_a_pipe_again(fitline):
    options = ["fit", "y ~ x", "-", "--se", "hc1"]
    assert fitline.json(*options, "--save-moments", "m.json", stdin=ROWS) == fitline.json(
        *options, stdin=ROWS
    )
    assert fitline.json("merge", "m.json")["sse"] == pytest.approx(fitline.json(*options, stdin=ROWS)["sse"])


def test_merge_takes_a_penalty(fitline):
    penalty = ["--penalty", "elastic-net", "--lambda", 0.3, "--l1-ratio", 0.2]
    whole = fitline.json("fit", "y ~ x + z", "-", *penalty, "--save-moments", "m.json", stdin=ROWS)
    merged = fitline.json("merge", "m.json", *penalty)
    assert merged["coefficients"][1]["estimate"] == pytest.approx(whole["coefficients"][1]["estimate"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("fit - --tau 0.3", "--tau needs --loss quantile"),
        ("fit - --penalty lasso --lambda 1 --folds 3", "--folds needs --lambda cv"),
        ("fit - --cluster x --cluster z --cluster g", "--cluster takes at most 2 values"),
        ("fit - --residuals a.html --report a.html", "--residuals and --report need different files"),
        ("fit - --header --no-header", "--header does not combine with --no-header"),
        ("fit - --folds 1e10", "--folds must be at most"),
        ("minimize x --h 0.1", "--h needs --gradient forward or --gradient central"),
    ],
)
def test_an_option_that_would_be_ignored_or_cut_short_is_refused(fitline, call, message):
    assert message in fitline.error(*call.split(), stdin=ROWS, status=2)
