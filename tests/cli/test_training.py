"""Descents that are scaled, weighted, penalised, scheduled, validated and saved."""

import csv
import json
import math
from pathlib import Path

import pytest
from pictures import LINE
from pytest import approx

STORED = Path(__file__).resolve().parents[1] / "optimize"
ROWS = STORED / "torch-rows.csv"
TORCH = json.loads((STORED / "torch-answers.json").read_text())
PLANE = ("y ~ a + b", ROWS)


def read(path):
    with open(path) as file:
        return [{name: float(cell or "nan") for name, cell in row.items()} for row in csv.DictReader(file)]


def estimates(fit):
    return [each["estimate"] for each in fit["coefficients"]]


def errors(point, rows):
    return [point[0] + point[1] * row["a"] + point[2] * row["b"] - row["y"] for row in rows]


@pytest.mark.parametrize("options", TORCH["points"])
def test_rules_and_schedules_end_where_pytorch_does(fitline, options):
    formula = "passed ~ a + b" if "log-loss" in options else "y ~ a + b"
    result = fitline.json("descend", formula, ROWS, "--steps", TORCH["steps"], *options.split())
    assert result["point"] == approx(TORCH["points"][options], rel=1e-10)


@pytest.mark.parametrize("method", ["gd", "coordinate"])
def test_one_scaled_step_at_a_half_lands_on_the_line_from_any_start(fitline, method):
    steps = ("--standardize", "--rate", 0.5, "--steps", 1, "--start", "7,-3", "--method", method)
    result = fitline.json("descend", "y ~ x", fitline.write("d.csv", LINE), *steps, "--trace", "t.csv")
    assert result["point"] == approx([0.6, 0.8])
    first = read(fitline.folder / "t.csv")[0]
    given = fitline.json("cost", "y ~ x", "d.csv", "--at", "7,-3")["points"][0]
    assert list(first.values())[1:] == approx([given["value"], 7, -3, *given["gradient"]])


@pytest.mark.parametrize("pace", [(), ("--rate", 0.1, "--standardize"), ("--batch", 4)])
@pytest.mark.parametrize(
    "options",
    ["--weights w", "--penalty ridge --lambda 0.7 --weights w", "--penalty elastic-net --lambda 0.3"],
)
def test_half_the_mse_has_the_minimum_of_the_same_fit(fitline, options, pace):
    unscaled = ["--no-standardize"] * ("penalty" in options)
    fit = fitline.json("fit", *PLANE, *options.split(), *unscaled)
    result = fitline.json("descend", *PLANE, "--cost", "half-mse", *options.split(), *pace)
    assert (result["status"], result["point"]) == ("converged", approx(estimates(fit), rel=1e-7))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + x"])
@pytest.mark.parametrize("cost", ["mse", "sse", "mae"])
def test_whole_weights_count_as_repeated_rows(fitline, formula, cost):
    fitline.write("w.csv", "x,y,w\n1,1,2\n2,3,1\n4,2,3\n")
    fitline.write("r.csv", "x,y\n1,1\n1,1\n2,3\n4,2\n4,2\n4,2\n")
    at = ("--cost", cost, "--at", "0.7" if "0" in formula else "0.2,0.7")
    (weighted,) = fitline.json("cost", formula, "w.csv", "--weights", "w", *at)["points"]
    (repeated,) = fitline.json("cost", formula, "r.csv", *at)["points"]
    assert [weighted["value"], *weighted["gradient"]] == approx([repeated["value"], *repeated["gradient"]])


def test_a_penalised_absolute_cost_is_minimised_though_no_fit_gives_it(fitline):
    # |b - 3| + b^2 / 2 is least where b = 1.
    data = fitline.write("d.csv", "x,y\n1,3\n")
    result = fitline.json("descend", "y ~ 0 + x", data, "--cost", "mae", "--penalty", "ridge", "--lambda", 1)
    assert (result["status"], result["point"], "exact" in result) == ("converged", approx([1]), False)


def test_a_saved_descent_predicts_scores_and_has_residuals_at_its_last_point(fitline):
    steps = ("--rate", 0.01, "--steps", 5, "--save", "m.json", "--residuals", "r.csv")
    point = fitline.json("descend", *PLANE, *steps)["point"]
    misses = errors(point, read(ROWS))
    (prediction,) = fitline.json("predict", "m.json", "a=2", "b=3")["predictions"]
    assert prediction["fit"] == approx(point[0] + 2 * point[1] + 3 * point[2])
    assert fitline.json("score", "m.json", ROWS)["rmse"] == approx(math.hypot(*misses) / math.sqrt(17))
    assert [-row["residual"] for row in read(fitline.folder / "r.csv")] == approx(misses)
    assert "steps may stop anywhere" in fitline.error(
        "predict", "m.json", "a=2", "b=3", "--interval", "confidence", status=2
    )


