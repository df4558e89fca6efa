"""Fitting a formula."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data, _options
from ._groups import Groups
from ._model import Model
from ._options import refuse

# In the order of the library's enumerators.
_PENALTIES = ("lasso", "ridge", "elastic-net")
_LOSSES = ("absolute", "quantile", "huber", "squared", None)


class CurveOptions(_data.FileOptions, total=False):
    weights: str | ArrayLike | None
    where: str | None
    level: float | None
    threads: int | None


class _Inference(TypedDict, total=False):
    se: str | None
    cluster: str | Sequence[str] | None
    lags: int | None
    test: str | None
    covariance: bool
    anova: bool
    diagnostics: bool


class _Validation(TypedDict, total=False):
    folds: int | None
    fold_column: str | None
    one_se: bool


class _Penalty(_Validation, total=False):
    lambda_: float | Literal["cv"] | None
    l1_ratio: float | None
    standardize: bool
    path: bool


class FitOptions(CurveOptions, _Inference, _Penalty, total=False):
    loss: str | None
    tau: float | Sequence[float] | None
    penalty: str | None
    seed: int | None


_INFERENCE, _VALIDATION, _PENALTY = (keys.__optional_keys__ for keys in (_Inference, _Validation, _Penalty))
_LEAST_SQUARES = _INFERENCE | {"where", "level", "threads"}


def _common(source: _data.Source, options: Mapping[str, Any]) -> dict[str, Any]:
    weights = source.take_weights(options.get("weights"))
    return _options.least_squares(weights=weights, **_options.among(options, _LEAST_SQUARES))


def _check_combinations(by: str | None, options: Mapping[str, Any]) -> None:
    loss, penalty = options.get("loss"), options.get("penalty")
    _options.choice("loss", loss, _LOSSES)
    if loss != "quantile":
        refuse('{} needs loss="quantile"', tau=options.get("tau"))
    if penalty is None:
        unscaled = None if options.get("standardize", True) else True
        refuse("{} needs penalty=", **_options.among(options, _PENALTY) | {"standardize": unscaled})
    elif loss not in (None, "squared"):
        raise ValueError("penalty= needs the squared loss")
    if penalty or loss not in (None, "squared"):
        message = f"{'penalty' if penalty else 'loss'}= does not combine with {{}}"
        refuse(message, by=by, level=options.get("level") if penalty else None)
        refuse(message, **_options.among(options, _INFERENCE))


def _penalty(options: Mapping[str, Any]) -> dict[str, Any]:
    penalty, strength, l1_ratio = options["penalty"], options.get("lambda_"), options.get("l1_ratio")
    _options.choice("penalty", penalty, _PENALTIES)
    if isinstance(strength, str) and strength != "cv":
        raise ValueError(f'lambda_= takes a number or "cv", not {strength!r}')
    is_fixed = strength is not None and not isinstance(strength, str)
    if is_fixed:
        refuse('{} needs lambda_="cv"', **_options.among(options, _VALIDATION))
    if penalty != "elastic-net":
        refuse('{} needs penalty="elastic-net"', l1_ratio=l1_ratio)
    folds = options.get("folds")
    return {
        "penalty": _PENALTIES.index("ridge" if l1_ratio == 0 else penalty),
        "fixed_lambda": is_fixed,
        "strength": strength if is_fixed else 0,
        "l1_ratio": l1_ratio or 0,
        "no_standardize": not options.get("standardize", True),
        "path": options.get("path", False),
        "one_se": options.get("one_se", False),
        "folds": 0 if folds is None else _options.whole("folds", folds, 2, _options.LARGEST_INT),
        "fold_column": _options.text("fold_column", options.get("fold_column")),
        "seed": _options.random_seed(options.get("seed")),
    }


def _taus(tau: float | Sequence[float] | None) -> Any:  # noqa: ANN401
    taus = None if tau is None else np.array(tau, float, ndmin=1)
    if taus is not None and taus.size == 0:
        raise ValueError("tau= needs a quantile")
    return taus


def _fit_whole(formula: str | None, source: _data.Source, options: Mapping[str, Any]) -> _core.Handle:
    common = _common(source, options)
    if options.get("penalty") is not None:
        penalty = _penalty(options)
        with source.open(reread=True) as table:
            return _core.fit_penalized(formula, table.handle, common, **penalty)
    if options.get("loss") not in (None, "squared"):
        loss, taus = _LOSSES.index(options["loss"]), _taus(options.get("tau"))
        with source.open(reread=True) as table:
            return _core.fit_robust(formula, table.handle, common, loss, taus)
    with source.open(_needs_rows(formula, options)) as table:
        return _core.fit(formula, table.handle, common)


def _needs_rows(formula: str | None, options: Mapping[str, Any]) -> bool:
    is_robust = options.get("se") not in (None, "classical") or options.get("cluster") is not None
    return is_robust or bool(options.get("diagnostics")) or "|" in (formula or "")


@overload
def fit(
    formula: _data.Data, data: _data.Data = None, *, by: None = None, **options: Unpack[FitOptions]
) -> Model: ...
@overload
def fit(
    formula: _data.Data, data: _data.Data = None, *, by: str, **options: Unpack[FitOptions]
) -> Groups: ...
def fit(
    formula: _data.Data, data: _data.Data = None, *, by: str | None = None, **options: Unpack[FitOptions]
) -> Model | Groups:
    """Solves a linear model: fit("y ~ x + g", data), fit(X, y), or fit(data) for the last column.

    `data` is a path, a list of paths, a mapping of columns, a structured array, a data frame, an Arrow
    stream or a pair (X, y). The options are those of `fitline fit`:

    rows       weights, where, by
    inference  se, cluster, lags, level, test, covariance, anova, diagnostics
    losses     loss, tau
    penalties  penalty, lambda_, l1_ratio, standardize, path, folds, fold_column, one_se, seed
    files      delimiter, decimal, thousands, header, skip, na, encoding
    running    threads
    """
    _options.known("fit", options, FitOptions.__optional_keys__)
    given: dict[str, Any] = {**options, "by": by} if by is not None else {**options}
    if hasattr(type(formula if data is None else data), "__dask_graph__"):
        from . import _dask

        return _dask.fit(*((None, formula) if data is None else (formula, data)), **given)
    if given:
        _check_combinations(by, given)
    formula, source = _data.formula_and_source(formula, data, given)
    if _options.text("by", by) is None:
        return Model._fitted_to(source, partial(_fit_whole, formula, source, given))
    common = _common(source, given)
    with source.open(_needs_rows(formula, given)) as table:
        return Groups(_core.fit_groups(formula, table.handle, common, str(by)), common["threads"])


def curve(
    formula: str,
    data: _data.Data,
    *,
    start: Mapping[str, float] | str | None = None,
    **options: Unpack[CurveOptions],
) -> Model:
    """Least squares that is not linear in its parameters, such as "y ~ a * exp(b * x)".

    `start` gives each parameter its first value; without it, the names that are no columns are the
    parameters, and their starts are found from the data.
    The options are weights, where, level, threads and those for files.
    """
    _options.known("curve", options, CurveOptions.__optional_keys__)
    _, source = _data.formula_and_source(_options.text("formula", formula), data, options)
    common = _common(source, options)
    point = None if start is None else _options.spelled(start, ",")

    def solve() -> _core.Handle:
        with source.open(reread=True) as table:
            return _core.fit_curve(formula, table.handle, common, point)

    return Model._fitted_to(source, solve)
