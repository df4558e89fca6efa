"""Tables that are only a plan for reading: a Polars LazyFrame, or a PyArrow Dataset."""

from collections.abc import Sequence
from typing import Any


def column_names(data: Any) -> list[str] | None:  # noqa: ANN401
    """None for any other data."""
    if hasattr(type(data), "collect_batches"):
        return list(data.collect_schema())
    return list(data.schema.names) if hasattr(type(data), "scanner") else None


class Query:
    """Streams some columns anew for each pass, so that the others are never read."""

    def __init__(self, data: Any, names: Sequence[str]) -> None:  # noqa: ANN401
        self._data, self._names = data, list(names)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if hasattr(self._data, "collect_batches"):
            batches = self._data.select(self._names).collect_batches()
        else:
            batches = self._data.scanner(columns=self._names).to_reader()
        return batches.__arrow_c_stream__(requested_schema)
