"""A fitted line shows every step and wave of its model."""

import bisect
import datetime
import math

import pytest
from pictures import figure, layers, shown
from pytest import approx

START = datetime.date(2023, 1, 1)


def noise(i):
    return math.sin(i * i)


def rows_of(xs, value):
    return "x,y\n" + "".join(f"{x},{value(i) + noise(i)}\n" for i, x in enumerate(xs))


def days(count, suffix=""):
    return [f"{START + datetime.timedelta(i)}{suffix}" for i in range(count)]


def weekly(i):
    return 900 + 0.1 * i - 200 * (i % 7 == 6)


def height(xs, ys, x):
    after = min(max(bisect.bisect_left(xs, x), 1), len(xs) - 1)
    share = (x - xs[after - 1]) / (xs[after] - xs[after - 1])
    return ys[after - 1] * (1 - share) + ys[after] * share


def dips(ys, depth=100):
    return sum(before - value > depth for before, value in zip(ys, ys[1:], strict=False))


@pytest.mark.parametrize(
    ("terms", "xs"),
    [
        ("x + factor(wday(x))", days(365)),
        ("x + factor(wday(x))", days(365, "T00:30:00+09:00")),
        ("x + factor(wday(x))", [day for i, day in enumerate(days(365)) if i % 7 not in (0, 6)]),
        ("x + factor(month(x))", days(900)),
        ("x + factor(x %% 7)", range(700)),
        ("x + factor(x %% 2)", [i / 4 for i in range(700)]),
        ("I(x %% 7)", range(700)),
        ("sin(x) + cos(x)", range(700)),
        ("ifelse(x > 300, x, 0)", range(700)),
        ("log(x)", [1.03**i for i in range(700)]),
    ],
)
def test_the_line_and_the_bands_pass_through_the_predictions_of_the_rows(fitline, terms, xs):
    data = fitline.write("d.csv", rows_of(xs, weekly))
    (panel,) = figure(fitline, "fit", f"y ~ {terms}", data, "--save", "m.json")["panels"]
    (points,), (line,) = layers(panel, "points"), layers(panel, "line")
    assert [line["x"], line["y"]] == [sorted(line["x"]), [y for y in line["y"] if y is not None]]
    for interval in ["confidence", "prediction"]:
        (band,) = layers(panel, "band", f"95% {interval} band")
        rows = fitline.json("predict", "m.json", data, "--interval", interval)["predictions"]
        for layer, axis, name in [(line, "y", "fit"), (band, "y", "lower"), (band, "z", "upper")]:
            drawn = [height(layer["x"], layer[axis], x) for x in points["x"]]
            assert drawn == approx([row[name] for row in rows])


def test_a_wave_is_drawn_between_rows_that_are_far_apart(fitline):
    rows = "x,y\n" + "".join(f"{x},{3 * math.sin(x)}\n" for x in range(0, 760, 19))
    (panel,) = figure(fitline, "curve", "y ~ a * sin(x)", fitline.write("d.csv", rows))["panels"]
    (line,) = layers(panel, "line")
    places = [i / 3 for i in range(2000)]
    assert [height(line["x"], line["y"], x) for x in places] == approx(
        [3 * math.sin(x) for x in places], abs=0.1
    )


def test_every_dip_is_drawn_though_the_rows_are_sampled(fitline):
    xs = [i * 4099 % 7000 for i in range(21000)]
    data = fitline.write("d.csv", rows_of(xs, lambda i: weekly(xs[i])))
    (panel,) = figure(fitline, "fit", "y ~ x + factor(x %% 7)", data)["panels"]
    assert dips(layers(panel, "line")[0]["y"]) == 1000


def test_a_line_has_few_points_however_many_dips_and_a_range_shows_them_all(fitline):
    command = [
        "fit",
        "y ~ factor(x %% 7)",
        fitline.write("d.csv", rows_of(range(70000), lambda i: weekly(i % 7))),
    ]
    (line,) = layers(figure(fitline, *command)["panels"][0], "line")
    assert len(line["x"]) < 21000
    low = [x for x, y in zip(line["x"], line["y"], strict=True) if y < 800]
    assert max(b - a for a, b in zip([0, *low], [*low, 70000], strict=True)) < 70000 / 1000
    (line,) = layers(figure(fitline, *command, "--plot-range", "7000:7700")["panels"][0], "line")
    assert dips(line["y"]) == 100


def test_the_moving_line_of_a_descent_has_every_dip(fitline):
    data = fitline.write("d.csv", rows_of(range(364), weekly))
    panel = figure(fitline, "descend", "y ~ x + factor(x %% 7)", data)["panels"][0]
    assert dips([y for y in shown(layers(panel, "line")[-1], "y") if y is not None]) == 52


def test_a_pole_between_rows_does_not_flatten_them(fitline):
    rows = "x,y\n" + "".join(f"{x},{1 / x}\n" for x in [-3, -2, -1, 1, 2, 4])
    (panel,) = figure(fitline, "fit", "y ~ I(1/x)", fitline.write("d.csv", rows))["panels"]
    assert -4 < panel["y"]["low"] < -1 and 1 < panel["y"]["high"] < 4


@pytest.mark.parametrize(("rate", "side"), [(0.001, 15), (0.03, 57), (1, None)])
def test_a_surface_is_as_fine_as_it_must_be_or_is_left_out(fitline, rate, side):
    rows = "x,z,y\n" + "".join(f"{i},{noise(i)},{math.sin(rate * i)}\n" for i in range(700))
    drawn = figure(fitline, "fit", f"y ~ sin({rate} * x) + z", fitline.write("d.csv", rows))
    assert [each["columns"] for each in layers(drawn["panels"][0], "surface")] == ([side] if side else [])
    assert any("changes too often" in note for note in drawn["notes"]) == (side is None)


def test_a_surface_that_is_only_steep_is_kept(fitline):
    rows = "x,z,y\n" + "".join(f"{1.02**i},{noise(i)},{i}\n" for i in range(700))
    assert figure(fitline, "fit", "y ~ log(x) + z", fitline.write("d.csv", rows))["panels"][0]["is_3d"]
