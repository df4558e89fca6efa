"""Coefficient plots, partial effects and forecasts."""

import csv
import io

from pictures import LINE, figure, layers, span
from pytest import approx
from test_inference import PANEL


def test_a_coefficient_plot_has_each_models_estimates_and_intervals_from_the_top_down(fitline):
    fit = fitline.json("fit", "y ~ x + z", PANEL, "--save", "long.json")
    fitline.run("fit", "y ~ z", PANEL, "--save", "short.json")
    (panel,) = figure(fitline, "table", "long.json", "short.json")["panels"]
    _, intervals, _ = layers(panel, "line")
    long, short = layers(panel, "points")
    assert panel["y"]["categories"] == ["z", "x"] and (long["name"], short["name"]) == ("long", "short")
    assert long["x"] == approx([row["estimate"] for row in fit["coefficients"][1:]])
    assert intervals["x"][:2] == approx([fit["coefficients"][1][end] for end in ("conf_low", "conf_high")])
    assert [round(y) for y in long["y"] + short["y"]] == [1, 0, 0] and long["y"][1] > short["y"][0]


def test_a_partial_effect_of_a_linear_model_is_its_prediction_at_the_other_means(fitline):
    x, z, w, fitted = figure(fitline, "fit", "y ~ x + z + w", PANEL, "--save", "m.json")["panels"]
    rows = [row for row in csv.DictReader(io.StringIO(PANEL.read_text())) if row["x"] != "NA"]
    means = [f"{name}={sum(float(row[name]) for row in rows) / len(rows)!r}" for name in "xw"]
    largest = max(float(row["z"]) for row in rows)
    options = [f"z={largest}", *means, "--interval", "confidence"]
    (expected,) = fitline.json("predict", "m.json", *options)["predictions"]
    (line,), (band,) = layers(z, "line"), layers(z, "band")
    assert [line["x"][-1], line["y"][-1], band["y"][-1], band["z"][-1]] == approx(
        [largest, *expected.values()]
    )
    assert span(x["y"]) == span(w["y"]) and fitted["title"] == "Observed against fitted"


def test_the_levels_of_a_partial_effect_differ_by_their_marginal_effects(fitline):
    fit = ["fit", "y ~ kind * x", PANEL]
    (points,) = layers(figure(fitline, *fit, "--plot-kind", "partial")["panels"][0], "points")
    (effects,) = layers(figure(fitline, *fit, "--plot-kind", "effects")["panels"][0], "points")
    assert [y - points["y"][0] for y in points["y"][1:]] == approx(effects["x"][:2])


def test_a_range_past_the_data_shows_the_forecast_and_its_interval(fitline):
    fit = ["fit", "y ~ x", fitline.write("d.csv", LINE), "--save", "m.json"]
    (panel,) = figure(fitline, *fit, "--plot-range", "1:9")["panels"]
    (expected,) = fitline.json("predict", "m.json", "x=9", "--interval", "prediction")["predictions"]
    (band,) = layers(panel, name="95% prediction band")
    assert [band[axis][-1] for axis in "xyz"] == approx([9, expected["lower"], expected["upper"]])
    assert layers(panel, name="end of the data")[0]["x"] == [5, 5]


def test_a_forecast_of_monthly_rows_goes_month_by_month_to_a_date(fitline):
    rows = "".join(f"{2021 + i // 12}-{i % 12 + 1:02}-01,{i % 12 % 5 + i % 7}\n" for i in range(36))
    fit = ["fit", "y ~ day + factor(month(day))", fitline.write("d.csv", "day,y\n" + rows)]
    (panel,) = figure(fitline, *fit, "--plot-range", "2023-12-01:2024-03-01")["panels"]
    (line,) = layers(panel, name="fitted")
    assert [x - line["x"][0] for x in line["x"]] == [0, 31, 62, 91]
