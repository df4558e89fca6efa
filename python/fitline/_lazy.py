"""Tables that are only a plan for reading: a Polars LazyFrame, a PyArrow Dataset or a DuckDB relation."""

import re
from collections.abc import Sequence
from typing import Any

# The steps of a Polars plan after which the order of rows depends on the engine, or on chance.
_REORDERING = r"JOIN|AGGREGATE|UNIQUE|SORT|maintain_order: false|\.unique\(|\.value_counts\("


class Query:
    """Streams some columns anew for each pass, so that the others are never read."""

    def __init__(self, plan: Any, names: Sequence[str]) -> None:  # noqa: ANN401
        self._plan, self._names = plan, list(names)

    @staticmethod
    def column_names(plan: Any) -> list[str]:  # noqa: ANN401
        raise NotImplementedError

    def _stream(self) -> Any:  # noqa: ANN401
        raise NotImplementedError

    def in_order(self) -> tuple["Query", bool]:
        """The query that gives rows in the order that its user sees, and whether that order is fixed."""
        return self, True

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream().__arrow_c_stream__(requested_schema)


class _Dataset(Query):
    @staticmethod
    def column_names(plan: Any) -> list[str]:  # noqa: ANN401
        return list(plan.schema.names)

    def _stream(self) -> object:
        return self._plan.scanner(columns=self._names).to_reader()


class _LazyFrame(Query):
    @staticmethod
    def column_names(plan: Any) -> list[str]:  # noqa: ANN401
        return list(plan.collect_schema())

    def _stream(self) -> object:
        return self._plan.select(self._names).collect_batches()

    def in_order(self) -> tuple[Query, bool]:
        if re.search(_REORDERING, self._plan.explain(optimized=False)):
            return _CollectedFrame(self._plan, self._names), False
        return self, True


class _CollectedFrame(_LazyFrame):
    """By the engine of the user's own collect(), which need not be the one that streams."""

    def _stream(self) -> object:
        return self._plan.select(self._names).collect()


class _Relation(Query):
    @staticmethod
    def column_names(plan: Any) -> list[str]:  # noqa: ANN401
        return list(plan.columns)

    def _stream(self) -> object:
        """From a new relation: the user's own would go on from the rows that were already fetched of it."""
        for name in self._names:
            if self._names.count(name) > 1:
                raise ValueError(f"the table has more than one column named {name!r}; rename all but one")
        return self._plan.project(", ".join('"' + name.replace('"', '""') + '"' for name in self._names))

    def in_order(self) -> tuple[Query, bool]:
        return self, False


def query_type(data: object) -> type[Query] | None:
    kind = type(data)
    if hasattr(kind, "collect_batches"):
        return _LazyFrame
    return (
        _Dataset if hasattr(kind, "scanner") else _Relation if kind.__name__ == "DuckDBPyRelation" else None
    )
