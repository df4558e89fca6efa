"""Absorbed factors and instruments, against dummies and two stages in exact fractions."""

import csv
import math
import random
from collections import Counter
from fractions import Fraction

import pytest
from pytest import approx
from reference import as_csv, column, dot, exact_fit, exact_solution


def panel(seed, workers=14, years=4, firms=6, islands=1, thin=False):
    """An unbalanced panel in no order. Workers stay within their island's firms."""
    draw, rows = random.Random(seed), []
    for worker in range(workers):
        for year in draw.sample(range(years), draw.randint(2, years)):
            firm = (worker + year % 2) % firms if thin else draw.randrange(firms)
            z, z2, x, shock = (draw.randint(-40, 40) / 8 for _ in range(4))
            d = z + z2 / 2 + shock + firm
            rows.append(
                {"worker": worker, "firm": f"f{worker % islands}{firm}", "year": year, "x": x + year, "z": z}
                | {"z2": z2, "d": d, "w": draw.choice([1, 2, 0.5]), "y": x - d + shock + worker + firm / 2}
            )
    draw.shuffle(rows)
    return rows


def as_table(rows):
    return as_csv({name: [row[name] for row in rows] for name in rows[0]})


def without_singletons(rows, factors):
    counts = {name: Counter(row[name] for row in rows) for name in factors}
    kept = [row for row in rows if all(counts[name][row[name]] > 1 for name in factors)]
    return rows if len(kept) == len(rows) else without_singletons(kept, factors)


def independent_dummies(rows, factors):
    """A column for each level that the earlier ones do not span."""
    kept, reduced = [], []
    for name in factors:
        for level in dict.fromkeys(row[name] for row in rows):
            dummy = rest = [Fraction(row[name] == level) for row in rows]
            for place, pivot in reduced:
                if share := rest[place] / pivot[place]:
                    rest = [a - share * b for a, b in zip(rest, pivot, strict=True)]
            if any(rest):
                kept.append(dummy)
                reduced.append((next(i for i, value in enumerate(rest) if value), rest))
    return kept


def with_dummies(rows, names, factors):
    columns = [[Fraction(row[name]) for row in rows] for name in names] + independent_dummies(rows, factors)
    return [list(row) for row in zip(*columns, strict=True)]


