"""A group's fit is that of its rows alone, whatever the estimator, and each group is a model."""

import csv
import io
import json
import math
import random

import pytest

GROUPS = ("a", "b", "c")
FITS = {
    "least squares": ("fit", "y ~ x + z"),
    "factor and polynomial": ("fit", "y ~ poly(x, 2) + k", "--weights", "w"),
    "robust errors": ("fit", "y ~ x", "--se", "hc3"),
    "absorbed": ("fit", "y ~ x | k"),
    "absolute": ("fit", "y ~ x + k", "--loss", "absolute"),
    "quantiles": ("fit", "y ~ x", "--loss", "quantile", "--tau", "0.25,0.75"),
    "huber": ("fit", "y ~ x + z", "--loss", "huber"),
    "ridge": ("fit", "y ~ x + z", "--penalty", "ridge", "--lambda", "0.1"),
    "lasso by folds": ("fit", "y ~ x + z", "--penalty", "lasso", "--fold-column", "fold"),
    "curve": ("curve", "y ~ p * exp(q * x)", "--start", "p=1,q=0.5"),
}
each_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


@pytest.fixture
def table(fitline):
    """Groups are interleaved, have different levels of k, and lack some values."""
    chance = random.Random(7)
    lines = ["g,x,z,k,w,fold,y"]
    for row in range(150):
        group, x, z = row % 3, chance.uniform(0, 2), chance.gauss(0, 1)
        y = (1 + group) * math.exp(0.6 * x) + z / 4 + chance.gauss(0, 0.3)
        level = chance.choice("pqr"[group % 2 :])
        lines.append(f"{GROUPS[group]},{'' if row % 31 == 5 else x},{z},{level},{1 + row % 4},{row % 5},{y}")
    return fitline.write("t.csv", "\n".join(lines) + "\n")


