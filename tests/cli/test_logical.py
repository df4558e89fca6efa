"""TRUE and FALSE, in any letter case."""

import json

import pytest
from pytest import approx

MIXED = "m,y\nTrue,5\nfalse,1\nTRUE,7\nFalse,3\nNA,9\nnull,9\n"


def coefficients(fit):
    return {term["term"]: term["estimate"] for term in fit["coefficients"]}


def predictions(fitline, *arguments):
    return [row["fit"] for row in fitline.json("predict", *arguments)["predictions"]]


@pytest.mark.parametrize(
    ("call", "want"),
    [
        (["y ~ m"], {"(Intercept)": 2, "m[TRUE]": 4}),
        (["y ~ factor(m)"], {"(Intercept)": 2, "factor(m)[TRUE]": 4}),
        (["y ~ I(2 * m)"], {"(Intercept)": 2, "I(2 * m)": 2}),
        (["m ~ y"], {"(Intercept)": -0.3, "y": 0.2}),
        (["y ~ 1", "--weights", "m"], {"(Intercept)": 6}),
        (["y ~ 1", "--where", "m"], {"(Intercept)": 6}),
        (["y ~ 1", "--where", "!m"], {"(Intercept)": 2}),
        (["y ~ 1", "--where", "m == TRUE"], {"(Intercept)": 6}),
        (["y ~ 1", "--where", 'm == "False"'], {"(Intercept)": 2}),
    ],
)
@pytest.mark.parametrize("gaps", [0, 500])
def test_they_are_two_levels_or_numbers(fitline, call, want, gaps):
    if gaps and call[-1] == "m":
        gaps = 100  # an option needs a value among the first rows to know its column by
    file = fitline.write("rows.csv", MIXED.replace("m,y\n", "m,y\n" + ",1\n" * gaps))
    fit = fitline.json("fit", call[0], file, *call[1:])
    assert coefficients(fit) == approx(want)
    assert fit["warnings"] == []


def test_another_word_however_late_makes_plain_text(fitline):
    file = fitline.write("rows.csv", "m,y\n" + "True,5\nFalse,1\n" * 300 + "Maybe,2\n")
    assert coefficients(fitline.json("fit", "y ~ m", file)) == approx(
        {"(Intercept)": 1, "m[Maybe]": 1, "m[True]": 4}
    )
    assert "Maybe" in fitline.error("fit", "m ~ y", file)


@pytest.mark.parametrize("rows", ["1,1\n2,3\nTRUE,4\n", "TRUE,1\nFALSE,2\n" * 300 + "5,1\n"])
def test_they_do_not_mix_with_numbers(fitline, rows):
    assert "column 'm'" in fitline.error("fit", "m ~ y", fitline.write("rows.csv", "m,y\n" + rows))


def test_groups_read_them_as_levels_and_as_numbers(fitline):
    rows = "".join(
        f"{g},{m},{x},{x * x + 3 * len(m)}\n" for g in "ab" for m in ("true", "False") for x in range(4)
    )
    call = ["fit", "y ~ m + I(m * x)", fitline.write("rows.csv", "g,m,x,y\n" + rows), "--by", "g"]
    got, want = (fitline.json(*call, "--se", kind)["groups"][1] for kind in ("hc1", "classical"))
    assert coefficients(got) == approx(coefficients(want))


def test_a_model_predicts_from_any_spelling(fitline):
    fitline.run("fit", "y ~ m", fitline.write("rows.csv", MIXED), "--save", "model.json")
    assert predictions(fitline, "model.json", fitline.write("new.csv", "m\ntRuE\nfalse\n")) == approx([6, 2])


def test_files_saved_when_they_were_plain_text_still_serve(fitline):
    saved = fitline.root / "tests" / "saved"
    assert (
        json.loads((saved / "truths-model-1.json").read_text())["content"]["factors"][0]["levels"][1]
        == "True"
    )
    new = fitline.write("new.csv", "m\nTrue\nFALSE\ntrue\n")
    assert predictions(fitline, saved / "truths-model-1.json", new) == approx([6, 2, 6])
    fitline.run("fit", "y ~ m", fitline.write("rows.csv", MIXED), "--save-moments", "new.json")
    for files in (saved / "truths-moments-1.json", "new.json"), ("new.json", saved / "truths-moments-1.json"):
        assert list(coefficients(fitline.json("merge", *files)).values()) == approx([2, 4])
