"""Pictures as gnuplot draws them, and what happens when they cannot be drawn."""

import json
import os
import subprocess

import pytest
from pictures import COLUMN, LEVELS, LINE, as_shown, odd_table, svg_texts
from PIL import Image, ImageChops, ImageSequence

VERMILION = (0xD5, 0x5E, 0x00)
BOWL = ["minimize", "x^2 + 3*y^2", "--start", "2,1", "--rate", 0.1, "--steps", 3]


def names_in(fitline):
    return sorted(path.name for path in fitline.folder.iterdir())


def with_variables(**variables):
    return {"env": os.environ | variables}


def test_a_png_has_the_width_asked_for_and_nothing_at_its_edges(fitline):
    fitline.run(*BOWL, "--plot", "f.PNG", "--plot-width", 900)
    picture = Image.open(fitline.folder / "f.PNG").convert("RGB")
    left, top, right, bottom = ImageChops.invert(picture).getbbox()
    assert picture.width == 900 and left > 2 and top > 2 and right < 898 and bottom < picture.height - 2
    assert VERMILION in set(picture.getdata())


def test_a_gif_has_a_different_frame_for_each_step_on_any_threads(fitline):
    fitline.run(*BOWL, "--plot", "one.gif", "--plot-width", 400, "--threads", 1)
    fitline.run(*BOWL, "--plot", "three.gif", "--plot-width", 400, "--threads", 3)
    frames = ImageSequence.Iterator(Image.open(fitline.folder / "one.gif"))
    assert len({frame.convert("RGB").tobytes() for frame in frames}) == 4
    assert (fitline.folder / "one.gif").read_bytes() == (fitline.folder / "three.gif").read_bytes()


@pytest.mark.parametrize("ending", ["png", "gif"])
def test_hangul_has_real_letters(fitline, ending):
    """A font that lacks them draws boxes, which have the same ink whatever the syllable."""
    inks = []
    for title in ["", "이" * 12, "뷁" * 12]:
        fitline.run("simulate", "y = row", "--plot", f"f.{ending}", "--plot-title", title or " ")
        inks.append(sum(Image.open(fitline.folder / f"f.{ending}").convert("L").histogram()[:128]))
    assert inks[2] - inks[0] > 1.3 * (inks[1] - inks[0]) > 0


@pytest.mark.parametrize("predictor", ["number", "category"])
def test_names_appear_as_typed_and_do_nothing(fitline, predictor):
    data = fitline.write("d.csv", odd_table())
    formula = f"y ~ `{COLUMN}` + g" if predictor == "number" else "y ~ g"
    for ending in ["svg", "pdf", "png", "txt"]:
        fitline.run("fit", formula, data, "--plot", f"f.{ending}")
    assert names_in(fitline) == ["d.csv", "f.pdf", "f.png", "f.svg", "f.txt"]
    wanted = (
        [COLUMN] + [f"g = {as_shown(level)}" for level in LEVELS] if predictor == "number" else [LEVELS[0]]
    )
    pdf = subprocess.run(
        ["pdftotext", "-raw", fitline.folder / "f.pdf", "-"], capture_output=True, text=True
    ).stdout
    for text in wanted:
        assert text in svg_texts(fitline.folder / "f.svg")
        assert text.replace(" ", "") in "".join(pdf.split())
        assert text.removeprefix("g = ") in " ".join((fitline.folder / "f.txt").read_text().split())


def test_a_file_name_is_only_a_name(fitline):
    name = "|touch made;`touch made`'\".svg"
    fitline.run("simulate", "y = row", "--plot", name)
    assert names_in(fitline) == [name]


def test_the_terminal_gets_the_picture_after_the_numbers_and_no_control_codes(fitline):
    data = fitline.write("d.csv", LINE.replace("x", "x\x1b[2J"))
    numbers = fitline.run("fit", data).stdout
    text = fitline.run("fit", data, "--plot", "-", "--plot-width", 60).stdout
    picture = text.removeprefix(numbers)
    assert picture != text and "\x1b" not in text
    assert max(map(len, picture.split("\n"))) <= 60
    assert sum(line.count("o") for line in picture.split("\n") if "|" in line) == 5


def test_a_picture_on_the_terminal_keeps_out_of_json_and_csv(fitline):
    done = fitline.run(*BOWL, "--json", "--plot", "-")
    assert json.loads(done.stdout)["steps"] == 3 and "Contours" in done.stderr
    done = fitline.run("simulate", "y = row", "--rows", 2, "--plot", "-")
    assert done.stdout == "y\n0\n1\n" and "across: row" in done.stderr


@pytest.mark.parametrize(
    ("option", "variables", "advice"),
    [
        (["--plot", "f.png"], {"PATH": "/nonexistent", "FITLINE_GNUPLOT": ""}, "apt-get install gnuplot-nox"),
        (["--plot", "f.gif"], {"FITLINE_GNUPLOT": "/bin/false"}, "gnuplot could not draw"),
        (["--plot", "f.html"], {"FITLINE_PLOTLY": "absent.js"}, "make figures"),
        (["--report", "f.html"], {"FITLINE_PLOTLY": "d.csv"}, "is not plotly.js"),
        (["--plot", "absent/f.svg"], {}, "cannot write absent/f.svg"),
    ],
)
def test_when_drawing_fails_the_numbers_are_printed_and_the_old_file_is_kept(
    fitline, option, variables, advice
):
    data = fitline.write("d.csv", LINE)
    old = fitline.write(option[1].split("/")[-1], "old")
    done = fitline.run("fit", data, "--json", *option, status=1, **with_variables(**variables))
    assert json.loads(done.stdout)["n"] == 5 and advice in done.stderr
    assert names_in(fitline) == ["d.csv", old] and (fitline.folder / old).read_text() == "old"


def test_gnuplot_is_started_only_to_draw_and_reads_no_start_up_file(fitline):
    data = fitline.write("d.csv", LINE)
    fitline.run("fit", data, "--plot", "f.html", **with_variables(PATH="/nonexistent"))
    fitline.write(".gnuplot", "set print 'made'; print 1\n")
    fitline.run("fit", data, "--plot", "f.svg", **with_variables(HOME=str(fitline.folder)))
    assert "made" not in names_in(fitline)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plot", "f.jpg"], ".png, .svg, .pdf, .gif, .html"),
        (["--plot", "f.png", "--plot-range", "3:1"], "LOW:HIGH"),
        (["--plot", "f.png", "--plot-width", 5], "from 200 to 8000 pixels"),
        (["--plot", "f.png"] + ["--plot-range", "0:1"] * 4, "at most three"),
        (["--plot-title", "x"], "needs --plot"),
        (["--report", "r.pdf"], ".html"),
        (["--plot", "m.json", "--save", "m.json"], "different files"),
        (["--plot", "d.txt"], "would be overwritten"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(fitline, options, message):
    assert message in fitline.error("fit", fitline.write("d.txt", LINE), *options, status=2)
