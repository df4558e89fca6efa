"""What the figures of cost, minimize and descend hold."""

import math

import pytest
from pictures import LINE, figure, layers, shown, span
from pytest import approx

HALVING = ["minimize", "(x-2)^2/4", "--rate", 1, "--start", 6, "--steps", 5]  # x - 2 halves at each step


def mse(intercept, slope):
    return 3.6 / 5 + (intercept + 3 * slope - 3) ** 2 + 2 * (slope - 0.8) ** 2


def titled(drawn, title):
    (panel,) = [panel for panel in drawn["panels"] if panel["title"].startswith(title)]
    return panel


def points_of(layer):
    return [(x, y) for x, y in zip(layer["x"], layer["y"], strict=True) if x is not None]


def test_each_step_has_arrows_and_values_for_its_slope_and_its_shift(fitline):
    drawn = figure(fitline, *HALVING)
    (panel,) = drawn["panels"]
    slopes, shifts = layers(panel, "arrows")
    assert layers(panel, "path")[0]["x"] == [6, 4, 3, 2.5, 2.25, 2.125]
    assert len(drawn["frames"]) == 6
    for frame in range(5):
        gap = 4 / 2**frame
        (x0, x1), (y0, y1) = shown(slopes, "x", frame), shown(slopes, "y", frame)
        assert (x0, (y1 - y0) / (x1 - x0)) == approx((2 + gap, gap / 2))
        assert shown(shifts, "x", frame) == [2 + gap, 2 + gap / 2]
        labels = [shown(each, "texts", frame) for each in layers(panel, "labels")]
        assert labels == [[f"slope {gap / 2:g}"], [f"shift {-gap / 2:g}"]]


def test_the_range_holds_the_path_and_a_minimum_that_it_did_not_reach(fitline):
    (panel,) = figure(fitline, "minimize", "(x-50)^2", "--rate", 0.001, "--steps", 3)["panels"]
    low, high = span(panel["x"])
    assert -30 < low < 0 and 60 < high < 130
    assert layers(panel, "points", "minimum")[0]["x"] == [approx(50)]


@pytest.mark.parametrize("frequency", [0.01, 1, 40])
def test_a_periodic_function_shows_a_few_periods(fitline, frequency):
    (panel,) = figure(fitline, "minimize", f"sin({frequency}*x)", "--start", -1.5 / frequency)["panels"]
    low, high = span(panel["x"])
    assert 2 < (high - low) * frequency / (2 * math.pi) < 6


def test_points_that_are_many_periods_apart_are_not_drawn_as_a_blur(fitline):
    drawn = figure(fitline, "minimize", "sin(x)", "--at", 1, "--at", 700)
    low, high = span(drawn["panels"][0]["x"])
    assert 2 < (high - low) / (2 * math.pi) < 12 and any("outside" in note for note in drawn["notes"])


def test_a_candidate_that_is_the_best_fit_still_sits_in_a_bowl(fitline):
    drawn = figure(fitline, "cost", "y ~ x", fitline.write("d.csv", LINE), "--at", "0.600001,0.8")
    assert max(layers(titled(drawn, "Cost surface"), "surface")[0]["z"]) > 1.2 * mse(0.6, 0.8)


def test_the_range_stops_at_the_domain_and_cuts_off_values_that_explode(fitline):
    (panel,) = figure(fitline, "minimize", "x - log(x)", "--start", 8)["panels"]
    assert -0.6 < panel["x"]["low"] < 0.1
    (panel,) = figure(fitline, "minimize", "x^2 + 1/x^4", "--start", 3)["panels"]
    assert panel["y"]["high"] < 100


def test_a_diverging_path_leaves_the_picture_and_the_status_is_still_three(fitline):
    drawn = figure(fitline, "minimize", "(x-2)^2/4", "--rate", 5, "--start", 2.23, status=3)
    low, high = span(drawn["panels"][0]["x"])
    assert -5 < low < 1.5 and 2.5 < high < 9
    assert "diverged" in drawn["caption"] and any("outside" in note for note in drawn["notes"])


def test_a_pole_that_a_path_falls_into_does_not_flatten_the_curve(fitline):
    (panel,) = figure(fitline, "minimize", "tan(x) + x^2", "--start", 0.5, status=3)["panels"]
    assert panel["y"]["low"] > -500 and panel["y"]["high"] < 500


