"""What the figures of fits and simulations hold."""

import math
from statistics import NormalDist

import pytest
from pictures import LINE, figure, layers, span
from pytest import approx


def table(header, row, count):
    return header + "\n" + "".join(",".join(map(str, row(i))) + "\n" for i in range(count))


def test_a_line_has_its_points_and_both_bands(fitline):
    (panel,) = figure(fitline, "fit", "y ~ x", fitline.write("d.csv", LINE))["panels"]
    (points,) = layers(panel, "points")
    assert (points["x"], points["y"]) == ([1, 2, 3, 4, 5], [1, 3, 2, 5, 4])
    (line,) = layers(panel, "line")
    assert line["y"] == approx([0.6 + 0.8 * x for x in line["x"]])
    t, variance = 3.182446305284263, 3.6 / 3  # the 97.5% point of t on 3 degrees of freedom
    for name, own_variance in [("95% confidence band", 0), ("95% prediction band", 1)]:
        (band,) = layers(panel, "band", name)
        half_widths = [
            t * math.sqrt(variance * (own_variance + 1 / 5 + (x - 3) ** 2 / 10)) for x in band["x"]
        ]
        assert [(high - low) / 2 for low, high in zip(band["y"], band["z"], strict=True)] == approx(
            half_widths
        )
        assert panel["y"]["low"] < min(band["y"]) and max(band["z"]) < panel["y"]["high"]


def test_the_bands_follow_the_level(fitline):
    (panel,) = figure(fitline, "fit", "y ~ x", fitline.write("d.csv", LINE), "--level", 0.8)["panels"]
    assert [band["name"] for band in layers(panel, "band")] == ["80% prediction band", "80% confidence band"]


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("y ~ log(x)", lambda x: 1 + 2 * math.log(x)),
        ("y ~ poly(x, 3)", lambda x: x**3 - 20 * x),
        ("y ~ x + sqrt(x)", lambda x: x - 5 * math.sqrt(x)),
        ("y ~ x + offset(x^2)", lambda x: 2 * x + x * x),
        ("y ~ I(x > 4.5)", lambda x: 3 * (x > 4.5)),
    ],
)
def test_a_curve_is_drawn_against_the_column_itself(fitline, formula, truth):
    data = fitline.write("d.csv", table("x,y", lambda i: (i + 1, truth(i + 1)), 9))
    (panel,) = figure(fitline, "fit", formula, data)["panels"]
    (line,) = layers(panel, "line")
    assert panel["x"]["title"] == "x"
    assert line["y"] == approx([truth(x) for x in line["x"]], abs=1e-9)
    assert layers(panel, "points")[0]["y"] == approx([truth(i + 1) for i in range(9)])


def test_a_curve_has_a_gap_where_the_model_has_no_value(fitline):
    data = fitline.write("d.csv", "x,y\n-3,1\n-2,2\n2,2\n3,4\n")
    (panel,) = figure(fitline, "fit", "y ~ sqrt(x^2 - 1)", data)["panels"]
    (line,) = layers(panel, "line")
    assert all(
        (y is None) == (abs(x) < 1)
        for x, y in zip(line["x"], line["y"], strict=True)
        if abs(abs(x) - 1) > 1e-9
    )


@pytest.mark.parametrize(
    ("term", "names"), [("g", ["g = a", "g = b"]), ("factor(k)", ["k = -1.5", "k = 10"])]
)
def test_each_level_has_a_colour_and_a_line_over_its_own_rows(fitline, term, names):
    rows = "x,g,k,y\n5,b,10,0\n6,b,10,-1\n7,b,10,-2\n1,a,-1.5,2\n2,a,-1.5,4\n3,a,-1.5,6\n"
    (panel,) = figure(fitline, "fit", f"y ~ x * {term}", fitline.write("d.csv", rows))["panels"]
    lines, points = layers(panel, "line"), layers(panel, "points")
    assert [line["name"] for line in lines] == [each["name"] for each in points] == names
    assert [line["style"]["colour"] for line in lines] == [each["style"]["colour"] for each in points]
    assert (
        len({each["style"]["colour"] for each in points})
        == len({each["style"]["symbol"] for each in points})
        == 2
    )
    assert [[line["x"][0], line["y"][0], line["x"][-1], line["y"][-1]] for line in lines] == [
        approx([1, 2, 3, 6]),
        approx([5, 0, 7, -2], abs=1e-12),
    ]


def test_a_factor_alone_shows_the_mean_of_each_level(fitline):
    (panel,) = figure(fitline, "fit", "y ~ g", fitline.write("d.csv", "g,y\nb,3\nb,5\na,1\na,2\n"))["panels"]
    assert panel["x"]["categories"] == ["a", "b"]
    assert [line["y"][0] for line in layers(panel, "line")] == approx([1.5, 4])


def test_two_predictors_give_a_plane_and_three_give_observed_against_fitted(fitline):
    data = fitline.write(
        "d.csv", table("a,b,c,y", lambda i: (i, i * i % 7, i % 3, 1 + 2 * i - i * i % 7), 12)
    )
    plane_panel, _ = figure(fitline, "fit", "y ~ a + b", data)["panels"]
    (plane,) = layers(plane_panel, "surface")
    assert plane_panel["is_3d"]
    assert plane["z"] == approx(
        [1 + 2 * a - b for a, b in zip(plane["x"], plane["y"], strict=True)], abs=1e-12
    )
    *_, panel = figure(fitline, "fit", "y ~ .", data)["panels"]
    (points,) = layers(panel, "points")
    assert (panel["x"]["title"], panel["y"]["title"]) == ("fitted y", "observed y")
    assert points["x"] == approx(points["y"])


