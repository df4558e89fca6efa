"""Python's keywords are the options of the library's table."""

import inspect
import re
import typing

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fitline
from fitline import _options

CALLS = {
    "fit": fitline.fit,
    "curve": fitline.curve,
    "merge": fitline.Moments.solve,
    "cost": fitline.cost,
    "descend": fitline.descend,
    "minimize": fitline.minimize,
    "simulate": fitline.simulate,
    "table": fitline.table,
}


def keywords_of(call):
    hints = typing.get_type_hints(call)
    for name in ("formula", "data", "function", "definitions", "models", "keep_path", "return"):
        hints.pop(name, None)
    if "reading" in hints:
        hints |= typing.get_type_hints(*typing.get_args(hints.pop("reading")))
    return hints


def literals_in(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(map(str, typing.get_args(hint)))
    return [word for part in typing.get_args(hint) for word in literals_in(part)]


@pytest.mark.parametrize("name", CALLS)
def test_a_signature_has_the_keywords_and_the_choices_of_the_table(name):
    table, hints = _options.table(name), keywords_of(CALLS[name])
    assert hints.keys() | {"seed"} == table.keys()  # the command takes a seed where nothing is random, too
    for keyword, (option, *_) in table.items():
        if option.type == _options._CHOICE:
            assert literals_in(hints[keyword]) == option.value.split("|")


def test_a_docstring_lists_the_values_of_each_option():
    text = inspect.getdoc(fitline.fit)
    assert "penalty='ridge' | 'lasso' | 'elastic-net'\n" in text
    assert "\nstandardize=False\n" in text and "\ndelimiter=CHAR\n" in text


def test_a_list_repeats_an_option_and_a_choice_may_be_in_capitals(command, homes):
    conditions, equations = ["area > 60", "age < 30"], ["area = 0", "age = 0"]
    model = fitline.fit("price ~ area + age", homes, where=conditions, test=equations, se="HC1")
    joined = ["--where", "area > 60 & age < 30", "--test", "area = 0, age = 0", "--se", "hc1"]
    expected = command.json("fit", "price ~ area + age", homes, *joined)
    assert (model.n, model.test, model.coefficients) == (
        expected["n"],
        expected["test"],
        expected["coefficients"],
    )


def test_no_message_of_the_library_has_an_option_spelled_out(root):
    """They go through FL_OPTION, which spells them as the caller does."""
    names = {
        option.name
        for name in (*CALLS, "predict")
        for same in _options.table(name).values()
        for option in same
    }
    literals = [
        text for path in root.glob("src/**/*.c") for text in re.findall(r'"[^"\n]*"', path.read_text())
    ]
    flags = {flag for text in literals for flag in re.findall(r"--([a-z][a-z0-9-]*)", text)}
    assert "long" in flags and flags & names == set()  # that one is zstd's


@pytest.mark.parametrize(
    ("formula", "table", "advice"),
    [
        ("y ~ log(x)", b"x,y\n0,1\n1,2\n2,4\n", "leave it out with where="),
        ("y ~ x", b"x,y\n1,1\n2,--na\n3,4\n4,5\n", '"--na", which is not a number.* with na='),
        ("y ~ x", b"x,y\n1,1\n2,2\n3,4,5\n4,5\n", "set delimiter= or skip="),
        ("y ~ x", b"x,y\ncaf\xe9,1\nb,2\nb,4\n", "name the encoding with encoding="),
        ("y ~ x", "x,y\n1,2\n".encode("utf-16"), 'add encoding="utf-16"'),
        ("y ~ x", b"1,1\n2,2\n3,4\n", "else say header=True"),
    ],
)
def test_advice_names_keywords_and_leaves_the_text_of_the_data_alone(scratch, formula, table, advice):
    (scratch / "table.csv").write_bytes(table)
    with pytest.raises(ValueError, match=advice):
        fitline.fit(formula, "table.csv")


def test_a_warning_and_a_summary_name_keywords_too():
    with pytest.warns(fitline.FitlineWarning, match="without rate=, one is found"):
        fitline.minimize("x^2", [1], rate=5)
    rows = {"x": range(200), "y": [x * x * (-1) ** x for x in range(200)]}
    assert 'as se="hc3"' in fitline.fit("y ~ x", rows, diagnostics=True).summary()


def test_a_curve_takes_the_inference_of_a_fit(homes):
    options = {"cluster": "town", "covariance": True}
    line, curve = (
        fitline.fit("price ~ area", homes, **options),
        fitline.curve("price ~ a + b * area", homes, **options),
    )
    np.testing.assert_allclose(curve.covariance, line.covariance, 1e-6)


def test_moments_and_dask_take_a_penalty(homes):
    options, frame = {"penalty": "lasso", "lambda_": 0.5}, pd.read_csv(homes)
    expected = fitline.fit("price ~ area + age", frame, **options).coef
    np.testing.assert_allclose(
        fitline.Moments("price ~ area + age").add(frame).solve(**options).coef, expected
    )
    np.testing.assert_allclose(
        fitline.fit("price ~ area + age", dd.from_pandas(frame, 3), **options).coef, expected
    )
