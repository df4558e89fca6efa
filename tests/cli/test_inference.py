"""Robust errors, tests, diagnostics, groups, absorbed factors and scores."""

import csv
import io
import json
import math
import random
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[1] / "inference"
PANEL = FOLDER / "panel.csv"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
ESTIMATOR_ANSWERS = json.loads((FOLDER / "estimator-answers.json").read_text())
ROBUST = [["--se", "hc3"], ["--cluster", "g"], ["--se", "newey-west", "--lags", "2"]]


def expect_within(got, want, tolerance=1e-9):
    if isinstance(want, dict):
        for key, value in want.items():
            expect_within(got[key], value, tolerance)
    elif isinstance(want, list):
        assert len(got) == len(want)
        for one, other in zip(got, want, strict=True):
            expect_within(one, other, tolerance)
    else:
        assert got == (want if isinstance(want, str | None) else pytest.approx(want, rel=tolerance, abs=0))


def column(fit, key):
    return [coefficient[key] for coefficient in fit["coefficients"]]


def named(case):
    return " ".join(case["args"])


def table(rows, levels=9, shift=0, scale=1):
    """Values are multiples of 1/64, so that a shift changes nothing else."""
    draw = random.Random(rows)
    lines = ["g,h,x,w,y"]
    for _ in range(rows):
        g, x = draw.randrange(levels), draw.randrange(640) / 64
        y = (x + g % 7 + draw.randrange(-200, 200) / 64 * (1 + x)) * scale
        lines.append(f"{g},k{draw.randrange(4)},{x + shift!r},{draw.randrange(1, 5)},{y!r}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("case", ANSWERS["fits"], ids=named)
def test_fits_agree_with_r(fitline, case):
    expect_within(fitline.json("fit", case["args"][0], PANEL, *case["args"][1:]), case["expect"])


@pytest.mark.parametrize("case", ESTIMATOR_ANSWERS, ids=named)
def test_quantiles_huber_and_curves_have_the_errors_and_intervals_of_r(fitline, case):
    tolerance = 1e-5 if case["args"][0] == "curve" else 1e-8  # nls stops sooner
    expect_within(fitline.json(*case["args"], PANEL, "--save", "m.json"), case["expect"], tolerance)
    got = fitline.json("predict", "m.json", "-", "--interval", "confidence", stdin="x,z\n0.5,2\n4,0.1\n")
    expect_within([list(row.values()) for row in got["predictions"]], case["predictions"], tolerance)


def test_huber_with_a_scale_of_zero_has_no_tests(fitline):
    rows = "x,y\n" + "".join(f"{x},{2 * x + 50 * (x == 4)}\n" for x in range(12))
    fit = fitline.json("fit", "y ~ x", "-", "--loss", "huber", stdin=rows)
    assert column(fit, "estimate") == pytest.approx([0, 2], abs=1e-9)
    assert column(fit, "p_value") == [None, None]
    assert fit["sse"] == pytest.approx(2500)


@pytest.mark.parametrize("errors", ROBUST)
def test_an_absorbed_fit_joins_robust_slopes_and_the_level_mean_in_its_intervals(fitline, errors):
    text = table(200)
    fit = fitline.json("fit", "y ~ x | g", "-", *errors, "--save", "m.json", stdin=text)
    (slope,) = fit["coefficients"]
    critical = (slope["conf_high"] - slope["estimate"]) / slope["std_error"]
    xs = [float(row["x"]) for row in csv.DictReader(io.StringIO(text)) if row["g"] == "3"]
    error = math.hypot(slope["std_error"] * (20 - sum(xs) / len(xs)), fit["sigma"] / math.sqrt(len(xs)))
    (got,) = fitline.json("predict", "m.json", "x=20", "g=3", "--interval", "confidence")["predictions"]
    expect_within(got["upper"] - got["fit"], critical * error)


@pytest.mark.parametrize("case", ANSWERS["influence"], ids=named)
def test_residual_files_agree_with_r(fitline, case):
    fitline.run("fit", case["args"][0], PANEL, *case["args"][1:], "--residuals", "r.csv")
    header, *rows = csv.reader(io.StringIO((fitline.folder / "r.csv").read_text()))
    assert header == ["row", "fitted", "residual", "studentized", "leverage", "cooks_distance"]
    expect_within([list(map(float, row)) for row in rows[::21]], case["rows"])


@pytest.mark.parametrize("case", ANSWERS["predictions"], ids=named)
def test_saved_models_predict_as_r_does(fitline, case):
    fitline.run("fit", case["args"][0], PANEL, *case["args"][1:], "--save", "m.json")
    new = "x,z,firm,year\n0.5,2,f03,2021\n4,0.1,f11,2019\n"
    got = fitline.json("predict", "m.json", "-", "--interval", "confidence", stdin=new)["predictions"]
    expect_within([list(row.values()) for row in got], case["rows"])


@pytest.mark.parametrize("errors", [["--se", "hc3"], ["--cluster", "firm"]])
def test_a_saved_model_keeps_its_covariance(fitline, errors):
    fit = fitline.json("fit", "y ~ x", PANEL, *errors, "--save", "m.json")
    got = fitline.json("predict", "m.json", "x=0", "--interval", "confidence")["predictions"][0]
    expect_within([got["lower"], got["upper"]], [column(fit, "conf_low")[0], column(fit, "conf_high")[0]])


@pytest.mark.parametrize("errors", ROBUST)
@pytest.mark.parametrize("formula", ["y ~ x + x^2 + x^3", "y ~ h + x + x^2 + x^3 | g"])
def test_a_timestamp_costs_robust_errors_no_digits(fitline, formula, errors):
    near = fitline.json("fit", formula, "-", *errors, stdin=table(300))
    far = fitline.json("fit", formula, "-", *errors, stdin=table(300, shift=20000))
    expect_within(column(far, "std_error")[-1], column(near, "std_error")[-1])
    expect_within(far["f_statistic"], near["f_statistic"])
    line = formula.replace(" + x^2 + x^3", "")
    near = fitline.json("fit", line, "-", *errors, stdin=table(300))
    far = fitline.json("fit", line, "-", *errors, stdin=table(300, shift=1.7e9))
    expect_within(column(far, "std_error")[-1], column(near, "std_error")[-1])


@pytest.mark.parametrize("scale", [1e200, 1e-200])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x | g"])
@pytest.mark.parametrize("errors", ROBUST)
def test_tests_do_not_depend_on_scale(fitline, formula, errors, scale):
    options = [*errors, "--weights", "w", "--diagnostics", "--test", "x"]
    want = fitline.json("fit", formula, "-", *options, stdin=table(100))
    got = fitline.json("fit", formula, "-", *options, stdin=table(100, scale=scale))
    expect_within(column(got, "t_value"), column(want, "t_value"))
    expect_within(got["diagnostics"], want["diagnostics"])
    expect_within(got["test"], {key: want["test"][key] for key in ("f_value", "p_value")})
    expect_within(got["test"]["std_error"], want["test"]["std_error"] * scale)


@pytest.mark.parametrize(
    "arguments",
    [
        ["y ~ x + h", "--se", "hc3", "--diagnostics"],
        ["y ~ x", "--se", "newey-west"],
        ["y ~ x + h | g", "--cluster", "g", "--cluster", "w"],
        ["y ~ x", "--by", "g"],
        ["y ~ x | g", "--by", "h", "--se", "hc1"],
    ],
)
def test_threads_and_pipes_change_no_bit(fitline, arguments):
    text = table(90000, levels=500)
    path = fitline.write("t.csv", text)
    want = fitline.json("fit", arguments[0], path, *arguments[1:], "--threads", 1)
    assert fitline.json("fit", arguments[0], path, *arguments[1:], "--threads", 5) == want
    assert fitline.json("fit", arguments[0], "-", *arguments[1:], stdin=text) == want


def test_residuals_of_a_long_file_keep_their_rows_and_give_durbin_watson(fitline):
    fit = fitline.json(
        "fit", "y ~ x", "-", "--where", "w > 1", "--diagnostics", "--residuals", "r.csv", stdin=table(60000)
    )
    rows = list(csv.DictReader(io.StringIO((fitline.folder / "r.csv").read_text())))
    source = list(csv.DictReader(io.StringIO(table(60000))))
    assert [int(row["row"]) for row in rows] == [i + 1 for i, row in enumerate(source) if row["w"] != "1"]
    e = [float(row["residual"]) for row in rows]
    steps = sum((a - b) ** 2 for a, b in zip(e, e[1:], strict=False))
    expect_within(fit["diagnostics"]["durbin_watson"], steps / fit["sse"])


def test_each_response_gets_its_own_errors(fitline):
    options = ["--cluster", "year", "--anova"]
    both = fitline.json("fit", "cbind(y, z) ~ x | firm", PANEL, *options)["responses"]
    alone = fitline.json("fit", "z ~ x | firm", PANEL, *options)
    expect_within(both[1], {key: alone[key] for key in ("coefficients", "anova", "r_squared_within")})


def test_a_column_that_the_levels_absorb_is_null_and_spoils_nothing(fitline):
    fit = fitline.json("fit", "y ~ size + x | firm", PANEL, "--se", "hc1", "--save", "m.json")
    want = fitline.json("fit", "y ~ x | firm", PANEL, "--se", "hc1")
    assert column(fit, "estimate")[0] is None
    assert "size" in fit["warnings"][0]
    expect_within(fit["coefficients"][1], want["coefficients"][0])
    rows = fitline.json("predict", "m.json", "-", stdin="size,x,firm\n3.1,1,f03\n9,1,f03\n")["predictions"]
    assert [row["fit"] is None for row in rows] == [False, True]
    assert "f99" in fitline.error("predict", "m.json", "size=1", "x=1", "firm=f99")


@pytest.mark.parametrize(
    ("formula", "options", "text", "reason"),
    [
        ("y ~ x", ["--cluster", "g"], "g,x,y\na,1,2\na,2,1\na,3,5\n", "one cluster"),
        ("y ~ g", ["--se", "hc3"], "g,y\na,2\na,1\na,4\nb,5\n", "leverage 1"),
        ("y ~ x", ["--se", "hc1", "--diagnostics"], "x,y\n1,2\n2,5\n", "as many coefficients"),
        ("y ~ x | g", ["--cluster", "g"], "g,x,y\na,1,2\na,2,1\nb,3,5\n", "as many coefficients"),
    ],
)
def test_errors_with_no_meaning_are_null_with_the_reason(fitline, formula, options, text, reason):
    fit = fitline.json("fit", formula, "-", *options, "--save", "m.json", stdin=text)
    assert set(column(fit, "std_error")) == {None}
    assert fit["f_statistic"] is None
    assert reason in " ".join(fit["warnings"])
    assert fitline.json("predict", "m.json", "x=1", "g=a")["predictions"][0]["fit"] is not None


def test_more_equations_than_clusters_can_test_give_null(fitline):
    fit = fitline.json("fit", "y ~ x + z + w", PANEL, "--cluster", "kind", "--test", "x = z = w = 0")
    assert (fit["test"]["df"], fit["test"]["f_value"], fit["f_statistic"]) == (3, None, None)


def test_a_test_finds_names_that_hold_operators(fitline):
    fit = fitline.json("fit", "y ~ poly(z, 2) + x * kind", PANEL, "--test", "poly(z,2)[2]")
    expect_within(fit["test"]["p_value"], column(fit, "p_value")[2])
    fit = fitline.json("fit", "y ~ x * kind", PANEL, "--test", "-2 x:kind[c] = 0")
    expect_within(fit["test"]["p_value"], column(fit, "p_value")[-1])


@pytest.mark.parametrize(
    ("arguments", "status", "mention"),
    [
        (["y ~ x + z", "--test", "x = 0, 2*x = 1"], 1, "contradicts"),
        (["y ~ x + z", "--test", "q = 0"], 1, "'q'"),
        (["y ~ x + z", "--test", "x * / z = 0"], 2, "not an expression"),
        (["y ~ x + z", "--test", "x ="], 2, "lacks"),
        (["y ~ x + I(2 * x)", "--test", "I(2*x) = 0"], 1, "not estimated"),
        (["y ~ x", "--se", "hc3", "--cluster", "firm"], 2, "--cluster"),
        (["y ~ x", "--lags", "2"], 2, "--lags"),
        (["y ~ x", "--se", "newey-west", "--lags", "500"], 1, "lags"),
        (["y ~ x | firm + kind", "--save-moments", "m.json"], 2, "absorb only one"),
        (["y ~ x | log(firm)"], 2, "absorbs columns"),
        (["y ~ x", "--residuals", PANEL], 2, "overwritten"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(fitline, arguments, status, mention):
    assert mention in fitline.error("fit", arguments[0], PANEL, *arguments[1:], status=status)


def test_the_dot_leaves_out_the_columns_that_divide_rows(fitline):
    fit = fitline.json("fit", "y ~ . | g", "-", "--cluster", "w", "--by", "h", stdin=table(300))
    assert [column(group, "term") for group in fit["groups"]] == [["x"]] * 4


def test_groups_make_a_table_in_which_a_degenerate_one_is_blank(fitline):
    text = "g,x,y\n=b,1,1\n=b,2,3\n=b,3,4\nc,NA,1\n,1,1\n"
    done = fitline.run("fit", "y ~ x", "-", "--by", "g", "--csv", stdin=text)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["group"], row["term"], row["estimate"], row["n"]) for row in rows[1::2]] == [
        ("'=b", "x", "1.5", "3"),
        ("c", "x", "", "0"),
    ]
    assert 'group "c"' in done.stderr
    assert "column 'g': 1" in done.stderr


@pytest.mark.parametrize("options", [["y ~ x"], ["cbind(y, w) ~ x"], ["y ~ x", "--se", "hc1", "--anova"]])
def test_a_group_has_the_json_of_a_lone_fit(fitline, options):
    path = fitline.write("t.csv", table(300))
    group = fitline.json("fit", options[0], path, "--by", "g", *options[1:])["groups"][1]
    alone = fitline.json("fit", options[0], path, "--where", f'g == "{group.pop("group")}"', *options[1:])
    del alone["formula"]
    assert list(group) == list(alone)
    expect_within(group, alone)


@pytest.mark.parametrize("gap", ["", "NA", " NA ", '""', "\u00a0", "?"])
def test_a_row_that_lacks_its_cluster_or_level_is_left_out(fitline, gap):
    rows = [f"{name},{x},{(x * 7 + len(name)) % 5}\n" for x in range(4) for name in ("Nan", "서울", '"NA"')]
    clean = "g,x,y\n" + "".join(rows)
    for arguments in (["y ~ x", "-", "--cluster", "g"], ["y ~ x | g", "-"]):
        fit = fitline.json("fit", *arguments, *["--na", "?"] * (gap == "?"), stdin=f"{clean}{gap},9,99\n")
        assert fit["n_dropped"] == 1
        expect_within(fit["coefficients"], fitline.json("fit", *arguments, stdin=clean)["coefficients"])


def test_moments_of_an_absorbed_factor_merge_before_singletons_are_left_out(fitline):
    shards = {"a": "p,1,2\np,2,5\nq,0,1\nr,3,3\nq,,1\n", "b": "q,4,6\np,5,7\ns,1,1\ns,2,4\n"}
    for name, rows in shards.items():
        fitline.run("fit", "y ~ x | g", "-", "--save-moments", f"{name}.json", stdin="g,x,y\n" + rows)
    merged = fitline.json("merge", "a.json", "b.json")
    assert (merged["n"], merged["n_singletons"], merged["n_dropped"]) == (7, 1, 1)
    assert merged["coefficients"][0]["estimate"] == pytest.approx((29 / 3 + 10 + 1.5) / (26 / 3 + 8 + 0.5))
    assert fitline.json("merge", "a.json", "b.json", "--keep-singletons")["n"] == 8
    fitline.run("fit", "y ~ x", "-", "--save-moments", "c.json", stdin="g,x,y\n" + shards["b"])
    assert "do not absorb the same" in fitline.error("merge", "a.json", "c.json")


def test_moments_answer_tests_and_anova(fitline):
    options = ["--anova", "--covariance", "--test", "x = 2"]
    want = fitline.json("fit", "y ~ x + kind", PANEL, *options, "--save-moments", "m.json")
    assert fitline.json("merge", "m.json", *options) == want


def test_scores_follow_their_definitions(fitline):
    fitline.run("fit", "y ~ x", "-", "--save", "m.json", stdin="x,y\n0,0\n1,2\n2,4\n")
    got = fitline.json("score", "m.json", "-", stdin="x,y\n1,3\n2,4\n3,2\n4,NA\n")
    expect_within(got, {"n": 3, "n_dropped": 1, "rmse": math.sqrt(17 / 3), "mae": 5 / 3, "r_squared": -7.5})


def test_scores_on_the_rows_fitted_are_those_of_the_fit(fitline):
    path = fitline.write("t.csv", table(60000, scale=1e100))
    fit = fitline.json("fit", "y ~ x + h | g", path, "--save", "m.json")
    want = {"r_squared": fit["r_squared"], "rmse": math.sqrt(fit["sse"] / fit["n"])}
    expect_within(fitline.json("score", "m.json", path), want)


def test_the_text_explains_each_diagnostic(fitline):
    text = fitline.run(
        "fit", "y ~ x + z + factor(year) | firm", PANEL, "--diagnostics", "--cluster", "firm"
    ).stdout
    assert "HC1, clustered by firm (14 clusters)" in text
    assert "Neighbouring rows have similar errors" in text
    assert "No VIF is above 10" in text


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z | firm"])
def test_the_report_page_has_the_diagnostics_and_their_plots(fitline, formula):
    fitline.run("fit", formula, PANEL, "--se", "hc3", "--anova", "--report", "r.html")
    page = (fitline.folder / "r.html").read_text()
    for part in (
        "Standard errors: HC3",
        "Sum of squares",
        "Breusch-Pagan",
        "Scale-location",
        "against leverage",
    ):
        assert part in page


def test_a_response_that_the_levels_explain_has_slopes_of_zero(fitline):
    fit = fitline.json("fit", "size ~ x | firm", PANEL)
    assert (column(fit, "estimate"), fit["r_squared"], fit["r_squared_within"]) == ([0], 1, None)


@pytest.mark.parametrize("errors", [["--se", "hc3"], ["--cluster", "year"], ["--se", "newey-west"]])
def test_effects_alone_have_no_robust_test(fitline, errors):
    fit = fitline.json("fit", "y ~ 1 | firm", PANEL, *errors)
    assert (fit["coefficients"], fit["rank"], fit["f_statistic"]) == ([], 14, None)
