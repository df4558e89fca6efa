"""The pictures that a class is shown: the data alone, what each one must make visible, and the options."""

import math
import re

import pytest
from pictures import LINE, figure, layers, shown, span, svg_texts
from PIL import Image
from pytest import approx

WELLS = "x^4 - 3*x^2 + x"
GROUPS = "x,d,z,y\n" + "".join(f"{i},{i % 2},{math.sin(i)},{1 + i + 5 * (i % 2)}\n" for i in range(12))


def names(drawn):
    return {layer["name"] for panel in drawn["panels"] for layer in panel["layers"]}


def width(axis):
    return axis["high"] - axis["low"]


def test_the_data_is_drawn_with_nothing_that_gives_the_line_away(fitline):
    drawn = figure(fitline, "plot", "y ~ x", fitline.write("d.csv", LINE), "--where", "x > 1")
    ((points,),) = [panel["layers"] for panel in drawn["panels"]]
    assert (points["x"], points["y"], drawn["caption"]) == ([2, 3, 4, 5], [3, 2, 5, 4], "4 rows")
    assert "y ~ x" in fitline.run("plot", "y ~ x", "-", stdin=LINE).stdout
    each = figure(fitline, "plot", "y ~ x + d + z", fitline.write("g.csv", GROUPS))["panels"]
    assert [panel["x"]["title"] for panel in each] == ["x", "d", "z"]


def test_the_best_fit_can_be_hidden(fitline):
    guess = ("cost", "y ~ x", fitline.write("d.csv", LINE), "--at", "1,1")
    assert names(figure(fitline, *guess)) - names(figure(fitline, *guess, "--hide-best")) == {"best fit"}


@pytest.mark.parametrize(
    "search", ["--no-search", "--starts 30 --seed 2", "--start 1.2", "--start 2 --rate 0.02", "--at 1.5"]
)
def test_both_wells_are_seen_and_fill_the_picture(fitline, search):
    (panel,) = figure(fitline, "minimize", WELLS, *search.split())["panels"]
    assert panel["x"]["low"] < -1.6 and panel["x"]["high"] > 1.4
    assert panel["y"]["low"] < -3.51 and width(panel["y"]) < 16


def test_a_slope_arrow_is_as_long_as_its_slope_is_steep(fitline):
    (panel,) = figure(fitline, "minimize", "(x-2)^2/4", "--start", 6, "--rate", 1, "--steps", 3)["panels"]
    (arrows,) = layers(panel, "arrows", "slope (points uphill)")
    lengths = []
    for frame in range(4):
        (left, right), (low, high) = shown(arrows, "x", frame), shown(arrows, "y", frame)
        assert right <= panel["x"]["high"] and high <= panel["y"]["high"]
        lengths.append(math.hypot((right - left) / width(panel["x"]), 0.6 * (high - low) / width(panel["y"])))
    assert [length / lengths[0] for length in lengths] == approx([1, 1 / 2, 1 / 4, 1 / 8])


@pytest.mark.parametrize("method, count", [("axes", 4), ("neighbours", 8)])
def test_probing_shows_its_probes_and_no_slopes(fitline, method, count):
    probing = ("--method", method, "--probe", 0.5)
    contours = figure(fitline, "minimize", "x^2 + y^2", "--start", "2,1", *probing)["panels"][1]
    (probes,) = layers(contours, "points", "probes")
    places = set(zip(shown(probes, "x", 0), shown(probes, "y", 0), strict=True))
    assert len(places) == count and {(1.5, 1), (2, 1.5)} <= places and not layers(contours, "arrows")
    (curve,) = figure(fitline, "minimize", "x^2", "--start", 2, *probing)["panels"]
    assert shown(layers(curve, "points", "probes")[0], "x", 1) == [1, 2] and not layers(curve, "arrows")


def test_the_scaled_bowl_is_round_on_equal_scales(fitline):
    steps = ("--standardize", "--rate", 0.2, "--steps", 3, "--plot-panels", "contours")
    (panel,) = figure(fitline, "descend", "y ~ x", fitline.write("d.csv", LINE), *steps)["panels"]
    (best,) = layers(panel, "points", "best fit")
    assert panel["equal_scales"] and (best["x"], best["y"]) == (approx([3]), approx([0.8 * math.sqrt(2)]))
    ring = layers(panel, "line")[2]
    radii = [
        math.hypot(x - 3, y - best["y"][0])
        for x, y in zip(ring["x"], ring["y"], strict=True)
        if x is not None
    ]
    assert max(radii) == approx(min(radii), rel=0.01)


