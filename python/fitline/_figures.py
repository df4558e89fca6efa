"""Figures: to files, to bytes and to notebooks."""

import json
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from . import _core, _options

_FORMATS = ("png", "svg", "pdf", "gif", "html", "json", "text")  # in the order of fitline_picture_format
_KINDS = (None, "partial", "coefficients", "effects")  # in the order of fitline_plot_kind
_FRAME_PIXELS = 720
_LARGEST_INT = 2**31 - 1


class PlotOptions(TypedDict, total=False):
    title: str | None
    kind: Literal["partial", "coefficients", "effects"] | None
    ranges: Sequence[tuple[Any, Any] | str | None]  # numbers or dates
    panels: str | Sequence[str | int] | None
    labels: Sequence[str | None]
    log: str | None
    equal: bool
    bands: bool
    hide_best: bool
    seed: int | None
    threads: int | None


def _spelled_range(ends: Any) -> str:  # noqa: ANN401
    """A date's own text is one that the library reads."""
    if ends is None or isinstance(ends, str):
        return ends or "auto"
    return ":".join(repr(float(end)) if isinstance(end, numbers.Real) else str(end) for end in ends)


def figure_options(function: str, options: Mapping[str, Any]) -> tuple[Any, ...]:
    """The form of fitline_figure_options that the extension reads."""
    _options.known(function, options, PlotOptions.__optional_keys__)
    ranges = list(map(_spelled_range, options.get("ranges", ())))
    if options.get("kind") not in _KINDS:
        raise ValueError(f"kind= takes one of {_KINDS[1:]}, not {options['kind']!r}")
    labels, panels = options.get("labels", ()), options.get("panels")
    labels = [labels] if isinstance(labels, str) else labels
    for name, items in (("ranges", ranges), ("labels", labels)):
        if len(items) > 3:
            raise ValueError(f"a figure has at most three axes, but {name}= has {len(items)}")
    return (
        (*ranges, "auto", "auto", "auto")[:3],
        options.get("title"),
        (*labels, None, None, None)[:3],
        panels if panels is None or isinstance(panels, str) else ",".join(map(str, panels)),
        options.get("log"),
        options.get("equal", False),
        not options.get("bands", True),
        options.get("hide_best", False),
        _KINDS.index(options.get("kind")),
        _options.random_seed(options.get("seed")),
        _options.thread_count(options.get("threads")),
    )


def _width(width: int | None) -> int:
    if width is not None and not 1 <= width <= _LARGEST_INT:
        raise ValueError(f"width= must be {'1 or more' if width < 1 else f'at most {_LARGEST_INT}'}")
    return width or 0


class Figure:
    """What plot() returns. HTML and notebooks need nothing installed; other formats need gnuplot."""

    __module__ = "fitline"

    def __init__(self, handle: _core.Handle, threads: int, output: Callable[[_options.Path], bytes]) -> None:
        self._handle, self._threads, self._output = handle, threads, output

    def save(self, path: _options.Path, *, width: int | None = None) -> None:
        """Draws to a .png, .svg, .pdf, .gif or .html file. `width` is in pixels."""
        _core.figure_save(self._handle, self._output(path), _width(width), self._threads)

    def to_bytes(self, format: str = "png", *, width: int | None = None) -> bytes:
        """The same in memory. The format "text" is for a terminal, and its `width` is in columns."""
        if format.lower() not in _FORMATS:
            raise ValueError(f"format= takes one of {', '.join(_FORMATS)}, not {format!r}")
        code = _FORMATS.index(format.lower())
        return bytes(_core.figure_write(self._handle, code, _width(width), self._threads))

    def to_dict(self) -> dict[str, Any]:
        """The panels and their marks."""
        return dict(json.loads(self.to_bytes("json")))

    def _repr_html_(self) -> str:
        import html

        page = html.escape(self.to_bytes("html").decode())
        style = f"width: 100%; height: {_FRAME_PIXELS}px; border: 0"
        return f'<iframe sandbox="allow-scripts allow-downloads" style="{style}" srcdoc="{page}"></iframe>'


def draw(
    build: Callable[..., _core.Handle],
    subject: tuple[object, ...],
    path: _options.Path | None,
    options: Mapping[str, Any],
    output: Callable[[_options.Path], bytes] = _options.encoded,
) -> Figure:
    """`output` checks a path before it is written."""
    checked = figure_options("plot", options)
    figure = Figure(build(*subject, checked), checked[-1], output)
    if path is not None:
        figure.save(path)
    return figure
