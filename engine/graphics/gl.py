"""PyOpenGL's functions and constants, imported on first use."""

import os
from importlib import import_module
from typing import Any

FEWEST_SOFTWARE_THREADS = 8
UNWRAPPED = {"glUniform4iv": "GL_2_0", "glBindTextures": "GL_4_4", "glBindBuffersBase": "GL_4_4"}
"""Replay calls these for every kernel, and PyOpenGL's checks of their arrays would triple the cost."""


def configure_software_driver() -> None:
    """Call it before making a context. Hardware drivers ignore it, and a setting of the user's own wins.

    Mesa's llvmpipe cuts each dispatch into one piece per thread. With just one thread per core, a short dispatch is
    often over before the scheduler has spread them, and then runs on a single core.
    """
    if 1 < (os.cpu_count() or 1) < FEWEST_SOFTWARE_THREADS:
        os.environ.setdefault("LP_NUM_THREADS", str(FEWEST_SOFTWARE_THREADS))


def opengl_module(name: str) -> Any:
    import OpenGL

    # A check after every call would dominate replay. `Device.check` is called where a call can really fail.
    OpenGL.ERROR_CHECKING = OpenGL.ERROR_DEBUG_OUTPUT = False
    return import_module(f"OpenGL.{name}")


class _LazyGL:
    def __getattr__(self, name: str) -> Any:
        value = getattr(opengl_module(f"raw.GL.VERSION.{UNWRAPPED[name]}" if name in UNWRAPPED else "GL"), name)
        setattr(self, name, value)
        return value


GL: Any = _LazyGL()