def test_a_diverging_run_is_named_and_leaves_the_range_to_the_others(fitline):
    steps = ("minimize", "(x-2)^2/4", "--start", 6, "--rate", 1, "--steps", 12)
    drawn = figure(fitline, *steps, "--compare", "0.1,3,9")
    runs = [path["name"].split(": ")[1] for path in layers(drawn["panels"][0], "path")]
    assert runs == ["converging", "slow", "overshooting", "diverging"]
    assert span(drawn["panels"][0]["x"]) == span(
        figure(fitline, *steps, "--compare", "0.1,3")["panels"][0]["x"]
    )
    *heads, best = [layer for layer in layers(drawn["panels"][0], "points")]
    sizes = [head["style"]["size"] for head in heads]
    assert best["name"] == "minimum" and sizes == sorted(set(sizes), reverse=True)


def test_a_wild_guess_does_not_stretch_the_other_axis(fitline):
    data = fitline.write(
        "d.csv", "x,y\n" + "".join(f"{40 + 9 * i},{130 + 25 * i + i % 3}\n" for i in range(9))
    )
    contours = figure(fitline, "cost", "y ~ x", data, "--at", "0,3", "--at", "0,100")["panels"][2]
    assert width(contours["x"]) < 400 and width(contours["y"]) < 400


def test_grids_and_many_candidates_draw_every_point(fitline):
    grid = figure(fitline, "minimize", "(x-3)^2", "--grid", "0:19:1")
    listed = figure(fitline, "minimize", "(x-3)^2", *[f"--at={x}" for x in range(20)])
    for (panel,) in (grid["panels"], listed["panels"]):
        assert layers(panel, "points", "points tried")[0]["x"] == list(range(20))
        assert layers(panel, "path", "improving points")[0]["x"] == [0, 1, 2, 3]


def test_validation_rows_and_their_cost_are_drawn_apart(fitline):
    steps = ("descend", "y ~ x", fitline.write("g.csv", GROUPS), "--rate", 0.01, "--steps", 5)
    result = fitline.json(*steps, "--holdout", 0.25)
    data, _, _, history = figure(fitline, *steps, "--holdout", 0.25)["panels"]
    (held,) = layers(data, "points", "validation rows")
    intercept, slope = result["point"]
    cost = sum((intercept + slope * x - y) ** 2 for x, y in zip(held["x"], held["y"], strict=True)) / 3
    assert len(layers(data, "points", "observed")[0]["x"]) == 9
    assert layers(history, "line", "validation cost")[0]["y"][-1] == approx(cost)


@pytest.mark.parametrize("command", ["fit", "descend"])
def test_a_predictor_of_0_and_1_gives_two_lines(fitline, command):
    (panel, *_) = figure(fitline, command, "y ~ x + d", fitline.write("g.csv", GROUPS))["panels"]
    assert not panel["is_3d"]
    for d in (0, 1):
        (line,) = layers(panel, "line", f"d = {d}")
        assert shown(line, "y")[:2] == approx([1 + x + 5 * d for x in shown(line, "x")[:2]])


def test_no_label_has_backquotes(fitline):
    data = fitline.write("d.csv", LINE.replace("x,y", "study time,test score"))
    for command in ("fit", "descend", "plot"):
        fitline.run(command, "log(`test score`) ~ `study time`", data, "--plot", "f.svg")
        texts = svg_texts(fitline.folder / "f.svg")
        assert "log(test score)" in texts and not any("`" in text for text in texts)


def test_labels_log_axes_and_bands_are_options(fitline):
    options = ("--plot-label", "auto", "--plot-label", "Sales (kg)", "--plot-log", "xy", "--no-bands")
    (panel,) = figure(fitline, "fit", "y ~ x", fitline.write("d.csv", LINE), *options)["panels"]
    assert [(panel[axis]["title"], panel[axis]["scale"]) for axis in "xy"] == [
        ("x", "log"),
        ("Sales (kg)", "log"),
    ]
    assert 0 < panel["y"]["low"] < 1 and not layers(panel, "band")
    assert len(layers(panel, "line")[0]["x"]) > 50  # the line bends


