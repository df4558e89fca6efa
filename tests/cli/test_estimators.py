"""Penalties, robust losses and curves: each answer is held to the conditions that define it."""

import itertools
import json
import math
import random
import statistics

import pytest
from pytest import approx


def write(fitline, columns, name="d.csv"):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return fitline.write(name, "\n".join([",".join(columns), *rows]) + "\n")


def table(seed, rows, predictors):
    """Correlated columns of unlike sizes, with heavy-tailed errors and weights."""
    r = random.Random(seed)
    shared = [r.gauss(0, 1) for _ in range(rows)]
    columns = {f"x{j}": [(s + r.gauss(1, 1)) * 10 ** (j % 3) for s in shared] for j in range(predictors)}
    columns["w"] = [r.choice([0.5, 1, 3]) for _ in shared]
    columns["y"] = [
        2 + s + x + r.gauss(0, 1) / (0.2 + r.random()) for s, x in zip(shared, columns["x0"], strict=True)
    ]
    return columns


def estimates(fit):
    return [c["estimate"] for c in fit["coefficients"]]


def dot(*vectors):
    return math.fsum(map(math.prod, zip(*vectors, strict=True)))


def residuals(fit, columns):
    ones = [1] * len(columns["y"])
    design = [columns.get(c["term"], ones) for c in fit["coefficients"]]
    b = estimates(fit)
    return [y - dot(row, b) for y, *row in zip(columns["y"], *design, strict=True)]


@pytest.mark.parametrize("shape", [(60, 8), (12, 30), (25, 200)])
@pytest.mark.parametrize("ratio", [0, 0.05, 0.6, 1])
@pytest.mark.parametrize(("formula", "scaled"), [("y ~ .", True), ("y ~ .", False), ("y ~ 0 + .", True)])
def test_a_penalised_fit_meets_the_optimality_conditions(fitline, shape, ratio, formula, scaled):
    columns, strength = table(shape[1], *shape), 0.03
    columns["x1"] = columns["x0"]
    options = ["--penalty", "elastic-net", "--l1-ratio", ratio, "--lambda", strength, "--weights", "w"]
    fit = fitline.json(
        "fit", formula, write(fitline, columns), *options, *[] if scaled else ["--no-standardize"]
    )
    shares, e = [w / sum(columns["w"]) for w in columns["w"]], residuals(fit, columns)
    assert fit["sse"] == approx(dot(columns["w"], e, e), rel=1e-6)
    for c in fit["coefficients"]:
        assert c["p_value"] is None
        if c["term"] == "(Intercept)":
            assert dot(shares, e) == approx(0, abs=1e-9)
            continue
        x, b = columns[c["term"]], c["estimate"]
        spread = math.sqrt(dot(shares, x, x) - dot(shares, x) ** 2) if scaled else 1
        slope = dot(shares, x, e) / spread / strength - (1 - ratio) * b * spread
        assert abs(slope) <= ratio + 1e-4 if b == 0 else slope == approx(math.copysign(ratio, b), abs=1e-4)


@pytest.mark.parametrize("shape", [(900, 4), (21, 150)])
@pytest.mark.parametrize("penalty", ["ridge", "lasso", "elastic-net"])
def test_a_cross_validated_error_is_that_of_fits_to_the_other_folds(fitline, shape, penalty):
    columns = table(3, *shape)
    columns["part"] = ["abc"[i * i % 7 % 3] for i in range(shape[0])]
    common = [write(fitline, columns), "--penalty", penalty, "--weights", "w"]
    fit = fitline.json("fit", "y ~ .", *common, "--fold-column", "part", "--one-se")
    point, errors = fit["path"][60], []
    for part in "abc":
        rest = fitline.json(
            "fit", "y ~ . - part", *common, "--lambda", point["lambda"], "--where", f'part != "{part}"'
        )
        held = [w * (p == part) for w, p in zip(columns["w"], columns["part"], strict=True)]
        e = residuals(rest, columns)
        errors.append(dot(held, e, e) / sum(held))
    assert point["cv_error"] == approx(statistics.mean(errors), rel=1e-7)
    assert point["cv_std_error"] == approx(statistics.stdev(errors) / math.sqrt(3), rel=1e-6)
    best = min(fit["path"], key=lambda p: p["cv_error"])
    near = [p["lambda"] for p in fit["path"] if p["cv_error"] <= best["cv_error"] + best["cv_std_error"]]
    assert (fit["lambda_min"], fit["lambda"]) == (best["lambda"], max(near))


