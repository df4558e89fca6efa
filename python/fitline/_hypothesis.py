"""Tests of a model's coefficients."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core, _options


class Test(dict[str, Any]):
    """A Wald test: hypothesis, df, df_denominator, f_value and p_value, as keys and as attributes.

    One equation adds estimate, std_error, conf_low and conf_high. For several responses or groups, it holds
    the list `responses` or `groups` instead.
    """

    __module__ = "fitline"
    __test__ = False  # or pytest would collect it from a user's file
    _text: str | None = None

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        if name not in self:
            raise AttributeError(f"this test has no {name!r}", name=name, obj=self)
        return self[name]

    def __repr__(self) -> str:
        return self._text or super().__repr__()


class Tester(Test):
    """A model's `test`. It holds the test that the fit was asked for, if any; a call makes another."""

    def __init__(self, fields: Mapping[str, Any], handle: Callable[[], _core.Handle]) -> None:
        super().__init__(fields)
        self._handle = handle

    def __reduce__(self) -> tuple[type[Test], tuple[dict[str, Any]]]:
        return Test, (dict(self),)

    def __call__(self, hypothesis: str | Sequence[str], *, level: float | None = None) -> Test:
        """Tests equations such as "a = b, c = 0" jointly, with no new fit.

        A factor's name stands for all its coefficients. An expression alone, such as "-b / (2 * c)", is
        estimated by the delta method and tested against 0.
        """
        joined = hypothesis if isinstance(hypothesis, str) else ", ".join(hypothesis)
        arguments = self._handle(), joined, _options.checked("test", {"level": level})
        fields = json.loads(_core.model_test(*arguments, _options.JSON))
        test = Test(fields.get("test", fields))
        test._text = _core.model_test(*arguments, _options.TEXT).decode().rstrip("\n")
        return test
