"""Random, badly scaled models against least squares in exact fractions."""

import math
import random
from fractions import Fraction

import pytest
from pytest import approx
from reference import as_csv, column, exact_fit, exact_robust_errors, exact_solution

LEVELS = "abc"


def dummies(row, first=1):
    return [row["g"] == level for level in LEVELS[first:]]


def within_levels(row, value):
    return [dummy * value for dummy in dummies(row, first=0)]


# Each formula's design row, in R's order and without the intercept.
DESIGNS = {
    "y ~ x + z": lambda r: [r["x"], r["z"]],
    "y ~ x:z": lambda r: [r["x"] * r["z"]],
    "y ~ x * z": lambda r: [r["x"], r["z"], r["x"] * r["z"]],
    "y ~ x + I(x^2) + I(x^3)": lambda r: [r["x"], r["x"] ** 2, r["x"] ** 3],
    "y ~ g * x": lambda r: [*dummies(r), r["x"], *within_levels(r, r["x"])[1:]],
    "y ~ g + z + g:x": lambda r: [*dummies(r), r["z"], *within_levels(r, r["x"])],
    "y ~ g / (x + I(x^2))": lambda r: [
        *dummies(r),
        *within_levels(r, r["x"]),
        *within_levels(r, r["x"] ** 2),
    ],
}


def draw_rows(draw, count):
    """The scales of x, of the weights and of the noise each vary by group, along the file or not at all."""

    def draw_scale(decades):
        by_level = {level: 10 ** draw.uniform(0, decades) for level in LEVELS}
        return draw.choice(
            [lambda g, i: 1, lambda g, i: by_level[g], lambda g, i: 10 ** (decades * (i // (count / 3)) / 2)]
        )

    x_scale, weight_scale, noise_scale = draw_scale(9), draw_scale(9), draw_scale(7)
    rows = []
    for i in range(count):
        g, u, z = LEVELS[i % len(LEVELS)], draw.uniform(1, 5), draw.gauss(3, 2)
        y = 1 + u + 2 * u**2 - z + draw.gauss(0, noise_scale(g, i))
        weight = draw.uniform(0.5, 2) / weight_scale(g, i)
        rows.append({"g": g, "x": u * x_scale(g, i), "z": z, "w": weight, "y": y})
    order = draw.choice(["g", "x", "w", "y"])
    return sorted(rows, key=lambda row: row[order], reverse=draw.random() < 0.5)


def design_of(formula, rows):
    exact = [row | {name: Fraction(row[name]) for name in "xz"} for row in rows]
    return [[1, *DESIGNS[formula](row)] for row in exact]


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("formula", DESIGNS)
def test_a_badly_scaled_model_has_the_exact_estimates_errors_and_sse(fitline, formula, seed):
    draw = random.Random(f"{formula} {seed}")
    rows = draw_rows(draw, draw.choice([30, 75]))
    table, design = columns_of(rows), design_of(formula, rows)
    weights = table["w"] if seed % 2 else [1] * len(rows)
    call = ["fit", formula, fitline.write("t.csv", as_csv(table)), *(["--weights", "w"] if seed % 2 else [])]

    fit = fitline.json(*call, "--save", "m.json")
    estimates, errors, sigma = exact_fit(design, table["y"], weights)
    assert column(fit) == approx(estimates, rel=1e-10, abs=0)
    assert column(fit, "std_error") == approx(errors, rel=1e-10, abs=0)
    assert fit["sigma"] == approx(sigma, rel=1e-10, abs=0)

    predicted = [row["fit"] for row in fitline.json("predict", "m.json", "t.csv")["predictions"]]
    sse = math.fsum(w * (y - value) ** 2 for w, y, value in zip(weights, table["y"], predicted, strict=True))
    assert sse == approx(fit["sse"], rel=1e-10, abs=0)

    robust = column(fitline.json(*call, "--se", "hc0"), "std_error")
    assert robust == approx(exact_robust_errors(design, table["y"], weights), rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(8))
def test_absorbing_badly_scaled_levels_gives_the_slopes_of_the_dummies(fitline, seed):
    rows = draw_rows(random.Random(seed), 60)
    table, design = columns_of(rows), design_of("y ~ g + z + g:x", rows)
    fit = fitline.json("fit", "y ~ z + g:x | g", "-", "--weights", "w", stdin=as_csv(table))
    estimates, errors, _ = exact_fit(design, table["y"], table["w"])
    assert column(fit) == approx(estimates[len(LEVELS) :], rel=1e-8, abs=0)
    assert column(fit, "std_error") == approx(errors[len(LEVELS) :], rel=1e-8, abs=0)


@pytest.mark.parametrize("seed", range(4))
def test_scales_that_change_between_tasks_and_shards_lose_nothing(fitline, seed):
    """Copies of the rows leave the estimates as they are, and make a file of several tasks."""
    formula, copies = "y ~ g / (x + I(x^2))", 1500
    rows = draw_rows(random.Random(seed), 30)
    table = columns_of(rows)
    estimates = approx(exact_fit(design_of(formula, rows), table["y"], table["w"])[0], rel=1e-10, abs=0)
    header, *lines = as_csv(table).splitlines(keepends=True)
    long_file = header + "".join(line * copies for line in lines)
    assert column(fitline.json("fit", formula, "-", "--weights", "w", stdin=long_file)) == estimates
    for name, part in {"first": lines[:14], "last": lines[14:]}.items():
        fitline.run(
            "fit", formula, "-", "--weights", "w", "--save-moments", name, stdin=header + "".join(part)
        )
    assert column(fitline.json("merge", "first", "last")) == estimates


@pytest.mark.parametrize(
    ("degree", "start", "step", "noise"),
    [
        (5, 0, 1, 0),
        (5, 0, 1, 1e7),
        (10, -9, 0.07, 0.01),
        (3, 1950, 1, 1),
        (2, 1.7e9, 60, 1),
        (8, 1, 0.05, 1e-3),
    ],
)
def test_an_ill_conditioned_polynomial_keeps_twelve_digits(fitline, degree, start, step, noise):
    draw = random.Random(degree)
    xs = [start + step * i for i in range(60)]
    ys = [sum((x - start) ** k for k in range(degree + 1)) + draw.gauss(0, noise) for x in xs]
    design = [[Fraction(x) ** k for k in range(degree + 1)] for x in xs]
    fit = fitline.json("fit", f"y ~ poly(x, {degree}, raw=TRUE)", "-", stdin=as_csv({"x": xs, "y": ys}))
    assert column(fit) == approx(list(map(float, exact_solution(design, ys)[0])), rel=1e-12, abs=0)