def test_panels_are_chosen_by_word_or_number_and_share_their_labels(fitline):
    steps = ("descend", "y ~ x", fitline.write("d.csv", LINE))
    panels = figure(fitline, *steps, "--plot-panels", "Contours, 2", "--plot-label", "b0")["panels"]
    assert [(each["title"], each["x"]["title"]) for each in panels] == [
        ("Contours of MSE", "b0"),
        ("Cost surface", "b0"),
    ]
    refused = fitline.run(*steps, "--plot", "f.json", "--plot-panels", "bowl", status=2).stderr
    assert "1 Data, 2 Cost surface" in refused


def test_equal_axes_draw_a_square_as_a_square(fitline):
    data = fitline.write("d.csv", "x,y\n0,0\n3,0\n0,3\n3,3\n")
    fitline.run("plot", "y ~ x", data, "--plot", "f.svg", "--plot-equal", "--plot-range=-1:7")
    dots = re.findall(
        r"gpPt6' transform='translate\(([\d.]+),([\d.]+)\)", (fitline.folder / "f.svg").read_text()
    )
    across, up = ([float(dot[axis]) for dot in dots] for axis in (0, 1))
    assert max(across) - min(across) == approx(max(up) - min(up), rel=0.01)


def test_a_frame_of_a_gif_has_the_background_and_only_its_own_step(fitline):
    steps = ("minimize", "x^2", "--start", 3, "--rate", 0.2, "--steps", 12, "--plot-width", 400)
    fitline.run(*steps, "--plot", "f.gif")
    gif = Image.open(fitline.folder / "f.gif")
    first = gif.convert("RGB")
    gif.seek(8)
    last = gif.convert("RGB")
    assert gif.n_frames == 13 and first.getpixel((0, 0)) == last.getpixel((0, 0)) == (255, 255, 255)
    title = (0, 0, 400, 16)
    assert (
        first.crop(title).tobytes() == last.crop(title).tobytes()
        and first.crop(title).getextrema()[0][0] < 99
    )
    greens = [sum(g - r > 80 and g > b for r, g, b in frame.getdata()) for frame in (first, last)]
    assert greens[1] < 0.9 * greens[0]  # the first long shift has been wiped


def test_the_s_curve_and_the_decision_boundary_move_with_the_steps(fitline):
    data = fitline.write("d.csv", "a,b,y\n1,4,no\n2,1,no\n3,5,yes\n4,2,no\n5,4,yes\n6,1,yes\n")
    steps = ("--cost", "log-loss", "--rate", 0.2, "--steps")
    curve = figure(fitline, "descend", "y ~ a", data, *steps, 60)["panels"][0]
    boundary = figure(fitline, "descend", "y ~ a + b", data, *steps, 60)["panels"][0]
    assert layers(curve, "points")[0]["y"] == [0, 0, 1, 0, 1, 1]
    assert [points["x"] for points in layers(boundary, "points")] == [[1, 2, 4], [3, 5, 6]]
    assert figure(fitline, "plot", "y ~ a + b", data)["panels"][0]["layers"] == layers(boundary, "points")

    def places(panel, frame):
        (line,) = layers(panel, "line", "gd, rate 0.2")
        pairs = zip(shown(line, "x", frame), shown(line, "y", frame), strict=True)
        return [(x, y) for x, y in pairs if x is not None]

    for frame in (8, 60):
        b0, b1 = fitline.json("descend", "y ~ a", data, *steps, frame)["point"]
        assert [y - 1 / (1 + math.exp(-b0 - b1 * x)) for x, y in places(curve, frame)] == approx(
            [0] * max(len(places(curve, frame)), 20), abs=1e-9
        )
    b0, b1, b2 = fitline.json("descend", "y ~ a + b", data, *steps, 60)["point"]
    assert max(abs(b0 + b1 * a + b2 * b) for a, b in places(boundary, 60)) < 1e-9