def test_the_minima_that_random_starts_find_are_marked(fitline):
    (panel,) = figure(fitline, "minimize", "(x^2 - 9)^2 + x", "--starts", 10)["panels"]
    assert layers(panel, "points", "minimum")[0]["x"] == [approx(-3, abs=0.02)]
    assert layers(panel, "points", "other minima")[0]["x"] == [approx(3, abs=0.02)]


def test_the_range_can_be_given(fitline):
    (panel,) = figure(fitline, *HALVING, "--plot-range=-10:10", "--plot-range", "0:7")["panels"]
    curve = layers(panel, "line")[0]
    assert (span(panel["x"]), span(panel["y"])) == ((-10, 10), (0, 7))
    assert (curve["x"][0], curve["y"][0], curve["x"][-1]) == (-10, 36, 10)


@pytest.mark.parametrize(("sign", "options"), [(1, []), (-1, ["--maximize"])])
def test_two_variables_give_a_surface_and_a_map_with_the_field(fitline, sign, options):
    bowl = f"{sign} * (x^2 + 3*y^2)"
    drawn = figure(fitline, "minimize", bowl, "--start", "2,1", "--rate", 0.1, "--steps", 4, *options)
    solid, flat = drawn["panels"]
    (surface,) = layers(solid, "surface")
    assert surface["z"] == approx([sign * (x * x + 3 * y * y) for x, y in points_of(surface)])
    assert all(set(line["z"]) == {solid["z"]["low"], None} for line in layers(solid, "line"))
    for label, contour in zip(layers(flat, "labels")[0]["texts"], layers(flat, "line"), strict=True):
        heights = [sign * (x * x + 3 * y * y) for x, y in points_of(contour)]
        assert heights == approx([float(label)] * len(heights), rel=0.01)
    ends = points_of(layers(flat, "arrows")[0])
    for (x0, y0), (x1, y1) in zip(ends[::2], ends[1::2], strict=True):
        assert math.atan2(y1 - y0, x1 - x0) == approx(math.atan2(-3 * (y0 + y1), -(x0 + x1)))
    assert layers(flat, "path")[0]["x"] == approx([2 * 0.8**step for step in range(5)])


def test_more_variables_are_drawn_against_the_step(fitline):
    drawn = figure(fitline, "minimize", "a^2 + b^2 + c^2", "--start", "1,2,4", "--rate", 0.25, "--steps", 2)
    assert [line["y"] for line in layers(titled(drawn, "Variables"))] == [
        [1, 0.5, 0.25],
        [2, 1, 0.5],
        [4, 2, 1],
    ]
    assert layers(titled(drawn, "Value"), "path")[0]["y"] == [21, 5.25, 1.3125]


def test_a_long_path_is_thinned_and_keeps_its_ends(fitline):
    drawn = figure(fitline, "minimize", "x^2", "--start", 1, "--rate", 1e-6, "--steps", 300_000)
    (path,) = layers(drawn["panels"][0], "path")
    assert len(path["x"]) < 3000 and len(drawn["frames"]) == 120
    assert (path["x"][0], path["x"][-1]) == approx((1, (1 - 2e-6) ** 300_000))
    assert any("thinned" in note for note in drawn["notes"])


def test_candidates_are_lines_over_the_data_and_points_on_the_cost(fitline):
    drawn = figure(fitline, "cost", "y ~ x", fitline.write("d.csv", LINE), "--at", "0,1", "--at", "2,0.5")
    assert [points_of(line) for line in layers(titled(drawn, "Data"), "line")] == [
        [(1, 1), (5, 5)],
        [(1, 2.5), (5, 4.5)],
    ]
    solid = titled(drawn, "Cost surface")
    assert [each["z"][0] for each in layers(solid, "points")] == approx(
        [mse(0, 1), mse(2, 0.5), mse(0.6, 0.8)]
    )
    (surface,) = layers(solid, "surface")
    assert surface["z"] == approx([mse(*point) for point in points_of(surface)])


