"""Least squares in pieces."""

import threading
from collections.abc import Sequence
from typing import Any, Literal, Self, Unpack

from . import _core, _data, _options
from ._fit import Penalty
from ._groups import Groups
from ._model import Model


class Moments:
    """The sums that a least-squares fit needs, which add up over pieces of data, processes and machines.

    The first data added fixes the columns and their kinds. Threads may share one object.
    """

    __module__ = "fitline"
    _wording: str | None = None
    _while_empty: dict[str, Any] | None = None  # what to pickle, as moments of no data have no saved form

    def __init__(
        self,
        formula: str | None = None,
        *,
        weights: str | None = None,
        where: str | None = None,
        by: str | None = None,
    ) -> None:
        options = _options.checked("fit", {"weights": weights, "where": where, "by": by})
        self._hold(_core.moments_create(formula, options))
        self._wording = formula and f"{formula} {weights or ''} {where or ''} {by or ''}"
        self._while_empty = {"formula": formula, "weights": weights, "where": where, "by": by}

    def _hold(self, handle: _core.Handle) -> None:
        self._handle, self._lock = handle, threading.Lock()

    @classmethod
    def load(cls, path: _options.Path) -> Self:
        """Opens what save() or `fitline fit --save-moments` wrote."""
        moments = cls.__new__(cls)
        moments._hold(_core.moments_load(_options.encoded(path)))
        return moments

    def add(
        self, data: _data.Data, *, threads: int | None = None, **reading: Unpack[_data.FileOptions]
    ) -> Self:
        """Adds every row of `data`. If the data is at fault, nothing changes."""
        _options.known("add", reading, _data.FILE_OPTIONS)
        with _data.Source(data, reading, self._wording).open() as table, self._lock:
            _core.moments_add(self._handle, table.handle, _options.thread_count(threads))
            self._while_empty = None
        return self

    def merge(self, other: "Moments") -> Self:
        """Adds moments of the same model, matching levels by name. If they do not match, nothing changes."""
        if not isinstance(other, Moments):
            raise TypeError(f"merge() takes Moments, not {type(other).__name__}")
        if other is self:
            raise ValueError("moments cannot be merged with themselves")
        first, second = sorted((self._lock, other._lock), key=id)  # one order, so no thread waits for ever
        with first, second:
            _core.moments_merge(self._handle, other._handle)
            self._while_empty = other._while_empty and self._while_empty
        return self

    @_options.documented("merge")
    def solve(
        self,
        *,
        keep_singletons: bool = False,
        level: float | None = None,
        test: str | Sequence[str] | None = None,
        covariance: bool = False,
        anova: bool = False,
        anova_type: Literal[1, 2, 3] | None = None,
        explain: bool = False,
        penalty: Penalty | None = None,
        lambda_: float | None = None,
        l1_ratio: float | None = None,
        path: bool = False,
        standardize: bool = True,
        threads: int | None = None,
    ) -> Model | Groups:
        """The fit of the rows so far, or of each group of them. More may be added later."""
        options = _options.checked("merge", _options.given("merge", locals()))
        with self._lock:
            handle = _core.moments_solve(self._handle, options)
        return (Groups if _core.model_has_groups(handle) else Model)._fitted(handle)

    def save(self, path: _options.Path) -> None:
        """For load(), and for `fitline merge`. Replaces the file whole or not at all."""
        with self._lock:
            _core.moments_save(self._handle, _options.encoded(path))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return self._while_empty or {
                "saved": bytes(_core.moments_to_bytes(self._handle)),
                "wording": self._wording,
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "saved" in state:
            self._hold(_core.moments_from_bytes(state["saved"]))
            self._wording = state["wording"]
        else:
            Moments.__init__(self, **state)
