"""Finds the user's line behind a call, for warnings to point at."""

import os
import sys
import warnings
from pathlib import Path
from types import FrameType
from typing import Any

_PACKAGE = f"{Path(__file__).parent}{os.sep}"
_reported: dict[Any, Any] = {}


def user_line() -> tuple[str, int]:
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def warn(message: str, where: tuple[str, int] | None = None) -> None:
    """Shown once for each line and message."""
    warnings.warn_explicit(message, RuntimeWarning, *(where or user_line()), registry=_reported)
