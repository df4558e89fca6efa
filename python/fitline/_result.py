"""What every result has: the command's JSON as a dict and as attributes, and its text."""

import json
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._options import JSON, TEXT

Array: TypeAlias = NDArray[np.float64]

MOST_LINES_SHOWN = 400
# These classes keep a notebook from reading text between two $ as mathematics.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def for_notebook(markup: str) -> str:
    return f'<div class="{_NO_MATHEMATICS}">{markup}</div>'


class Summary(str):
    """Text that a prompt shows as it is."""

    def __repr__(self) -> str:
        return str(self)


class Fields:
    """Each field of to_dict() is an attribute."""

    _fields: dict[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def _cached_fields(self) -> dict[str, Any]:
        if self._fields is None:
            self._fields = self.to_dict()
        return self._fields

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        key = "lambda" if name == "lambda_" else name
        if name.startswith("_") or key not in self._cached_fields():
            raise AttributeError(f"this {type(self).__name__} has no {name!r}", name=name, obj=self)
        return self._cached_fields()[key]

    def __dir__(self) -> list[str]:
        keys = ["lambda_" if key == "lambda" else key for key in self._cached_fields()]
        return list({*super().__dir__(), *keys})


class Result(Fields):
    _written: tuple[str, str] | None = None  # by format, for a result that has no handle to ask

    def _write(self, format: int) -> bytearray:
        raise NotImplementedError

    def _text(self, format: int) -> str:
        return self._written[format] if self._written else self._write(format).decode()

    def to_dict(self) -> dict[str, Any]:
        """What the command prints under --json."""
        return dict(json.loads(self._text(JSON)))

    def summary(self) -> str:
        """What the command prints for people."""
        return Summary(self._text(TEXT))

    def __getstate__(self) -> dict[str, Any]:
        return {"_written": (self._text(TEXT), self._text(JSON))}

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        lines = str(self).rstrip("\n").split("\n", MOST_LINES_SHOWN)
        if len(lines) > MOST_LINES_SHOWN:
            lines[-1] = "... summary() has the rest"
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        import html

        return f'<pre class="{_NO_MATHEMATICS}">{html.escape(repr(self))}</pre>'
