"""Every estimator has its figure, its report and its residuals."""

import csv
import html
import io
import math
import re

import pytest
from pictures import figure, layers
from pytest import approx

ROWS = 90
X = [1 + i % 15 for i in range(ROWS)]
Y = [3 * math.sqrt(x) + 2 * (i % 4) + math.sin(i * i) for i, x in enumerate(X)]

QUANTILE = ["fit", "y ~ x", "d.csv", "--loss", "quantile", "--tau", 0.8]
HUBER = ["fit", "y ~ x", "d.csv", "--loss", "huber"]
LASSO = ["fit", "y ~ x", "d.csv", "--penalty", "lasso"]
CURVE = ["curve", "y ~ a * x^b", "d.csv"]


@pytest.fixture(autouse=True)
def data(fitline):
    rows = [f"{X[i]},g{(i + 2) % 4},{9 - i % 4},{i // 2},{Y[i]}\n" for i in range(ROWS)]
    fitline.write("d.csv", "x,g,code,pair,y\n" + "".join(rows))


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def numbers(rows, name):
    return [float(row[name]) for row in rows]


def page(fitline, *arguments):
    fitline.run(*arguments, "--report", "r.html")
    return html.unescape((fitline.folder / "r.html").read_text().split("<main>")[-1])


@pytest.mark.parametrize("fit", [QUANTILE, HUBER, CURVE])
def test_the_band_is_the_confidence_interval_of_a_prediction(fitline, fit):
    (panel,) = figure(fitline, *fit, "--save", "m.json")["panels"]
    (band,) = layers(panel, "band", "95% confidence band")
    places = fitline.write("new.csv", "x\n" + "".join(f"{x}\n" for x in band["x"]))
    rows = read_csv(fitline.run("predict", "m.json", places, "--interval", "confidence").stdout)
    assert band["y"] == approx(numbers(rows, "lower")) and band["z"] == approx(numbers(rows, "upper"))
    assert bool(layers(panel, "band", "95% prediction band")) == (fit is CURVE)


def test_a_curve_is_drawn_through_every_wave(fitline):
    data = fitline.write("w.csv", "x,y\n" + "".join(f"{i},{2 * math.sin(i / 2)}\n" for i in range(1500)))
    (panel,) = figure(fitline, "curve", "y ~ a * sin(k * x)", data, "--start", "a=1,k=0.5")["panels"]
    (line,) = layers(panel, "line")
    assert set(range(1500)) <= set(line["x"])


def test_a_penalised_fit_has_a_line_and_no_band(fitline):
    panel = figure(fitline, *LASSO)["panels"][-1]
    assert layers(panel, "line", "fitted") and not layers(panel, "band")


@pytest.mark.parametrize(("family", "loss"), [([], "squared error"), (["--family", "poisson"], "deviance")])
def test_cross_validation_is_labelled_with_its_loss(fitline, family, loss):
    fit = ["fit", "x ~ y + pair", "d.csv", *family, "--penalty", "lasso", "--lambda", "cv"]
    assert figure(fitline, *fit)["panels"][1]["y"]["title"] == f"mean {loss}"


def test_a_penalised_event_study_claims_no_interval(fitline):
    (panel,) = figure(fitline, "fit", "y ~ i(g, x)", "d.csv", "--penalty", "ridge", "--lambda", 1)["panels"]
    assert layers(panel, "points", "estimate")


@pytest.mark.parametrize("fit", [QUANTILE, HUBER, LASSO, CURVE])
def test_residuals_are_the_response_less_the_prediction(fitline, fit):
    fitline.run(*fit, "--save", "m.json", "--residuals", "r.csv")
    rows = read_csv((fitline.folder / "r.csv").read_text())
    fitted = numbers(read_csv(fitline.run("predict", "m.json", "d.csv").stdout), "fit")
    assert numbers(rows, "fitted") == approx(fitted)
    assert numbers(rows, "residual") == approx([y - f for y, f in zip(Y, fitted, strict=True)], abs=1e-12)
    assert {bool(row[name]) for row in rows for name in ("studentized", "cooks_distance")} == {fit is CURVE}


