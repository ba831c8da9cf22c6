"""Finds the user's line behind a call, for warnings to point at."""

import os
import sys
import traceback
import warnings
from pathlib import Path
from types import FrameType
from typing import Any

from engine.base.failures import SCRIPT_PACKAGES

_PACKAGE = f"{Path(sys._getframe().f_code.co_filename).parent}{os.sep}"  # noqa: SLF001
"""As frames spell it. In a built game, `__file__` differs."""
_reported: dict[Any, Any] = {}


def user_line() -> tuple[str, int]:
    frame = _user_frame()
    return frame.f_code.co_filename, frame.f_lineno


def called_by_script() -> bool:
    """Whether that line is in one of a scene's scripts."""
    return str(_user_frame().f_globals.get("__name__")).startswith(SCRIPT_PACKAGES)


def caller_name() -> str:
    """The class of the behaviour behind a call, or else the user's file and line."""
    for frame, _ in traceback.walk_stack(_user_frame()):
        if "self" in frame.f_code.co_varnames and hasattr(kind := type(frame.f_locals.get("self")), "gameObject"):
            return kind.__name__
    file, line = user_line()
    return f"{Path(file).name}:{line}"


def _user_frame() -> FrameType:
    frame: FrameType = sys._getframe(1)  # noqa: SLF001
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame


def warn(message: str, where: tuple[str, int] | None = None) -> None:
    """Shown once for each line and message."""
    warnings.warn_explicit(message, RuntimeWarning, *(where or user_line()), registry=_reported)