def test_the_stored_descent_still_predicts(fitline):
    # One step at the rate 0.1 on the rows of LINE gives 0.6 + 2.12 x.
    predicted = fitline.json("predict", fitline.root / "tests/saved/descent-2.json", "x=2")
    assert predicted["predictions"][0]["fit"] == approx(4.84)
    # One step at the rate 1 on the classes 0 at x = 1 and 1 at x = 3 gives the log odds x / 2.
    predicted = fitline.json("predict", fitline.root / "tests/saved/logistic-descent-2.json", "x=2")
    assert predicted["predictions"][0]["fit"] == approx(1 / (1 + math.exp(-1)))


def test_a_descent_that_diverges_saves_nothing_and_suggests_scaling(fitline):
    done = fitline.run("descend", *PLANE, "--rate", 0.1, "--save", "m.json", status=3)
    assert "--standardize" in done.stdout and "no model" in done.stderr
    assert not (fitline.folder / "m.json").exists()
    assert (
        "--standardize" not in fitline.run("descend", *PLANE, "--rate", 5, "--standardize", status=3).stdout
    )


def test_sgd_that_diverges_says_that_pytorch_would_take_all_rows(fitline):
    usual = ("descend", *PLANE, "--rate", 0.02, "--momentum", 0.9, "--steps", 100)
    verdict = fitline.json(*usual, "--method", "sgd", status=3)["verdict"]
    assert "all 17 rows" in verdict and "--method gd" in verdict and "--batch" in verdict
    assert fitline.json(*usual, "--method", "gd")["status"] == "stopped"


def test_the_validation_cost_is_that_of_the_other_file_without_the_penalty(fitline):
    other = fitline.write("v.csv", "b,a,y\n1,2,3\n,1,1\n0,5,12\n")
    steps = ("--rate", 0.01, "--steps", 4, "--penalty", "ridge", "--lambda", 3, "--trace", "t.csv")
    done = fitline.run("descend", *PLANE, *steps, "--validate", other, "--log-every", 2)
    assert done.stdout.count("  validation ") == 3
    rows = read(fitline.folder / other)[::2]
    for step in read(fitline.folder / "t.csv"):
        misses = errors([step["(Intercept)"], step["a"], step["b"]], rows)
        assert step["validation"] == approx(math.hypot(*misses) ** 2 / 2)
    assert "overwritten" in fitline.error("descend", *PLANE, "--validate", other, "--save", other, status=2)


def test_held_out_rows_are_left_out_of_the_cost_and_make_up_the_rest(fitline):
    result = fitline.json("descend", *PLANE, "--cost", "sse", "--holdout", 0.3, "--seed", 4)
    assert (result["n"], result["n_validation"], result["status"]) == (12, 5, "converged")
    whole = math.hypot(*errors(result["point"], read(ROWS))) ** 2
    assert result["value"] + result["validation"]["value"] == approx(whole)
    assert whole > fitline.json("fit", *PLANE)["sse"] > result["value"]
    assert fitline.json("descend", *PLANE, "--holdout", 0.3, "--seed", 5)["point"] != approx(result["point"])


@pytest.mark.parametrize(
    "options, words",
    [
        ("--schedule cosine --steps 5", "needs --rate"),
        ("--rate 0.1 --schedule step", "needs --period"),
        ("--rate 0.1 --schedule cosine", "needs --period"),
        ("--rate 0.1 --schedule exponential", "needs --gamma"),
        ("--rate 0.1 --gamma 0.5", "needs --schedule"),
        ("--rate 0.1 --schedule cosine --steps 5 --min-rate 1", "between 0 and the rate"),
        ("--penalty ridge", "needs --lambda"),
        ("--penalty ridge --lambda -1", "0 or more"),
        ("--holdout 1", "between 0 and 1"),
        ("--holdout 0.2 --validate v.csv", "does not combine"),
    ],
)
def test_options_that_make_no_sense_are_refused(fitline, options, words):
    assert words in fitline.error("descend", *PLANE, *options.split(), status=2)


def test_one_row_gets_no_warning_but_a_repeated_column_does(fitline):
    assert fitline.run("cost", "y ~ x", fitline.write("one.csv", "x,y\n2,5\n"), "--at", "1,1").stderr == ""
    done = fitline.run("cost", "y ~ x + I(2*x)", fitline.write("d.csv", LINE), "--at", "1,1,1")
    assert "many points share each cost" in done.stderr


