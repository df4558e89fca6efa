"""The library's failures and warnings, as Python's."""

import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

_NO_MEMORY, _IO = 3, 4


class FitlineWarning(UserWarning):
    """A result stands, but something about it needs a look."""

    __module__ = "fitline"


def exception(status: int, message: bytes, system_code: int) -> Exception:
    """What the extension raises for a status."""
    text = message.decode(errors="replace")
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
        warnings.warn(message, FitlineWarning, level)