def test_one_coefficient_gives_the_cost_curve(fitline):
    drawn = figure(fitline, "cost", "y ~ 0 + x", fitline.write("d.csv", LINE), "--grid", "0:2:0.25")
    panel = titled(drawn, "Cost curve")
    curve = layers(panel, "line")[0]
    assert curve["y"] == approx([mse(0, slope) for slope in curve["x"]])
    assert layers(panel, "path")[0]["x"] == [0, 0.25, 0.5, 0.75, 1]


def test_a_grid_shows_its_improving_points(fitline):
    command = ["cost", "y ~ x", fitline.write("d.csv", LINE), "--grid=-2:2:1", "--grid=-1:2:0.5"]
    improvements = [tuple(each["point"]) for each in fitline.json(*command)["improvements"]]
    assert points_of(layers(titled(figure(fitline, *command), "Contours"), "path")[0]) == improvements


def test_the_line_moves_with_the_point_and_the_cost(fitline):
    drawn = figure(fitline, "descend", "y ~ x", fitline.write("d.csv", LINE), "--rate", 0.02, "--steps", 7)
    (line,) = layers(titled(drawn, "Data"), "line", "gd, rate 0.02")
    (head,) = layers(titled(drawn, "Cost surface"), "points", "gd, rate 0.02")
    (history,) = layers(titled(drawn, "Cost against step"), "path")
    for frame in range(8):
        (intercept,), (slope,) = shown(head, "x", frame), shown(head, "y", frame)
        assert shown(line, "y", frame)[:2] == approx([intercept + slope, intercept + 5 * slope])
        assert shown(history, "y", frame)[-1] == approx(mse(intercept, slope))
        assert len(shown(history, "x", frame)) == frame + 1


def test_a_curve_moves_over_the_data_too(fitline):
    data = fitline.write("d.csv", "x,y\n" + "".join(f"{x},{1 - x + x * x}\n" for x in range(-3, 4)))
    drawn = figure(fitline, "descend", "y ~ x + I(x^2)", data)
    (line,) = layers(titled(drawn, "Data"), "line", "gd, automatic rate")
    assert shown(line, "y")[:-1] == approx([1 - x + x * x for x in shown(line, "x")[:-1]], abs=1e-6)


def test_the_absolute_cost_of_many_rows_is_estimated_and_says_so(fitline):
    data = fitline.write("d.csv", "y\n" + "".join(f"{i % 1001}\n" for i in range(20_020)))
    drawn = figure(fitline, "cost", "y ~ 1", data, "--cost", "mae", "--at", 100)
    curve = layers(titled(drawn, "Cost curve"), "line")[0]
    truth = [sum(abs(y - x) for y in range(1001)) / 1001 for x in curve["x"][::50]]
    assert curve["y"][::50] == approx(truth, rel=0.02)
    assert any("estimated from a sample" in note for note in drawn["notes"])


def test_rates_and_methods_are_compared_in_one_figure(fitline):
    rivals = "0.25,adam:0.1,gd:0.1:0.5:nesterov"
    drawn = figure(fitline, "minimize", "x^2", "--start", 1, "--rate", 0.1, "--steps", 1, "--compare", rivals)
    paths = {path["name"].split(":")[0]: path["x"][1] for path in layers(drawn["panels"][0], "path")}
    assert paths == approx(
        {"gd, rate 0.1": 0.8, "gd, rate 0.25": 0.5, "adam, rate 0.1": 0.9, "gd, rate 0.1, Nesterov 0.5": 0.7}
    )


@pytest.mark.parametrize(
    "rivals", ["", "0.1,,0.2", "0", "-1", "0.1:adam", "adam:1:0.5:2", "nan", ",".join("1" * 12)]
)
def test_a_comparison_that_cannot_be_read_is_refused_before_the_run(fitline, rivals):
    assert "--compare" in fitline.error(*HALVING, "--plot", "f.json", f"--compare={rivals}", status=2)


def test_with_many_variables_the_ranges_are_of_the_step_and_the_value(fitline):
    ranges = ["--plot-range", "2:6", "--plot-range", "0:9"]
    drawn = figure(fitline, "minimize", "x^2 + y^2 + z^2", "--start", "1,2,3", "--rate", 0.3, *ranges)
    variables, value = drawn["panels"]
    assert [(axis["low"], axis["high"]) for axis in (variables["x"], value["x"], value["y"])] == [
        (2, 6),
        (2, 6),
        (0, 9),
    ]
    assert value["y"]["scale"] == "linear"
