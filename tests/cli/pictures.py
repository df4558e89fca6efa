"""Data and readers that the tests of figures share."""

import json
import math
import xml.etree.ElementTree as ElementTree

# Names that gnuplot, a shell, plotly or a browser would each act on.
COLUMN = "a_b^c @d \"q\" 'r' %s 한글"
LEVELS = [
    "`touch made`",
    '"; system("touch made"); "',
    "</script><script>document.title='ran'</script>",
    "<b>x</b> &amp; %{x} $a$",
    "two\nlines \\ {/Symbol a}",
]

# By hand: the slope is 0.8, the intercept 0.6, and the residuals -0.4, 0.8, -1, 1.2 and -0.6.
LINE = "x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n"


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def as_shown(text):
    return text.replace("\n", "\\n")


def odd_table():
    rows = [
        f"{i},{quoted(LEVELS[i % 5])},{math.sin(i * i)},{i + 3 * (i % 5) + math.cos(i)}" for i in range(40)
    ]
    return f"{quoted(COLUMN)},g,<i>z</i>&,y\n" + "\n".join(rows) + "\n"


def figure(fitline, *arguments, **options):
    """Runs a command, and returns its figure as data."""
    fitline.run(*arguments, "--plot", "figure.json", **options)
    return json.loads((fitline.folder / "figure.json").read_text())


def layers(panel, mark=None, name=None):
    return [each for each in panel["layers"] if mark in (None, each["mark"]) and name in (None, each["name"])]


def shown(layer, axis, frame=None):
    start, end = layer["still"] if frame is None else layer["frames"][frame]
    return layer[axis][start:end]


def span(axis):
    return axis["low"], axis["high"]


def svg_texts(path):
    return ["".join(text.itertext()).strip() for text in ElementTree.parse(path).findall(".//{*}text")]