@pytest.mark.parametrize("tau", [0.1, 0.5, 0.75])
@pytest.mark.parametrize("seed", range(4))
def test_a_quantile_is_the_best_line_through_two_rows_even_with_ties(fitline, seed, tau):
    r = random.Random(seed)
    rows = [(r.randrange(6), r.randrange(5), r.choice([1, 2.5])) for _ in range(30)]

    def loss(a, b):
        return sum(w * max(tau * (y - a - b * x), (tau - 1) * (y - a - b * x)) for x, y, w in rows)

    slopes = [(p, (q[1] - p[1]) / (q[0] - p[0])) for p, q in itertools.combinations(rows, 2) if p[0] != q[0]]
    least = min(loss(p[1] - b * p[0], b) for p, b in slopes)
    name = write(fitline, dict(zip("xyw", zip(*rows, strict=True), strict=True)))
    fit = fitline.json("fit", "y ~ x", name, "--loss", "quantile", "--tau", tau, "--weights", "w")
    assert [fit["objective"], loss(*estimates(fit))] == approx([least, least], rel=1e-12)


@pytest.mark.parametrize("whole", [False, True])
def test_quantiles_of_long_data_are_those_of_its_groups_however_rare(fitline, whole):
    r = random.Random(1)
    groups = {g: [r.expovariate(0.2) for _ in range(n)] for g, n in [("a", 20001), ("b", 15001), ("c", 3)]}
    groups = {g: [round(v) if whole else v for v in values] for g, values in groups.items()}
    columns = {"g": [g for g in groups for _ in groups[g]], "y": [v for g in groups for v in groups[g]]}
    fit = fitline.json(
        "fit", "y ~ 0 + g", write(fitline, columns), "--loss", "quantile", "--tau", "0.02,0.5,0.9"
    )
    for own in fit["responses"]:
        assert estimates(own) == approx(
            [sorted(v)[int(own["tau"] * len(v))] for v in groups.values()], abs=1e-11
        )


@pytest.mark.parametrize("rows", [25, 3000])
def test_huber_is_at_its_fixed_point(fitline, rows):
    columns = table(rows, rows, 3)
    fit = fitline.json("fit", write(fitline, columns), "--loss", "huber", "--weights", "w")
    roots = [math.sqrt(w) for w in columns["w"]]
    e = [root * e for root, e in zip(roots, residuals(fit, columns), strict=True)]
    assert fit["scale"] == approx(statistics.median(map(abs, e)) / 0.6745)
    clipped = [max(-1.345, min(1.345, v / fit["scale"])) for v in e]
    assert [dot(clipped, roots), dot(clipped, roots, columns["x1"])] == approx([0, 0], abs=1e-6)


METHODS = [["--loss", "absolute"], ["--loss", "huber"], ["--penalty", "ridge", "--lambda", 0.1]]


@pytest.mark.parametrize("method", METHODS)
def test_timestamps_extreme_scales_and_constants_change_no_slope(fitline, method):
    columns = table(5, 41, 2)
    columns["x0"] = [round(100 * x) for x in columns["x0"]]
    plain = estimates(fitline.json("fit", "y ~ x0 + x1", write(fitline, columns), *method))
    moved = {"t": [x + 1.7e15 for x in columns["x0"]], "s": [x * 1e-150 for x in columns["x1"]]}
    moved |= {"c": [0.1] * 41, "y": [y * 1e150 for y in columns["y"]]}
    got = estimates(fitline.json("fit", write(fitline, moved), *method))
    assert got[1:3] == approx([plain[1] * 1e150, plain[2] * 1e300], rel=1e-9)
    assert not got[3]


@pytest.mark.parametrize("loss", ["absolute", "huber"])
@pytest.mark.parametrize("outlier", [7, 1e3, 1e18])
def test_an_outlier_of_any_size_leaves_an_exact_line(fitline, loss, outlier):
    columns = {"x": range(21), "y": [outlier if x == 8 else 0.5 * x + 3 for x in range(21)]}
    assert estimates(fitline.json("fit", write(fitline, columns), "--loss", loss)) == approx(
        [3, 0.5], rel=1e-9
    )


@pytest.mark.parametrize("method", [*METHODS, ["--penalty", "lasso"]])
def test_threads_change_no_bit_and_a_saved_model_predicts(fitline, method):
    text = (fitline.folder / write(fitline, table(2, 20000, 2))).read_text()
    call = ["fit", "y ~ x0 + x1", "-", *method, "--save", "m.json", "--threads"]
    fit = fitline.json(*call, 1, stdin=text)
    assert fit == fitline.json(*call, 3, stdin=text)
    predicted = fitline.json("predict", "m.json", "x0=2", "x1=-3")["predictions"]
    assert predicted[0]["fit"] == approx(dot(estimates(fit), [1, 2, -3]))


