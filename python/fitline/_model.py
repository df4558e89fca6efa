"""A fitted model."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _errors, _options


class Model:
    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle

    @classmethod
    def _fitted(cls, handle: _core.Handle) -> "Model":
        """A new fit, whose warnings are raised."""
        _errors.warn(_core.model_warnings(handle))
        return cls(handle)

    @property
    def coef(self) -> NDArray[np.float64]:
        return np.frombuffer(_core.model_coefficients(self._handle))[::6]

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(_core.model_write(self._handle, _options.JSON)))

    def summary(self) -> str:
        return _core.model_write(self._handle, _options.TEXT).decode()
