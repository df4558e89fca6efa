"""Checks of keywords. To the library 0 means the default, so a 0 that was given must be caught here."""

import operator
import os
from collections.abc import Container, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]

TEXT, JSON = range(2)
_ERRORS = (None, "classical", "hc0", "hc1", "hc2", "hc3", "newey-west")
LARGEST_INT = 2**31 - 1


def encoded(path: Path) -> bytes:
    """No shell has expanded its ~."""
    return os.fsencode(os.path.expanduser(path))


def choice(name: str, value: str | None, words: Sequence[str | None]) -> int:
    """`words` are in the order of the library's enumerators."""
    word = value.lower() if isinstance(value, str) else value
    if word not in words:
        raise ValueError(f"{name}= takes one of {', '.join(filter(None, words))}, not {value!r}")
    return words.index(word)


def whole(name: str, value: int | None, least: int, most: int = 2**63 - 1) -> int:
    """An absent value is 1 less than the least."""
    if value is None:
        return least - 1
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name}= takes a whole number, not {value!r}")
    if not least <= value <= most:
        raise ValueError(f"{name}= must be {f'{least} or more' if value < least else f'at most {most}'}")
    return operator.index(value)


def above_zero(name: str, value: float | None) -> float:
    if value is not None and not value > 0:
        raise ValueError(f"{name}= must be above 0")
    return value or 0


def text(name: str, value: str | None) -> str | None:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{name}= takes a string, not {type(value).__name__}")
    return value


def thread_count(threads: int | None) -> int:
    return whole("threads", threads, 1, LARGEST_INT)


def random_seed(seed: int | None) -> int:
    return whole("seed", seed or 0, 0)


def confidence(level: float | None) -> float:
    if level is not None and not 0 < level < 1:
        raise ValueError("level= must lie between 0 and 1, as 0.95 does")
    return level or 0


def refuse(message: str, **options: object) -> None:
    """Fails on the first option that was given. Its name takes the place of {} in `message`."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise ValueError(message.format(f"{name}="))


def least_squares(
    *,
    weights: str | None = None,
    where: str | None = None,
    se: str | None = None,
    cluster: str | Sequence[str] | None = None,
    lags: int | None = None,
    level: float | None = None,
    test: str | None = None,
    covariance: bool = False,
    anova: bool = False,
    diagnostics: bool = False,
    threads: int | None = None,
) -> dict[str, Any]:
    """The form of fitline_fit_options that the extension reads."""
    clusters: Sequence[Any] = cluster if isinstance(cluster, list | tuple) else [cluster]
    if not 1 <= len(clusters) <= 2:
        raise ValueError("cluster= takes one column or two")
    return {
        "threads": thread_count(threads),
        "weights": text("weights", weights),
        "where": text("where", where),
        "level": confidence(level),
        "errors": choice("se", se, _ERRORS),
        "cluster": text("cluster", clusters[0]),
        "second_cluster": text("cluster", clusters[1]) if len(clusters) == 2 else None,
        "lags": whole("lags", lags, 0),
        "test": text("test", test),
        "covariance": covariance,
        "anova": anova,
        "diagnostics": diagnostics,
    }


def known(function: str, options: Mapping[str, object], names: Container[str]) -> None:
    for name in options:
        if name not in names:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def among(options: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}


def spelled(values: Any, mark: str) -> str:  # noqa: ANN401
    """A point, an axis or a range as the command takes it, which the library then reads and checks."""
    if isinstance(values, str):
        return values
    if hasattr(values, "items"):
        return mark.join(f"{name}={float(value)!r}" for name, value in values.items())
    return mark.join(map(repr, np.asarray(values, float).ravel().tolist()))
