import math
import random
from fractions import Fraction
from types import SimpleNamespace

import pytest
from pytest import approx
from reference import as_csv, assert_exact, column

SOURCE = random.Random(1)
COLUMNS = {
    "x": [round(SOURCE.gauss(5, 1), 3) for _ in range(40)],
    "z": [round(SOURCE.uniform(1, 9), 2) for _ in range(40)],
    "g": ["baC"[i % 3] for i in range(40)],
    "h": ["qp"[i % 2] for i in range(40)],
    "k": [(10, 2, 33, 2, 10)[i % 5] for i in range(40)],
    "w": [round(SOURCE.uniform(0.1, 3), 2) for _ in range(40)],
    "y": [round(SOURCE.gauss(0, 1), 3) for _ in range(40)],
}
ROWS = [
    SimpleNamespace(**{name: v[i] if name in "gh" else Fraction(v[i]) for name, v in COLUMNS.items()})
    for i in range(40)
]
TABLE = as_csv(COLUMNS)

CODINGS = {
    "x + g": ("(Intercept) x g[a] g[b]", lambda r: [1, r.x, r.g == "a", r.g == "b"]),
    "0 + x + h": ("x h[p] h[q]", lambda r: [r.x, r.h == "p", r.h == "q"]),
    "x:h + z - 1": ("z x:h[p] x:h[q]", lambda r: [r.z, r.x * (r.h == "p"), r.x * (r.h == "q")]),
    "h * x": ("(Intercept) h[q] x h[q]:x", lambda r: [1, r.h == "q", r.x, r.x * (r.h == "q")]),
    "h / x": (
        "(Intercept) h[q] h[p]:x h[q]:x",
        lambda r: [1, r.h == "q", r.x * (r.h == "p"), r.x * (r.h == "q")],
    ),
    "g * h": (
        "(Intercept) g[a] g[b] h[q] g[a]:h[q] g[b]:h[q]",
        lambda r: [1, r.g == "a", r.g == "b", r.h == "q", r.g + r.h == "aq", r.g + r.h == "bq"],
    ),
    "(x + z + k)^2 - z:k": (
        "(Intercept) x z k x:z x:k",
        lambda r: [1, r.x, r.z, r.k, r.x * r.z, r.x * r.k],
    ),
    "factor(k)": ("(Intercept) factor(k)[10] factor(k)[33]", lambda r: [1, r.k == 10, r.k == 33]),
    "X + x^2 + I(x^3)": ("(Intercept) x x^2 I(x^3)", lambda r: [1, r.x, r.x**2, r.x**3]),
    "0 + I(x^3) + x": ("I(x^3) x", lambda r: [r.x**3, r.x]),
    "log(z) + I(1/x)": ("(Intercept) log(z) I(1/x)", lambda r: [1, math.log(r.z), 1 / float(r.x)]),
    ". - w - g - h - k": ("(Intercept) x z", lambda r: [1, r.x, r.z]),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("terms", CODINGS)
def test_terms_are_named_ordered_and_coded_as_in_r(fitline, terms, weighted):
    names, design = CODINGS[terms]
    result = fitline.json("fit", f"y ~ {terms}", "-", *["--weights", "w"] * weighted, stdin=TABLE)
    assert column(result, "term") == names.split()
    assert_exact(result, [design(r) for r in ROWS], COLUMNS["y"], COLUMNS["w"] if weighted else None)


def test_relevel_and_conditions_are_factors(fitline):
    result = fitline.json("fit", "y ~ relevel(g, ref='a') + I(x > 5)", "-", stdin=TABLE)
    assert column(result, "term")[1::2] == ["g[C]", "I(x > 5)[TRUE]"]
    assert_exact(result, [[1, r.g == "C", r.g == "b", r.x > 5] for r in ROWS], COLUMNS["y"])


def test_sets_choices_and_remainders_make_terms(fitline):
    formula = 'y ~ I(g%in%c("a","C")) + ifelse(h=="p",x,-z) + I(k %% 4)'
    result = fitline.json("fit", formula, "-", stdin=TABLE)
    names = ['I(g %in% c("a", "C"))[TRUE]', 'ifelse(h == "p", x, -z)', "I(k%%4)"]
    assert column(result, "term")[1:] == names
    assert_exact(result, [[1, r.g != "b", r.x if r.h == "p" else -r.z, r.k % 4] for r in ROWS], COLUMNS["y"])


def test_a_last_column_of_text_is_explained_when_there_is_no_formula(fitline):
    assert "last column is the response" in fitline.error("fit", "-", stdin="y,g\n1,a\n2,b\n")


def test_an_offset_is_taken_from_each_of_several_responses(fitline):
    result = fitline.json("fit", "cbind(y, w) ~ x + offset(k) + offset(2 * k)", "-", stdin=TABLE)
    assert [fit["response"] for fit in result["responses"]] == ["y", "w"]
    for fit in result["responses"]:
        less = [value - 3 * k for value, k in zip(COLUMNS[fit["response"]], COLUMNS["k"], strict=True)]
        assert_exact(fit, [[1, r.x] for r in ROWS], less)


def test_orthogonal_polynomials_have_unit_norm_and_ignore_weights(fitline):
    table = as_csv({"x": [1e9 + i for i in range(-2, 3)], "w": [1, 5, 2, 1, 3], "y": [4, 1, 0, 1, 4]})
    result = fitline.json("fit", "y ~ poly(x, 2)", "-", "--weights", "w", stdin=table)
    assert column(result) == approx([2, 0, math.sqrt(14)], abs=1e-14)
    assert "too few distinct values" in fitline.error("fit", "y ~ poly(x, 5)", "-", stdin=table)


def test_where_keeps_matching_rows_and_their_levels(fitline):
    result = fitline.json("fit", "y ~ x + g", "-", "--where", 'g != "C" & (k > 2 | z < 3)', stdin=TABLE)
    kept = [r for r in ROWS if r.g != "C" and (r.k > 2 or r.z < 3)]
    assert (result["n"], result["n_dropped"]) == (len(kept), 0)
    assert_exact(result, [[1, r.x, r.g == "b"] for r in kept], [r.y for r in kept])


def test_dates_are_days_and_compare_with_strings(fitline):
    table = "day,y\n1970-01-02,9\n1970-01-11,21\n1970-01-21,41\n1970-02-01T12:00,64\n"
    result = fitline.json("fit", "-", "--where", 'day > "1970-01-05"', stdin=table)
    assert column(result) == approx([1, 2])


def test_a_polynomial_of_degree_ten_keeps_thirteen_digits(fitline):
    x = sorted(SOURCE.uniform(-9, -3) for _ in range(600))
    y = [math.sin(value) + SOURCE.gauss(0, 0.01) for value in x]
    result = fitline.json("fit", "y ~ poly(x, 10, raw=TRUE)", "-", stdin=as_csv({"x": x, "y": y}))
    assert_exact(result, [[Fraction(value) ** k for k in range(11)] for value in x], y)


@pytest.mark.parametrize(("offset", "scale"), [(1.79e12, 1), (0, 1e150), (0, 1e-150)])
def test_timestamps_and_extreme_scales_lose_nothing(fitline, offset, scale):
    x = [offset + scale * value for value in COLUMNS["x"]]
    result = fitline.json("fit", "y ~ x + h", "-", stdin=as_csv(COLUMNS | {"x": x}))
    assert_exact(result, [[1, value, r.h == "q"] for value, r in zip(x, ROWS, strict=True)], COLUMNS["y"])


def test_a_column_is_dropped_only_when_rounding_explains_what_is_left(fitline):
    exact = [round(x + z, 3) for x, z in zip(COLUMNS["x"], COLUMNS["z"], strict=True)]
    result = fitline.json("fit", "y ~ x + z + s + k", "-", stdin=as_csv(COLUMNS | {"s": exact}))
    assert result["coefficients"].pop(3)["estimate"] is None
    assert result["warnings"][0].endswith(": s")
    assert_exact(result, [[1, r.x, r.z, r.k] for r in ROWS], COLUMNS["y"])

    near = [value + SOURCE.gauss(0, 1e-9) for value in exact]
    result = fitline.json("fit", "y ~ x + z + s", "-", stdin=as_csv(COLUMNS | {"s": near}))
    assert result["warnings"][0].startswith("nearly")
    design = [[1, r.x, r.z, s] for r, s in zip(ROWS, near, strict=True)]
    assert_exact(result, design, COLUMNS["y"], tolerance=1e-9)


def test_terms_after_a_dropped_one_that_they_expand_into_are_right(fitline):
    table = as_csv(COLUMNS | {"twice": [2 * x for x in COLUMNS["x"]]})
    result = fitline.json("fit", "y ~ twice + x + x^2", "-", stdin=table)
    assert result["coefficients"].pop(2)["estimate"] is None
    assert_exact(result, [[1, 2 * r.x, r.x**2] for r in ROWS], COLUMNS["y"])


def test_an_exact_line_has_exact_coefficients_and_no_tests(fitline):
    result = fitline.json("fit", "-", stdin="x,y\n1,2\n2,4\n3,6\n6,12\n")
    assert (column(result), result["sigma"], column(result, "p_value")) == ([0, 2], 0, [None, None])


def test_summary_figures_follow_their_definitions(fitline):
    result = fitline.json("fit", "-", stdin="x,y\n0,3\n0,-1\n2,3\n2,3\n,7\n")
    likelihood = -2 * (math.log(2 * math.pi * 2) + 1)
    p = 1 - 1 / math.sqrt(3)
    want = {"n": 4, "n_dropped": 1, "rank": 2, "df_residual": 2, "sse": 8, "sigma": 2, "r_squared": 1 / 3}
    want |= {"adj_r_squared": 0, "f_statistic": 1, "f_p_value": p, "log_likelihood": likelihood}
    want |= {"aic": 6 - 2 * likelihood, "bic": 3 * math.log(4) - 2 * likelihood}
    assert {key: result[key] for key in want} == approx(want, abs=1e-13)
    assert result["coefficients"][1]["p_value"] == approx(p)
    assert result["coefficients"][1]["conf_high"] == approx(1 + 0.95 * math.sqrt(2 / (1 - 0.95**2)))


@pytest.mark.parametrize(
    ("formula", "status", "message"),
    [
        ("y ~ x +", 2, "    y ~ x +\n           ^"),
        ("y ~ x z", 2, "backquotes"),
        ("y = x", 2, "one ~"),
        ("y ~ 2*x", 2, "I()"),
        ("y ~ lg(x)", 2, "did you mean log?"),
        ("y ~ log(ns(x, 2))", 2, "must be a term"),
        ("y ~ ifelse(is.na(x), 0, x)", 2, "cannot fill it in"),
        ("y ~ poly(x, 0.5)", 2, "whole number"),
        ("y ~ x | g | k", 2, "one |"),
        ("y ~ xx", 1, "did you mean 'x'?"),
        ("g ~ x", 1, ":2: column 'g' holds \"b\""),
        ("y ~ log(k - 2)", 1, ":3: log(k - 2) has no finite value where column 'k' is 2"),
        ("y ~ relevel(g, ref='c')", 1, 'the nearest is "C"'),
    ],
)
def test_a_bad_formula_is_explained(fitline, formula, status, message):
    assert message in fitline.error("fit", formula, fitline.write("t.csv", TABLE), status=status)
