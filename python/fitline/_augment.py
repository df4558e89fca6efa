"""A table of the caller's own kind, with more columns."""

from collections.abc import Mapping
from typing import Any

from ._result import Array


def column_names(frame: Any) -> list[Any]:  # noqa: ANN401
    if isinstance(frame, Mapping):
        return list(frame)
    if hasattr(type(frame), "append_column"):
        return list(frame.column_names)
    if type(frame).__module__.startswith(("pandas", "polars")) and type(frame).__name__ == "DataFrame":
        return list(frame.columns)
    raise TypeError(
        "augment() takes a DataFrame of pandas or Polars, a PyArrow Table or a mapping of columns, not "
        f"{type(frame).__name__}"
    )


def with_columns(frame: Any, added: Mapping[str, Array]) -> Any:  # noqa: ANN401
    """NaN becomes the kind's own missing value. The frame itself is left as it is."""
    if isinstance(frame, Mapping):
        return {**frame, **added}
    if hasattr(type(frame), "assign"):
        return frame.assign(**added)
    if hasattr(type(frame), "with_columns"):
        import polars

        return frame.with_columns(polars.Series(name, added[name], nan_to_null=True) for name in added)
    import pyarrow

    for name, values in added.items():
        frame = frame.append_column(name, pyarrow.array(values, from_pandas=True))
    return frame
