"""PyOpenGL's functions and constants, imported on first use."""

from importlib import import_module
from typing import Any

UNWRAPPED = {"glUniform4iv": "GL_2_0", "glBindTextures": "GL_4_4", "glBindBuffersBase": "GL_4_4"}
"""Replay calls these for every kernel, and PyOpenGL's checks of their arrays would triple the cost."""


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
