"""Average marginal effects, analyses of variance and tests by name."""

import json

import pytest
from test_inference import FOLDER, PANEL, expect_within, named, table

ANSWERS = json.loads((FOLDER / "result-answers.json").read_text())


def effects_of(fit):
    return {effect["term"]: effect for effect in fit["effects"]}


@pytest.mark.parametrize("case", ANSWERS["effects"], ids=named)
def test_effects_are_those_of_marginaleffects(fitline, case):
    command, formula, *options = case["args"]
    effects = fitline.json(command, formula, PANEL, "--effects", *options)["effects"]
    for key, tolerance in (("estimate", 2e-5), ("std_error", 1e-3)):
        expect_within([effect[key] for effect in effects], case[key], tolerance)


def test_the_effect_of_a_plain_term_is_its_coefficient_and_takes_the_name_of_its_column(fitline):
    fit = fitline.json("fit", 'y ~ x + relevel(kind, ref="b") + factor(year) + I(z > 1)', PANEL, "--effects")
    years = [f"year[{year}]" for year in range(2020, 2024)]
    assert list(effects_of(fit)) == ["x", "kind[a]", "kind[c]", *years, "I(z > 1)[TRUE]"]
    for effect, coefficient in zip(fit["effects"], fit["coefficients"][1:], strict=True):
        expect_within(effect, coefficient | {"term": effect["term"]}, 1e-11)


def test_an_offset_adds_its_slope_and_a_column_that_only_it_reads_has_no_effect(fitline):
    fit = fitline.json("fit", "y ~ x + offset(2 * x + w)", PANEL, "--effects")
    (effect,) = fit["effects"]
    assert effect["estimate"] == pytest.approx(fit["coefficients"][1]["estimate"] + 2, rel=1e-12)


def test_a_condition_on_a_factor_does_not_change_with_the_supposed_level(fitline):
    fit = fitline.json("fit", "y ~ x + kind", PANEL, "--where", 'kind != "b" | x > 1', "--effects")
    expect_within(fit["effects"], fit["coefficients"][1:], 1e-11)


def test_an_effect_that_rests_on_an_empty_cell_has_no_value(fitline):
    fit = fitline.json("fit", "y ~ kind * factor(year) + x", PANEL, "--effects")
    missing = {term for term, effect in effects_of(fit).items() if effect["estimate"] is None}
    assert missing == {"kind[b]", "kind[c]", "year[2020]"} and "first that of kind[b]" in fit["warnings"][-1]


def test_a_penalty_gives_effects_without_errors(fitline):
    fit = fitline.json("fit", "y ~ x + kind", PANEL, "--penalty", "ridge", "--lambda", 0.3, "--effects")
    expect_within(fit["effects"], fit["coefficients"][1:], 1e-11)


def test_each_group_and_each_quantile_has_its_own_effects(fitline):
    options = ["y ~ x * z", PANEL, "--effects", "--loss", "quantile"]
    group = fitline.json("fit", *options, "--tau", "0.3,0.7", "--by", "kind")["groups"][1]
    alone = fitline.json("fit", *options, "--tau", "0.7", "--where", 'kind == "b"')
    expect_within(group["responses"][1]["effects"], alone["effects"])


def test_effects_have_the_same_bits_on_any_number_of_threads(fitline):
    options = ["fit", "y ~ poly(x, 2) * h + log(w)", fitline.write("t.csv", table(60_000)), "--effects"]
    assert fitline.json(*options, "--threads", 1) == fitline.json(*options, "--threads", 3)


def test_a_large_origin_costs_effects_no_digits(fitline):
    near, far = (
        fitline.json("fit", "y ~ x * h", "-", "--effects", stdin=table(300, shift=shift))["effects"]
        for shift in (0, 2**20)
    )
    expect_within(far, near, 1e-8)


@pytest.mark.parametrize("case", ANSWERS["anova"], ids=named)
def test_sums_of_squares_of_types_2_and_3_are_those_of_car(fitline, case):
    formula, *options = case["args"]
    expect_within(fitline.json("fit", formula, PANEL, "--anova", *options)["anova"], case["anova"], 1e-8)


def test_a_term_that_another_stands_in_for_adds_nothing_under_type_2(fitline):
    x, z = fitline.json("fit", "y ~ x + I(2 * x) + z", PANEL, "--anova", "--anova-type", 2)["anova"]
    assert (x["df"], x["sum_sq"], x["p_value"], z["df"]) == (0, 0, None, 1)


def test_the_printed_table_has_mean_squares_and_the_residuals(fitline):
    text = fitline.run("fit", "y ~ g", "-", "--anova", stdin="g,y\na,1\na,3\nb,5\nb,7\nc,3\nc,5\n").stdout
    assert [line.split() for line in text.splitlines()[-2:]] == [
        ["g", "2", "16", "8", "4", "0.142"],
        ["Residuals", "3", "6", "2"],
    ]


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("kind", "kind[b] = 0, kind[c] = 0"),
        ("kind = 1, x", "kind[b] = 1, kind[c] = 1, x = 0"),
        ("kind : x", "x:kind[b], x:kind[c]"),
        ("kind[b]:x = 2 * z:x", "x:kind[b] = 2 * x:z"),
        ("year", "factor(year)[2020] = factor(year)[2021] = factor(year)[2022] = factor(year)[2023] = 0"),
        ("poly(w, 2)", "poly(w, 2)[1], poly(w, 2)[2]"),
    ],
)
def test_a_term_stands_for_its_coefficients_with_its_parts_in_any_order(fitline, short, full):
    options = ["fit", "y ~ x * kind + x:z + factor(year) + poly(w, 2)", PANEL, "--se", "hc1", "--test"]
    expected = fitline.json(*options, full)["test"] | {"hypothesis": short}
    expect_within(fitline.json(*options, short)["test"], expected)


@pytest.mark.parametrize("formula", ["y ~ x + kind", "cbind(y, z) ~ x + kind", "y ~ x + kind | firm + year"])
def test_a_saved_model_gives_the_test_of_its_fit(fitline, formula):
    options, ratio = ["--cluster", "firm", "--save", "m.json"], "-kind[b] / x"
    fit = fitline.json("fit", formula, PANEL, *options, "--test", ratio, "--level", 0.8)
    fitline.run("fit", formula, PANEL, *options)
    expect_within(fit, fitline.json("test", "m.json", ratio, "--level", 0.8), 0)
    assert "Value" in fitline.run("test", "m.json", ratio).stdout


def test_a_group_that_lacks_a_level_spoils_the_test_of_no_other(fitline):
    fitline.run("fit", "y ~ kind", PANEL, "--by", "year", "--save", "m.json")
    groups = fitline.json("test", "m.json", "kind[b] = kind[c]")["groups"]
    assert [group["group"] for group in groups if group["test"] is None] == ["2020"]
    assert "not a coefficient" in fitline.error("test", "m.json", "x")


def test_a_penalised_model_says_why_it_has_no_test(fitline):
    fitline.run("fit", "y ~ x", PANEL, "--penalty", "lasso", "--lambda", 0.1, "--save", "m.json")
    assert "lasso" in fitline.error("test", "m.json", "x", status=2)
