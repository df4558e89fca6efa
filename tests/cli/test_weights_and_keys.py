"""Weights that are expressions, keys that are combinations, and dates that lack their quotes."""

import pytest
from pytest import approx


@pytest.fixture
def rows(fitline):
    lines = ["x,y,w,a,b,both,day"]
    for i in range(48):
        x, a, b = 1 + i % 7, (10, 9, 2)[i % 3], "qp"[i // 3 % 2]
        y = "" if i == 5 else 2 * x + i * i % 13 / 4 + a
        lines.append(f"{x},{y},{1 / x**2!r},{a},{b},{a:02}{b},2024-03-{1 + i % 28:02}")
    return fitline.write("rows.csv", "\n".join(lines) + "\n")


def figures(fit):
    return [term[key] for term in fit["coefficients"] for key in ("estimate", "std_error")]


@pytest.mark.parametrize(
    "call",
    [
        ["fit", "y ~ x"],
        ["fit", "y ~ x + b", "--se", "hc3"],
        ["fit", "y ~ x | a"],
        ["fit", "y ~ x", "--loss", "huber"],
        ["fit", "y ~ x", "--penalty", "ridge", "--lambda", "0.1"],
        ["curve", "y ~ p * x^q", "--start", "p=5,q=0.5"],
    ],
)
def test_an_expression_weighs_as_its_column_does(fitline, rows, call):
    got, want = (fitline.json(*call[:2], rows, *call[2:], "--weights", weights) for weights in ("1/x^2", "w"))
    assert (got["n"], got["n_dropped"]) == (47, 1)
    assert figures(got) == approx(figures(want), rel=1e-9)


def test_a_saved_model_works_out_the_weights_of_new_rows(fitline, rows):
    fitline.run("fit", "y ~ x", rows, "--weights", "1/x^2", "--save", "by-x.json")
    fitline.run("fit", "y ~ x", rows, "--weights", "w", "--save", "by-w.json")
    got = fitline.json("predict", "by-x.json", "x=4", "--interval", "prediction")
    want = fitline.json("predict", "by-w.json", "x=4", "w=0.0625", "--interval", "prediction")
    assert got["predictions"][0] == approx(want["predictions"][0])
    fitline.run("fit", "y ~ x", rows, "--weights", "1/a", "--save", "by-a.json", "--plot", "fit.json")
    assert "no column 'a'" in fitline.error("predict", "by-a.json", "x=4", "--interval", "prediction")


def test_moments_match_however_the_weights_are_spaced(fitline, rows):
    for name, weights, where in ("p", "1/x^2", 'b == "p"'), ("q", "1 / X**2", 'b == "q"'):
        fitline.run("fit", "y ~ x", rows, "--weights", weights, "--where", where, "--save-moments", name)
    assert figures(fitline.json("merge", "p", "q")) == approx(
        figures(fitline.json("fit", "y ~ x", rows, "--weights", "w"))
    )


def test_a_column_named_by_the_whole_text_wins(fitline):
    file = fitline.write("odd.csv", "x,y,1/x,x:y\n1,1,3,a\n2,5,1,a\n")
    assert figures(fitline.json("fit", "y ~ 1", file, "--weights", "1/x"))[0] == approx(2)
    fitline.run("fit", "y ~ 1", file, "--weights", "1 / x", "--save", "model.json")
    assert fitline.json("predict", "model.json", "x=1")["predictions"][0]["fit"] == approx(7 / 3)
    assert [group["group"] for group in fitline.json("fit", "y ~ 1", file, "--by", "x:y")["groups"]] == ["a"]


@pytest.mark.parametrize("weights", ["1/(x - 1)", "sqrt(x - 2)", "x - 2"])
def test_a_weight_with_no_usable_value_is_an_error(fitline, rows, weights):
    assert "rows.csv:2: the weight" in fitline.error("fit", "y ~ x", rows, "--weights", weights)


@pytest.mark.parametrize("key", ["a:b", "a^b"])
def test_combinations_divide_rows_as_a_column_of_them_does(fitline, rows, key):
    def fit(formula, *options):
        return fitline.json("fit", formula, rows, *options)

    assert figures(fit("y ~ x", "--cluster", key)) == approx(figures(fit("y ~ x", "--cluster", "both")))
    assert figures(fit(f"y ~ x | {key}", "--save", "key.json")) == approx(
        figures(fit("y ~ x | both", "--save", "both.json"))
    )
    got = fitline.json("predict", "key.json", "x=2", "a=9", "b=q")["predictions"][0]
    assert got == approx(fitline.json("predict", "both.json", "x=2", "both=09q")["predictions"][0])
    got, want = (fit("y ~ x", "--by", by, "--se", "hc1")["groups"] for by in (key, "both"))
    assert [group["group"] for group in got] == ["2:p", "2:q", "9:p", "9:q", "10:p", "10:q"]
    assert [figures(group) for group in got] == [figures(group) for group in want]


def test_combinations_that_read_alike_stay_apart_and_a_gap_is_in_none(fitline):
    file = fitline.write("colons.csv", "a,b,y\np:q,r,1\np,q:r,2\np,,3\n")
    groups = fitline.json("fit", "y ~ 1", file, "--by", "a:b")["groups"]
    assert [(group["group"], group["n"]) for group in groups] == [('p:"q:r"', 1), ('"p:q":r', 1)]


@pytest.mark.parametrize(
    "where",
    [
        "day >= 2024-03-11",
        "x > 0 & 2024-03-11 < day",
        "day < 2024-03-11T10:00",
        "day > 3/11/2024",
        "day > 2024-3-1",
        "day %in% c(2024-03-11)",
        "day >= 2024-03",
    ],
)
def test_a_date_in_a_condition_needs_quotes(fitline, rows, where):
    assert "quotes" in fitline.error("fit", "y ~ x", rows, "--where", where, status=2)


@pytest.mark.parametrize(
    ("where", "n"), [("x >= 10-4-2", 26), ("day >= 19800-1-0", 16), ('day == "2024-03-28"', 1)]
)
def test_other_subtractions_and_quoted_dates_stand(fitline, rows, where, n):
    assert fitline.json("fit", "y ~ 1", rows, "--where", where)["n"] == n