def test_rows_that_all_lie_on_the_fit_are_every_quantile(fitline):
    name = write(fitline, table(1, 300, 12) | {"y": [4] * 300})
    fit = fitline.json("fit", name, "--loss", "quantile", "--tau", 0.01)
    assert (estimates(fit), fit["objective"]) == ([4] + [0] * 13, 0)


def test_a_wide_elastic_net_with_no_penalty_passes_through_the_rows(fitline):
    fit = fitline.json("fit", write(fitline, table(1, 30, 300)), "--penalty", "elastic-net", "--lambda", 0)
    assert fit["sse"] == approx(0, abs=1e-12)


def test_several_quantiles_are_saved_together(fitline):
    name = write(fitline, {"y": range(1, 12)})
    fitline.run(
        "fit", "y ~ 1", name, "--loss", "quantile", "--tau", "0.2", "--tau", "0.8", "--save", "m.json"
    )
    heading, first = fitline.run("predict", "m.json", name).stdout.splitlines()[:2]
    assert "y[0.8]" in heading
    assert [float(cell) for cell in first.split(",")] == approx([3, 9])


def test_a_curve_that_is_linear_has_the_summary_of_fit(fitline):
    name = write(fitline, table(4, 50, 2))
    curve = fitline.json("curve", "y ~ a + b * x0 + c * sin(x1)", name, "--weights", "w")
    line = fitline.json("fit", "y ~ x0 + sin(x1)", name, "--weights", "w")
    for key in ["n", "df_residual", "sse", "sigma", "r_squared", "adj_r_squared", "aic", "bic"]:
        assert curve[key] == approx(line[key], rel=1e-10)
    for ours, theirs in zip(curve["coefficients"], line["coefficients"], strict=True):
        assert ours | {"term": 0} == approx(theirs | {"term": 0}, rel=1e-7)


@pytest.mark.parametrize("rows", [20, 70000])
def test_a_curve_finds_its_parameters_and_predicts(fitline, rows):
    x = [5 * i / rows for i in range(rows)]
    name = write(fitline, {"x": x, "y": [math.exp(3 * math.exp(-0.7 * v) - v**1.5 / 4) for v in x]})
    formula = "log(y) ~ a * exp(k * x) - x^p / 4"
    fit = fitline.json("curve", formula, name, "--start", "k=-1,p=1,a=1", "--save", "m.json")
    assert (fit["formula"], estimates(fit)) == (formula, approx([-0.7, 1.5, 3], rel=1e-10))
    assert fitline.json("predict", "m.json", "x=4")["predictions"][0]["fit"] == approx(3 * math.exp(-2.8) - 2)


def test_a_curve_on_a_plateau_says_that_it_stopped_short(fitline):
    name = write(fitline, {"x": [1, 2, 3, 4], "y": [5, 3, 2, 1]})
    done = fitline.run("curve", "y ~ a * exp(-b * x)", name, "--start", "a=1,b=1e6", "--json", status=3)
    assert "stopped short" in done.stderr
    assert not json.loads(done.stdout)["converged"]


@pytest.mark.parametrize(
    ("call", "mention"),
    [
        (["fit", "y ~ x0", "--penalty", "lasso"], "Cross-validation"),
        (["fit", "y ~ x0", "--loss", "quantile", "--tau", "0.1,0.9"], "y[0.9]"),
        (["curve", "y ~ a + b * tanh(x0)"], "b = "),
    ],
)
def test_each_estimator_has_a_figure(fitline, call, mention):
    fitline.run(*call, write(fitline, table(1, 40, 1)), "--plot", "f.svg")
    assert mention in (fitline.folder / "f.svg").read_text()


@pytest.mark.parametrize(
    ("call", "mention"),
    [
        (["fit", "--penalty", "lasso", "--loss", "huber"], "--loss"),
        (["fit", "--penalty", "lasso", "--se", "hc1"], "no standard errors"),
        (["fit", "--penalty", "lasso", "--lambda", "-1"], "0 or more"),
        (["fit", "--penalty", "lasso", "--lambda", "1", "--folds", "3"], "--lambda cv"),
        (["fit", "--loss", "quantile", "--tau", "1"], "between 0 and 1"),
        (["fit", "--tau", "0.5"], "--loss quantile"),
        (["fit", "y ~ x0 | w", "--loss", "huber"], "cannot absorb"),
        (["curve", "y ~ a * x0 + b", "--start", "a=1"], "'b' is neither"),
        (["curve", "y ~ a * x0", "--start", "a=1,b=2"], "'b'"),
    ],
)
def test_a_wrong_call_is_refused_by_name(fitline, call, mention):
    assert mention in fitline.error(*call, write(fitline, table(1, 9, 1)), status=2)
