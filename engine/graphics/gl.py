"""PyOpenGL's functions and constants, imported on first use."""

import ctypes
from importlib import import_module
from typing import Any


def opengl_module(name: str) -> Any:
    import OpenGL

    # A check after every call would dominate replay. `Device.check` is called where a call can really fail.
    OpenGL.ERROR_CHECKING = OpenGL.ERROR_DEBUG_OUTPUT = False
    return import_module(f"OpenGL.{name}")


def _bare_function(name: str) -> Any:
    platform = opengl_module("platform").PLATFORM
    address = ctypes.cast(platform.constructFunction(name, platform.GL), ctypes.c_void_p).value
    function = type(platform.GL.glFlush)(address)  # That type has the library's calling convention, and no arguments.
    function.restype = None
    return function


class _LazyGL:
    def __getattr__(self, name: str) -> Any:
        value = _bare_function(name) if self is BARE_GL else getattr(opengl_module("GL"), name)
        setattr(self, name, value)
        return value


GL: Any = _LazyGL()
BARE_GL: Any = _LazyGL()
"""Functions that take only Python's own integers and ctypes objects. With nothing to convert, they cost a third."""
