"""Python's keywords are the options of the library's table."""

import inspect
import typing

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
}


def keywords_of(call):
    hints = typing.get_type_hints(call)
    for name in ("formula", "data", "function", "definitions", "keep_path", "return"):
        hints.pop(name, None)
    if "reading" in hints:
        hints |= typing.get_type_hints(*typing.get_args(hints.pop("reading")))
    return hints


def literals_in(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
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
