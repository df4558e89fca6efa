"""For type checkers: which kind of result a call gives. The decorators change nothing at run time.

Each protocol takes a function's own parameters for its usual result, so no signature is written twice.
"""

# The first overload that fits wins, which is what is meant.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable
from typing import Any, Literal, ParamSpec, Protocol, cast, overload

from ._groups import Groups
from ._model import Model
from ._search import Descent, Graph, Grid, Points

_Parameters = ParamSpec("_Parameters")


class _Fit(Protocol[_Parameters]):
    @overload
    def __call__(self, *given: Any, by: str, **options: Any) -> Groups: ...  # noqa: ANN401
    @overload
    def __call__(self, *given: _Parameters.args, **options: _Parameters.kwargs) -> Model: ...


class _Cost(Protocol[_Parameters]):
    @overload
    def __call__(self, *given: Any, search: Literal[False], **options: Any) -> Graph: ...  # noqa: ANN401
    @overload
    def __call__(self, *given: Any, grid: object, **options: Any) -> Grid: ...  # noqa: ANN401
    @overload
    def __call__(self, *given: _Parameters.args, **options: _Parameters.kwargs) -> Points: ...


class _Minimize(Protocol[_Parameters]):
    @overload
    def __call__(self, *given: Any, search: Literal[False], **options: Any) -> Graph: ...  # noqa: ANN401
    @overload
    def __call__(self, *given: Any, grid: object, **options: Any) -> Grid: ...  # noqa: ANN401
    @overload
    def __call__(self, *given: Any, at: object, **options: Any) -> Points: ...  # noqa: ANN401
    @overload
    def __call__(self, *given: _Parameters.args, **options: _Parameters.kwargs) -> Descent: ...


def of_fit(function: Callable[_Parameters, object]) -> _Fit[_Parameters]:
    return cast(Any, function)


def of_cost(function: Callable[_Parameters, object]) -> _Cost[_Parameters]:
    return cast(Any, function)


def of_minimize(function: Callable[_Parameters, object]) -> _Minimize[_Parameters]:
    return cast(Any, function)
