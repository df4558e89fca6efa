"""Generalised linear models, against R's answers in tests/inference and against arithmetic."""

import csv
import json
import math
import random
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import Command

DATA = Path(__file__).parents[1] / "inference/glm.csv"
ANSWERS = json.loads(DATA.with_name("glm-answers.json").read_text())
MODELS = [key for key in ANSWERS if ";" in key and not key.startswith("cut")]


def call(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [Command.program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def result(*arguments: object) -> dict[str, Any]:
    done = call(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return dict(json.loads(done.stdout))


def fit(key: str, *options: object, data: Path = DATA) -> dict[str, Any]:
    formula, family, link = key.split("; ")
    return result("fit", formula, data, "--family", family, "--link", link, *options)


def column(model: dict[str, Any], name: str) -> list[float]:
    return [coefficient[name] for coefficient in model["coefficients"]]


def near(values: object, tolerance: float = 1e-7) -> object:
    return pytest.approx(values, rel=tolerance, abs=1e-10)


def written(path: Path, header: str, rows: list[tuple[object, ...]]) -> Path:
    path.write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("key", MODELS)
def test_estimates_errors_deviances_and_residuals_are_those_of_r(key: str, tmp_path: Path) -> None:
    want = ANSWERS[key]
    model = fit(key, "--anova", "--residuals", tmp_path / "r.csv")
    assert column(model, "estimate") == near(want["estimate"])
    assert column(model, "std_error") == near(want["classical"])
    assert [model["deviance"], model["null_deviance"]] == near(want["deviances"])
    assert [row["deviance"] for row in model["anova"]] == near(want["anova"], 1e-6)
    assert model["aic"] == (near(want["aic"][0]) if want["aic"] else None)
    assert column(fit(key, "--se", "hc3"), "std_error") == near(want["hc3"])
    assert column(fit(key, "--cluster", "firm"), "std_error") == near(want["clustered"])
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))[:3]
    for name in ("deviance_residual", "pearson_residual", "studentized", "cooks_distance"):
        assert [float(row[name]) for row in rows] == near(want[name])


def test_separated_rows_are_left_out_of_the_fit_its_errors_and_its_predictions(tmp_path: Path) -> None:
    key = "cut ~ x + g; poisson; log"
    model = fit(key, "--cluster", "firm", "--save", tmp_path / "m.json")
    assert column(model, "estimate")[:-1] == near(ANSWERS[key]["estimate"])
    assert column(model, "std_error")[:-1] == near(ANSWERS[key]["clustered"])
    assert model["coefficients"][-1]["estimate"] is None
    assert model["n"] + model["n_separated"] == 120
    assert result("predict", tmp_path / "m.json", "x=0", "g=c")["predictions"] == [{"fit": None}]


def test_one_overlapping_pair_is_no_separation_however_large_the_slope(tmp_path: Path) -> None:
    rows = [(x, int(x > 0)) for x in (-3, -2, -1, 1, 2, 3)]
    close = written(tmp_path / "a.csv", "x,y", [*rows, (-1e-3, 1), (1e-3, 0)])
    model = fit("y ~ x; binomial; logit", data=close)
    assert model["n_separated"] == 0
    assert column(model, "estimate")[1] > 7
    done = call("fit", "y ~ x", written(tmp_path / "b.csv", "x,y", [*rows]), "--family", "binomial")
    assert done.returncode == 1
    assert "separation" in done.stderr


def test_a_huge_offset_only_moves_the_coefficients() -> None:
    plain = column(fit("count ~ x; poisson; log"), "estimate")
    moved = column(fit("count ~ x + offset(5000 + 900 * x); poisson; log"), "estimate")
    assert [moved[0] + 5000, moved[1] + 900] == near(plain)


def test_two_classes_of_a_multinomial_are_a_logistic_regression() -> None:
    classes = fit("yes ~ x + g; multinomial; logit", "--cluster", "firm")["responses"][0]
    assert column(classes, "std_error") == near(ANSWERS["yes ~ x + g; binomial; logit"]["clustered"])


@pytest.mark.parametrize("errors", ["--se=classical", "--se=hc1", "--cluster=firm"])
def test_a_multinomial_has_the_errors_effects_and_intervals_of_r(errors: str, tmp_path: Path) -> None:
    want, saved = ANSWERS[f"multinomial {errors}"], tmp_path / "m.json"
    classes = fit("g ~ x * yes + log(z); multinomial; logit", errors, "--effects", "--save", saved)[
        "responses"
    ]
    assert [value for each in classes for value in column(each, "std_error")] == near(want["std_error"], 1e-6)
    effects = [effect for each in classes for effect in each["effects"]]
    assert [effect[key] for effect in effects for key in ("estimate", "std_error")] == near(
        want["effects"], 1e-5
    )
    row = result("predict", saved, DATA, "--interval", "confidence")["predictions"][0]
    for end in ("lower", "upper"):
        assert list(row[end].values()) == near(want[end], 1e-6)


def test_the_log_odds_of_a_class_at_zero_have_the_interval_of_its_intercept(tmp_path: Path) -> None:
    classes = fit("g ~ x; multinomial; logit", "--se", "hc0", "--save", tmp_path / "m.json")["responses"]
    rows = written(tmp_path / "d.csv", "x", [(0,)])
    done = call("predict", tmp_path / "m.json", rows, "--interval", "confidence", "--scale", "link")
    (row,) = csv.DictReader(done.stdout.splitlines())
    assert row["a_lower"] == row["a_upper"] == "0"
    assert [float(row[f"{each['response']}_upper"]) for each in classes] == near(
        [column(each, "conf_high")[0] for each in classes]
    )


def test_a_class_that_separation_rules_out_has_no_interval(tmp_path: Path) -> None:
    rows = [*[("p", y) for y in "aabbbc"], *[("q", y) for y in "abbb"]]
    fit(
        "y ~ g; multinomial; logit",
        "--save",
        tmp_path / "m.json",
        data=written(tmp_path / "d.csv", "g,y", [*rows]),
    )
    (row,) = result("predict", tmp_path / "m.json", "g=q", "--interval", "confidence")["predictions"]
    margin = 1.959963984540054 * math.sqrt(1 / 1 + 1 / 3)  # of the log odds of 3 rows against 1
    assert row["lower"] == {
        "a": near(1 / (1 + 3 * math.exp(margin))),
        "b": near(3 / (3 + math.exp(margin))),
        "c": None,
    }


def test_a_penalised_multinomial_is_that_of_glmnet() -> None:
    model = fit("g ~ x + z; multinomial; logit", "--penalty", "elastic-net", "--lambda", 0.01)
    estimates = [value for each in model["responses"] for value in column(each, "estimate")]
    assert estimates == near(ANSWERS["multinomial net"], 1e-5)


def test_the_cross_validated_deviance_is_that_of_fits_without_each_fold(tmp_path: Path) -> None:
    key, header, *lines = "count ~ x + z; poisson; log", *DATA.read_text().splitlines()
    point = fit(key, "--penalty", "lasso", "--fold-column", "fold")["path"][20]
    deviance = 0.0
    for fold in range(1, 5):
        options = "--penalty", "lasso", "--lambda", point["lambda"], "--where", f"fold != {fold}"
        fit(key, *options, "--save", tmp_path / "m.json")
        held_out = written(tmp_path / "t.csv", header, [(line,) for line in lines[fold - 1 :: 4]])
        deviance += result("score", tmp_path / "m.json", held_out)["deviance"]
    assert point["cv_error"] == near(deviance / len(lines), 1e-6)


def test_the_effect_of_a_lone_factor_is_the_difference_of_its_means() -> None:
    rows = list(csv.DictReader(DATA.read_text().splitlines()))
    counts = [[int(row["count"]) for row in rows if row["g"] == level] for level in "ab"]
    means = [sum(each) / len(each) for each in counts]
    effect = fit("count ~ g; poisson; log", "--effects")["effects"][0]
    assert effect["estimate"] == near(means[1] - means[0])
    assert effect["std_error"] == near(math.sqrt(means[0] / len(counts[0]) + means[1] / len(counts[1])))


def test_many_rows_give_the_log_odds_of_each_level_with_the_same_bits_on_any_threads(tmp_path: Path) -> None:
    stream = random.Random(1)
    rows = [(stream.randrange(8), int(stream.random() < 0.3)) for _ in range(300_000)]
    data = written(tmp_path / "many.csv", "g,y", [*rows])
    one, three = (fit("y ~ 0 + factor(g); binomial; logit", "--threads", n, data=data) for n in (1, 3))
    assert one == three
    hits, misses = rows.count((0, 1)), rows.count((0, 0))
    assert column(one, "estimate")[0] == near(math.log(hits / misses), 1e-10)
    assert column(one, "std_error")[0] == near(math.sqrt(1 / hits + 1 / misses))


def test_a_bad_response_is_named_with_its_line_and_text_gets_advice(tmp_path: Path) -> None:
    data = written(tmp_path / "d.csv", "x,y", [(1, 2), (2, 0), (3, -1), (4, 5)])
    assert "d.csv:4: 'y' is -1" in call("fit", "y ~ x", data, "--family", "poisson").stderr
    assert "--family binomial" in call("fit", "yes ~ x", DATA).stderr


@pytest.mark.parametrize(
    ("formula", "family", "panel"),
    [("yes ~ x", "binomial", "ROC"), ("count ~ x", "poisson", "Binned"), ("g ~ x", "multinomial", "ROC")],
)
def test_a_report_checks_the_fitted_means(formula: str, family: str, panel: str, tmp_path: Path) -> None:
    result("fit", formula, DATA, "--family", family, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "Calibration" in page
    assert panel in page


def test_a_saved_model_of_version_2_predicts_as_r_does() -> None:
    intercept, slope, _ = ANSWERS["cut ~ x + g; poisson; log"]["estimate"]
    saved = DATA.parents[1] / "saved/glm-2.json"
    assert result("predict", saved, "x=1", "g=a")["predictions"][0]["fit"] == near(
        math.exp(intercept + slope)
    )
    assert result("predict", saved, "x=1", "g=c")["predictions"][0]["fit"] is None


def test_each_group_of_a_multinomial_must_have_every_class(tmp_path: Path) -> None:
    rows = [("p", y) for y in "aabbbcc"] + [("q", y) for y in "aacc"]
    done = call(
        "fit", "y ~ 1", written(tmp_path / "d.csv", "k,y", [*rows]), "--family", "multinomial", "--by", "k"
    )
    assert done.returncode == 1
    assert "classes" in done.stderr


def test_a_table_for_a_document_has_the_ratios_and_a_chi_squared_test(fitline: Command) -> None:
    fitline.write("d.csv", "x,y\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n")
    arguments = ("fit", "y ~ x", "d.csv", "--family", "binomial", "--ratios")
    lines = fitline.run(*arguments, "--test", "x", "--format", "markdown").stdout.splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    # The odds are 1/2 and 2, and the variance of the log of their ratio is 1 + 1/2 + 1 + 1/2.
    assert ["x", "4.000", "0.1342", "119.2"] in rows
    assert ["Hypothesis", "Chi-squared", "df", "p"] in rows
    assert ["x", f"{math.log(4) ** 2 / 3:.4}", "1", "0.423"] in rows
    slope = list(csv.DictReader(fitline.run(*arguments, "--csv").stdout.splitlines()))[1]
    assert [float(slope[name]) for name in ("ratio", "ratio_high")] == near([4, 119.2297], 1e-5)


@pytest.mark.parametrize(
    "formula", ["as.factor(y) ~ x", "cut(y, c(0, 5, 9)) ~ x", "I(y > 5) ~ x | as.factor(g)"]
)
def test_any_spelling_of_a_factor_serves_as_a_response_or_is_absorbed(fitline: Command, formula: str) -> None:
    fitline.write("d.csv", "g,x,y\n1,0,3\n1,0,3\n1,0,7\n1,1,3\n1,1,7\n1,1,7\n")
    model = fitline.json("fit", formula, "d.csv", "--family", "binomial")
    assert column(model, "estimate")[-1] == near(math.log(4))
