"""The oldest releases of the libraries whose tables are read. pyproject.toml declares them to installers."""

import functools
import re
import sys

# These are the first to hand over a column through Arrow's C interface.
_OLDEST = {"polars": (1, 6), "pyarrow": (16, 0), "duckdb": (1, 1)}
# Before it, a LazyFrame cannot be streamed, or the stream can hang.
_OLDEST_FOR_LAZY_FRAMES = (1, 38)


@functools.lru_cache
def _check_type(kind: type) -> None:
    library = kind.__module__.partition(".")[0].lstrip("_")
    if library not in _OLDEST or library not in sys.modules:
        return
    oldest = _OLDEST_FOR_LAZY_FRAMES if kind.__name__ == "LazyFrame" else _OLDEST[library]
    version, wanted = sys.modules[library].__version__, ".".join(map(str, oldest))
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        raise ImportError(
            f"reading a {kind.__name__} needs {library} {wanted} or later, and this is {version}; "
            f"run: pip install '{library}>={wanted}'"
        )


def check(data: object) -> None:
    """Raises ImportError for an object of a library that is too old."""
    kind: type = type(data)
    _check_type(kind)