def test_each_response_has_a_panel(fitline):
    data = fitline.write("d.csv", "x,u,v\n1,2,-1\n2,4,-2\n3,6,-3\n")
    panels = figure(fitline, "fit", "cbind(u, v) ~ x", data)["panels"]
    assert [(panel["y"]["title"], layers(panel, "line")[0]["y"][-1]) for panel in panels] == [
        ("u", approx(6)),
        ("v", approx(-3)),
    ]


def test_only_the_rows_of_the_fit_are_drawn_and_they_keep_their_numbers(fitline):
    rows = "x,y,w\n1,1,1\n2,,1\n3,2,0\n4,5,2\n5,4,1\n6,9,1\n7,7,3\n"
    drawn = figure(fitline, "fit", "y ~ x", "-", "--weights", "w", "--where", "x != 6", stdin=rows)
    (points,) = layers(drawn["panels"][0], "points")
    assert points["x"] == [1, 4, 5, 7]
    assert points["texts"] == ["row 1", "row 4", "row 5", "row 7"]


def test_dates_are_drawn_as_dates(fitline):
    data = fitline.write("d.csv", "day,y\n2024-01-01,1\n2024-06-01,3\n2025-03-01,2\n")
    assert figure(fitline, "fit", "y ~ day", data)["panels"][0]["x"]["scale"] == "dates"


@pytest.mark.parametrize(
    "rows",
    [
        "1,1\n",
        "1,1\n2,2\n",
        "1,5\n2,5\n3,5\n",
        "2,1\n2,2\n2,4\n",
        "1e200,1e-200\n2e200,3e-200\n4e200,4e-200\n",
    ],
)
def test_a_degenerate_fit_is_still_drawn(fitline, rows):
    data = fitline.write("d.csv", "x,y\n" + rows)
    fitline.run("fit", "y ~ x", data, "--plot", "f.svg", "--report", "r.html")
    (panel,) = figure(fitline, "fit", "y ~ x", data)["panels"]
    (points,) = layers(panel, "points")
    assert len(points["x"]) == rows.count("\n")
    for axis in "xy":
        assert panel[axis]["low"] < min(points[axis]) and max(points[axis]) < panel[axis]["high"]


def test_many_rows_are_sampled_alike_on_any_threads_and_the_outliers_are_kept(fitline):
    outliers = {1000 + 1499 * k: 6 + k for k in range(60)}
    noise = [NormalDist().inv_cdf((i * 0.6180339887 + 0.1) % 1) for i in range(1000)]
    rows = table("x,y", lambda i: (i, round(i / 1000 + outliers.get(i, noise[i % 997] / 3), 4)), 120_000)
    data = fitline.write("d.csv", rows)
    drawn = figure(fitline, "fit", "y ~ x", data, "--threads", 1)
    assert drawn == figure(fitline, "fit", "y ~ x", "-", "--threads", 5, stdin=rows)
    assert drawn != figure(fitline, "fit", "y ~ x", data, "--seed", 2)
    (points,) = layers(drawn["panels"][0], "points", "observed")
    assert set(outliers) | {0, 119_999} <= set(points["x"])
    assert len(points["x"]) < 4500
    assert "4,000 of the 120,000 rows" in drawn["notes"][0]


def test_a_range_and_a_title_can_be_given(fitline):
    options = ["--plot-range", "auto", "--plot-range=-2:20", "--plot-title", "Mine"]
    drawn = figure(fitline, "fit", "y ~ x", fitline.write("d.csv", LINE), *options)
    assert drawn["title"] == "Mine"
    assert span(drawn["panels"][0]["x"]) == approx((0.8, 5.2))
    assert span(drawn["panels"][0]["y"]) == (-2, 20)


def test_a_simulation_draws_the_rows_that_it_writes(fitline):
    command = [
        "simulate",
        'g = choice("b", "a")',
        "x = normal(0, 1)",
        "y = 2*x + normal(0, 1)",
        "--rows",
        2500,
        "--seed",
        3,
    ]
    written = [line.split(",") for line in fitline.run(*command).stdout.split()[1:]]
    (panel,) = figure(fitline, *command)["panels"]
    for level, points in zip("ab", layers(panel, "points"), strict=True):
        assert points["name"] == f"g = {level}"
        assert list(zip(points["x"], points["y"], strict=True)) == [
            (float(x), float(y)) for g, x, y in written if g == level
        ]


def test_the_levels_of_a_simulation_are_those_of_its_first_text_column(fitline):
    drawn = figure(
        fitline, "simulate", 'g = choice("z", choice("m", "n"))', 'k = choice("a", "b")', "y = row"
    )
    assert drawn["panels"][0]["x"]["categories"] == ["m", "n", "z"]


def test_a_lone_simulated_column_is_drawn_against_the_row(fitline):
    (panel,) = figure(fitline, "simulate", "y = row^2", "--rows", 4)["panels"]
    assert (panel["x"]["title"], layers(panel, "points")[0]["y"]) == ("row", [0, 1, 4, 9])