DESIGNS = {
    "two factors": ({}, ["worker", "firm"]),
    "three factors": ({}, ["year", "worker", "firm"]),
    "islands": ({"islands": 2, "firms": 3}, ["worker", "firm"]),
    "a ring": ({"thin": True, "firms": 14}, ["worker", "firm", "year"]),
    "singletons": ({"firms": 22}, ["worker", "firm"]),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("design", DESIGNS)
def test_slopes_and_sse_are_those_of_the_dummies(fitline, design, seed):
    shape, factors = DESIGNS[design]
    rows = panel(seed, **shape)
    for row in rows:
        row["x"] += 1.7e9 * seed  # a timestamp
    fit = fitline.json(
        "fit", "y ~ x + z | " + " + ".join(factors), "-", "--weights", "w", stdin=as_table(rows)
    )
    kept = without_singletons(rows, factors)
    matrix = with_dummies(kept, ["x", "z"], factors)
    estimates, errors, sigma = exact_fit(matrix, [row["y"] for row in kept], [row["w"] for row in kept])
    assert (fit["n"], fit["n_singletons"]) == (len(kept), len(rows) - len(kept))
    assert column(fit) == approx(estimates[:2], rel=1e-11)
    assert fit["sse"] == approx(sigma**2 * (len(kept) - len(matrix[0])), rel=1e-11)
    levels = [len({row[name] for row in kept}) for name in factors]
    assert [factor["levels"] for factor in fit["absorbed"]] == levels
    assert fit["df_residual"] == len(kept) - 2 - sum(levels) + len(factors) - 1
    assert [error / fit["sigma"] for error in column(fit, "std_error")] == approx(
        [e / sigma for e in errors[:2]]
    )


@pytest.mark.parametrize("errors", ["hc0", "hc2", "hc3"])
def test_robust_errors_of_several_factors_are_those_of_the_dummies(fitline, errors):
    table = as_table(panel(3, workers=30, firms=4))
    absorbed, dummies = (
        fitline.json("fit", formula, "-", "--se", errors, "--weights", "w", stdin=table)
        for formula in (
            "y ~ x + z | worker + firm + year",
            "y ~ x + z + factor(worker) + firm + factor(year)",
        )
    )
    assert column(absorbed, "std_error") == approx(column(dummies, "std_error")[1:3], rel=1e-9)


def test_levels_that_are_nested_in_the_clusters_count_as_one(fitline):
    rows = panel(4, workers=30)
    absorbed, dummies = (
        fitline.json("fit", formula, "-", "--cluster", "worker", stdin=as_table(rows))
        for formula in ("y ~ x | worker + year", "y ~ x + factor(worker) + factor(year)")
    )
    correction = math.sqrt(dummies["df_residual"] / (len(rows) - 1 - 4))
    assert column(absorbed, "std_error") == approx([column(dummies, "std_error")[1] * correction], rel=1e-10)


def test_a_slope_that_two_factors_absorb_together_is_null(fitline):
    rows = [row | {"age": 0.1 * row["worker"] + row["year"]} for row in panel(5)]
    fit = fitline.json("fit", "y ~ age + x | worker + year", "-", stdin=as_table(rows))
    alone = fitline.json("fit", "y ~ x | worker + year", "-", stdin=as_table(rows))
    assert column(fit) == [None, approx(column(alone)[0], rel=1e-12)]
    assert "age" in fit["warnings"][0]


@pytest.mark.parametrize("firms", [40, 135])  # the sums by level are dense, and then sparse
def test_a_wide_factor_beside_an_absorbed_one_has_the_slopes_of_the_dummies(fitline, firms):
    table = as_table(panel(6, workers=300, firms=firms))
    absorbed, dummies = (
        fitline.json("fit", formula, "-", "--se", "hc0", stdin=table)
        for formula in ("y ~ x + firm | worker", "y ~ x + firm + factor(worker)")
    )
    for key in ("estimate", "std_error"):
        assert column(absorbed, key) == approx(column(dummies, key)[1 : firms + 1], rel=1e-9)


NAMINGS = {
    "large numbers": lambda worker, row: 10**9 + worker,
    "numbers of both sizes": lambda worker, row: worker * 10 ** (worker % 2 * 7),
    "text": lambda worker, row: f"w{worker}",
    "text that is quoted now and then": lambda worker, row: f'"w{worker}"' if row % 7 == 6 else f"w{worker}",
    "text with spaces round it": lambda worker, row: (
        " " * (row % 2) + f"worker number {worker} of this survey"
    ),
}


@pytest.mark.parametrize("naming", NAMINGS)
def test_how_levels_are_named_changes_no_fit_on_several_threads(fitline, naming):
    draw = random.Random(11)
    cells = [(row // 3 - draw.randrange(2) + 1, draw.randrange(9), draw.randrange(4)) for row in range(6000)]
    values = [(draw.randint(-9, 9), draw.choice(["", *range(9)])) for _ in cells]

    def fit(name, formula, cluster):
        lines = [
            f"{name(worker, row)},{firm},{year},{firm}{year},{x},{y}\n"
            for row, ((worker, firm, year), (x, y)) in enumerate(zip(cells, values, strict=True))
        ]
        data = fitline.write("rows.csv", "worker,firm,year,both,x,y\n" + "".join(lines))
        clusters = ["--cluster", "worker", "--cluster", cluster]
        result = fitline.json("fit", formula, data, *clusters, "--family", "poisson", "--threads", 3)
        return [*column(result), *column(result, "std_error"), result["n"], result["n_singletons"]]

    plain = fit(lambda worker, row: worker, "y ~ x | worker + both", "both")
    assert fit(NAMINGS[naming], "y ~ x | worker + firm^year", "firm:year") == approx(plain, rel=1e-10)


def test_a_saved_model_predicts_singletons_and_nothing_across_components(fitline):
    rows = panel(7, islands=2, firms=3) + [panel(0)[0] | {"worker": 99, "firm": "f00", "y": 12.5}]
    data = fitline.write("rows.csv", as_table(rows))
    fit = fitline.json("fit", "y ~ x | worker + firm", data, "--save", "m.json", "--fixed-effects", "fe.csv")
    assert (fit["components"], fit["n_singletons"]) == (2, 1)
    predicted = [row["fit"] for row in fitline.json("predict", "m.json", data)["predictions"]]
    assert predicted[-1] == approx(12.5)
    assert sum((row["y"] - value) ** 2 for row, value in zip(rows, predicted, strict=True)) == approx(
        fit["sse"]
    )
    assert fitline.json("predict", "m.json", "x=0", "worker=0", "firm=f10")["predictions"] == [{"fit": None}]

    listed = list(csv.DictReader((fitline.folder / "fe.csv").read_text().splitlines()))
    effects = {(row["factor"], row["level"]): float(row["effect"]) for row in listed}
    assert Counter(row["role"] for row in listed if row["role"]) == {"reference": 2, "singleton": 1}
    sums = [effects["worker", str(row["worker"])] + effects["firm", row["firm"]] for row in rows]
    assert [s + column(fit)[0] * row["x"] for s, row in zip(sums, rows, strict=True)] == approx(predicted)


def test_a_long_ring_gives_the_same_exact_bits_on_any_number_of_threads(fitline):
    """The response is exactly 2 x plus effects that drift round the ring."""
    draw, firms = random.Random(8), 3000
    links = [(worker, (worker // 8 + step) % firms) for worker in range(8 * firms) for step in (0, 0, 1)]
    x = [draw.randint(0, 99) + firm for _, firm in links]
    y = [2 * value + worker % 7 + firm**2 // 100 for value, (worker, firm) in zip(x, links, strict=True)]
    workers, firm_column = zip(*links, strict=True)
    data = fitline.write("ring.csv", as_csv({"worker": workers, "firm": firm_column, "x": x, "y": y}))
    one, three = (fitline.json("fit", "y ~ x | worker + firm", data, "--threads", n) for n in (1, 3))
    assert one == three
    assert (column(one), one["sse"]) == ([approx(2, rel=1e-14)], approx(0, abs=1e-12))


@pytest.mark.parametrize("factors", [[], ["worker"], ["worker", "year"]])
def test_two_stages_are_least_squares_on_the_fitted_values(fitline, factors):
    rows = [row | {"one": 1} for row in panel(9)]
    absorbed = " + ".join(factors) + " | " if factors else ""
    fit = fitline.json("fit", f"y ~ x | {absorbed}d ~ z + z2", "-", "--save", "m.json", stdin=as_table(rows))
    instruments = with_dummies(rows, ["z", "z2", "x"], factors or ["one"])
    d, y = ([Fraction(row[name]) for row in rows] for name in "dy")
    first = exact_solution(instruments, d)[0]
    fitted = [[dot(row, first), *row[2:]] for row in instruments]
    estimates = exact_solution(fitted, y)[0]
    residuals = [b - dot([a, *row[1:]], estimates) for a, b, row in zip(d, y, fitted, strict=True)]
    assert column(fit)[-2:] == approx([float(value) for value in estimates[:2]], rel=1e-12)
    assert fit["sse"] == approx(float(dot(residuals, residuals)), rel=1e-12)
    left = exact_fit(instruments, residuals)[2] ** 2 * (len(rows) - len(first))
    assert fit["sargan"]["statistic"] == approx(len(rows) * (1 - left / fit["sse"]), rel=1e-8)
    new = ["x=1", "d=2", "worker=0", "year=0"][: 2 + len(factors)]
    assert fitline.json("predict", "m.json", *new)["predictions"][0]["fit"] is not None


@pytest.mark.parametrize("errors", [[], ["--se", "hc3"], ["--cluster", "firm"]])
def test_the_first_stage_f_is_the_test_of_the_instruments_in_its_own_fit(fitline, errors):
    table = as_table(panel(10, workers=30))
    fit = fitline.json("fit", "y ~ x | worker + year | d ~ z + z2", "-", *errors, stdin=table)
    own = fitline.json("fit", "d ~ x + z + z2 | worker + year", "-", *errors, "--test", "z, z2", stdin=table)
    assert fit["first_stage"][0]["f_value"] == approx(own["test"]["f_value"], rel=1e-9)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["y ~ 1 | d + x ~ z"], 1, "too few instruments"),
        (["y ~ x | x ~ z"], 2, "instrumented"),
        (["y ~ x | d ~ z", "--loss", "huber"], 2, "no instruments"),
        (["y ~ x | d ~ z", "--anova"], 2, "orthogonal"),
        (["y ~ x", "--keep-singletons"], 2, "absorbed factors"),
        (["y ~ x | worker^year"], 1, "singleton"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_reason(fitline, arguments, status, words):
    assert words in fitline.error(
        "fit", arguments[0], "-", *arguments[1:], stdin=as_table(panel(11)), status=status
    )


def test_an_event_study_has_a_slope_for_each_period_but_the_reference(fitline):
    rows = [row | {"t": row["year"] - 2, "treated": row["worker"] % 2} for row in panel(12, workers=40)]
    rows = [row | {f"e{t + 2}": row["treated"] * (row["t"] == t) for t in (-2, 0, 1)} for row in rows]
    data = fitline.write("rows.csv", as_table(rows))
    fit = fitline.json("fit", "y ~ i(t, treated, ref = -1) + x | worker + t", data, "--plot", "study.svg")
    assert column(fit, "term") == ["t[-2]:treated", "t[0]:treated", "t[1]:treated", "x"]
    assert column(fit) == approx(column(fitline.json("fit", "y ~ e0 + e2 + e3 + x | worker + t", data)))
    assert "effect of treated on y" in (fitline.folder / "study.svg").read_text()


def test_a_saved_model_of_factors_and_instruments_predicts_as_a_fresh_one(fitline):
    fitline.run("fit", "y ~ x | worker + firm | d ~ z", "-", "--save", "fresh.json", stdin=as_table(panel(0)))
    old, new = (
        fitline.json("predict", path, "x=1", "d=2", "worker=3", "firm=f02")["predictions"][0]["fit"]
        for path in (fitline.root / "tests/saved/instruments-2.json", "fresh.json")
    )
    assert old == approx(new, rel=1e-12)
