"""Fitting a formula."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, Unpack

from numpy.typing import ArrayLike

from . import _core, _data, _options, _returns
from ._groups import Groups
from ._model import Model

Errors: TypeAlias = Literal["classical", "hc0", "hc1", "hc2", "hc3", "newey-west"]
Loss: TypeAlias = Literal["squared", "absolute", "quantile", "huber"]
Family: TypeAlias = Literal["binomial", "poisson", "gamma", "quasibinomial", "quasipoisson", "multinomial"]
Link: TypeAlias = Literal["logit", "probit", "cloglog", "log", "identity", "inverse"]
Penalty: TypeAlias = Literal["ridge", "lasso", "elastic-net"]


def _fit(
    command: str, formula: _data.Data, data: _data.Data, keywords: dict[str, Any], reading: Mapping[str, Any]
) -> Model | Groups:
    _options.known(command, reading, _data.FILE_OPTIONS)
    if hasattr(type(formula if data is None else data), "__dask_graph__") and command == "fit":
        from . import _dask

        formula, frame = (None, formula) if data is None else (formula, data)
        return _dask.fit(formula, frame, **keywords, **reading)
    formula, source = _data.formula_and_source(formula, data, {**keywords, **reading})
    options = _options.checked(command, keywords | {"weights": source.take_weights(keywords.get("weights"))})

    def solve() -> _core.Handle:
        with source.open() as table:
            return _core.fit(formula, table.handle, options)

    return (Groups if "by" in keywords else Model)._fitted_to(source, solve)


@_returns.of_fit
@_options.documented("fit")
def fit(
    formula: _data.Data,
    data: _data.Data = None,
    *,
    weights: str | ArrayLike | None = None,
    where: str | Sequence[str] | None = None,
    by: str | None = None,
    panel: str | Sequence[str] | None = None,
    keep_singletons: bool = False,
    se: Errors | None = None,
    lags: int | None = None,
    cluster: str | Sequence[str] | None = None,
    level: float | None = None,
    test: str | Sequence[str] | None = None,
    covariance: bool = False,
    effects: bool = False,
    anova: bool = False,
    anova_type: Literal[1, 2, 3] | None = None,
    diagnostics: bool = False,
    explain: bool = False,
    family: Family | None = None,
    link: Link | None = None,
    ratios: bool = False,
    loss: Loss | None = None,
    tau: float | Sequence[float] | None = None,
    penalty: Penalty | None = None,
    lambda_: float | Literal["cv"] | None = None,
    l1_ratio: float | None = None,
    folds: int | None = None,
    fold_column: str | None = None,
    one_se: bool = False,
    path: bool = False,
    standardize: bool = True,
    seed: int | None = None,
    threads: int | None = None,
    **reading: Unpack[_data.FileOptions],
) -> Model | Groups:
    """Solves a linear model: fit("y ~ x + g", data), fit(X, y), or fit(data) for the last column.

    `data` is a path, a list of paths, a mapping of columns, a structured array, a data frame, an Arrow
    stream or a pair (X, y). The result is a Model, or Groups under `by`. A repeatable option takes a list.
    """
    return _fit("fit", formula, data, _options.given("fit", locals()), reading)


@_returns.of_fit
@_options.documented("curve")
def curve(
    formula: str,
    data: _data.Data,
    *,
    start: Mapping[str, float] | str | None = None,
    weights: str | ArrayLike | None = None,
    where: str | Sequence[str] | None = None,
    by: str | None = None,
    panel: str | Sequence[str] | None = None,
    se: Errors | None = None,
    lags: int | None = None,
    cluster: str | Sequence[str] | None = None,
    level: float | None = None,
    test: str | Sequence[str] | None = None,
    covariance: bool = False,
    effects: bool = False,
    threads: int | None = None,
    **reading: Unpack[_data.FileOptions],
) -> Model | Groups:
    """Least squares that is not linear in its parameters, such as "y ~ a * exp(b * x)".

    Without `start`, the names that are no columns are the parameters. Takes data as fit() does.
    """
    if not isinstance(formula, str):
        raise TypeError(f"formula= takes a string, not {type(formula).__name__}")
    start = None if start is None else _options.spelled(start, ",")
    return _fit("curve", formula, data, _options.given("curve", locals()), reading)
