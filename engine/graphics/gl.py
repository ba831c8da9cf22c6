"""PyOpenGL's functions and constants, imported on first use."""

from importlib import import_module
from typing import Any


def opengl_module(name: str) -> Any:
    import OpenGL

    # A check after every call would dominate replay. `Device.check` is called where a call can really fail.
    OpenGL.ERROR_CHECKING = OpenGL.ERROR_DEBUG_OUTPUT = False
    return import_module(f"OpenGL.{name}")


class _LazyGL:
    def __getattr__(self, name: str) -> Any:
        value = getattr(opengl_module("GL"), name)
        setattr(self, name, value)
        return value


GL: Any = _LazyGL()
