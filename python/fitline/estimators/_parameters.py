"""The values that each parameter may have. A name means the same in every estimator that has it."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_scalar

_INTEGERS = (int, np.integer)
_NUMBERS = (float, int, np.floating, np.integer)


class Rule(NamedTuple):
    allows: Callable[[Any], object]
    wanted: str


def one_of(*names: str | None) -> Rule:
    return Rule(lambda v: (v is None or isinstance(v, str)) and v in names, " or ".join(map(repr, names)))


def either(first: Rule, second: Rule) -> Rule:
    return Rule(lambda v: first.allows(v) or second.allows(v), f"{first.wanted}, or {second.wanted}")


FLAG = Rule(lambda v: isinstance(v, (bool, np.bool_)), "True or False")
SIZE = Rule(lambda v: isinstance(v, _NUMBERS) and 0 <= v < math.inf, "a number, 0 or more")
POSITIVE = Rule(lambda v: isinstance(v, _NUMBERS) and v > 0, "a number above 0")
SHARE = Rule(lambda v: isinstance(v, _NUMBERS) and 0 <= v <= 1, "a number from 0 to 1")
WHOLE = Rule(lambda v: isinstance(v, _INTEGERS) and v >= 0, "an integer, 0 or more")
COUNT = Rule(lambda v: isinstance(v, _INTEGERS) and v > 0, "an integer above 0")
LIST = Rule(lambda v: np.ndim(v) == 1 and len(v) > 0, "a list")  # the library checks its members
NONE = one_of(None)
DICT = Rule(lambda v: isinstance(v, dict), "a dict")

RULES = {
    "alpha": SIZE,
    "alpha_per_target": FLAG,
    "alphas": either(COUNT, LIST),
    "C": POSITIVE,
    "class_weight": either(one_of(None, "balanced"), DICT),
    "copy_X": FLAG,
    "Cs": either(COUNT, LIST),
    "dual": FLAG,
    "eps": Rule(lambda v: SHARE.allows(v) and v > 0, "a number above 0, and 1 at most"),
    "epsilon": Rule(lambda v: SIZE.allows(v) and v >= 1, "a number, 1 or more"),
    "fit_intercept": FLAG,
    "gcv_mode": one_of(None, "auto", "svd", "eigen"),
    "intercept_scaling": Rule(lambda v: SIZE.allows(v) and v > 0, POSITIVE.wanted),
    "l1_ratio": SHARE,
    "max_iter": either(NONE, COUNT),
    "n_jobs": Rule(lambda v: v is None or (isinstance(v, _INTEGERS) and v != 0), "None or an integer but 0"),
    "positive": FLAG,
    "precompute": Rule(
        lambda v: FLAG.allows(v) or one_of("auto").allows(v) or np.ndim(v) == 2,
        "True, False, 'auto' or a Gram matrix",
    ),
    "quantile": Rule(lambda v: SHARE.allows(v) and 0 < v < 1, "a number between 0 and 1"),
    "random_state": Rule(
        lambda v: v is None or isinstance(v, (int, np.integer, np.random.RandomState)),
        "None, an integer or a RandomState",
    ),
    "refit": FLAG,
    "scoring": Rule(lambda v: v is None or isinstance(v, str) or callable(v), "None, a name or a scorer"),
    "selection": one_of("cyclic", "random"),
    "solver_options": either(NONE, DICT),
    "store_cv_results": FLAG,
    "tol": SIZE,
    "verbose": either(FLAG, WHOLE),
    "warm_start": FLAG,
}


def check(
    owner: str, values: Mapping[str, Any], rules: Mapping[str, Rule], defaults: Mapping[str, Any]
) -> None:
    """Defaults are passed over, as checking them would take a tenth of a small fit."""
    for name, value in values.items():
        if (
            name in rules
            and not (name in defaults and value is defaults[name])
            and not rules[name].allows(value)
        ):
            raise ValueError(
                f"The {name!r} parameter of {owner} must be {rules[name].wanted}. Got {value!r} instead."
            )


def check_alphas(alphas: Any, may_be_zero: bool = True) -> None:  # noqa: ANN401
    """Names the first member of a list that is no number, or is too small."""
    if isinstance(alphas, np.ndarray) and alphas.dtype.kind == "f" and (alphas > 0).all():
        return
    bounds = "left" if may_be_zero else "neither"
    for place, alpha in enumerate(alphas if np.ndim(alphas) else []):
        check_scalar(alpha, f"alphas[{place}]", Real, min_val=0.0, include_boundaries=bounds)
