"""The values that each parameter may have. A name means the same in every estimator that has it."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

_INTEGERS = (int, np.integer)
_NUMBERS = (float, int, np.floating, np.integer)


class Rule(NamedTuple):
    allows: Callable[[Any], object]
    wanted: str


def one_of(*names: str) -> Rule:
    return Rule(lambda v: isinstance(v, str) and v in names, " or ".join(map(repr, names)))


def or_list(rule: Rule) -> Rule:
    """The library checks the members of a list."""
    return Rule(lambda v: rule.allows(v) or (np.ndim(v) == 1 and len(v) > 0), f"{rule.wanted}, or a list")


FLAG = Rule(lambda v: isinstance(v, (bool, np.bool_)), "True or False")
SIZE = Rule(lambda v: isinstance(v, _NUMBERS) and 0 <= v < math.inf, "a number, 0 or more")
SHARE = Rule(lambda v: isinstance(v, _NUMBERS) and 0 <= v <= 1, "a number from 0 to 1")
COUNT = Rule(lambda v: isinstance(v, _INTEGERS) and v > 0, "an integer above 0")

RULES = {
    "alpha": SIZE,
    "alphas": or_list(COUNT),
    "copy_X": FLAG,
    "eps": Rule(lambda v: SHARE.allows(v) and v > 0, "a number above 0, and 1 at most"),
    "fit_intercept": FLAG,
    "l1_ratio": SHARE,
    "max_iter": Rule(lambda v: v is None or COUNT.allows(v), "None or an integer above 0"),
    "n_jobs": Rule(lambda v: v is None or (isinstance(v, _INTEGERS) and v != 0), "None or an integer but 0"),
    "positive": FLAG,
    "precompute": Rule(
        lambda v: FLAG.allows(v) or (isinstance(v, str) and v == "auto"),
        "True, False or 'auto', as fitline makes its own Gram matrix",
    ),
    "quantile": Rule(lambda v: SHARE.allows(v) and 0 < v < 1, "a number between 0 and 1"),
    "random_state": Rule(
        lambda v: v is None or isinstance(v, (int, np.integer, np.random.RandomState)),
        "None, an integer or a RandomState",
    ),
    "selection": Rule(one_of("cyclic").allows, "'cyclic', as fitline's solver draws nothing at random"),
    "solver_options": Rule(lambda v: v is None or v == {}, "None, as fitline does not use HiGHS"),
    "tol": SIZE,
    "verbose": Rule(
        lambda v: isinstance(v, (*_INTEGERS, np.bool_)) and not v, "0, as fitline prints nothing"
    ),
    "warm_start": FLAG,
}


def check(owner: str, values: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, value in values.items():
        if name in rules and not rules[name].allows(value):
            raise ValueError(
                f"The {name!r} parameter of {owner} must be {rules[name].wanted}. Got {value!r} instead."
            )
