"""Keywords as the library's options. Its table gives their names and types, and it checks their values."""

import inspect
import operator
import os
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import _core

Path: TypeAlias = str | os.PathLike[str]
_Function = TypeVar("_Function", bound=Callable[..., Any])

TEXT, JSON = range(2)
_FLAG, _TEXT, _CHOICE, _NUMBER, _COUNT, _OUTPUT = range(6)  # fitline_option_type


class Option(NamedTuple):
    name: str
    keyword: str
    type: int
    value: str | None
    help: str
    may_repeat: bool


@cache
def table(command: str) -> dict[str, list[Option]]:
    """By keyword. One keyword stands for both of a pair such as --header and --no-header."""
    options: dict[str, list[Option]] = {}
    for option in map(Option._make, _core.options_table(command)):
        options.setdefault(option.keyword, []).append(option)
    return options


def encoded(path: Path) -> bytes:
    """No shell has expanded its ~."""
    return os.fsencode(os.path.expanduser(path))


def _converted(option: Option, value: Any) -> bytes | float:  # noqa: ANN401
    if option.type == _OUTPUT:
        return encoded(value)
    if option.type in (_COUNT, _CHOICE) and hasattr(value, "__index__"):
        return b"%d" % operator.index(value)
    if option.type != _COUNT and isinstance(value, str):
        return value.encode()
    if option.type == _NUMBER and hasattr(value, "__float__"):
        return float(value)
    wanted = {_COUNT: "a whole number", _NUMBER: "a number"}.get(option.type, "a string")
    raise TypeError(f"{option.keyword}= takes {wanted}, not {type(value).__name__}")


def _pairs(option: Option, value: Any) -> Iterator[tuple[str, bytes | float | None]]:  # noqa: ANN401
    if option.type == _FLAG:
        if bool(value) != option.name.startswith("no-"):
            yield option.name, None
        return
    is_several = option.may_repeat and not isinstance(value, str) and np.iterable(value)
    values = list(value) if is_several else [value]
    if not values:
        raise ValueError(f"{option.keyword}= needs a value")
    for item in values:
        yield option.name, _converted(option, item)


def checked(command: str, keywords: Mapping[str, Any]) -> _core.Handle:
    """The options of a call, once the library has accepted them. None is the same as leaving one out."""
    options = table(command)
    pairs = [
        pair
        for keyword, value in keywords.items()
        if value is not None
        for option in options[keyword]
        for pair in _pairs(option, value)
    ]
    return _core.options_create(command, pairs)


def given(command: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's locals() that are options of the command, and have a value."""
    options = table(command)
    return {name: value for name, value in arguments.items() if value is not None and name in options}


def documented(command: str) -> Callable[[_Function], _Function]:
    """Ends a function's docstring with each of its options, their values and their meaning."""

    def describe(option: Option) -> str:
        words = [word if word.isdigit() else repr(word) for word in str(option.value).split("|")]
        values = " | ".join(words) if option.type == _CHOICE else option.value
        return f"{option.keyword}={values or not option.name.startswith('no-')}\n    {option.help}"

    def document(function: _Function) -> _Function:
        code = function.__code__
        names = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        names.update(table("read") if code.co_flags & inspect.CO_VARKEYWORDS else ())
        lines = [
            describe(option) for name, same in table(command).items() if name in names for option in same
        ]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Options:", "", *lines])
        return function

    return document


def thread_count(threads: int | None) -> int:
    """As fitline_run has it."""
    if threads is None:
        return 0
    checked("read", {"threads": threads})
    return operator.index(threads)


def random_seed(seed: int | None) -> int:
    checked("read", {"seed": seed})
    return operator.index(seed or 0)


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
