"""A fitted model."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self, TypeAlias, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _augment, _core, _data, _errors, _figures, _options
from ._hypothesis import Tester
from ._result import MOST_LINES_SHOWN, Array, Fields, Result, Summary, for_notebook

TableFormat: TypeAlias = Literal["text", "markdown", "latex", "html", "csv"]
Columns: TypeAlias = dict[str, NDArray[Any]]
_Frame = TypeVar("_Frame")

COEFFICIENT_STATISTICS = ("estimate", "std_error", "t_value", "p_value", "conf_low", "conf_high")
_RESIDUAL_STATISTICS = ("fitted", "residual", "studentized", "leverage", "cooks_distance")
_FAMILY_STATISTICS = ("deviance_residual", "pearson_residual")
_RESIDUAL = np.dtype(
    [("row", np.int64), *((name, float) for name in _RESIDUAL_STATISTICS + _FAMILY_STATISTICS)]
)
# Sums over the rows of a query that come in another order differ by less than this.
_SAME_FIT = 1e-11


class RowOptions(_figures.PlotOptions, _data.FileOptions):
    """For a figure that reads rows."""


class Coefficients(Fields):
    """Arrays with a value for each term. Several responses give a row for each."""

    n: int
    n_dropped: int
    coefficients: list[dict[str, Any]]
    warnings: list[str]

    def _cube(self) -> Array:
        """By response, term and statistic."""
        raise NotImplementedError

    def _statistic(self, which: int | slice) -> Array:
        statistics = self._cube()[:, :, which]
        return np.ascontiguousarray(statistics[0] if len(statistics) == 1 else statistics)

    @property
    def coef(self) -> Array:
        """The estimates, with NaN for a term that was dropped."""
        return self._statistic(0)

    @property
    def std_errors(self) -> Array:
        return self._statistic(1)

    @property
    def t_values(self) -> Array:
        return self._statistic(2)

    @property
    def p_values(self) -> Array:
        return self._statistic(3)

    @property
    def conf_int(self) -> Array:
        """The low and the high end for each term."""
        return self._statistic(slice(4, 6))


class Score(Result):
    """How well a model predicts: n, n_dropped, rmse, mae and r_squared."""

    __module__ = "fitline"


class Predictor(Result):
    """What a lone model and the groups of a fit have in common.

    A method that reads rows takes `data` as fit() does, with the options for files. Without it, the method
    reads the data of the fit again, to which the model keeps a reference until it is pickled or copied.
    """

    _source: _data.Source | None = None
    _solve: Callable[[], _core.Handle]  # fits the source again
    _wording: str | None = None

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle

    @classmethod
    def _fitted(cls, handle: _core.Handle) -> Self:
        """A new fit, whose warnings are raised."""
        _errors.warn(_core.model_warnings(handle))
        return cls(handle)

    @classmethod
    def _fitted_to(cls, source: _data.Source, solve: Callable[[], _core.Handle]) -> Self:
        model = cls._fitted(solve())
        model._source, model._solve, model._wording = source, solve, source.wording
        return model

    def _write(self, format: int) -> bytearray:
        return _core.model_write(self._handle, format)

    @property
    def classes(self) -> list[str]:
        """Of a binomial or multinomial response that is text or a factor, with the baseline first."""
        return _core.model_classes(self._handle)

    def _estimates(self) -> Array:
        """Every coefficient and its standard error, by which two fits are told apart."""
        raise NotImplementedError

    def _rows(self, method: str, data: _data.Data, reading: Mapping[str, Any]) -> _data.Source:
        _options.known(method, reading, _data.FILE_OPTIONS if data is not None else ())
        if data is not None:
            return _data.Source(data, reading, self._wording, any_index=True)
        if self._source is None:
            raise TypeError(f"{method}() needs data, as this model does not refer to the data of its fit")
        self._check_unchanged(method)
        return self._source

    def summary(self, format: TableFormat | None = None, *, digits: int | None = None) -> str:
        """What the command prints for people, or its tables as "markdown", "latex", "html" or "csv"."""
        if digits is None and (format or "text").lower() == "text":
            return super().summary()
        if (format or "text").lower() == "text":
            raise ValueError('digits= needs format="markdown", "latex" or "html"')
        options = _options.checked("table", {"format": format, "digits": digits})
        return Summary(_core.model_write_tables(self._handle, options).decode())

    @property
    def test(self) -> Tester:
        """Call it to test a hypothesis: model.test("a = b"). It also holds the result of the fit's test=."""
        return Tester(self._cached_fields().get("test", {}), lambda: self._handle)

    def _check_unchanged(self, method: str) -> None:
        """Arrays, files and databases may have been written to. Fitting them again shows that at no cost to
        the fits that never come here, whereas a copy or a hash would take about as long as the fit itself.
        """
        then, now = self._estimates(), type(self)(self._solve())._estimates()
        if then.shape != now.shape or not np.allclose(then, now, _SAME_FIT, 0, equal_nan=True):
            raise ValueError(
                "the data has changed since the fit, or its rows come in another order; fit it again, "
                f"or give {method}() the rows as data="
            )

    def _check_width(self, data: _data.Data) -> None:
        """The columns of a matrix have no names, so one too many is a mistake."""
        if self._wording is None and isinstance(data, np.ndarray | list) and np.ndim(data) == 2:
            terms, width = (
                [term for term in _core.model_terms(self._handle) if term != "(Intercept)"],
                np.shape(data)[1],
            )
            if 0 < len(terms) != width and terms == [f"x{i + 1}" for i in range(len(terms))]:
                raise ValueError(f"the matrix has {width} columns, but the model has {len(terms)}")

    def predict(
        self,
        data: _data.Data = None,
        *,
        interval: Literal["confidence", "prediction"] | None = None,
        level: float | None = None,
        scale: Literal["response", "link"] | None = None,
        threads: int | None = None,
        **more: Any,  # noqa: ANN401
    ) -> Array:
        """One prediction for each row, or NaN if it lacks a predictor.

        Without `data`, other keywords are the values of one row. Several responses add an axis. An
        interval, "confidence" or "prediction", adds a last axis of fit, lower and upper. A model with a
        family gives the mean, or with scale="link" its link; a multinomial has an axis for its `classes`.
        """
        options = _options.checked(
            "predict", {"interval": interval, "level": level, "scale": scale, "threads": threads}
        )
        if data is None and more:
            data, more = more, {}
        if self._wording and _data.is_pandas_row(data):
            data = data.to_dict()
        self._check_width(data)
        responses = _core.predict_width(self._handle)
        shape = ((responses,) if responses > 1 else ()) + ((3,) if interval else ())

        def read(table: _data.Table) -> tuple[Array, int, int]:
            values = None if table.rows is None else np.empty((table.rows, *shape))
            streamed, inestimable, unfitted = _core.predict(self._handle, table.handle, options, values)
            values = np.frombuffer(streamed).reshape(-1, *shape) if values is None else values
            return values, inestimable, unfitted

        values, inestimable, unfitted = self._rows("predict", data, more).read_in_order(read)
        if unfitted:
            _errors.warn([f"no prediction for {unfitted} of the rows, which are of a group that has no fit"])
        if inestimable:
            reason = "break the dependency for which a term was dropped, or have undetermined effects"
            _errors.warn([f"no prediction for {inestimable} of the rows, which {reason}"])
        return values

    def augment(
        self,
        frame: _Frame,
        *,
        interval: Literal["confidence", "prediction"] | None = None,
        level: float | None = None,
        prefix: str = "",
        threads: int | None = None,
    ) -> _Frame:
        """The same kind of frame, with the same rows and index, and the columns fitted and residual.

        An interval adds lower and upper. Each is missing where the row lacks what it needs, as the residual
        does a response. Several responses give fitted_NAME and so on. `prefix` goes before each name.
        """
        taken = _augment.column_names(frame)
        predictions = self.predict(frame, interval=interval, level=level, threads=threads)
        outcomes = _core.model_responses(self._handle)
        if _core.predict_width(self._handle) > len(outcomes):  # a multinomial predicts its baseline too
            outcomes = self.classes
        by_outcome = predictions.reshape(len(predictions), len(outcomes), 3 if interval else 1)
        with self._rows("augment", frame, {}).open() as table:
            residuals = np.empty((len(predictions), len(outcomes)))
            _core.prediction_errors(self._handle, table.handle, _options.thread_count(threads), residuals)
        added = {}
        for place, outcome in enumerate(outcomes):
            columns = dict(zip(("fitted", "lower", "upper"), by_outcome[:, place].T, strict=False))
            for name, values in (columns | {"residual": residuals[:, place]}).items():
                added[prefix + name + (f"_{outcome}" if len(outcomes) > 1 else "")] = values
        if clashes := [name for name in added if name in taken]:
            raise ValueError(f"the frame already has a column {clashes[0]!r}; give the new ones a prefix=")
        return _augment.with_columns(frame, added)

    def score(
        self, data: _data.Data = None, *, threads: int | None = None, **reading: Unpack[_data.FileOptions]
    ) -> Score:
        """Compares predictions with the responses in `data`, all rows counting alike."""
        with self._rows("score", data, reading).open() as table:
            text, fields = _core.score(self._handle, table.handle, _options.thread_count(threads))
        score = Score()
        score._written = text.decode(), fields.decode()
        return score

    def influence(
        self, data: _data.Data = None, *, threads: int | None = None, **reading: Unpack[_data.FileOptions]
    ) -> NDArray[np.void]:
        """A record for each row fitted: row (from 0), fitted, residual, studentized, leverage and
        cooks_distance. `data` must be that of the fit. Several responses give a row of records for each.
        A model with a family adds deviance_residual and pearson_residual.
        """
        responses = len(_core.model_responses(self._handle))
        records = np.empty((responses, _core.model_rows(self._handle)), _RESIDUAL)

        def read(table: _data.Table) -> None:
            for response, room in enumerate(records):
                _core.residuals(self._handle, table.handle, _options.thread_count(threads), response, room)

        self._rows("influence", data, reading).read_in_order(read, reread=responses > 1)
        if np.isnan(records["pearson_residual"]).all():
            records = records[["row", *_RESIDUAL_STATISTICS]]
        return records[0] if responses == 1 else records

    def residuals(
        self, data: _data.Data = None, *, threads: int | None = None, **reading: Unpack[_data.FileOptions]
    ) -> Array:
        """The residual of each row fitted."""
        return np.ascontiguousarray(self.influence(data, threads=threads, **reading)["residual"])

    def save_residuals(
        self,
        path: _options.Path,
        data: _data.Data = None,
        *,
        threads: int | None = None,
        **reading: Unpack[_data.FileOptions],
    ) -> None:
        """Streams the statistics of influence() to a CSV file, as the command does."""
        source = self._rows("save_residuals", data, reading)
        options = _options.thread_count(threads), source.output(path)
        source.read_in_order(
            lambda table: _core.residuals_save(self._handle, table.handle, *options),
            trial=lambda table: _core.residuals_save(
                self._handle, table.handle, options[0], os.devnull.encode()
            ),
        )

    def plot(
        self, path: _options.Path | None = None, *, data: _data.Data = None, **options: Unpack[RowOptions]
    ) -> _figures.Figure:
        """The rows with the fit, saved to `path` if it is given.

        kind="partial" gives partial effects, and "coefficients" or "effects" estimates with their intervals.
        """
        if path is not None and not isinstance(path, str | bytes | os.PathLike):
            raise TypeError("plot() takes the file to draw to first; give the rows as data=")
        if options.get("kind") in ("coefficients", "effects"):  # these need no rows
            terms = _options.checked("table", {"effects": options["kind"] == "effects"})
            return _figures.draw(_core.figure_of_models, ((self._handle,), terms), path, options)
        source = self._rows("plot", data, _options.among(options, _data.FILE_OPTIONS))
        drawing = _options.among(options, options.keys() - _data.FILE_OPTIONS)
        with source.open(reread=True) as table:
            return _figures.draw(
                _core.figure_of_fit, (self._handle, table.handle), path, drawing, source.output
            )

    def report(self, path: _options.Path, *, data: _data.Data = None, **options: Unpack[RowOptions]) -> None:
        """Saves a web page with the tables, the fit and its residuals. Takes the options of plot()."""
        if not os.fsdecode(path).lower().endswith((".html", ".htm")):
            raise ValueError("a report is a web page; end its name with .html")
        source = self._rows("report", data, _options.among(options, _data.FILE_OPTIONS))
        drawing = _figures.figure_options(
            "report", _options.among(options, options.keys() - _data.FILE_OPTIONS)
        )
        with source.open() as table:
            _core.report_save(self._handle, table.handle, source.output(path), drawing)

    def _output(self, path: _options.Path) -> bytes:
        return self._source.output(path) if self._source else _options.encoded(path)

    def save_fixed_effects(self, path: _options.Path) -> None:
        """Writes CSV of each absorbed level's factor, name, effect and role, as the command does."""
        _core.model_save_fixed_effects(self._handle, self._output(path))

    def save(self, path: _options.Path) -> None:
        """For load(), and for `fitline predict`. Replaces the file whole or not at all."""
        _core.model_save(self._handle, self._output(path))

    def __getstate__(self) -> dict[str, Any]:
        # A saved model lacks tests, diagnostics and the path of a penalty, which the written forms have.
        return {
            **super().__getstate__(),
            "_wording": self._wording,
            "saved": bytes(_core.model_to_bytes(self._handle)),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._handle = _core.model_from_bytes(state["saved"])
        self._written, self._wording = state["_written"], state["_wording"]


class Model(Predictor, Coefficients):
    """What fit(), curve() and load() return. Each field of to_dict() is an attribute too."""

    __module__ = "fitline"

    def _cube(self) -> Array:
        responses = len(_core.model_responses(self._handle))
        return np.frombuffer(_core.model_coefficients(self._handle)).reshape(
            responses, -1, len(COEFFICIENT_STATISTICS)
        )

    @property
    def terms(self) -> list[str]:
        return _core.model_terms(self._handle)

    def fixed_effects(self, response: int = 0) -> dict[str, dict[str, float]]:
        """For each absorbed factor, each level's effect. The largest factor carries the constant."""
        effects: dict[str, dict[str, float]] = {}
        for factor, level, effect in _core.model_fixed_effects(self._handle, response):
            effects.setdefault(factor, {})[level] = effect
        return effects

    def _estimates(self) -> Array:
        return self._cube()[:, :, :2]

    def __getitem__(self, term: str) -> Any:  # noqa: ANN401
        """The estimate of a coefficient, by its name in `terms`. Several responses give an array."""
        if term not in self.terms:
            raise KeyError(f"{term!r} is not a coefficient; `terms` lists their names")
        return self.coef.T[self.terms.index(term)]

    def __contains__(self, term: object) -> bool:
        return term in self.terms

    __iter__ = None  # or __getitem__ would be tried with 0, 1, ...

    @property
    def covariance(self) -> Array:
        """Of the estimates, under the errors of the fit. Several responses give a matrix for each."""
        count = len(self.terms)
        matrices = np.empty((len(_core.model_responses(self._handle)), count, count))
        for response, room in enumerate(matrices):
            _core.model_covariance(self._handle, response, room)
        return matrices[0] if len(matrices) == 1 else matrices

    def table(self, of: Literal["coefficients", "effects", "anova"] = "coefficients") -> Columns:
        """Columns with a row for each coefficient, effect or term, which any data frame takes."""
        return tabulate([self._cached_fields()], of)

    def _repr_html_(self) -> str:
        """A pickle has its tests only in its text, so it is shown as that."""
        import html

        if self._written or self._cube()[..., 0].size > MOST_LINES_SHOWN:
            return super()._repr_html_()
        return for_notebook(f"<p><code>{html.escape(self.formula)}</code></p>{self.summary('html')}")


def tabulate(fits: list[dict[str, Any]], of: str) -> Columns:
    """One list of each response of each fit, as columns."""
    if of not in ("coefficients", "effects", "anova"):
        raise ValueError(f"table() takes 'coefficients', 'effects' or 'anova', not {of!r}")
    parts = [{**fit, **part} for fit in fits for part in fit.get("responses", [fit])]
    if not any(of in part for part in parts):
        raise ValueError(f"the fit has no such table; make it with {of}=True")
    statistics = ("n", "sigma", "r_squared") if of == "coefficients" else ()
    rows = [
        {name: part[name] for name in ("group", "response") if name in part}
        | row
        | {name: part.get(name) for name in statistics}
        for part in parts
        for row in part.get(of, ())
    ]
    kinds = {"group": object, "response": object, "term": object, "n": np.int64, "df": np.int64}
    names = rows[0] if rows else ["term"]
    return {name: np.array([row[name] for row in rows], kinds.get(name, float)) for name in names}