def only(group):
    return "--where", f'g == "{group}"'


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected.keys() - {"iterations"}:
            assert_close(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (
            pytest.approx(expected, rel=1e-8, abs=1e-12) if isinstance(expected, float) else expected
        )


@each_fit
def test_each_group_has_the_fit_of_its_rows_alone(fitline, table, fit):
    groups = fitline.json(*fit, table, "--by", "g")["groups"]
    assert tuple(group.pop("group") for group in groups) == GROUPS
    for name, group in zip(GROUPS, groups, strict=True):
        alone = fitline.json(*fit, table, *only(name))
        del alone["formula"]
        assert_close(group, alone)


@each_fit
def test_saved_groups_predict_each_row_with_its_own_model(fitline, table, fit):
    interval = () if "--penalty" in fit else ("--interval", "confidence")
    fitline.run(*fit, table, "--by", "g", "--save", "all.json")
    together = fitline.json("predict", "all.json", table, *interval)["predictions"]
    header, *lines = (fitline.folder / table).read_text().splitlines(keepends=True)
    for first, name in enumerate(GROUPS):
        fitline.run(*fit, table, *only(name), "--save", "one.json")
        own = fitline.write("own.csv", header + "".join(lines[first::3]))
        assert_close(together[first::3], fitline.json("predict", "one.json", own, *interval)["predictions"])


def test_random_folds_are_those_of_the_group_as_a_table_on_any_threads(fitline, table):
    lasso = ("fit", "y ~ x + z", "--penalty", "lasso", "--folds", "4", "--seed", "3")
    one, many = (fitline.json(*lasso, table, "--by", "g", "--threads", n) for n in (1, 7))
    assert one == many
    header, *lines = (fitline.folder / table).read_text().splitlines(keepends=True)
    alone = fitline.json(*lasso, "-", stdin=header + "".join(line for line in lines[::3] if ",," not in line))
    assert_close(one["groups"][0]["coefficients"], alone["coefficients"])


def test_residuals_keep_the_rows_numbers(fitline, table):
    fit = ("fit", "y ~ x + k", table, "--where", "z > -1")
    fitline.run(*fit, "--by", "g", "--residuals", "all.csv")
    together = rows_of((fitline.folder / "all.csv").read_text())
    for name in GROUPS:
        fitline.run(*fit, *only(name), "--residuals", "one.csv")
        own = [{key: float(row[key]) for key in list(row)[1:]} for row in together if row["group"] == name]
        alone = rows_of((fitline.folder / "one.csv").read_text())
        assert_close(own, [{key: float(cell) for key, cell in row.items()} for row in alone])


@pytest.mark.parametrize("fit", [("y ~ x | k^w^fold",), ("I(z > 0) ~ x + I(z > 1)", "--family", "binomial")])
def test_groups_that_leave_singletons_or_separated_rows_out_have_residuals(fitline, table, fit):
    groups = fitline.json("fit", *fit, table, "--by", "g", "--residuals", "r.csv")["groups"]
    assert any(group.get("n_singletons") or group.get("n_separated") for group in groups)
    assert len(rows_of((fitline.folder / "r.csv").read_text())) == sum(group["n"] for group in groups)


def test_the_score_on_the_rows_fitted_pools_the_groups_errors(fitline, table):
    groups = fitline.json("fit", "y ~ .", table, "--by", "g", "--save", "m.json")["groups"]
    score = fitline.json("score", "m.json", table)
    assert (score["n"], score["n_dropped"]) == (145, 5)
    assert score["rmse"] == pytest.approx(math.sqrt(sum(group["sse"] for group in groups) / 145))


def test_a_group_with_no_fit_predicts_null_and_an_unseen_one_is_an_error(fitline):
    rows = "g,x,y\n1,1,2\n1,2,4\n1,4,8\n2,1,\n"
    fit = fitline.json("fit", "y ~ x", "-", "--by", "g", "--loss", "absolute", "--save", "m.json", stdin=rows)
    assert fit["groups"][1]["coefficients"][1]["estimate"] is None
    done = fitline.run("predict", "m.json", "-", "--json", stdin="g,x\n2,3\n1.0,3\n,3\n")
    assert json.loads(done.stdout)["predictions"] == [{"fit": None}, {"fit": pytest.approx(6)}, {"fit": None}]
    assert "1 row of a group that has no fit" in done.stderr
    assert ':3: g is "3", a level that' in fitline.error("predict", "m.json", "-", stdin="g,x\n1,1\n3,1\n")


def test_one_solver_that_stops_short_gives_status_3(fitline):
    rows = "g,x,y\na,1,2\na,2,4.1\na,3,6\nb,1,100\nb,2,101\nb,3,100\n"
    fit = fitline.json("curve", "y ~ p * x", "-", "--by", "g", stdin=rows, status=3)
    assert [group["converged"] for group in fit["groups"]] == [True, False]


def test_groups_too_many_to_keep_their_models_are_saved_all_the_same(fitline):
    rows = "g,x,y\n" + "".join(f"{g},{x},{g * x + x % 2}\n" for x in range(4) for g in range(4200))
    fitline.run("fit", "y ~ x", "-", "--by", "g", "--se", "hc1", "--csv", "--save", "m.json", stdin=rows)
    found = fitline.json("predict", "m.json", "g=4199", "x=1.5")["predictions"]
    assert found == [{"fit": pytest.approx(4199 * 1.5 + 0.5)}]


def test_groups_saved_in_version_2_predict_as_a_fresh_fit_does(fitline):
    saved = fitline.root / "tests/saved"
    fitline.run("fit", "y ~ x", saved / "table.csv", "--by", "g", "--save", "fresh.json")
    asked = (saved / "table.csv", "--interval", "prediction")
    assert_close(*(fitline.json("predict", path, *asked) for path in (saved / "groups-2.json", "fresh.json")))


def test_csv_without_groups_is_the_same_table_less_their_column(fitline, table):
    grouped = rows_of(fitline.run("fit", "y ~ x + k", table, "--by", "g", *only("a"), "--csv").stdout)
    alone = rows_of(fitline.run("fit", "y ~ x + k", table, *only("a"), "--csv").stdout)
    assert [["group", *row] for row in alone] == [list(row) for row in grouped]
    assert_close(*([float(row["std_error"]) for row in rows] for rows in (alone, grouped)))


def test_a_figure_has_a_line_for_each_group_up_to_a_limit(fitline, table):
    fitline.run("fit", "y ~ x", table, "--by", "g", "--plot", "f.json")
    (panel,) = json.loads((fitline.folder / "f.json").read_text())["panels"]
    assert tuple(layer["name"] for layer in panel["layers"] if layer["mark"] == "line") == GROUPS
    done = fitline.run("fit", "y ~ x", table, "--by", "z", "--plot", "f.json", status=1)
    assert "at most 30 groups" in done.stderr


def test_a_figure_names_rows_by_their_numbers_in_the_data(fitline, table):
    fitline.run("fit", "y ~ x + k", table, "--by", "g", "--plot", "f.json")
    (panel,) = json.loads((fitline.folder / "f.json").read_text())["panels"]
    texts = {text for layer in panel["layers"] if layer["name"] == "b" for text in layer["texts"]}
    assert texts == {f"row {row + 1}" for row in range(1, 150, 3) if row % 31 != 5}
    assert [layer["mark"] for layer in panel["layers"]].count("line") == 1


@pytest.mark.parametrize(
    ("formula", "by", "options"),
    [
        ("y ~ x + z", "unit", []),
        ("y ~ x + g", "half:w", ["--anova"]),
        ("y ~ poly(x, 2)", "year", ["--penalty", "ridge", "--lambda", "0.1"]),
    ],
)
def test_merged_moments_by_group_give_the_fits_of_all_the_rows(fitline, formula, by, options):
    table = fitline.root / "tests/inference/units.csv"
    for name, where in (("a", "year > 2020"), ("b", "year <= 2020 & x < 5"), ("c", "year <= 2020 & x >= 5")):
        fitline.run("fit", formula, table, "--by", by, "--where", where, "--save-moments", name)
    fitline.run("merge", "a", "b", "--save-moments", "ab")
    merged = fitline.json("merge", "ab", "c", *options, "--save", "m.json")["groups"]
    whole = fitline.json("fit", formula, table, "--by", by, *options, "--save", "w.json")["groups"]
    assert_close(*([[g["group"], g["n"], g["n_dropped"], g["sse"]] for g in fit] for fit in (merged, whole)))
    asked = [table, "--quiet"]
    if "g" not in formula:  # a group refuses a level that it has not seen
        assert_close(*(fitline.json("predict", path, *asked) for path in ("m.json", "w.json")))
    fitline.run("fit", formula, table, "--save-moments", "whole")
    assert "same groups" in fitline.error("merge", "a", "whole")


def test_very_many_saved_groups_predict_as_a_few_do(fitline):
    draw = random.Random(2)
    rows = [f"{i % 1100},{draw.random() if i % 1100 != 3 else 1},{draw.random()}\n" for i in range(5500)]
    table = fitline.write("many.csv", "g,x,y\n" + "".join(rows))
    new = fitline.write("new.csv", "g,x\n0,5\n3,1\n7,-2\n3,2\n")
    fitline.run("fit", "y ~ x", table, "--by", "g", "--save", "many.json")
    fitline.run("fit", "y ~ x", table, "--by", "g", "--where", "g < 9", "--save", "few.json")
    assert (fitline.folder / "many.json").stat().st_size < 1100 * 350
    with_interval = fitline.json("predict", "few.json", new, "--interval", "prediction")
    assert fitline.json("predict", "many.json", new, "--interval", "prediction") == with_interval
    fits = [row["fit"] for row in fitline.json("predict", "many.json", new)["predictions"]]
    assert fits == [row["fit"] for row in with_interval["predictions"]]


def test_very_many_groups_keep_their_effects_when_saved(fitline):
    rows = "".join(f"{g},{x},{x * x}\n" for g in range(1000) for x in range(3))
    fitline.write("d.csv", "g,x,y\n" + rows)
    fitline.run("fit", "y ~ x", "d.csv", "--by", "g", "--effects", "--save", "m.json", "--quiet")
    groups = json.loads((fitline.folder / "m.json").read_text())["content"]["groups"]
    assert groups[-1]["effects"][0][0]["estimate"] == pytest.approx(2)