def test_a_grid_keeps_every_value_up_to_ten_thousand(fitline):
    grid = fitline.json("minimize", "sqrt(x) + y", "--grid=-1:4:5", "--grid", "0:2:1", "--maximize")
    assert grid["values"] == [None, None, None, 2, 3, 4]
    assert len(fitline.json("minimize", "x", "--grid", "1:10000:1")["values"]) == 10_000
    assert "values" not in fitline.json("minimize", "x", "--grid", "0:10000:1")
    table = fitline.run("minimize", "(x-1)^2", "--grid", "0:2:1").stdout
    assert [line.split() for line in table.splitlines()[5:8]] == [["0", "1*"], ["1", "0*"], ["2", "1"]]


def test_the_closed_form_is_worked_out_from_the_sums(fitline):
    # By hand: the sums of x, y, x^2 and x y are 15, 15, 55 and 53.
    working = fitline.json("fit", "y ~ x", fitline.write("d.csv", LINE), "--explain")["explanation"]
    lines = [" ".join(line.split()) for line in working.splitlines()]
    for line in ["x 15 3", "x 10 8", "slope = Sxy / Sxx = 8 / 10 = 0.8", "5 b0 + 15 b1 = 15"]:
        assert line in lines
    for line in ["15 b0 + 55 b1 = 53", "10 b1 = 8", "b1 = 0.8, for x", "b0 = 0.6, for (Intercept)"]:
        assert line in lines
    repeated = fitline.run("fit", "y ~ 0 + x + I(2*x)", "d.csv", "--weights", "x", "--explain").stdout
    assert "450 b0 + 900 b1 = 422" in repeated and "leave open" in repeated
    assert "least squares" in fitline.error("fit", "y ~ x", "d.csv", "--loss", "huber", "--explain", status=2)


@pytest.mark.parametrize("fit", [["y ~ x | g"], ["y ~ x", "--by", "g"]])
def test_merged_moments_refuse_the_closed_form_where_a_fit_does(fitline, fit):
    data = fitline.write("d.csv", "x,g,y\n1,a,1\n2,a,3\n3,a,2\n1,b,4\n2,b,4\n4,b,7\n")
    fitline.run("fit", *fit, data, "--save-moments", "m.json")
    reason = fitline.error("fit", *fit, data, "--explain", status=2)
    assert fitline.error("merge", "m.json", "--explain", status=2) == reason


def test_the_log_loss_ends_at_the_logistic_fit_whatever_the_classes_are_called(fitline):
    rows = "".join(
        f"{row['a']},{row['b']},{row['w']},{'yes' if row['passed'] else 'no'}\n" for row in read(ROWS)
    )
    model = ("passed ~ a + offset(b / 4)", fitline.write("d.csv", "a,b,w,passed\n" + rows), "--weights", "w")
    fit = fitline.json("fit", *model, "--family", "binomial")
    result = fitline.json("descend", *model, "--cost", "log-loss", "--save", "m.json", "--residuals", "r.csv")
    assert (result["status"], result["point"]) == ("converged", approx(estimates(fit), rel=1e-7))
    assert result["value"] == approx(fit["deviance"] / 2 / sum(row["w"] for row in read(ROWS)))
    intercept, slope = result["point"]
    chances = [1 / (1 + math.exp(-intercept - slope * row["a"] - row["b"] / 4)) for row in read(ROWS)]
    assert [each["fit"] for each in fitline.json("predict", "m.json", "d.csv")["predictions"]] == approx(
        chances
    )
    assert [row["fitted"] for row in read(fitline.folder / "r.csv")] == approx(chances)


def test_separated_classes_can_be_trained_on_but_never_converge(fitline):
    model = ("descend", "y ~ x", fitline.write("d.csv", "x,y\n1,0\n2,0\n3,1\n4,1\n"), "--cost", "log-loss")
    assert "separation" in fitline.json(*model, "--rate", 1, "--steps", 99, "--save", "m.json")["verdict"]
    assert fitline.json("score", "m.json", "d.csv")["accuracy"] == 1
    assert fitline.json(*model, status=3)["status"] == "stopped"
    assert fitline.json(*model, "--penalty", "ridge", "--lambda", 0.1)["status"] == "converged"


def test_the_log_loss_is_explained_and_needs_two_classes(fitline):
    guess = ("cost", "y ~ x", "-", "--cost", "log-loss", "--at", "0,0")
    working = fitline.json(*guess, "--explain", stdin="x,y\n3,1\n5,0\n")["explanation"]
    assert "1 1 0 0.5 0.3465736 -0.25 -0.25 -0.75" in " ".join(working.split())
    assert "two classes" in fitline.error(*guess, stdin="x,y\n3,1\n5,2\n")
