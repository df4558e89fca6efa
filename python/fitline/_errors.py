"""The library's failures and warnings, as Python's."""

import os
import re
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

_NO_MEMORY, _IO = 3, 4
_KEYWORDS = (
    "batch|cluster|decimal|delimiter|encoding|gradient|grid|h|header|in-order|lags|method|momentum|na|"
    "nesterov|probe|rate|se|skip|starts?|steps|thousands|where"
)
_VALUES = r"hc[0-3]|newey-west|utf-16(?:le)?|neighbours|axes|forward|classical|0\.\d+"
_FLAG = rf"(?<!\S)--({_KEYWORDS})(?![\w-])(?: ({_VALUES}))?"


class FitlineWarning(UserWarning):
    """A result stands, but something about it needs a look."""

    __module__ = "fitline"


def _as_keyword(flag: re.Match[str]) -> str:
    name, value = flag[1].replace("-", "_"), flag[2] or ""
    return f'{name}="{value}"' if value[:1].isalpha() else f"{name}={value}"


def in_python_terms(text: str) -> str:
    """The library's advice names the command's options, such as --se hc3 for se="hc3"."""
    text = text.replace("; --report shows", "; report() shows").replace("--no-header", "header=False")
    return re.sub(_FLAG, _as_keyword, text)


def exception(status: int, message: bytes, system_code: int) -> Exception:
    """What the extension raises for a status."""
    text = in_python_terms(message.decode(errors="replace"))
    if status == _IO:
        return OSError(system_code, text) if system_code else OSError(text)
    return MemoryError(text) if status == _NO_MEMORY else ValueError(text)


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside the package."""
    for message in messages:
        package = os.path.dirname(__file__) + os.sep
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_code.co_filename.startswith(package):
            frame, level = frame.f_back, level + 1
        warnings.warn(in_python_terms(message), FitlineWarning, level)
