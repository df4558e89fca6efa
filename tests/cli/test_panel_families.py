"""Generalised linear models with absorbed factors, against the same models with dummies."""

import random

import pytest
from pytest import approx
from reference import as_csv, column


def flows(seed):
    draw, size = random.Random(seed), 400
    table = {name: [draw.randrange(levels) for _ in range(size)] for name, levels in (("a", 12), ("b", 7))}
    table["x"] = [draw.gauss(0, 1) for _ in range(size)]
    table["size"] = [draw.uniform(1, 3) for _ in range(size)]
    table["count"] = [
        int(draw.expovariate(1) * 2 ** (x + a / 6)) for x, a in zip(table["x"], table["a"], strict=True)
    ]
    table["any"] = ["yes" if count > 1 else "no" for count in table["count"]]
    return table


@pytest.mark.parametrize(
    ("terms", "family"),
    [
        ("count ~ x + offset(log(size))", ["poisson"]),
        ("any ~ x", ["binomial"]),
        ("any ~ x", ["binomial", "--link", "probit"]),
        ("size ~ x", ["gamma", "--link", "log"]),
    ],
)
@pytest.mark.parametrize("factors", [["a"], ["a", "b"]])
def test_a_family_with_absorbed_factors_is_the_fit_with_dummies(fitline, terms, family, factors):
    absorbed, dummies = (
        fitline.json("fit", terms + rest, "-", "--se", "hc0", "--family", *family, stdin=as_csv(flows(1)))
        for rest in (" | " + " + ".join(factors), "".join(f" + factor({name})" for name in factors))
    )
    for key in ("estimate", "std_error"):
        assert column(absorbed, key) == approx(column(dummies, key)[1:2], rel=1e-7)
    for key in ("deviance", "log_likelihood", "aic", "df_residual"):
        assert absorbed[key] == approx(dummies[key], rel=1e-9)


def test_terms_that_the_effects_absorb_are_null_and_leave_a_fit_to_fractions_as_it_was(fitline):
    table = as_csv(flows(3))
    plain, padded = (
        fitline.json("fit", f"I(count / 50) ~ x{more} | a + b", "-", "--family", "poisson", stdin=table)
        for more in ("", " + I(a / 3 + b) + I(2 * x)")
    )
    whole = fitline.json("fit", "count ~ x | a + b", "-", "--family", "poisson", stdin=table)
    assert column(plain) == approx(column(whole), rel=1e-12)
    assert column(padded) == [approx(column(whole)[0], rel=1e-12), None, None]


def test_levels_of_zeros_and_separated_rows_are_left_out_and_counted(fitline):
    table = flows(2)
    table["count"] = [0 if a == 3 else count for a, count in zip(table["a"], table["count"], strict=True)]
    table["ban"] = [int(i % 9 == 0 and count == 0) for i, count in enumerate(table["count"])]
    data = fitline.write("flows.csv", as_csv(table))
    options = [data, "--family", "poisson", "--cluster", "a"]
    fit = fitline.json("fit", "count ~ x + ban | a + b", *options, "--save", "m.json")
    rest = fitline.json("fit", "count ~ x | a + b", *options, "--where", "ban == 0 & a != 3")
    assert fit["n_singletons"] == table["a"].count(3)
    assert fit["n_separated"] == len(table["a"]) - rest["n"] - fit["n_singletons"] > 0
    for key in ("estimate", "std_error"):
        assert column(fit, key) == [approx(column(rest, key)[0], rel=1e-8), None]
    assert fitline.json("predict", "m.json", "x=0", "ban=0", "a=3", "b=0")["predictions"] == [{"fit": None}]
