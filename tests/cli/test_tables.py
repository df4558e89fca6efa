"""Models side by side, and one model's tables, in each format."""

import csv
import html
import io
import re

import pytest
from test_inference import PANEL

# The means of a and b are 2 and 6, and sigma is the root of 2.
SMALL = "g,y\na,1\na,3\nb,5\nb,7\n"
HOSTILE = "[*a\\input{x}$_%&#~^|<b>`--"


@pytest.fixture
def saved(fitline):
    fitline.run("fit", "y ~ x + z", PANEL, "--save", "short.json")
    options = ["--cluster", "firm", "--effects", "--save", "long.json"]
    fitline.run("fit", "y ~ z * x + kind | firm", PANEL, *options)
    return ["short.json", "long.json"]


def cells(fitline, *arguments):
    rows = csv.reader(io.StringIO(fitline.run("table", *arguments, "--format", "csv").stdout))
    return {(term, statistic): values for term, statistic, *values in rows}


def terms(fitline, *arguments):
    return [term for term, statistic in cells(fitline, *arguments) if statistic == "estimate"]


def test_estimates_stand_over_their_errors_and_line_up_on_their_points(fitline):
    fitline.run("fit", "y ~ g", "-", "--save", "m.json", stdin=SMALL)
    assert fitline.run("table", "m.json", "--star-levels", "0.2,0.15").stdout.splitlines() == [
        "                     m",
        "--------------------------",
        "(Intercept)         2.00*",
        "                   (1.00)",
        "g[b]                4.00**",
        "                   (1.41)",
        "--------------------------",
        "Response             y",
        "Standard errors  classical",
        "Observations         4",
        "R²                  0.800",
        "Adjusted R²         0.700",
        "--------------------------",
        "Standard errors in parentheses.",
        "* p < 0.2, ** p < 0.15",
    ]


def test_csv_has_every_digit_of_each_model(fitline, saved):
    table, (short, long) = cells(fitline, *saved), fitline.json("table", *saved)["models"]
    for column, model in enumerate([short, long]):
        for row in model["coefficients"]:
            for key in ("estimate", "std_error", "p_value"):
                assert float(table[row["term"], key][column]) == row[key]
    assert table["kind[b]", "estimate"][0] == "" and table["firm fixed effects", ""] == ["no", "yes"]
    assert table["Standard errors", ""] == ["classical", "by firm"]


def test_an_interaction_has_one_row_in_either_order(fitline, saved):
    fitline.run("fit", "y ~ x * z", PANEL, "--save", "other.json")
    assert terms(fitline, "other.json", "long.json", "--keep", "*:*") == ["x:z"]


def test_terms_are_kept_in_the_order_given_dropped_and_renamed(fitline, saved):
    assert terms(fitline, *saved, "--keep", "kind", "--keep", "x") == ["kind[b]", "kind[c]", "x"]
    assert terms(fitline, *saved, "--drop", "k*", "--drop", "x:z") == ["(Intercept)", "x", "z"]
    rules = ["--rename", "x=Size", "--rename", "kind=Sort", "--rename", "kind[c] = C = 3"]
    assert terms(fitline, "long.json", *rules) == ["z", "Size", "Sort[b]", "C = 3", "z:Size"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--keep", "knd"], 1, "'knd', given to --keep, names no term"),
        (["--rename", "q=r"], 1, "given to --rename"),
        (["--rename", "x"], 2, "OLD=NEW"),
        (["--rename", "x=z"], 2, "would both be named 'z'"),
        (["--name", "one"], 2, "each of the 2 models"),
        (["--drop", "*"], 1, "no coefficient is left"),
        (["--star-levels", "0.01,0.05"], 2, "falling"),
        (["--effects"], 1, "short has no effects; fit it with --effects"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(fitline, saved, options, status, message):
    assert message in fitline.error("table", *saved, *options, status=status)


def test_a_saved_model_keeps_its_effects(fitline, saved):
    fit = fitline.json("fit", "y ~ z * x + kind | firm", PANEL, "--cluster", "firm", "--effects")
    assert fitline.json("table", "long.json")["models"][0]["effects"] == fit["effects"]
    assert terms(fitline, "long.json", "--effects") == ["z", "x", "kind[b]", "kind[c]"]


def test_each_group_and_each_response_is_a_column(fitline):
    fitline.run("fit", "cbind(y, z) ~ x", PANEL, "--by", "kind", "--save", "m.json")
    assert cells(fitline, "m.json")["term", "statistic"][:3] == ["a: y", "a: z", "b: y"]


def test_a_small_number_keeps_its_digits_in_latex(fitline):
    fitline.run("fit", "I(y / 1e7) ~ g", "-", "--save", "m.json", stdin=SMALL)
    text = fitline.run("table", "m.json", "--format", "latex", "--digits", 2).stdout
    assert "g{[}b{]} & $4.0 \\times 10^{-7}$ \\\\\n & $(1.4 \\times 10^{-7})$ \\\\" in text
    assert re.findall(r"\\(\w+)rule", text) == ["top", "mid", "mid", "bottom"]


@pytest.mark.parametrize("command", ["fit", "table"])
def test_a_level_stays_text_in_every_format(fitline, command):
    fit = ["fit", "y ~ g", fitline.write("t.csv", SMALL.replace("b,", f"z{HOSTILE},"))]
    fitline.run(*fit, "--save", "m.json")
    shown = {
        kind: fitline.run(*(fit if command == "fit" else ["table", "m.json"]), "--format", kind).stdout
        for kind in ("markdown", "latex", "html")
    }
    assert "<b>" not in shown["html"] and HOSTILE in html.unescape(shown["html"])
    assert r"\[\*a\\input{x}\$\_%\&#\~^\|\<b\>\`--" in shown["markdown"]
    assert (
        r"{[}{*}a\textbackslash{}input\{x\}\$\_\%\&\#\textasciitilde{}\textasciicircum{}\textbar{}"
        r"\textless{}b\textgreater{}\textasciigrave{}-{}-" in shown["latex"]
    )


def test_the_format_csv_is_the_option_csv(fitline):
    fit = ["fit", "y ~ x", PANEL, "--by", "kind"]
    assert fitline.run(*fit, "--format", "CSV").stdout == fitline.run(*fit, "--csv").stdout
    assert "only the coefficients" in fitline.error(*fit, "--format", "csv", "--anova", status=2)


def test_a_format_has_a_table_for_all_that_was_asked_for(fitline):
    options = ["--effects", "--anova", "--test", "g", "--format", "markdown", "--digits", 3]
    text = fitline.run("fit", "y ~ g", "-", *options, stdin=SMALL).stdout
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    assert rows.count(["g\\[b\\]", "4.00", "1.41", "2.83", "0.106", "-2.08", "10.1"]) == 2
    assert ["g", "8.00", "1", "2", "0.106"] in rows and ["Residuals", "2", "4.00", "2.00", "", ""] in rows