@pytest.mark.parametrize(
    ("fit", "present", "absent"),
    [
        (QUANTILE, ["tau 0.8", "Std. error", "confidence band"], ["makes least", "Breusch", ">NA<"]),
        (HUBER, ["huber, scale", "Std. error", "confidence band"], ["makes least", "Breusch", ">NA<"]),
        (CURVE, ["Std. error", "prediction band", "makes least", "Breusch"], ["about zero", "Equation"]),
        (LASSO, ["lasso, lambda", "CV error", "Cross-validation"], ["Std. error", "degrees of freedom"]),
    ],
)
def test_a_report_has_what_its_estimator_gives_and_nothing_else(fitline, fit, present, absent):
    text = page(fitline, *fit)
    assert [part for part in [*present, "Residuals against fitted"] if part not in text] == []
    assert [part for part in absent if part in text] == []


def test_a_test_of_one_equation_shows_its_estimate_and_interval(fitline):
    fit = ["fit", "y ~ x", "d.csv", "--test", "2 * x = 1"]
    test = fitline.json(*fit)["test"]
    expected = approx([test[key] for key in ("estimate", "std_error", "conf_low", "conf_high")], rel=5e-4)
    for text in (fitline.run(*fit).stdout, re.sub("<[^>]*>", " ", page(fitline, *fit))):
        assert [float(cell) for cell in text.split("Left less right")[1].split()[:4]] == expected


@pytest.mark.parametrize("factor", ["g", "code"])
def test_an_absorbed_factor_is_drawn_as_its_dummies_are(fitline, factor):
    def lines_and_bands(formula):
        (panel,) = figure(fitline, "fit", formula, "d.csv")["panels"]
        lines = {line["name"]: line["y"][0] for line in layers(panel, "line")}
        return lines, sorted(band["z"][0] for band in layers(panel, "band"))

    lines, bands = lines_and_bands(f"y ~ x + factor({factor})")
    assert (len(lines), len(bands)) == (4, 8)
    assert lines_and_bands(f"y ~ x | {factor}") == (approx(lines), approx(bands))


@pytest.mark.parametrize("formula", ["y ~ x | pair", "y ~ x | g^code", "y ~ 1 | code^x"])
def test_many_or_crossed_absorbed_levels_are_drawn_against_fitted_values(fitline, formula):
    *_, panel = figure(
        fitline, "fit", formula, "d.csv", "--se", "hc1", "--keep-singletons", "--residuals", "r.csv"
    )["panels"]
    (points,) = layers(panel, "points")
    assert points["x"] == approx(numbers(read_csv((fitline.folder / "r.csv").read_text()), "fitted"))
    assert points["y"] == approx(Y)


def write_many_outcomes(fitline):
    """At each x of 0 to 9, the weighted share of successes is (x + 1) / 12 in group a and half that in b."""
    cases = [(x, g, share) for x in range(10) for g, share in (("a", 2 * x + 2), ("b", x + 1))]
    rows = [f"{x},{g},1,{share}\n{x},{g},0,{24 - share}\n" * 150 for x, g, share in cases]
    return fitline.write("many.csv", "x,g,y,w\n" + "".join(rows))


def test_many_rows_of_a_family_are_drawn_as_weighted_means_of_them_all(fitline):
    fit = ["fit", "y ~ x + g", write_many_outcomes(fitline), "--family", "binomial", "--weights", "w"]
    panel = figure(fitline, *fit)["panels"][-1]
    for level, divisor in ("a", 12), ("b", 24):
        (means,) = (each for each in layers(panel, "points") if each["name"].endswith(level))
        assert means["x"] == approx(list(range(10)))
        assert means["y"] == approx([(x + 1) / divisor for x in range(10)])


def test_least_squares_draws_its_rows_unbinned(fitline):
    (panel,) = figure(fitline, "fit", "y ~ x", write_many_outcomes(fitline))["panels"]
    assert {y for each in layers(panel, "points") for y in each["y"]} == {0, 1}
