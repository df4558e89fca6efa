"""What gnuplot is given suits each of its versions and terminals."""

import os
import shutil

import pytest
from pictures import quoted, svg_texts


def table_of(levels):
    rows = [f"{i},{quoted(levels[i % len(levels)])},{i * i % 11}\n" for i in range(4 * len(levels))]
    return "x,g,y\n" + "".join(rows)


def recording(fitline):
    """Options under which each script is added to scripts.txt on its way to gnuplot."""
    gnuplot = shutil.which(os.environ.get("FITLINE_GNUPLOT") or "gnuplot")
    program = fitline.folder / fitline.write(
        "record", f'#!/bin/sh\ncat > last.txt\ncat last.txt >> scripts.txt\nexec "{gnuplot}" -d last.txt\n'
    )
    program.chmod(0o755)
    return {"env": os.environ | {"FITLINE_GNUPLOT": str(program)}}


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ g"])
def test_a_level_that_looks_like_markup_is_shown_as_written_in_an_svg(fitline, formula):
    levels = ["a]]>b", "&#x41;", "&#x;", "&#65;&amp;", "<!--", "\\U+0041", "a\ufffeb"]
    fitline.run("fit", formula, fitline.write("d.csv", table_of(levels)), "--plot", "f.svg")
    texts = {text.removeprefix("g = ") for text in svg_texts(fitline.folder / "f.svg")}
    assert {level.replace("\ufffe", "\ufffd") for level in levels} <= texts


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ g"])
def test_no_line_of_a_script_is_too_long_for_gnuplot_6(fitline, formula):
    levels = [f"한글.,;:!.,;:!{i}" for i in range(30)]
    data, title = fitline.write("d.csv", table_of(levels)), "e" + "\u0301\u0302" * 1000
    for name in ["f.svg", "f.txt"]:
        fitline.run("fit", formula, data, "--plot", name, "--plot-title", title, **recording(fitline))
    assert max(map(len, (fitline.folder / "scripts.txt").read_bytes().split(b"\n"))) < 1024
    texts = {text.removeprefix("g = ") for text in svg_texts(fitline.folder / "f.svg")}
    assert set(levels) <= texts
